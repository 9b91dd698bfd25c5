package integrate

import (
	"strings"
	"testing"

	"ralph/internal/journal"
	"ralph/internal/plan"
)

func TestOnlyTheOwnersTitleGivesAForgeOrders(t *testing.T) {
	p := &plan.Plan{Items: []plan.Item{{ID: "A", Title: "Fix #12"}}}
	for said, want := range map[string]string{
		"Typo [skip ci], closes #2":                 "Typo (skip ci), closes (#2)",
		"It [CI SKIP] [no ci] [skip actions]":       "It (CI SKIP) (no ci) (skip actions)",
		"Resolves: shop/web#3, reopens !4":          "Resolves: (shop/web#3), reopens (!4)",
		"Implements issue GH-5":                     "Implements issue (GH-5)",
		"Fixed https://a.example/b/c/-/issues/6 so": "Fixed (https://a.example/b/c/-/issues/6) so",
		"It clo\u200dses #7":                        "It closes (#7)",
		"skip-checks: true":                         "skip-checks: (true)",
		"Fix #1":                                    "Fix (#1)",
		"Fix #12":                                   "Fix #12",
		"Implement US-1 as #8 says":                 "Implement US-1 as #8 says",
	} {
		var l Landing
		l.Message = Message{Subject: said, Own: "Own words\n\n" + said}
		l.Notes = []journal.Note{{Kind: journal.Summary, Text: "Done.\n" + said}, {Kind: journal.Assumed, Text: said}}
		if got := l.compose(p, "", []string{"A"}); strings.Count(got, want+"\n") != 4 {
			t.Errorf("want %q in each of the four parts of:\n%s", want, got)
		}
	}
}
