package ui_test

import (
	"bufio"
	"context"
	"io"
	"strings"
	"testing"
	"time"

	"ralph/internal/journal"
	"ralph/internal/ui"
	"ralph/internal/ui/uitest"
	"ralph/internal/workflow"
)

func log(t *testing.T, run *uitest.Run, item string, follow bool) string {
	t.Helper()
	var out strings.Builder
	must(t, ui.Log(t.Context(), &out, run.Home, run.ID, item, follow))
	return out.String()
}

func TestLogOfOneItem(t *testing.T) {
	t.Parallel()
	run := shop(t)
	uitest.Want(t, log(t, run, "US-001", false), "US-001: prompt", "Work on US-001.", "Edit: cart/store.go", "ok  \tshop/cart", "landed")
	second := log(t, run, "US-002", false)
	uitest.Want(t, second, "FAIL\tshop/cart", "refused: the gate test is red", "Work on US-002.", "landed")
	uitest.Refuse(t, second, "US-001", "baseline")

	if err := ui.Log(t.Context(), io.Discard, run.Home, run.ID, "US-9", false); err == nil || !strings.Contains(err.Error(), "ralph status") {
		t.Errorf("an unknown item gave %v", err)
	}
	if all, followed := log(t, run, "", false), log(t, run, "", true); followed != all {
		t.Errorf("with no engine alive, following gave:\n%s\nwant:\n%s", followed, all)
	}
}

func TestLogFollowsAnItemWhosePositionMoved(t *testing.T) {
	t.Parallel()
	run := uitest.New(t, time.Now())
	run.Begin(journal.Outline{ID: "1", Key: "old"})
	run.Say(journal.Refused, "1", "said of the old item")
	run.Add(journal.Event{Type: journal.Planned, Plan: &journal.Plan{Items: []journal.Outline{{ID: "1", Key: "new"}, {ID: "2", Key: "old"}}}})
	uitest.Want(t, log(t, run, "2", false), "said of the old item")
	uitest.Refuse(t, log(t, run, "1", false), "said of the old item")
}

func TestFollowingShowsGrowthAndEndsWithTheRun(t *testing.T) {
	t.Parallel()
	for name, end := range map[string]func(run *uitest.Run, kill func()){
		"it ends":      func(run *uitest.Run, _ func()) { run.End(journal.Complete, "") },
		"it is killed": func(_ *uitest.Run, kill func()) { kill() },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			run := uitest.New(t, time.Now())
			run.Begin(uitest.Item("a", "A"))
			kill := run.Live()
			ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
			defer cancel()
			r, w := io.Pipe()
			go func() { w.CloseWithError(ui.Log(ctx, w, run.Home, run.ID, "", true)) }()
			lines := bufio.NewReader(r)
			await := func(want string) {
				t.Helper()
				for line := ""; !strings.Contains(line, want); {
					var err error
					if line, err = lines.ReadString('\n'); err != nil {
						t.Fatalf("the log ended before %q: %v", want, err)
					}
				}
			}
			await("0 of 1 done")
			turn := run.StartTurn("a", 1, workflow.Implement)
			await("Work on a.")
			run.Write(turn.Log, "first\nhalf a ")
			await("│ first")
			run.Write(turn.Log, "line\nno end")
			await("│ half a line")
			end(run, kill)
			rest, err := io.ReadAll(lines)
			must(t, err)
			must(t, ctx.Err())
			uitest.Want(t, string(rest), "│ no end")
		})
	}
}
