package format

import (
	"cmp"
	"strings"

	"ralph/internal/plan"
	"ralph/internal/text"
)

// Loop returns the plan of a loop with no plan file, and so with no Format. Its one item is done
// when the command until passes, or without one, when the agent makes the promise.
func Loop(workdir, prompt, promise, until string) Source {
	title, _, _ := strings.Cut(strings.TrimLeft(prompt, "# \t\r\n"), "\n")
	title = text.OneLine(title, 72)
	p := &plan.Plan{
		Format: "prompt", Title: title, Objective: prompt,
		Items:  []plan.Item{{Title: title, State: plan.Open, Verify: until}},
		Policy: plan.Policy{Pick: plan.Repeat, Promise: cmp.Or(promise, "COMPLETE")},
	}
	p.Finish()
	return Source{Workdir: workdir, Plan: p}
}
