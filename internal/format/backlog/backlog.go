// Package backlog is the format of Backlog.md: a folder with a Markdown file for
// each task, whose frontmatter has its status and dependencies.
package backlog

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"
	"sync"

	"ralph/internal/format/jsonedit"
	"ralph/internal/format/markdown"
	"ralph/internal/plan"
	"ralph/internal/text"
)

// Format reads and edits a folder of tasks, or one task's file.
type Format struct {
	cache *sync.Map // the task last read from each file, by the file's name; may be nil
}

// Cached implements plan.Cacher.
func (Format) Cached() plan.Format { return Format{&sync.Map{}} }

// Recognize reports whether a file is one task.
func Recognize(f markdown.File) bool {
	d, err := f.Doc()
	if err != nil {
		return false
	}
	return !slices.ContainsFunc([]string{"id", "title", "status", "assignee", "created_date"}, func(key string) bool {
		return !strings.Contains(d.Text(d.Front.Span), "\n"+key+":")
	})
}

// A task is one file. One that load returns may be shared, and must not be edited.
type task struct {
	*markdown.Doc
	name  string
	data  []byte
	front jsonedit.Node
	own   plan.Item // what the file says without regard to other files
}

func (t task) get(key string) string { return strings.TrimSpace(t.front.Get(key).Text()) }

// bareAt matches an assignee such as @sam, which Backlog.md reads and YAML does not.
var bareAt = text.Pattern(`(?m)^((?:assignee|reporter):.*|\s*- )@`)

func readTask(name string, data []byte) (task, error) {
	d, err := markdown.Parse(data)
	if err != nil {
		return task{}, fmt.Errorf("%s: %w", name, err)
	}
	front := d.Text(d.Front.Span)
	for bareAt().MatchString(front) {
		front = bareAt().ReplaceAllString(front, "$1")
	}
	doc, err := jsonedit.ParseFrontmatter([]byte(front))
	if err != nil {
		return task{}, fmt.Errorf("%s: %w", name, err)
	}
	t := task{Doc: d, name: name, data: data, front: doc.Root()}
	t.own = t.ownItem()
	return t, nil
}

// read is readTask, but parses a file only if it has changed since the last time.
func (f Format) read(name string, data []byte) (task, error) {
	if f.cache == nil {
		return readTask(name, data)
	}
	if last, ok := f.cache.Load(name); ok && bytes.Equal(last.(task).data, data) {
		return last.(task), nil
	}
	t, err := readTask(name, bytes.Clone(data))
	if err == nil {
		f.cache.Store(name, t)
	}
	return t, err
}

// fileName matches the name of a task's file, and gives its id.
var fileName = text.Pattern(`^(\pL[\pL_-]*-\d+(?:\.\d+)*)(?: .*|-.*)?\.md$`)

// number returns an id without its prefix, as tasks name each other with or without one.
func number(id string) string { return strings.TrimLeft(id[strings.LastIndexByte(id, '-')+1:], "0") }

// Files returns the tasks' files in a folder, in the order of their numbers.
func Files(workdir fs.FS, dir string) (names []string) {
	entries, _ := fs.ReadDir(workdir, dir) // a folder that cannot be read has no tasks
	numbers := map[string][]string{}
	for _, e := range entries {
		if m := fileName().FindStringSubmatch(e.Name()); m != nil {
			name := path.Join(dir, e.Name())
			names, numbers[name] = append(names, name), strings.Split(number(m[1]), ".")
		}
	}
	slices.SortStableFunc(names, func(a, b string) int {
		return slices.CompareFunc(numbers[a], numbers[b], func(a, b string) int {
			return cmp.Or(len(a)-len(b), strings.Compare(a, b))
		})
	})
	return names
}

// putAway returns the files of the tasks that have left a folder, and keep their numbers.
func putAway(workdir fs.FS, dir string) []string {
	return slices.Concat(Files(workdir, path.Join(dir, "../completed")), Files(workdir, path.Join(dir, "../archive/tasks")))
}

func fileNumber(name string) string { return number(fileName().FindStringSubmatch(path.Base(name))[1]) }

// load reads a plan's tasks. data is nil for a folder.
func (f Format) load(name string, data []byte, workdir fs.FS) (tasks []task, err error) {
	if data != nil {
		t, err := f.read(name, data)
		return []task{t}, err
	}
	for _, file := range Files(workdir, name) {
		if data, err = fs.ReadFile(workdir, file); err != nil {
			return nil, err
		}
		t, err := f.read(file, data)
		if err != nil {
			return nil, err
		}
		tasks = append(tasks, t)
	}
	return tasks, nil
}

// columns are a project's statuses.
type columns struct {
	open, done string
	aside      []string // those after done, such as an icebox
}

// readColumns takes for done the first status that says so, else the last.
func readColumns(workdir fs.FS, dir string) columns {
	c := columns{open: "To Do", done: "Done"}
	for _, name := range []string{"../../backlog.config.yml", "../config.yaml", "../config.yml"} {
		data, _ := fs.ReadFile(workdir, path.Join(dir, name)) // without one, the defaults hold
		config, err := jsonedit.ParseYAML(data)
		if err != nil {
			continue
		}
		c.open = cmp.Or(config.Root().Get("default_status").Text(), c.open)
		past := false
		for node := range config.Root().Get("statuses").Elements() {
			switch status := node.Text(); {
			case dropped().MatchString(status), blocked().MatchString(status):
			case past:
				c.aside = append(c.aside, status)
			default:
				c.done, past = status, finished().MatchString(status)
			}
		}
	}
	return c
}

var (
	finished = text.Pattern(`(?i)^\PL*(done|completed?)\b`)
	dropped  = text.Pattern(`(?i)^\PL*(won.?t|cancel|rejected|abandoned|obsolete|archived)`)
	blocked  = text.Pattern(`(?i)^\PL*(blocked|on hold)`)
)

func (t task) state(c columns) plan.State {
	switch status := t.get("status"); {
	case strings.EqualFold(status, c.done), finished().MatchString(status):
		return plan.Done
	case dropped().MatchString(status), slices.Contains(c.aside, status):
		return plan.Skipped
	case blocked().MatchString(status):
		return plan.Blocked
	}
	return plan.Open
}

var statusLine = text.Pattern(`\nstatus:[ \t]*["']?((?:[^"'#\n]*[^"'#\s])?)`)

// status returns where the value of the task's status stands, inside any quotes.
func (t task) status() (markdown.Span, error) {
	m := statusLine().FindStringSubmatchIndex(t.Text(t.Front.Span))
	if m == nil || m[2] == m[3] {
		return markdown.Span{}, fmt.Errorf("%s has no status: give it a line such as `status: To Do`", t.name)
	}
	return markdown.Span{Start: m[2], End: m[3]}, nil
}

// Parse implements plan.Format.
func (f Format) Parse(name string, data []byte, workdir fs.FS) *plan.Plan {
	p := &plan.Plan{Format: "backlog", Path: name, Title: "backlog", Policy: plan.Policy{Subject: "{id} - {title}"}}
	defer p.Finish()
	tasks, err := f.load(name, data, workdir)
	if err != nil {
		p.Errorf(0, "%v", err)
		return p
	}
	dir := name
	if data != nil {
		dir, p.Title = path.Dir(name), text.OneLine(tasks[0].get("title"), markdown.MaxTitle)
	}
	c := readColumns(workdir, dir)
	ids := map[string]string{}
	for _, file := range putAway(workdir, dir) {
		ids[fileNumber(file)] = ""
	}
	for _, t := range tasks {
		ids[number(t.get("id"))] = t.get("id")
	}
	var parents [][]string
	var unticked, aside []string
	for _, t := range tasks {
		item := t.item(p, c, ids)
		if item.State == plan.Skipped && slices.Contains(c.aside, t.get("status")) {
			aside = append(aside, item.ID+" ("+t.get("status")+")")
		}
		if item.State == plan.Done && !markdown.AllTicked(markdown.Boxes(t.Body().Blocks...)) {
			unticked = append(unticked, "the open boxes of "+item.ID)
		}
		p.Items, parents = append(p.Items, item), append(parents, []string{ids[number(t.get("parent_task_id"))]})
		if data == nil {
			p.Files.Items = append(p.Files.Items, t.name)
		}
	}
	p.Omit(0, unticked, "the task is done: to run them, reopen it")
	p.Omit(0, aside, fmt.Sprintf("its status comes after %q: to run it, set it to %q", c.done, c.open))
	if data == nil {
		others, _ := fs.Glob(workdir, plan.Literal(dir)+"/*.md") // the pattern is valid
		p.Omit(0, slices.DeleteFunc(others, func(file string) bool {
			return fileName().MatchString(path.Base(file)) || strings.EqualFold(path.Base(file), "readme.md")
		}), "this file is not named as a task is, like `task-7 - Title.md`")
		below, _ := fs.Glob(workdir, plan.Literal(dir)+"/*/*.md")
		p.Omit(0, below, "it is in a subfolder: to run it, move it up")
	}
	p.FindPrompt(workdir)
	p.DropUnknownDependencies()
	p.Nest(parents)
	return p
}

// item returns the task as an item. ids has the id for each number, or "" for a task that has been put away.
func (t task) item(p *plan.Plan, c columns, ids map[string]string) plan.Item {
	item := t.own
	item.State, item.Criteria = t.state(c), slices.Clone(item.Criteria)
	for need := range t.front.Get("dependencies").Elements() {
		if id, known := ids[number(need.Text())]; id != "" || !known {
			item.DependsOn = append(item.DependsOn, cmp.Or(id, need.Text()))
		}
	}
	if _, err := t.status(); err != nil {
		p.Errorf(0, "%v", err)
	}
	return item
}

// ownItem returns the task as an item, without its state and dependencies.
func (t task) ownItem() plan.Item {
	item := plan.Item{
		ID: t.get("id"), Title: text.OneLine(cmp.Or(t.get("title"), t.get("id"), t.name), markdown.MaxTitle),
		Body:     strings.TrimSpace(t.Text(t.Body().Span)),
		Priority: -slices.Index([]string{"low", "medium", "high"}, strings.ToLower(t.get("priority"))),
	}
	boxes := markdown.Boxes(t.Body().Blocks...)
	for _, box := range boxes {
		item.Criteria = append(item.Criteria, markdown.Inline(t.Text(box.Prose)))
	}
	// Backlog.md's own commands, which an agent may use, write the frontmatter afresh and add notes.
	holes := markdown.Marks(boxes)
	for _, s := range t.Named(2, "implementation plan", "implementation notes", "final summary", "comments") {
		holes = append(holes, s.Span)
	}
	item.Digest = item.Title + t.Digest(t.Body().Span, holes)
	return item
}

// Apply implements plan.Format. The word for done is in another file, so only ApplyAll can serve.
func (Format) Apply([]byte, ...plan.Edit) ([]byte, error) {
	return nil, errors.New("edit the plan: its tasks are edited together with their folder")
}

// ApplyAll implements plan.MultiFile.
func (f Format) ApplyAll(name string, workdir fs.FS, edits ...plan.Edit) (map[string][]byte, error) {
	dir := path.Dir(name)
	data, err := fs.ReadFile(workdir, name)
	if err != nil {
		dir, data = name, nil
	}
	tasks, err := f.load(name, data, workdir)
	if err != nil {
		return nil, fmt.Errorf("edit the plan: %w", err)
	}
	c := readColumns(workdir, dir)
	if item, ok := plan.Addition(edits); ok && data != nil {
		return nil, fmt.Errorf("it is one task's file: name its folder, %s, as the plan", dir)
	} else if ok {
		return add(workdir, dir, tasks, c, item)
	}
	changed := map[string][]byte{}
	for i, isDone := range plan.Flips(edits) {
		t, err := markdown.At(tasks, i)
		if err != nil {
			return nil, err
		}
		if isDone == (t.state(c) == plan.Done) {
			continue
		}
		if t, err = readTask(t.name, t.data); err != nil { // a copy to edit
			return nil, err
		}
		status, err := t.status()
		if err != nil {
			return nil, err
		}
		t.Replace(status, map[bool]string{true: c.done, false: c.open}[isDone])
		t.Tick(isDone, markdown.Boxes(t.Body().Blocks...)...)
		if changed[t.name], err = t.Bytes(); err != nil {
			return nil, err
		}
	}
	return changed, nil
}
