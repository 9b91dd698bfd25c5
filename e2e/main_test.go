// Package e2e tests the ralph binary as people use it: with real git, real
// processes, and shell scripts as agents.
package e2e

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	_ "ralph/internal/cli" // so that a change of the program makes cached results stale
	"ralph/internal/proc/proctest"
)

// bin holds ralph, and is the whole PATH of every test. No agent that is
// installed on the machine can be found through it.
var bin string

// tools are linked into bin if the machine has them.
const tools = `sh bash env git go gofmt make node npm npx python3 pytest cargo rustc cc gcc as ld ssh-keygen
awk basename cat chmod cmp cp cut date dd diff dirname echo expr false find flock grep gzip head id kill ln ls mkdir mkfifo mktemp mv
nohup printf ps pwd readlink realpath rm rmdir sed seq setsid sleep sort stat tail tar tee test touch tr true uname uniq wc xargs yes`

func TestMain(m *testing.M) {
	dir, err := os.MkdirTemp("", "ralph-e2e-")
	if err == nil {
		bin = dir
		err = install()
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	code := m.Run()
	_ = os.RemoveAll(dir)
	os.Exit(code)
}

// patient raises the time that experiments may take, so that a loaded machine does not cut them short.
const patient = "-ldflags=-X=ralph/internal/experiment.minBudget=6m"

func install() error {
	if err := errors.Join(proctest.Build(bin, patient, "ralph/cmd/ralph"), proctest.Link(bin, tools)); err != nil {
		return err
	}
	out, err := exec.Command("go", "env", "GOCACHE").Output()
	goCache = strings.TrimSpace(string(out))
	return err
}

// goCache is shared with the projects under test, which would each build the standard library otherwise.
var goCache string

// environ returns the whole environment of a test that lives in dir. Agents and
// gates may leave notes for the test in $OUT.
func environ(dir string) ([]string, error) {
	home, out, tmp := filepath.Join(dir, "home"), filepath.Join(dir, "out"), filepath.Join(dir, "tmp")
	for _, d := range []string{home, out, tmp} {
		if err := os.MkdirAll(d, 0o755); err != nil {
			return nil, err
		}
	}
	identity := "[user]\n\tname = Test\n\temail = test@example.com\n[init]\n\tdefaultBranch = main\n"
	return []string{
		"PATH=" + bin, "HOME=" + home, "OUT=" + out, "TMPDIR=" + tmp, "GIT_CONFIG_NOSYSTEM=1",
		"GOCACHE=" + goCache, "GOTOOLCHAIN=local", "GOPROXY=off", "GORACE=atexit_sleep_ms=0 halt_on_error=1",
	}, os.WriteFile(filepath.Join(home, ".gitconfig"), []byte(identity), 0o644)
}
