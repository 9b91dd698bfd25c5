package e2e

import (
	"os"
	"path/filepath"
	"regexp"
	"testing"
)

// finish runs the plan that ralph finds, with an agent that does each item, and returns the items that it was given.
func (p *project) finish() string {
	p.t.Helper()
	p.ralph(0, "run", "--gate", "test ! -e bad", "--agent-cmd", agent(`echo made > "item-$RALPH_ITEM"; printf '%s ' $RALPH_ITEM >> $OUT/calls; next`))
	return p.sh("git diff --exit-code HEAD; cat $OUT/calls")
}

func backlogTask(id, needs string) string {
	return "---\nid: " + id + "\ntitle: Part\nstatus: To Do\nassignee: []\ncreated_date: '2026-01-02'\ndependencies: [" + needs + "]\n---\n\n" +
		"## Acceptance Criteria\n<!-- AC:BEGIN -->\n- [ ] #1 It works\n<!-- AC:END -->\n"
}

var backlog = files{
	"backlog/config.yml":             "project_name: \"Cart\"\nstatuses: [\"To Do\", \"Shipped\"]\nremote_operations: false\ncheck_active_branches: false\n",
	"backlog/tasks/task-1 - Page.md": backlogTask("TASK-1", "task-2"), "backlog/tasks/task-2 - Store.md": backlogTask("TASK-2", ""),
}

func TestOtherToolsPlansRun(t *testing.T) {
	t.Parallel()
	for name, tt := range map[string]struct {
		files             files
		calls, file, want string
	}{
		"kiro": {
			files{".kiro/specs/cart/tasks.md": "- [ ] 1. Store\n- [ ] 1.1 Model\n- [ ]* 1.2 Fuzz it\n- [ ] 1.3 Index\n"},
			"1.1 1.3", ".kiro/specs/cart/tasks.md", "- [x] 1. Store\n- [x] 1.1 Model\n- [ ]* 1.2 Fuzz it\n- [x] 1.3 Index\n",
		},
		"headings": {
			files{".claude/plans/cart.md": "## Step 1: Store\nText.\n## Step 2: Page\nText.\n"},
			"1 2", ".claude/plans/cart.md", "## Step 1: Store ✅\nText.\n## Step 2: Page ✅\n",
		},
		"cursor": {
			files{".cursor/plans/cart.plan.md": "---\ntodos:\n  - id: store\n    content: Store\n    status: pending\n---\n"},
			"store", ".cursor/plans/cart.plan.md", "    status: completed\n",
		},
		"beads": {
			files{".beads/issues.jsonl": `{"id":"c-1","title":"Cart","status":"open","issue_type":"epic"}` + "\n" +
				`{"id":"c-2","title":"Store","status":"open","dependencies":[{"depends_on_id":"c-1","type":"parent-child"}]}` + "\n"},
			"c-2", ".beads/issues.jsonl", `"title":"Cart","status":"closed"`,
		},
		"several files: backlog": {backlog, "TASK-2 TASK-1", "backlog/tasks/task-1 - Page.md", "status: Shipped\n"},
		"several files: bmad": {
			files{
				"docs/sprint-status.yaml":   "development_status:\n  1-1-store: ready-for-dev\n",
				"docs/stories/1-1-store.md": "Status: ready-for-dev\n## Tasks / Subtasks\n- [ ] Model\n- [ ] Index\n",
			},
			"1 2", "docs/sprint-status.yaml", "1-1-store: review\n",
		},
		"several files: gsd": {
			files{".planning/phases/01-cart/01-01-PLAN.md": "<task type=\"auto\">\n<name>Store</name>\n</task>\n"},
			"1", ".planning/phases/01-cart/01-01-SUMMARY.md", "- Store\n",
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := newProject(t, tt.files)
			for range 2 { // the second run finds nothing left
				if got := p.finish(); got != tt.calls {
					t.Fatalf("the agent was given %q, want %q", got, tt.calls)
				}
			}
			p.wantFile(tt.file, tt.want)
		})
	}
}

func TestOwnToolReadsThePlanAsFinished(t *testing.T) {
	t.Parallel()
	tools := os.Getenv("RALPH_TEST_PLAN_TOOLS")
	if tools == "" {
		t.Skip("set RALPH_TEST_PLAN_TOOLS to a folder that .ci/install-plan-tools filled")
	}
	for name, tt := range map[string]struct {
		files                  files
		command, before, after string // and what it prints
	}{
		"openspec": {
			files{"openspec/changes/cart/proposal.md": "## Why\n", "openspec/changes/cart/tasks.md": "## 1. Implementation\n- [ ] 1.1 Store\n  - [ ] 1.1.1 Index\n## 2. Quality\n- [ ] 2.1 Test\n"},
			"openspec list --json", `"completedTasks": 0,\s+"totalTasks": 3,`, `(?s)"completedTasks": 3,\s+"totalTasks": 3,.*"status": "complete"`,
		},
		"task master": {
			files{
				".taskmaster/config.json": `{"global": {"anonymousTelemetry": false}}`, ".taskmaster/state.json": `{"currentTag": "cart", "migrationNoticeShown": true}`,
				".taskmaster/tasks/tasks.json": `{"master": {"tasks": []}, "cart": {"tasks": [
{"id": 1, "title": "Store", "description": "Store", "priority": "high", "status": "pending", "dependencies": [], "subtasks": [{"id": 1, "title": "Index", "status": "pending"}]},
{"id": 2, "title": "Page", "description": "Page", "priority": "high", "status": "in-progress", "dependencies": [1], "subtasks": []}]}}`,
			},
			`task-master list --format json --with-subtasks | grep '"status"' | tr -d ' ,\n'`, `^("status":"pending"){2}"status":"in-progress"$`, `^("status":"done"){3}$`,
		},
		"backlog": {
			backlog, "backlog task list --plain; backlog task 1 --plain",
			`(?s)^To Do:\n.*TASK-1 .*TASK-2 .*- \[ \] #1`, `(?s)^Shipped:\n[^\n]*TASK-1 [^\n]*\n[^\n]*TASK-2 .*- \[x\] #1`,
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := newProject(t, tt.files)
			ask := func(want string) {
				t.Helper()
				// In a copy, as a tool may write while it reads.
				got := p.sh(`cd "$(mktemp -d)"; cp -R "$OLDPWD/." .
export PATH='` + filepath.Join(tools, "bin") + `':$PATH CI=1 DO_NOT_TRACK=1 OPENSPEC_TELEMETRY=0 OPENSPEC_NO_UPDATE_CHECK=1 TASKMASTER_SKIP_AUTO_UPDATE=1
` + tt.command)
				if !regexp.MustCompile(want).MatchString(got) {
					t.Fatalf("%s printed\n%s\nwant %s", tt.command, got, want)
				}
			}
			ask(tt.before)
			p.finish()
			ask(tt.after)
		})
	}
}
