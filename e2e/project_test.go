package e2e

import (
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// A project is a repository to run ralph in, for tests that are tables or loops.
type project struct {
	t    *testing.T
	root string // holds dir, home and out
	dir  string
	env  []string
}

// files maps paths to contents. A file that starts with #! is executable.
type files map[string]string

// newProject returns a repository on main with the files committed.
func newProject(t *testing.T, committed files) *project {
	t.Helper()
	root, err := filepath.EvalSymlinks(t.TempDir())
	must(t, err)
	p := &project{t: t, root: root, dir: filepath.Join(root, "repo")}
	p.env, err = environ(root)
	must(t, errors.Join(err, os.Mkdir(p.dir, 0o755)))
	p.write(committed)
	p.sh("git init -q && git add -A && git commit -q --allow-empty -m start")
	return p
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func (p *project) write(content files) {
	p.t.Helper()
	for name, text := range content {
		mode := os.FileMode(0o644)
		if strings.HasPrefix(text, "#!") {
			mode = 0o755
		}
		name = filepath.Join(p.dir, name)
		must(p.t, errors.Join(os.MkdirAll(filepath.Dir(name), 0o755), os.WriteFile(name, []byte(text), mode)))
	}
}

// command returns a program of the test PATH, ready to start in the project.
func (p *project) command(name string, args ...string) *exec.Cmd {
	cmd := exec.Command(filepath.Join(bin, name), args...)
	cmd.Dir, cmd.Env = p.dir, p.env
	return cmd
}

// sh runs a script that must succeed, and returns its trimmed output.
func (p *project) sh(script string) string {
	p.t.Helper()
	out, err := p.command("sh", "-ec", script).CombinedOutput()
	if err != nil {
		p.t.Fatalf("%s: %v\n%s", script, err, out)
	}
	return strings.TrimSpace(string(out))
}

// ralph runs the binary, which must exit with code, and returns all that it printed.
func (p *project) ralph(code int, args ...string) string {
	p.t.Helper()
	cmd := p.command("ralph", args...)
	out, err := cmd.CombinedOutput()
	if got := cmd.ProcessState.ExitCode(); got != code {
		p.t.Fatalf("ralph %q: exit %d (%v), want %d\n%s", args, got, err, code, out)
	}
	return string(out)
}

// agent returns an --agent-cmd that runs script to implement or fix, and approves
// whatever it is asked to judge. The prompt is in $prompt.
func agent(script string) string {
	return `prompt=$(cat); case $RALPH_ROLE in review|validate) echo '<promise>APPROVE</promise>'; exit;; esac
next() { echo '<promise>NEXT</promise>'; }
` + script
}

// A status is the output of `ralph status --json`.
type status struct {
	State      string `json:"state"`
	StopReason string `json:"stop_reason"`
	Branch     string `json:"branch"`
	Iterations int    `json:"iterations"`
	Items      []struct {
		ID, State, Step, Commit, Evidence, Reason string
		Attempts                                  int
	} `json:"items"`
}

func parseStatus(out []byte) (s status, err error) {
	err = json.Unmarshal(out, &s)
	return s, err
}

func (p *project) status() status {
	p.t.Helper()
	s, err := parseStatus([]byte(p.ralph(0, "status", "--json")))
	must(p.t, err)
	return s
}
