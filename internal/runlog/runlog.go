// Package runlog is the journal of a live run, and the one owner of its state.
// Every other part reads that state here, and changes it by appending an event.
package runlog

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"ralph/internal/checkout"
	"ralph/internal/cond"
	"ralph/internal/git"
	"ralph/internal/journal"
)

// ErrWithdrawn means that the owner has removed, settled or blocked the item that was being worked on.
var ErrWithdrawn = errors.New("the item was withdrawn")

// A Log is safe for concurrent use. The state is locked only while it is read or
// an event is written, never during a git call or while an observer runs.
type Log struct {
	// Changed is broadcast after each event. Other parts of the run broadcast it too.
	Changed cond.Cond

	anchor  *anchor
	observe func(journal.Event, *journal.State)

	appending sync.Mutex // keeps the events, and what observe hears of them, in one order
	mu        sync.RWMutex
	writer    *journal.Writer
}

// Open opens the journal of a run, or makes it. observe may be nil; it is called
// after each event, and must not append.
func Open(repo *git.Repo, home journal.Home, run string, observe func(journal.Event, *journal.State)) (*Log, error) {
	writer, err := journal.Open(home.Dir(run))
	if err != nil {
		return nil, err
	}
	return &Log{writer: writer, observe: observe, anchor: &anchor{repo: repo, ref: journal.RunRefs(run) + "trees", screen: checkout.NewScreen(repo)}}, nil
}

// Close closes the journal.
func (l *Log) Close() error { return l.writer.Close() }

// State returns the state itself, for use while nothing else is running.
func (l *Log) State() *journal.State { return l.writer.State }

// Read calls read with the state, which it must neither change nor keep.
func (l *Log) Read(read func(*journal.State)) {
	l.mu.RLock()
	defer l.mu.RUnlock()
	read(l.writer.State)
}

// Get returns what read finds in the state.
func Get[T any](l *Log, read func(*journal.State) T) (found T) {
	l.Read(func(s *journal.State) { found = read(s) })
	return found
}

// Head returns where the verified work stands.
func (l *Log) Head() journal.Head {
	return Get(l, func(s *journal.State) journal.Head { return s.Head })
}

// Item returns a copy of the item with that key, which is zero if the plan has none.
func (l *Log) Item(key string) (item journal.Item) {
	l.Read(func(s *journal.State) {
		if it := s.Keyed(key); it != nil {
			item = *it
		}
	})
	return item
}

// Append records an event.
func (l *Log) Append(ctx context.Context, e journal.Event) error {
	return l.AppendIf(ctx, e, func(*journal.State, *journal.Event) bool { return true })
}

// AppendIf records e if wanted returns true. wanted may fill in e from the state: no other event comes between the two.
func (l *Log) AppendIf(ctx context.Context, e journal.Event, wanted func(*journal.State, *journal.Event) bool) error {
	err := l.anchor.add(ctx, l.Head(), e)
	if err == nil {
		err = l.write(e, wanted)
	}
	if err != nil {
		return fmt.Errorf("%w; make room on the disk, or mend it, and run the same command again", err)
	}
	return nil
}

func (l *Log) write(e journal.Event, wanted func(*journal.State, *journal.Event) bool) error {
	l.appending.Lock()
	defer l.appending.Unlock()
	if !wanted(l.writer.State, &e) {
		return nil
	}
	l.mu.Lock()
	err := l.writer.Append(&e)
	l.mu.Unlock()
	if err != nil {
		return err
	}
	if e.Type != journal.Activity {
		l.Changed.Broadcast()
	}
	if l.observe != nil {
		l.observe(e, l.writer.State)
	}
	return nil
}

// Note records an event of the task with that key. If its item has been withdrawn,
// an event that would start a turn or change the item's state is ErrWithdrawn instead.
func (l *Log) Note(ctx context.Context, key string, e journal.Event) error {
	return l.NoteIf(ctx, key, e, func(*journal.State) bool { return true })
}

// NoteIf is Note, if wanted says so. No other event comes between the two.
func (l *Log) NoteIf(ctx context.Context, key string, e journal.Event, wanted func(*journal.State) bool) error {
	var refused error
	err := l.AppendIf(ctx, e, func(s *journal.State, e *journal.Event) bool {
		it := s.Keyed(key)
		if e.Item = "withdrawn " + key; it != nil {
			e.Item = it.ID
		}
		works := e.Type == journal.TurnStarted || e.Type == journal.Failed
		if works && (it == nil || !it.Workable()) || e.Type == journal.Marked && (it == nil || it.State.Settled()) {
			refused = ErrWithdrawn
		}
		return refused == nil && wanted(s)
	})
	return cmp.Or(err, refused)
}

// Noticef tells the owner something in passing.
func (l *Log) Noticef(ctx context.Context, format string, args ...any) error {
	return l.Append(ctx, journal.Event{Type: journal.Notice, Text: fmt.Sprintf(format, args...)})
}

// Warnf tells the owner something once in a run, and again in its summary.
func (l *Log) Warnf(ctx context.Context, format string, args ...any) error {
	return l.AppendIf(ctx, journal.Event{Type: journal.Warned, Text: fmt.Sprintf(format, args...)},
		func(s *journal.State, e *journal.Event) bool { return !slices.Contains(s.Warnings, e.Text) })
}

// Path returns the full name of a file in the run's folder.
func (l *Log) Path(name string) string { return filepath.Join(l.writer.Dir, name) }

// Store writes a file in the run's folder.
func (l *Log) Store(name, content string) error {
	file := l.Path(name)
	if err := errors.Join(os.MkdirAll(filepath.Dir(file), 0o700), os.WriteFile(file, []byte(content), 0o600)); err != nil {
		return fmt.Errorf("write to the run's folder: %w", err)
	}
	return nil
}
