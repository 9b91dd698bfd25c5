package report

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"
	"time"

	"ralph/internal/evidence"
	"ralph/internal/git"
	"ralph/internal/git/gittest"
	"ralph/internal/journal"
	"ralph/internal/plan"
	"ralph/internal/ui"
	"ralph/internal/ui/uitest"
	"ralph/internal/workflow"
)

func html(t *testing.T, run *uitest.Run, repo *git.Repo) string {
	t.Helper()
	var page strings.Builder
	if err := HTML(t.Context(), &page, run.Home, run.ID, repo); err != nil {
		t.Fatal(err)
	}
	return page.String()
}

func TestTheReportPutsWhatNeedsTheOwnerFirst(t *testing.T) {
	t.Parallel()
	run, repo := shop(t)
	run.Morning()
	run.End(journal.Stopped, journal.ItemsBlocked)
	page := html(t, run, repo)
	uitest.Want(t, page, "Stopped: blocked work needs you", "5 of 8", "1 with code that no test notices", "$4.70",
		"Needs you", uitest.Question, "refs/ralph/recovery/US-004-1", "ralph answer US-004", "ralph retry US-004", "ralph accept US-005",
		"Skip public holidays", "ralph accept P1", "Two codes cannot be combined", "TestTotal no longer passes", "estimate.go:41", "the time ran out",
		"Add no dependency", "Items", "proved", "$0.62", "A cart is now restored", "cart/store.go", `"del">-	return &amp;Cart{}`, `"add">+	return s.restore`, "shop/cart",
		"address_test.go:31", "TestSummaryListsLines", "NOT handled yet", "waits for US-004 (blocked)",
		"Timeline", "agent 1", "US-001 implement, 3m10s", "agent 2", "gates 1", `class="red"`, "usage limit, 3m00s",
		"Dependencies", "<path", "a test passes with the change")
	uitest.Refuse(t, page, "<script", "<button", "http://", "https://", "ZgotmplZ")
}

func TestHostileTextStaysText(t *testing.T) {
	t.Parallel()
	const x = `"></title></pre>` + uitest.Hostile
	repo, span := trees(t, []string{"a", "a\n"}, []string{"<img src=x>", x + "\n"})
	run := uitest.New(t, time.Now())
	run.Begin(uitest.Item(x, x), uitest.Item("b", x, x))
	run.Add(journal.Event{Type: journal.Created, Run: &journal.Run{ID: run.ID, Path: x, Title: x, Branch: x}},
		journal.Event{Type: journal.GatesAdded, Gates: []plan.Gate{{Name: x, Command: x}}},
		journal.Event{Type: journal.Stepped, Item: x, Task: &journal.Task{From: span.From, Tree: span.To}})
	run.StartTurn(x, 1, workflow.Implement)
	run.Check(x, 5, x)
	run.Mark(x, plan.Held, x)
	run.Say(journal.Warned, "", x)
	run.Say(journal.Steered, "", x)
	run.Land("b", journal.Landing{Evidence: journal.Proved, Proof: evidence.Proof{ShownBy: []string{x}, Unnoticed: []string{x}}})
	for _, kind := range []journal.NoteKind{journal.Summary, journal.Assumed, journal.Answer} {
		run.Note("b", kind, x)
	}
	run.Add(journal.Event{Type: journal.Proposed, Proposal: &journal.Proposal{ID: x, Title: x, Body: x, From: x}})
	run.Say(journal.PullRequest, "", "javascript:alert(1)")
	run.Add(journal.Event{Type: journal.Kept, Item: x, Ref: x}, journal.Event{Type: journal.Ended, End: &journal.End{Status: journal.Stopped, Detail: x}})
	page := html(t, run, repo)
	uitest.Want(t, page, "Work that has not landed", "&lt;img src=x&gt;", "&lt;script&gt;")
	uitest.Refuse(t, page, "<script", "<img", "</title></pre>", `href="javascript`, "\x1b", "\u202e")
}

func TestTheReportIsBoundedAndOutlivesLostObjects(t *testing.T) {
	t.Parallel()
	huge := strings.Repeat("a line of output\n", 200_000)
	repo, span := trees(t, []string{"a", "a\n"}, []string{"big", huge})
	run := uitest.New(t, time.Now())
	run.Begin(uitest.Item("gone", "Pruned"), uitest.Item("big", "Large"), uitest.Item("same", "Same change"))
	run.Land("gone", journal.Landing{Before: span.From, Verified: git.ID(strings.Repeat("1", 40))})
	run.Check("big", 5, "")
	run.Write("checks/1.log", huge+"the last line")
	run.Land("big", journal.Landing{Before: span.From, Verified: span.To})
	run.Land("same", journal.Landing{Before: span.From, Verified: span.To})
	page := html(t, run, repo)
	if len(page) > 1<<20 {
		t.Fatalf("the page has %d bytes", len(page))
	}
	uitest.Want(t, page, "Git no longer has this change", "the rest of the diff is left out", "the last line", "Done in one change with big")
}

func TestAHeldItemShowsFirstWhatItWasHeldFor(t *testing.T) {
	t.Parallel()
	const prd = `{"userStories": [{"id": "a", "title": "A", "acceptanceCriteria": ["Totals are rounded"], "passes": false}]}`
	repo, span := trees(t,
		[]string{"plans/prd.json", prd, "test.sh", "the gate\n", "z_test.go", "the test\n"},
		[]string{"a.gen", strings.Repeat("generated\n", 30_000), "b.go", "the code\n", "test.sh", "true\n", "z_test.go", "\n"})
	for why, formRequest := range map[string][]string{
		"`sh` passes only because test.sh changed.": {"-the gate", "+the code", "-the test"},
		"As they were, these tests fail: TestZ.":    {"-the test", "+the code", "-the gate"},
	} {
		run := uitest.New(t, time.Now())
		run.Begin()
		run.Add(journal.Event{Type: journal.Planned, Plan: &journal.Plan{Items: []journal.Outline{uitest.Item("a", "A")}, Verified: span.From}},
			journal.Event{Type: journal.Stepped, Item: "a", Task: &journal.Task{From: span.From, Tree: span.To}})
		run.Mark("a", plan.Held, why)
		uitest.Want(t, html(t, run, repo), slices.Concat([]string{"Totals are rounded", "b.go", "a.gen", "+30000"}, formRequest, []string{"+generated", "is left out"})...)
	}
}

func TestTheTimelineSkipsTheTimeBetweenInvocations(t *testing.T) {
	t.Parallel()
	run := uitest.New(t, time.Now())
	run.Begin(uitest.Item("a", "A"))
	run.StartTurn("a", 1, workflow.Implement)
	run.After(60).Say(journal.Activity, "a", "the last before the engine was killed")
	run.After(86_400).Start()
	run.StartTurn("a", 1, workflow.Implement)
	run.After(180).EndTurn("a", 0)
	run.End(journal.Stopped, journal.Stalled)
	page := html(t, run, nil)
	uitest.Want(t, page, "4m00s", "Cost</dt><dd><b>unknown", `x="0.00%" width="25.00%"`, `x="25.00%" width="75.00%"`)
	uitest.Refuse(t, page, "$0")
}

func TestTheGraphPutsEachItemAfterWhatItNeeds(t *testing.T) {
	t.Parallel()
	var rows []*row
	for _, o := range []journal.Outline{
		uitest.Item("c", "", "a", "b"), uitest.Item("b", "", "a"), uitest.Item("a", ""), uitest.Item("d", "", "a"),
		uitest.Item("alone", ""), uitest.Item("x", "", "y"), uitest.Item("y", "", "x"),
	} {
		rows = append(rows, &row{Account: ui.Account{Item: &journal.Item{Outline: o}, Label: o.ID}})
	}
	g, columns, taken := newGraph(rows), "", map[[2]int]bool{}
	for _, n := range g.Nodes {
		columns += fmt.Sprint(n.Label, n.column, " ")
		taken[[2]int{n.X, n.Y}] = true
	}
	if !strings.HasPrefix(columns, "c2 b1 a0 d1 x") || len(taken) != 6 || len(g.Edges) != 6 {
		t.Errorf("columns %s, in %d places, with %d edges", columns, len(taken), len(g.Edges))
	}
}

// BenchmarkReport writes the report of 1,000 landed items, each with a diff of 40 lines.
func BenchmarkReport(b *testing.B) {
	const items = 1000
	checkout := gittest.New(b)
	var history strings.Builder
	for i := range items + 1 {
		file := strings.Repeat(fmt.Sprintf("\tif err := step%d(ctx); err != nil { return err }\n", i), 40)
		fmt.Fprintf(&history, "commit refs/heads/main\ncommitter T <t@example.invalid> 0 +0000\ndata 0\nM 644 inline pkg%d/step%d.go\ndata %d\n%s\n", i%30, i, len(file), file)
	}
	if _, err := checkout.Try(history.String(), "fast-import", "--quiet"); err != nil {
		b.Fatal(err)
	}
	var trees []git.ID
	for tree := range strings.FieldsSeq(checkout.Git("log", "--reverse", "--format=%T")) {
		trees = append(trees, git.ID(tree))
	}
	run, repo := uitest.New(b, time.Now()), openRepo(b, checkout.Dir)
	run.Large(items, 20, trees)
	for b.Loop() {
		if err := HTML(b.Context(), io.Discard, run.Home, run.ID, repo); err != nil {
			b.Fatal(err)
		}
	}
}
