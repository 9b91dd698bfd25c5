package format

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"ralph/internal/format/bundle"
	"ralph/internal/format/epic"
	"ralph/internal/format/prd"
	"ralph/internal/git"
)

// ErrNoPlan is wrapped by the error of a Find that found nothing.
var ErrNoPlan = errors.New("no plan found")

var errNotRegular = errors.New("not a regular file: save the plan in one, since ralph writes to it")

// An AmbiguousError lists the plans that could be meant.
type AmbiguousError struct {
	Paths []string // from the folder given to Find
}

func (e *AmbiguousError) Error() string {
	return "several plans could be meant, so name one: " + strings.Join(e.Paths, ", ")
}

// Find reads and lints the plan that arg names: a file, a plan's prompt with or
// without "@", a folder to search, or an epic's slug or id. With "" it searches
// cwd. A plan that is found but broken comes back with Problems and a nil error.
func Find(cwd, arg string) (Source, error) {
	cwd, err := filepath.Abs(cwd)
	if err != nil {
		return Source{}, fmt.Errorf("find the plan: %w", err)
	}
	s := shelf{}
	files := s.resolve(cwd, arg)
	switch {
	case len(files) == 1:
		source, err := s.load(cwd, files[0])
		if err == nil {
			source.Plan.Lint()
		}
		return source, err
	case len(files) > 1:
		for i, file := range files {
			files[i] = relative(cwd, file)
		}
		return Source{}, &AmbiguousError{files}
	case arg == "":
		return Source{}, fmt.Errorf("%w here: name one, or make one with `ralph init` or `ralph plan GOAL`", ErrNoPlan)
	}
	return Source{}, fmt.Errorf("%w at %q: name a plan's file, its folder or an epic", ErrNoPlan, arg)
}

// resolve returns the absolute paths of the plans that arg could mean.
func (s shelf) resolve(cwd, arg string) []string {
	if arg == "" {
		if items := enclosingBundle(cwd); items != "" {
			return []string{items}
		}
		return s.search(cwd, places)
	}
	for _, name := range []string{arg, strings.TrimPrefix(arg, "@")} { // @fix_plan.md is a file's own name
		if !filepath.IsAbs(name) {
			name = filepath.Join(cwd, name)
		}
		info, err := os.Stat(name)
		switch {
		case errors.Is(err, fs.ErrNotExist):
		case err == nil && info.IsDir():
			if files := s.search(name, slices.Concat(places, placesInFolder)); len(files) > 0 {
				return files
			}
		default:
			return []string{planBeside(filepath.Clean(name))}
		}
	}
	return under(cwd, epic.Locate(os.DirFS(cwd), arg))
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

func exists(name string) bool {
	_, err := os.Stat(name)
	return err == nil
}
