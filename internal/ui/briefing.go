package ui

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"ralph/internal/journal"
	"ralph/internal/plan"
	"ralph/internal/text"
)

// A Briefing is what the owner should know of a run, most important first. It is complete: each view shortens it as it
// needs.
type Briefing struct {
	Tone            Tone
	Headline, Tally string
	Detail          string // why it stopped, in any number of lines

	Needs     []Account // questions, then held items, then the other blocked ones
	Proposals []Proposal
	Remarks   []Remark
	Done      []Account // what this run finished
	Levels    []Level
	Open      []Account
	Notes     []string // the owner's notes for later prompts
	Next      []Advice
}

// Brief returns the briefing on a run at the time now.
func Brief(s *journal.State, now time.Time) Briefing {
	b := Briefing{Tally: Tally(s), Detail: passage(stopDetail(s)), Remarks: Remarks(s), Levels: Levels(s), Next: Next(s)}
	b.Tone, b.Headline = Headline(s, now)
	for _, it := range needs(s) {
		b.Needs = append(b.Needs, AccountOf(s, it))
	}
	for _, p := range s.Proposals {
		b.Proposals = append(b.Proposals, ProposalOf(p))
	}
	for _, it := range s.All() {
		switch final := it == &s.Final; {
		case it.Evidence != "", final && closingWords(it) != "":
			b.Done = append(b.Done, AccountOf(s, it))
		case it.State == plan.Open && !final:
			b.Open = append(b.Open, AccountOf(s, it))
		}
	}
	for _, note := range s.Notes {
		b.Notes = append(b.Notes, passage(note))
	}
	return b
}

// needs returns the items that wait for the owner, the most pressing first.
func needs(s *journal.State) []*journal.Item {
	rank := func(it *journal.Item) int { return slices.Index([]bool{asks(it), it.State == plan.Held, true}, true) }
	items := slices.DeleteFunc(s.All(), func(it *journal.Item) bool { return !NeedsOwner(it) })
	slices.SortStableFunc(items, func(a, b *journal.Item) int { return cmp.Compare(rank(a), rank(b)) })
	return items
}

// An Account is what the views show of one item.
type Account struct {
	Item                   *journal.Item
	Label, Title, Standing string
	Tone                   Tone

	Asks     bool     // Why is its agent's question
	Why      string   // why it is not done, in any number of lines
	Kept     string   // the ref that has its unlanded work
	Answers  []string // what the owner has told it
	Words    string   // its agent's closing words, in any number of lines
	ShownBy  []string // tests that pass with its change, and fail without it
	Remedies []string
}

// AccountOf returns the account of an item.
func AccountOf(s *journal.State, it *journal.Item) Account {
	a := Account{
		Item: it, Label: Label(it.ID), Title: Title(it), Standing: Standing(s, it), Tone: ItemTone(s, it),
		Asks: asks(it), Why: passage(why(s, it)), Words: closingWords(it), Remedies: Remedies(it),
	}
	if !it.State.Settled() {
		a.Kept = oneLine(it.Recovery)
	}
	for _, said := range notes(it, journal.Answer) {
		a.Answers = append(a.Answers, passage(said))
	}
	for _, test := range it.Proof.ShownBy {
		a.ShownBy = append(a.ShownBy, oneLine(test))
	}
	return a
}

// closingWords returns the agents' summaries of an item's landed work, the latest first. A reopened item has none.
func closingWords(it *journal.Item) string {
	said := notes(it, journal.Summary)
	if len(said) == 0 || it.ID != "" && it.State != plan.Done {
		return ""
	}
	slices.Reverse(said)
	return passage(strings.Join(said, "\n\nBefore that: "))
}

func notes(it *journal.Item, kind journal.NoteKind) (texts []string) {
	for _, note := range it.Said() {
		if note.Kind == kind {
			texts = append(texts, note.Text)
		}
	}
	return texts
}

// A Proposal is work that an agent found, as it is shown.
type Proposal struct {
	ID, Label, Title, From, Body string
	Remedies                     []string
}

// ProposalOf prepares a proposal for display.
func ProposalOf(p journal.Proposal) Proposal {
	return Proposal{
		ID: p.ID, Label: Label(p.ID), Title: oneLine(p.Title), From: Label(p.From), Body: passage(p.Body),
		Remedies: []string{command("accept", p.ID), command("dismiss", p.ID)},
	}
}

// passage returns untrusted text as plain text, trimmed, with its line breaks.
func passage(s string) string { return strings.TrimSpace(text.Plain(s)) }
