// Package live is the full-screen view of a run on a terminal.
package live

import (
	"context"
	"errors"
	"fmt"
	"os"
	"sync"

	tea "charm.land/bubbletea/v2"
	"golang.org/x/sys/unix"

	"ralph/internal/journal"
	"ralph/internal/ui"
)

const (
	// framesPerSecond is enough for keys to feel immediate.
	framesPerSecond = 20
	// batchSize bounds the events that wait in memory to be folded.
	batchSize = 512
)

// Suits reports whether the live view should be used: standard output is a colour terminal, this is no CI job, and the
// process is in the foreground.
func Suits() bool { return ui.Fancy(os.Stdout) && os.Getenv("CI") == "" && foreground(os.Stdout) }

// foreground reports whether f is a terminal that we may read without being stopped.
func foreground(f *os.File) bool {
	group, err := unix.IoctlGetInt(int(f.Fd()), unix.TIOCGPGRP)
	return err == nil && group == unix.Getpgrp()
}

// Run shows the run that this process drives on standard output until ctx is done, and leaves
// the screen as it found it. It handles no signal. Ctrl+C asks to stop now; if that
// fails the view ends with the error, so that the next Ctrl+C is a signal again.
func Run(ctx context.Context, home journal.Home, run string, ask ui.Ask) error {
	return show(ctx, newModel(home, ask), run)
}

// Visit is like Run, for a run that this process does not drive. Ctrl+C ends only the view.
func Visit(ctx context.Context, home journal.Home, run string, ask ui.Ask) error {
	m := newModel(home, ask)
	m.visiting = true
	return show(ctx, m, run)
}

func show(ctx context.Context, m *model, run string) error {
	var readers sync.WaitGroup
	defer readers.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()

	options := []tea.ProgramOption{tea.WithFPS(framesPerSecond), tea.WithoutSignalHandler()}
	if !foreground(os.Stdin) {
		options = append(options, tea.WithInput(nil))
	}
	program := tea.NewProgram(m, options...)
	m.openLog = func(item string) *pager {
		ctx, cancel := context.WithCancel(ctx)
		p := &pager{close: cancel}
		readers.Go(func() {
			if err := ui.Log(ctx, pagerFeed{p, program}, m.home, run, item, true); err != nil {
				program.Send(outcome{err: err})
			}
		})
		return p
	}
	var followErr error
	readers.Go(func() {
		followErr = follow(ctx, m.home.Dir(run), program.Send)
		program.Send(tea.Quit()) // Quit would do nothing before the program has started
	})

	_, err := program.Run()
	cancel()
	readers.Wait()
	if d := m.draft; d != nil && d.request().Text != "" {
		fmt.Printf("What you were typing was not sent. To send it:\n  %s\n", ui.Command(d.request()))
	}
	return errors.Join(err, followErr, m.err)
}

// A batch is the journal's next events.
type batch struct {
	events   []journal.Event
	caughtUp bool
}

func follow(ctx context.Context, dir string, send func(tea.Msg)) error {
	var events []journal.Event
	flush := func(caughtUp bool) bool {
		send(batch{events, caughtUp})
		events = nil
		return true
	}
	return journal.Follow(ctx, dir, func(e journal.Event) {
		if events = append(events, e); len(events) == batchSize {
			flush(false)
		}
	}, func() bool { return flush(true) })
}
