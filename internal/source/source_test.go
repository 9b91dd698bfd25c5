package source_test

import (
	"slices"
	"strings"
	"testing"

	"ralph/internal/git"
	"ralph/internal/git/gittest"
	"ralph/internal/journal"
	"ralph/internal/plan"
	"ralph/internal/runlog/runtest"
	"ralph/internal/source"
)

func TestMain(m *testing.M) { gittest.Main(m) }

func head(t *testing.T, r *runtest.Run) journal.Head {
	tree := git.ID(r.Git("rev-parse", "HEAD^{tree}"))
	p, err := r.Source.Load(t.Context(), tree)
	r.Must(err)
	return journal.Head{Verified: tree, Plan: p}
}

func TestEditsOfThePlanFilesAreClaimsAndNotCode(t *testing.T) {
	r := runtest.New(t, "prd.json", runtest.Plan, "progress.txt", "old\n")
	h := head(t, r)
	tree := r.With(h.Verified, "prd.json", strings.Replace(runtest.Plan, "false", "true", 1))
	tree = r.With(r.With(tree, "progress.txt", "new\nold\n"), "main.c", "\n")
	c, err := r.Source.Claims(t.Context(), h, h.Verified, tree)
	r.Must(err)
	if !slices.Equal(c.Done, []string{"A"}) || c.Entry != "new" || c.Rewrote || c.Tampered != "" {
		t.Errorf("the claims are %+v", c)
	}
	code, err := r.Source.Code(t.Context(), h.Verified, tree)
	if r.Must(err); !slices.Equal(git.Paths(code), []string{"main.c"}) {
		t.Errorf("the code is %v", code)
	}
	c, err = r.Source.Claims(t.Context(), h, h.Verified, r.With(h.Verified, "progress.txt", "other\n"))
	if r.Must(err); !c.Rewrote {
		t.Errorf("the claims of a rewritten progress file are %+v", c)
	}
}

func TestAnUpdateFindsItsBoxesWhereverTheyHaveMoved(t *testing.T) {
	const before = "## Implementation\n- [ ] One\n\n## Validation\n- [ ] `make one`\n"
	const moved = "## Implementation\n- [ ] New\n- [ ] One\n\n## Validation\n- [ ] `make new`\n- [ ] `make one`\n"
	r := runtest.New(t, "plan.md", before)
	was := head(t, r).Plan
	r.Commit("the owner's edit", "plan.md", moved)
	h := head(t, r)
	u := source.Update{States: map[string]plan.State{was.Items[0].Key: plan.Done, "gone": plan.Done}, Checks: was.Checks}
	u.Checks[0].Done = true
	tree, err := r.Source.Record(t.Context(), h.Verified, h.Plan, u)
	r.Must(err)
	want := strings.NewReplacer("[ ] One", "[x] One", "[ ] `make one", "[x] `make one").Replace(moved)
	if got := r.Git("show", string(tree)+":plan.md") + "\n"; got != want {
		t.Errorf("got:\n%swant:\n%s", got, want)
	}
}

func TestRestoreLeavesTheOwnersEditAlone(t *testing.T) {
	r := runtest.New(t, "prd.json", runtest.Plan)
	stale, file := head(t, r).Verified, r.Source.Files()[0]
	for found, want := range map[string]string{runtest.Plan: "next\n", "mine\n": "mine\n"} {
		r.Write("prd.json", found)
		r.Must(r.Source.Restore(t.Context(), file, stale, r.With(stale, "prd.json", "next\n")))
		if got := r.Read("prd.json"); got != want {
			t.Errorf("%q became %q, want %q", found, got, want)
		}
	}
}
