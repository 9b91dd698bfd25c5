package fleet

import (
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"testing"
)

// bin holds the two binaries and a few tools, and no agent. It is the coordinator's whole PATH.
var bin string

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1") // until the command line is read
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
	for name := range strings.FieldsSeq("sh bash git cat grep ls mkdir mv rm sed sleep touch") {
		path, err := exec.LookPath(name)
		if err == nil {
			err = os.Symlink(path, filepath.Join(bin, name))
		}
		if err != nil {
			return err
		}
	}
	return build("-o", bin, "ralph/cmd/ralph", "ralph/cmd/ralph-fleet")
})

func build(args ...string) error {
	if info, ok := debug.ReadBuildInfo(); ok && slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		args = append([]string{"-race"}, args...)
	}
	if out, err := exec.Command("go", append([]string{"build", "-buildvcs=false"}, args...)...).CombinedOutput(); err != nil {
		return fmt.Errorf("go build: %w\n%s", err, out)
	}
	return nil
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
