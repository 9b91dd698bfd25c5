package runlog

import (
	"context"
	"sync/atomic"
	"time"

	"ralph/internal/journal"
	"ralph/internal/text"
)

// Activity returns the function that records what the agent of the task with that key is doing, at most a few lines a second.
func (l *Log) Activity(ctx context.Context, key string) func(line string) {
	const pace = 250 * time.Millisecond
	var last atomic.Int64
	return func(line string) {
		if now := time.Now().UnixNano(); line != "" && now-last.Load() >= int64(pace) {
			last.Store(now)
			_ = l.Note(ctx, key, journal.Event{Type: journal.Activity, Text: text.OneLine(line, 160)}) // the turn's end meets the same error
		}
	}
}
