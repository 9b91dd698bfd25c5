package e2e

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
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
//	kept                   set $KEPT to the last commit that stdout names as holding kept work
//	printed                run the command on the last line of stdout
//	reachable              print every object that a ref reaches
//	prune                  remove all that git may, and check that nothing is missing then
//	traces                 print all that planning could leave behind
//
// $AGENT is an --agent-cmd that sources $WORK/agent.sh as the function agent describes.
// $PLANNER is the one of planningAgent, with $THEN as its script.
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
			e.Vars = append(append(e.Vars, env...), "AGENT="+agent(`. "$WORK/agent.sh"`), "PLANNER="+planningAgent(`eval "$THEN"`))
			e.Cd = filepath.Join(e.WorkDir, "repo")
			return errors.Join(err, os.MkdirAll(e.Cd, 0o755))
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"ralph": ralphCommand, "state": stateCommand, "item": itemCommand, "kept": keptCommand, "printed": printedCommand,
			"repo":      shellCommand("git init -q && git add -A && git commit -q --allow-empty -m start"),
			"reachable": shellCommand(`all=$(git rev-list --objects --all); echo "$all" | cut -c-40 | git cat-file --batch`),
			"prune":     shellCommand("git reflog expire --expire=now --all; git gc -q --prune=now; git fsck --no-dangling"),
			"traces":    shellCommand(listTraces),
		},
	})
}

// shellCommand returns a command that runs script, which must succeed.
func shellCommand(script string) func(*testscript.TestScript, bool, []string) {
	return func(ts *testscript.TestScript, _ bool, _ []string) { ts.Check(ts.Exec("sh", "-ec", script)) }
}

func keptCommand(ts *testscript.TestScript, _ bool, _ []string) {
	named := regexp.MustCompile(`kept at\s+([0-9a-f]{40})`).FindAllStringSubmatch(ts.ReadFile("stdout"), -1)
	if named == nil {
		ts.Fatalf("no kept commit is named")
	}
	ts.Setenv("KEPT", named[len(named)-1][1])
}

func printedCommand(ts *testscript.TestScript, _ bool, _ []string) {
	ts.Check(ts.Exec("bash", "-c", lastLine(ts.ReadFile("stdout"))))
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
