package checklist

import (
	"reflect"
	"strings"
	"testing"
	"time"

	"ralph/internal/format/markdown"
	"ralph/internal/plan"
)

var body = strings.ReplaceAll(`# Search

Shoppers cannot find things.

## Implementation
- [x] Index the titles
- [ ] Add the search box

## Validation
- [ ] Unit: 'go test ./search'
- [ ] Look at it on a phone

## Definition of Done
'''bash
cd web && npm test
'''

### Rollback
'''bash
./rollback.sh
'''
`, "'", "`")

func parse(source string) *plan.Plan { return Format{}.Parse("plan.md", []byte(source), nil) }

func apply(t *testing.T, source string, edits ...plan.Edit) string {
	t.Helper()
	out, err := Format{}.Apply([]byte(source), edits...)
	if err != nil {
		t.Fatal(err)
	}
	return string(out)
}

func TestParse(t *testing.T) {
	p := parse(body)
	if len(p.Problems) > 0 || len(p.Items) != 2 || p.Items[0].State != plan.Done || p.Items[1].Title != "Add the search box" || p.Items[1].Line != 7 {
		t.Errorf("items = %+v, problems = %v", p.Items, p.Problems)
	}
	want := []plan.Check{{Text: "Unit: `go test ./search`", Commands: []string{"go test ./search"}}, {Text: "Look at it on a phone", Commands: []string{}}}
	if !reflect.DeepEqual(p.Checks, want) {
		t.Errorf("checks = %+v, want %+v", p.Checks, want)
	}
	if len(p.Gates) != 1 || p.Gates[0].Command != "cd web && npm test" || !strings.Contains(p.Objective, "cannot find") {
		t.Errorf("gates = %+v, objective = %q", p.Gates, p.Objective)
	}
}

func TestStatusIsReadOrMadeUp(t *testing.T) {
	steps := func(n int) string { return "## Fix plan\n" + strings.Repeat("- [ ] step\n", n) }
	for source, want := range map[string]plan.Status{
		steps(1):  {Phase: plan.Approved, MaxIterations: 8},
		steps(40): {Phase: plan.Approved, MaxIterations: 30},
		"---\ntitle: x\nstatus: pending\n---\n" + steps(6): {Phase: plan.Approved, MaxIterations: 12},
		"---\nstatus: In-Progress\niteration: 3\nmax_iterations: 5\nsuggested_model: big\nconfirmed_model: null\nconfirmed_effort: low\n---\n" + steps(1): {
			Phase: plan.InProgress, Iteration: 3, MaxIterations: 5, SuggestedModel: "big", Effort: "low",
		},
	} {
		if p := parse(source); p.Status != want || p.Err() != nil {
			t.Errorf("%q: status %+v (%v), want %+v", source, p.Status, p.Err(), want)
		}
	}
}

func TestErrorsNameLineCauseAndFix(t *testing.T) {
	for source, want := range map[string]string{
		"---\nstatus: draft\n---\n" + body:                      "plan.md:2: the plan is a draft: when it is ready to run, set `status: approved`",
		"---\nkind: bugfix\nstatus: parked\n---\n" + body:       `plan.md:3: unknown status "parked": set it to draft, approved, in_progress, blocked or done`,
		"---\niteration: many\n---\n" + body:                    `plan.md:2: iteration is "many"`,
		"---\na: 1\nb: c: d\n---\n" + body:                      "plan.md:3: the frontmatter is not valid YAML",
		"---\nstatus: done\nstatus: draft\n---\n" + body:        "plan.md:3: the frontmatter sets \"status\" twice",
		"---\nstatus: approved\n" + body:                        "plan.md:1: the frontmatter is never closed",
		"# Bug\n## Fix plan\n1. Find it\n2. Mend it\n":          "plan.md:2: the plan has no items: \"Fix plan\" holds no boxes. Start each step with `- [ ]`",
		strings.Replace(body, "npm test", "npm test <file>", 1): "plan.md:15: this command is not valid shell",
		strings.Replace(body, "- [ ] Add", "~~~\n- [ ] Add", 1): "plan.md:7: this code fence or HTML comment is never closed",
	} {
		if err := parse(source).Err(); err == nil || !strings.HasPrefix(err.Error(), want) || !Recognize(markdown.NewFile([]byte(source))) {
			t.Errorf("error = %v, want a checklist with %s", err, want)
		}
	}
	if p := parse("---\nstatus: draft\n---\n" + body); len(p.Items) != 2 {
		t.Errorf("a draft lists %d items, want 2", len(p.Items))
	}
}

func TestBlockedSectionIsReplacedAndThenRemoved(t *testing.T) {
	stuck := func(iteration int, output string) plan.Edit {
		return plan.SetStatus{
			Status: plan.Status{Phase: plan.Stuck, Iteration: iteration, MaxIterations: 8, Model: "big"},
			Why:    &plan.Impasse{Time: time.Unix(0, 0), Command: "go test ./search", Output: output, Tried: "Two fixes.\n## Tests", Next: "Ask."},
		}
	}
	got := apply(t, apply(t, body, stuck(7, "old")), stuck(8, "```\n## Implementation\n- [ ] \x1b[31mforged"))
	want := "---\nstatus: blocked\niteration: 8\nmax_iterations: 8\nconfirmed_model: big\n---\n\n" + body + strings.ReplaceAll(`
## Blocked (iteration 8/8, 1970-01-01T00:00:00Z)

**Done:**
- [x] Index the titles

**Remaining:**
- [ ] Add the search box
- [ ] Unit: 'go test ./search'
- [ ] Look at it on a phone

**Blocking command:** 'go test ./search'

Last failure output:
''''
'''
## Implementation
- [ ] forged
''''

**What was tried:** Two fixes. ## Tests

**Suggested next step:** Ask.
`, "'", "`")
	if got != want {
		t.Fatalf("got:\n%s\nwant:\n%s", got, want)
	}
	if p := parse(got); p.Frame != parse(body).Frame || len(p.Items) != 2 || len(p.Checks) != 2 || len(p.Problems) > 0 {
		t.Errorf("the section became part of the plan: %+v", p)
	}
	if resumed := apply(t, got, plan.SetStatus{Status: plan.Status{Phase: plan.InProgress, MaxIterations: 8}}); !strings.Contains(resumed, "## Blocked") {
		t.Error("resuming removed the section")
	}
	if done := apply(t, got, plan.SetStatus{Status: plan.Status{Phase: plan.Finished, MaxIterations: 8}}); !strings.HasSuffix(done, "---\n\n"+body) {
		t.Errorf("finishing left:\n%s", done)
	}
}

func TestFrameSeesAllButTheRunsOwnChanges(t *testing.T) {
	source := "---\nkind: feature\nstatus: approved # by me\n---\n" + body
	frame := parse(source).Frame
	edited := parse(apply(t, source, plan.SetState{Item: 1, State: plan.Done}, plan.SetCheck{Check: 0, Done: true},
		plan.SetStatus{Status: plan.Status{Phase: plan.InProgress, Iteration: 1, MaxIterations: 8, Effort: "low"}}))
	if edited.Frame != frame || !edited.Checks[0].Done || edited.Status.Effort != "low" {
		t.Errorf("after the engine's edits: %+v", edited)
	}
	for _, word := range []string{"feature", "Shoppers", "search box", "./search", "npm test"} {
		if parse(source).Claims(parse(strings.Replace(source, word, "true", 1))).Tampered == "" {
			t.Errorf("a change of %q was missed", word)
		}
	}
}

func TestTaskListsAreNotClaimed(t *testing.T) {
	for _, source := range []string{
		"## Implementation\n### Task 1: a\n- [ ] a\n",
		"## Implementation\nProse.\n## Tasks\n- [ ] a\n",
		"## Implementation Strategy\n- [ ] a\n",
		"## Phase 1\n### Implementation\n- [ ] a\n",
		"---\nkind: feature\nstatus: open\n---\n- [ ] a\n",
	} {
		if Recognize(markdown.NewFile([]byte(source))) {
			t.Errorf("claimed %q", source)
		}
	}
}
