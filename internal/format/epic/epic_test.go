package epic

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"ralph/internal/format/markdown"
	"ralph/internal/plan"
)

var sample = strings.ReplaceAll(`---
type: Tasks
epic: wish-list
epic_id: WL01
---
# Wish list

## 1. Foundational
- [ ] **[WL01-01] Table** (#7)
  - **Status:** not started | **Depends on:** WL01-02 (its types) | **Estimate:** 2
  - **Acceptance:**
    - [ ] migrates twice

## 2. Stories
### S1 — Save a product

**Acceptance (Gherkin):**

'''gherkin
Scenario: Saving
  Then it is listed
'''

**Tasks:**

- [ ] **[WL01-02]** [P] [S1] Types — 'wish/types.go'
  - **Status**: In progress

## 3. Cross-cutting
- [ ] **[WL01-03]** [S1] Docs · Depends: WL01-01, WL01-02
- [ ] **[WL01-04]** Sharing
  - Status: Cancelled

## 4. Definition of Done
- [ ] Reviewed
`, "'", "`")

const file = "docs/work/03-wishes/tasks.md"

var workdir = fstest.MapFS{
	file:                            {Data: []byte(sample)},
	"docs/work/03-wishes/design.md": {},
	"specs/cart/TASKS.md":           {Data: []byte("- [ ] **[CART-01]** Totals\n")},
}

func TestParse(t *testing.T) {
	p := Format{}.Parse(file, []byte(sample), workdir)
	var got []string
	for _, i := range p.Items {
		got = append(got, fmt.Sprintf("%s %s %s %v %s %q", i.ID, i.Title, i.State, i.DependsOn, i.Issue, i.Criteria))
	}
	want := []string{
		`WL01-01 Table (#7) open [WL01-02] #7 ["migrates twice"]`,
		`WL01-02 Types open []  ["Scenario: Saving. Then it is listed"]`,
		`WL01-03 Docs open [WL01-01 WL01-02]  ["Scenario: Saving. Then it is listed"]`,
		`WL01-04 Sharing skipped []  []`,
	}
	if !slices.Equal(got, want) || len(p.Problems) != 1 || !slices.Equal(p.Problems[0].LeftOut, []string{`"Reviewed" (line 35)`}) {
		t.Fatalf("items = %q with %v\nwant    %q", got, p.Problems, want)
	}
	if body := p.Items[2].Body; !strings.Contains(body, "Then it is listed") || strings.Contains(body, "wish/types.go") {
		t.Errorf("body = %q, want the story without its other tasks", body)
	}
	if order := p.Graph().Order(); !slices.Equal(order, []int{1, 0, 2}) {
		t.Errorf("order = %v, want each task after its dependencies", order)
	}
	if !slices.Equal(p.Policy.Trailers, []string{"Epic: WL01"}) || !slices.Equal(p.Files.Context, []string{"docs/work/03-wishes/design.md"}) {
		t.Errorf("trailers = %q, context = %q", p.Policy.Trailers, p.Files.Context)
	}
}

func TestEditsSetTheBoxAndTheStatus(t *testing.T) {
	got, err := Format{}.Apply([]byte(sample), plan.SetState{Item: 0, State: plan.Done}, plan.SetState{Item: 1, State: plan.Blocked})
	want := strings.NewReplacer("[ ] **[WL01-01]", "[x] **[WL01-01]", "not started", "done", "In progress", "Blocked").Replace(sample)
	if err != nil || string(got) != want {
		t.Fatalf("got (%v):\n%s\nwant:\n%s", err, got, want)
	}
	if state := (Format{}).Parse(file, got, workdir).Items[1].State; state != plan.Blocked {
		t.Errorf("state = %s, want blocked", state)
	}
	if _, err := (Format{}).Apply(got, plan.SetState{Item: 4, State: plan.Done}); err == nil {
		t.Error("an edit of a task that is not there gave no error")
	}
}

func TestRecognize(t *testing.T) {
	const table = "---\ntype: Tasks\n---\n| ID | Task |\n|---|---|\n| A-1 | a |\n"
	for source, want := range map[string]bool{
		sample: true,
		table:  true,
		"- [ ] **[A-1]** a\n## Definition of Done\n- [ ] b\n- [ ] c\n": true,
		"- [ ] **[P1]** a\n- [ ] **[Backend]** b\n":                    false,
		"- [ ] **[BUG-1]** a\n- [ ] b\n- [ ] c\n":                      false,
		"---\ntype: Tasks\n---\n- [ ] a\n":                             false,
	} {
		if got := Recognize(markdown.NewFile([]byte(source))); got != want {
			t.Errorf("Recognize(%q) = %v, want %v", source, got, want)
		}
	}
	if err := (Format{}).Parse("t.md", []byte(table), nil).Err(); err == nil || !strings.HasPrefix(err.Error(), "t.md:4: the epic has no items: a row of a table") {
		t.Errorf("error = %v, want one about the table", err)
	}
}

func TestLocate(t *testing.T) {
	for name, want := range map[string][]string{
		"03-wishes": {file}, "wishes": {file}, "wish-list": {file}, "wl01": {file},
		"CART": {"specs/cart/TASKS.md"}, "": {file, "specs/cart/TASKS.md"}, "*": nil,
	} {
		if got := Locate(workdir, name); !slices.Equal(got, want) {
			t.Errorf("Locate(%q) = %v, want %v", name, got, want)
		}
	}
}
