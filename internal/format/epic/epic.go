// Package epic is the format of an epic's tasks.md: boxes with a bold [ID],
// grouped in stories that carry the acceptance criteria.
package epic

import (
	"cmp"
	"io/fs"
	"path"
	"slices"
	"strings"

	"ralph/internal/format/markdown"
	"ralph/internal/plan"
	"ralph/internal/text"
)

// Format reads and edits an epic.
type Format struct{}

// Recognize reports whether a file is an epic, or was evidently meant as one.
func Recognize(f markdown.File) bool {
	d, err := f.Doc()
	return err == nil && recognize(d)
}

func recognize(d *markdown.Doc) bool {
	kind := strings.ToLower(d.Front.Value("type"))
	declared := kind == "tasks" || kind == "backlog" || d.Front.Value("epic_id") != ""
	if declared && slices.ContainsFunc(d.Body().Blocks, func(b *markdown.Block) bool { return len(tasksIn(d, b)) > 0 }) {
		return true
	}
	boxes, tasks := markdown.OuterBoxes(d.Body().Blocks...), findTasks(d)
	if len(tasks) == 0 {
		done := d.Named(6, "definition of done")
		return declared && len(markdown.Boxes(markdown.Outside(done, d.Body())...)) == 0
	}
	// In a plain list, a bold [P1] or [US2] is a tag, and a few boxes may cite a ticket.
	id := tasks[0].Label
	numbered := strings.Contains(id, "-") || strings.Contains(id[:len(id)-1], "0")
	return numbered && (len(boxes) < 2*len(tasks) || len(boxes) == len(tasks)+countChecks(d))
}

// countChecks counts the boxes that an epic has besides its tasks.
func countChecks(d *markdown.Doc) (n int) {
	for _, s := range d.Named(6, "definition of done", "acceptance criteria") {
		n += len(markdown.OuterBoxes(s.Blocks...))
	}
	return n
}

// findTasks returns the boxes that start with a bold [ID], outside any other that does.
func findTasks(d *markdown.Doc) []markdown.Unit { return tasksIn(d, d.Body().Blocks...) }

func tasksIn(d *markdown.Doc, blocks ...*markdown.Block) (tasks []markdown.Unit) {
	markdown.Walk(blocks, func(b *markdown.Block) bool {
		if !b.Box || !strings.HasPrefix(d.Text(b.Prose), "**[") && !strings.HasPrefix(d.Text(b.Prose), "[**") {
			return true
		}
		u := d.BoxUnit(b)
		if u.Label != "" {
			tasks = append(tasks, u)
		}
		return u.Label == ""
	})
	return tasks
}

// Parse implements plan.Format.
func (f Format) Parse(file string, data []byte, workdir fs.FS) *plan.Plan {
	return f.Read(file, markdown.NewFile(data), workdir)
}

// Read is Parse, for a file that may have been parsed already.
func (Format) Read(file string, f markdown.File, workdir fs.FS) *plan.Plan {
	p := &plan.Plan{Format: "epic", Path: file, Policy: plan.Policy{
		Ordered: true, Review: true, FastGates: true, StopOnGap: true, Subject: "{id}: {title}",
	}}
	defer p.Finish()
	d := markdown.Read(p, f, true)
	if d == nil {
		return p
	}
	tasks := findTasks(d)
	if len(tasks) == 0 {
		cause := "no box starts with a bold id"
		if d.TableLine() > 0 {
			cause = "a row of a table is not one"
		}
		p.Errorf(d.TableLine(), "the epic has no items: %s. Write each task as a line like `- [ ] **[CHK01-01]** Title`", cause)
		return p
	}
	stories := newStories(d, tasks)
	for i, fields := range d.AddItems(p, tasks, "status") {
		item := &p.Items[i]
		item.Title = cmp.Or(text.OneLine(summary(tasks[i].Line), markdown.MaxTitle), item.Title)
		readStatus(p, item, fields)
		stories.describe(item, tasks[i])
		item.Issue = cmp.Or(item.Issue, citedIssue(tasks[i].Title))
		// A task that names its dependencies, even as none, waits for those alone.
		if _, declares := markdown.FindField(fields, markdown.DependsOn); declares {
			item.Parallel = true
		}
	}
	p.Policy.Trailers = []string{"Epic: " + text.OneLine(epicID(d, file, tasks), 80)}
	p.Objective = d.Objective(tasks[0].Start)
	p.Frame = d.Frame(markdown.Spans(tasks))
	p.AddContext(workdir, markdown.Documents...)
	p.FindPrompt(workdir)
	stories.account(p, tasks)
	return p
}

// summary returns a task's title as a commit's subject wants it: without its tags, or the file named after it.
func summary(line markdown.Line) string {
	title := line.Title
	for _, tag := range line.Tags {
		title = strings.TrimSpace(strings.TrimPrefix(title, "["+tag+"]"))
	}
	if words, file, ok := strings.Cut(title, " — `"); ok && strings.HasSuffix(file, "`") {
		return words
	}
	return title
}

func epicID(d *markdown.Doc, file string, tasks []markdown.Unit) string {
	name, prefix := d.Front.Value("epic"), ""
	if len(tasks) > 0 && !markdown.IsID(name) {
		prefix = tasks[0].Label[:max(0, strings.LastIndexByte(tasks[0].Label, '-'))]
	}
	return cmp.Or(d.Front.Value("epic_id"), prefix, name, strings.Trim(path.Base(path.Dir(file)), "."), strings.TrimSuffix(path.Base(file), path.Ext(file)))
}

// citedIssue returns the issue that a task's line ends with or links to: "(#12)", "issue #12" or an address.
func citedIssue(title string) string {
	if title == markdown.AsCode(title) { // all of it is quoted
		return ""
	}
	previous := ""
	for word := range strings.FieldsSeq(strings.ReplaceAll(title, "](", " ")) {
		ref := strings.Trim(word, "()[]<>.,;")
		_, number, hash := strings.Cut(ref, "#")
		cited := hash && number != "" && strings.Trim(number, "0123456789") == "" &&
			(word[0] == '(' || slices.Contains([]string{"issue", "closes", "fixes", "resolves", "—", "-", "·"}, previous))
		if cited || strings.Contains(ref, "://") && strings.Contains(ref, "/issues/") {
			return ref
		}
		previous = strings.ToLower(strings.Trim(word, "(:"))
	}
	return ""
}
