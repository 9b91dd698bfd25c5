package cli

import (
	"fmt"
	"io"
	"testing"
	"testing/synctest"
	"time"
)

func TestAStoppingRunGivesUpOnAReaderThatTakesNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r, w := io.Pipe()
		defer r.Close()
		out, returned := newOutput(w), make(chan struct{})
		go func() {
			defer close(returned)
			fmt.Fprint(out, "one")
			fmt.Fprint(out, "two")
		}()
		select {
		case <-returned:
			t.Fatal("output was dropped while the run was going on")
		case <-time.After(time.Hour):
		}
		out.stop()
		<-returned
	})
}
