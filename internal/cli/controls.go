package cli

import (
	"context"
	"fmt"
	"io"
	"os"

	"ralph/internal/control"
	"ralph/internal/forge"
	"ralph/internal/ui"
	"ralph/internal/ui/live"
)

// controlsFor lets a view make the same requests as the commands do.
func controlsFor(ctx context.Context) ui.Controls {
	send := func(r control.Request) error { return request(ctx, io.Discard, r) }
	return ui.Controls{
		Stop:   func(now bool) error { return send(stopRequest(now)) },
		Retry:  func(item string) error { return send(control.Request{Verb: control.Retry, Items: []string{item}}) },
		Accept: func(item string) error { return send(control.Request{Verb: control.Accept, Items: []string{item}}) },
		Steer:  func(note string) error { return send(control.Request{Verb: control.Steer, Text: note}) },
		Pause: func(paused bool) error {
			if paused {
				return send(control.Request{Verb: control.Pause})
			}
			return send(control.Request{Verb: control.Resume})
		},
	}
}

// runOnScreen runs the engine under the live view. The run outlasts a view that fails.
func runOnScreen(ctx context.Context, e *forge.Run) error {
	ctx, interrupt := context.WithCancel(ctx)
	defer interrupt()
	controls := controlsFor(ctx)
	stop := controls.Stop
	controls.Stop = func(now bool) error {
		if now { // the terminal is raw, so Ctrl+C arrives as a key
			interrupt()
			return nil
		}
		return stop(false)
	}
	viewing, closeView := context.WithCancel(context.WithoutCancel(ctx))
	viewed, id := make(chan error, 1), e.State().ID
	go func() { viewed <- live.Run(viewing, e.Home, id, controls) }()
	err := e.Execute(ctx)
	closeView()
	if viewErr := <-viewed; viewErr != nil {
		fmt.Fprintln(os.Stderr, "ralph: the live view failed:", viewErr)
	}
	return err
}
