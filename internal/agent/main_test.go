package agent

import (
	"context"
	"os"
	"path/filepath"
	"testing"

	"ralph/internal/proc"
	"ralph/internal/proptest"
	"ralph/internal/sandbox"
)

func TestMain(m *testing.M) {
	proc.Init()
	proptest.Init(100)
	os.Exit(m.Run())
}

func newSupervisor(t testing.TB, c sandbox.Policy) *proc.Supervisor {
	k := proc.NewSupervisor(c)
	t.Cleanup(func() {
		if err := k.Close(); err != nil {
			t.Error(err)
		}
	})
	return k
}

// write makes an executable file, and its folder.
func write(t testing.TB, path, content string) {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(content), 0o755); err != nil {
		t.Fatal(err)
	}
}

func read(t testing.TB, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

// toolPath is the PATH of the scripts that stand in for agents.
const toolPath = "PATH=/usr/bin:/bin"

// runFake runs a shell script in the place of a CLI, on a PATH that holds no real one.
func runFake(ctx context.Context, t *testing.T, cli, script string, r Request) Result {
	t.Helper()
	r.Env = append(r.Env, "PATH="+fakeCLI(t, cli), "SCRIPT="+toolPath+"; "+script)
	return runSpec(ctx, t, Spec{Name: cli}, r)
}

// fakeCLI returns a folder whose only program runs $SCRIPT.
func fakeCLI(t *testing.T, name string) string {
	t.Helper()
	bin := t.TempDir()
	fake, err := filepath.Abs(filepath.Join("testdata", "fake-cli"))
	if err == nil {
		err = os.Symlink(fake, filepath.Join(bin, name))
	}
	if err != nil {
		t.Fatal(err)
	}
	return bin
}

func runSpec(ctx context.Context, t *testing.T, s Spec, r Request) Result {
	r.Dir, r.Scratch, r.Env = t.TempDir(), t.TempDir(), append([]string{toolPath}, r.Env...)
	return Run(ctx, newSupervisor(t, sandbox.Policy{}), s, r)
}
