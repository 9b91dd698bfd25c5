package format_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"ralph/internal/format"
	"ralph/internal/plan"
)

// Pieces of plans. Each @ becomes a word of its own that is unfinished work, and № a number.
var (
	openPieces = []string{
		"- [ ] @", "* [] @", "№. [ ] @", "- [~] @", "- [?] @", "- [🔄] @", "- [o] @", "- [WIP] @", "- [ ]* №.1 @", "- [ ] №. @\n- [ ] №.1 @",
		"- [ ] №. @\n- [x] №.1 done", "- [x] done\n  - [ ] @", "- [x] done\n        - [ ] @", "- plain\n  - [ ] @", "- [ ] **[E1-№]** @", "- [x] **[E1-№]** done\n  - [ ] @",
		"Text:\n\n    - [ ] @", "\t- [ ] @", "-[ ] @", "[ ] @", "• [ ] @", "- **[ ]** @", "- ☐ @", "> - [ ] @", "| a | b |\n|---|---|\n| [ ] | @ |",
		"<details>\n<summary>More</summary>\n- [ ] @\n</details>", "<table>\n- [ ] @", "```sql\nselect 1\n- [ ] @",
		"### Task №: @\n## Notes", "### Task №: done\n- [x] done\n- [ ] @", "### US-№: @\n## Notes", "### [ ] @", "- [ ] Task №: @",
		"- [in review] @", "- [IN PROGRESS - waiting] @", "- [1/3] @", `- \[ \] @`, "- `[ ]` @", "- ［ ］ @", `- <input type="checkbox"> @`,
		"- T1 [ ] @", "- @ [ ]", "\na. [ ] @", "\n1.1 [ ] @", "\n**Step 1:** [ ] @", "- ⏳ @", "- TODO: @",
	}
	otherPieces = []string{
		"", "", "Some text.", "- [x] done", "## Implementation", "## Tasks", "## Tasks / Subtasks", "## Success Criteria", "## Notes", "## Phase №",
		"**Acceptance criteria:**", "```sh\nmake\n```", "<!-- a remark -->",
	}
	heads = []string{"", "", "", "---\nstatus: approved\nkind: feature\n---\n", "---\nepic_id: E1\n---\n", "---\ntodos:\n  - content: first\n---\n", "<task>\n<name>first</name>\n</task>\n\n"}
	paths = []string{"plan.md", "TODO.md", ".kiro/specs/a/tasks.md", "openspec/changes/a/tasks.md", ".planning/ROADMAP.md", ".claude/plans/a.md"}
)

func TestNoOpenEntryIsBothUnrunAndUnnamed(t *testing.T) {
	random, refused := rand.New(rand.NewPCG(1, 9)), 0
	pick := func(from []string) string { return from[random.IntN(len(from))] }
	root := create(t, files{paths[2]: "", paths[3]: "", paths[4]: "", paths[5]: ""})
	const plans = 1500
	for range plans {
		source, entries := pick(heads), 0
		for n := range 1 + random.IntN(9) {
			piece := pick([][]string{openPieces, otherPieces}[random.IntN(2)])
			source += strings.ReplaceAll(piece, "№", fmt.Sprint(n+1)) + pick([]string{"\n", "\n\n"})
		}
		for ; strings.Contains(source, "@"); entries++ {
			source = strings.Replace(source, "@", fmt.Sprintf("work%c%c", 'a'+entries, 'z'), 1)
		}
		name := pick(paths)
		err := os.WriteFile(filepath.Join(root, name), []byte(source), 0o600)
		found, findErr := format.Find(root, name)
		if err := errors.Join(err, findErr); err != nil {
			t.Fatal(err)
		}
		p := found.Plan
		if p.Err() != nil {
			refused++
			continue
		}
		told := strings.Join(leftOut(p), "\n")
		for _, item := range p.Items {
			if item.State == plan.Open {
				told += item.Title + item.Body + strings.Join(item.Criteria, "\n")
			}
		}
		for i := range entries {
			word := fmt.Sprintf("work%c%c", 'a'+i, 'z')
			// Where the items are todos or elements, a heading is part of the text that explains them.
			explains := (p.Format == "cursor" || p.Format == "gsd") && regexp.MustCompile(`(?m)^### \w.*`+word).MatchString(source)
			if !explains && !strings.Contains(told, word) {
				t.Fatalf("%s is neither run nor named in %s:\n%s\n%v", word, outline(p), source, p.Problems)
			}
		}
	}
	if refused > plans/2 {
		t.Errorf("%d of %d plans were refused, so this shows little", refused, plans)
	}
}
