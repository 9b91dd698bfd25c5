// Package bundle is the format of .ralph/items.json, with plan.md, prompt.md,
// progress.md and loop.md beside it.
package bundle

import (
	"cmp"
	"io/fs"
	"path"
	"slices"
	"strings"

	"ralph/internal/format/jsonplan"
	"ralph/internal/plan"
	"ralph/internal/text"
)

// The bundle's folder, and its plan file in it.
const (
	Dir   = ".ralph"
	Items = "items.json"
)

// Format is a plan.Format.
type Format struct {
	// Scoped asks for ids and allowed paths also where the contract does not.
	Scoped bool

	cache *jsonplan.Cache
}

// Cached implements plan.Cacher.
func (f Format) Cached() plan.Format {
	f.cache = &jsonplan.Cache{}
	return f
}

// Recognize reports whether a file is a bundle's items. Its place decides only
// where its content fits a prd as well.
func Recognize(name string, data []byte) bool {
	if !jsonplan.IsJSON(data) {
		return false
	}
	shape := jsonplan.ShapeOf(data)
	if shape.List != "" && shape.List != "items" {
		return false
	}
	return shape.Contract || path.Base(name) == Items || shape.List == "items" && !shape.Acceptance
}

// Parse implements plan.Format.
func (f Format) Parse(name string, data []byte, workdir fs.FS) *plan.Plan {
	p := &plan.Plan{Format: "bundle", Path: name}
	hasIDs := f.cache.Read(p, data)

	sibling := func(base string) string { return path.Join(path.Dir(name), base) }
	p.Files.Prompt = jsonplan.Existing(workdir, sibling("prompt.md"))
	p.Files.Progress, p.Files.Loop = sibling("progress.md"), sibling("loop.md")
	if path.Base(path.Dir(name)) != Dir { // no tool looks for one elsewhere
		p.Files.Loop = jsonplan.Existing(workdir, p.Files.Loop)
	}
	if overview := jsonplan.Existing(workdir, sibling("plan.md")); overview != "" {
		p.Files.Context = slices.Insert(p.Files.Context, 0, overview)
		p.Protected = append(p.Protected, overview)
		p.Title = cmp.Or(p.Title, heading(read(workdir, overview)))
	} else {
		p.Files.Reserved = []string{sibling("plan.md")}
	}
	if p.Files.Prompt != "" && !hasIDs {
		p.Policy.Pick = plan.AgentPicks
	}
	p.FindPrompt(workdir)

	lintLoop(p, workdir)
	if p.Policy.StrictGates || f.Scoped {
		lintScoped(p)
	}
	p.Finish()
	return p
}

// Apply implements plan.Format.
func (f Format) Apply(data []byte, edits ...plan.Edit) ([]byte, error) {
	return f.cache.Apply(data, jsonplan.Adds{Notes: "regression_notes"}, edits)
}

// read returns a sibling's text. One that cannot be read says nothing: only a
// title and a warning come from them.
func read(workdir fs.FS, name string) string {
	if jsonplan.Existing(workdir, name) == "" {
		return ""
	}
	data, _ := fs.ReadFile(workdir, name)
	file, _ := text.Decode(data)
	return string(file.Text)
}

// heading returns the goal in a first heading such as "# Execution Plan: CSV export".
func heading(markdown string) string {
	for line := range strings.Lines(markdown) {
		title, ok := strings.CutPrefix(line, "# ")
		if !ok {
			continue
		}
		for _, separator := range []string{":", " — ", " - "} {
			if label, goal, _ := strings.Cut(title, separator); strings.HasSuffix(strings.ToLower(label), "plan") {
				title = goal
				break
			}
		}
		return text.OneLine(title, 120)
	}
	return ""
}
