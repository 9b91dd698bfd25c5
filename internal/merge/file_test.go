package merge_test

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"ralph/internal/merge"
)

// TestFile reads testdata/files.txtar. A case is the files base, ours, theirs and want in a folder
// named TITLE/FILE. With no base both sides create the file, and with no want it is a conflict.
func TestFile(t *testing.T) {
	archive, err := txtar.ParseFile("testdata/files.txtar")
	if err != nil {
		t.Fatal(err)
	}
	cases := map[string]map[string]string{}
	for _, f := range archive.Files {
		dir, version := path.Split(f.Name)
		if cases[dir] == nil {
			cases[dir] = map[string]string{}
		}
		cases[dir][version] = string(f.Data)
	}
	for form, write := range map[string]func(string) string{
		"LF":               func(s string) string { return s },
		"CRLF":             func(s string) string { return strings.ReplaceAll(s, "\n", "\r\n") },
		"no final newline": func(s string) string { return strings.TrimSuffix(s, "\n") },
		"byte order mark":  func(s string) string { return "\ufeff"[:3*min(1, len(s))] + s },
	} {
		for dir, c := range cases {
			_, name, _ := strings.Cut(path.Clean(dir), "/")
			got, ok := merge.File(name, []byte(write(c["base"])), []byte(write(c["ours"])), []byte(write(c["theirs"])))
			if want := write(c["want"]); ok != (want != "") || string(got) != want {
				t.Errorf("%s, %s:\n got %q\nwant %q", dir, form, got, want)
			}
		}
	}
}

// Items start from any earlier version of a file, as they do in lanes, and land in turn.
func TestEveryItemsAdditionLandsWholeAndOnce(t *testing.T) {
	appendTo := func(format string) func(string, int) string {
		return func(file string, n int) string { return file + fmt.Sprintf(format, n) }
	}
	for name, tt := range map[string]struct {
		start string
		add   func(file string, n int) string
	}{
		"CHANGELOG.md": {"# Changes\n\n## 1.0\n\n- First\n", func(file string, n int) string {
			if !strings.Contains(file, "## Unreleased") {
				return strings.Replace(file, "## 1.0", fmt.Sprintf("## Unreleased\n\n- Item %d\n\n## 1.0", n), 1)
			}
			return strings.Replace(file, "\n## 1.0", fmt.Sprintf("- Item %d\n\n## 1.0", n), 1)
		}},
		"NEWS":       {"", appendTo("- Item %d\n")},
		".gitignore": {"dist\n", appendTo("/out%d\n")},
		"a_test.go":  {"package a\n", appendTo("\nfunc Test%[1]d(t *testing.T) {\n\tif f(%[1]d) {\n\t\tt.Fail()\n\t}\n}\n")},
		"test_a.py":  {"import a\n", appendTo("\n\n@slow\ndef test_%[1]d():\n    a.reset()\n\n    assert a.f(%[1]d)\n")},
		"A.java": {"class A {\n  @Test\n  void old() {\n  }\n}\n", func(file string, n int) string {
			return strings.Replace(file, "  @Test\n  void old", fmt.Sprintf("  @Test\n  void new%d() {\n    check();\n  }\n\n  @Test\n  void old", n), 1)
		}},
		"package.json": {"{\n  \"name\": \"a\"\n}\n", func(file string, n int) string {
			var doc struct {
				Name string         `json:"name"`
				Deps map[string]int `json:"dependencies"`
			}
			doc.Deps = map[string]int{fmt.Sprint("dep", n*7%10): n}
			_ = json.Unmarshal([]byte(file), &doc) // the comparison below shows a broken file
			data, _ := json.MarshalIndent(doc, "", "  ")
			return string(data) + "\n"
		}},
	} {
		random := rand.New(rand.NewPCG(1, 2))
		for round := range 20 {
			versions := []string{tt.start}
			for n := range 8 {
				base, tip := versions[random.IntN(len(versions))], versions[n]
				got, ok := merge.File(name, []byte(base), []byte(tip), []byte(tt.add(base, n)))
				want := tt.add(tip, n)
				if !ok || string(got) != want {
					t.Fatalf("%s, round %d: item %d on\n%s\ngives %t and\n%s\nwant\n%s", name, round, n, base, ok, got, want)
				}
				versions = append(versions, want)
			}
		}
	}
}

// Whatever the sides did, a merge has no line that neither has, and loses none that one added.
func TestNoLineIsLostOrInvented(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	shapes := []string{"\n", "}\n", "## H%d\n", "- item%d\n", "f%d() {\n", "  g%d()\n", "k%d = true\n", "k%d: v\n", "T%d\n", "---\n", "```\n", "[t%d]\n"}
	line := func() string {
		return strings.Replace(shapes[random.IntN(len(shapes))], "%d", fmt.Sprint(random.IntN(40)), 1)
	}
	edit := func(lines []string) []string {
		lines = slices.Clone(lines)
		for range 1 + random.IntN(3) {
			if i := random.IntN(len(lines) + 1); i < len(lines) && random.IntN(5) == 0 {
				lines = slices.Delete(lines, i, i+1)
			} else {
				lines = slices.Insert(lines, i, line())
			}
		}
		return lines
	}
	join, merged := func(lines []string) []byte { return []byte(strings.Join(lines, "")) }, 0
	for range 4000 {
		name := []string{"NEWS.md", "a.js", ".gitignore", "a.toml", "a.yml", "go.mod"}[random.IntN(6)]
		base := edit(nil)
		ours, theirs := edit(base), edit(base)
		data, ok := merge.File(name, join(base), join(ours), join(theirs))
		if !ok {
			continue
		}
		merged++
		got, both := slices.Collect(strings.Lines(string(data))), slices.Concat(ours, theirs)
		lost := func(l string) bool { return len(l) > 4 && !slices.Contains(base, l) && !slices.Contains(got, l) }
		invented := func(l string) bool { return l != "\n" && !slices.Contains(both, l) }
		if slices.ContainsFunc(both, lost) || slices.ContainsFunc(got, invented) {
			t.Fatalf("%s: %q, %q and %q give %q", name, base, ours, theirs, got)
		}
	}
	if merged < 500 {
		t.Errorf("only %d were merged", merged)
	}
}

func BenchmarkFile(b *testing.B) {
	var base strings.Builder
	for i := range 1000 {
		fmt.Fprintf(&base, "\nfunction f%d() {\n  return %d;\n}\n", i, i)
	}
	with := func(name string) []byte { return []byte(base.String() + "\nfunction " + name + "() {\n}\n") }
	for b.Loop() {
		if _, ok := merge.File("a.js", []byte(base.String()), with("a"), with("b")); !ok {
			b.Fatal("no merge")
		}
	}
}
