package worker_test

import (
	"fmt"
	"os"
	"sync"
	"testing"
	"time"

	"ralph/internal/agent"
	"ralph/internal/gate"
	"ralph/internal/plan"
	"ralph/internal/proc"
	"ralph/internal/worker"
)

// Not parallel: it stops this whole process.
func TestTimeSuspendedCountsTowardNoTimeout(t *testing.T) {
	const limit = 4 * time.Second
	signals := t.TempDir()
	pause := func(name string) string {
		return fmt.Sprintf("touch %[1]s/%[2]s; until [ -e %[1]s/awake ]; do sleep 0.05; done", signals, name)
	}
	var running sync.WaitGroup
	defer running.Wait()
	for name, script := range map[string]string{
		"turn": pause("turn"),
		"wait": "(sleep 0.2; " + pause("wait") + ") >/dev/null 2>&1 & echo '<promise>WAIT</promise>'",
	} {
		b := newFixture(t)
		turn := b.request(b.tree, script)
		turn.Timeout, turn.IdleTimeout, turn.WaitTimeout = limit, limit, limit
		running.Go(func() {
			if reply, err := b.Turn(t.Context(), turn, worker.Listener{}); err != nil || reply.End != agent.Finished || reply.Detail != "" {
				t.Errorf("the %s ended %s: %s, %v", name, reply.End, reply.Detail, err)
			}
		})
	}
	for name, check := range map[string]worker.Check{
		"gate":  {Gates: []plan.Gate{{Command: pause("gate")}}},
		"setup": {Gates: []plan.Gate{{Command: "test -e first"}}, Setup: "[ -e " + signals + "/setup ] || { " + pause("setup") + "; touch first; }"},
	} {
		b := newFixture(t)
		check.Base, check.Tree, check.Timeout = b.base, b.tree, limit
		running.Go(func() {
			if results, err := b.Check(t.Context(), check); err != nil || results[0].Status != gate.Green {
				t.Errorf("the %s gave %+v, %v", name, results, err)
			}
		})
	}
	const suspend = `for name in turn wait gate setup; do until [ -e $name ]; do sleep 0.05; done; done
		kill -STOP %[1]d; sleep 4.5; kill -CONT %[1]d; sleep 0.3; touch awake`
	if err := proc.Run(t.Context(), proc.Command{Argv: proc.Shell(fmt.Sprintf(suspend, os.Getpid())), Dir: signals}); err != nil {
		t.Fatal(err)
	}
}
