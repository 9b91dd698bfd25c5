package planner

import (
	"bytes"
	"context"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"ralph/internal/format/bundle"
	"ralph/internal/git"
	"ralph/internal/plan"
	"ralph/internal/text"
	"ralph/internal/workflow"
)

// headings are the sections of plan.md.
var headings = []string{"Source Inputs", "Objective", "Scope In", "Scope Out", "Constraints", "Prioritization Strategy", "Completion Definition"}

// A draft is a whole bundle that passed.
type draft struct {
	tree    git.ID
	plan    *plan.Plan // its problems are warnings
	assumed []string
}

// judge holds the agent's files to the rules, the lint and the gates, cheapest
// first. It returns a draft only if they pass.
func (s *session) judge(ctx context.Context) (*draft, verdict, error) {
	if v, err := s.checkRules(ctx); err != nil || v.Outcome != workflow.Pass {
		return nil, v, err
	}
	files := map[string][]byte{}
	for _, name := range draftFiles {
		data, err := s.read(ctx, s.tree, name)
		if err != nil {
			return nil, verdict{}, err
		}
		files[name] = data
	}
	written, faults := lint(files)
	missing := missingHeadings(files[planFile])
	if missing != "" && !s.reminded && s.position.Corrections < workflow.MaxCorrections && !blank(files[planFile]) {
		s.reminded, faults = true, append(faults, missing)
	}
	if len(faults) > 0 {
		return nil, refuse(faults), nil
	}

	d, err := s.complete(ctx, files, written)
	if err != nil {
		return nil, verdict{}, err
	}
	if faults, err = s.try(ctx, d, written); err != nil || len(faults) > 0 {
		return nil, refuse(faults), err
	}
	if missing != "" {
		d.plan.Warnf(0, "%s", missing)
	}
	if s.ungated(d.plan) {
		d.plan.Warnf(0, "no gate was found, so only the items' own verify commands will check the work: add one, or run with --no-gates")
	}
	return d, workflow.Passed, nil
}

func blank(data []byte) bool { return len(bytes.TrimSpace(data)) == 0 }

// parse reads and lints items.json. Its siblings come from workdir, which may be nil.
func parse(items []byte, workdir fs.FS) *plan.Plan {
	p := bundle.Format{Scoped: true}.Parse(ItemsFile, items, workdir)
	p.Lint()
	return p
}

// lint returns the plan as the agent wrote it, and what keeps it from being accepted.
func lint(files map[string][]byte) (p *plan.Plan, faults []string) {
	for _, name := range []string{planFile, ItemsFile} {
		if blank(files[name]) {
			faults = append(faults, name+" is missing or empty: write it.")
		}
	}
	if blank(files[ItemsFile]) {
		return nil, faults
	}
	p = parse(files[ItemsFile], nil)
	if p.Err() == nil {
		lintFresh(p, files[ItemsFile])
	}
	for _, problem := range p.Problems {
		if problem.Severity == plan.Error || problem.Unsound {
			faults = append(faults, fmt.Sprintf("%s: %s", strings.TrimSuffix(fmt.Sprint(ItemsFile, ":", problem.Line), ":0"), problem.Message))
		}
	}
	return p, faults
}

// lintFresh adds what is wrong only in a plan that has yet to run.
func lintFresh(p *plan.Plan, data []byte) {
	if !hasItemsArray(data) {
		p.Errorf(0, `the file must be an object with an array under "items"`)
	}
	for _, it := range p.Items {
		if it.State.Settled() {
			p.Errorf(it.Line, `item %s is %s already: a new item has "passes": false, and work that is done needs none`, it.ID, it.State)
		}
		for _, path := range it.AllowedPaths {
			if path == "**" {
				p.Errorf(it.Line, "item %s allows the whole project: list the files and folders that it needs", it.ID)
			} else if slices.Contains(p.Protected, path) {
				p.Errorf(it.Line, "item %s needs %s, which is protected: take it out of one list", it.ID, path)
			}
		}
	}
	if p.Err() == nil && len(openItems(p)) == 0 {
		p.Errorf(0, "every item is blocked, so a run could do nothing: add what can be done, or answer BLOCKED and say what is needed")
	}
}

// missingHeadings says which sections plan.md lacks, or returns "".
func missingHeadings(data []byte) string {
	file, _ := text.Decode(data) // a stray byte hides no heading
	missing := slices.Clone(headings)
	for line := range strings.Lines(strings.ToLower(string(file.Text))) {
		missing = slices.DeleteFunc(missing, func(heading string) bool {
			return strings.HasPrefix(line, "#") && strings.Contains(line, strings.ToLower(heading))
		})
	}
	if len(missing) == 0 {
		return ""
	}
	return planFile + " lacks the headings: " + strings.Join(missing, ", ")
}
