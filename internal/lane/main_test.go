package lane_test

import (
	"context"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"ralph/internal/git"
	"ralph/internal/git/gittest"
	"ralph/internal/lane"
	"ralph/internal/proc"
	"ralph/internal/proptest"
	"ralph/internal/sandbox"
)

func TestMain(m *testing.M) {
	proptest.Init(25)
	gittest.Main(m)
}

// A fixture is a lane of a user's checkout, at its HEAD.
type fixture struct {
	*lane.Lane
	t     *testing.T
	repo  *git.Repo
	cache *lane.Cache
	start lane.Start
}

func newUser(t *testing.T, files ...string) *gittest.Repo {
	t.Helper()
	user := gittest.New(t)
	user.Commit("Start", files...)
	return user
}

func open(t *testing.T, dir string) *fixture {
	t.Helper()
	f := &fixture{t: t, repo: get(git.Open(t.Context(), dir))(t)}
	f.cache = get(lane.NewCache(t.Context(), f.repo))(t)
	f.Lane = get(f.cache.Open("agent-1"))(t)
	supervisor := proc.NewSupervisor(sandbox.Policy{})
	t.Cleanup(func() {
		must(t, supervisor.Close())
		must(t, f.Close())
		get(f.cache.Remove(context.Background()))(t)
		must(t, f.repo.Close())
	})
	f.start = lane.Start{
		Base: get(f.repo.Resolve(t.Context(), "HEAD"))(t), Tree: get(f.repo.Resolve(t.Context(), "HEAD^{tree}"))(t),
		Setup: lane.Setup{Supervisor: supervisor, Env: os.Environ(), Log: io.Discard},
	}
	f.reset()
	return f
}

func (f *fixture) reset() {
	f.t.Helper()
	must(f.t, f.Reset(f.t.Context(), f.start))
}

// sh runs a script in the lane. It must succeed.
func (f *fixture) sh(script string) string {
	f.t.Helper()
	out, err := proc.Output(f.t.Context(), proc.Command{Argv: proc.Shell("set -e\n" + script), Dir: f.Dir, Env: f.Environ(os.Environ())})
	if err != nil {
		f.t.Fatalf("%s: %v\n%s", script, err, out)
	}
	return strings.TrimSpace(string(out))
}

// snapshot returns the lane's work, and a list of it such as "+new ~changed -gone".
func (f *fixture) snapshot() (git.ID, string) {
	f.t.Helper()
	tree, _, err := f.Snapshot(f.t.Context())
	must(f.t, err)
	var list []string
	for _, c := range get(f.repo.Diff(f.t.Context(), f.start.Tree, tree))(f.t) {
		mark := "~"
		if c.Old.IsZero() {
			mark = "+"
		} else if c.New.IsZero() {
			mark = "-"
		}
		list = append(list, mark+c.Path)
	}
	return tree, strings.Join(list, " ")
}

func (f *fixture) wantWork(want string) git.ID {
	f.t.Helper()
	tree, got := f.snapshot()
	equal(f.t, "the work", got, want)
	return tree
}

func (f *fixture) has(p string) bool {
	_, err := os.Stat(filepath.Join(f.Dir, p))
	return err == nil
}

func get[V any](v V, err error) func(*testing.T) V {
	return func(t *testing.T) V {
		t.Helper()
		must(t, err)
		return v
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[V comparable](t *testing.T, what string, got, want V) {
	t.Helper()
	if got != want {
		t.Errorf("%s = %v, want %v", what, got, want)
	}
}
