package jsonplan

import (
	"slices"
	"strings"
	"unicode"

	"ralph/internal/format/jsonedit"
	"ralph/internal/plan"
)

// lint warns where an item may not be read as its author meant.
func (fs *fields) lint(p *plan.Plan, item *plan.Item) {
	done := item.State == plan.Done
	disagrees := func(m member) {
		p.Warnf(m.Line(), "%q is %s, but the item's other marks make it %s: make them agree", m.key, oneLine(m.Text()), item.State)
	}
	for _, f := range fs.flags {
		switch {
		case f.IsBool():
			if done != (f.Kind() == jsonedit.True) {
				disagrees(f)
			}
		case item.State == plan.Open && f.Kind() != jsonedit.Null:
			p.Warnf(f.Line(), "%q is %q, so the item is open: write true or false, without quotes", f.key, oneLine(f.Text()))
		}
	}
	if s := fs.by[status]; s.Text() != "" {
		switch says := stateOf(s.Node); {
		case says != "" && done != (says == plan.Done):
			disagrees(s)
		case says == "" && len(fs.flags) == 0 && item.State == plan.Open:
			p.Warnf(s.Line(), `status %q is not known, so the item is open: write "done" if it is done`, oneLine(s.Text()))
		}
	}
	if isSet(fs.by[recurring].Node) && item.State == plan.Open {
		p.Warnf(item.Line, "a recurring item is run once and marked done: reopen it to run it again")
	}
	for _, word := range item.Allow {
		if word != plan.AllowTests && word != plan.AllowGates && !plan.AllowsPath(word) {
			p.Warnf(fs.by[allow].Line(), `"allow" has %q, which permits nothing: write %q, %q, or a path such as tests/ or ./check`, oneLine(word), plan.AllowTests, plan.AllowGates)
		}
	}
}

// lintItems looks at the ids as they are written, before Finish mends them.
func lintItems(p *plan.Plan) {
	firstLine := make(map[string]int, len(p.Items))
	for i := range p.Items {
		item := &p.Items[i]
		line, doubled := firstLine[item.ID]
		switch {
		case item.ID == "":
		case doubled:
			p.Unsoundf(item.Line, "duplicate id %q, also on line %d, so these items go by their positions: give each its own", item.ID, line)
		case item.ID[0] == '-' || strings.ContainsFunc(item.ID, unicode.IsSpace):
			p.Unsoundf(item.Line, "id %q is hard to type as an argument: use letters, digits and inner dashes", item.ID)
		}
		firstLine[item.ID] = item.Line
	}
}

// retiredKeys had a meaning in early bundles, and must no longer be written.
var retiredKeys = []string{"commitpolicy", "gitroot"}

// warnRetired warns of a retired key, and reports whether it was one.
func warnRetired(p *plan.Plan, key string, value jsonedit.Node) bool {
	retired := slices.Contains(retiredKeys, fold(key))
	if retired {
		p.Warnf(value.Line(), "%q has no effect, since require_commit decides and commits go to the plan's repository: remove it", key)
	}
	return retired
}
