package journal

import (
	"errors"
	"os"
	"path/filepath"
	"syscall"
	"testing"
	"time"
)

func TestLatestIsTheRunLastWrittenToAndRunsOnlyWithAnEngine(t *testing.T) {
	t.Parallel()
	home := HomeIn(t.TempDir())
	write(t, home.Dir("empty"))
	if _, err := home.Latest(); !errors.Is(err, ErrNoRun) {
		t.Fatalf("Latest = %v, want %v", err, ErrNoRun)
	}
	for _, id := range []string{"a", "b"} {
		write(t, home.Dir(id), Event{Type: Created, Run: &Run{ID: id}}, Event{Type: Started, Start: &Start{}})
	}
	must(t, os.Chtimes(filepath.Join(home.Dir("b"), fileName), time.Time{}, time.Now().Add(-time.Hour)))
	want := func(status Status) {
		t.Helper()
		s, err := home.Latest()
		must(t, err)
		if s.ID != "a" || s.End.Status != status {
			t.Errorf("the latest run is %s, %s; want a, %s", s.ID, s.End.Status, status)
		}
	}
	must(t, syscall.Mkfifo(home.Inbox(), 0o600))
	want(Interrupted)
	inbox, err := os.OpenFile(home.Inbox(), os.O_RDWR, 0)
	must(t, err)
	want(Running)
	must(t, inbox.Close())
	want(Interrupted)
	must(t, os.WriteFile(home.Lease(), nil, 0o600))
	want(Interrupted) // its hook died before it had handed a turn over
	write(t, home.Dir("a"), Event{Type: TurnStarted, Turn: &Turn{Hosted: true}})
	want(Running)
	must(t, os.Remove(home.Lease()))
	want(Interrupted)
}
