package format_test

import (
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"ralph/internal/format"
	"ralph/internal/plan"
	"ralph/internal/rules"
)

// A sample is a project with one plan. Its files hold «open|finished» wherever a run changes them.
type sample struct {
	files   files
	want    string   // the format and path, then id:state<needs for each item
	leftOut []string // the start of each entry that is named as left out
	context []string
}

var samples = map[string]sample{
	"kiro": {
		files: files{".kiro/specs/cart/design.md": "", ".kiro/specs/cart/requirements.md": "", ".kiro/specs/cart/tasks.md": `# Implementation Plan
- [« |x»] 1. Store
- [x] 1.1 Model
- [«-|x»] 1.2 Index
- [ ]* 1.3 Fuzz it
- [« |x»] 2. Page
  - [« |x»] 2.1 List
  - [ ]\* 2.2 Time it
- [« |x»] 3. Mail
- [x]* 3.1 Try it
`},
		want:    "kiro .kiro/specs/cart/tasks.md 1.1:done 1.2:open 1.3:skipped 2:open 3:open 3.1:done",
		leftOut: []string{`"1.3 Fuzz it" (line 5)`, `"2.2 Time it" (line 8)`},
		context: []string{".kiro/specs/cart/requirements.md", ".kiro/specs/cart/design.md"},
	},
	"openspec": {
		files: files{
			"openspec/changes/archive/old/tasks.md": boxes, "openspec/changes/cart/proposal.md": "", "openspec/changes/cart/specs/cart/spec.md": "",
			"openspec/changes/cart/tasks.md": "## Implementation\n- [x] 1.1 Store\n  - [« |x»] 1.1.1 Index\n## Task 2\n- [« |x»] 2.1 Test\n- [«?|x»] 2.2 Ship\n",
		},
		want:    "openspec openspec/changes/cart/tasks.md 1.1:open 2.1:open 2.2:open",
		context: []string{"openspec/changes/cart/proposal.md", "openspec/changes/cart/specs/cart/spec.md"},
	},
	"task master": {
		files: files{".taskmaster/state.json": `{"currentTag": "cart"}`, ".taskmaster/docs/prd.txt": "", ".taskmaster/tasks/tasks.json": `{
  "master": {"tasks": [{"id": 1, "title": "Other", "status": "pending"}]},
  "cart": {"tasks": [
    {"id": 1, "title": "Store", "status": "«in-progress|done»", "subtasks": [{"id": 1, "status": "«pending|done»"}, {"id": 2, "status": "cancelled"}]},
    {"id": 2, "title": "Page", "status": "«pending|done»", "dependencies": ["1.1"]},
    {"id": 3, "title": "Later", "status": "deferred"},
    {"id": 4, "title": "Old", "status": "done", "subtasks": [{"id": 1, "title": "Forgotten", "status": "pending"}]}
  ]}
}`},
		want:    "taskmaster:cart .taskmaster/tasks/tasks.json 1:open 2:open<1 3:skipped 4:done",
		leftOut: []string{`1 task of the tag "master"`, `"Later"`, `"Forgotten"`},
		context: []string{".taskmaster/docs/prd.txt"},
	},
	"beads": {
		files: files{".beads/issues.jsonl": `{"id":"c-1","title":"Cart","status":"«open|closed»","issue_type":"epic","updated_at":"«old|NOW»","dependencies":[{"depends_on_id":"c-4","type":"blocks"}]«|,"closed_at":"NOW"»}
{"id":"c-2","title":"Store","status":"«in_progress|closed»","updated_at":"«old|NOW»","dependencies":[{"depends_on_id":"c-1","type":"parent-child"},{"depends_on_id":"c-3","type":"related"}]«|,"closed_at":"NOW"»}

{"_type":"memory","key":"tax","value":"Prices include it"}
{"id":"c-3","title":"Gone","status":"tombstone"}
{"id":"c-4","title":"Schema","status":"closed","closed_at":"old"}
`},
		want: "beads .beads/issues.jsonl c-1:open<c-4,c-2 c-2:open<c-4 c-4:done",
	},
	"backlog": {
		files: files{
			"backlog/config.yml":                   `statuses: ["New", "Shipped"]`,
			"backlog/completed/task-1 - Schema.md": backlogTask("1", "Shipped", "", ""),
			"backlog/tasks/task-10 - Page.md":      backlogTask("10", "'«New|Shipped»'", "task-1, task-2", "- [« |x»] #1 It lists\n"),
			"backlog/tasks/task-2 - Store.md":      backlogTask("2", "«New|Shipped» # mine", "", ""),
			"backlog/tasks/task-3 - Old.md":        backlogTask("3", "Shipped", "", "- [ ] #1 Never ticked\n"),
			"backlog/tasks/idea.md":                "Sell hats.\n",
			"backlog/tasks/readme.md":              "Tasks live here.\n",
		},
		want:    "backlog backlog/tasks TASK-2:open TASK-3:done TASK-10:open<TASK-2",
		leftOut: []string{"the open boxes of TASK-3", "backlog/tasks/idea.md"},
	},
	"bmad story": {
		files: files{
			"_bmad-output/planning-artifacts/prd.md":                   "",
			"_bmad-output/implementation-artifacts/sprint-status.yaml": "development_status:\n  epic-1: in-progress\n  1-1-store: done\n  1-2-page: «ready-for-dev|review» # next\n  1-3-mail: backlog\n",
			"_bmad-output/implementation-artifacts/1-2-page.md": "# Story 1.2\n\nStatus: «ready-for-dev|review»\n\n## Tasks / Subtasks\n- [« |x»] Task 1: List (AC: 1)\n  - [« |x»] Sort\n- [« |x»] Task 2: Total\n" +
				"## Dev Notes\n### Task 1 in detail\nNewest first.\n- [ ] Ask about tax\n",
		},
		want:    "bmad-story _bmad-output/implementation-artifacts/1-2-page.md 1:open 2:open",
		leftOut: []string{`"Ask about tax"`, "1-3-mail (backlog)"},
		context: []string{"_bmad-output/planning-artifacts/prd.md"},
	},
	"bmad story, as people have it": {
		files: files{
			"docs/sprint-status.yaml": "story_location: {project-root}/docs/work\ndevelopment_status:\n  1-1-store: in-progress\n  1-2-page: «ready-for-dev|review»\n  1-3-fax: won't do\n",
			"docs/work/1-1-store.md":  "## Tasks / Subtasks\n- [x] Model\n",
			"docs/work/1-2-page.md":   "## Acceptance Criteria\n- [ ] It lists\n## Tasks\n- [« |x»] List\n",
		},
		want:    "bmad-story docs/work/1-2-page.md 1:open",
		leftOut: []string{`"It lists"`, "1-1-store (in-progress)"},
	},
	"backlog with a column after done": {
		files: files{
			"backlog/config.yml":              `statuses: ["To Do", "Done", "Icebox"]`,
			"backlog/tasks/task-1 - Store.md": "---\nid: task-1\ntitle: Store\nstatus: «To Do|Done»\n---\n",
			"backlog/tasks/task-2 - Fax.md":   "---\nid: task-2\ntitle: Fax\nstatus: Icebox\n---\n",
		},
		want:    "backlog backlog/tasks task-1:open task-2:skipped",
		leftOut: []string{"task-2 (Icebox)"},
	},
	"gsd plan on one line": {
		files: files{".planning/phases/01-cart/01-01-PLAN.md": `<tasks><task«| status="done"»>Store</task><task«| status="done"»>Page</task></tasks>`},
		want:  "gsd .planning/phases/01-cart/01-01-PLAN.md 1:open 2:open",
	},
	"bmad sprint": {
		files:   files{"docs/sprint-status.yaml": "development_status:\n  epic-1: backlog\n  1-1-store: review\n  1-2-page: \"«backlog|done»\"\n  epic-1-retrospective: optional\n"},
		want:    "bmad-sprint docs/sprint-status.yaml 1-1-store:manual 1-2-page:open",
		leftOut: []string{"1-1-store (review)"},
	},
	"cursor": {
		files: files{".cursor/plans/cart.plan.md": `---
name: Cart
todos:
  - id: store
    content: "Größe: write the store"
    status: «in_progress|completed»
  - {id: mail, content: Größe, status: '«pending|completed»'}
  - id: page
    dependencies:
      - store«|
    status: completed»
---
## Before handing over
- [ ] Lint is clean
`},
		want:    "cursor .cursor/plans/cart.plan.md store:open mail:open page:open<store",
		leftOut: []string{`"Lint is clean" (line 13)`},
	},
	"ralphy": {
		files: files{"tasks.yaml": `tasks:
- name: Store
  completed: «false|true» # first
- title: Page
  details: |
    - [ ] only text

    # and this«|
  completed: true»

# Last.
- completed:«| true»
  title: Mail
  depends_on: [Store]
- {«|completed: true, »title: Ship}
`},
		want: "yaml tasks.yaml 1:open 2:open 3:open<1 4:open",
	},
	"tasks as headings": {
		files: files{"docs/superpowers/specs/cart-design.md": "", "docs/superpowers/plans/cart.md": `## Before you start
- [x] Node is installed
## Phase 1
### Task 1: Store«| ✅»
Write it.
### Task 2: Page (DONE)
### Task 3: Mail
**Status:** «In progress|Done»
### Task 4: Ship
- [« |x»] Tag it
## Phase 2: Later
## Notes
### Task 1: The columns
## Success Criteria
- [ ] It works
`},
		want:    "tasks docs/superpowers/plans/cart.md 1:open 2:done 3:open 4:open",
		leftOut: []string{`"It works"`, `"Phase 2: Later"`},
		context: []string{"docs/superpowers/specs/cart-design.md"},
	},
	"stories as headings": {
		files:   files{"PRD.md": "## Stories\n### US-001: Store\n- [« |x»] It saves\n### [« |x»] US-002: Page\nText.\n## Launch\n- [ ] Tell people\n"},
		want:    "tasks PRD.md US-001:open US-002:open",
		leftOut: []string{`"Tell people"`},
	},
	"phases with criteria": {
		files:   files{"plans/cart.md": "## Implementation\n### Phase 1: Store\nText.\n#### Success Criteria\n##### Automated\n- [« |x»] It builds\n### Phase 2: Page«| ✅»\nText.\n## Verification\n### Step 1: Click\n"},
		want:    "tasks plans/cart.md 1:open 2:open",
		leftOut: []string{`"Step 1: Click"`},
	},
	"plan mode": {
		files: files{".claude/plans/cart.md": "## Phase 1\n- [« |x»] Store\n- [« |x»] Index\n## Phase 2\n- [« |x»] Page\n"},
		want:  "plan-mode .claude/plans/cart.md 1:open 2:open",
	},
	"numbered changes": {
		files: files{"PLAN.md": "## Context\n### 1. Today\n## Files to modify\n### 1. store.go«| ✅»\n### 2. page.go«| ✅»\n"},
		want:  "tasks PLAN.md 1:open 2:open",
	},
	"phases with work": {
		files: files{"TODO.md": "## Phase 1\n- [« |x»] Store\n<details>\n<summary>More</summary>\n- [« |x»] Index\n</details>\n\n## Phase 2\n- [« |x»] Page\n"},
		want:  "tasks TODO.md 1:open 2:open 3:open",
	},
	"gsd roadmap": {
		files: files{".planning/ROADMAP.md": "## Phases\n- [x] **Phase 1: Store**\n- [« |x»] **Phase 2.1: Page** - lists\n## Details\n### Phase 1: Store\n### Phase 2.1: Page\n- [« |x»] 02-01-PLAN.md\n"},
		want:  "gsd-roadmap .planning/ROADMAP.md 1:done 2.1:open",
	},
	"gsd plan": {
		files: files{
			".planning/phases/01-cart/01-01-PLAN.md": "<task>\n<name>Old</name>\n</task>\n", ".planning/phases/01-cart/01-01-SUMMARY.md": "",
			".planning/phases/01-cart/01-02-PLAN.md":    "<tasks>\n<task type=\"auto\"«| status=\"done\"»>\n  <name>Task 1: Store</name>\n\n- [ ] told\n</task>\n</tasks>\n",
			".planning/phases/01-cart/01-02-SUMMARY.md": "«absent|# Summary of 01-02-PLAN.md\n\nThese tasks are done:\n\n- Store\n»",
		},
		want: "gsd .planning/phases/01-cart/01-02-PLAN.md 1:open",
	},
}

func backlogTask(n, status, needs, body string) string {
	return fmt.Sprintf("---\nid: TASK-%s\ntitle: Part %[1]s\nstatus: %s\nassignee: [@team]\ncreated_date: '2026-01-02'\ndependencies: [%s]\n---\n%s", n, status, needs, body)
}

var change, stamp = regexp.MustCompile(`(?s)«(.*?)\|(.*?)»`), regexp.MustCompile(`\d{4}-\d\d-\d\dT[\d:]+Z`)

// at returns a sample's files before a run, for "$1", or after it, for "$2".
func (s sample) at(side, newline string) files {
	all := files{}
	for name, text := range s.files {
		if text = change.ReplaceAllString(text, side); text != "absent" {
			all[name] = strings.ReplaceAll(text, "\n", newline)
		}
	}
	return all
}

func outline(p *plan.Plan) string {
	s := p.Format + " " + p.Path
	for _, item := range p.Items {
		s += strings.TrimSuffix(fmt.Sprintf(" %s:%s<%s", item.ID, item.State, strings.Join(item.DependsOn, ",")), "<")
	}
	return s
}

func leftOut(p *plan.Plan) (entries []string) {
	for _, problem := range p.Problems {
		entries = append(entries, problem.LeftOut...)
	}
	return entries
}

// edit changes a plan on disk as a stored run does, by the name of its format, and reads it again.
func edit(t *testing.T, root string, p *plan.Plan, edits ...plan.Edit) *plan.Plan {
	t.Helper()
	f, workdir := format.Named(p.Format), os.DirFS(root)
	changed := map[string][]byte{}
	data, err := fs.ReadFile(workdir, p.Path)
	if multi, ok := f.(plan.MultiFile); ok {
		changed, err = multi.ApplyAll(p.Path, workdir, edits...)
	} else if err == nil {
		changed[p.Path], err = f.Apply(data, edits...)
	}
	for name, data := range changed {
		if name != p.Path && !slices.Contains(p.Files.Items, name) {
			t.Errorf("%s was changed, and is not among %q", name, p.Files.Items)
		}
		if err == nil {
			err = os.WriteFile(filepath.Join(root, name), data, 0o600)
		}
	}
	if err != nil {
		t.Fatal(err)
	}
	if data, err = fs.ReadFile(workdir, p.Path); err != nil {
		data = nil // a folder
	}
	return f.Parse(p.Path, data, workdir)
}

func TestEachDialectIsFoundReadAndFinished(t *testing.T) {
	for name, s := range samples {
		for _, newline := range []string{"\n", "\r\n"} {
			t.Run(fmt.Sprintf("%s %q", name, newline), func(t *testing.T) {
				root := create(t, s.at("$1", newline))
				source, err := format.Find(root, "")
				if err != nil || source.Plan.Err() != nil {
					t.Fatal(err, source.Plan)
				}
				p := source.Plan
				if got := outline(p); got != s.want || !slices.Equal(p.Files.Context, s.context) || !slices.EqualFunc(leftOut(p), s.leftOut, strings.HasPrefix) {
					t.Fatalf("got  %s, left out %q, documents %q\nwant %s, left out %q, documents %q", got, leftOut(p), p.Files.Context, s.want, s.leftOut, s.context)
				}
				now, order := p, p.Graph().Order()
				for _, i := range order {
					for range 2 { // the second time changes nothing
						now = edit(t, root, now, plan.SetState{Item: i, State: plan.Done}, plan.SetAttempts{Item: i, Attempts: 2}, plan.SetNotes{Item: i, Notes: "no place"})
					}
				}
				if claims := p.Claims(now); claims.Tampered != "" || len(claims.Done) != len(order) {
					t.Errorf("the finished plan reads as %s: %+v", outline(now), claims)
				}
				want := s.at("$2", newline)
				for _, name := range slices.Sorted(maps.Keys(want)) {
					got, _ := os.ReadFile(filepath.Join(root, name))
					if strings.HasPrefix(s.files[name], "«absent") {
						want[name] = s.at("$2", "\n")[name]
					}
					if got := stamp.ReplaceAllString(string(got), "NOW"); got != want[name] {
						t.Errorf("%s:\n got %q\nwant %q", name, got, want[name])
					}
				}
				for _, i := range order {
					if now = edit(t, root, now, plan.SetState{Item: i, State: plan.Open}); now.Items[i].State != plan.Open || now.Items[i].Key != p.Items[i].Key {
						t.Errorf("with item %d reopened: %s", i+1, outline(now))
					}
				}
			})
		}
	}
}

func TestAnEpicOfBeadsClosesWithItsLastChild(t *testing.T) {
	root := create(t, samples["beads"].at("$1", "\n"))
	source, err := format.Find(root, "")
	if err != nil {
		t.Fatal(err)
	}
	if p := edit(t, root, source.Plan, plan.SetState{Item: 1, State: plan.Done}); p.Items[0].State != plan.Done {
		t.Errorf("got %s, want the epic done", outline(p))
	}
}

func TestParallelGroupsStayApart(t *testing.T) {
	content := "tasks:\n"
	for _, group := range []int{0, 1, 1, 2, 2, 2} {
		content += fmt.Sprintf("- {title: a, parallel_group: %d}\n", group)
	}
	source, err := format.Find(create(t, files{"tasks.yaml": content}), "")
	if err != nil {
		t.Fatal(err)
	}
	if graph := source.Plan.Graph(); graph.Width(rules.Overlap).Lanes != 2 || len(graph.CriticalPath()) != 4 {
		t.Errorf("width %d and path %v, want 2 lanes and 4 stages", graph.Width(rules.Overlap).Lanes, graph.CriticalPath())
	}
}

func TestWhatIsAmbiguousIsSaid(t *testing.T) {
	prose := "## Idea\n" + strings.Repeat("Words about the cart. ", 9)
	for _, tt := range []struct{ name, content, want string }{
		{"a.md", prose + "\n## Zum Schluss\n- [ ] Lint\n", `warning: the boxes from "Zum Schluss" on are taken for the plan`},
		{"a.md", prose + "\n## Test plan\n- [ ] Lint\n", `error: the plan has no items: its only boxes, under "Test plan"`},
		{"a.md", "---\ntasks:\n  - Store\n---\n- [ ] Lint\n", `warning: not run: the frontmatter's "tasks"`},
		{"a.md", "---\ntodos:\n  - content: a: b\n---\n- [ ] Lint\n", "error: invalid YAML"},
		{"a.md", "## Task 1\n```go\nx\n## Task 2: Page\n```sh\ny\n```\n", `warning: not run: "Task 2: Page" (line 4): Markdown does not read this as a heading`},
		{"a.txt", "# mine\ntasks:\n  - title: a\n    text: |\n      - [ ] b\n  - *b\n", "error: invalid YAML"},
		{"a.yml", "tasks:\n  - title: a\n---\ntasks:\n  - title: b\n", "error: a second YAML document"},
		{"a.yml", "tasks:\n  - &a {title: a}\n  - *a\n", "error: *a repeats another part"},
		{"a.yml", "notes: |\n  - [ ] a\n", "error: the file holds no list of items"},
		{"a.jsonl", "{\"title\": \"a\"}\n<<<<<<< HEAD\n", "error: invalid JSON at column 1"},
		{"a.json", `{"one": {"tasks": [{"title": "a"}]}}`, `error: the file has no tag "master"`},
		{"a.json", `{"items": [{"title": "a"}], "later": [{"title": "b", "status": "todo"}]}`, `warning: not run: "b" (line 1): the items are under "items"`},
		{"a.json", `[{"title": "a", "done": true, "tasks": [{"title": "b", "done": false}]}]`, `warning: not run: "b" (line 1): an open subtask`},
		{"a.md", nested(3000), "error: line 101 is nested more than 100 deep"},
	} {
		source, err := format.Find(create(t, files{tt.name: tt.content}), tt.name)
		if err != nil || !slices.ContainsFunc(source.Plan.Problems, func(p plan.Problem) bool { return strings.HasPrefix(string(p.Severity)+": "+p.Message, tt.want) }) {
			t.Errorf("%.80q: %v %v, want %s", tt.content, err, source.Plan.Problems, tt.want)
		}
	}
}

func nested(depth int) string {
	var b strings.Builder
	for i := range depth {
		b.WriteString(strings.Repeat("  ", i) + "- [ ] deeper\n")
	}
	return b.String()
}
