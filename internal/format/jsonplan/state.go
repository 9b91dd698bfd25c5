package jsonplan

import (
	"slices"

	"ralph/internal/format/jsonedit"
	"ralph/internal/plan"
)

// statusWords are the values of a status, as fold leaves them.
var statusWords = []struct {
	state plan.State
	words []string
}{
	{plan.Done, []string{"done", "completed", "complete", "finished", "passed", "passing", "closed"}},
	{plan.Open, unstartedWords},
	{plan.Open, []string{"", "inprogress", "doing", "active", "started", "wip", "review", "inreview", "failed", "hooked"}},
	{plan.Blocked, []string{"blocked"}},
	{plan.Skipped, []string{"cancelled", "canceled", "skipped", "skip", "wontfix", "wontdo", "dropped"}},
	{plan.Skipped, deferredWords},
}

var deferredWords = []string{"deferred", "pinned"}

var unstartedWords = []string{"pending", "todo", "notstarted", "open", "new", "planned", "ready", "backlog", "failing"}

// stateOf returns what a status says, or "" if it is not known.
func stateOf(node jsonedit.Node) plan.State {
	if !node.Exists() {
		return plan.Open
	}
	word := fold(node.Text())
	for _, s := range statusWords {
		if slices.Contains(s.words, word) {
			return s.state
		}
	}
	return ""
}

// done follows the flags where the item has one, and otherwise its status.
func (fs *fields) done() bool {
	hasFlag := fs.by[flag].Exists()
	for _, f := range fs.flags {
		if f.Kind() == jsonedit.True && (!hasFlag || slices.Contains(spellings[flag], fold(f.key))) {
			return true
		}
	}
	return !hasFlag && stateOf(fs.by[status].Node) == plan.Done
}

func (fs *fields) state() plan.State {
	says := func(state plan.State) bool {
		flag := fs.by[flag].Node // people write "passes": "cancelled"
		return stateOf(fs.by[status].Node) == state || flag.Kind() == jsonedit.String && stateOf(flag) == state
	}
	switch {
	case fs.done():
		return plan.Done
	case isSet(fs.by[cancelled].Node) || says(plan.Skipped):
		return plan.Skipped
	case isSet(fs.by[blocked].Node) || says(plan.Blocked):
		return plan.Blocked
	}
	return plan.Open
}

// isSet reports whether a mark is true, or gives a reason in its place.
func isSet(node jsonedit.Node) bool {
	return !slices.Contains([]string{"", "false", "no", "none", "0"}, fold(node.Text()))
}
