package ui

import (
	"cmp"
	"fmt"
	"io"
	"strings"

	"ralph/internal/journal"
	"ralph/internal/plan"
	"ralph/internal/text"
)

// markdownLimit keeps the report within the 65,536 characters of a pull request's body.
const markdownLimit = 60_000

// Markdown writes the report of a run, fit to be a pull request's body: what
// needs the owner comes first. Nothing that a plan or an agent wrote acts as
// markup, a link, a mention or a reference to an issue.
func Markdown(w io.Writer, s *journal.State) error {
	var b strings.Builder
	linef := func(format string, args ...any) { fmt.Fprintf(&b, format+"\n", args...) }

	_, headline := Headline(s, s.UpdatedAt)
	linef("# %s\n\n**%s** (%s)", inert(Name(s)), inert(headline), Tally(s))
	if s.End.Detail != "" {
		linef("\nWhy: %s", inert(s.End.Detail))
	}
	if needs := InState(s, plan.Blocked, plan.Held); len(needs) > 0 {
		linef("\n## Needs you\n")
		for _, it := range needs {
			linef("- **%s** is %s", inert(Label(it.ID)), Join(": ", string(it.State), inert(title(it.Title))))
			if why := Why(s, it); why != "" {
				linef("  - Why: %s", inert(why))
			}
			if it.Recovery != "" {
				linef("  - Work kept at %s", code(it.Recovery))
			}
			for _, remedy := range Remedies(it) {
				linef("  - %s", code(remedy))
			}
		}
	}
	for _, r := range Remarks(s) {
		linef("\n## %s\n", r.Heading)
		for _, line := range r.Lines {
			linef("- %s", inert(line))
		}
	}

	linef("\n## Evidence\n")
	for _, level := range Levels(s) {
		linef("- %s", level)
	}
	for _, g := range s.Start.Gates {
		linef("- Gate: %s", code(g.Command))
	}
	linef("- Agent: %s\n- Spent: %s", code(s.Start.Agent), inert(Spent(s)))

	linef("\n## Items\n\n| Item | Title | State | Commit | Attempts | Cost |\n| --- | --- | --- | --- | --: | --: |")
	for _, it := range s.Items {
		state := Join(", ", string(it.State), string(it.Evidence))
		linef("| %s | %s | %s | %s | %d | %s |", inert(Label(it.ID)), inert(title(it.Title)), inert(state),
			inert(it.Commit.Short()), it.Task.Attempts, inert(cmp.Or(Dollars(it.Usage), "–")))
	}

	report := b.String()
	if len(report) > markdownLimit {
		report = report[:strings.LastIndexByte(report[:markdownLimit], '\n')] + "\n\nCut short here: `ralph report` has it all.\n"
	}
	_, err := io.WriteString(w, report)
	return err
}

var (
	// markup is what means something in a line, and at its start.
	markup = text.Pattern("[\\\\`*_~<>\\[\\]|&$#]|^[-+/=]")
	// references are the beginnings of what a forge links even when it is escaped,
	// and of a numbered list. Each is broken before its last character.
	references = text.Pattern(`(?i)![0-9]|:/|www\.|gh-|^[0-9]+[.)]`)
)

// inert returns s as one line of Markdown that shows s and does nothing else.
func inert(s string) string {
	const unseen = "\u2060" // the word joiner
	s = references().ReplaceAllStringFunc(text.OneLine(s, 2*lineLimit), func(match string) string {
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
