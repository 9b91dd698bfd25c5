package git

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"ralph/internal/git/gittest"
	"ralph/internal/proptest"
)

func TestMain(m *testing.M) {
	proptest.Init(30)
	gittest.Main(m)
}

// fixture is one checkout, seen through real git and through this package.
type fixture struct {
	*gittest.Repo
	repo *Repo
}

func newFixture(t testing.TB, initArgs ...string) fixture {
	t.Helper()
	return openFixture(gittest.New(t, initArgs...))
}

func openFixture(g *gittest.Repo) fixture {
	g.T.Helper()
	repo := must(Open(g.T.Context(), g.Dir))
	g.T.Cleanup(func() { _ = repo.Close() })
	return fixture{g, repo}
}

func (f fixture) commit(files ...string) ID { return ID(f.Commit("change", files...)) }

func (f fixture) blob(content string) Entry {
	return Entry{Regular, must(f.repo.WriteBlob(f.T.Context(), []byte(content)))}
}

// gone, as a file's content, deletes the file.
const gone = "<gone>"

// tree returns base with files, given as path, content, path, content, ...
func (f fixture) tree(base ID, files ...string) ID {
	var changes []Change
	for i := 0; i < len(files); i += 2 {
		c := Change{Path: files[i]}
		if files[i+1] != gone {
			c.New = f.blob(files[i+1])
		}
		changes = append(changes, c)
	}
	return must(f.repo.Edit(f.T.Context(), base, changes...))
}

// child returns a commit on parent that no branch has.
func (f fixture) child(parent ID, files ...string) ID {
	return must(f.repo.Scratch(f.T.Context(), f.tree(must(f.repo.commitsTree(f.T.Context(), parent)), files...), parent, "item"))
}

// files returns what is on disk in the checkout.
func (f fixture) files() map[string]string {
	files := map[string]string{}
	succeed(f.T, filepath.WalkDir(f.Dir, func(file string, d fs.DirEntry, err error) error {
		path := strings.TrimPrefix(file, f.Dir+"/")
		switch {
		case err != nil || path == ".git" && !d.IsDir():
		case path == ".git":
			return fs.SkipDir
		case d.Type() == fs.ModeSymlink:
			files[path] = "-> " + must(os.Readlink(file))
		case !d.IsDir():
			files[path] = f.Read(path)
		}
		return err
	}))
	return files
}

// state is everything of the user's: refs, index and files.
func (f fixture) state() []any {
	return []any{f.Git("for-each-ref"), f.Git("ls-files", "--stage"), f.files()}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// fataler is a *testing.T or a *rapid.T.
type fataler interface {
	Helper()
	Fatalf(format string, args ...any)
}

func succeed(t fataler, err error) {
	t.Helper()
	if err != nil {
		t.Fatalf("%v", err)
	}
}

func same[T any](t fataler, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Fatalf("got  %#v\nwant %#v", got, want)
	}
}

func failsWith(t fataler, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Fatalf("got error %v, want one with %q", err, want)
	}
}

func isBlocked(err error) bool {
	_, ok := errors.AsType[*BlockedError](err)
	return ok
}

// shimGit puts a script in git's place, for this test. It can run the real one as $git.
func shimGit(t *testing.T, script string) {
	t.Helper()
	bin := gittest.Folder(t)
	bin.Write("git", "#!/bin/sh\ngit=$(PATH=${PATH#*:}; command -v git)\n"+script+"\n")
	t.Setenv("PATH", bin.Dir+":"+os.Getenv("PATH"))
}

// countProcesses returns a function that says how many gits have started since it was last called.
func countProcesses(t *testing.T) func() int {
	t.Helper()
	log := gittest.Folder(t)
	log.Write("count", "")
	t.Setenv("COUNT", log.Path("count"))
	shimGit(t, `echo >>"$COUNT"; exec "$git" "$@"`)
	return func() int {
		defer log.Write("count", "")
		return len(log.Read("count"))
	}
}
