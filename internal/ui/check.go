package ui

import (
	"fmt"
	"io"
	"strings"

	"ralph/internal/plan"
	"ralph/internal/rules"
	"ralph/internal/text"
)

// Check prints a plan as ralph reads it: its items in the order of work, its
// gates and setup, and last its problems.
func Check(w io.Writer, pl *plan.Plan, gates []plan.Gate, setup string) {
	p := newPrinter(w)
	defer p.done()
	p.linef("%s  %s", p.bold(oneLine(pl.Path)), Join(", ", pl.Format, text.Plural(len(pl.Items), "item"), title(pl.Title)))
	if pl.Err() == nil {
		p.order(pl)
		p.heading("Gates")
		if len(gates) == 0 {
			p.linef("  none")
		}
		for i, line := range gateLines(gates) {
			if from := gates[i].From; from != "" {
				line += p.paint(Quiet, "  (from "+oneLine(from)+")")
			}
			p.linef("  %s", line)
		}
		if setup != "" {
			p.heading("Setup")
			p.linef("  %s", oneLine(setup))
		}
		p.validation(pl.Checks)
	}
	if len(pl.Problems) > 0 {
		p.linef("")
	}
	for _, problem := range pl.Problems {
		place, tone := oneLine(pl.Path), Warn
		if problem.Line > 0 {
			place += fmt.Sprintf(":%d", problem.Line)
		}
		if problem.Severity == plan.Error {
			tone = Bad
		}
		p.linef("%s: %s: %s", place, p.paint(tone, string(problem.Severity)), oneLine(problem.Message))
		for _, entry := range problem.LeftOut {
			if !strings.Contains(problem.Message, entry) {
				p.linef("  and %s", oneLine(entry))
			}
		}
	}
}

func (p printer) order(pl *plan.Plan) {
	row := func(it *plan.Item) []string {
		about := title(it.Title)
		if len(it.DependsOn) > 0 && !it.State.Settled() {
			about += p.paint(Quiet, "  after "+title(strings.Join(it.DependsOn, ", ")))
		}
		return []string{p.mark(StateTone(it.State)) + " " + Label(it.ID), string(it.State), about}
	}
	var rows [][]string
	for i := range pl.Items {
		if pl.Items[i].State != plan.Open {
			rows = append(rows, row(&pl.Items[i]))
		}
	}
	graph := pl.Graph()
	for _, i := range graph.Order() {
		rows = append(rows, row(&pl.Items[i]))
	}
	p.heading("Items, the open ones in the order of work")
	p.table(rows)

	var path []string
	for _, i := range graph.CriticalPath() {
		path = append(path, Label(pl.Items[i].ID))
	}
	if len(path) == 0 || pl.Policy.Pick == plan.SinglePass {
		return
	}
	shown, rest := first(path, listed)
	chain := strings.Join(shown, " → ")
	if rest > 0 {
		chain += " → …"
	}
	p.linef("\nCritical path: %s (%s)", chain, text.Plural(len(path), "item"))
	width, limit := graph.Width(rules.Overlap), ""
	if width.Path != "" {
		limit = ", limited by items that share " + oneLine(width.Path)
	} else if width.Lanes < len(graph.Order()) && pl.Policy.Ordered {
		limit = ", limited by the plan's order"
	} else if width.Lanes < len(graph.Order()) {
		limit = ", limited by dependencies"
	}
	p.linef("Useful width: %s (-j %d)%s", text.Plural(width.Lanes, "lane"), width.Lanes, limit)
}

func (p printer) validation(checks []plan.Check) {
	if len(checks) == 0 {
		return
	}
	p.heading("Validation")
	var rows [][]string
	for _, c := range checks {
		tone, kind := Quiet, "command"
		if c.Done {
			tone = Good
		}
		if len(c.Commands) == 0 {
			kind = "manual"
		} else if c.Judged {
			kind = "judged"
		}
		rows = append(rows, []string{p.mark(tone) + " " + kind, oneLine(c.Text)})
		for _, command := range c.Commands {
			rows = appendNotes(rows, "$ "+oneLine(command))
		}
	}
	p.table(rows)
}

type checkJSON struct {
	Format     string          `json:"format"`
	Path       string          `json:"path"`
	Items      []checkItemJSON `json:"items"`
	Gates      []plan.Gate     `json:"gates"`
	Validation []plan.Check    `json:"validation"`
	Problems   []plan.Problem  `json:"problems"`
}

type checkItemJSON struct {
	ID        string     `json:"id"`
	Title     string     `json:"title"`
	State     plan.State `json:"state"`
	DependsOn []string   `json:"depends_on"`
}

// CheckJSON prints a plan for scripts, its items in the file's order. No array is null.
func CheckJSON(w io.Writer, pl *plan.Plan, gates []plan.Gate) error {
	out := checkJSON{
		Format: pl.Format, Path: pl.Path, Items: make([]checkItemJSON, len(pl.Items)),
		Gates: array(gates), Validation: array(pl.Checks), Problems: array(pl.Problems),
	}
	for i, it := range pl.Items {
		out.Items[i] = checkItemJSON{it.ID, it.Title, it.State, array(it.DependsOn)}
	}
	for i := range out.Validation {
		out.Validation[i].Commands = array(out.Validation[i].Commands)
	}
	return writeJSON(w, out)
}

// array returns a copy of list that is never nil.
func array[T any](list []T) []T { return append([]T{}, list...) }
