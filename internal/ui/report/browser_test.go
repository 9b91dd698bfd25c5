package report

import (
	"slices"
	"testing"

	"github.com/chromedp/chromedp"

	"ralph/internal/journal"
	"ralph/internal/plan"
	"ralph/internal/ui/browsertest"
	"ralph/internal/ui/uitest"
)

var form, item = browsertest.Form, browsertest.Item

func TestBrowserKeepsItsPlaceWhileTheRunMoves(t *testing.T) {
	t.Parallel()
	b := browsertest.Start(t)
	run, repo := shop(t)
	kill := run.Live()
	address, asked := serve(t, run, repo)

	b.Open(address)
	b.Shows(".figures", "3 of 8")
	b.Until(`getComputedStyle(document.querySelector(".figures")).display === "grid"`) // the policy lets the style in
	b.Click(item("US-001") + " summary")
	b.Shows(item("US-001")+" .diff", "s.restore(session)")
	b.Type(form("US-001")+" textarea", "expire it")
	b.Type(form("US-005")+" textarea", "keep the tests")

	// The run advances, a card leaves, and the plan is turned round. What was opened and typed stays with its item.
	run.Morning()
	run.Add(journal.Event{Type: journal.Marked, Item: "US-004", State: plan.Open})
	items := []journal.Outline{uitest.Item("US-000", "Put in front")}
	for _, it := range slices.Backward(run.State.Items) {
		items = append(items, it.Outline)
	}
	run.Add(journal.Event{Type: journal.Planned, Plan: &journal.Plan{Items: items}})
	run.StartTurn("US-000", 1, "implement")
	run.Say(journal.Activity, "US-000", uitest.Hostile)
	b.Shows("#now", "<script>alert(1)</script>")
	b.Lacks(form("US-004"))
	b.Until(`[...document.querySelectorAll("details[open]")].map(d => d.dataset.about).join() === "US-001"`)
	b.Until(`document.activeElement.value === "keep the tests"`)

	for _, c := range [][2]string{
		{form("US-001") + " [value=revise]", "revise US-001 expire it"},
		{form("US-005") + " [value=retry]", "answer US-005 keep the tests"},
		{form("P1") + " [value=accept]", "accept P1"},
		{form("P1") + " [value=dismiss]", "dismiss P1"},
		{"[value=unsteer]", "unsteer Add no dependency"},
	} {
		b.Click(c[0])
		asked.want(c[1])
		b.Shows("#replies", "Done: "+c[1])
		b.Click("#replies .done")
	}
	b.Type("#add textarea", "refuse this")
	b.Click("[value=add]")
	b.Shows("#replies .failed", "it was refused")
	b.Holds("#add textarea", "refuse this")
	b.Click("#replies .failed")

	b.Do(chromedp.EmulateViewport(360, 740))
	b.Until("innerWidth === 360 && document.documentElement.scrollWidth <= 360")
	b.Click("[value=stop_now]")
	asked.want("stop_now")
	kill()
	b.Shows("#headline", "Interrupted")
}
