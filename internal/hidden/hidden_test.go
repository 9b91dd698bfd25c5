package hidden

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"ralph/internal/gate"
	"ralph/internal/git/gittest"
	"ralph/internal/plan"
)

func TestAFolderInReachOfTheRepositoryIsRefused(t *testing.T) {
	top := gittest.Folder(t)
	top.Write("repo/tests/a_test.go", "package a\n")
	if err := os.Symlink(top.Path("repo/tests"), top.Path("link")); err != nil {
		t.Fatal(err)
	}
	root, err := filepath.EvalSymlinks(top.Path("repo"))
	if err != nil {
		t.Fatal(err)
	}
	for dir, want := range map[string]string{
		top.Path("repo/tests"): "overlaps", top.Dir: "overlaps", top.Path("link"): "overlaps",
		top.Path("none"): "cannot be read", t.TempDir(): "holds no file",
	} {
		if _, _, err := Folder(dir, root); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", dir, err, want)
		}
	}
}

func TestTheDigestFollowsTheTestsAndNoCache(t *testing.T) {
	dir, root := gittest.Folder(t), t.TempDir()
	digestWith := func(name, content string) string {
		dir.Write(name, content)
		_, sum, err := Folder(dir.Dir, root)
		if err != nil {
			t.Fatal(err)
		}
		return sum
	}
	first := digestWith("test_a.py", "assert 1")
	if digestWith("__pycache__/test_a.pyc", "bytes") != first {
		t.Error("a cache changed the digest")
	}
	if digestWith("test_a.py", "assert 2") == first {
		t.Error("an edited test left the digest as it was")
	}
}

func TestOnlyTheNamesOfNewFailuresAreGiven(t *testing.T) {
	result := func(status gate.Status, tests *gate.Tests) gate.Result {
		return gate.Result{Gate: plan.Gate{Command: "make test"}, Status: status, Tests: tests, Summary: "got 4, want 5"}
	}
	green, oldRed := result(gate.Green, &gate.Tests{}), result(gate.Red, &gate.Tests{Failed: []string{"a::TestOld"}})
	for name, c := range map[string]struct {
		without, with gate.Result
		want          []string
	}{
		"all pass":          {green, green, nil},
		"a subtest's input": {green, result(gate.Red, &gate.Tests{Failed: []string{"a::TestSum/2+3=5"}}), []string{"TestSum"}},
		"a skip":            {green, result(gate.Green, &gate.Tests{Skipped: []string{"a::TestSum"}}), []string{"TestSum (skipped)"}},
		"no build":          {green, result(gate.Red, &gate.Tests{Broken: []string{"a"}}), []string{"a (does not build or load)"}},
		"red before":        {oldRed, oldRed, nil},
		"no names":          {green, result(gate.Red, nil), []string{"those of `make test`"}},
		"a timeout":         {oldRed, result(gate.TimedOut, nil), []string{"those of `make test`"}},
	} {
		if got := failures(c.without, c.with); !slices.Equal(got, c.want) {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}
