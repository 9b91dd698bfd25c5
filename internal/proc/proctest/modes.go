package proctest

import (
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// A Mode is a kind of Linux machine and user, simulated with user namespaces.
type Mode struct {
	Name     string
	Landlock bool // user namespaces are forbidden
	wrap     []string
}

const ordinaryUser = "unshare --map-user=4242 --map-group=4242"

// Modes are mounts and Landlock, each for root and for an ordinary user.
var Modes = []Mode{
	{"mounts_root", false, []string{"unshare", "-Ur"}},
	{"mounts_user", false, strings.Fields(ordinaryUser)},
	{"landlock_root", true, limited("0", "setpriv --bounding-set -sys_admin")},
	{"landlock_user", true, limited("1", ordinaryUser)},
}

// limited returns a command prefix that allows only count more user namespaces, and then runs wrap.
func limited(count, wrap string) []string {
	return []string{"unshare", "-Ur", "/bin/sh", "-c",
		"echo " + count + ` >/proc/sys/user/max_user_namespaces && was=$PATH && PATH=/usr/bin:/bin exec ` + wrap + ` env PATH="$was" "$@"`, "sh"}
}

// WithFile returns the mode with the file other mounted over path.
func (m Mode) WithFile(path, other string) Mode {
	script := `PATH=/usr/bin:/bin mount --bind "$1" "$2" && shift 2 && exec "$@"`
	unshare, _ := exec.LookPath("unshare") // Wrap finds out if there is none
	m.wrap = slices.Concat([]string{"unshare", "-Urm", "/bin/sh", "-c", script, "sh", other, path, unshare}, m.wrap[1:])
	return m
}

// Wrap changes cmd to start in the mode. It skips the test if the mode cannot be simulated.
func (m Mode) Wrap(t testing.TB, cmd *exec.Cmd) *exec.Cmd {
	t.Helper()
	trial := exec.Command(m.wrap[0], append(slices.Clone(m.wrap[1:]), "true")...)
	if err := trial.Run(); err != nil {
		t.Skipf("needs user namespaces, unshare and setpriv: %v", err)
	}
	cmd.Path, cmd.Args = trial.Path, slices.Concat(m.wrap, []string{cmd.Path}, cmd.Args[1:])
	return cmd
}

const modeVariable = "RALPH_TEST_MODE"

// InEachMode runs the top-level test t again in each mode, as a process of its own.
func InEachMode(t *testing.T, test func(*testing.T, Mode)) {
	t.Helper()
	if os.Getenv(modeVariable) == "" { // the child process runs one test alone, which may call t.Setenv
		t.Parallel()
	}
	for _, m := range Modes {
		t.Run(m.Name, func(sub *testing.T) {
			if os.Getenv(modeVariable) == m.Name {
				test(sub, m)
				return
			}
			sub.Parallel()
			cmd := exec.Command(os.Args[0], "-test.v", "-test.run=^"+regexp.QuoteMeta(t.Name())+"$/^"+m.Name+"$")
			cmd.Env = append(os.Environ(), modeVariable+"="+m.Name)
			out, err := m.Wrap(sub, cmd).CombinedOutput()
			switch {
			case err == nil && strings.Contains(string(out), "--- SKIP"):
				sub.Skipf("%s", out)
			case err != nil || !strings.Contains(string(out), "--- PASS: "+sub.Name()):
				sub.Errorf("%v\n%s", err, out)
			}
		})
	}
}
