package tasks

import "ralph/internal/format/markdown"

// A Format is a dialect of task lists. The zero Format reads any, and is the
// format of last resort: it says what a file with no items lacks.
type Format struct {
	Name  string
	Items Items
}

// Items says what an item is.
type Items int

// The kinds of item.
const (
	ByShape  Items = iota // a section or a box, as the file's shape says
	Boxes                 // a box, whatever the headings are called
	Phases                // as ByShape, but a phase is an item also where its boxes are work
	Sections              // a section, where any is numbered
)

// The dialects.
var (
	Kiro     = Format{Name: "kiro"}
	OpenSpec = Format{Name: "openspec", Items: Boxes}
	PlanMode = Format{Name: "plan-mode", Items: Phases}
	Roadmap  = Format{Name: "gsd-roadmap", Items: Sections}
	Story    = Format{Name: "bmad-story"}
)

// storyTasks is the name of the section that holds the items of a story.
const storyTasks = "tasks subtasks"

// IsStory reports whether a file is a BMAD story.
func IsStory(f markdown.File) bool {
	d, err := f.Doc()
	return err == nil && len(d.Named(3, storyTasks)) > 0
}

// HasSections reports whether a file's items would be sections.
func (f Format) HasSections(file markdown.File) bool {
	d, err := file.Doc()
	return err == nil && !f.layout(d).boxed
}
