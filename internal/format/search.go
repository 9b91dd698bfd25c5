package format

import (
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"

	"ralph/internal/format/checklist"
	"ralph/internal/plan"
)

// anyTasks matches tasks.md and TASKS.md, once also where names ignore case.
const anyTasks = "[Tt][Aa][Ss][Kk][Ss].md"

// checklists is the place where that format says what is a plan.
const checklists = "plans/*.[mM][dD]"

// places are the globs of where plans are kept. The first with a plan in it wins.
var places = []string{
	".ralph/items.json", "plans/prd.json", "prd.json", "feature_list.json", "scripts/ralph/prd.json",
	checklists, "fix_plan.md", "@fix_plan.md", ".ralph/fix_plan.md", ".ralph/@fix_plan.md", "IMPLEMENTATION_PLAN.md", anyTasks,
	"docs/plans/*.md", "specs/*/" + anyTasks, "docs/work/*/" + anyTasks,
}

// placesInFolder are tried next in a folder that the user named.
var placesInFolder = []string{"items.json", "*.md", "*/" + anyTasks}

// search returns the absolute paths of the plans in the first place that has
// any. Markdown with no items is passed over, unless it has a plan's own name
// and nothing better turns up: then the user learns why it does not run.
func (s shelf) search(dir string, globs []string) []string {
	fsys := os.DirFS(dir)
	var empty []string
	for _, glob := range globs {
		names, _ := fs.Glob(fsys, glob) // only a bad pattern is an error
		files := under(dir, names)
		switch {
		case glob == checklists:
			files = slices.DeleteFunc(files, func(file string) bool {
				f := s.open(file)
				return f.err != nil || f.size <= plan.MaxBytes && !checklist.Candidate(f.File)
			})
		case path.Ext(glob) == ".md":
			if len(empty) == 0 && path.Base(glob) != "*.md" {
				empty = slices.Clone(files)
			}
			files = slices.DeleteFunc(files, func(file string) bool {
				source, err := s.load(dir, file)
				return err != nil || len(source.Plan.Items) == 0
			})
		}
		if len(files) > 0 {
			return files
		}
	}
	return empty
}

func under(dir string, names []string) []string {
	for i, name := range names {
		names[i] = filepath.Join(dir, name)
	}
	return names
}
