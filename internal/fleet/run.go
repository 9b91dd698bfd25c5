package fleet

import (
	"cmp"
	"context"
	"errors"
	"io"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"

	"ralph/internal/cli"
	"ralph/internal/git"
	"ralph/internal/runs"
	"ralph/internal/usage"
	"ralph/internal/worker"
)

func runCommand() *cobra.Command {
	c := &coordinator{version: cli.Version(), lastPing: map[string]time.Time{}}
	cmd := cli.RunCommand(c.adapt)
	cmd.Short = "Run a plan on the workers, or resume it"
	cmd.Long = `This is ` + "`ralph run`" + `, with agents and gates on the workers. The same command resumes,
and picks up the turns that are still running there.

Work travels through refs under refs/ralph/ of the git remote. No branch is pushed.`
	cmd.Example = "  ralph-fleet run plans/prd.json --temporal temporal.internal:7233 --git-remote origin --agent claude -j 16"
	c.addFlags(cmd.Flags())
	cmd.Flags().StringVar(&c.remote, "git-remote", "", "the repository that every machine can fetch from and push to: a `URL`, or a remote's name")
	cmd.Flags().DurationVar(&c.patience, "patience", 5*time.Minute, "stop when the server, or every worker, has been away for `D`")
	run := cmd.RunE
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		c.stderr = cmd.ErrOrStderr()
		err := run(cmd, args)
		if c.temporal != nil {
			c.temporal.Close()
		}
		return err
	}
	return cmd
}

var errInPlace = errors.New("work in place needs this very checkout, which no worker has: drop --in-place, or use `ralph run`")

// adapt makes the fleet serve the run that o describes. It first checks the server, the workers and
// the remote, so that a missing one is named before anything changes.
func (c *coordinator) adapt(ctx context.Context, o *runs.Options) (err error) {
	if o.Settings.InPlace {
		return usage.Wrap(errInPlace)
	}
	if c.remote, err = locate(ctx, o.Workdir, c.remote); err != nil {
		return err
	}
	if c.temporal, err = c.dial(ctx, io.Discard); err != nil {
		return err
	}
	checks, checking := errgroup.WithContext(ctx)
	checks.Go(func() error { return reach(checking, o.Workdir, c.remote) })
	checks.Go(func() error {
		// With no worker at all, it is the queue for turns that is named.
		gates := make(chan error, 1)
		go func() { gates <- c.ping(checking, c.gateQueue) }()
		return cmp.Or(c.ping(checking, c.queue), <-gates)
	})
	o.Serve = func(repo *git.Repo, local *worker.Local) (worker.Agents, worker.Gates, error) {
		if local.InPlace() { // as an earlier invocation left the run
			return nil, nil, usage.Wrap(errInPlace)
		}
		c.local = local
		return c, c, c.openRefStore(ctx, repo)
	}
	return checks.Wait()
}

// locate returns the address of the remote as workers are to be told it.
func locate(ctx context.Context, dir, remote string) (string, error) {
	if remote == "" {
		return "", usage.Errorf("pass --git-remote: a repository that this machine and the workers can fetch from and push to")
	}
	if named := git.RemoteURL(ctx, dir, remote); named != "" {
		remote = named
	}
	if _, err := os.Stat(remote); err == nil {
		return filepath.Abs(remote)
	}
	if holdsLogin(remote) {
		return "", usage.Errorf("the address of the git remote holds a login, which would enter Temporal's history: leave it out, and give each machine a git credential helper or an SSH key")
	}
	return remote, nil
}

// holdsLogin reports whether an address may have a password or a token in it.
func holdsLogin(remote string) bool {
	u, err := url.Parse(remote)
	if err != nil { // as of user@host:path, which has no place for one
		return strings.Contains(remote, "://")
	}
	_, password := u.User.Password()
	return password || u.RawQuery != "" || u.User != nil && !strings.Contains(u.Scheme, "ssh")
}
