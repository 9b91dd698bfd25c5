// Package fleet serves the engine's agent turns and gate runs from other machines.
//
// The coordinator is the ordinary engine. Each turn or check is a job: the
// coordinator pushes a bundle to a git remote, and starts a Temporal workflow
// that names it. A worker fetches the bundle, runs it in a lane of its own, and
// pushes a bundle back. Queues, retries and liveness are Temporal's, and it sees
// ids alone. Only the answer that a workflow returns counts, and only the
// coordinator lands.
package fleet

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/contrib/envconfig"
	"go.temporal.io/sdk/log"

	"ralph/internal/cli"
	"ralph/internal/usage"
)

// answerTimeout is how long a server, a worker or a remote has to show that it is there.
const answerTimeout = 8 * time.Second

// Root returns the ralph-fleet command.
func Root() *cobra.Command {
	root := &cobra.Command{
		Use:   "ralph-fleet",
		Short: "Run a plan's agents and gates on a pool of machines",
		Long: `ralph-fleet is ` + "`ralph run`" + ` with its agents and gates on Temporal workers.
Watch and steer the run with ralph itself: status, log, stop and the rest.`,
		Example: `  ralph-fleet worker --temporal temporal.internal:7233 --jobs 4
  ralph-fleet run --temporal temporal.internal:7233 --git-remote origin --agent claude -j 16`,
	}
	root.AddCommand(runCommand(), workerCommand(), cli.GateCommand())
	return root
}

// An endpoint is where a coordinator and its workers find each other.
type endpoint struct{ address, namespace, queue, gateQueue string }

func (e *endpoint) addFlags(set *pflag.FlagSet) {
	set.StringVar(&e.address, "temporal", "", "the Temporal server, as `HOST:PORT` (default: Temporal's own settings, else "+client.DefaultHostPort+")")
	set.StringVar(&e.namespace, "namespace", "", "the Temporal namespace's `NAME` (default: Temporal's own settings)")
	set.StringVar(&e.queue, "queue", "ralph", "the `NAME` of the task queue for agent turns")
	set.StringVar(&e.gateQueue, "gate-queue", "", "the `NAME` of the task queue for gates (default: that of --queue, with -gates)")
}

// dial settles the queues and connects, with TLS and an API key if Temporal's
// settings have them. The SDK's errors go to stderr.
func (e *endpoint) dial(ctx context.Context, stderr io.Writer) (client.Client, error) {
	// An agent that waits for `ralph gate` holds its slot, so gates need slots of their own.
	if e.gateQueue = cmp.Or(e.gateQueue, e.queue+"-gates"); e.queue == "" || e.gateQueue == e.queue {
		return nil, usage.Errorf("--queue and --gate-queue need a name each, and not the same one")
	}
	o, err := envconfig.LoadDefaultClientOptions()
	if err != nil {
		return nil, usage.Errorf("read Temporal's settings: %w", err)
	}
	e.address = cmp.Or(e.address, o.HostPort, client.DefaultHostPort)
	o.HostPort, o.Namespace = e.address, cmp.Or(e.namespace, o.Namespace)
	o.Logger = log.NewStructuredLogger(slog.New(slog.NewTextHandler(stderr, &slog.HandlerOptions{Level: slog.LevelError})))
	ctx, cancel := context.WithTimeout(ctx, answerTimeout)
	defer cancel()
	c, err := client.DialContext(ctx, o)
	if err != nil {
		return nil, e.noServer(err)
	}
	return c, nil
}

func (e *endpoint) noServer(err error) error {
	return fmt.Errorf("the Temporal server at %s cannot be used: %w\nStart it, or check --temporal, --namespace and the TEMPORAL_ variables", e.address, err)
}

// pause waits for d, and reports whether ctx lasted that long.
func pause(ctx context.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(d):
		return true
	}
}

// is reports whether err wraps an error of type E.
func is[E error](err error) bool {
	_, ok := errors.AsType[E](err)
	return ok
}
