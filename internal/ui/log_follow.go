package ui

import (
	"context"
	"fmt"
	"path/filepath"
	"sync"
	"time"

	"github.com/fsnotify/fsnotify"

	"ralph/internal/journal"
)

// Pulse is how often a view that follows a run checks that the engine is alive. A killed engine writes no event.
const Pulse = time.Second

// follow prints the journal and the open logs as they grow, while the run lives.
func (l *logger) follow(ctx context.Context, home journal.Home) error {
	logs, err := fsnotify.NewWatcher()
	if err != nil {
		return fmt.Errorf("watch the run's logs: %w", err)
	}
	defer logs.Close()

	var mu sync.Mutex
	refresh := func() bool {
		mu.Lock()
		defer mu.Unlock()
		for _, s := range l.growing {
			_ = logs.Add(filepath.Dir(filepath.Join(l.dir, s.file))) // if it is not there yet, at the next pulse
		}
		l.drain(false)
		return l.Flush() == nil
	}

	var watching sync.WaitGroup
	defer watching.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	watching.Go(func() {
		defer cancel()
		pulse := time.NewTicker(Pulse)
		defer pulse.Stop()
		for home.Live() && refresh() {
			select {
			case <-logs.Events:
			case <-logs.Errors:
			case <-pulse.C:
			case <-ctx.Done():
				return
			}
		}
	})
	return journal.Follow(ctx, l.dir, func(e journal.Event) {
		mu.Lock()
		defer mu.Unlock()
		l.event(e)
	}, func() bool { return refresh() && l.state.End.Status == journal.Running })
}
