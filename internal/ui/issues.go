package ui

import (
	"fmt"
	"io"
	"time"

	"ralph/internal/text"
)

// Issues are the labelled issues of a repository, as `ralph watch` last saw them.
type Issues struct {
	Repo    string    `json:"repository"`
	Label   string    `json:"label"`
	Live    bool      `json:"watching"`
	Polled  time.Time `json:"polled_at"`
	Trouble string    `json:"trouble"` // why it makes no request for now
	Rows    []Issue   `json:"issues"`  // in the order of their turns
}

// An Issue is one of Issues.
type Issue struct {
	Number      int     `json:"number"`
	Title       string  `json:"title"`
	URL         string  `json:"url"`
	State       string  `json:"state"`
	Tone        Tone    `json:"-"`
	Detail      string  `json:"detail"`
	Branch      string  `json:"branch"`
	PullRequest string  `json:"pull_request"`
	Turns       int     `json:"turns"`
	Cost        float64 `json:"cost_usd"`
	Clone       string  `json:"clone"` // the checkout of its run, if it has one
	Run         string  `json:"run"`
}

// Headline says whether the watch is alive, and when it last heard from the tracker.
func (all *Issues) Headline() (Tone, string) {
	polled := ""
	if !all.Polled.IsZero() {
		polled = "last poll " + Duration(time.Since(all.Polled).Truncate(time.Second)) + " ago"
	}
	switch {
	case !all.Live:
		return Quiet, Join(", ", "Not watching", polled)
	case all.Trouble != "":
		return Bad, "Waiting: " + oneLine(all.Trouble)
	}
	return Busy, Join(", ", "Watching", polled)
}

// Standing returns the issue's state in words.
func (i Issue) Standing() string { return Spaced(i.State) }

// Spent returns what the issue has cost, as far as that is known.
func (i Issue) Spent() string {
	if i.Cost > 0 {
		return fmt.Sprintf("$%.2f", i.Cost)
	} else if i.Turns > 0 {
		return text.Plural(i.Turns, "turn")
	}
	return ""
}

// PrintIssues prints where each issue stands.
func PrintIssues(w io.Writer, all *Issues) {
	p := newPrinter(w)
	defer p.done()
	tone, headline := all.Headline()
	p.linef("%s %s", p.mark(tone), p.bold(headline))
	p.linef("  %s of %s with the label %s\n", text.Plural(len(all.Rows), "issue"), oneLine(all.Repo), oneLine(all.Label))
	var rows [][]string
	for _, i := range all.Rows {
		rows = append(rows, []string{fmt.Sprintf("%s #%d", p.mark(i.Tone), i.Number), i.Standing(), i.Spent(), title(i.Title)})
		if note := Join(" · ", oneLine(i.Detail), oneLine(i.PullRequest)); note != "" {
			rows = append(rows, []string{note})
		}
		if i.Tone == Warn && i.Clone != "" {
			rows = append(rows, []string{"its run: " + passage(i.Clone)})
		}
	}
	p.table(rows)
}
