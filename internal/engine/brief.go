package engine

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"ralph/internal/plan"
	"ralph/internal/prompt"
	"ralph/internal/text"
	"ralph/internal/workflow"
)

// ConfigFile is the name of a project's settings, which no agent may change.
const ConfigFile = "ralph.toml"

// Bounds that keep a prompt small, whatever the size of plan and progress.
const (
	objectiveLimit = 2500
	notesLimit     = 2500
	feedbackLimit  = 3600
	diffLimit      = 48_000
)

func (e *Engine) agentPicks() bool {
	return e.plan.Policy.Pick == plan.AgentPicks && e.settings.Jobs == 1
}

// choosing reports whether the agent of the next turn names its item, by flipping it.
func (t *task) choosing() bool {
	return t.agentPicks() && t.Step == workflow.Implement && !t.whole()
}

// newBrief returns what every prompt for the plan starts from.
func (e *Engine) newBrief(read func(name string) string) prompt.Brief {
	p := e.plan
	b := prompt.Brief{
		Objective: text.Head(p.Objective, objectiveLimit), Plan: p.Path, Progress: p.Files.Progress, Context: p.Files.Context,
		UserPrompt: read(p.Files.Prompt), Notes: text.Tail(read(p.Files.Progress), notesLimit), Protected: e.protected(),
		Choose: e.agentPicks(), All: p.Policy.Pick == plan.TakeAll, Audit: p.Policy.Audit, Promise: p.Policy.Promise,
	}
	if p.Policy.Promise != "" {
		b.Objective, b.UserPrompt = "", p.Objective
	}
	return b
}

// render returns a call's whole prompt and, for a correction, the part that a
// resumed conversation needs.
func (t *task) render(c call) (whole, followUp string, err error) {
	b := t.newBrief(func(name string) string {
		data, readErr := t.read(t.state.View, name)
		err = cmp.Or(err, readErr)
		return asText(data)
	})
	b.Gates, b.Steering, b.Choose = t.landingGates(), t.state.Notes, t.choosing()
	b.Step, b.Feedback, b.Again = string(t.Step), text.Head(t.Feedback, feedbackLimit), t.Asked != ""
	for _, lesson := range t.state.Lessons { // which the progress file gets only with the next commit
		b.Notes = text.Tail(strings.TrimSpace(b.Notes+quoted(lesson.Notes)), notesLimit)
	}
	b.Hosted = t.opts.Hosted
	if !t.whole() {
		b.Items = []plan.Item{t.spec()}
	}
	if err := cmp.Or(err, c.brief(&b)); err != nil {
		return "", "", err
	}
	if whole, err = t.prompts.Render(c.template, b); err == nil && b.Again {
		followUp, err = t.prompts.Render("correction", b)
	}
	return whole, followUp, err
}

// briefWriter adds what only an agent that changes files needs.
func (t *task) briefWriter(b *prompt.Brief) error {
	carried, err := t.code(t.From, t.Tree)
	b.Carried = len(carried) > 0
	for i, it := range t.state.Items {
		switch {
		case b.All && it.State == plan.Open:
			b.Items = append(b.Items, t.plan.Items[i])
		case b.Choose && !it.State.Settled() && it != t.item && !t.ready(i) && len(b.Avoid) < validateBatch:
			b.Avoid = append(b.Avoid, text.OneLine(it.Title, 80))
		}
	}
	return err
}

// asText reads a sibling of the plan. A stray byte in notes is no reason to refuse them.
func asText(data []byte) string {
	file, _ := text.Decode(data)
	return strings.TrimSpace(strings.ToValidUTF8(string(file.Text), "\uFFFD"))
}

// FirstPrompt returns what the first agent of a new run would be told. It runs and writes nothing.
func FirstPrompt(o Options, gates []plan.Gate) (string, error) {
	prompts, err := LoadPrompts(o.Workdir, o.UserDir)
	if err != nil {
		return "", err
	}
	e := &Engine{settings: o.Settings, plan: o.Plan}
	b := e.newBrief(func(name string) string {
		data, _ := os.ReadFile(filepath.Join(o.Workdir, name)) // a sibling need not exist
		return asText(data)
	})
	b.Gates = gates
	for _, i := range o.Plan.Graph().Order() {
		if b.All || len(b.Items) == 0 {
			b.Items = append(b.Items, o.Plan.Items[i])
		}
	}
	return prompts.Render(RoleImplement, b)
}

// LoadPrompts returns the templates in force: the project's over the user's over the built-in ones.
func LoadPrompts(workdir, userDir string) (*prompt.Set, error) {
	dirs := []string{filepath.Join(workdir, prompt.Dir)}
	if userDir != "" {
		dirs = slices.Insert(dirs, 0, filepath.Join(userDir, "prompts"))
	}
	set, err := prompt.Load(dirs...)
	if err != nil {
		return nil, &UsageError{err}
	}
	// A misspelt field shows only when its template is filled in, which could be hours into a run.
	for _, name := range []string{RoleImplement, RoleFix, RoleReview, RoleValidate, "judge", "correction"} {
		if _, err := set.Render(name, prompt.Brief{Items: make([]plan.Item, 1), Gates: make([]plan.Gate, 1)}); err != nil {
			return nil, Usagef("%w; mend or remove that template, in %s", err, strings.Join(dirs, " or "))
		}
	}
	return set, nil
}
