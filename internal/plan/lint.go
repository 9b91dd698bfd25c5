package plan

import (
	"fmt"

	"ralph/internal/text"
)

// An item past one of these sizes is too much for one context and one commit.
const (
	maxCriteria     = 20
	maxLoneCriteria = 7 // where it is the whole plan
)

// Lint adds the warnings that hold for a finished plan of any format. It leaves
// settled items alone, and never asks what is installed.
func (p *Plan) Lint() {
	for _, gate := range p.Gates {
		p.lintCommand(0, "gate", gate.Command)
	}
	for _, check := range p.Checks {
		for _, command := range check.Commands {
			if !check.Done && !check.Judged {
				p.lintCommand(0, "validation command", command)
			}
		}
	}
	var vague []*Item
	for i := range p.Items {
		item := &p.Items[i]
		if item.State.Settled() {
			continue
		}
		if item.Verify != "" {
			p.lintCommand(item.Line, "item "+item.ID+"'s verify command", item.Verify)
		}
		if n := len(item.Criteria); n > maxCriteria {
			p.Warnf(item.Line, "item %s has %d criteria, too many for one commit: split it", item.ID, n)
		} else if n > maxLoneCriteria && len(p.Items) == 1 {
			p.Unsoundf(item.Line, "the whole goal is one item with %d criteria: split it into items that a gate can verify one by one", n)
		}
		// In an ordered list of boxes, the box's own words are the criterion.
		if len(item.Criteria) == 0 && item.Verify == "" && !p.Policy.Ordered && p.Policy.Pick != SinglePass {
			vague = append(vague, item)
		}
	}
	if len(vague) > 0 {
		p.Warnf(vague[0].Line, "%s no criteria and no verify command: say how to tell that each is done", ItemsHave(vague))
	}
}

func (p *Plan) lintCommand(line int, what, command string) {
	file, err := ParseShell(command)
	if reason := unsound(file, err); reason != "" {
		p.Unsoundf(line, "%s `%s` %s", what, command, reason)
	} else if checksNothing(file) {
		p.Warnf(line, "%s `%s` cannot fail, so it checks nothing: use a real test or build", what, command)
	}
}

// Unsoundf records a warning that keeps a planner's draft from being accepted.
func (p *Plan) Unsoundf(line int, format string, args ...any) {
	p.Warnf(line, format, args...)
	p.Problems[len(p.Problems)-1].Unsound = true
}

// ItemsHave returns the start of a message about a fault that items share: "items a, b, c and 4 more have".
func ItemsHave(items []*Item) string {
	var names []string
	for _, item := range items {
		if item.ID == "" {
			names = append(names, fmt.Sprintf("on line %d", item.Line))
		} else {
			names = append(names, item.ID)
		}
	}
	if len(names) == 1 {
		return "item " + names[0] + " has"
	}
	return "items " + text.Few(names, 3) + " have"
}
