package cli

import (
	"context"
	"fmt"
	"os"
	"strings"

	"ralph/internal/control"
	"ralph/internal/forge"
	"ralph/internal/ui"
	"ralph/internal/ui/live"
)

// asker lets a view make the same requests as the commands do.
func asker(ctx context.Context) ui.Ask {
	return func(r control.Request) (string, error) {
		var said strings.Builder
		err := request(ctx, &said, r)
		return said.String(), err
	}
}

// runOnScreen runs the engine under the live view. The run outlasts a view that fails.
func runOnScreen(ctx context.Context, e *forge.Run) error {
	ctx, interrupt := context.WithCancel(ctx)
	defer interrupt()
	ask := func(r control.Request) (string, error) {
		if r.Verb == control.StopNow { // the terminal is raw, so Ctrl+C arrives as a key
			interrupt()
			return "Stopping now", nil
		}
		return asker(ctx)(r)
	}
	viewing, closeView := context.WithCancel(context.WithoutCancel(ctx))
	viewed, id := make(chan error, 1), e.State().ID
	go func() { viewed <- live.Run(viewing, e.Home, id, ask) }()
	err := e.Execute(ctx)
	closeView()
	if viewErr := <-viewed; viewErr != nil {
		fmt.Fprintln(os.Stderr, "ralph: the live view failed:", viewErr)
	}
	return err
}
