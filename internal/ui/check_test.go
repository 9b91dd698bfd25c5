package ui_test

import (
	"bytes"
	"strings"
	"testing"

	"ralph/internal/plan"
	"ralph/internal/ui"
	"ralph/internal/ui/uitest"
)

func TestCheckShowsOrderGatesAndProblems(t *testing.T) {
	t.Parallel()
	p := &plan.Plan{Format: "checklist", Path: "plans/a.md", Items: []plan.Item{
		{ID: "1", Title: "Last", State: plan.Open, DependsOn: []string{"2"}},
		{ID: "2", Title: "First", State: plan.Open},
		{ID: "3", Title: "Behind us", State: plan.Done},
		{ID: "4", Title: "Beside", State: plan.Open},
	}, Checks: []plan.Check{{Text: "tests pass", Commands: []string{"make test"}}, {Text: "looks right"}}}
	p.Warnf(12, "item 4 has no criteria")
	var out strings.Builder
	ui.Check(&out, p, []plan.Gate{{Name: "lint", Command: "make lint"}}, "")
	uitest.Want(t, out.String(), "plans/a.md", "4 items", "Behind us", "First", "Last  after 2", "Beside",
		"Critical path: 2 → 1 (2 items)", "2 lanes (-j 2)", "lint  make lint",
		"command  tests pass", "$ make test", "manual   looks right", "plans/a.md:12: warning: item 4 has no criteria")
}

func TestCheckOfABrokenPlanShowsOnlyWhy(t *testing.T) {
	t.Parallel()
	p := &plan.Plan{Format: "prd", Path: "prd.json"}
	p.Errorf(0, "it has no items")
	var out bytes.Buffer
	ui.Check(&out, p, nil, "")
	uitest.Want(t, out.String(), "prd.json: error: it has no items")
	uitest.Refuse(t, out.String(), "Gates")

	out.Reset()
	must(t, ui.CheckJSON(&out, p, nil))
	sameJSON(t, out.Bytes(), `{"format": "prd", "path": "prd.json", "items": [], "gates": [], "validation": [],
		"problems": [{"severity": "error", "line": 0, "message": "it has no items"}]}`)
}

func TestCheckJSONHasNoNullArray(t *testing.T) {
	t.Parallel()
	p := &plan.Plan{Format: "checklist", Path: "a.md", Items: []plan.Item{{ID: "1", Title: "A", State: plan.Open}}, Checks: []plan.Check{{Text: "look"}}}
	var out bytes.Buffer
	must(t, ui.CheckJSON(&out, p, []plan.Gate{{Name: "test", Command: "npm test"}}))
	sameJSON(t, out.Bytes(), `{"format": "checklist", "path": "a.md", "items": [{"id": "1", "title": "A", "state": "open", "depends_on": []}],
		"gates": [{"name": "test", "command": "npm test"}], "validation": [{"text": "look", "commands": [], "done": false}], "problems": []}`)
}
