// Package notes carries what agents and the owner tell each other: out of an
// agent's closing words into the journal, and from there into later prompts.
package notes

import (
	"slices"
	"strings"

	"ralph/internal/journal"
	"ralph/internal/plan"
	"ralph/internal/text"
)

// Bounds on what is kept of one item's turns.
const (
	wordsLimit   = 16 << 10
	summaryLimit = 4000
	lineLimit    = 1000
	maxLines     = 20 // of each kind
	subjectLimit = 72
)

// Words are an agent's final message, taken apart.
type Words struct {
	Prose   string // all but the lines below
	Assumed []string
	Found   []plan.AddItem
}

// tagged matches "[assumed] …" or "[found] …", after any bullet, number or emphasis.
var tagged = text.Pattern("(?i)^[^\\pL\\[]*\\[[*_` ]*(assumed|assumption|found)[*_` ]*\\][*_`:]*[: ]*([^(].*)")

// Read takes apart a message that has no promise line. An indented line belongs to the tagged one above it.
func Read(message string) (w Words) {
	type remark struct{ kind, text string }
	var remarks []remark
	var prose strings.Builder
	open, fenced := false, false
	for line := range strings.Lines(text.Plain(message)) {
		bare := strings.TrimSpace(line)
		fenced = fenced != strings.HasPrefix(bare, "```")
		switch m := tagged().FindStringSubmatch(bare); {
		case m != nil && !fenced && strings.Trim(m[2], ": ") != "":
			remarks, open = append(remarks, remark{strings.ToLower(m[1]), m[2]}), true
		case open && bare != "" && !strings.HasPrefix(line, bare):
			remarks[len(remarks)-1].text += " " + bare
		default:
			prose.WriteString(line)
			open = false
		}
	}
	for _, r := range remarks {
		said := text.OneLine(r.text, lineLimit)
		if r.kind != "found" {
			w.Assumed = append(w.Assumed, said)
		} else if !none().MatchString(said) {
			w.Found = append(w.Found, Item(said))
		}
	}
	w.Prose, w.Assumed = ends(strings.TrimSpace(prose.String()), wordsLimit), slices.DeleteFunc(w.Assumed, none().MatchString)
	return w
}

var none = text.Pattern(`(?i)^\W*(none|nothing|n/a)\W*$`)

// Item makes an item of free text. Its first line is the title; if that has to be cut, the body has it whole.
func Item(said string) plan.AddItem {
	const titleLimit = 120
	said = strings.TrimSpace(text.Plain(said))
	first, rest, _ := strings.Cut(said, "\n")
	title := text.OneLine(first, titleLimit)
	if title != text.OneLine(first, len(first)) {
		rest = said
	}
	return plan.AddItem{Title: title, Body: strings.TrimSpace(rest)}
}

// ends shortens s to about limit bytes by cutting out its middle. A message tends to have
// its summary at the start, and its question at the end.
func ends(s string, limit int) string {
	if len(s) <= limit {
		return s
	}
	return text.Head(s, limit/2) + "\n" + text.Tail(s, limit/2)
}

// Keep stores a turn's words in its task. A correction or a fix adds to the earlier summary.
// A fresh attempt replaces it, and keeps the earlier assumptions only if it took over the earlier work.
func (w Words) Keep(t *journal.Task) {
	if t.Pending != "" || t.Fixing {
		t.Earlier = Summary(*t)
	} else if t.Earlier = ""; t.Start == t.From {
		t.Assumed = nil
	}
	t.Report = w.Prose
	for _, assumed := range w.Assumed {
		if len(t.Assumed) < maxLines && !slices.Contains(t.Assumed, assumed) {
			t.Assumed = append(slices.Clip(t.Assumed), assumed)
		}
	}
}

// Summary returns the closing words of the turns that made a task's work.
func Summary(t journal.Task) string {
	if strings.Contains(t.Earlier, t.Report) {
		return t.Earlier
	}
	return ends(strings.TrimSpace(t.Earlier+"\n\n"+t.Report), summaryLimit)
}

// Of returns the notes to record with a task's work.
func Of(t journal.Task) (notes []journal.Note) {
	if summary := Summary(t); summary != "" {
		notes = append(notes, journal.Note{Kind: journal.Summary, Text: summary})
	}
	for _, assumed := range t.Assumed {
		notes = append(notes, journal.Note{Kind: journal.Assumed, Text: assumed})
	}
	return notes
}

// Subject returns the opening sentence of a task's closing words, or "" if that is too short to describe a change.
func Subject(t journal.Task) string {
	line, _, _ := strings.Cut(Summary(t), "\n")
	line, _, _ = strings.Cut(strings.Trim(line, "#*_>- \t"), ". ")
	if len(strings.Fields(line)) < 2 {
		return ""
	}
	return text.OneLine(strings.TrimRight(line, ".:"), subjectLimit)
}
