// Package format finds the user's plan, tells its format from its content, and
// reads it. The formats themselves are the packages below it.
package format

import (
	"bytes"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"ralph/internal/format/backlog"
	"ralph/internal/format/bmad"
	"ralph/internal/format/bundle"
	"ralph/internal/format/checklist"
	"ralph/internal/format/epic"
	"ralph/internal/format/gsd"
	"ralph/internal/format/jsonplan"
	"ralph/internal/format/markdown"
	"ralph/internal/format/prd"
	"ralph/internal/format/tasks"
	"ralph/internal/git"
	"ralph/internal/plan"
	"ralph/internal/text"
)

// A Source is a plan, and what it takes to read it again and to edit it.
type Source struct {
	Workdir string // absolute
	Format  plan.Format
	Plan    *plan.Plan

	unread bool // the file is too large, or is not text
}

// Named returns the format that a Plan.Format names.
func Named(name string) plan.Format {
	if tool, tag, _ := strings.Cut(name, ":"); tool == "taskmaster" {
		return jsonplan.TaskMaster(tag)
	}
	return map[string]plan.Format{
		"bundle": bundle.Format{}, "prd": prd.Format{}, "epic": epic.Format{}, "checklist": checklist.Format{}, "tasks": tasks.Format{},
		"kiro": tasks.Kiro, "openspec": tasks.OpenSpec, "plan-mode": tasks.PlanMode, "gsd-roadmap": tasks.Roadmap, "gsd": gsd.Format{},
		"bmad-story": bmad.Story{}, "bmad-sprint": bmad.Sprint{}, "backlog": backlog.Format{},
		"beads": jsonplan.Beads, "cursor": jsonplan.Cursor, "yaml": jsonplan.YAML, "jsonl": jsonplan.Lines,
	}[name]
}

// Patterns of a file's start.
var (
	jsonLines   = text.Pattern(`\A\x{FEFF}?\s*\{.*\}\s*\n\s*\{`)
	yamlList    = text.Pattern(`\A\x{FEFF}?(?:---\s*\n)?(?:(?:#.*|\w+:.*(?:\n +.*)*|\s*)\n)*?(?:tasks|todos|stories|items):\s*\n(?:\s*#.*\n)*\s*- \w+: `)
	frontmatter = text.Pattern(`(?s)\A\x{FEFF}?---\s*\n.*\n(?:---|\.\.\.)`)
)

// identify returns the format of a file, trying the most particular first. file is its absolute path, which
// decides between formats that look alike. For a file that is no plan, it picks the format that can best say why.
func identify(file string, f markdown.File) plan.Format {
	file = filepath.ToSlash(file)
	ext := strings.ToLower(path.Ext(file))
	in := func(dir string) bool { return strings.Contains(file, "/"+dir+"/") }
	switch lines := ext == ".jsonl" || jsonLines().Match(f.Data); {
	case lines && (in(".beads") || bytes.Contains(f.Data, []byte(`"issue_type"`))):
		return jsonplan.Beads
	case lines:
		return jsonplan.Lines
	case jsonplan.IsJSON(f.Data) && (in(".taskmaster") || jsonplan.IsTagged(f.Data)):
		dir := path.Dir(path.Dir(file))
		return jsonplan.TaskMaster(jsonplan.CurrentTag(os.DirFS(dir)))
	case bundle.Recognize(file, f.Data):
		return bundle.Format{}
	case prd.Recognize(f.Data):
		return prd.Format{}
	case (ext == ".yaml" || ext == ".yml") && bmad.IsSprint(f.Data):
		return bmad.Sprint{}
	case ext == ".yaml", ext == ".yml", yamlList().Match(f.Data[:min(len(f.Data), 4096)]) && !frontmatter().Match(f.Data):
		return jsonplan.YAML
	case jsonplan.HasTodos(f):
		return jsonplan.Cursor
	case backlog.Recognize(f):
		return backlog.Format{}
	case gsd.Recognize(f):
		return gsd.Format{}
	case in(".kiro/specs"):
		return tasks.Kiro
	case in("openspec/changes") && path.Base(file) == "tasks.md":
		return tasks.OpenSpec
	case in(".planning") && strings.HasSuffix(file, "ROADMAP.md"):
		return tasks.Roadmap
	case epic.Recognize(f):
		return epic.Format{}
	case tasks.IsStory(f):
		return bmad.Story{}
	case checklist.Recognize(f):
		return checklist.Format{}
	case in(".claude/plans") && tasks.PlanMode.HasSections(f):
		return tasks.PlanMode
	case ext != ".json" || len(tasks.Format{}.Read(file, f, nil).Items) > 0:
		return tasks.Format{}
	case path.Base(file) == bundle.Items:
		return bundle.Format{}
	}
	return prd.Format{}
}

// A reader is a Markdown format that can read a file which has been parsed already.
type reader interface {
	Read(name string, f markdown.File, workdir fs.FS) *plan.Plan
}

// disk opens the files beside a plan outside the repository, by their absolute paths.
type disk struct{}

func (disk) Open(name string) (fs.File, error) { return os.Open(name) }

// load reads and parses the plan at an absolute path.
func load(cwd, file string) (Source, error) {
	s := Source{Workdir: cwd}
	if dir := filepath.Dir(file); filepath.Base(dir) == bundle.Dir {
		s.Workdir = filepath.Dir(dir)
	}
	// Git holds a link's text, not its file: the plan is the file that it leads to.
	name, siblings := relative(resolved(s.Workdir), resolved(file)), os.DirFS(s.Workdir)
	if root, _, inRepo := git.Locate(s.Workdir); inRepo && !filepath.IsLocal(relative(root, resolved(file))) {
		name = filepath.ToSlash(resolved(file))
	}
	if isBacklog(file) {
		s.Format = backlog.Format{}
		s.Plan = s.Format.Parse(name, nil, siblings)
		return s, nil
	}
	data, size, err := read(file)
	if err != nil {
		return Source{}, err
	}
	f := markdown.NewFile(data)
	s.Format = identify(file, f)
	switch s.Format.(type) {
	case bmad.Sprint:
		if story := bmad.Next(siblings, name, data); story != "" {
			return load(cwd, filepath.Join(s.Workdir, story))
		}
	case tasks.Format, checklist.Format:
		if bmad.InSprint(siblings, name) {
			s.Format = bmad.Story{}
		}
	}
	if r, ok := s.Format.(reader); ok && path.IsAbs(name) {
		s.Plan = r.Read(name, f, disk{})
	} else if ok {
		s.Plan = r.Read(name, f, siblings)
	} else {
		s.Plan = s.Format.Parse(name, data, siblings)
	}
	if unread := (&plan.Plan{Format: s.Plan.Format, Path: name}); unread.Oversized(size) {
		s.Plan = unread
	}
	if len(s.Plan.Items) == 0 {
		_, err := f.Doc()
		s.unread = size > plan.MaxBytes || err != nil
	}
	return s, nil
}

// isBacklog reports whether a path is Backlog.md's folder of tasks.
func isBacklog(dir string) bool {
	files := backlog.Files(os.DirFS(dir), ".")
	if info, err := os.Stat(dir); err == nil && info.IsDir() && filepath.Base(dir) == "tasks" && len(files) == 0 {
		config, _, _ := read(filepath.Join(dir, "../config.yml")) // one that cannot be read tells nothing
		return bytes.Contains(config, []byte("project_name:"))
	}
	return filepath.Base(dir) == "tasks" && slices.ContainsFunc(files, func(name string) bool {
		data, _, _ := read(filepath.Join(dir, name)) // one that cannot be read tells nothing
		return backlog.Recognize(markdown.NewFile(data)) || bytes.Contains(data, []byte("\nstatus:")) && exists(filepath.Join(dir, "../config.yml"))
	})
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
