package fleet

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/gofrs/flock"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/client"
	sdk "go.temporal.io/sdk/worker"
	"go.temporal.io/sdk/workflow"

	"ralph/internal/cli"
	"ralph/internal/config"
	"ralph/internal/text"
	"ralph/internal/usage"
	"ralph/internal/worker"
)

// shutdownTimeout is how long a worker that is stopped has to hand in its work.
const shutdownTimeout = 30 * time.Second

// A server is the process of `ralph-fleet worker`.
type server struct {
	endpoint
	workerInfo
	options worker.Options
	home    string // holds its repositories and logs
	log     *log.Logger

	temporal     client.Client
	stopping     context.Context
	turns, gates *lanes

	mu       sync.Mutex
	projects map[string]*project
}

func workerCommand() *cobra.Command {
	w := &server{projects: map[string]*project{}}
	cmd := &cobra.Command{
		Use:   "worker",
		Short: "Serve agent turns and gate runs on this machine",
		Long: `Serve agent turns and gate runs on this machine, with its own agent and login.
Whoever can start a workflow on its queues can run commands here.

On Ctrl+C or SIGTERM it ends its agents, and hands in what they had done.`,
		Example: `  ralph-fleet worker --temporal temporal.internal:7233 --jobs 4
  ralph-fleet worker --temporal temporal.internal:7233 --jobs 0 --gate-jobs 8`,
		Args: cobra.NoArgs,
	}
	w.addFlags(cmd.Flags())
	cmd.Flags().IntVarP(&w.options.Jobs, "jobs", "j", 1, "serve `N` agent turns at once; 0 serves only gates")
	cmd.Flags().IntVar(&w.options.GateJobs, "gate-jobs", 0, "serve `N` gate runs at once; 0 serves only turns (default: as --jobs)")
	// The two flags above are not the settings of those names, which are a run's.
	settings := pflag.NewFlagSet("", pflag.ContinueOnError)
	flags := config.AddFlags(settings, "pass_env", "allow_path", "hidden", "no_sandbox")
	cmd.Flags().AddFlagSet(settings)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		o := &w.options
		if !cmd.Flags().Changed("gate-jobs") {
			o.GateJobs = o.Jobs
		}
		if min(o.Jobs, o.GateJobs) < 0 || max(o.Jobs, o.GateJobs) > config.MaxJobs || o.Jobs+o.GateJobs == 0 {
			return usage.Errorf("--jobs is %d and --gate-jobs is %d: give numbers from 0 to %d, not both 0", o.Jobs, o.GateJobs, config.MaxJobs)
		}
		lock, err := w.claimHome()
		if err != nil {
			return err
		}
		defer lock.Close()
		c, err := config.Load(w.home, flags)
		if err != nil {
			return usage.Errorf("%w", err)
		}
		o.Access, o.Protect = c.GateSettings().Access(), []string{w.home}
		return w.run(cmd.Context(), cmd.OutOrStdout(), cmd.ErrOrStderr())
	}
	return cmd
}

// claimHome locks the worker's folder, and derives the worker's name from it. So the
// name survives a restart, and corrections still reach its conversations.
func (w *server) claimHome() (*flock.Flock, error) {
	cache, err := os.UserCacheDir()
	if err != nil {
		return nil, fmt.Errorf("find a folder for the worker: %w; set HOME", err)
	}
	host, _ := os.Hostname()
	w.home = filepath.Join(cache, "ralph", "fleet", digest(w.queue, w.gateQueue))
	w.workerInfo = workerInfo{Name: cmp.Or(text.Slug(host), "worker") + "-" + digest(host, w.home)[:6], Version: cli.Version()}
	if err := os.MkdirAll(w.home, 0o700); err != nil {
		return nil, fmt.Errorf("make the worker's folder: %w", err)
	}
	lock := flock.New(filepath.Join(w.home, "lock"))
	if ok, err := lock.TryLock(); !ok {
		return nil, cmp.Or(err, usage.Errorf("another worker serves these queues from %s: stop it, and give one worker more --jobs", w.home))
	}
	return lock, os.RemoveAll(w.logs())
}

func (w *server) logs() string { return filepath.Join(w.home, "logs") }

// run serves until ctx is done.
func (w *server) run(ctx context.Context, out, stderr io.Writer) (err error) {
	if w.temporal, err = w.dial(ctx, stderr); err != nil {
		return err
	}
	defer w.temporal.Close()
	ctx, fail := context.WithCancelCause(ctx)
	w.stopping, w.log = ctx, log.New(out, "", log.Ltime)
	w.turns, w.gates = newLanes(w.options.Jobs), newLanes(w.options.GateJobs)
	// Histories are a few events long. With no cache, none waits for a worker that has died.
	sdk.SetStickyWorkflowCacheSize(0)

	var polling sync.WaitGroup
	for _, q := range []struct {
		name  string
		slots int
		own   bool
	}{
		{w.queue, w.options.Jobs, false},
		{w.gateQueue, w.options.GateJobs, false},
		// So many slots that a live worker takes every correction at once, to wait here for its lane.
		{ownQueue(w.queue, w.Name), min(w.options.Jobs, 1) * 2 * config.MaxRemoteJobs, true},
	} {
		if q.slots == 0 || ctx.Err() != nil {
			continue
		}
		poller := sdk.New(w.temporal, q.name, sdk.Options{
			Identity: w.Name, MaxConcurrentActivityExecutionSize: q.slots, DisableWorkflowWorker: q.own,
			WorkerStopTimeout: shutdownTimeout, OnFatalError: func(err error) { fail(&fatal{err}) },
		})
		poller.RegisterActivityWithOptions(w.serve, activity.RegisterOptions{Name: jobActivity})
		if !q.own {
			poller.RegisterWorkflowWithOptions(w.hello, workflow.RegisterOptions{Name: helloWorkflow})
			poller.RegisterWorkflowWithOptions(serveJob, workflow.RegisterOptions{Name: jobWorkflow})
			poller.RegisterWorkflowWithOptions(awaitVerdict, workflow.RegisterOptions{Name: questionWorkflow})
		}
		if err := poller.Start(); err != nil {
			fail(&fatal{err})
			break
		}
		polling.Go(func() {
			<-ctx.Done()
			poller.Stop()
		})
	}
	if ctx.Err() == nil {
		w.log.Printf("worker %s is ready: %d for turns on %q, %d for gates on %q", w.Name, w.options.Jobs, w.queue, w.options.GateJobs, w.gateQueue)
	}
	polling.Wait()
	fail(nil)
	if refused, ok := errors.AsType[*fatal](context.Cause(ctx)); ok {
		err = w.noServer(refused.error)
	}
	for _, p := range w.projects {
		err = errors.Join(err, p.close())
	}
	return err
}

// fatal is an error of the server's after which polling is of no use.
type fatal struct{ error }
