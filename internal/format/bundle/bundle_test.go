package bundle_test

import (
	"reflect"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"ralph/internal/format/bundle"
	"ralph/internal/plan"
)

const scoped = `{"id": "a-1", "description": "a", "allowed_paths": ["src/"], "passes": false}`

func parse(contract, item string, siblings map[string]string) *plan.Plan {
	workdir := fstest.MapFS{}
	for name, content := range siblings {
		workdir[".ralph/"+name] = &fstest.MapFile{Data: []byte(content)}
	}
	return bundle.Format{}.Parse(".ralph/items.json", []byte(`{"items": [`+item+`], "runtime_contract": {`+contract+`}}`), workdir)
}

func TestContractSetsPolicy(t *testing.T) {
	audit := plan.Policy{Audit: true, NoCommit: true}
	for contract, want := range map[string]plan.Policy{
		``: {},
		`"require_commit": true, "require_one_item_per_iteration": true, "require_clean_source_docs": true`: {},
		`"require_commit": true, "require_one_commit_per_iteration": false`:                                 {},
		`"require_commit": false`:                   audit,
		`"require_one_commit_per_iteration": false`: audit,
		`"require_one_item_per_iteration": false`:   {ManyItems: true},
		`"require_progress_append": true`:           {RequireProgress: true},
		`"never_push_without_owner_ok": true`:       {NeverPush: true, StrictGates: true},
		`"branch": "ralph/x"`:                       {StrictGates: true},
		`"protected_paths": []`:                     {StrictGates: true},
	} {
		if p := parse(contract, scoped, nil); !reflect.DeepEqual(p.Policy, want) || len(p.Problems) > 0 || p.NoGates {
			t.Errorf("%s: policy = %+v, problems = %v, NoGates = %v; want %+v", contract, p.Policy, p.Problems, p.NoGates, want)
		}
	}
	if !parse(`"verification_gates": []`, scoped, nil).NoGates {
		t.Error("an empty gate list is not taken as the owner's word")
	}
}

func TestGatesAndSiblings(t *testing.T) {
	p := parse(`"verification_gates": ["make", {"name": "test", "command": "cd x && go test"}],
		"source_docs": ["docs/prd.md"], "protected_paths": ["./ci/"], "branch": "ralph/csv"`, scoped,
		map[string]string{"plan.md": "\ufeff# Execution Plan: CSV export\r\n", "prompt.md": "go", "loop.md": "running: false"})
	wantFiles := plan.Files{Prompt: ".ralph/prompt.md", Progress: ".ralph/progress.md", Loop: ".ralph/loop.md", Context: []string{".ralph/plan.md", "docs/prd.md"}}
	if !reflect.DeepEqual(p.Files, wantFiles) || !slices.Equal(p.Protected, []string{"docs/prd.md", "ci/", ".ralph/plan.md"}) {
		t.Errorf("files = %+v, protected = %q", p.Files, p.Protected)
	}
	if want := []plan.Gate{{Name: "make", Command: "make"}, {Name: "test", Command: "cd x && go test"}}; !slices.Equal(p.Gates, want) {
		t.Errorf("gates = %+v, want %+v", p.Gates, want)
	}
	if p.Title != "CSV export" || p.Branch != "ralph/csv" || len(p.Problems) > 0 {
		t.Errorf("title = %q, branch = %q, problems = %v", p.Title, p.Branch, p.Problems)
	}
}

func TestNoLoopFileIsMadeOutsideTheBundlesFolder(t *testing.T) {
	if p := (bundle.Format{}).Parse("todo.json", []byte(`{"items": [`+scoped+`]}`), fstest.MapFS{}); p.Files.Loop != "" {
		t.Errorf("loop file = %q, want none", p.Files.Loop)
	}
}

func TestAgentPicksOnlyWithItsOwnPromptAndNoIDs(t *testing.T) {
	prompt := map[string]string{"prompt.md": "go"}
	got := []plan.Pick{parse("", `{"text": "a"}`, prompt).Policy.Pick, parse("", scoped, prompt).Policy.Pick, parse("", `{"text": "a"}`, nil).Policy.Pick}
	if want := []plan.Pick{plan.AgentPicks, plan.EnginePicks, plan.EnginePicks}; !slices.Equal(got, want) {
		t.Errorf("picks = %v, want %v", got, want)
	}
}

func TestProblems(t *testing.T) {
	for _, tt := range []struct {
		contract, item, loop, want string
		fatal, unsound             bool
	}{
		{contract: `"require_comit": false`, item: scoped, want: `unknown key "require_comit"`},
		{contract: `"commit_policy": "one"`, item: scoped, want: `"commit_policy" has no effect`},
		{contract: `"require_commit": "maybe"`, item: scoped, want: "must be true or false", fatal: true},
		{contract: `"verification_gates": [{"name": "test"}]`, item: scoped, want: "has no command", fatal: true},
		{contract: `"protected_paths": ["../x"]`, item: scoped, want: "protects nothing", unsound: true},
		{contract: `"branch": "b"`, item: `{"id": "a"}`, want: "item a has no allowed_paths", unsound: true},
		{contract: `"branch": "b"`, item: strings.Replace(scoped, "a-1", "A_1", 1), want: "item A_1 has no kebab-case id", unsound: true},
		{item: scoped + "," + scoped, want: "duplicate id", unsound: true},
		{item: scoped, loop: "---\r\nrunning: true\r\n---", want: "stale"},
	} {
		p := parse(tt.contract, tt.item, map[string]string{"loop.md": tt.loop})
		if len(p.Problems) != 1 || !strings.Contains(p.Problems[0].Message, tt.want) || (p.Err() != nil) != tt.fatal || p.Problems[0].Unsound != tt.unsound {
			t.Errorf("problems = %+v, want %+v", p.Problems, tt)
		}
	}
}

func TestApplyAddsNotesButNoCount(t *testing.T) {
	got, err := bundle.Format{}.Apply([]byte(`[{"id":1}]`), plan.SetNotes{Notes: "no key"}, plan.SetAttempts{Attempts: 2})
	if want := `[{"id":1,"regression_notes":"no key"}]`; err != nil || string(got) != want {
		t.Errorf("got %s, err = %v; want %s", got, err, want)
	}
}
