package engine

import (
	"context"
	"slices"
	"strings"

	"ralph/internal/git"
	"ralph/internal/plan"
	"ralph/internal/prompt"
	"ralph/internal/rules"
)

// checkRules applies the rules that need only the diff.
func (t *task) checkRules(changes []git.Change) (verdict, error) {
	may := t.permits()
	if t.whole() && t.plan.Policy.Pick != plan.TakeAll {
		may = permits{} // the items' leave covers what they did, not a closing fix
	}
	limits := rules.Limits{Secrets: t.local.Secrets(), AllowTests: may.tests, ItemText: may.text}
	for _, name := range t.spec().AllowedPaths {
		limits.Allowed = append(limits.Allowed, t.InRoot(name))
	}
	for _, name := range t.protected() {
		limits.Protected = append(limits.Protected, t.InRoot(name))
	}
	limits.Protected = append(limits.Protected, ConfigFile)
	for _, b := range t.books {
		if b.ignored {
			limits.Protected = append(limits.Protected, b.path)
		}
	}
	violations, err := rules.Check(rules.Diff{Changes: changes, Objects: t.Repo.Blobs(context.TODO())}, limits)
	if err != nil || len(violations) == 0 {
		return passed, err
	}
	var lines []string
	for _, v := range violations[:min(len(violations), 10)] {
		lines = append(lines, v.Message)
	}
	v := broke("%s", strings.Join(lines, "\n"))
	if !slices.ContainsFunc(violations, func(v rules.Violation) bool { return v.Rule != rules.Tests }) {
		v = doubt(v.why)
	}
	return v, nil
}

// permits is what the plan lets a task do to tests and gates.
type permits struct {
	tests, gates bool
	text         string // a file that it names may be changed
}

func (t *task) permits() (may permits) {
	items := []plan.Item{t.spec()}
	if t.whole() {
		items = t.plan.Items
	}
	var said strings.Builder
	for _, it := range items {
		may.tests = may.tests || slices.Contains(it.Allow, plan.AllowTests)
		may.gates = may.gates || slices.Contains(it.Allow, plan.AllowGates)
		// A command that runs a file does not ask for it to be changed.
		body := it.Body
		if it.Verify != "" {
			body = strings.ReplaceAll(body, it.Verify, "")
		}
		said.WriteString(it.Title + "\n" + body + "\n")
	}
	may.text = said.String()
	for _, g := range t.allGates() {
		may.text = strings.ReplaceAll(may.text, g.Command, "")
	}
	may.text = rules.Requests(may.text)
	may.tests, may.gates = may.tests || t.Accepted, may.gates || t.Accepted
	return may
}

// mayWeaken reports whether the plan allows fewer tests: outright, or by naming
// a file of tests that the work changes.
func (t *task) mayWeaken() bool {
	may := t.permits()
	changes, _ := t.code(t.From, t.Tree) // on an error, nothing is allowed
	return may.tests || slices.ContainsFunc(changes, func(c git.Change) bool { return rules.OfTests(c.Path) && rules.Names(may.text, c.Path) })
}

// protected lists what is never an agent's to change, from the workdir.
func (e *Engine) protected() []string {
	names := slices.Concat([]string{ConfigFile, prompt.Dir + "/"}, e.plan.Protected, e.settings.Protected)
	if e.plan.Files.Prompt != "" {
		names = append(names, e.plan.Files.Prompt)
	}
	return names
}
