package tasks

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"ralph/internal/plan"
)

func parse(source string) *plan.Plan {
	return Format{}.Parse("plan.md", []byte(strings.ReplaceAll(source, "'", "`")), nil)
}

const sections = `# Plan
## Validation Commands
- 'make test'

### Task 1: Parser
- [x] write it with 'go generate ./...'
  - [ ] test it

### Task 7a: [P] Printer
**Depends on:** Task 1 (for its types)
Verify: go test ./print | grep ok:
- Allowed paths: 'print/', 'go.mod'
- Allow: tests
- Issue: #12
- [ ] write it

## Afterwards
- [ ] deploy
`

func TestTaskSections(t *testing.T) {
	p := parse(sections)
	if len(p.Items) != 2 || p.Items[0].State != plan.Open || len(p.Gates) != 1 || p.Gates[0].Command != "make test" {
		t.Fatalf("items = %+v, gates = %+v", p.Items, p.Gates)
	}
	i := p.Items[1]
	got := fmt.Sprintln(i.ID, i.Title, i.Parallel, i.DependsOn, i.Verify, i.AllowedPaths, i.Allow, i.Issue, i.Criteria)
	if want := "7a Printer true [1] go test ./print | grep ok: [print/ go.mod] [tests] #12 [write it]\n"; got != want {
		t.Errorf("item = %swant   %s", got, want)
	}
	if len(p.Problems) != 1 || p.Problems[0].Line != 18 || p.Err() != nil {
		t.Errorf("problems = %v, want a warning about the box on line 18", p.Problems)
	}
}

func TestAllowTakesWordsAndPaths(t *testing.T) {
	for line, want := range map[string]string{
		"Tests and **gates**.":                  "tests gates",
		"'tests/', '**/*_test.go' and Makefile": "tests/ **/*_test.go Makefile",
		"gates, ./check":                        "gates ./check",
		"users to edit tests":                   "",
		"/":                                     "",
		"'*'":                                   "",
	} {
		p := parse("### Task 1: Parser\nAllow: " + line + "\n- [ ] write it\n")
		if got := strings.Join(p.Items[0].Allow, " "); got != want || (len(p.Problems) > 0) != (want == "") {
			t.Errorf("%q allows %q with the problems %v, want %q", line, got, p.Problems, want)
		}
	}
}

func TestDigestAndFrameSeeWordsAndNotTicks(t *testing.T) {
	before := parse(sections)
	for change, want := range map[[2]string][2]bool{
		{"[x] write", "[ ] write"}: {false, false},
		{"test it", "skip it"}:     {true, false},
		{"make test", "true"}:      {false, true},
	} {
		after := parse(strings.Replace(sections, change[0], change[1], 1))
		if got := [2]bool{after.Items[0].Digest != before.Items[0].Digest, after.Frame != before.Frame}; got != want {
			t.Errorf("%q: digest and frame changed = %v, want %v", change, got, want)
		}
	}
}

func TestLabels(t *testing.T) {
	for source, want := range map[string]string{
		"- [ ] T001 [P] [US1] Model\n- [ ] **T-052:** View":           "T001=[US1] Model|T-052=View",
		"- [ ] 0. Sketch\n- [ ] **1.1 Build**":                        "0=Sketch|1.1=Build",
		"- [ ] S3 uploads\n- [ ] 2 retries\n- [ ] 2FA\n- [ ] Logging": "1=S3 uploads|2=2 retries|3=2FA|4=Logging",
		"- [ ] **[P1]** Cache\n- [ ] **[P1]** Logs":                   "1=[P1] Cache|2=[P1] Logs",
		"- Backend\n  - [ ] Route\n    Allow: tests":                  "1=Route",
	} {
		var got []string
		for _, item := range parse(source).Items {
			got = append(got, item.ID+"="+item.Title)
		}
		if strings.Join(got, "|") != want {
			t.Errorf("%q: %q, want %q", source, got, want)
		}
	}
}

func TestDependenciesAreIDsAndNotProse(t *testing.T) {
	const list = "- [ ] T001 a\n- [ ] T002 b\n- [ ] T003 c\n- [ ] T004 d\n  - Depends on: "
	for value, want := range map[string][]string{
		"t001, 'T002' and\n    **T003**.":       {"T001", "T002", "T003"},
		"T001 (not T002), T003 being merged":    {"T001", "T003"},
		"T001–T003":                             {"T001", "T002", "T003"},
		"T002-T003":                             {"T002", "T003"},
		"—":                                     nil,
		"OAuth2, 2 approvals, nothing but T002": nil,
	} {
		if p := parse(list + value); p.Err() != nil || !slices.Equal(p.Items[3].DependsOn, want) {
			t.Errorf("%q: %v (%v), want %v", value, p.Items[3].DependsOn, p.Err(), want)
		}
	}
	if err := parse(list + "T009").Err(); err == nil || !strings.Contains(err.Error(), "T009") {
		t.Errorf("error = %v, want one that names T009", err)
	}
}

func TestVerifyRunsOnlyCommands(t *testing.T) {
	for value, want := range map[string]string{
		"test -f a.txt":                 "test -f a.txt",
		"'true'":                        "true",
		"'mycheck'":                     "mycheck",
		"'cd a && make' and 'make all'": "( cd a && make ) && ( make all )",
		"make sure the page loads":      "",
		"all tests pass":                "",
		"'go test ./...' fails":         "",
	} {
		p := parse("- [ ] a\n  Verify: " + value)
		if got := p.Items[0].Verify; got != want || (want == "") != (len(p.Problems) == 1) {
			t.Errorf("%q: verify %q with %v, want %q, and a warning if none", value, got, p.Problems, want)
		}
	}
}

func TestNoItemsIsExplained(t *testing.T) {
	for source, want := range map[string]string{
		"":                              "plan.md: the plan has no items: no box, and no heading such as \"Task 1\". Make a plan from this text with `ralph plan --from plan.md`",
		"~~~\n- [ ] a\n~~~\n":           "plan.md: the plan has no items: no box",
		"# P\n| task |\n|---|\n| a |\n": "plan.md:2: the plan has no items: no box, no heading such as \"Task 1\", and a row of a table",
		"## Idea\nProse.\n## Success criteria\n- [ ] fast\n": "plan.md:4: the plan has no items: its only boxes, under \"Success criteria\", check work",
		strings.Repeat("- ", 3000) + "[ ] a":                 "plan.md: line 1 is nested more than 100 deep",
		"- [ ] a\n- [ ] caf\xe9\n":                           "plan.md:2: byte 0xE9 is not UTF-8",
	} {
		if p := parse(source); len(p.Problems) != 1 || !strings.HasPrefix(p.Err().Error(), want) {
			t.Errorf("%q: %v, want only %s", source, p.Problems, want)
		}
	}
}
