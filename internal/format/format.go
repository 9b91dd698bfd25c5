// Package format finds the user's plan, tells its format from its content, and
// reads it. The formats themselves are the packages below it.
package format

import (
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"ralph/internal/format/bundle"
	"ralph/internal/format/checklist"
	"ralph/internal/format/epic"
	"ralph/internal/format/markdown"
	"ralph/internal/format/prd"
	"ralph/internal/format/tasks"
	"ralph/internal/plan"
)

// A Source is a plan, and what it takes to read it again and to edit it.
type Source struct {
	Workdir string // absolute
	Format  plan.Format
	Plan    *plan.Plan
}

// Named returns the format that a Plan.Format names.
func Named(name string) plan.Format {
	return map[string]plan.Format{
		"bundle": bundle.Format{}, "prd": prd.Format{}, "epic": epic.Format{}, "checklist": checklist.Format{}, "tasks": tasks.Format{},
	}[name]
}

// parse reads a file in the format of its content, asking the most particular
// first. The name only decides, for a file that is no plan at all, which format
// says what is wrong with it.
func parse(workdir, name string, f markdown.File) Source {
	siblings := os.DirFS(workdir)
	as := func(format plan.Format) Source { return Source{workdir, format, format.Parse(name, f.Data, siblings)} }
	switch {
	case bundle.Recognize(name, f.Data):
		return as(bundle.Format{})
	case prd.Recognize(name, f.Data):
		return as(prd.Format{})
	case epic.Recognize(f):
		return Source{workdir, epic.Format{}, epic.Read(name, f, siblings)}
	case checklist.Recognize(f):
		return Source{workdir, checklist.Format{}, checklist.Read(name, f)}
	}
	switch list := tasks.Read(name, f); {
	case len(list.Items) > 0 || !strings.EqualFold(path.Ext(name), ".json"):
		return Source{workdir, tasks.Format{}, list}
	case path.Base(name) == bundle.Items:
		return as(bundle.Format{})
	}
	return as(prd.Format{})
}

// A shelf holds the files that one search has opened, by absolute path, so that
// the one it settles on is not parsed again.
type shelf map[string]opened

type opened struct {
	markdown.File
	size int64
	err  error
}

func (s shelf) open(file string) opened {
	if _, ok := s[file]; !ok {
		data, size, err := read(file)
		s[file] = opened{markdown.NewFile(data), size, err}
	}
	return s[file]
}

// load reads and parses the plan at an absolute path.
func (s shelf) load(cwd, file string) (Source, error) {
	workdir := cwd
	if dir := filepath.Dir(file); filepath.Base(dir) == bundle.Dir {
		workdir = filepath.Dir(dir)
	}
	// Git holds a link's text, not its file: the plan is the file that it leads to.
	name, f := relative(resolved(workdir), resolved(file)), s.open(file)
	if f.err != nil {
		return Source{}, f.err
	}
	source := parse(workdir, name, f.File)
	if unread := (&plan.Plan{Format: source.Plan.Format, Path: name}); unread.Oversized(f.size) {
		source.Plan = unread
	}
	return source, nil
}

// read returns a file's size, and its bytes unless it is too large for a plan.
func read(file string) (data []byte, size int64, err error) {
	info, err := os.Stat(file)
	switch {
	case err != nil:
	case !info.Mode().IsRegular():
		err = &fs.PathError{Op: "open", Path: file, Err: errNotRegular}
	case info.Size() > plan.MaxBytes:
		return nil, info.Size(), nil
	default:
		data, err = os.ReadFile(file)
	}
	if err != nil {
		return nil, 0, fmt.Errorf("read the plan: %w", err)
	}
	return data, int64(len(data)), nil
}

// relative returns file's slash-separated path from dir, however links spell the two.
func relative(dir, file string) string {
	name, _ := filepath.Rel(dir, file) // both are absolute
	if !filepath.IsLocal(name) {
		name, _ = filepath.Rel(resolved(dir), filepath.Join(resolved(filepath.Dir(file)), filepath.Base(file)))
	}
	return filepath.ToSlash(name)
}

func resolved(dir string) string {
	if target, err := filepath.EvalSymlinks(dir); err == nil {
		return target
	}
	return dir
}
