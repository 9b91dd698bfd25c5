package cli

import (
	"bytes"
	"io"
	"sync"
	"sync/atomic"
	"time"
)

// outputGrace is how long a reader that takes nothing may hold up a run which has to stop.
const outputGrace = 2 * time.Second

// An output is a writer that a stopping run does not wait for, as when it is a full pipe.
// Once it is given up, all that is written to it is dropped.
type output struct {
	w        io.Writer
	stopping chan struct{}
	stop     func() // says that the run has to stop
	dropped  atomic.Bool
}

func newOutput(w io.Writer) *output {
	o := &output{w: w, stopping: make(chan struct{})}
	o.stop = sync.OnceFunc(func() { close(o.stopping) })
	return o
}

func (o *output) Write(p []byte) (int, error) {
	if o.dropped.Load() {
		return len(p), nil
	}
	written, data := make(chan error, 1), bytes.Clone(p)
	go func() {
		_, err := o.w.Write(data)
		written <- err
	}()
	select {
	case err := <-written:
		return len(p), err
	case <-o.stopping:
	}
	select {
	case err := <-written:
		return len(p), err
	case <-time.After(outputGrace):
		o.dropped.Store(true)
		return len(p), nil
	}
}
