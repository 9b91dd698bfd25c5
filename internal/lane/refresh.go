package lane

import (
	"context"
	"os"
	"time"
)

// largeIndex is the size of the index of some 3,000 files. With fewer, RefreshSoon would save less than it costs.
const largeIndex = 256 << 10

// RefreshSoon has git look over a large lane that was just filled, in the background while an agent works there.
// Git reads again every file that was written in the same second as its index, in each command until the index
// is written in a later second. That would fall to the first snapshot, for which the next item waits.
//
// Call it after Reset, since its reads would count as setup's. Snapshot, Reset and Close call it off or wait for it.
func (l *Lane) RefreshSoon(ctx context.Context) {
	index, err := os.Stat(l.files.Index)
	if !l.files.justFilled || err != nil || index.Size() < largeIndex {
		return
	}
	l.files.justFilled = false
	const clockLag = 20 * time.Millisecond // of a file system's clock
	done := make(chan struct{})
	timer := time.AfterFunc(time.Until(index.ModTime().Truncate(time.Second).Add(time.Second+clockLag)), func() {
		defer close(done)
		_ = l.files.Refresh(context.WithoutCancel(ctx)) // without it the snapshot is only slower
	})
	l.endRefresh = func() {
		if !timer.Stop() {
			<-done
		}
	}
}

// awaitRefresh returns once nothing that RefreshSoon began can touch the index.
func (l *Lane) awaitRefresh() {
	if l.endRefresh != nil {
		l.endRefresh()
		l.endRefresh = nil
	}
}
