package rules

import (
	"bytes"
	"crypto/ed25519"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"
	"testing"
	"testing/iotest"

	"ralph/internal/git"
	"ralph/internal/secret"
)

// files maps paths to contents. A content may start with one of the modes.
type files map[string]string

var modes = map[string]git.Mode{"link:": git.Symlink, "exec:": git.Executable, "module:": git.Submodule}

// blobs stores each blob in its own id; "huge" ones must never be read whole.
type blobs struct{}

func (blobs) Read(id git.ID) ([]byte, error) {
	if strings.HasPrefix(string(id), "=huge") {
		return nil, errors.New("read a huge blob")
	}
	return []byte(id[1:]), nil
}

func (blobs) Size(id git.ID) (int64, error) {
	if strings.HasPrefix(string(id), "=huge") {
		return 1 << 32, nil
	}
	return int64(len(id) - 1), nil
}

// Copy puts the rest of a huge blob's id across the end of the first window.
func (blobs) Copy(w io.Writer, id git.ID) error {
	_, err := io.Copy(w, io.MultiReader(bytes.NewBuffer(make([]byte, windowSize-10)), iotest.OneByteReader(strings.NewReader(string(id[1:])))))
	return err
}

func (f files) entry(path string) git.Entry {
	content, ok := f[path]
	if !ok {
		return git.Entry{}
	}
	for prefix, mode := range modes {
		if rest, ok := strings.CutPrefix(content, prefix); ok {
			return git.Entry{Mode: mode, ID: git.ID("=" + rest)}
		}
	}
	return git.Entry{Mode: git.Regular, ID: git.ID("=" + content)}
}

func diff(old, now files) Diff {
	d := Diff{Objects: blobs{}}
	all := files{}
	maps.Copy(all, old)
	maps.Copy(all, now)
	for _, path := range slices.Sorted(maps.Keys(all)) {
		if c := (git.Change{Path: path, Old: old.entry(path), New: now.entry(path)}); c.Old != c.New {
			d.Changes = append(d.Changes, c)
		}
	}
	return d
}

func check(t testing.TB, old, now files, limits Limits) []Violation {
	t.Helper()
	found, err := Check(diff(old, now), limits)
	if err != nil {
		t.Fatal(err)
	}
	return found
}

func newKey(t *testing.T) string {
	_, key, _ := ed25519.GenerateKey(nil)
	der, err := x509.MarshalPKCS8PrivateKey(key)
	if err != nil {
		t.Fatal(err)
	}
	return string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: der}))
}

func TestCheck(t *testing.T) {
	const token = "t0ps3cr3t-value"
	key, other := newKey(t), newKey(t)
	header, _, _ := strings.Cut(key, "\n")
	conflict := func(label string) string { return "<<<<<<< " + label + "\na\n=======\nb\n>>>>>>> " + label + "\n" }
	limits := Limits{Protected: []string{"ralph.toml", ".ralph/prompt.md", "specs", "**/*.lock"}, Secrets: []secret.Secret{{Name: "TOKEN", Value: token}}}
	for name, c := range map[string]struct {
		old, now files
		allowed  []string
		want     string
	}{
		"in scope": {now: files{"a.go": "", "src/x/y": "", "lib/z": "", "docs/a/b.md": "", "app/[id]/p.tsx": "", "web/[id]/q.ts": ""},
			allowed: []string{"./a.go", "src/", "lib", "docs/**/*.md", "app/[id]/", "web/[id]/*.ts"}},
		"a folder's namesake":     {now: files{"src2/a": ""}, allowed: []string{"src"}, want: Scope},
		"a deletion out of scope": {old: files{"b": ""}, allowed: []string{"src/"}, want: Scope},

		"protected, edited":          {old: files{"ralph.toml": "a"}, now: files{"ralph.toml": "b"}, want: Protected},
		"protected, renamed":         {old: files{"specs/a": "a"}, now: files{"b": "a"}, want: Protected},
		"protected, new mode":        {old: files{"ralph.toml": "a"}, now: files{"ralph.toml": "exec:a"}, want: Protected},
		"protected, in other case":   {now: files{"Ralph.TOML": "a"}, want: Protected},
		"protected, by glob":         {now: files{"a/b.lock": ""}, want: Protected},
		"protected, a link above it": {now: files{".ralph": "link:mine"}, want: Protected},
		"protected's neighbours":     {now: files{"sub/ralph.toml": "", ".ralph/notes.md": "", "specs.md": ""}},

		"a new gitlink":       {now: files{"m": "module:1"}, want: Submodule},
		"a moved submodule":   {old: files{"m": "module:1"}, now: files{"m": "module:2"}, want: Submodule},
		"a removed submodule": {old: files{"m": "module:1"}},

		"conflict markers":           {now: files{"a.c": conflict("HEAD")}, want: Conflict},
		"half of them":               {now: files{"a.c": "a\r\n>>>>>>> theirs\r\n"}, want: Conflict},
		"one more conflict":          {old: files{"a": conflict("x")}, now: files{"a": conflict("x") + conflict("x")}, want: Conflict},
		"our conflict in a fence":    {now: files{"a.md": "```\n" + conflict(strings.Repeat("a", 40))}, want: Conflict},
		"markers that moved":         {old: files{"a": conflict("x")}, now: files{"b": "new\n" + conflict("x")}},
		"markers shown on purpose":   {now: files{"a.md": "Title\n=======\n```\n" + conflict("HEAD") + "```\n", "testdata/a": conflict("x")}},
		"markers in a test's string": {now: files{"a_test.go": "package a\nconst c = `\n" + conflict("HEAD") + "`\n"}},

		"a key":                   {now: files{"id": key}, want: Secret},
		"a key in JSON":           {now: files{"a.json": strconv.Quote(key)}, want: Secret},
		"a key in joined strings": {now: files{"a.js": strings.ReplaceAll(key, "\n", "\\n' +\n  '")}, want: Secret},
		"a key replaced":          {old: files{"id": key}, now: files{"id": other}, want: Secret},
		"a key that moved":        {old: files{"a": key}, now: files{"b": "# test key\n" + key}},
		"a key's header":          {now: files{"a.go": `if strings.HasPrefix(s, "` + header + `") {`}},
		"a key's placeholder":     {now: files{"a.md": header + "\n" + strings.Repeat("X", 64) + "\n", "b.md": key[:len(header)+62] + "...\n"}},
		"a public key":            {now: files{"a": strings.ReplaceAll(key, "PRIVATE", "PUBLIC")}},

		".env":                     {now: files{"app/.env": "A=1"}, want: Secret},
		".env.local":               {now: files{".env.local": ""}, want: Secret},
		".env from its example":    {old: files{".env.example": "A=1"}, now: files{".env": "A=1"}, want: Secret},
		".env patterns":            {now: files{".env.example": "API_KEY=your-key-goes-here", ".env.local.sample": "", ".env.template": "", ".envrc": ""}},
		"a tracked .env, edited":   {old: files{".env": "A_KEY=0123456789ab"}, now: files{".env": "A_KEY=0123456789ab\nPORT=80\nB_KEY=\nC_KEY=${FROM_OUTSIDE}"}},
		"a tracked .env, moved":    {old: files{".env": "A=1"}, now: files{"app/.env": "A=1"}},
		"a tracked .env, a secret": {old: files{".env": "A=1"}, now: files{".env": "A=1\nexport API_KEY=\"9f8e7d6c5b4a\""}, want: Secret},

		"a withheld value":             {now: files{".env.example": "T=" + token}, want: Secret},
		"a value in a binary":          {now: files{"a.bin": "\x00" + token}, want: Secret},
		"a value in a link":            {now: files{"a": "link:" + token}, want: Secret},
		"a value in a name":            {now: files{"x/" + token + ".txt": ""}, want: Secret},
		"a value that was there":       {old: files{"a": token}, now: files{"a": token + "\nmore"}},
		"a value in a huge file":       {now: files{"a": "huge " + token}, want: Secret},
		"a key in a huge file":         {now: files{"a": "huge " + key}, want: Secret},
		"a value that a huge file had": {old: files{"a": "huge " + token}, now: files{"a": "huge, " + token}},
		"a huge file":                  {old: files{"a_test.go": "huge 1"}, now: files{"a_test.go": "huge 2"}},
	} {
		limits.Allowed = c.allowed
		var rules []string
		for _, v := range check(t, c.old, c.now, limits) {
			rules = append(rules, v.Rule)
			if strings.Contains(v.Path+v.Message, token) {
				t.Errorf("%s: %+v gives the secret away", name, v)
			}
		}
		if got := strings.Join(rules, " "); got != c.want {
			t.Errorf("%s: broke %q, want %q", name, got, c.want)
		}
	}
}

func TestSubstantive(t *testing.T) {
	for now, want := range map[string]bool{
		"a b\r\n\r\n  c \r\n": false, "a \t b\n  c": false, "\n\na b\n  c\n": false,
		"a b\n    c\n": true, "ab\n  c\n": true, "a b c\n": true, "exec:a b\n  c\n": true, "huge": true,
	} {
		if got, err := Substantive(diff(files{"f": "a b\n  c\n"}, files{"f": now})); got != want || err != nil {
			t.Errorf("%q: %v, %v; want %v", now, got, err, want)
		}
	}
}

func TestOverlap(t *testing.T) {
	for pair, want := range map[string]bool{
		"src/ src/a.go": true, "src ./src/": true, "src/*.go src/a*": true, "**/*.md docs/": true, "*/a.go src/": true, ". a": true,
		"src/ src2/": false, "a.go b.go": false, "src/*.go src/*.md": false, "**/*.md src/a.go": false, "a/** b/**": false,
	} {
		paths := strings.Fields(pair)
		if a, b := paths[:1], paths[1:]; Overlap(a, b) != want || Overlap(b, a) != want || Overlap(a, nil) {
			t.Errorf("Overlap(%s) is not %v", pair, want)
		}
	}
}

func TestTouchesUI(t *testing.T) {
	for file, want := range map[string]bool{"a/App.tsx": true, "a.css": true, "components/b.js": true, "App.test.tsx": false, "testdata/a.html": false, "a.ts": false} {
		if TouchesUI([]git.Change{{Path: file}}) != want {
			t.Errorf("TouchesUI(%s) is not %v", file, want)
		}
	}
}
