package format

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"ralph/internal/format/bundle"
	"ralph/internal/format/epic"
	"ralph/internal/format/prd"
	"ralph/internal/git"
	"ralph/internal/plan"
	"ralph/internal/text"
)

// ErrNoPlan is wrapped by the error of a Find that found nothing.
var ErrNoPlan = errors.New("no plan found")

var errNotRegular = errors.New("not a regular file: save the plan in one, since ralph writes to it")

// An AmbiguousError lists the plans that could be meant.
type AmbiguousError struct {
	Paths    []string // from the folder given to Find
	Finished bool     // all of them are
}

func (e *AmbiguousError) Error() string {
	if e.Finished {
		return "every plan here is finished, so add a task or name one: " + strings.Join(e.Paths, ", ")
	}
	return "several plans could be meant, so name one: " + strings.Join(e.Paths, ", ")
}

// Find reads and lints the plan that arg names: a file, a plan's prompt with or
// without "@", a folder to search, an epic's slug or id, or a spec's name. With "" it searches
// cwd. A plan that is found but broken comes back with Problems and a nil error.
func Find(cwd, arg string) (Source, error) {
	cwd, err := filepath.Abs(cwd)
	if err != nil {
		return Source{}, fmt.Errorf("find the plan: %w", err)
	}
	found, passed, err := resolve(cwd, arg)
	paths := func(sources []Source) (paths []string) {
		for _, s := range sources {
			paths = append(paths, relative(cwd, filepath.Join(s.Workdir, s.Plan.Path)))
		}
		return paths
	}
	switch {
	case err != nil:
		return Source{}, err
	case len(found) == 1:
		found[0].Plan.Omit(0, paths(passed), "another plan with open work: to run one, name it")
		found[0].Plan.Lint()
		return found[0], nil
	case len(found) > 1:
		open := slices.ContainsFunc(found, func(s Source) bool { return hasWork(s.Plan) || len(s.Plan.Items) == 0 })
		return Source{}, &AmbiguousError{Paths: paths(found), Finished: !open}
	case len(passed) > 0:
		return Source{}, fmt.Errorf("%w in %s: no box, and no heading such as \"Task 1\". Make a plan from such a text with `ralph plan --from %s`",
			ErrNoPlan, text.Few(paths(passed), 3), paths(passed)[0])
	case arg == "":
		return Source{}, fmt.Errorf("%w here: name one, or make one with `ralph init` or `ralph plan GOAL`", ErrNoPlan)
	}
	return Source{}, fmt.Errorf("%w at %q: name a plan's file, its folder or an epic", ErrNoPlan, arg)
}

// resolve returns the plans that arg could mean, and those with open work that a search passed over.
func resolve(cwd, arg string) (found, passed []Source, err error) {
	loadAll := func(files ...string) (all []Source, err error) {
		all = make([]Source, len(files))
		for i := 0; i < len(files) && err == nil; i++ {
			all[i], err = load(cwd, files[i])
		}
		return all, err
	}
	if arg == "" {
		if items := enclosingBundle(cwd); items != "" {
			if found, err = loadAll(items); err == nil {
				found = unlessSuperseded(cwd, found[0])
			}
			return found, nil, err
		}
		return search(cwd, cwd, places)
	}
	for _, name := range []string{arg, strings.TrimPrefix(arg, "@")} { // @fix_plan.md is a file's own name
		if !filepath.IsAbs(name) {
			name = filepath.Join(cwd, name)
		}
		info, err := os.Stat(name)
		switch {
		case errors.Is(err, fs.ErrNotExist):
		case err == nil && info.IsDir() && !isBacklog(name):
			if found, passed, err = search(cwd, name, slices.Concat(places, placesInFolder)); len(found) > 0 || err != nil {
				return found, passed, err
			}
		default:
			if found, err = loadAll(planBeside(filepath.Clean(name))); err == nil {
				found = prompted(cwd, found[0])
			}
			return found, nil, err
		}
	}
	if found, err = loadAll(under(cwd, epic.Locate(os.DirFS(cwd), arg))...); len(found) > 0 || !filepath.IsLocal(arg) {
		return found, nil, err
	}
	return search(cwd, cwd, []place{at(".kiro/specs/"+plan.Literal(arg)+"/tasks.md", "openspec/changes/"+plan.Literal(arg)+"/tasks.md")})
}

// enclosingBundle returns the nearest bundle from dir up to the root of its
// repository. Outside a repository, a bundle further up may be anyone's.
func enclosingBundle(dir string) string {
	if filepath.Base(dir) == bundle.Dir {
		dir = filepath.Dir(dir)
	}
	root, _, inRepo := git.Locate(dir)
	for ; ; dir = filepath.Dir(resolved(dir)) {
		if items := filepath.Join(dir, bundle.Dir, bundle.Items); exists(items) {
			return items
		}
		if !inRepo || resolved(dir) == root || dir == filepath.Dir(dir) {
			return ""
		}
	}
}

// unlessSuperseded returns the bundle b, or once that is finished, the open checklists
// in plans/. No other plan takes its place: the documents that a bundle was planned
// from keep their open boxes, and running one would do the same work again.
func unlessSuperseded(cwd string, b Source) []Source {
	if len(b.Plan.Items) == 0 || hasWork(b.Plan) {
		return []Source{b}
	}
	found, _, _ := search(cwd, cwd, []place{plansFolder}) // only a JSON file makes a search fail
	found = slices.DeleteFunc(found, func(s Source) bool { return s.Plan.Format != "checklist" || !hasWork(s.Plan) })
	if len(found) == 0 {
		return []Source{b}
	}
	return found
}

// planBeside returns the plan that file belongs to, if it is a plan's sibling, or else file.
func planBeside(file string) string {
	dir, base := filepath.Split(file)
	var owner string
	switch base {
	case "prompt.md", "plan.md", "progress.md", "loop.md":
		owner = bundle.Items
	case prd.Prompt, "progress.txt":
		owner = "prd.json"
	}
	if owner != "" && exists(dir+owner) && (filepath.Base(dir) == bundle.Dir || base != "plan.md") {
		return dir + owner
	}
	return file
}

// prompted returns the plans that use s as their prompt, if s is a prompt file with no items. Otherwise it returns s.
func prompted(cwd string, s Source) []Source {
	if len(s.Plan.Items) > 0 || !slices.Contains(plan.Prompts, path.Base(s.Plan.Path)) {
		return []Source{s}
	}
	dir := filepath.Dir(s.onDisk(s.Plan.Path))
	found, passed, _ := search(cwd, dir, slices.Concat(places, placesInFolder)) // with none, s says what it lacks
	for _, plans := range [][]Source{found, passed} {
		plans = slices.DeleteFunc(plans, func(other Source) bool {
			return other.Plan.Files.Prompt == "" || other.onDisk(other.Plan.Files.Prompt) != s.onDisk(s.Plan.Path)
		})
		if len(plans) > 0 {
			return plans
		}
	}
	return []Source{s}
}

func exists(name string) bool {
	_, err := os.Stat(name)
	return err == nil
}
