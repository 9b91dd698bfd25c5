package fleet

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"sync"
	"testing"

	"ralph/internal/proc/proctest"
	"ralph/internal/proptest"
)

// bin holds the two binaries and a few tools, and no agent. It is the coordinator's whole PATH.
var bin string

func TestMain(m *testing.M) {
	proptest.Init(100)
	var err error
	if bin, err = os.MkdirTemp("", "ralph-fleet-"); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	code := m.Run()
	_ = os.RemoveAll(bin)
	os.Exit(code)
}

var install = sync.OnceValue(func() error {
	return errors.Join(proctest.Link(bin, "sh bash git cat grep ls mkdir mv rm sed sleep touch"), build(bin, "ralph/cmd/ralph", "ralph/cmd/ralph-fleet"))
})

// build compiles programs to out. Their version is "devel", unless args set another.
func build(out string, args ...string) error {
	return proctest.Build(out, append([]string{"-buildvcs=false"}, args...)...)
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestRalphDoesNotLinkTemporal(t *testing.T) {
	t.Parallel()
	for program, want := range map[string]bool{"ralph": false, "ralph-fleet": true} {
		out, err := exec.Command("go", "list", "-deps", "ralph/cmd/"+program).Output()
		must(t, err)
		if got := strings.Contains(string(out), "go.temporal.io"); got != want {
			t.Errorf("%s links Temporal: %t, want %t", program, got, want)
		}
	}
}
