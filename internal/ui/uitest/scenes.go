package uitest

import (
	"fmt"
	"time"

	"ralph/internal/evidence"
	"ralph/internal/git"
	"ralph/internal/journal"
	"ralph/internal/plan"
	"ralph/internal/workflow"
)

// ShopTakes is how far Shop moves the clock.
const ShopTakes = 1275 * time.Second

// Hostile is text that would act if a view let it: in a terminal, a page or a forge.
const Hostile = "\x1b]0;owned\a\x1b[2J\u202e<script>alert(1)</script> ![x](http://x.invalid/p) @someone fixes #12 | `x`"

// Shop plays a run of two lanes up to its middle: three items have landed, one
// is held, one is blocked, two are in hand and one is waiting. US-001 changes
// the tree before to after.
func (r *Run) Shop(before, after git.ID) {
	r.Begin(
		Item("US-001", "Keep the cart across sessions"),
		Item("US-002", "Validate shipping addresses"),
		Item("US-003", "Apply discount codes", "US-001"),
		Item("US-004", "Charge cards through the provider", "US-001"),
		Item("US-005", "Replace the legacy tax tables", "US-002"),
		Item("US-006", "Show an order summary", "US-002", "US-003"),
		Item("US-007", "Estimate delivery dates", "US-002"),
		Item("US-008", "Send the receipt", "US-004", "US-006"),
	)
	first := r.StartTurn("US-001", 1, workflow.Implement)
	r.Write(first.Log, "Edit: cart/store.go\n")
	r.StartTurn("US-002", 2, workflow.Implement)
	r.Check("", 25, "")
	r.After(165).EndTurn("US-001", 0.62)
	r.Check("US-001", 22, "")
	r.Land("US-001", journal.Landing{Evidence: journal.Proved, Before: before, Verified: after})

	r.StartTurn("US-003", 1, workflow.Implement)
	r.After(50).EndTurn("US-002", 0.81)
	r.Check("US-002", 24, "--- FAIL: TestPostcode\n    address_test.go:31: accepted \"ABC\"")
	r.Say(journal.Refused, "US-002", "the gate test is red")
	r.StartTurn("US-002", 2, workflow.Implement)
	r.After(70).EndTurn("US-002", 0.19)
	r.Check("US-002", 23, "")
	r.Land("US-002", journal.Landing{Evidence: journal.Gated})

	r.StartTurn("US-004", 2, workflow.Implement)
	r.After(95).EndTurn("US-003", 0.74)
	r.After(20).EndTurn("US-004", 0.28)
	r.Mark("US-004", plan.Blocked, "The provider's test key is not set. Add PAY_TEST_KEY with --pass-env.")
	r.Add(journal.Event{Type: journal.Kept, Item: "US-004", Ref: "refs/ralph/recovery/US-004-1"},
		journal.Event{Type: journal.Waiting, Until: r.Now.Add(3 * time.Minute), Text: "usage limit"})

	r.After(180).StartTurn("US-003", 1, workflow.Review)
	r.StartTurn("US-005", 2, workflow.Implement)
	r.After(85).EndTurn("US-003", 0.16)
	r.Add(journal.Event{Type: journal.Reviewed, Item: "US-003", Review: &journal.Review{Step: workflow.Review, Approved: true, File: "reviews/US-003.md"}})
	r.Check("US-003", 26, "")
	r.Land("US-003", journal.Landing{Evidence: journal.Approved})

	r.StartTurn("US-006", 1, workflow.Implement)
	r.After(340).EndTurn("US-005", 1.12)
	r.Mark("US-005", plan.Held, "It removes 4 tests in tax/legacy_test.go.")
	r.StartTurn("US-007", 2, workflow.Implement)
	r.Say(journal.Activity, "US-007", "Edit: shipping/estimate.go")
	r.After(140).Say(journal.Activity, "US-006", "Bash: go test ./order/...")
	r.After(10)
}

// Large lands a chain of items, each after some activity. Item i changes
// trees[i] to trees[i+1], if there are trees.
func (r *Run) Large(items, activity int, trees []git.ID) {
	outlines := make([]journal.Outline, items)
	for i := range outlines {
		outlines[i] = Item(fmt.Sprint("T-", i+1), fmt.Sprint("Carry out step ", i+1))
		if i > 0 {
			outlines[i].DependsOn = []string{outlines[i/2].ID}
		}
	}
	r.Begin(outlines...)
	for i, o := range outlines {
		r.StartTurn(o.ID, 1+i%2, workflow.Implement)
		for n := range activity {
			r.Now = r.Now.Add(123456789)
			r.Say(journal.Activity, o.ID, fmt.Sprintf("Bash: go test -run TestStep%d ./internal/steps/...", n))
		}
		r.After(60).EndTurn(o.ID, 0.25)
		r.Check(o.ID, 5, "")
		landing := journal.Landing{Evidence: journal.Gated}
		if trees != nil {
			landing.Before, landing.Verified = trees[i], trees[i+1]
		}
		r.Land(o.ID, landing)
	}
	r.End(journal.Complete, "")
}

// Question is what Morning's blocked agent asks.
const Question = `The provider can hold a card in two ways, and the plan names neither.

  A. Authorise at checkout, and capture when the order ships.
  B. Charge at once, and refund if it is cancelled.

A needs a job that captures within seven days. Which do you want?`

// Morning adds to Shop all that the agents and the experiments can have to say.
func (r *Run) Morning() {
	r.Add(journal.Event{Type: journal.Marked, Item: "US-004", State: plan.Blocked, Reason: journal.Asked, Text: Question})
	r.EndTurn("US-006", 0.41)
	r.Land("US-006", journal.Landing{Evidence: journal.Proved, Changed: evidence.Changed{Tests: []string{"TestOldLayout", "TestTotal"}}, Proof: evidence.Proof{
		ShownBy: []string{"TestSummaryListsLines", "TestSummaryShowsDiscount"},
		Broken:  []evidence.Failure{{Test: "TestTotal", Output: "total_test.go:18: got 12.10, want 12.00"}},
	}})
	r.EndTurn("US-007", 0.37)
	r.Land("US-007", journal.Landing{Evidence: journal.Gated, Proof: evidence.Proof{
		Unnoticed: []string{"shipping/estimate.go:41"}, NotTried: []string{"3 of 9 breakages: the time ran out"},
	}})
	r.Note("US-001", journal.Summary, "A cart is now restored from its session.")
	r.Note("US-003", journal.Assumed, "Two codes cannot be combined; the larger one wins.")
	r.Note("US-006", journal.Summary, "The summary lists each line, with its discount.\nTax is now rounded line by line.")
	r.Note("US-007", journal.Summary, "Estimates use the carrier's table. Public holidays are NOT handled yet.")
	r.Add(journal.Event{Type: journal.Proposed, Proposal: &journal.Proposal{ID: "P1", Title: "Skip public holidays in delivery estimates", From: "US-007"}})
	r.Say(journal.Steered, "", "Add no dependency")
}

// Note adds a note to an item.
func (r *Run) Note(item string, kind journal.NoteKind, text string) {
	r.Add(journal.Event{Type: journal.Noted, Item: item, Note: &journal.Note{Kind: kind, Text: text}})
}
