package ui

import (
	"cmp"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"

	"ralph/internal/journal"
	"ralph/internal/text"
)

const (
	// markdownLimit keeps the report within the 65,536 characters of a pull request's body.
	markdownLimit = 60_000
	// markdownRows is how many entries of one list it names, so that no list crowds out the next.
	markdownRows = 30
)

// Markdown writes the briefing on a run, fit to be a pull request's body. Nothing that
// a plan or an agent wrote acts as markup, a link, a mention or a reference to an issue.
func Markdown(w io.Writer, s *journal.State) error {
	var d document
	b := Brief(s, s.UpdatedAt)
	d.linef("# %s\n\n**%s** (%s)", inert(Name(s)), inert(b.Headline), b.Tally)
	d.quote(b.Detail)
	d.needs(b.Needs)
	var proposals []string
	for _, p := range b.Proposals {
		proposals = append(proposals, fmt.Sprintf("%s, from %s: %s", p.Label, p.From, p.Title))
	}
	d.list("Proposed work", proposals)
	for _, r := range b.Remarks {
		d.list(r.Heading, r.Lines)
	}
	d.evidence(s, b.Levels)
	d.done(b.Done)
	d.items(s)

	report := d.String()
	if len(report) > markdownLimit {
		report = report[:strings.LastIndexByte(report[:markdownLimit], '\n')] + "\n\nCut short here: `ralph report` has it all.\n"
	}
	_, err := io.WriteString(w, report)
	return err
}

type document struct{ strings.Builder }

func (d *document) linef(format string, args ...any) { fmt.Fprintf(d, format+"\n", args...) }

func (d *document) needs(needs []Account) {
	if len(needs) > 0 {
		d.linef("\n## Needs you")
	}
	shown, rest := first(needs, markdownRows)
	for _, a := range shown {
		d.linef("\n**%s** %s: %s", inert(a.Label), a.Standing, inert(a.Title))
		d.quote(a.Why)
		if a.Kept != "" {
			d.linef("\nWork kept at %s", code(a.Kept))
		}
		d.linef("\nNext: %s", strings.Join(spans(a.Remedies), " or "))
	}
	d.more(rest)
}

func (d *document) list(heading string, lines []string) {
	if len(lines) > 0 {
		d.linef("\n## %s\n", heading)
	}
	shown, rest := first(lines, markdownRows)
	for _, line := range shown {
		d.linef("- %s", inert(text.OneLine(line, remarkLimit)))
	}
	d.more(rest)
}

func (d *document) evidence(s *journal.State, levels []Level) {
	d.linef("\n## Evidence\n")
	for _, level := range levels {
		d.linef("- %s", level)
	}
	for _, g := range s.Start.Gates {
		d.linef("- Gate: %s", code(g.Command))
	}
	d.linef("- Agent: %s\n- Spent: %s", code(s.Start.Agent), inert(Spent(s)))
}

// done gives the closing words and the tests of each item that has any.
func (d *document) done(done []Account) {
	done = slices.DeleteFunc(done, func(a Account) bool { return a.Words == "" && a.ShownBy == nil })
	if len(done) > 0 {
		d.linef("\n## What was done")
	}
	shown, rest := first(done, markdownRows)
	for _, a := range shown {
		d.linef("\n**%s** %s", inert(a.Label), inert(Join(": ", a.Standing, a.Title)))
		words, _ := excerpt(a.Words, statusWords)
		d.quote(words)
		if a.ShownBy != nil {
			d.linef("\nShown by %s", text.Few(spans(a.ShownBy), listed))
		}
	}
	d.more(rest)
}

func (d *document) items(s *journal.State) {
	d.linef("\n## Items\n\n| Item | Title | State | Commit | Attempts | Cost |\n| --- | --- | --- | --- | --: | --: |")
	for _, it := range s.Items {
		state := Join(", ", string(it.State), string(it.Evidence))
		d.linef("| %s | %s | %s | %s | %d | %s |", inert(Label(it.ID)), inert(title(it.Title)), inert(state),
			inert(it.Commit.Short()), it.Task.Attempts, inert(cmp.Or(Dollars(it.Usage), "–")))
	}
}

// quote shows a passage with its line breaks and its indents.
func (d *document) quote(passage string) {
	if passage == "" {
		return
	}
	lines := strings.Split(passage, "\n")
	for i, line := range lines {
		indent := len(line) - len(strings.TrimLeft(line, " \t"))
		lines[i] = strings.Repeat("&nbsp;", indent) + inert(line)
	}
	d.linef("\n> %s", strings.Join(lines, "\\\n> "))
}

func (d *document) more(n int) {
	if n > 0 {
		d.linef("\n… and %d more, in `ralph report`.", n)
	}
}

var (
	// markup matches the characters that Markdown interprets.
	markup = text.Pattern("[\\\\`*_~<>\\[\\]|&$#]|^[-+/=]")
	// references matches the starts of what a forge links even when it is escaped, and of a numbered list.
	references = text.Pattern(`(?i)![0-9]|:/|www\.|gh-|^[0-9]+[.)]`)
)

// inert returns s as one line of Markdown that shows s and does nothing else.
func inert(s string) string {
	const unseen = "\u2060" // the word joiner
	s = references().ReplaceAllStringFunc(text.OneLine(s, math.MaxInt), func(match string) string {
		return match[:len(match)-1] + unseen + match[len(match)-1:]
	})
	s = strings.ReplaceAll(strings.ReplaceAll(s, "@", "@"+unseen), "#", "#"+unseen)
	return markup().ReplaceAllString(s, `\$0`)
}

// code returns s as a code span, in which a forge acts on nothing.
func code(s string) string {
	s, fence := cmp.Or(oneLine(s), "none"), "`"
	for strings.Contains(s, fence) {
		fence += "`"
	}
	if len(fence) > 1 {
		s = " " + s + " "
	}
	return fence + s + fence
}

// spans returns each text as a code span.
func spans(texts []string) (codes []string) {
	for _, s := range texts {
		codes = append(codes, code(s))
	}
	return codes
}

// Quote returns s as a Markdown quotation in which a forge acts on nothing.
func Quote(s string) string {
	var d document
	d.quote(passage(s))
	return strings.TrimSpace(d.String())
}
