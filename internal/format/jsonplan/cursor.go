package jsonplan

import (
	"strings"

	"ralph/internal/format/markdown"
	"ralph/internal/plan"
	"ralph/internal/text"
)

var todos = text.Pattern(`(?m)^\s*todos:\s*(\n(\s*#.*\n)*\s*-|\[\s*\{)`)

// HasTodos reports whether a Markdown file lists its items in its frontmatter, as Cursor does.
func HasTodos(f markdown.File) bool {
	d, err := f.Doc()
	return err == nil && todos().MatchString(d.Text(d.Front.Span))
}

// readBody reads the Markdown below the frontmatter, which says how the items are to be done.
func readBody(f *file, p *plan.Plan) {
	d, err := markdown.Parse(f.data)
	if err != nil {
		p.Errorf(0, "%v", err)
		return
	}
	p.Objective = strings.TrimSpace(p.Objective + "\n\n" + d.Objective(d.Len()))
	p.Frame += d.Digest(d.Body().Span, nil)
	d.AccountOutside(p, nil, "if it is work, add it to the todos")
}
