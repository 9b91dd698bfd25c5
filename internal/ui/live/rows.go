package live

import (
	"fmt"
	"io"
	"slices"

	"ralph/internal/journal"
	"ralph/internal/plan"
	"ralph/internal/text"
	"ralph/internal/ui"
)

// A row is something that can be picked: an item, a proposal, or else a note of the owner's.
type row struct {
	item     *journal.Item
	proposal *journal.Proposal
	note     string
}

// key stays with a row while others come and go. It is never empty.
func (r row) key() string {
	switch {
	case r.item != nil:
		return "item " + r.item.Key
	case r.proposal != nil:
		return "proposal " + r.proposal.ID
	}
	return "note " + r.note
}

// rows returns at least one row. The plan as a whole gets a row once its task has begun.
func (m *model) rows() []row {
	s := &m.state
	items := s.All()
	if s.Final.Since.IsZero() && len(s.Items) > 0 {
		items = s.Items
	}
	rows := make([]row, 0, len(items))
	for _, it := range items {
		rows = append(rows, row{item: it})
	}
	for _, p := range s.Proposals {
		rows = append(rows, row{proposal: &p})
	}
	for _, note := range s.Notes {
		rows = append(rows, row{note: note})
	}
	return rows
}

// selected returns the row picked with the arrows. Until one is, it follows the work,
// and in a run that has stopped it goes to what needs the owner.
func (m *model) selected(rows []row) int {
	for _, wanted := range []func(row) bool{
		func(r row) bool { return m.chosen != "" && r.key() == m.chosen },
		func(r row) bool { return r.item != nil && ui.Working(&m.state, r.item) },
		func(r row) bool {
			return r.item != nil && m.state.End.Status == journal.Stopped && ui.NeedsOwner(r.item)
		},
		func(r row) bool { return r.item != nil && r.item.State == plan.Open },
	} {
		if i := slices.IndexFunc(rows, wanted); i >= 0 {
			return i
		}
	}
	return len(rows) - 1
}

// account returns what a row's line says. Only an item's has an Item.
func (m *model) account(r row) ui.Account {
	switch {
	case r.item != nil:
		return ui.AccountOf(&m.state, r.item)
	case r.proposal != nil:
		p := ui.ProposalOf(*r.proposal)
		return ui.Account{Label: p.Label, Title: p.Title, Standing: "proposed", Tone: ui.Warn}
	}
	return ui.Account{Label: "note", Title: text.OneLine(r.note, 400), Standing: "steers", Tone: ui.Quiet}
}

// detail returns a function that prints all that there is to say of a row.
func (m *model) detail(r row) func(io.Writer) {
	return func(w io.Writer) {
		switch {
		case r.item != nil:
			ui.ItemStatus(w, m.home, &m.state, r.item)
		case r.proposal != nil:
			ui.ProposalStatus(w, *r.proposal)
		default:
			fmt.Fprintln(w, text.Plain(r.note))
		}
	}
}
