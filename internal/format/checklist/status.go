package checklist

import (
	"slices"
	"strconv"
	"strings"

	"ralph/internal/format/markdown"
	"ralph/internal/plan"
)

// The bounds of the budget that a plan gets when it names none.
const minIterations, maxIterations = 8, 30

// statusKeys are the frontmatter's keys that the engine writes.
var statusKeys = []string{"status", "iteration", "max_iterations", "confirmed_model", "confirmed_effort"}

var phases = []plan.Phase{plan.Draft, plan.Approved, plan.InProgress, plan.Stuck, plan.Finished}

// readyElsewhere is how other tools' frontmatter says that a plan may be worked on.
var readyElsewhere = []string{"pending", "todo", "to_do", "open", "new", "ready", "planned", "active", "accepted", "not_started"}

// hasOwnKeys reports whether the frontmatter is a checklist's and not another tool's.
func hasOwnKeys(d *markdown.Doc) bool {
	has := func(name string) bool { _, ok := d.Front.Get(name); return ok }
	kind := strings.ToLower(d.Front.Value("kind"))
	return has("status") && (has("max_iterations") || has("suggested_model") || kind == "feature" || kind == "bugfix")
}

func (l layout) readStatus(p *plan.Plan) {
	front := &l.Front
	p.Status = plan.Status{
		Phase:          l.readPhase(p),
		Iteration:      l.readCount(p, "iteration", 0, 0),
		MaxIterations:  l.readCount(p, "max_iterations", 1, min(max(2*len(l.boxes()), minIterations), maxIterations)),
		SuggestedModel: front.Value("suggested_model"), SuggestedEffort: front.Value("suggested_effort"),
		Model: front.Value("confirmed_model"), Effort: front.Value("confirmed_effort"),
	}
	for _, name := range statusKeys {
		if key, ok := front.Get(name); ok && key.Start == key.End {
			p.Errorf(key.Line, "%s must be a plain value: write `%s: value` on one line", name, name)
		}
	}
}

func (l layout) readPhase(p *plan.Plan) plan.Phase {
	key, _ := l.Front.Get("status")
	word := strings.NewReplacer("-", "_", " ", "_").Replace(strings.ToLower(key.Value))
	phase := plan.Phase(word)
	switch {
	case word == "", !hasOwnKeys(l.Doc) && slices.Contains(readyElsewhere, word):
		return plan.Approved
	case !slices.Contains(phases, phase):
		p.Errorf(key.Line, "unknown status %q: set it to draft, approved, in_progress, blocked or done", key.Value)
		return plan.Draft
	case phase == plan.Draft:
		p.Errorf(key.Line, "the plan is a draft: when it is ready to run, set `status: approved`")
	case phase == plan.Finished && slices.ContainsFunc(l.items, func(u markdown.Unit) bool { return !u.Done }):
		p.Warnf(key.Line, "the status is done, so the open boxes are not run: to run them, set `status: in_progress`")
	}
	return phase
}

func (l layout) readCount(p *plan.Plan, name string, least, otherwise int) int {
	key, _ := l.Front.Get(name)
	if key.Value == "" {
		return otherwise
	}
	n, err := strconv.Atoi(key.Value)
	if err != nil || n < least {
		p.Errorf(key.Line, "%s is %q: set it to a whole number, %d or more", name, key.Value, least)
		return otherwise
	}
	return n
}

func (l layout) writeStatus(s plan.Status) error {
	orNull := func(value string) any {
		if value == "" {
			return nil
		}
		return value
	}
	settings := make([]markdown.Setting, len(statusKeys))
	for i, value := range []any{string(s.Phase), s.Iteration, s.MaxIterations, orNull(s.Model), orNull(s.Effort)} {
		settings[i] = markdown.Setting{Name: statusKeys[i], Value: value}
	}
	return l.Set(settings...)
}
