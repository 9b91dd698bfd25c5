package ui_test

import (
	"fmt"
	"io"
	"strings"
	"testing"
	"time"

	"ralph/internal/evidence"
	"ralph/internal/journal"
	"ralph/internal/plan"
	"ralph/internal/ui"
	"ralph/internal/ui/uitest"
	"ralph/internal/workflow"
)

// views returns each form of the briefing that is text.
func views(t *testing.T, run *uitest.Run) map[string]string {
	return map[string]string{"summary": shown(ui.Summary, run), "status": status(run), "markdown": markdown(t, run)}
}

func itemStatus(run *uitest.Run, id string) string {
	return shown(func(w io.Writer, s *journal.State) { ui.ItemStatus(w, run.Home, s, s.Item(id)) }, run)
}

func TestEveryViewGivesTheBriefingInOneOrder(t *testing.T) {
	t.Parallel()
	run := shop(t)
	run.Morning()
	run.Note("US-002", journal.Finding, "The postcode pattern is compiled on each call.")
	run.Add(journal.Event{Type: journal.Reviewed, Item: "US-002", Review: &journal.Review{Step: workflow.Validate, Findings: []string{"Irish codes are refused"}}})
	run.End(journal.Stopped, journal.ItemsBlocked)
	for name, view := range views(t, run) {
		t.Run(name, func(t *testing.T) {
			uitest.Want(t, view, "5 of 8 done, 1 with code that no test notices, 1 blocked",
				"Needs you", "US-004", "asks", "names neither.", "\n", "A. Authorise", "\n", "B. Charge", "\n", "Which do you want?", "US-005", "held",
				"Proposed work", "P1", "US-007", "Skip public holidays",
				"US-002: Irish codes are refused (an opinion: no test shows it)", "US-003: Two codes cannot be combined",
				"US-006: TestTotal no longer passes as it was written", "got 12.10, want 12.00", "US-006: TestOldLayout was removed",
				"US-007: shipping/estimate.go:41", "US-002: The postcode pattern", "US-007: 3 of 9 breakages: the time ran out",
				"A cart is now restored", "its discount.", "\n", "Tax is now rounded", "TestSummaryListsLines", "TestSummaryShowsDiscount", "NOT handled yet")
			uitest.Want(t, view, `ralph answer US-004 "..."`)
			uitest.Refuse(t, view, "TestTotal was removed")
		})
	}
}

func TestALongQuestionIsWholeAndComesFirst(t *testing.T) {
	t.Parallel()
	run := uitest.New(t, time.Now())
	run.Begin(uitest.Item("held", "H"), uitest.Item("stuck", "S"), uitest.Item("asker", "A"))
	run.Mark("held", plan.Held, "It drops a test")
	run.Mark("stuck", plan.Blocked, "Out of attempts")
	var lines []string
	for n := range 100 {
		lines = append(lines, fmt.Sprint("Option ", n, strings.Repeat(" and so on", n%10*n/8), " ends here"))
	}
	run.Add(journal.Event{Type: journal.Marked, Item: "asker", State: plan.Blocked, Reason: journal.Asked, Text: strings.Join(lines, "\n")})
	run.Say(journal.Warned, "", "a warning")
	for _, view := range views(t, run) {
		uitest.Want(t, view, append(lines, "a warning")...)
	}
	uitest.Want(t, status(run), "Option 99", "It drops a test", "Out of attempts")
}

func TestTheOwnerIsNotToldWhatTheAgentIs(t *testing.T) {
	t.Parallel()
	const verdict = "The gate is red.\n\nPut that right, and promise again."
	run := uitest.New(t, time.Now())
	run.Begin(uitest.Item("open", "O"), uitest.Item("held", "H"))
	run.Add(journal.Event{Type: journal.Stepped, Item: "open", Task: &journal.Task{Position: workflow.Position{Attempts: 1}, Feedback: verdict}},
		journal.Event{Type: journal.Failed, Item: "held", Text: verdict, Task: &journal.Task{Position: workflow.Position{Step: workflow.Held}, Feedback: verdict}})
	run.End(journal.Interrupted, "")
	uitest.Want(t, shown(ui.Summary, run), "held", "The gate is red.", "open", "The gate is red.")
	for _, view := range views(t, run) {
		uitest.Refuse(t, view, "promise again")
	}
}

func TestTheHeadlineFollowsWhatTheOwnerHasDoneSince(t *testing.T) {
	t.Parallel()
	run := uitest.New(t, time.Now())
	run.Begin(uitest.Item("a", "A"), uitest.Item("b", "B"), uitest.Item("c", "C", "a"))
	want := func(headline string, stale ...string) {
		t.Helper()
		for _, view := range views(t, run) {
			uitest.Want(t, view, headline)
			uitest.Refuse(t, view, stale...)
		}
	}
	reopen := func(id string, task journal.Task) {
		run.After(1).Add(journal.Event{Type: journal.Marked, Item: id, State: plan.Open, Task: &task})
	}
	run.Mark("a", plan.Blocked, "no key")
	run.Mark("b", plan.Held, "drops a test")
	run.Add(journal.Event{Type: journal.Stopping})
	want("Stopping", "Running")
	run.Add(journal.Event{Type: journal.Marked, Item: "c", State: plan.Open, Reason: journal.ItemsBlocked, Text: "waits for a, which is blocked"},
		journal.Event{Type: journal.Ended, End: &journal.End{Status: journal.Stopped, Reason: journal.ItemsBlocked, Detail: "1 item is blocked"}})
	want("blocked work needs you")
	reopen("a", journal.Task{})
	want("held items need your word", "blocked")
	reopen("b", journal.Task{Accepted: true})
	want("Stopped: ready to go on", "blocked", "held")
	uitest.Want(t, status(run), "b  accepted", "waits for a (open)")

	run.Start()
	for _, id := range []string{"a", "b", "c"} {
		run.Land(id, journal.Landing{Evidence: journal.Gated})
		run.Note(id, journal.Summary, "closing words of "+id)
	}
	run.End(journal.Complete, "")
	want("Complete", "To go on")
	reopen("a", journal.Task{})
	run.Note("a", journal.Answer, "make it blue")
	want("Stopped: ready to go on", "Complete", "closing words of a")
	uitest.Want(t, shown(ui.Summary, run), "you said: make it blue", "To go on:\n    ralph run")
}

func TestWhatKeepsARunFromClosingIsSaid(t *testing.T) {
	t.Parallel()
	const question = "The checker's test looks wrong.\n\nMay I change it?"
	run := uitest.New(t, time.Now())
	run.Begin(uitest.Item("a", "A"))
	run.Land("a", journal.Landing{Evidence: journal.Gated})
	run.Add(journal.Event{Type: journal.Reviewed, Review: &journal.Review{Step: workflow.Validate, Findings: []string{"Zero is refused"}, Tests: []string{"TestZero"}}},
		journal.Event{Type: journal.Stepped, Task: &journal.Task{Hidden: []string{"TestSecret"}}})
	run.End(journal.Stopped, journal.HiddenRed)
	for _, view := range views(t, run) {
		uitest.Want(t, view, "Stopped: the hidden tests have not passed", "plan: TestSecret", "Zero is refused (failing: TestZero)")
		uitest.Refuse(t, view, "opinion")
	}
	run.Add(journal.Event{Type: journal.Stepped, Task: &journal.Task{}, Reason: journal.Asked, Text: question})
	run.End(journal.Stopped, journal.ItemsBlocked)
	for _, view := range views(t, run) {
		uitest.Want(t, view, "Needs you", "plan", "asks", "looks wrong.", "\n", "May I change it?", `ralph answer plan "..."`)
	}
	run.Start()
	run.Step("", workflow.Done) // the owner dealt with it by hand
	run.End(journal.Complete, "")
	uitest.Refuse(t, status(run), "Needs you")
}

func TestSummaryStaysShortWhenEveryItemHasMuchToSay(t *testing.T) {
	t.Parallel()
	run := uitest.New(t, time.Now())
	items := make([]journal.Outline, 1000)
	for i := range items {
		items[i] = uitest.Item(fmt.Sprint(i+1), "An item")
	}
	run.Begin(items...)
	for i, it := range items {
		if i%2 == 1 {
			run.Add(journal.Event{Type: journal.Marked, Item: it.ID, State: plan.Blocked, Reason: journal.Asked, Text: strings.Repeat("Which?\n", 20)})
			continue
		}
		names := []string{"A" + it.ID, "B" + it.ID, "C" + it.ID, "D" + it.ID}
		run.Land(it.ID, journal.Landing{Evidence: journal.Gated, Changed: evidence.Changed{Tests: names}, Proof: evidence.Proof{ShownBy: names, Unnoticed: names, NotTried: []string{"no parser"}}})
		run.Note(it.ID, journal.Summary, "It begins.\n"+strings.Repeat("It goes on.\n", 100)+"NOT enforced yet.")
		run.Note(it.ID, journal.Assumed, it.ID)
		run.Note(it.ID, journal.Finding, it.ID)
		run.Add(journal.Event{Type: journal.Proposed, Proposal: &journal.Proposal{ID: "P" + it.ID, Title: "More"}})
	}
	run.End(journal.Stopped, journal.ItemsBlocked)
	summary := shown(ui.Summary, run)
	uitest.Want(t, summary, "500 with code that no test notices", "and 497 more", "1, 3, 5 and 497 more: no parser", "It begins.", "NOT enforced yet.", "ralph status 1\n")
	if lines := strings.Count(summary, "\n"); lines > 200 {
		t.Errorf("the summary has %d lines", lines)
	}
	uitest.Want(t, markdown(t, run), "## Evidence", "## What was done", "## Items")
	if whole := itemStatus(run, "1"); strings.Count(whole, "It goes on.") != 100 || !strings.Contains(whole, "✓ D1") {
		t.Errorf("the item is not shown whole:\n%s", whole)
	}
}
