package turn

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"ralph/internal/config"
	"ralph/internal/plan"
	"ralph/internal/prompt"
	"ralph/internal/text"
	"ralph/internal/usage"
)

// Bounds that keep a prompt small, whatever the size of plan and progress.
const (
	objectiveLimit = 2500
	NotesLimit     = 2500
)

// NewBrief returns what every prompt for a plan starts from. read returns the text of one of its siblings.
func NewBrief(p *plan.Plan, s config.Settings, read func(name string) string) prompt.Brief {
	b := prompt.Brief{
		Objective: text.Head(p.Objective, objectiveLimit), Plan: p.Path, Progress: p.Files.Progress, Context: p.Files.Context,
		UserPrompt: read(p.Files.Prompt), Notes: text.Tail(read(p.Files.Progress), NotesLimit), Protected: slices.Compact(slices.Sorted(slices.Values(s.ProtectedIn(p)))),
		All: p.Policy.Pick == plan.SinglePass, Audit: p.Policy.Audit, Promise: p.Policy.Promise, Hosted: s.Hosted,
	}
	if p.Policy.Pick == plan.Repeat {
		b.Objective, b.UserPrompt, b.Until = "", p.Objective, p.Items[0].Verify
	}
	return b
}

// FirstPrompt returns what the first agent of a new run in workdir would be told. It runs and writes nothing.
func FirstPrompt(workdir string, p *plan.Plan, s config.Settings, gates []plan.Gate) (string, error) {
	prompts, err := LoadPrompts(workdir)
	if err != nil {
		return "", err
	}
	b := NewBrief(p, s, func(name string) string {
		data, _ := os.ReadFile(filepath.Join(workdir, name)) // a sibling need not exist
		return text.Lossy(data)
	})
	b.Gates, b.Choose = gates, s.Pick(p) == plan.AgentPicks
	for _, i := range p.Graph().Order() {
		if b.All || len(b.Items) == 0 {
			b.Items = append(b.Items, p.Items[i])
		}
	}
	return prompts.Render(config.RoleImplement, b)
}

// LoadPrompts returns the templates in force: the project's over the user's over the built-in ones.
func LoadPrompts(workdir string) (*prompt.Set, error) {
	dirs := []string{filepath.Join(workdir, prompt.Dir)}
	if user := config.UserDir(); user != "" {
		dirs = slices.Insert(dirs, 0, filepath.Join(user, "prompts"))
	}
	set, err := prompt.Load(dirs...)
	if err != nil {
		return nil, usage.Wrap(err)
	}
	// A misspelt field shows only when its template is filled in, which could be hours into a run.
	for _, name := range []string{config.RoleImplement, config.RoleFix, config.RoleReview, config.RoleValidate, "judge", "correction", "wait"} {
		if _, err := set.Render(name, prompt.Brief{Items: make([]plan.Item, 1), Gates: make([]plan.Gate, 1)}); err != nil {
			return nil, usage.Errorf("%w; mend or remove that template, in %s", err, strings.Join(dirs, " or "))
		}
	}
	return set, nil
}
