package ui

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"ralph/internal/journal"
	"ralph/internal/plan"
	"ralph/internal/text"
)

// News is an event, described for people.
type News struct {
	Time   time.Time
	Tone   Tone
	Item   string // its label, or empty
	Text   string // one line
	Detail string // any number of lines
}

// Describe describes an event that has just been applied to s. It reports false for an event that people need not see.
func Describe(e journal.Event, s *journal.State) (News, bool) {
	tone, said := describe(e, s)
	if tone == "" {
		return News{}, false
	}
	head, detail, _ := strings.Cut(strings.TrimSpace(text.Plain(said)), "\n")
	news := News{Time: e.Time, Tone: tone, Text: text.OneLine(head, 2*lineLimit), Detail: strings.Trim(detail, "\n")}
	if e.Item != "" && (e.Turn == nil || !e.Turn.Chooses) {
		news.Item = Label(e.Item)
	}
	return news, true
}

func describe(e journal.Event, s *journal.State) (Tone, string) {
	switch {
	case e.Type == journal.Planned:
		return Quiet, "plan: " + Tally(s)
	case e.Type == journal.TurnStarted && e.Turn != nil:
		return Busy, turnStarted(e.Turn, cmp.Or(s.Item(e.Item), &s.Final))
	case e.Type == journal.TurnEnded && e.Reply != nil && (e.Reply.Free || e.Reply.End == "interrupted"): // other failures are reported by the attempt's outcome
		return Warn, Join(": ", "agent "+Spaced(e.Reply.End), e.Reply.Detail)
	case e.Type == journal.TurnEnded && e.Reply != nil && e.Reply.Promise == "WAIT":
		return Quiet, "the agent had asked to wait for something that it started"
	case e.Type == journal.GatesEnded && e.Check != nil && len(e.Check.Results) > 0:
		return verdict(e.Check)
	case e.Type == journal.GatesAdded:
		return Quiet, "gates detected:\n" + strings.Join(gateLines(e.Gates), "\n")
	case e.Type == journal.Refused:
		return Warn, "refused: " + text.FirstParagraph(e.Text)
	case e.Type == journal.Failed && e.State == "": // else the item's new state says it
		return Bad, "attempt failed: " + text.FirstParagraph(e.Text)
	case e.Type == journal.Kept:
		return Quiet, "work kept at " + e.Ref
	case e.Type == journal.Reviewed && e.Review != nil && e.Review.Approved:
		return Good, Spaced(e.Review.Step) + ": approved"
	case e.Type == journal.Reviewed && e.Review != nil && len(e.Review.Findings) == 0:
		return Quiet, Spaced(e.Review.Step) + ": no finding on this item"
	case e.Type == journal.Reviewed && e.Review != nil:
		return Warn, Spaced(e.Review.Step) + ": not approved (" + grounds(*e.Review) + ")\n" + strings.Join(e.Review.Findings, "\n")
	case e.Type == journal.Marked && e.Reason == journal.Asked:
		return Warn, "blocked, and asks you:\n" + e.Text
	case e.Type == journal.Marked:
		return StateTone(e.State), Join(": ", Join(", ", string(e.State), string(e.Evidence)), e.Text)
	case e.Type == journal.Landed && e.Landing != nil:
		return landed(e)
	case e.Type == journal.FastForwarded && e.Text != "":
		return Warn, "not on your branch yet: " + e.Text
	case e.Type == journal.Waiting:
		return Warn, Join(": ", fmt.Sprintf("waiting %s, until %s", Duration(e.Until.Sub(e.Time)), clock(e.Until, e.Time)), e.Text)
	case e.Type == journal.Steered:
		return Quiet, "your note to later prompts: " + e.Text
	case e.Type == journal.Unsteered:
		return Quiet, "you took back the note: " + e.Text
	case e.Type == journal.Noted && e.Note != nil:
		return noted(e.Note)
	case e.Type == journal.Proposed && e.Proposal != nil:
		return Quiet, "proposed as " + e.Proposal.ID + ": " + e.Proposal.Title
	case e.Type == journal.Paused:
		return Warn, "paused: no new turn starts"
	case e.Type == journal.Resumed:
		return Quiet, "resumed"
	case e.Type == journal.Flaky:
		return Warn, "flaky: " + e.Text
	case e.Type == journal.Notice:
		return Quiet, e.Text
	case e.Type == journal.Warned:
		return Warn, e.Text
	case e.Type == journal.PullRequest:
		return Good, "pull request: " + e.Text
	case e.Type == journal.Ended:
		tone, headline := Headline(s, e.Time)
		return tone, headline + "\n" + s.End.Detail
	}
	return "", ""
}

// noted describes a note. Summaries are left out, as the briefing shows them.
func noted(n *journal.Note) (Tone, string) {
	switch n.Kind {
	case journal.Assumed:
		return Warn, "assumed: " + n.Text
	case journal.Finding:
		return Quiet, "minor finding: " + n.Text
	case journal.Answer:
		return Quiet, "you said: " + n.Text
	}
	return "", ""
}

func turnStarted(t *journal.Turn, it *journal.Item) string {
	step := Spaced(cmp.Or(t.Step, t.Role))
	switch {
	case !t.Fresh:
		return step + ", same attempt"
	case t.Attempt > 1:
		step += fmt.Sprintf(", attempt %d", t.Attempt)
	}
	if t.Chooses {
		return step + ": the agent chooses its item"
	}
	return Join(": ", step, title(it.Title))
}

func verdict(c *journal.Check) (Tone, string) {
	tone, outcome, detail := Good, "green", ""
	var gates []string
	for _, r := range c.Results {
		name := title(cmp.Or(r.Name, r.Command))
		if !r.Green {
			tone, outcome, name = Bad, "red", name+" failed"
			detail += "\n" + strings.Trim(r.Summary, "\n")
		}
		about := Duration(r.Took)
		if r.Tests > 0 {
			about = text.Plural(r.Tests, "test") + ", " + about
		}
		gates = append(gates, fmt.Sprintf("%s (%s)", name, about))
	}
	switch {
	case c.Purpose == "before" && tone == Bad:
		return Quiet, "its verify command is red before the work, as expected"
	case c.Purpose == "before":
		return Quiet, "its verify command is green before the work, so it cannot prove the item"
	case c.Purpose == "last" && tone == Bad:
		return Quiet, "the gates fail with the plan marked as finished, so they run again on the work alone"
	case c.Purpose == "asked": // the agent is still at work
		tone, detail = Quiet, ""
	}
	return tone, fmt.Sprintf("%s %s: %s%s", CheckName(c), outcome, strings.Join(gates, ", "), detail)
}

// CheckName says what a run of the gates is for.
func CheckName(c *journal.Check) string {
	switch c.Purpose {
	case "", "candidate", "last":
		return "gates"
	case "asked":
		return "the agent's gates"
	case "before":
		return "verify, before the work"
	case "baseline", "final":
		return c.Purpose + " gates"
	}
	return "gates (" + oneLine(c.Purpose) + ")"
}

func landed(e journal.Event) (Tone, string) {
	l := e.Landing
	switch {
	case len(l.Done) == 0 && l.Commit == "":
		return "", ""
	case len(l.Done) == 0:
		return Quiet, Join(": ", "committed "+l.Commit.Short(), title(l.Subject))
	}
	what := "done"
	if l.Commit != "" {
		what = "landed " + l.Commit.Short()
	}
	if !slices.Equal(l.Done, []string{e.Item}) {
		what = title(strings.Join(l.Done, ", ")) + " " + what
	}
	return Good, Join(", ", what, string(l.Evidence))
}

// gateLines returns each gate's name and command, lined up.
func gateLines(gates []plan.Gate) []string {
	width := 0
	for _, g := range gates {
		if g.Name != g.Command {
			width = max(width, len(title(g.Name)))
		}
	}
	lines := make([]string, len(gates))
	for i, g := range gates {
		if lines[i] = oneLine(g.Command); g.Name != g.Command && g.Name != "" {
			lines[i] = Pad(title(g.Name), width+2) + lines[i]
		}
	}
	return lines
}
