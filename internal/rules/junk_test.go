package rules

import (
	"strings"
	"testing"
)

func TestFindJunk(t *testing.T) {
	binary, program := strings.Repeat("\x00", largeBinary+1), "\x7fELF"+strings.Repeat("\x00", largeProgram)
	for name, c := range map[string]struct {
		old, now files
		want     string
	}{
		"a huge file":            {now: files{"dump": "huge"}, want: "dump"},
		"a large binary":         {now: files{"a.db": binary, "a.png": binary[:largeBinary]}, want: "a.db"},
		"a file that grew":       {old: files{"a.db": "\x00"}, now: files{"a.db": binary}, want: "a.db"},
		"a program":              {now: files{"app": "exec:" + program}, want: "app"},
		"a large text":           {now: files{"a.json": strings.Repeat("a", largeBinary+1)}},
		"a large file, replaced": {old: files{"a": "huge 1"}, now: files{"a": "huge 2"}},
		"a large file, moved":    {old: files{"a": "huge"}, now: files{"b": "huge"}},
		"a large file, wanted":   {now: files{"wanted": "huge"}},

		"logs":             {now: files{"debug.log": "a", "logs/a.log.1": "b", "nohup.out": "c"}, want: "debug.log logs/a.log.1 nohup.out"},
		"logs on purpose":  {now: files{"testdata/a.log": "a", "tests/a.log": "b", "examples/a.log": "c", "log.go": "d", "CHANGELOG": "e"}},
		"a log, continued": {old: files{"a.log": "a"}, now: files{"a.log": "ab"}},

		"links that leave":    {now: files{"a": "link:/etc", "b/c": "link:../../x", "d": "link:.git/config"}, want: "a b/c d"},
		"links that stay":     {now: files{"a": "link:b/..c", "b/c": "link:../a"}},
		"a link, moved out":   {old: files{"b/c": "link:../a"}, now: files{"c": "link:../a"}, want: "c"},
		"a link, led outside": {old: files{"a": "link:b"}, now: files{"a": "link:../b"}, want: "a"},
	} {
		found, err := FindJunk(diff(c.old, c.now), func(file string) bool { return file == "wanted" })
		var paths []string
		for _, v := range found {
			paths = append(paths, v.Path)
		}
		if got := strings.Join(paths, " "); got != c.want || err != nil {
			t.Errorf("%s: found %q, %v; want %q", name, got, err, c.want)
		}
	}
}
