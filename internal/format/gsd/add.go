package gsd

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"ralph/internal/format/markdown"
	"ralph/internal/plan"
	"ralph/internal/text"
)

// markup matches the start of a tag, and what would be taken for an escaped one.
var markup = text.Pattern(`<[\pL/!]|&(?:lt|amp);`)

func escape(s string) string {
	return markup().ReplaceAllStringFunc(s, strings.NewReplacer("<", "&lt;", "&", "&amp;").Replace)
}

func unescape(s string) string { return strings.NewReplacer("&lt;", "<", "&amp;", "&").Replace(s) }

// add puts a task after the last one. If the plan has a summary, the task is marked pending, or it would count as done.
func add(d *markdown.Doc, tasks []task, summarized bool, item plan.AddItem) ([]byte, error) {
	var at int
	margin, before, after := "", "\n\n", ""
	if len(tasks) > 0 {
		last := tasks[len(tasks)-1]
		at, margin = last.End, last.tag[:strings.IndexByte(last.tag, '<')]
	} else if m := noTasks().FindStringSubmatchIndex(d.Text(markdown.Span{End: d.Len()})); m != nil {
		at = m[3]
	} else {
		return nil, errors.New("it has no place for a task: give it an empty <tasks></tasks>")
	}
	if inline := strings.HasPrefix(d.Text(markdown.Span{Start: at, End: d.Len()}), "<"); inline && len(tasks) > 0 {
		before = ""
	} else if inline {
		after = "\n"
	}
	status := ""
	if summarized {
		status = ` status="pending"`
	}
	d.Insert(at, before+fmt.Sprintf("%[1]s<task type=\"auto\"%[2]s>\n%[1]s  <name>Task %[3]d: %[4]s</name>\n%[1]s  <action>%[5]s</action>\n%[1]s</task>%[6]s",
		margin, status, len(tasks)+1, escape(item.Title), escape(cmp.Or(item.Body, item.Title)), after))
	return d.Bytes()
}
