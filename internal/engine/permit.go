package engine

import (
	"context"
	"slices"

	"ralph/internal/git"
	"ralph/internal/plan"
	"ralph/internal/prompt"
	"ralph/internal/verify"
)

// checkRules applies the rules that need only the diff.
func (t *task) checkRules(changes []git.Change) (verdict, error) {
	verifier := verify.Verifier{Repo: t.Repo, Secrets: t.local.Secrets}
	report, err := verifier.Rules(context.TODO(), changes, t.permissions())
	return verdictOf(report), err
}

// permissions is what the plan lets the task change.
func (t *task) permissions() (p verify.Permissions) {
	items := []plan.Item{t.spec()}
	if t.whole() && t.plan.Policy.Pick == plan.TakeAll {
		items = t.plan.Items
	}
	for _, it := range items {
		p.Allow, p.Request = slices.Concat(p.Allow, it.Allow), p.Request+it.Title+"\n"+it.Body+"\n"
	}
	if t.Accepted {
		p.Allow = append(p.Allow, plan.AllowTests, plan.AllowGates)
	}
	for _, name := range t.spec().AllowedPaths {
		p.Scope = append(p.Scope, t.InRoot(name))
	}
	for _, name := range t.protected() {
		p.Protected = append(p.Protected, t.InRoot(name))
	}
	p.Protected = append(p.Protected, ConfigFile)
	for _, b := range t.books {
		if b.ignored {
			p.Protected = append(p.Protected, b.path)
		}
	}
	return p
}

// protected lists what is never an agent's to change, from the workdir.
func (e *Engine) protected() []string {
	names := slices.Concat([]string{ConfigFile, prompt.Dir + "/"}, e.plan.Protected, e.settings.Protected)
	if e.plan.Files.Prompt != "" {
		names = append(names, e.plan.Files.Prompt)
	}
	return names
}
