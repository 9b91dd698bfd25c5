package resume_test

import (
	"strings"
	"testing"

	"ralph/internal/format"
	"ralph/internal/git"
	"ralph/internal/git/gittest"
	"ralph/internal/journal"
	"ralph/internal/resume"
	"ralph/internal/runlog"
	"ralph/internal/runlog/runtest"
)

func TestMain(m *testing.M) { gittest.Main(m) }

// begun returns a repository on main, where the run "earlier" of prd.json has made one commit on the branch work.
func begun(t *testing.T) (*runtest.Run, *runlog.Log) {
	t.Helper()
	r := runtest.New(t, "prd.json", runtest.Plan)
	log, err := runlog.Open(r.Checkout.Repo, r.Checkout.Home, "earlier", nil)
	r.Must(err)
	t.Cleanup(func() { r.Must(log.Close()) })
	head := func() (commit, tree git.ID) {
		return git.ID(r.Git("rev-parse", "HEAD")), git.ID(r.Git("rev-parse", "HEAD^{tree}"))
	}
	record := func(e journal.Event) { r.Must(log.Append(t.Context(), e)) }
	recordPlan := func() {
		tip, tree := head()
		items := []journal.Outline{{ID: "A", Key: "A", Title: "One"}, {ID: "B", Key: "B", Title: "Two"}}
		record(journal.Event{Type: journal.Planned, Plan: &journal.Plan{Items: items, Tip: tip, Verified: tree}})
	}
	record(journal.Event{Type: journal.Created, Version: journal.Version, Run: &journal.Run{ID: "earlier", Path: "prd.json", Branch: "work"}})
	record(journal.Event{Type: journal.Started, Start: &journal.Start{Command: "ralph run", Commit: true}})
	recordPlan()
	r.Commit("A", "a.txt", "work")
	recordPlan()
	r.Git("switch", "--quiet", "main")
	return r, log
}

func TestChoose(t *testing.T) {
	t.Parallel()
	gained := strings.Replace(runtest.Plan, "[", `[{"id": "C", "title": "Three", "passes": false},`, 1)
	for name, tt := range map[string]struct {
		owner  func(r *runtest.Run)
		commit bool
		want   string // the branch and the run, or part of the error
	}{
		"goes back to an unfinished run": {func(*runtest.Run) {}, true, "work earlier"},
		"stays where it commits nothing": {func(*runtest.Run) {}, false, "main new"},
		"stays on the owner's branch":    {func(r *runtest.Run) { r.Git("switch", "--quiet", "--create", "mine") }, true, "mine new"},
		"starts anew without its branch": {func(r *runtest.Run) { r.Git("branch", "-D", "work") }, true, "ralph/prd new"},
		"starts anew for another plan": {
			func(r *runtest.Run) {
				r.Commit("replace", "prd.json", `[{"id": "A", "title": "Other", "passes": false}]`)
			}, true, "ralph/prd new",
		},
		"refuses a run that would miss an item": {func(r *runtest.Run) { r.Commit("add", "prd.json", gained) }, true, "has gained items"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r, _ := begun(t)
			tt.owner(r)
			found, err := format.Find(r.Dir, "prd.json")
			r.Must(err)
			choice, err := resume.Choose(t.Context(), r.Checkout, r.Source, found.Plan, tt.commit)
			got := choice.Branch + " new"
			if err != nil {
				got = err.Error()
			} else if choice.Earlier != nil {
				got = choice.Branch + " " + choice.Earlier.ID
			}
			if !strings.Contains(got, tt.want) {
				t.Errorf("got %q, want %q", got, tt.want)
			}
		})
	}
}

func TestARunIsOverOnceItIsCompleteAndMerged(t *testing.T) {
	t.Parallel()
	r, log := begun(t)
	expect := func(when string, want bool) {
		t.Helper()
		over, err := resume.Over(t.Context(), r.Checkout, log.State())
		if r.Must(err); over != want {
			t.Errorf("%s: over is %v", when, over)
		}
	}
	r.Must(log.Append(t.Context(), journal.Event{Type: journal.Ended, End: &journal.End{Status: journal.Complete}}))
	expect("before the merge", false)
	r.Git("merge", "--squash", "work")
	r.Commit("squashed", "other.txt", "more")
	expect("after a squash", true)
	r.Git("switch", "--quiet", "work")
	expect("on its own branch", false)
}
