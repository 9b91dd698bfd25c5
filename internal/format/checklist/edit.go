package checklist

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"ralph/internal/format/markdown"
	"ralph/internal/plan"
	"ralph/internal/text"
)

// Bounds on what the Blocked section quotes.
const maxLine, maxOutput = 1000, 4000

// Apply implements plan.Format.
func (Format) Apply(data []byte, edits ...plan.Edit) ([]byte, error) {
	d, err := markdown.Parse(data)
	if err != nil {
		return nil, err
	}
	l := newLayout(d)
	if item, ok := plan.Addition(edits); ok {
		return l.add(item)
	}
	var status, report *plan.SetStatus // the last of each wins
	for _, edit := range edits {
		switch e := edit.(type) {
		case plan.SetState:
			u, err := markdown.At(l.items, e.Item)
			if err != nil {
				return nil, err
			}
			d.SetState(e.State, u.Boxes)
		case plan.SetCheck:
			box, err := markdown.At(l.checks, e.Check)
			if err != nil {
				return nil, err
			}
			d.Tick(e.Done, box)
		case plan.SetStatus:
			if status = &e; e.Phase == plan.Finished || e.Phase == plan.Stuck && e.Why != nil {
				report = &e
			}
		}
	}
	if status != nil {
		if err := l.writeStatus(status.Status); err != nil {
			return nil, err
		}
	}
	if report != nil && report.Phase == plan.Stuck {
		l.placeReport(l.report(report.Status, *report.Why))
	} else if report != nil {
		l.placeReport("")
	}
	return d.Bytes()
}

// add appends a box to the work. A plan that was done is in progress again.
func (l layout) add(item plan.AddItem) ([]byte, error) {
	switch item.Title = markdown.Literal(item.Title); {
	case len(l.items) > 0:
		l.AppendBox(l.items, l.items, item)
	case len(l.work) > 0 && slices.ContainsFunc(l.work[0].Blocks, func(b *markdown.Block) bool { return b.Kind == markdown.Entry }):
		return nil, markdown.ErrUnread
	case len(l.work) > 0:
		l.StartList(l.work[0], item.Title, item.Body)
	case len(l.others) > 0:
		l.StartSection(l.others[0].Start, "## Implementation", item.Title, item.Body)
	default:
		l.StartSection(l.Len(), "## Implementation", item.Title, item.Body)
	}
	if l.readPhase(&plan.Plan{}) == plan.Finished {
		if err := l.Set(markdown.Setting{Name: "status", Value: string(plan.InProgress)}); err != nil {
			return nil, err
		}
	}
	return l.Bytes()
}

// placeReport leaves section as the plan's only Blocked section, or none if it is empty.
func (l layout) placeReport(section string) {
	for _, old := range slices.Backward(l.reports) {
		span := old.Span
		switch {
		case section != "" && span.End < l.Len():
			section += "\n"
		case section == "" && span.End == l.Len() && strings.HasSuffix(l.Text(markdown.Span{Start: l.Body().Start, End: span.Start}), "\n\n") &&
			l.SectionAt(span.Start-1).Name() != "blocked":
			span.Start-- // the blank line that came with it
		}
		l.Replace(span, section)
		section = ""
	}
	if section == "" {
		return
	}
	if !strings.HasSuffix(l.Text(l.Body().Span), "\n") {
		section = "\n" + section
	}
	l.Insert(l.Len(), "\n"+section)
}

// report writes the Blocked section. Each piece of outside text stays on the
// line of its label, or in a fence, so that none can become part of the plan.
func (l layout) report(status plan.Status, why plan.Impasse) string {
	var done, remaining strings.Builder
	list := func(box *markdown.Block) {
		summary := text.OneLine(markdown.Inline(l.Text(box.Prose)), 120)
		if box.Ticked {
			fmt.Fprintf(&done, "- [x] %s\n", summary)
		} else {
			fmt.Fprintf(&remaining, "- [ ] %s\n", summary)
		}
	}
	for _, u := range l.items {
		list(u.Boxes[0])
	}
	for _, box := range l.checks {
		list(box)
	}
	parts := []string{
		fmt.Sprintf("## Blocked (iteration %d/%d, %s)\n", status.Iteration, status.MaxIterations, why.Time.UTC().Format("2006-01-02T15:04:05Z")),
		"**Done:**\n" + cmp.Or(done.String(), "- nothing\n"),
		"**Remaining:**\n" + cmp.Or(remaining.String(), "- no open box\n"),
	}
	if command := text.OneLine(why.Command, maxLine); command != "" {
		parts = append(parts, "**Blocking command:** "+markdown.Quote(command)+"\n")
	}
	if output := text.Tail(text.Plain(why.Output), maxOutput); strings.TrimSpace(output) != "" {
		parts = append(parts, "Last failure output:\n"+markdown.Fence(output))
	}
	for _, note := range [][2]string{{"What was tried", why.Tried}, {"Suggested next step", why.Next}} {
		if line := text.OneLine(note[1], maxLine); line != "" {
			parts = append(parts, "**"+note[0]+":** "+line+"\n")
		}
	}
	return strings.Join(parts, "\n")
}
