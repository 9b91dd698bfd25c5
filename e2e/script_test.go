package e2e

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

// TestScripts runs testdata/*/*.txtar. A script starts in $WORK/repo, and has these commands:
//
//	repo                   make the folder a repository on main, with all its files committed
//	ralph CODE ARGS...     run ralph, which must exit with CODE
//	state STATE [REASON]   the latest run's state and stop reason
//	item ID STATE [ATTEMPTS [EVIDENCE]]
//
// $AGENT is an --agent-cmd that sources $WORK/agent.sh as the function agent describes.
func TestScripts(t *testing.T) {
	t.Parallel()
	dirs, err := filepath.Glob("testdata/*/*.txtar")
	must(t, err)
	testscript.Run(t, testscript.Params{
		Files:               dirs,
		RequireUniqueNames:  true,
		RequireExplicitExec: true,
		Setup: func(e *testscript.Env) error {
			env, err := environ(e.WorkDir)
			e.Vars = append(append(e.Vars, env...), "AGENT="+agent(`. "$WORK/agent.sh"`))
			e.Cd = filepath.Join(e.WorkDir, "repo")
			return errors.Join(err, os.MkdirAll(e.Cd, 0o755))
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"repo": repoCommand, "ralph": ralphCommand, "state": stateCommand, "item": itemCommand,
		},
	})
}

func repoCommand(ts *testscript.TestScript, _ bool, _ []string) {
	ts.Check(ts.Exec("sh", "-ec", "git init -q && git add -A && git commit -q --allow-empty -m start"))
}

func ralphCommand(ts *testscript.TestScript, _ bool, args []string) {
	code, err := 0, ts.Exec("ralph", args[1:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		code, err = exit.ExitCode(), nil
	}
	ts.Check(err)
	if strconv.Itoa(code) != args[0] {
		ts.Fatalf("exit %d, want %s", code, args[0])
	}
}

func scriptStatus(ts *testscript.TestScript) status {
	ts.Check(ts.Exec("ralph", "status", "--json"))
	s, err := parseStatus([]byte(ts.ReadFile("stdout")))
	ts.Check(err)
	return s
}

func stateCommand(ts *testscript.TestScript, _ bool, args []string) {
	s := scriptStatus(ts)
	expectPrefix(ts, []string{s.State, s.StopReason}, args)
}

func itemCommand(ts *testscript.TestScript, _ bool, args []string) {
	for _, it := range scriptStatus(ts).Items {
		if it.ID == args[0] {
			expectPrefix(ts, []string{it.ID, it.State, fmt.Sprint(it.Attempts), it.Evidence}, args)
			return
		}
	}
	ts.Fatalf("no item %s", args[0])
}

func expectPrefix(ts *testscript.TestScript, got, want []string) {
	if g, w := strings.Join(got[:len(want)], " "), strings.Join(want, " "); g != w {
		ts.Fatalf("got %q, want %q", g, w)
	}
}
