package merge_test

import (
	"context"
	"fmt"
	"reflect"
	"strings"
	"testing"

	"ralph/internal/git"
	"ralph/internal/git/gittest"
	"ralph/internal/merge"
)

func TestMain(m *testing.M) { gittest.Main(m) }

type fixture struct {
	*testing.T
	disk *gittest.Repo
	repo *git.Repo
}

func open(t *testing.T) fixture {
	f := fixture{T: t, disk: gittest.New(t)}
	var err error
	f.repo, err = git.Open(t.Context(), f.disk.Dir)
	f.must(err)
	t.Cleanup(func() { f.must(f.repo.Close()) })
	return f
}

func (f fixture) must(err error) {
	if f.Helper(); err != nil {
		f.Fatal(err)
	}
}

// with returns the tree with files, given as names and contents. An empty one is removed.
func (f fixture) with(tree git.ID, files ...string) git.ID {
	for i := 0; i < len(files); i += 2 {
		change := git.Change{Path: files[i]}
		if files[i+1] != "" {
			id, err := f.repo.WriteBlob(f.Context(), []byte(files[i+1]))
			f.must(err)
			change.New = git.Entry{Mode: git.Regular, ID: id}
		}
		var err error
		tree, err = f.repo.Edit(f.Context(), tree, change)
		f.must(err)
	}
	return tree
}

func TestMerge(t *testing.T) {
	f := open(t)
	f.disk.Write(".git/info/attributes", "kept.md -merge\n")
	long := strings.Repeat("- a line of the old file\n", 20)
	base := f.with("", "NEWS", "- 0\n", "kept.md", "- 0\n", "a.py", "import x\n", "value", "0\n", "old.md", long)
	for _, tt := range []struct {
		name         string
		merger       merge.Merger
		ours, theirs []string
		want         string
		files        []string
	}{
		{"additions", merge.Merger{}, []string{"NEWS", "- 0\n- b\n", "value", "1\n"}, []string{"NEWS", "- 0\n- a\n", "new", "a\n"},
			"[NEWS] []", []string{"NEWS", "- 0\n- b\n- a\n", "value", "1\n", "new", "a\n"}},
		{"only the real conflict is named", merge.Merger{}, []string{"NEWS", "- 0\n- b\n", "value", "1\n"}, []string{"NEWS", "- 0\n- a\n", "value", "2\n"}, "[] [value]", nil},
		{"code that no gate reads", merge.Merger{Ungated: true}, []string{"a.py", "import x\nimport y\n"}, []string{"a.py", "import x\nimport z\n"}, "[] [a.py]", nil},
		{"attributes forbid it", merge.Merger{}, []string{"kept.md", "- 0\n- b\n"}, []string{"kept.md", "- 0\n- a\n"}, "[] [kept.md]", nil},
		{"removed", merge.Merger{}, []string{"NEWS", ""}, []string{"NEWS", "- 0\n- a\n"}, "[] [NEWS]", nil},
		{"a rename hides an edit", merge.Merger{}, []string{"old.md", "", "new.md", long}, []string{"old.md", long + "- a\n", "new.md", "- b\n"}, "[] [old.md]", nil},
	} {
		got, err := tt.merger.Merge(t.Context(), f.repo, base, f.with(base, tt.ours...), f.with(base, tt.theirs...))
		if f.must(err); fmt.Sprint(got.Joined, got.Conflicts) != tt.want || tt.files != nil && got.Tree != f.with(base, tt.files...) {
			t.Errorf("%s: got %+v, want %s", tt.name, got, tt.want)
		}
	}
}

func TestALockFileIsWrittenOnceForTheSameInput(t *testing.T) {
	f := open(t)
	base := f.with("", "app/Cargo.toml", "[dependencies]\n", "app/Cargo.lock", "none\n", "plan", "open\n")
	side := func(name string) git.ID {
		return f.with(base, "app/Cargo.toml", "[dependencies]\n"+name+" = '1'\n", "app/Cargo.lock", name+"\n")
	}
	both := func(name string) git.ID {
		return f.with(side("a"), "app/Cargo.toml", "[dependencies]\na = '1'\n"+name+" = '1'\n")
	}
	for _, tt := range []struct {
		name, writes string // "": the tool fails
		theirs, want git.ID // "": a conflict
		runs         int
	}{
		{"written", "a b\n", side("b"), f.with(both("b"), "app/Cargo.lock", "a b\n"), 1},
		{"the tool fails", "", side("b"), "", 1},
		{"the tool adds nothing", "a\n", side("b"), "", 1},
		{"the work changed only the lock file", "a b\n", f.with(base, "app/Cargo.lock", "newer\n"), "", 0},
		{"the manifests conflict", "a b\n", f.with(side("b"), "app/Cargo.toml", "[dependencies]\na = '2'\n"), "", 0},
	} {
		runs := 0
		tool := func(ctx context.Context, tree git.ID, file, _ string) (git.Entry, error) {
			if runs++; tree != f.with(both("b"), "plan", "") {
				t.Errorf("%s: the tool did not get the merged manifest and the landed lock file", tt.name)
			}
			return f.repo.Lookup(ctx, f.with(tree, file, tt.writes), file)
		}
		m := merge.Merger{Locks: merge.NewLocks(f.repo, tool, []string{"plan"})}
		for _, plan := range []string{"open\n", "done\n"} {
			got, err := m.Merge(t.Context(), f.repo, base, f.with(side("a"), "plan", plan), tt.theirs)
			if f.must(err); (len(got.Conflicts) > 0) != (tt.want == "") || tt.want != "" && got.Tree != f.with(tt.want, "plan", plan) || runs != tt.runs {
				t.Errorf("%s: got %+v after %d runs of the tool", tt.name, got, runs)
			}
		}
	}
}

func TestALockFileKeepsTheVersionsThatTheWorkChose(t *testing.T) {
	f := open(t)
	manifests := map[string]string{"Gemfile.lock": "Gemfile", "yarn.lock": "package.json", "poetry.lock": "pyproject.toml", "Cargo.lock": "Cargo.toml", "go.sum": "go.mod"}
	hash := func(digit string) string { return strings.Repeat(digit, 40) }
	for _, tt := range []struct {
		name, lock                 string
		base, ours, theirs, writes string // a semicolon ends a line
		merges                     bool
	}{
		{"additions", "Gemfile.lock", "x (1.0);", "x (1.0);a (1.0);", "x (1.0);b (1.0);", "x (1.0);a (1.0);b (1.0);", true},
		{"an upgrade is lost", "Gemfile.lock", "x (1.0);", "x (1.0);a (1.0);", "x (1.1);b (1.0);", "x (1.0);a (1.0);b (1.0);", false},
		{"both made that upgrade", "Gemfile.lock", "x (1.0);", "x (1.1);a (1.0);", "x (1.1);b (1.0);", "x (1.1);a (1.0);b (1.0);", true},
		{"only what landed upgrades", "Gemfile.lock", "x (1.0);", "x (1.1);a (1.0);", "x (1.0);b (1.0);", "x (1.1);a (1.0);b (1.0);", true},
		{"the tool picks another version", "Gemfile.lock", "x (1.0);", "x (1.0);a (1.0);", "x (1.0);b (1.0);", "x (1.0);a (1.0);b (1.2);", false},
		{"a newer commit is lost", "Cargo.lock", "x#" + hash("1") + ";", "x#" + hash("1") + ";a;", "x#" + hash("2") + ";b;", "x#" + hash("1") + ";a;b;", false},
		{"a version that others have too", "Cargo.lock", "x;1.0;y;1.1;", "x;1.0;y;1.1;a;", "x;1.1;y;1.1;b;", "x;1.0;y;1.1;a;b;", false},
		{"what landed removed its twin", "Cargo.lock", "x;1.0;", "a;2.0;", "x;1.0;b;1.0;", "a;2.0;b;1.0;", true},
		{"ranges share a line", "yarn.lock", `"x@^1.0":;`, `"x@^1.0", "x@^1.2":;`, `"x@^1.0", "x@^1.1":;`, `"x@^1.0", "x@^1.1", "x@^1.2":;`, true},
		{"the manifest's hash", "poetry.lock", "content-hash " + hash("0"), "content-hash " + hash("1"), "content-hash " + hash("2"), "content-hash " + hash("3"), true},
		{"a checksum is not needed", "go.sum", "x v1.0;", "x v1.0;a v2.0;", "x v1.0;a v1.0;b v1.0;", "x v1.0;a v2.0;b v1.0;", true},
	} {
		locked := func(content string) git.ID { return f.with("", tt.lock, strings.ReplaceAll(content, ";", "\n")) }
		tool := func(ctx context.Context, _ git.ID, file, _ string) (git.Entry, error) {
			return f.repo.Lookup(ctx, locked(tt.writes), file)
		}
		m, manifest := merge.Merger{Locks: merge.NewLocks(f.repo, tool, nil)}, manifests[tt.lock]
		got, err := m.Merge(t.Context(), f.repo, locked(tt.base), locked(tt.ours), f.with(locked(tt.theirs), manifest, "b\n"))
		want := merge.Result{Tree: got.Tree, Conflicts: []string{tt.lock}}
		if tt.merges {
			want = merge.Result{Tree: f.with(locked(tt.writes), manifest, "b\n"), Joined: []string{tt.lock}}
		}
		if f.must(err); !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %+v, want %+v", tt.name, got, want)
		}
	}
}
