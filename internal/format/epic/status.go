package epic

import (
	"strings"
	"unicode"

	"ralph/internal/format/markdown"
	"ralph/internal/plan"
)

// meanings are the words that start a Status. Any other means open.
var meanings = map[string]plan.State{
	"done": plan.Done, "complete": plan.Done, "completed": plan.Done,
	"blocked":   plan.Blocked,
	"cancelled": plan.Skipped, "canceled": plan.Skipped, "dropped": plan.Skipped, "skipped": plan.Skipped,
}

// spellings are what the engine writes in a Status.
var spellings = map[plan.State]string{plan.Done: "Done", plan.Open: "Not started", plan.Blocked: "Blocked"}

func meaning(status string) plan.State {
	for word := range strings.FieldsFuncSeq(strings.ToLower(status), func(r rune) bool { return !unicode.IsLetter(r) }) {
		if state, ok := meanings[word]; ok {
			return state
		}
		break
	}
	return plan.Open
}

// readStatus lets the Status say why a task is not ticked. Only the box says that it is done.
func readStatus(p *plan.Plan, item *plan.Item, fields []markdown.Field) {
	status, _ := markdown.FindField(fields, "status")
	switch state := meaning(status.Value); {
	case item.State.Settled():
	case state == plan.Done:
		p.Warnf(item.Line, "%s has the Status done and an open box, so it is run: tick the box if it is done", item.ID)
	default:
		item.State = state
	}
}

// Apply implements plan.Format.
func (Format) Apply(data []byte, edits ...plan.Edit) ([]byte, error) {
	d, err := markdown.Parse(data)
	if err != nil {
		return nil, err
	}
	tasks := findTasks(d)
	if item, ok := plan.Addition(edits); ok {
		if len(tasks) == 0 && d.TableLine() > 0 {
			return nil, markdown.ErrUnread
		}
		add(d, tasks, item)
		return d.Bytes()
	}
	for _, edit := range edits {
		set, ok := edit.(plan.SetState)
		if !ok || spellings[set.State] == "" {
			continue
		}
		task, err := markdown.At(tasks, set.Item)
		if err != nil {
			return nil, err
		}
		d.Tick(set.State == plan.Done, task.Boxes[0])
		if status, ok := markdown.FindField(d.Fields(task.Blocks...), "status"); ok {
			d.Replace(status.First, respell(d.Text(status.First), set.State))
		}
	}
	return d.Bytes()
}

// respell returns a Status that means state, in the letter case of the old one.
func respell(old string, state plan.State) string {
	switch {
	case meaning(old) == state:
		return old
	case old == strings.ToLower(old):
		return strings.ToLower(spellings[state])
	case old == strings.ToUpper(old):
		return strings.ToUpper(spellings[state])
	}
	return spellings[state]
}
