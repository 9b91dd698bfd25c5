// Package gsd is the format of a GSD plan: <task> elements in Markdown. GSD marks
// no task, and takes a plan for done once a summary lies beside it.
package gsd

import (
	"cmp"
	"fmt"
	"io/fs"
	"path"
	"strconv"
	"strings"

	"ralph/internal/format/markdown"
	"ralph/internal/format/tasks"
	"ralph/internal/plan"
	"ralph/internal/text"
)

// Format reads and edits one plan.
type Format struct{}

var (
	opening   = text.Pattern(`(?m)(?:^|</task>|^[ \t]*<tasks>)([ \t]*<task(?:\s[^>]*)?>)`)
	attribute = text.Pattern(` status="([^"]*)"`)
	noTasks   = text.Pattern(`(?m)^[ \t]*(<tasks>)\s*</tasks>`)
	number    = text.Pattern(`^Task [\w.]+[:.] *`)
)

// A task is one element.
type task struct {
	markdown.Span
	tag    string
	status markdown.Span // its attribute, or where that goes
}

func findTasks(d *markdown.Doc) (tasks []task) {
	all := d.Text(markdown.Span{End: d.Len()})
	var found [][]int
	for _, m := range opening().FindAllStringSubmatchIndex(all, -1) {
		found = append(found, m[2:])
	}
	for i, m := range found {
		t := task{Span: markdown.Span{Start: m[0], End: len(all)}, tag: all[m[0]:m[1]], status: markdown.Span{Start: m[1] - 1, End: m[1] - 1}}
		if i+1 < len(found) {
			t.End = found[i+1][0]
		}
		if end := strings.LastIndex(d.Text(t.Span), "</task>"); end >= 0 {
			t.End = t.Start + end + len("</task>")
		}
		if a := attribute().FindStringIndex(t.tag); a != nil {
			t.status = markdown.Span{Start: m[0] + a[0], End: m[0] + a[1]}
		}
		tasks = append(tasks, t)
	}
	return tasks
}

// Recognize reports whether a file has tasks as elements, and not as an example in a fence.
func Recognize(f markdown.File) bool {
	d, err := f.Doc()
	if err != nil {
		return false
	}
	tasks, phased := findTasks(d), d.Front.Value("phase") != ""
	if len(tasks) == 0 {
		return phased && noTasks().MatchString(d.Text(d.Body().Span))
	}
	start, isTask := tasks[0].Start, false
	markdown.Walk(d.Body().Blocks, func(b *markdown.Block) bool {
		if b.Holds(start) {
			isTask = b.Kind != markdown.Code || phased
		}
		return b.Holds(start)
	})
	return isTask && !strings.HasSuffix(d.Text(markdown.Span{End: start}), "</task>") // nothing closes before the first
}

// element returns what the first element of a name holds.
func element(s, name string) string {
	_, s, _ = strings.Cut(s, "<"+name+">")
	s, _, _ = strings.Cut(s, "</"+name+">")
	return strings.TrimSpace(s)
}

func summaryOf(name string) string {
	return strings.TrimSuffix(strings.TrimSuffix(name, path.Ext(name)), "PLAN") + "SUMMARY.md"
}

// state lets a task's own status overrule the summary, so that one can be reopened.
func (t task) state(summarized bool) plan.State {
	switch status := attribute().FindStringSubmatch(t.tag); {
	case status == nil && summarized, status != nil && (status[1] == "done" || strings.HasPrefix(status[1], "complete")):
		return plan.Done
	case strings.Contains(t.tag, `"checkpoint`):
		return plan.Manual
	}
	return plan.Open
}

func summarized(workdir fs.FS, name string) bool {
	_, err := fs.Stat(workdir, summaryOf(name))
	return err == nil
}

// Parse implements plan.Format.
func (Format) Parse(name string, data []byte, workdir fs.FS) *plan.Plan {
	p := &plan.Plan{Format: "gsd", Path: name, Policy: plan.Policy{Ordered: true}}
	defer p.Finish()
	d, err := markdown.Parse(data)
	if err != nil {
		p.Errorf(0, "%v", err)
		return p
	}
	p.Title = strings.TrimSpace(d.Front.Value("phase") + " " + d.Front.Value("plan"))
	p.Objective = element(d.Text(d.Body().Span), "objective")
	p.Files.Items = []string{summaryOf(name)}
	p.AddContext(workdir, "*CONTEXT.md", "*RESEARCH.md", "../../PROJECT.md", "../../REQUIREMENTS.md")
	p.FindPrompt(workdir)
	var spans []markdown.Span
	var manual []string
	over := summarized(workdir, name)
	for i, t := range findTasks(d) {
		body := d.Text(markdown.Span{Start: t.Start + len(t.tag), End: t.End})
		item := plan.Item{
			ID: strconv.Itoa(i + 1), State: t.state(over), Line: d.Line(t.Start), Digest: d.Digest(t.Span, []markdown.Span{t.status}),
			Body: strings.TrimSpace(strings.TrimSuffix(body, "</task>")),
		}
		item.Title = text.OneLine(cmp.Or(unescape(number().ReplaceAllString(element(body, "name"), "")), element(body, "what-built"), item.Body), markdown.MaxTitle)
		for line := range strings.Lines(element(body, "acceptance_criteria") + "\n" + element(body, "done")) {
			if line = strings.Trim(line, "- \t\n"); line != "" {
				item.Criteria = append(item.Criteria, line)
			}
		}
		if item.State == plan.Manual {
			manual = append(manual, fmt.Sprintf("%q (line %d)", item.Title, item.Line))
		}
		p.Items, spans = append(p.Items, item), append(spans, t.Span)
	}
	p.Frame = d.Digest(markdown.Span{End: d.Len()}, spans)
	if len(spans) > 0 {
		tasks.DoubtStatus(p, d, spans[0])
	}
	p.Omit(0, manual, "a checkpoint is for a person")
	if !over {
		d.AccountOutside(p, spans, "if it is work, move it into a task")
	}
	return p
}

// Apply implements plan.Format. It writes no summary.
func (Format) Apply(data []byte, edits ...plan.Edit) ([]byte, error) {
	return apply(data, false, edits)
}

func apply(data []byte, summarized bool, edits []plan.Edit) ([]byte, error) {
	d, err := markdown.Parse(data)
	if err != nil {
		return nil, err
	}
	tasks := findTasks(d)
	if item, ok := plan.Addition(edits); ok {
		return add(d, tasks, summarized, item)
	}
	for i, done := range plan.Flips(edits) {
		t, err := markdown.At(tasks, i)
		if err != nil {
			return nil, err
		}
		if done != (t.state(summarized) == plan.Done) {
			d.Replace(t.status, map[bool]string{true: ` status="done"`, false: ` status="pending"`}[done])
		}
	}
	return d.Bytes()
}

// ApplyAll implements plan.MultiFile. With the last task it writes the summary.
func (f Format) ApplyAll(name string, workdir fs.FS, edits ...plan.Edit) (map[string][]byte, error) {
	data, err := fs.ReadFile(workdir, name)
	if err == nil {
		data, err = apply(data, summarized(workdir, name), edits)
	}
	if err != nil {
		return nil, fmt.Errorf("edit the plan: %w", err)
	}
	changed, p := map[string][]byte{name: data}, f.Parse(name, data, workdir)
	summary := "# Summary of " + path.Base(name) + "\n\nThese tasks are done:\n\n"
	for _, item := range p.Items {
		if item.State != plan.Done { // with a summary, a checkpoint would count as passed
			return changed, nil
		}
		summary += "- " + item.Title + "\n"
	}
	if !summarized(workdir, name) {
		changed[summaryOf(name)] = []byte(summary)
	}
	return changed, nil
}
