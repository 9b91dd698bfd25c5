package integrate_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"ralph/internal/evidence"
	"ralph/internal/git"
	"ralph/internal/git/gittest"
	"ralph/internal/integrate"
	"ralph/internal/journal"
	"ralph/internal/plan"
	"ralph/internal/runlog"
	"ralph/internal/runlog/runtest"
)

func TestMain(m *testing.M) { gittest.Main(m) }

type fixture struct {
	*runtest.Run
	branch *integrate.Branch
}

func open(t *testing.T, r *runtest.Run, snapshot func(context.Context) (git.ID, error)) fixture {
	f := fixture{r, integrate.New(integrate.Options{Checkout: r.Checkout, Log: r.Log, Source: r.Source, Commit: true, Snapshot: snapshot})}
	r.Must(f.branch.Load(t.Context()))
	f.sync()
	return f
}

func (f fixture) sync() journal.Head {
	h, err := f.branch.Sync(f.T.Context())
	f.Must(err)
	return h
}

// work returns the landing of an item that writes files, each with the item's key.
func (f fixture) work(key string, files ...string) integrate.Landing {
	l := integrate.Landing{Key: key, Onto: f.Log.Head().Verified, Tree: f.Log.Head().Verified, Done: []string{key}, Evidence: journal.Gated}
	for _, name := range files {
		l.Tree = f.With(l.Tree, name, key+"\n")
	}
	changes, err := f.Source.Code(f.T.Context(), l.Onto, l.Tree)
	f.Must(err)
	l.Changes, l.Message.Fallback = changes, "Do "+key
	return l
}

func (f fixture) land(l integrate.Landing) error {
	_, err := f.branch.Land(f.T.Context(), l)
	return err
}

func (f fixture) expect(what, got, want string) {
	f.T.Helper()
	if got != want {
		f.T.Errorf("%s is %q, want %q", what, got, want)
	}
}

func TestALandingReachesTheBranchWithItsItemDone(t *testing.T) {
	f := open(t, runtest.New(t, "prd.json", runtest.Plan), nil)
	f.Must(f.land(f.work("A", "a.txt")))
	f.expect("the message", f.Git("log", "-1", "--format=%B"), "Do A\n\nRalph-Item: A\nRalph-Evidence: gated\n")
	f.expect("the plan", f.Read("prd.json"), strings.Replace(runtest.Plan, "false", "true", 1))
	f.expect("the item's commit", string(f.Log.Item("A").Commit), f.Git("rev-parse", "work"))
	f.expect("the status", f.Git("status", "--porcelain"), "")
}

func TestWorkDoesNotLandOnWhatItWasNotVerifiedOn(t *testing.T) {
	f := open(t, runtest.New(t, "prd.json", runtest.Plan), nil)
	l := f.work("A", "a.txt")
	owners := f.Commit("mine", "mine.txt", "mine\n")
	if err := f.land(l); !errors.Is(err, integrate.ErrMoved) {
		t.Errorf("after the owner's commit: %v", err)
	}
	f.expect("the tip", string(f.Log.Head().Tip), owners)

	f.Write("prd.json", strings.Replace(runtest.Plan, "false", "true", 1))
	f.sync()
	if err := f.land(f.work("A", "a.txt")); !errors.Is(err, runlog.ErrWithdrawn) {
		t.Errorf("after the owner settled the item: %v", err)
	}
	f.expect("the log", f.Git("log", "--format=%s", "main.."), "chore(ralph): update the plan\nmine")
}

func TestALandingThatTheBranchNeverGotIsQueuedAgain(t *testing.T) {
	f := open(t, runtest.New(t, "prd.json", runtest.Plan), nil)
	f.Write("a.txt", "mine\n")
	f.Must(f.land(f.work("A", "a.txt")))
	if why, err := f.branch.WhyBehind(t.Context()); err != nil || !strings.Contains(why, "a.txt") {
		t.Errorf("the branch is behind because %q, %v", why, err)
	}
	f.Commit("mine")
	f.sync()
	it := f.Log.Item("A")
	f.expect("the item", fmt.Sprint(it.State, " ", it.Task.Step), "open land")
	f.expect("its work", f.Git("diff", "--name-only", string(it.Task.From), string(it.Task.Tree)), "a.txt")
	f.expect("the owner's file", f.Read("a.txt"), "mine\n")
}

func TestInPlaceTheCommitIsThePreviewAndHoldsNothingOfTheOwners(t *testing.T) {
	r := runtest.New(t, "prd.json", runtest.Plan, "shared.txt", "old\n")
	r.Write("shared.txt", "mine\n", "mine.txt", "mine\n")
	f := open(t, r, r.Snapshot)
	l := f.work("A", "a.txt", "shared.txt")
	r.Write("shared.txt", "A\n", "a.txt", "A\n")
	preview, err := f.branch.Preview(t.Context(), l.Changes)
	f.Must(errors.Join(err, f.land(l)))
	f.expect("what is left out", fmt.Sprint(preview.LeftOut), "[shared.txt]")
	f.expect("the commit, against the preview", f.Git("diff", "--name-only", string(preview.Tree), "HEAD"), "prd.json")

	f = open(t, r, nil) // the run goes on in lanes
	f.Must(f.land(f.work("B", "b.txt")))
	f.expect("the branch", f.Git("diff", "--name-only", "main", "HEAD"), "a.txt\nb.txt\nprd.json")
}

func TestTheOwnersOwnChangeEndsWhatIsRetainedOfThatFileAlone(t *testing.T) {
	f := open(t, runtest.New(t, "prd.json", runtest.Plan), nil)
	l := f.work("A", "one.sh", "two.sh")
	l.Retained = []evidence.Retained{{Tree: l.Onto, Paths: []string{"one.sh"}}, {Tree: l.Onto, Paths: []string{"two.sh"}}}
	f.Must(f.land(l))
	f.Commit("mine", "one.sh", "mine\n")
	if got := f.sync().Retained; len(got) != 1 || got[0].Paths[0] != "two.sh" {
		t.Errorf("retained: %v", got)
	}
}

func TestTheTrustedTreeOfAnOldJournalIsRetainedOnce(t *testing.T) {
	r := runtest.New(t, "prd.json", runtest.Plan, "check.sh", "strict\n")
	trusted := git.ID(r.Git("rev-parse", "HEAD^{tree}"))
	tip := git.ID(r.Commit("an item", "check.sh", "lax\n"))
	items := []journal.Outline{{ID: "A", Key: "A", State: plan.Open}, {ID: "B", Key: "B", State: plan.Open}}
	r.Must(r.Log.Append(t.Context(), journal.Event{Type: journal.Planned, Plan: &journal.Plan{Items: items, Verified: trusted, Owner: true}}))
	r.Must(r.Log.Append(t.Context(), journal.Event{Type: journal.Landed, Landing: &journal.Landing{Commit: tip, Verified: git.ID(r.Git("rev-parse", "HEAD^{tree}"))}}))
	calls := 0
	b := integrate.New(integrate.Options{Checkout: r.Checkout, Log: r.Log, Source: r.Source, Commit: true,
		Retain: func(_ context.Context, from, _ git.ID, changes []git.Change) ([]evidence.Retained, error) {
			calls++
			return []evidence.Retained{{Tree: from, Paths: git.Paths(changes)}}, nil
		}})
	r.Must(errors.Join(b.Load(t.Context()), b.Load(t.Context())))
	if got := r.Log.Head().Retained; calls != 1 || len(got) != 1 || got[0].Tree != trusted || !slices.Equal(got[0].Paths, []string{"check.sh"}) {
		t.Errorf("after %d calls, retained: %v", calls, got)
	}
}
