package ui_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/creack/pty"

	"ralph/internal/evidence"
	"ralph/internal/journal"
	"ralph/internal/plan"
	"ralph/internal/ui"
	"ralph/internal/ui/uitest"
	"ralph/internal/workflow"
)

func must(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}

func shop(t *testing.T) *uitest.Run {
	run := uitest.New(t, time.Now().Add(-uitest.ShopTakes))
	run.Shop("", "")
	return run
}

func shown(view func(io.Writer, *journal.State), run *uitest.Run) string {
	var out strings.Builder
	view(&out, run.State)
	return out.String()
}

func status(run *uitest.Run) string {
	return shown(func(w io.Writer, s *journal.State) { ui.Status(w, run.Home, s) }, run)
}

func sameJSON(t *testing.T, got []byte, want string) {
	t.Helper()
	var a, b any
	must(t, json.Unmarshal(got, &a))
	must(t, json.Unmarshal([]byte(want), &b))
	if !reflect.DeepEqual(a, b) {
		t.Errorf("got %s\nwant %s", got, want)
	}
}

func TestPlainTellsTheRunWithoutTheChatter(t *testing.T) {
	t.Parallel()
	var out strings.Builder
	run := uitest.New(t, time.Date(2030, 1, 2, 12, 0, 0, 0, time.Local))
	run.Each = ui.Plain(&out)
	run.Shop("", "")
	uitest.Want(t, out.String(), "plans/prd.json on ralph/checkout", "detected", "vet   go vet ./...", "test  go test ./...",
		"12:00:00 ▸ US-001  implement: Keep the cart", "✓ baseline gates green", "US-001  landed af53192, proved (1 of 8)",
		"✗ US-002  gates red", "address_test.go:31", "refused: the gate test is red", "US-004  blocked: The provider's",
		"refs/ralph/recovery/US-004-1", "waiting 3m00s, until 12:11:14: usage limit", "review: approved", "US-005  held")
	uitest.Refuse(t, out.String(), "\x1b", "estimate.go")
}

func TestColourIsForTerminalsThatWantIt(t *testing.T) {
	screen, terminal, err := pty.Open()
	must(t, err)
	defer screen.Close()
	defer terminal.Close()
	t.Setenv("TERM", "xterm")
	for _, noColour := range []string{"", "1"} {
		t.Setenv("NO_COLOR", noColour)
		ui.Lines(terminal)(journal.Event{Type: journal.Warned, Text: "mind"}, &journal.State{})
		line := make([]byte, 200)
		n, err := screen.Read(line)
		must(t, err)
		if got, want := bytes.Contains(line[:n], []byte("\x1b[")), noColour == ""; got != want {
			t.Errorf("with NO_COLOR=%q the line is %q", noColour, line[:n])
		}
	}
}

func TestSummaryEndsWithWhatToType(t *testing.T) {
	t.Parallel()
	run := shop(t)
	run.Add(journal.Event{Type: journal.Reviewed, Review: &journal.Review{Step: workflow.BranchReview, Findings: []string{"no index on carts"}}})
	run.Say(journal.Flaky, "", "test was red, then green")
	run.Say(journal.Warned, "", "the project has no tests yet")
	run.Say(journal.PullRequest, "", "https://forge.invalid/pull/7")
	run.State.Manual = []string{"pay with a real card"}
	run.End(journal.Stopped, journal.ItemsBlocked)
	summary := shown(ui.Summary, run)
	uitest.Want(t, summary, "Stopped: blocked work needs you (3 of 8 done, 1 blocked, 1 held, 3 open)",
		"Needs you", "US-005  held", "US-004  blocked", "test key is not set", "refs/ralph/recovery/US-004-1",
		"plan: no index on carts", "pay with a real card", "red, then green", "no tests yet",
		"Landed on ralph/checkout", "US-001  af53192  proved", "1 gated: gates green", "Not done", "waits for US-004 (blocked)", "pull/7",
		"21m15s", "156.8k in", "$3.92", "ralph retry US-004", "ralph accept US-005")
	if !strings.HasSuffix(summary, "\n    ralph run plans/prd.json -j 2\n") {
		t.Errorf("the summary does not end with the command that goes on:\n%s", summary)
	}
}

func TestSummaryOfALongPlanIsShort(t *testing.T) {
	t.Parallel()
	run := uitest.New(t, time.Now())
	items := make([]journal.Outline, 1000)
	for i := range items {
		items[i] = uitest.Item(fmt.Sprint(i+1), "An item")
	}
	run.Begin(items...)
	for i := 0; i < len(items); i += 2 {
		run.Land(items[i].ID, journal.Landing{Evidence: journal.Gated})
		run.Mark(items[i+1].ID, plan.Blocked, "it needs a person")
	}
	run.End(journal.Stopped, journal.ItemsBlocked)
	summary := shown(ui.Summary, run)
	uitest.Want(t, summary, "and 490 more", "and 490 more", "500 gated", "ralph retry\n")
	if lines := strings.Count(summary, "\n"); lines > 50 {
		t.Errorf("the summary has %d lines", lines)
	}
	uitest.Want(t, status(run), "ralph retry 2\n", "ralph retry 1000\n", "and 960 more")
}

func TestUnknownCostIsNeverZero(t *testing.T) {
	t.Parallel()
	for want, costs := range map[string][]float64{
		"": nil, "cost unknown": {0}, "$1.50": {1, 0.5}, "<$0.01": {0.001}, "$1.00 plus 2 turns of unknown cost": {0, 1, 0},
	} {
		run := uitest.New(t, time.Now())
		run.Begin(uitest.Item("a", "A"))
		for _, cost := range costs {
			run.StartTurn("a", 1, workflow.Implement)
			run.EndTurn("a", cost)
		}
		if got := ui.Cost(run.State); got != want {
			t.Errorf("turns of %v cost %q, want %q", costs, got, want)
		}
		uitest.Refuse(t, shown(ui.Summary, run)+status(run)+markdown(t, run), "$0.00")
	}
}

func TestStatusShowsWorkBudgetsAndRemedies(t *testing.T) {
	t.Parallel()
	run := shop(t)
	run.Add(journal.Event{Type: journal.Stepped, Item: "US-007", Task: &journal.Task{Position: workflow.Position{
		Step: workflow.Review, Fixing: true, Attempts: 1, Corrections: 1, Fixes: map[workflow.Step]int{workflow.Review: 2},
	}}})
	uitest.Want(t, status(run), "Running", "iteration 9 of 50",
		`next: ralph accept US-005  or  ralph answer US-005 "..."  or  ralph retry US-005`, `next: ralph answer US-004 "..."  or  ralph retry US-004`,
		"agent 1  US-006  implement", "go test ./order/...", "review: "+filepath.Join(run.Home.Dir(run.ID), "reviews/US-003.md"),
		"US-007  review fix", "attempt 2 of 3, review fix 2 of 3, correction 1 of 2")

	latest, err := run.Home.Latest() // no engine is alive
	must(t, err)
	run.State = latest
	uitest.Want(t, status(run), "Interrupted", "US-006  open", "ralph run plans/prd.json")
	uitest.Refuse(t, status(run), "agent 1")
}

func TestStatusJSONHasEveryKey(t *testing.T) {
	t.Parallel()
	run := uitest.New(t, time.Now())
	run.Begin(uitest.Item("a", "A <b>"), uitest.Item("b", "B"), uitest.Item("c", "C"))
	run.Add(journal.Event{Type: journal.Reviewed, Item: "a", Review: &journal.Review{Approved: true, File: "reviews/1.md"}})
	run.Land("a", journal.Landing{Commit: "abc", Evidence: journal.Proved, Changed: evidence.Changed{Tests: []string{"TestGone", "TestTotal"}}, Proof: evidence.Proof{
		ShownBy: []string{"TestNew"}, Broken: []evidence.Failure{{Test: "TestTotal"}}, Unnoticed: []string{"a.go:4"}, NotTried: []string{"no time"},
	}})
	run.Note("a", journal.Assumed, "UTC")
	run.Mark("b", plan.Blocked, "no\n\nkey")
	run.StartTurn("c", 1, workflow.Implement)
	const nothing = `"notes": [], "proof": {"shown_by": [], "changed_tests": [], "unnoticed": [], "not_tried": []}`
	status := func(state, reason, cost, proposal, note string) {
		t.Helper()
		var out bytes.Buffer
		must(t, ui.StatusJSON(&out, run.Home, run.State))
		sameJSON(t, out.Bytes(), fmt.Sprintf(`{"run": "run-1", "plan": "plans/prd.json", "branch": "ralph/checkout",
			"state": %q, "stop_reason": %q, "iterations": 1, "max_iterations": 50, "cost_usd": %s, "proposals": [%s], "steering": [%s],
			"closing": {"reason": "", "hidden_failing": [], "notes": []}, "items": [
			{"id": "a", "title": "A <b>", "state": "done", "step": "", "attempts": 1, "commit": "abc", "evidence": "proved", "reason": "", "reviews": [%q],
			 "notes": [{"kind": "assumed", "text": "UTC"}],
			 "proof": {"shown_by": ["TestNew"], "changed_tests": ["TestTotal", "TestGone"], "unnoticed": ["a.go:4"], "not_tried": ["no time"]}},
			{"id": "b", "title": "B", "state": "blocked", "step": "", "attempts": 1, "commit": "", "evidence": "", "reason": "no\n\nkey", "reviews": [], %s},
			{"id": "c", "title": "C", "state": "open", "step": "implement", "attempts": 0, "commit": "", "evidence": "", "reason": "", "reviews": [], %[7]s}]}`,
			state, reason, cost, proposal, note, filepath.Join(run.Home.Dir(run.ID), "reviews/1.md"), nothing))
	}
	status("running", "", "null", "", "")
	run.Add(journal.Event{Type: journal.Proposed, Proposal: &journal.Proposal{ID: "P1", Title: "More", From: "a"}})
	run.Say(journal.Steered, "", "mind")
	run.EndTurn("c", 1.25)
	run.End(journal.Stopped, journal.ItemsBlocked)
	status("stopped", "blocked", "1.25", `{"id": "P1", "title": "More", "from": "a"}`, `"mind"`)
}

func TestCommandsAreSafeToPaste(t *testing.T) {
	t.Parallel()
	for id, want := range map[string]string{
		"US-1": "ralph retry US-1", "a b; $(c)": "ralph retry 'a b; $(c)'", "#3": "ralph retry '#3'",
		"--now": "ralph retry -- --now", "a\x1b\n": `ralph retry $'a\x1b\n'`, "": "ralph retry",
	} {
		if got := ui.Remedies(&journal.Item{Outline: journal.Outline{ID: id, State: plan.Blocked}}); got[1] != want {
			t.Errorf("for %q: %q, want %q", id, got[1], want)
		}
	}
}

// hostile returns a run with the same text wherever a plan or an agent has a say.
func hostile(t *testing.T, x string, each func(journal.Event, *journal.State)) *uitest.Run {
	run := uitest.New(t, time.Now())
	run.Each = each
	run.Add(journal.Event{Type: journal.Created, Run: &journal.Run{ID: run.ID, Path: x, Title: x, Branch: x}},
		journal.Event{Type: journal.Started, Start: &journal.Start{Command: x, Agent: x, Gates: []plan.Gate{{Name: x, Command: x}}}},
		journal.Event{Type: journal.Planned, Plan: &journal.Plan{Items: []journal.Outline{uitest.Item(x, x), uitest.Item("done", x)}, Manual: []string{x}}})
	run.Write(run.StartTurn(x, 1, workflow.Implement).Log, x)
	run.Check(x, 2, x)
	run.Mark(x, plan.Held, x)
	some := []string{x}
	run.Land("done", journal.Landing{Evidence: journal.Proved, Changed: evidence.Changed{Tests: []string{x + "2"}},
		Proof: evidence.Proof{ShownBy: some, Unnoticed: some, NotTried: some, Broken: []evidence.Failure{{Test: x, Output: x}}}})
	for _, kind := range []journal.NoteKind{journal.Summary, journal.Assumed, journal.Finding, journal.Answer} {
		run.Note("done", kind, x)
	}
	run.Add(journal.Event{Type: journal.Proposed, Proposal: &journal.Proposal{ID: x, Title: x, Body: x, From: x}})
	for _, kind := range []journal.Type{journal.Activity, journal.Refused, journal.Warned, journal.Flaky, journal.PullRequest, journal.Steered} {
		run.Say(kind, x, x)
	}
	run.Add(journal.Event{Type: journal.Reviewed, Item: x, Review: &journal.Review{Findings: []string{x}, File: x}},
		journal.Event{Type: journal.Kept, Item: x, Ref: x},
		journal.Event{Type: journal.Ended, End: &journal.End{Status: journal.Stopped, Detail: x}})
	return run
}

func TestNoEscapeSequenceReachesTheTerminal(t *testing.T) {
	t.Parallel()
	const x = uitest.Hostile
	var out strings.Builder
	run := hostile(t, x, ui.Plain(&out))
	ui.Summary(&out, run.State)
	ui.Status(&out, run.Home, run.State)
	out.WriteString(itemStatus(run, x) + itemStatus(run, "done"))
	ui.ProposalStatus(&out, run.State.Proposals[0])
	must(t, ui.Log(t.Context(), &out, run.Home, run.ID, "", false))
	ui.Check(&out, &plan.Plan{
		Path: x, Title: x, Items: []plan.Item{{ID: x, Title: x, State: plan.Open, DependsOn: []string{x + "2"}}},
		Checks: []plan.Check{{Text: x, Commands: []string{x}}}, Problems: []plan.Problem{{Severity: plan.Warning, Message: x}},
	}, []plan.Gate{{Name: x, Command: "c" + x, From: x}}, x)
	uitest.Want(t, out.String(), "<script>")
	uitest.Refuse(t, out.String(), "\x1b", "\a", "\u202e")
}

// BenchmarkStatus reads and prints a journal of 100,000 events: mostly agents'
// activity, as in a real run, or with none, which makes for the largest records.
func BenchmarkStatus(b *testing.B) {
	for _, size := range []struct{ items, activity int }{{1000, 93}, {14_286, 0}} {
		b.Run(fmt.Sprint(size.items, " items"), func(b *testing.B) {
			run := uitest.New(b, time.Now())
			run.Large(size.items, size.activity, nil)
			for b.Loop() {
				state, err := run.Home.Latest()
				must(b, err)
				ui.Status(io.Discard, run.Home, state)
			}
		})
	}
}
