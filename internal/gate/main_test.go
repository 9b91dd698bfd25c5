package gate

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/fstest"

	"ralph/internal/plan"
	"ralph/internal/proc"
	"ralph/internal/proptest"
	"ralph/internal/sandbox"
)

func TestMain(m *testing.M) {
	proc.Init()
	proptest.Init(100)
	os.Exit(m.Run())
}

// files maps paths to contents.
type files map[string]string

const removed = "\x00removed"

func (f files) with(changes files) files {
	merged := files{}
	for _, layer := range []files{f, changes} {
		for name, content := range layer {
			if merged[name] = content; content == removed {
				delete(merged, name)
			}
		}
	}
	return merged
}

func (f files) fs() fstest.MapFS {
	fsys := fstest.MapFS{}
	for name, content := range f {
		fsys[name] = &fstest.MapFile{Data: []byte(content), Mode: 0o755}
	}
	return fsys
}

// goCache is shared with the user's, since a cold one would build the standard library.
var goCache = sync.OnceValue(func() string {
	out, _ := exec.Command("go", "env", "GOCACHE").Output()
	return strings.TrimSpace(string(out))
})

// job writes a checkout and returns a job for it, under a private home.
func job(t *testing.T, f files, command string) Job {
	t.Helper()
	home := t.TempDir()
	dir := filepath.Join(home, "my project")
	if err := os.CopyFS(dir, f.with(files{".git/HEAD": ""}).fs()); err != nil {
		t.Fatal(err)
	}
	env := []string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + home, "CI=1", "GOCACHE=" + goCache(), "GOFLAGS=-vet=off -trimpath", "GOPROXY=off",
		"GOTOOLCHAIN=local", "npm_config_update_notifier=false",
	}
	return Job{Gate: plan.Gate{Command: command}, Dir: dir, Scratch: home, Env: env, Log: &bytes.Buffer{}}
}

func supervisor(t *testing.T) *proc.Supervisor {
	k := proc.NewSupervisor(sandbox.Policy{})
	t.Cleanup(func() { _ = k.Close() })
	return k
}

func run(t *testing.T, j Job) Result {
	t.Helper()
	result, err := Run(t.Context(), supervisor(t), j)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func need(t *testing.T, programs ...string) {
	t.Helper()
	for _, program := range programs {
		if _, err := exec.LookPath(program); err != nil {
			t.Skipf("%s is not installed", program)
		}
	}
}

func wantResult(t *testing.T, got Result, status Status, tests *Tests) {
	t.Helper()
	if got.Status != status || (got.Tests == nil) != (tests == nil) || tests != nil && !sameTests(*got.Tests, *tests) {
		t.Errorf("got %s with %+v, want %s with %+v\n%s", got.Status, got.Tests, status, tests, got.Output)
	}
}

func sameTests(a, b Tests) bool {
	return slices.Equal(a.Passed, b.Passed) && slices.Equal(a.Failed, b.Failed) && slices.Equal(a.Skipped, b.Skipped) && slices.Equal(a.Broken, b.Broken)
}

func wantText(t *testing.T, got string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if unwanted, negated := strings.CutPrefix(part, "!"); strings.Contains(got, unwanted) == negated {
			t.Errorf("want %q in:\n%s", part, got)
		}
	}
}

func list(names ...string) []string { return names }
