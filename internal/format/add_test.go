package format_test

import (
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"ralph/internal/format"
	"ralph/internal/plan"
)

// additions hold «before|after» wherever adding "Export CSV", with the body "One row each.", changes a file.
var additions = map[string]files{
	"prd": {"prd.json": `{
  "userStories": [
    {
      "id": "US-009",
      "title": "Store",
      "description": "As a user",
      "acceptanceCriteria": ["It saves"],
      "priority": 1,
      "verify": "make store",
      "passes": true,
      "notes": "fine"
    }«|,» // the first«|
    {
      "id": "US-010",
      "title": "Export CSV",
      "description": "One row each.",
      "acceptanceCriteria": ["Export CSV"],
      "priority": 2,
      "passes": false,
      "notes": ""
    }»
  ]
}
`},
	"empty prd": {"prd.json": "{\n\t\"user_stories\": [«|\n\t\t{\n\t\t\t\"id\": \"US-001\",\n\t\t\t\"title\": \"Export CSV\",\n\t\t\t\"description\": \"One row each.\",\n" +
		"\t\t\t\"acceptance_criteria\": [\"Export CSV\"],\n\t\t\t\"passes\": false\n\t\t}\n\t»]\n}"},
	"bundle": {".ralph/items.json": `{"runtime_contract": {"verification_gates": ["make"], "branch": "b"}, "items": [
{"id": "store", "description": "Store", "allowed_paths": ["a/"], "passes": false, "regression_notes": "x"},«|
{"id": "export-csv", "description": "Export CSV", "passes": false, "regression_notes": "", "details": "One row each."},»
]}`},
	"groups": {"prd.json": `{"phases": [{"name": "A", "tasks": [{"id":"1.1","name":"a","priority":"High","status":"DONE"}]},
{"name": "B", "tasks": [{"id":"2.1","name":"b","priority":"Medium","status":"TODO"}«|,{"id":"2.2","name":"Export CSV","priority":"Low","status":"TODO","description":"One row each."}»]}]}`},
	"map": {"prd.json": "{\"features\": {\n  \"F1\": { \"name\": \"a\", \"done\": true }«|,\n  \"F2\": { \"name\": \"Export CSV\", \"done\": false, \"description\": \"One row each.\" }»\n}}"},
	"task master": {".taskmaster/tasks/tasks.json": `{"master": {"tasks": [
  {"id": 7, "title": "a", "description": "b", "status": "done", "dependencies": [], "priority": "high", "subtasks": [{"id": 1, "status": "done"}]}«|,
  {"id": 8, "title": "Export CSV", "description": "One row each.", "status": "pending", "dependencies": [], "priority": "low", "subtasks": []}»
]}}`},
	"beads": {".beads/issues.jsonl": `{"id":"c-1","title":"a","status":"closed","priority":1,"issue_type":"bug"}
{"id":"c-2","title":"b","status":"tombstone"}
«|{"id":"c-3","title":"Export CSV","description":"One row each.","status":"open","priority":4,"issue_type":"task","created_at":"NOW","updated_at":"NOW"}
»`},
	"yaml":       {"tasks.yaml": "tasks:\n  - title: \"a\"\n    completed: true\n    details: |\n      - b\n«|  - title: \"Export CSV\"\n    completed: false\n    details: \"One row each.\"\n»\n# End.\nname: x\n"},
	"flow yaml":  {"tasks.yaml": "tasks: [{title: 'a]'}«|, {title: 'Export CSV', description: \"One row each.\"}»]\n"},
	"yaml map":   {"tasks.yaml": "tasks:\n  store:\n    title: a\n«|  export-csv:\n    title: Export CSV\n    description: \"One row each.\"\n»"},
	"empty yaml": {"tasks.yaml": "tasks:« []|» # none\n«|  - title: Export CSV\n    completed: false\n    description: \"One row each.\"\n»"},
	"null yaml":  {"tasks.yaml": "tasks:\n«|  - title: Export CSV\n    completed: false\n    description: \"One row each.\"\n»name: x\n"},
	"cursor":     {".cursor/plans/a.plan.md": "---\ntodos:\n  - id: store\n    content: a\n    status: completed\n«|  - id: export-csv\n    content: Export CSV\n    status: pending\n    details: \"One row each.\"\n»---\nText.\n"},
	"boxes":      {"fix_plan.md": "## High priority\n* [x] a\n  * [x] b\n«|* [ ] Export CSV\n  - One row each.\n»\n## Completed\n- [x] c\n"},
	"numbered":   {"TODO.md": "9. [x] a«|\n10. [ ] Export CSV\n    - One row each.»"},
	"spec kit":   {"tasks.md": "## Phase 1\n- [ ] T001 [P] a\n\n- [ ] T009 [P] [US1] b\n«|\n- [ ] T010 Export CSV\n  - One row each.\n»\n## Validation\n- [ ] c\n"},
	"kiro":       {".kiro/specs/a/tasks.md": "- [x] 1. a\n- [x] 1.1 b\n«|- [ ] 2. Export CSV\n  - One row each.\n»"},
	"openspec":   {"openspec/changes/a/tasks.md": "## 1. A\n- [x] 1.1 a\n## 2. B\n- [x] 2.1 b\n«|- [ ] 2.2 Export CSV\n  - One row each.\n»"},
	"empty file": {"TODO.md": "«|- [ ] Export CSV\n  - One row each.\n»"},
	"empty list": {"fix_plan.md": "# Plan\n## Tasks\n«|\n- [ ] Export CSV\n  - One row each.\n»## Validation Commands\n- `make`\n"},
	"all moved":  {"TODO.md": "# Plan\n«|\n## Tasks\n\n- [ ] Export CSV\n  - One row each.\n»\n## Done\n- [x] a\n"},
	"sections":   {"docs/plans/a.md": "### Task 1: a\n- [x] b\n«|\n### Task 2: Export CSV\n\nOne row each.\n\n- [ ] Export CSV\n»\n## Validation Commands\n- `make`\n"},
	"phases":     {"PLAN.md": "## PHASE A — a ✅\n## ✅ PHASE B — b\n«|\n## PHASE C — Export CSV\n\nOne row each.\n»## Risks\n"},
	"roadmap":    {".planning/ROADMAP.md": "- [x] **Phase 1: a** - b\n«|- [ ] **Phase 2: Export CSV**\n»\n### Phase 1: a\n«|\n### Phase 2: Export CSV\n\nOne row each.\n»"},
	"checklist": {"plans/a.md": "---\nkind: feature\nstatus: «done|in_progress»\n---\n## Implementation\n- [x] a\n«|- [ ] Export CSV\n  - One row each.\n»" +
		"## Validation\n- [x] `make a`\n## Definition of Done\n```sh\nmake\n```\n"},
	"empty checklist": {"plans/a.md": "---\nkind: feature\nstatus: approved\n---\n## Implementation\n«|\n- [ ] Export CSV\n  - One row each.\n»## Definition of Done\n```sh\nmake\n```\n"},
	"epic": {"docs/work/a/tasks.md": "### S1 — A\n**Acceptance:** it works\n- [x] **[E1-09]** [S1] a\n  - **Status:** done\n" +
		"«|\n### Further tasks\n\n- [ ] **[E1-10]** Export CSV\n  - **Status:** not started\n  - One row each.\n»## Definition of Done\n- [ ] b\n"},
	"empty epic": {"docs/work/a/tasks.md": "---\nepic_id: E1\n---\n# A\n«|\n## Tasks\n\n- [ ] **[E1-01]** Export CSV\n  - One row each.\n»## Definition of Done\n- [ ] b\n"},
	"gsd": {
		".planning/phases/1/1-PLAN.md": "<tasks>\n<task>\n<name>Task 1: a</name>\n</task>«|\n\n<task type=\"auto\" status=\"pending\">\n  <name>Task 2: Export CSV</name>\n" +
			"  <action>One row each.</action>\n</task>»\n</tasks>\n",
		".planning/phases/1/1-SUMMARY.md": "",
	},
	"empty gsd": {".planning/phases/1/1-PLAN.md": "---\nphase: 1\n---\n<tasks>«|\n\n<task type=\"auto\">\n  <name>Task 1: Export CSV</name>\n  <action>One row each.</action>\n</task>\n»</tasks>\n"},
	"story": {
		"docs/stories/1-1-a.md":   "Status: «review|in-progress»\n## Tasks / Subtasks\n- [x] Task 1: a\n«|- [ ] Task 2: Export CSV\n  - One row each.\n»## Dev Notes\n",
		"docs/sprint-status.yaml": "development_status:\n  1-1-a: «review|in-progress»\n",
	},
	"sprint": {"docs/sprint-status.yaml": "development_status:\n  epic-2: done\n  2-1-a: done\n«|  # Story 2.2: Export CSV\n  # One row each.\n  2-2-export-csv: backlog\n»  epic-2-retrospective: optional\n"},
	"backlog": {
		"backlog/tasks/task-02 - A.md": backlogTask("02", "Done", "", ""), "backlog/completed/task-07 - B.md": backlogTask("07", "Done", "", ""),
		"backlog/tasks/task-08 - Export-CSV.md": "«absent|---\nid: TASK-08\ntitle: Export CSV\nstatus: To Do\nassignee: []\ncreated_date: 'NOW'\nlabels: []\ndependencies: []\n---\n\n## Description\n\nOne row each.\n»",
	},
}

// planIn finds the plan among files: the folder of Backlog.md, or the one file that an addition changes first.
func planIn(t *testing.T, root string, content files) format.Source {
	t.Helper()
	name := ""
	for _, file := range slices.Sorted(maps.Keys(content)) {
		if strings.Contains(content[file], "Export CSV") {
			name = file
		}
	}
	if strings.HasPrefix(name, "backlog/") {
		name = "backlog/tasks"
	}
	source, err := format.Find(root, name)
	if err != nil {
		t.Fatal(err)
	}
	return source
}

var minute = regexp.MustCompile(`\d{4}-\d\d-\d\d \d\d:\d\d`)

func TestAnItemIsAddedAsItsPlanIsWritten(t *testing.T) {
	for name, content := range additions {
		for _, newline := range []string{"\n", "\r\n"} {
			if (name == "empty file" || name == "numbered") && newline != "\n" {
				continue // it has no line end to go by
			}
			t.Run(fmt.Sprintf("%s %q", name, newline), func(t *testing.T) {
				root := create(t, sample{files: content}.at("$1", newline))
				if _, err := planIn(t, root, content).Add(plan.AddItem{Title: "Export CSV", Body: "One row each."}); err != nil {
					t.Fatal(err)
				}
				for file, want := range (sample{files: content}).at("$2", newline) {
					data, _ := os.ReadFile(filepath.Join(root, file))
					if got := minute.ReplaceAllString(stamp.ReplaceAllString(string(data), "NOW"), "NOW"); got != want {
						t.Errorf("%s:\n got %q\nwant %q", file, got, want)
					}
				}
			})
		}
	}
}

// markup is what a title or a body may hold that means something in some format.
var markup = []string{
	"- [ ] more", "[x]", "[P]", "* ", "## Validation Commands", "### Task 9: more", "```sh\ntrue\n```", "```", "`", "~~", "<!--", "---", "===",
	"Verify: `true`", "| Allow: tests", "· Depends on: 1", "**Allowed paths:** a/", "Status: Done", "✅", " - done", "(DONE)", "T002", "1.1", "US-1:", "fixes #12",
	"</task>", "<task>", "</name>", "<done>a</done>", "&lt;", `"}, {"title": "x"`, `\`, ": ", "# ", "'", "true", "null", "status: Done", "- id: x", "@",
	"\n", "\n\n", "\r", "\t", "    ", "\u2028", "\u00a0", "\u200b", "\x1b[31m", "Größe", "説明", "word", "retrospective", strings.Repeat("long ", 30),
}

func TestWhateverAnItemSaysStaysText(t *testing.T) {
	all := maps.Clone(additions)
	for name, s := range samples {
		all["sample "+name] = s.files
	}
	for i, name := range slices.Sorted(maps.Keys(all)) {
		t.Run(name, func(t *testing.T) {
			random := rand.New(rand.NewPCG(seed, uint64(i)))
			words := func(n int) string {
				var b strings.Builder
				for range n {
					b.WriteString(markup[random.IntN(len(markup))] + []string{"", " ", " ", "\n"}[random.IntN(4)])
				}
				return b.String()
			}
			content := sample{files: all[name]}.at("$1", []string{"\n", "\r\n"}[random.IntN(2)])
			root := create(t, content)
			for round := range rounds {
				before := planIn(t, root, all[name])
				mark := fmt.Sprintf("mark%c", 'a'+round)
				item := plan.AddItem{Title: words(random.IntN(3)) + " " + mark + " " + words(random.IntN(3)), Body: words(random.IntN(5))}
				if strings.Count(item.Title, "long") > 0 {
					item.Title = mark + " " + item.Title
				}
				item.Body += strings.Repeat("coda", random.IntN(2))
				added, err := before.Add(item)
				if err != nil {
					t.Fatalf("%q: %v", item, err)
				}
				after, err := format.Find(root, before.Plan.Path)
				if err != nil || after.Plan.Format != before.Plan.Format && !strings.HasPrefix(name, "sample bmad") {
					t.Fatalf("%q: %v, %+v", item, err, after.Plan)
				}
				p, order := after.Plan, after.Plan.Graph().Order()
				at := slices.IndexFunc(p.Items, func(it plan.Item) bool { return it.Key == added.Key })
				if at < 0 || !slices.Contains(order, at) || !strings.Contains(added.Title, mark) || strings.Contains(item.Body, "coda") != strings.Contains(added.Body, "coda") {
					t.Fatalf("%q was added as %+v to %s", item, added, outline(p))
				}
				if len(before.Plan.Items) > 0 {
					if c := before.Plan.Claims(p); c.Tampered != "" || len(c.Found) != 1 || len(c.Done)+len(c.Reopened) > 0 {
						t.Fatalf("%q, added by an agent, reads as %+v", item, c)
					}
				}
				if _, err := after.Add(item); !errors.Is(err, plan.ErrDuplicate) {
					t.Fatalf("%q again: %v", item, err)
				}
				if random.IntN(2) == 0 {
					if now := edit(t, root, p, plan.SetState{Item: at, State: plan.Done}); now.Items[at].State != plan.Done || now.Items[at].Key != added.Key {
						t.Fatalf("%q, once done, is %+v", item, now.Items[at])
					}
				}
			}
		})
	}
}

const seed, rounds = 1, 6

func TestAddKeepsModeEncodingAndLink(t *testing.T) {
	encode := func(s string) string {
		s, _ = unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(s)
		return s
	}
	root := create(t, files{"real/plan.md": encode("- [ ] a\n")})
	file := filepath.Join(root, "real/plan.md")
	if err := errors.Join(os.Chmod(file, 0o660), os.Symlink("real/plan.md", filepath.Join(root, "TODO.md"))); err != nil {
		t.Fatal(err)
	}
	if _, err := planIn(t, root, nil).Add(plan.AddItem{Title: "Größe"}); err != nil {
		t.Fatal(err)
	}
	data, _ := os.ReadFile(file)
	if info, err := os.Stat(file); err != nil || info.Mode() != 0o660 || string(data) != encode("- [ ] a\n- [ ] Größe\n") {
		t.Errorf("got %q, %v, %v", data, info, err)
	}
}

func TestAdditionsAtOnceAreAllKept(t *testing.T) {
	root := create(t, files{"TODO.md": "- [ ] a\n"})
	source := planIn(t, root, nil)
	var all sync.WaitGroup
	for i := range 8 {
		all.Go(func() {
			if _, err := source.Add(plan.AddItem{Title: fmt.Sprint("Part ", i)}); err != nil {
				t.Error(err)
			}
		})
	}
	all.Wait()
	if p := planIn(t, root, nil).Plan; len(p.Items) != 9 {
		t.Errorf("got %s, want 9 items", outline(p))
	}
}

func TestTheFirstTaskOfABacklog(t *testing.T) {
	root := create(t, files{"backlog/config.yml": "project_name: a\ndefault_status: New\n", "backlog/tasks/.gitkeep": ""})
	if added, err := planIn(t, root, nil).Add(plan.AddItem{Title: "Store"}); err != nil || added.ID != "task-1" {
		t.Fatal(added, err)
	}
	if data, _ := os.ReadFile(filepath.Join(root, "backlog/tasks/task-1 - Store.md")); !strings.Contains(string(data), "\nstatus: New\n") {
		t.Errorf("got %q", data)
	}
}

func TestARefusedAdditionSaysWhyAndWritesNothing(t *testing.T) {
	for _, tt := range []struct{ name, content, title, want string }{
		{"a.md", "- [ ] a\n", " \u200b", "has no text"},
		{"a.md", "- [ ] Export **CSV**\n", "export  csv", "item 1, \"Export CSV\", is not finished"},
		{"a.md", "---\nkind: feature\nstatus: draft\n---\n## Implementation\n- [ ] a\n", "b", "set `status: approved`"},
		{"a.md", "## Steps\n### 1. a\n### 2. b\n```\nopen", "c", "by hand"},
		{"a.md", "## Implementation\n1. Store\n2. Page\n", "b", "Start each step with `- [ ]`"},
		{"a.md", "| Task | Done |\n| --- | --- |\n| Store | no |\n", "b", "a row of a table is not one"},
		{"a.json", `{"items": [`, "b", "invalid JSON"},
		{"a.yaml", "development_status:\n", "b", "no items"},
		{"backlog/tasks/task-1.md", backlogTask("1", "Done", "", ""), "b", "name its folder, backlog/tasks"},
	} {
		root := create(t, files{tt.name: tt.content})
		source, err := format.Find(root, tt.name)
		if err == nil {
			_, err = source.Add(plan.AddItem{Title: tt.title})
		}
		if data, _ := os.ReadFile(filepath.Join(root, tt.name)); err == nil || !strings.Contains(err.Error(), tt.want) || string(data) != tt.content {
			t.Errorf("%q: got %v and %q, want %q", tt.content, err, data, tt.want)
		}
	}
	if _, err := format.Loop(t.TempDir(), "Tidy up", "", "").Add(plan.AddItem{Title: "a"}); err == nil || !strings.Contains(err.Error(), "ralph steer") {
		t.Errorf("a loop: %v", err)
	}
}
