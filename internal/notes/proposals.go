package notes

import (
	"context"
	"slices"
	"strconv"
	"strings"

	"ralph/internal/journal"
	"ralph/internal/plan"
	"ralph/internal/runlog"
)

// maxProposals is how many may wait for the owner. Later finds stay in their turn's log.
const maxProposals = 100

// Propose records the work that the agent of the item with that id has found, but for what the run knows already.
func Propose(ctx context.Context, log *runlog.Log, from string, found []plan.AddItem) error {
	for _, work := range found {
		p, full := journal.Proposal{Title: work.Title, Body: work.Body, From: from}, false
		err := log.AppendIf(ctx, journal.Event{Type: journal.Proposed, Proposal: &p}, func(s *journal.State, _ *journal.Event) bool {
			same := func(title string) bool { return strings.EqualFold(title, p.Title) }
			if slices.ContainsFunc(s.Proposed, same) || slices.ContainsFunc(s.Items, func(it *journal.Item) bool { return same(it.Title) }) {
				return false
			}
			for n := len(s.Proposed) + 1; p.ID == "" || s.Item(p.ID) != nil || s.Proposal(p.ID) != nil; n++ {
				p.ID = "P" + strconv.Itoa(n)
			}
			full = len(s.Proposals) >= maxProposals
			return !full
		})
		if err != nil {
			return err
		} else if full {
			return log.Warnf(ctx, "%d proposals are waiting, so later ones are only in the agents' logs: accept or dismiss some.", maxProposals)
		}
	}
	return nil
}
