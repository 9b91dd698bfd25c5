package format_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"ralph/internal/format"
	"ralph/internal/plan"
)

const (
	items     = `{"items": [{"description": "a", "passes": false}]}`
	stories   = `{"userStories": [{"title": "a", "passes": false}]}`
	bare      = `[{"text": "a", "done": false}]`
	boxes     = "- [ ] a\n"
	ticked    = "- [x] a\n"
	checklist = "## Implementation\n- [ ] a\n"
	epic      = "---\ntype: Tasks\nepic_id: PAY01\n---\n- [ ] **[PAY01-01] a**\n"
)

type files = map[string]string

func create(t *testing.T, content files) string {
	root, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	for name, text := range content {
		file := filepath.Join(root, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(file), 0o750), os.WriteFile(file, []byte(text), 0o600)); err != nil {
			t.Fatal(err)
		}
	}
	return root
}

func TestFind(t *testing.T) {
	bundle := files{".git/HEAD": "", ".ralph/items.json": items, ".ralph/prompt.md": boxes, "prd.json": stories, "src/x": "", "other/.git/HEAD": ""}
	for _, tt := range []struct {
		files          files
		cwd, arg, want string
	}{
		{bundle, "", "", "bundle .ralph/items.json in ."},
		{bundle, "src", "", "bundle .ralph/items.json in ."},
		{bundle, "", "@.ralph/prompt.md", "bundle .ralph/items.json in ."},
		{bundle, "src", "../.ralph", "bundle .ralph/items.json in ."},
		{bundle, "src", "../prd.json", "prd ../prd.json in src"},
		{bundle, "other", "", "none"},
		{bundle, "", "missing.json", "none"},
		{files{".ralph/items.json": items, "src/x": ""}, "src", "", "none"},
		{files{"app/.ralph/items.json": bare}, "", "app", "bundle .ralph/items.json in app"},
		{files{"plans/prd.json": bare, "prd.json": stories, "plans/a.md": checklist}, "", "", "prd plans/prd.json in ."},
		{files{"plans/prd.json": bare, "plans/ralph-prompt.md": ""}, "", "@plans/ralph-prompt.md", "prd plans/prd.json in ."},
		{files{"prd.json": "oops", "tasks.md": boxes}, "", "", "prd prd.json in ., broken, not tasks.md"},
		{files{".ralph/items.json": ""}, "", "", "bundle .ralph/items.json in ., broken"},
		{files{"tasks/prd.json": stories, "tasks/prd-cart.md": boxes}, "", "", "prd tasks/prd.json in ., not tasks/prd-cart.md"},
		{files{"prd.json": items}, "", "", "bundle prd.json in ."},
		{files{".ralph/items.json": stories}, "", "", "prd .ralph/items.json in ."},
		{files{"todo.md": "\ufeff// mine\n" + stories}, "", "todo.md", "prd todo.md in ."},
		{files{"todo.json": "[a link](x)\n\n" + boxes}, "", "todo.json", "tasks todo.json in ."},
		{files{"plans/a.md": checklist, "plans/README.md": "prose", "fix_plan.md": boxes}, "", "", "checklist plans/a.md in ., not fix_plan.md"},
		{files{"plans/a.md": checklist, "plans/b.md": checklist}, "", "", "one of [plans/a.md plans/b.md]"},
		{files{"@fix_plan.md": boxes, "fix_plan.md": boxes}, "", "@fix_plan.md", "tasks @fix_plan.md in ."},
		{files{"tasks.md": "prose", "specs/a/tasks.md": boxes}, "", "", "tasks specs/a/tasks.md in ."},
		{files{"tasks.md": "prose"}, "", "", "tasks tasks.md in ., broken"},
		{files{"plans/a.md": "## Implementation\nProse.\n", "plans/b.md": "prose"}, "", "", "checklist plans/a.md in ., broken"},
		{files{"plans/a.md": "caf\xe9"}, "", "", "tasks plans/a.md in ., broken"},
		{files{"plans/a.md": checklist + "## Quality\n- [ ] b\n"}, "", "", "tasks plans/a.md in ."},
		{files{"plans/a.md": checklist + "## Acceptance criteria\n- [ ] b\n"}, "", "", "checklist plans/a.md in ."},
		{files{"specs/a/tasks.md": ticked, "specs/b/tasks.md": boxes}, "", "", "tasks specs/b/tasks.md in ."},
		{files{"specs/a/tasks.md": ticked, "specs/b/tasks.md": ticked}, "", "", "one of [specs/a/tasks.md specs/b/tasks.md]"},
		{files{"tasks.md": ticked, ".kiro/specs/a/tasks.md": boxes}, "", "", "kiro .kiro/specs/a/tasks.md in ."},
		{files{"openspec/changes/b/tasks.md": boxes, ".kiro/specs/a/tasks.md": boxes}, "", "", "one of [.kiro/specs/a/tasks.md openspec/changes/b/tasks.md]"},
		{files{"openspec/changes/b/tasks.md": boxes, ".kiro/specs/a/tasks.md": boxes}, "", "b", "openspec openspec/changes/b/tasks.md in ."},
		{files{"tasks.md": boxes, ".kiro/specs/a/tasks.md": boxes}, "", "", "tasks tasks.md in ., not .kiro/specs/a/tasks.md"},
		{files{"tasks.md": ticked, "TODO.md": boxes}, "", "", "tasks tasks.md in ., not TODO.md"},
		{files{"docs/plans/a.md": boxes, "docs/plans/a-design.md": "## Phase 1\n"}, "", "", "tasks docs/plans/a.md in ."},
		{files{"tasks.yml": "- name: install\n", "TODO.md": boxes}, "", "", "tasks TODO.md in ."},
		{files{"backlog/tasks/task-1 - a.md": backlogTask("1", "To Do", "", "")}, "", "backlog", "backlog backlog/tasks in ."},
		{files{"app/.git/HEAD": "", "plans/a.md": boxes}, "app", "../plans/a.md", "tasks /plans/a.md in app"},
		{files{"docs/plans/notes.md": "prose"}, "", "", "none"},
		{files{"docs/work/pay/TASKS.md": epic}, "", "", "epic docs/work/pay/TASKS.md in ."},
		{files{"docs/work/pay/tasks.md": epic}, "", "pay", "epic docs/work/pay/tasks.md in ."},
		{files{"docs/work/pay/tasks.md": epic}, "", "PAY01", "epic docs/work/pay/tasks.md in ."},
	} {
		root := create(t, tt.files)
		source, err := format.Find(filepath.Join(root, tt.cwd), tt.arg)
		got := fmt.Sprint(err)
		if ambiguous, ok := errors.AsType[*format.AmbiguousError](err); ok {
			got = fmt.Sprint("one of ", ambiguous.Paths)
		} else if errors.Is(err, format.ErrNoPlan) {
			got = "none"
		} else if err == nil {
			workdir, _ := filepath.Rel(root, source.Workdir)
			if got = source.Plan.Format + " " + strings.TrimPrefix(source.Plan.Path, root) + " in " + workdir; source.Plan.Err() != nil {
				got += ", broken"
			}
			if others := leftOut(source.Plan); len(others) > 0 && strings.HasSuffix(others[0], ".md") {
				got += ", not " + others[0]
			}
		}
		if got != tt.want {
			t.Errorf("Find(%q, %q) among %q\n got %s\nwant %s", tt.cwd, tt.arg, tt.files, got, tt.want)
		}
	}
}

func TestFindLints(t *testing.T) {
	root := create(t, files{"prd.json": `{"runtime_contract": {"verification_gates": ["make || true"]}, "stories": [{"steps": ["a"]}]}`})
	source, err := format.Find(root, "")
	if err != nil || len(source.Plan.Problems) != 1 || !source.Plan.Problems[0].Unsound {
		t.Errorf("plan = %+v, err = %v; want one unsound gate", source.Plan, err)
	}
}

func TestAbsolutePathThroughALink(t *testing.T) {
	root, link := create(t, files{"prd.json": stories}), filepath.Join(t.TempDir(), "link")
	if err := os.Symlink(root, link); err != nil {
		t.Fatal(err)
	}
	if source, err := format.Find(link, filepath.Join(root, "prd.json")); err != nil || source.Plan.Path != "prd.json" {
		t.Errorf("plan = %+v, err = %v; want prd.json", source.Plan, err)
	}
}

func TestRefusedUnread(t *testing.T) {
	root := create(t, files{"prd.json": stories})
	if err := os.Truncate(filepath.Join(root, "prd.json"), plan.MaxBytes+1); err != nil {
		t.Fatal(err)
	}
	if source, err := format.Find(root, ""); err != nil || !strings.Contains(fmt.Sprint(source.Plan.Err()), "prd.json: the plan is larger than 16 MiB") {
		t.Errorf("plan = %+v, err = %v; want it too large", source.Plan, err)
	}
	if _, err := format.Find(root, os.DevNull); err == nil || !strings.Contains(err.Error(), "not a regular file") {
		t.Errorf("a device: err = %v", err)
	}
}

func TestAPromptBesideAPlanIsItsPrompt(t *testing.T) {
	for _, tt := range []struct {
		files             files
		arg, plan, prompt string
	}{
		{files{"TODO.md": boxes, "PROMPT.md": "Rules.", "PROMPT_build.md": "Rules."}, "", "TODO.md", "PROMPT.md"},
		{files{"IMPLEMENTATION_PLAN.md": boxes, "PROMPT_build.md": "Rules.", "PROMPT_plan.md": "Plan."}, "@PROMPT_build.md", "IMPLEMENTATION_PLAN.md", "PROMPT_build.md"},
		{files{"scripts/ralph/prd.json": stories, "scripts/ralph/prompt.md": "Rules."}, "scripts/ralph/prompt.md", "scripts/ralph/prd.json", "scripts/ralph/prompt.md"},
		{files{"prd.json": stories, "ralph-prompt.md": "Own.", "PROMPT.md": "Rules."}, "", "prd.json", "ralph-prompt.md"},
		{files{"plans/a.md": boxes, "plans/PROMPT.md": boxes}, "", "plans/a.md", "plans/PROMPT.md"},
		{files{"plans/a.md": boxes, "PROMPT.md": "Rules."}, "", "plans/a.md", ""},
		{files{"TODO.md": boxes, "PROMPT.md": boxes}, "PROMPT.md", "PROMPT.md", ""},
	} {
		source, err := format.Find(create(t, tt.files), tt.arg)
		if err != nil || source.Plan.Path != tt.plan || source.Plan.Files.Prompt != tt.prompt {
			t.Errorf("%q in %q: got %+v, %v, want %s with the prompt %q", tt.arg, tt.files, source.Plan, err, tt.plan, tt.prompt)
		}
	}
}
