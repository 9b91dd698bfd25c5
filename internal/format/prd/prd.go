// Package prd is the format of prd.json and feature_list.json: user stories or
// features, with progress.txt and ralph-prompt.md beside them.
package prd

import (
	"io/fs"
	"path"

	"ralph/internal/format/jsonplan"
	"ralph/internal/plan"
)

// Prompt is the name of the user's own prompt, beside the plan.
const Prompt = "ralph-prompt.md"

// Format is a plan.Format.
type Format struct{ cache *jsonplan.Cache }

// Cached implements plan.Cacher.
func (Format) Cached() plan.Format { return Format{&jsonplan.Cache{}} }

// Recognize reports whether a file can be read as a prd. A bundle can too, so ask that first.
func Recognize(data []byte) bool { return jsonplan.IsJSON(data) }

// Parse implements plan.Format.
func (f Format) Parse(name string, data []byte, workdir fs.FS) *plan.Plan {
	p := &plan.Plan{Format: "prd", Path: name}
	p.Policy.Subject = "feat: {title}"
	if hasIDs := f.cache.Read(p, data); hasIDs {
		p.Policy.Subject = "feat({id}): {title}"
	}
	own := path.Join(path.Dir(name), Prompt)
	if p.Files.Prompt = jsonplan.Existing(workdir, own); p.Files.Prompt == "" {
		p.Files.Reserved = []string{own}
	}
	p.FindPrompt(workdir)
	p.Files.Progress = path.Join(path.Dir(name), "progress.txt")
	p.Finish()
	return p
}

// Apply implements plan.Format.
func (f Format) Apply(data []byte, edits ...plan.Edit) ([]byte, error) {
	return f.cache.Apply(data, jsonplan.Adds{Attempts: "attempt_count"}, edits)
}
