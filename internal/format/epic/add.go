package epic

import (
	"cmp"
	"strings"

	"ralph/internal/format/markdown"
	"ralph/internal/plan"
	"ralph/internal/text"
)

// add plans a task after the last one. It is part of no story, and so is judged by no story's criteria.
func add(d *markdown.Doc, tasks []markdown.Unit, item plan.AddItem) {
	title := markdown.Literal(item.Title)
	if summary(markdown.Line{Title: title}) != title || citedIssue(title) != "" {
		title = markdown.AsCode(item.Title)
	}
	if len(tasks) == 0 {
		addFirst(d, title, item.Body)
		return
	}
	last := tasks[len(tasks)-1]
	var fields []string
	if status, ok := markdown.FindField(d.Fields(last.Blocks...), "status"); ok {
		fields = []string{"**Status:** " + respell(respell(d.Text(status.First), plan.Done), plan.Open)}
	}
	model, line := d.NextLine(tasks, tasks, title)
	stories := newStories(d, tasks)
	story := stories.find(markdown.Unit{Span: last.Span})
	if story == nil || storyLabel(story) == "" && len(stories.tell(story).criteria) == 0 {
		d.AddBox(last.Boxes[0], model, line, item.Body, fields...)
		return
	}
	d.Below(story.Span, "\n\n"+strings.Repeat("#", story.Level)+" Further tasks\n\n"+markdown.NewBox("- ", line, item.Body, fields...))
}

func addFirst(d *markdown.Doc, title, body string) {
	line := "**[" + cmp.Or(text.Slug(d.Front.Value("epic_id")), "T") + "-01]** " + title
	if lists := d.Named(3, "tasks", "stories"); len(lists) > 0 {
		d.StartList(lists[len(lists)-1], line, body)
		return
	}
	before := d.Len()
	if done := d.Named(2, "definition of done"); len(done) > 0 {
		before = done[0].Start
	}
	d.StartSection(before, "## Tasks", line, body)
}
