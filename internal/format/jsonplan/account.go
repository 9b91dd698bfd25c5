package jsonplan

import (
	"cmp"
	"fmt"
	"slices"

	"ralph/internal/format/jsonedit"
	"ralph/internal/plan"
)

// account names every unfinished entry that the run will not do.
func (f *file) account(p *plan.Plan) {
	for _, other := range f.ignored {
		var open []jsonedit.Node
		for _, e := range other.entries {
			if other.tracked {
				open = append(open, f.unfinished(e.node)...)
			} else if f.has(e.node, id, title) {
				open = append(open, e.node)
			}
		}
		f.omit(p, open, fmt.Sprintf("the items are under %q, and not under %q: move any that are work", f.list.key, other.key))
	}
	var deferred, nested []jsonedit.Node
	for i, e := range f.list.entries {
		switch item := &p.Items[i]; {
		case item.State == plan.Done:
			nested = append(nested, f.openSubtasks(e.node)...)
		case isDeferred(e.node):
			deferred = append(deferred, e.node)
			// Nothing waits for an item that is skipped.
			if slices.ContainsFunc(p.Items, func(o plan.Item) bool { return o.State == plan.Open && slices.Contains(o.DependsOn, item.ID) }) {
				item.State = plan.Blocked
			}
		}
	}
	f.omit(p, deferred, "the status puts it off: to run it, give it the status of an open item")
	f.omit(p, nested, "an open subtask of an item that is done: to run it, reopen the item")
}

func isDeferred(item jsonedit.Node) bool {
	return slices.Contains(deferredWords, fold(item.Get("status").Text()))
}

func (f *file) openSubtasks(item jsonedit.Node) []jsonedit.Node {
	return append(f.unfinished(item.Get("subtasks")), f.unfinished(item.Get("tasks"))...)
}

// unfinished returns the objects of a list that are neither done nor cancelled.
func (f *file) unfinished(list jsonedit.Node) (open []jsonedit.Node) {
	var fs fields
	for node := range list.Elements() {
		fs.read(f.keys, node)
		if f.has(node, flag, weakFlag, status) && (!fs.state().Settled() || slices.Contains(deferredWords, fold(fs.by[status].Text()))) {
			open = append(open, node)
		}
	}
	return open
}

func (f *file) omit(p *plan.Plan, nodes []jsonedit.Node, why string) {
	var fs fields
	entries := make([]string, len(nodes))
	for i, node := range nodes {
		fs.read(f.keys, node)
		entries[i] = fmt.Sprintf("%q (line %d)", oneLine(cmp.Or(fs.by[title].Text(), fs.by[id].Text())), node.Line())
	}
	if len(nodes) > 0 {
		p.Omit(nodes[0].Line(), entries, why)
	}
}
