package format

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"ralph/internal/plan"
)

// anyTasks matches tasks.md and TASKS.md, once also where names ignore case.
const anyTasks = "[Tt][Aa][Ss][Kk][Ss].md"

// A place is where plans are kept.
type place struct {
	globs []string
	// loose marks files that are as often notes, or an overview of the other plans.
	// They do not take the place of a project's one plan when that is finished.
	loose bool
}

func at(globs ...string) place { return place{globs: globs} }

var plansFolder = at("plans/*.[mM][dD]")

// places are in order: the first with open work wins.
var places = []place{
	at(".ralph/items.json"), at("plans/prd.json"), at("prd.json"), at("feature_list.json"), at("scripts/ralph/prd.json"),
	plansFolder, at("fix_plan.md"), at("@fix_plan.md"), at(".ralph/fix_plan.md"), at(".ralph/@fix_plan.md"),
	at("IMPLEMENTATION_PLAN.md"), at(anyTasks),
	at("docs/plans/*.md", "specs/*/"+anyTasks, "docs/work/*/"+anyTasks,
		".kiro/specs/*/tasks.md", "openspec/changes/*/tasks.md", ".taskmaster/tasks/tasks.json", "tasks/tasks.json", "tasks/prd.json",
		".beads/issues.jsonl", "backlog/tasks", ".backlog/tasks", "tasks.yaml", "tasks.yml", ".ralphy/tasks.y*ml", "docs/superpowers/plans/*.md",
		"_bmad-output/*/sprint-status.yaml", "docs/sprint-status.yaml", "docs/*/sprint-status.yaml",
		".cursor/plans/*.md", ".claude/plans/*.md", ".planning/phases/*/*PLAN.md"),
	{loose: true, globs: []string{
		".planning/ROADMAP.md", "_bmad-output/*/[0-9]*.md", "docs/stories/*.md", "[Pp][Rr][Dd].md", "tasks/prd-*.md", "tasks/tasks-*.md",
		"[Pp][Ll][Aa][Nn].md", "[Tt][Oo][Dd][Oo].md", "tasks/todo.md",
	}},
}

// placesInFolder are tried next in a folder that the user named.
var placesInFolder = []place{
	at("items.json"),
	{loose: true, globs: []string{"tasks", "tasks.json", "tasks/tasks.json", "issues.jsonl", "sprint-status.yaml"}},
	{loose: true, globs: []string{"*.md"}},
	{loose: true, globs: []string{"*/" + anyTasks, "*/*/" + anyTasks}},
}

// search returns the plans in dir that could be meant: those with open work in the
// first place that has any, else the first that are finished. passed are the
// others with open work. A file with no items is passed over, unless it is
// evidently meant as a plan, or has a plan's own name and nothing better turns up:
// then the user learns why it does not run. With nothing found, passed are the files of prose.
func search(cwd, dir string, places []place) (found, passed []Source, err error) {
	var finished, empty, prose []Source
	seen, documents := map[string]bool{}, map[string]bool{} // a plan's design is no other plan
	for _, pl := range places {
		var open, rest []Source
		for _, glob := range pl.globs {
			names, _ := fs.Glob(os.DirFS(dir), glob) // only a bad pattern is an error
			for _, file := range under(dir, names) {
				s, err := load(cwd, file)
				switch own := len(pl.globs) == 1 && !strings.Contains(filepath.Base(glob), "*"); {
				case err != nil && own && filepath.Ext(glob) == ".json":
					return nil, nil, err
				case err != nil || seen[s.Plan.Path]:
					continue
				case hasWork(s.Plan) || len(s.Plan.Items) == 0 && (s.unread || meant(s.Plan, own)):
					open = append(open, s)
				case len(s.Plan.Items) > 0:
					rest = append(rest, s)
				case len(empty) == 0 && !strings.Contains(filepath.Base(glob), "*"):
					empty = []Source{s}
				case filepath.Ext(file) == ".md" && !strings.EqualFold(filepath.Base(file), "readme.md"):
					prose = append(prose, s)
				}
				seen[s.Plan.Path] = true
				for _, name := range append([]string{s.Plan.Files.Prompt, s.Plan.Files.Progress}, s.Plan.Files.Context...) {
					documents[name] = len(s.Plan.Items) > 0
				}
			}
		}
		open = slices.DeleteFunc(open, func(s Source) bool { return documents[s.Plan.Path] })
		if len(found) > 0 || pl.loose && len(finished) == 1 {
			passed = append(passed, slices.DeleteFunc(open, func(s Source) bool { return !hasWork(s.Plan) })...)
		} else if found = open; len(finished) == 0 {
			finished = rest
		}
	}
	for _, plans := range [][]Source{found, finished, empty} {
		if len(plans) > 0 {
			return plans, passed, nil
		}
	}
	return nil, prose, nil
}

func hasWork(p *plan.Plan) bool {
	unchecked := slices.ContainsFunc(p.Checks, func(c plan.Check) bool { return !c.Done && len(c.Commands) > 0 })
	return p.Status.Phase != plan.Finished &&
		(unchecked || p.Status.Phase == plan.InProgress || p.Status.Phase == plan.Stuck ||
			slices.ContainsFunc(p.Items, func(item plan.Item) bool { return !item.State.Settled() }))
}

// meant reports whether a file with no items is a broken plan, and not just prose
// or some other data. own says that its path is only ever that of a plan.
func meant(p *plan.Plan, own bool) bool {
	switch p.Format {
	case "prd", "bundle":
		return own
	case "checklist", "cursor", "bmad-sprint":
		return true
	case "backlog": // a folder with no task is only empty
		return !strings.Contains(p.Err().Error(), "has no items")
	}
	// A tracker's file is broken if it has a bad line or names other work, and else only empty.
	tracker, _, _ := strings.Cut(p.Path, "/")
	if tracker == "tasks.yaml" || tracker == "tasks.yml" { // other tools use the name too, for valid YAML
		return p.Err() != nil && strings.Contains(p.Err().Error(), "invalid YAML")
	}
	return slices.Contains([]string{".taskmaster", ".beads", ".ralphy"}, tracker) &&
		slices.ContainsFunc(p.Problems, func(pr plan.Problem) bool { return pr.Line > 0 || len(pr.LeftOut) > 0 })
}

func under(dir string, names []string) []string {
	for i, name := range names {
		names[i] = filepath.Join(dir, name)
	}
	return names
}
