package format_test

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"ralph/internal/format"
	"ralph/internal/plan"
)

func find(t *testing.T, content files, arg string) (root string, p *plan.Plan) {
	t.Helper()
	root = create(t, content)
	source, err := format.Find(root, arg)
	if err != nil {
		t.Fatal(err)
	}
	return root, source.Plan
}

func TestAClosingListIsNeverQuietlyThePlan(t *testing.T) {
	words := strings.Repeat("Words about the cart. ", 12) + "\n\n"
	for content, doubted := range map[string]bool{
		"## Implementation\n### Store\n" + words + "### Page\n" + words + "## Next steps\n" + boxes: true,
		"## Steps\n1. " + words + "2. " + words + "## Rollout plan\n" + boxes:                       true,
		"## Store\n" + words + "## Page\n" + words + "## Progress\n" + ticked:                       true,
		"# Cart\n**Task 1**\n" + words + "**Task 2**\n" + words + boxes:                             true,
		"## Idea\n" + words + words + "## 2. Tasks\n### Store\n" + boxes:                            false,
		"## Idea\n" + words + words + "## Phase 1\n" + boxes:                                        false,
		"# Cart\nA few words that are longer than the list.\n\n" + boxes:                            false,
	} {
		_, p := find(t, files{"a.md": content}, "a.md")
		if got := strings.Contains(fmt.Sprint(p.Problems), "are taken for the plan"); got != doubted || p.Err() != nil {
			t.Errorf("%q: %v, want doubt: %v", content, p.Problems, doubted)
		}
	}
}

func TestChaptersAreNeverQuietlyThePlan(t *testing.T) {
	for content, doubted := range map[string]bool{
		"# How the cart works\n## Part 1: The problem\nText.\n## Part 2: Summary\nText.\n":   true,
		"# Cart\n## Overview\n### Feature 1: Totals\nText.\n### Feature 2: Tax\nText.\n":     true,
		"# Cart\n## Changes\n### Part 1: Store\nText.\n### Part 2: Page\nText.\n":            false,
		"# Cart\n## Part 1: Store\nDone when:\n- [ ] It saves\n## Part 2: Page\nText.\n":     false,
		"# How the cart will work\n## Fix 1: Rounding\nText.\n## Fix 2: Empty cart\nText.\n": false,
	} {
		for _, name := range []string{"TODO.md", ".claude/plans/cart.md"} {
			_, p := find(t, files{name: content}, "")
			if got := strings.Contains(fmt.Sprint(p.Problems), "may only be chapters"); got != doubted || len(p.Items) != 2 {
				t.Errorf("%s %q: %s, %v; want two items, and doubt: %v", name, content, outline(p), p.Problems, doubted)
			}
		}
	}
}

func TestTicketsAndSessionsAreNeverQuietlyGuessed(t *testing.T) {
	const criteria = "Acceptance:\n- [ ] It holds\n"
	for _, tt := range []struct{ content, want, doubt string }{
		{"## Tasks\n### SEC-001: Escape\n### [BUG-12] Round\nStatus: Fixed\n## Needs\n### FR-001: Totals\n", "SEC-001:open BUG-12:done", ""},
		{"## Tasks\n### BUG-1: Round\n### BUG-2: Tax\n## Ideas\n### BUG-3: Mail\n", "BUG-1:open BUG-2:open BUG-3:open", "may only be findings"},
		{"# Implementation notes\n## ES-2015 modules\n## X-509 keys\n", "ES-2015:open X-509:open", "may only be findings"},
		{"## Tasks\n### CVE-2024-1234: Parser\n### CVE-2024-5678: Mail\n", "CVE-2024-1234:open CVE-2024-5678:open", ""},
		{"## Session 1\nText.\n## Session 2\nText.\n## Next\n- [ ] Ship\n", "1:open", `"Session 1"`},
		{"## Up next\n- [ ] Ship\n## Codes\n### ERR-001\n### ERR-002\n", "1:open", `"ERR-001"`},
		{"## Tasks\n### BUG-1: Round\n### BUG-2: Tax\n## Decisions\n- [x] Use euros\n", "BUG-1:open BUG-2:open", ""},
		{"## Tasks\n### BUG-1: Round\n" + criteria + "### BUG-2: Tax\n" + criteria + "## Questions\n- [ ] Euros?\n", "BUG-1:open BUG-2:open", `"Euros?"`},
		{"## BUG-1: Round\n" + criteria + "## BUG-2: Tax\n" + criteria + "## Questions\n- [ ] Euros?\n", "BUG-1:open BUG-2:open", `"Euros?"`},
		{"# Progress bar\n## Session 1: Draw\n## Session 2: Animate\n", "1:open 2:open", "may only be a log"},
		{"## Backlog\n### WEB-UI-1 Page\n" + criteria + "### WEB-UI-2 Menu\n" + criteria, "WEB-UI-1:open WEB-UI-2:open", ""},
		{"# Audit\n## SEC-001: Escape\n## SEC-002: Limit (RESOLVED)\n", "SEC-001:open SEC-002:done", "may only be findings"},
		{"## Phase 1\n### SEC-001: Escape\n### SEC-002: Limit\n## Phase 2\n### SEC-003: Log\n", "1:open 2:open", ""},
		{"## BUG-1: Round\nText.\n## BUG-2: Tax\nText.\n## Tasks\n- [ ] Ship\n", "1:open", `"BUG-1: Round"`},
		{"# Cart\n## Session 1: Store\n## Session 2: Page ✅\n", "1:open 2:done", "may only be a log"},
		{"## Tasks\n- [ ] Ship\n## Session log\n### Session 1\n### Session 2\n", "1:open", ""},
	} {
		root, p := find(t, files{"PLAN.md": tt.content}, "")
		if got := outline(p); got != "tasks PLAN.md "+tt.want || (tt.doubt == "") != (len(p.Problems) == 0) || !strings.Contains(fmt.Sprint(p.Problems), tt.doubt) {
			t.Errorf("%q: %s, %v; want %s, %q", tt.content, got, p.Problems, tt.want, tt.doubt)
			continue
		}
		after := edit(t, root, p, plan.SetState{Item: 0, State: plan.Done})
		if want := strings.Replace(outline(p), ":open", ":done", 1); outline(after) != want || p.Claims(after).Tampered != "" {
			t.Errorf("%q: marked done, it reads %s, %+v", tt.content, outline(after), p.Claims(after))
		}
	}
}

func TestRequirementsDecisionsAndLogsAreNoPlan(t *testing.T) {
	for _, content := range []string{
		"## Tasks\n### FR-001: Totals\n### NFR-002: Speed\n### REQ-1 Tax\n### REQ-CART-2 Mail\n",
		"## ADR-3: One table\n## ADR-4: No cache\n## AC-1 It saves\n## AC-2 It lists\n",
		"## UTF-8 names\n## SHA-256 sums\n",
		"## Idea\n## COVID-19 closures\n",
		"# Work log\n## Session 1: Store\n## Session 2: Page\n",
	} {
		if _, p := find(t, files{"a.md": content}, "a.md"); !strings.Contains(fmt.Sprint(p.Err()), "has no items") {
			t.Errorf("%q: %s, %v", content, outline(p), p.Problems)
		}
	}
}

func TestTwoListsAreNeverQuietlyOnePlan(t *testing.T) {
	for content, doubted := range map[string]bool{
		"## How tax is worked out\n### Step 1: Sum\n### Step 2: Round\n## Work\n### Phase 1: Store\n": true,
		"## Work\n### Phase 1: Store\n### Phase 2: Page\n### Checkpoint 3: Demo\n":                    false,
		"## Server\n### Step 1: Store\n### Step 2: Mail\n## Browser\n### Step 3: Page\n":              false,
	} {
		_, p := find(t, files{"PLAN.md": content}, "")
		if got := strings.Contains(fmt.Sprint(p.Problems), "different lists"); got != doubted || len(p.Items) != 3 {
			t.Errorf("%q: %s, %v; want three items, and doubt: %v", content, outline(p), p.Problems, doubted)
		}
	}
}

func TestTaskHeadingsInOtherLanguages(t *testing.T) {
	for content, want := range map[string]string{
		"## フェーズ1: 店\n### タスク1-1: 保存\n- [x] 型\n- [x] 索引\n### タスク1-2: 表示\n- [x] 一覧\n- [ ] 合計\n":           "1-1:done 1-2:open",
		"## Historias\n### HU1 — Guardar ✅\n### Historia de usuario 2: Mostrar\n":                        "HU1:done 2:open",
		"## Tarea 1: Guardar\n- [ ] Modelo\n- [ ] Índice\n## Tarea 2: Mostrar\nUna lista.\n":             "1:open 2:open",
		"## Fase 1: Tienda ✅\n### Tarea 1.1: Modelo\n### Tarea 1.2: Índice\n## Fase 2: Página\nTexto.\n": "1:done 2:open",
	} {
		root, p := find(t, files{"PLAN.md": content}, "")
		if got := outline(p); got != "tasks PLAN.md "+want || len(leftOut(p)) > 0 {
			t.Errorf("%q: %s without %q, want %s", content, got, leftOut(p), want)
			continue
		}
		after := edit(t, root, p, plan.SetState{Item: 1, State: plan.Done})
		if after.Items[1].State != plan.Done || p.Claims(after).Tampered != "" {
			t.Errorf("%q: marked done, it reads %s, %+v", content, outline(after), p.Claims(after))
		}
	}
}

func TestSectionsAreTheItemsAndNoneVanishes(t *testing.T) {
	const (
		change   = "openspec/changes/cart/tasks.md"
		numbered = "## 1. Urgent\n### 1.1 Rounding\n## 2. Other changes\n### 2.1 Tax\n## 3. Mail\nSend it.\n## 4. Verification\n### 4.1 Build\n"
		phases   = "## Phase 1: Store\nKeep the cart in a table of its own.\n## Phase 2: Page\nList what the cart holds.\n"
		criteria = "**Acceptance**:\n- [ ] It works\n- [ ] It is fast\n"
	)
	for name, tt := range map[string]struct {
		file, content, want string
		leftOut             []string
	}{
		"a change with no boxes": {change, numbered, "1.1:open 2.1:open 4.1:open", []string{`"Mail"`}},
		"numbers under a heading that does not say work": {
			"PLAN.md", "## Server changes\n### 1. Store\n## Browser\n### 1. Page\n### 2. Menu ✅\n## Verification\n### 1. Click\n", "1:open", []string{`"Page"`},
		},
		"a schedule of the phases": {
			"PLAN.md", "## Schedule\n### Sprint 1\n### Sprint 2\n### Sprint 3\n" + phases, "1:open 2:open", []string{`"Sprint 1"`, `"Sprint 2"`, `"Sprint 3"`},
		},
		"another word among the phases": {"PLAN.md", phases + "## Step 3: Mail\n## Then\n### Stage 4: Ship\n", "1:open 2:open 3:open 4:open", nil},
		"checks and files by phase": {
			"PLAN.md", phases + "## Verification\n### Phase 1\n- [ ] It saves\n### Phase 2\n- [x] It lists\n## Files by phase\n### Phase 1\nstore.go\n",
			"1:open 2:open", []string{`"It saves"`},
		},
		"files by a range of phases":  {"PLAN.md", phases + "## Files to create\n### Phase 1-2\nstore.go\n", "1:open 2:open", []string{`"Phase 1-2"`}},
		"a range with a dash":         {"PLAN.md", phases + "## Details\n### Phase 1–2\n### Phase 2–4: Mail\n", "1:open 2:open 2–4:open", []string{`"Phase 1–2"`}},
		"a range past the last phase": {"PLAN.md", phases + "## The rest in detail\n### Phase 2-4: Mail\n", "1:open 2:open 2-4:open", nil},
		"steps numbered with hyphens": {
			"PLAN.md", "## Plan\n### Step 1: Store\n### Step 2: Page\n## Details\n### Step 1-1: Index\n### Step 1-2: Migrate\n", "1:open 2:open 1-1:open 1-2:open", nil,
		},
		"boxes in an appendix": {
			"PRD.md", "## Phase 1\n- [ ] Store\n## Appendix\n### A. Browsers\n- [x] Firefox\n- [ ] Safari\n", "1:open", []string{`"Safari"`},
		},
		"the tasks in an appendix": {"PRD.md", "## Appendix: tasks\n- [ ] Store\n- [ ] Page\n", "1:open 2:open", nil},
		"ids as headings over criteria": {
			"tasks.md", "## Phase 0\n- [x] Read the spec\n## Phase 1\n### T001: Store\n" + criteria + "### T002: Page\n" + criteria, "T001:open T002:open", nil,
		},
		"ids as boxes, one told at length": {"tasks.md", "## Phase 1\n- [ ] T001 Store\n## Details\n### T001: Store\n" + criteria, "T001:open 2:open 3:open", nil},
	} {
		t.Run(name, func(t *testing.T) {
			root, p := find(t, files{tt.file: tt.content}, "")
			if got := outline(p); !strings.HasSuffix(got, tt.file+" "+tt.want) || !slices.EqualFunc(leftOut(p), tt.leftOut, strings.HasPrefix) {
				t.Fatalf("%s without %q, want %s without %q", got, leftOut(p), tt.want, tt.leftOut)
			}
			after := edit(t, root, p, plan.SetState{Item: 0, State: plan.Done})
			if want := strings.Replace(outline(p), ":open", ":done", 1); outline(after) != want || p.Claims(after).Tampered != "" {
				t.Errorf("marked done, it reads %s, %+v; want %s", outline(after), p.Claims(after), want)
			}
		})
	}
}

func TestWorkThatIsCalledDoneElsewhereNeverRunsQuietly(t *testing.T) {
	const (
		phases = "## Phase 1: Store ✅\n## Phase 2: Page\n## Progress\n| Phase | Status |\n|---|---|\n"
		task   = "<task>\n<name>Store</name>\n</task>\n"
	)
	for content, want := range map[string]string{
		phases + "| 1 | ✅ |\n| 2 | ✅ |\n":                                                                         "table says that item 2 is done",
		phases + "| **Phase 2: Page** | Complete |\n":                                                             "table says that item 2 is done",
		phases + "| 1. Store | Done |\n| 2. Page | 50% |\n":                                                       "",
		phases + "| 2 | Completed on 2025-01-02 |\n":                                                              "table says that item 2 is done",
		"## Task 1: Round\nStatus: Done (the old API still works)\n":                                              "though the Status",
		"## Task 1: Round\nStatus: Done except for the tests\n":                                                   "",
		"## Done\n### Server\n#### Step 1: Store\n":                                                               "though a heading above",
		"## Done\n### Task 1: Store\n- [ ] Index\n":                                                               "",
		"## Complete rewrite\n### Step 1: Refuse (invalid input)\n### Step 2: `Rate (fixed)`\n### After Step 2\n": "",
		phases + "| 2 | Complete the form |\n":                                                                    "",
		"## Tasks\n### BUG-1: Round\nStatus: Won't fix\n### BUG-2: Tax\n":                                         `"BUG-1: Round" will run, though the Status`,
		"## Task 1: Round\nStatus: Fixed in v1.2, see the log\n":                                                  "though the Status",
		"## Task 1: Round\nStatus: Done, 2025/01/02\n":                                                            "though the Status",
		"## Step 1: Shipping rate (fixed)\n## Step 2: Tax - Cancelled\n":                                          `(fixed)", "Step 2: Tax - Cancelled" will run, though the heading`,
		"## Tasks\n### Task 2: Page\n## Done\n### Task 1: Store\n":                                                `"Task 1: Store" will run, though a heading above`,
		"## Fase 1: Tienda ✅\n### HU1: Guardar\n":                                                                 "though a heading above",
		"## HU1: Guardar\n### Tarea 1.1: Modelo ✅\n### Tarea 1.2: Índice ✅\n":                                     "though each part",
		"## HU1: Guardar\n### Tarea 1.1: Modelo\n### Tarea 1.2: Índice ✅\n":                                       "",
		"## ✅ Steps\n### Step 1: Fixed-width font\nStatus: 200 OK\n":                                              "",
		"# Cart\n**Status:** complete\n\n" + boxes:                                                                "says that the plan is done",
		"# Cart\n**Status:** complete\n\n" + task:                                                                 "says that the plan is done",
		"# Cart\n**Status:** complete\n\n" + ticked:                                                               "",
		"# Cart\n**Status:** ready\n\n" + task:                                                                    "",
	} {
		_, p := find(t, files{"a.md": content}, "a.md")
		if got := fmt.Sprint(p.Problems); !strings.Contains(got, want) || (want == "") != (len(p.Problems) == 0) || p.Err() != nil {
			t.Errorf("%q: %s, want %q", content, got, want)
		}
	}
}

func TestAnOpenBoxOverFinishedTasksIsToBeTicked(t *testing.T) {
	_, p := find(t, files{".kiro/specs/cart/tasks.md": "- [ ] 1. Store\n- [x] 1.1 Model\n- [ ] 2. Page\n- [ ] 2.1 List\n- [x] 3. Mail\n- [x] 3.1 Send\n"}, "")
	if got := leftOut(p); len(got) != 1 || !strings.Contains(got[0], "Store") || !strings.Contains(fmt.Sprint(p.Problems), "are done: tick it") {
		t.Errorf("left out %q: %v", got, p.Problems)
	}
}

func TestWorkThatIsWrittenUnlikeTheItemsIsNamed(t *testing.T) {
	for _, tt := range []struct {
		name, content string
		want          []string
	}{
		{"TODO.md", "## Soon\n### 1. Store\nText.\n### 2. Page ✅\n### 3. Mail\n- [x] Send\n", []string{`"Store"`}},
		{"TODO.md", "- [x] Store\n  - a remark\n- Page\n- ✅ Mail\n- ~~Fax~~\n- Later:\n  - [ ] Ship\n\nNotes:\n- Prices include tax\n", []string{`"Page"`}},
		{"TODO.md", "## Next\n- Page\n## Later\n- [ ] Mail\n## Done\n- Store\n## Notes\n- Prices include tax\n", []string{`"Page"`}},
		{"TODO.md", "- [x] Store\n- Fixed header hides the menu\n## Fixed\n- Rounding\n## Contents\n- Cart\n## Current sprint\n- Page\n", []string{`"Fixed header`, `"Page"`}},
		{"a.md", "## Tasks\n### BUG-1: Tax ✅\n### BUG-2: Mail ✅\n### R-1: Split\n### [P0] BUG-3: Loss\n### Ticket BUG-4\n", []string{`"R-1: Split"`, `"[P0] BUG-3: Loss"`, `"Ticket BUG-4"`}},
		{"a.md", "# Context menu\n## Task 1: Store ✅\n## [Top priority] [UI]Task 2: Page\n## [P1] Task 3: Mail ✅\n## P0-Task 4\n", []string{`"[Top priority]`, `"P0-Task 4"`}},
		{"a.md", "## Findings\n### BUG-1: Tax ✅\n### BUG-2: Mail ✅\n### R-1: Split\n## More\n#### [P0] BUG-3\n", []string{`"R-1: Split"`, `"[P0] BUG-3"`}},
		{"a.md", "## Tasks\n- [x] Store\n### SC-1042: Page\n### [P0] BUG-2\n", []string{`"SC-1042: Page"`, `"[P0] BUG-2"`}},
		{"TODO.md", "- [x] Store\n## Cart contents\n- Totals\n## History page\n- Filter\n", []string{`"Totals"`, `"Filter"`}},
		{"a.md", "# Release notes generator\n## Tasks\n- [x] Scaffold\n## Session 2: Page\n", []string{`"Session 2: Page"`}},
		{"a.yaml", "tasks:\n  - title: Store\n    completed: false\nlater_tasks:\n  - title: Page\nowners:\n  - name: Sales\n", []string{`"Page"`}},
		{"a.md", "- [ ] 1. Store\n- 2. Page\n-\n", []string{`"Page"`}},
		{"a.md", "## Implementation\n### 1. Store\nText.\n## Tasks before merging\n- [x] Lint\n", []string{`"Store"`}},
		{"a.md", "# Task 1: Store\nText.\n# Task 2: Page\n- [ ] List\n", []string{`"Task 1: Store"`}},
		{"a.md", "## Task 1: Store\n## Task two: Page\n## 3. Mail\n## Final task\n## Task summary\n## Risks\n", []string{`"Task two: Page"`, `"Mail"`, `"Final task"`}},
		{"a.md", "## 1. Idea\n## 2. Tasks\n- [ ] Write `[ ]` or `a = [ ]`\n\nAn open box is `[ ]`, and [ ] means open.\n## 3. Risks\n", nil},
	} {
		if _, p := find(t, files{tt.name: tt.content}, tt.name); !slices.EqualFunc(leftOut(p), tt.want, strings.HasPrefix) {
			t.Errorf("%q: left out %q, want %q", tt.content, leftOut(p), tt.want)
		}
	}
}

func TestBacklogTasksInASubfolderAreNamed(t *testing.T) {
	const later = "backlog/tasks/later/task-2 - Page.md"
	_, p := find(t, files{"backlog/tasks/task-1 - Store.md": backlogTask("1", "To Do", "", ""), later: backlogTask("2", "To Do", "", "")}, "")
	if got := leftOut(p); !slices.Equal(got, []string{later}) {
		t.Errorf("left out %q", got)
	}
}

func TestWhatIsPartlyDoneIsOpen(t *testing.T) {
	for _, section := range []string{
		"\nStatus: Implemented partially", "\n**Status:** 50% complete", "\nStatus: Done except for the tests", "\nStatus: ✅ Model done, page pending",
		" ✅ (partial)", " - Complete 60%",
		" (fixed)", " - Fixed", " (fixed 240)", "\nStatus: Fixed on phones only", "\nStatus: Fixed 50%", "\nStatus: Done but slow",
		"\nStatus: Fixed (0/3)", "\nStatus: FIXED on phones only", "\nStatus: Done?", "\nStatus: ❌ Fixed", "\nStatus: ~~Done~~",
	} {
		root, p := find(t, files{"PLAN.md": "## Task 1: Store" + section + "\n## Task 2: Page\nStatus: 100% complete\n"}, "")
		after := edit(t, root, p, plan.SetState{Item: 0, State: plan.Done})
		if got := outline(p) + ", " + outline(after); got != "tasks PLAN.md 1:open 2:done, tasks PLAN.md 1:done 2:done" || p.Claims(after).Tampered != "" {
			t.Errorf("%q: %s, %+v", section, got, p.Claims(after))
		}
	}
}

func TestFixedMeansDoneWhereItCannotDescribe(t *testing.T) {
	for _, section := range []string{" (FIXED)", " — RESOLVED", " ✅ Fixed in v2", " (✅ fixed)", " ✅ - Fixed", " ✅ (tests still pass)", "\nStatus: Fixed", "\nStatus: Resolved (2025/01/02)", "\nStatus: ✅ Fixed in v2"} {
		root, p := find(t, files{"PLAN.md": "## Fix 1: Rounding" + section + "\n## Fix 2: Tax\n"}, "")
		after := edit(t, root, p, plan.SetState{Item: 0, State: plan.Open})
		if got := outline(p) + ", " + outline(after); got != "tasks PLAN.md 1:done 2:open, tasks PLAN.md 1:open 2:open" || len(p.Problems) > 0 {
			t.Errorf("%q: %s, %v", section, got, p.Problems)
		}
	}
}

func TestANewSectionGoesBeforeTheFinishedOnes(t *testing.T) {
	root, p := find(t, files{"PLAN.md": "## Tasks\n### BUG-1: Round\n### BUG-2: Tax\n## Fixed\n### BUG-3: Mail ✅\n"}, "")
	if got := outline(edit(t, root, p, plan.AddItem{Title: "Rate"})); got != "tasks PLAN.md BUG-1:open BUG-2:open BUG-4:open BUG-3:done" {
		t.Error(got)
	}
}

func TestAPlanThatCannotBeReadIsNotPassedOver(t *testing.T) {
	for name, content := range (files{
		".taskmaster/tasks/tasks.json": `{"master": {"tasks": [{"title": "a"}}}`,
		".beads/issues.jsonl":          "{\"title\": \"a\"}\n<<<<<<< HEAD\n",
		"tasks.yaml":                   "tasks:\n  - title: a: b\n",
		".ralphy/tasks.yaml":           "tasks:\n  - title: a: b\n",
	}) {
		if _, p := find(t, files{name: content, "TODO.md": boxes}, ""); p.Path != name || p.Err() == nil {
			t.Errorf("with a broken %s: got %s", name, outline(p))
		}
	}
	if _, p := find(t, files{".beads/issues.jsonl": "", ".taskmaster/tasks/tasks.json": `{"master": {"tasks": []}}`, "TODO.md": boxes}, ""); p.Path != "TODO.md" {
		t.Errorf("beside empty trackers: got %s", outline(p))
	}
}

func TestASearchSaysWhyNothingRuns(t *testing.T) {
	_, err := format.Find(create(t, files{".claude/plans/README.md": "Plans live here.", ".claude/plans/cart.md": "Sell hats."}), "")
	if !errors.Is(err, format.ErrNoPlan) || !strings.Contains(err.Error(), "`ralph plan --from .claude/plans/cart.md`") {
		t.Errorf("prose: %v", err)
	}
	_, err = format.Find(create(t, files{"specs/a/tasks.md": ticked, "specs/b/tasks.md": ticked}), "")
	if !strings.Contains(fmt.Sprint(err), "every plan here is finished") {
		t.Errorf("finished plans: %v", err)
	}
}

func TestYAMLIsNotReadAsMarkdown(t *testing.T) {
	_, p := find(t, files{"tasks.md": "---\nproject:\n  name: Cart\ntasks:\n  # first\n  - title: Store\n    notes: |\n      - [ ] Index\n"}, "")
	if got := outline(p); got != "yaml tasks.md 1:open" {
		t.Error(got)
	}
}

func TestTheDesignBesideAPlanOutsideIsFound(t *testing.T) {
	root := create(t, files{"app/.git/HEAD": "", "cart.md": boxes, "cart-design.md": ""})
	source, err := format.Find(filepath.Join(root, "app"), "../cart.md")
	if err != nil || !slices.Equal(source.Plan.Files.Context, []string{filepath.Join(root, "cart-design.md")}) {
		t.Errorf("%+v, %v", source.Plan, err)
	}
}
