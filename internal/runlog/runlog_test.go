package runlog_test

import (
	"errors"
	"testing"

	"ralph/internal/git/gittest"
	"ralph/internal/journal"
	"ralph/internal/plan"
	"ralph/internal/runlog"
	"ralph/internal/runlog/runtest"
)

func TestMain(m *testing.M) { gittest.Main(m) }

func TestTreesThatTheJournalNamesSurviveGC(t *testing.T) {
	r := runtest.New(t, "prd.json", runtest.Plan)
	tree := r.With("", "work", "unlanded\n")
	r.Must(r.Log.Append(t.Context(), journal.Event{Type: journal.Stepped, Task: &journal.Task{Tree: tree}}))
	r.Git("gc", "--quiet", "--prune=now")
	if got := r.Git("show", string(tree)+":work"); got != "unlanded" {
		t.Errorf("got %q", got)
	}
}

func TestATaskCannotUndoWhatTheOwnerDidToItsItem(t *testing.T) {
	r := runtest.New(t, "prd.json", runtest.Plan)
	items := []journal.Outline{{ID: "1", Key: "skipped", State: plan.Skipped}, {ID: "2", Key: "moved", State: plan.Open}}
	r.Must(r.Log.Append(t.Context(), journal.Event{Type: journal.Planned, Plan: &journal.Plan{Items: items}}))
	block := journal.Event{Type: journal.Marked, State: plan.Blocked}
	for key, want := range map[string]error{"skipped": runlog.ErrWithdrawn, "removed": runlog.ErrWithdrawn, "moved": nil} {
		if err := r.Log.Note(t.Context(), key, block); !errors.Is(err, want) {
			t.Errorf("%s: got %v, want %v", key, err, want)
		}
	}
	if skipped, moved := r.Log.Item("skipped").State, r.Log.Item("moved").State; skipped != plan.Skipped || moved != plan.Blocked {
		t.Errorf("the items are %s and %s", skipped, moved)
	}
}

func TestTheStateCanBeReadWhileAnObserverIsStuck(t *testing.T) {
	r := runtest.New(t, "prd.json", runtest.Plan)
	stuck, free, appended := make(chan struct{}), make(chan struct{}), make(chan error)
	log, err := runlog.Open(r.Checkout.Repo, r.Checkout.Home, "other", func(journal.Event, *journal.State) {
		close(stuck)
		<-free
	})
	r.Must(err)
	go func() { appended <- log.Append(t.Context(), journal.Event{Type: journal.Paused}) }()
	<-stuck
	if !runlog.Get(log, func(s *journal.State) bool { return s.Paused }) {
		t.Error("the state lacks the event")
	}
	close(free)
	r.Must(errors.Join(<-appended, log.Close()))
}
