package git

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"time"

	"ralph/internal/proc"
)

const (
	// callTimeout bounds a call that hangs, in a filter or a signing program for example.
	callTimeout = 15 * time.Minute
	// stopGrace is how long a local call may go on once its context is done. So work
	// can be saved with a cancelled context, and an ordinary call is not cut in half.
	stopGrace = 2 * time.Second
)

var errHung = fmt.Errorf("no answer within %s", callTimeout)

// overrides switch off everything that git would start, or swap in, on its own.
var overrides = []string{
	"-c", "core.hooksPath=/dev/null",
	// Hooks that are defined in git's config ignore core.hooksPath. These are the events that our calls raise.
	"-c", "hook.reference-transaction.enabled=false",
	"-c", "hook.post-index-change.enabled=false",
	"-c", "hook.post-checkout.enabled=false",
	"-c", "hook.pre-push.enabled=false",
	"-c", "core.fsmonitor=false",
	"-c", "core.useReplaceRefs=false",
	"-c", "gc.auto=0",
	"-c", "maintenance.auto=false",
	"-c", "submodule.recurse=false",
}

// fixedEnv makes git read paths as paths, speak English and never prompt.
var fixedEnv = []string{
	"GIT_LITERAL_PATHSPECS=1", "GIT_OPTIONAL_LOCKS=0", "LANGUAGE=en",
	"GIT_TERMINAL_PROMPT=0", "GCM_INTERACTIVE=never", "SSH_ASKPASS=false", "SSH_ASKPASS_REQUIRE=force",
}

// foreignEnv would point git at another repository or change its output. A hook
// or an alias that starts ralph leaves such variables behind.
var foreignEnv = []string{
	"GIT_DIR", "GIT_WORK_TREE", "GIT_IMPLICIT_WORK_TREE", "GIT_COMMON_DIR", "GIT_INDEX_FILE", "GIT_PREFIX",
	"GIT_OBJECT_DIRECTORY", "GIT_ALTERNATE_OBJECT_DIRECTORIES", "GIT_QUARANTINE_PATH", "GIT_NAMESPACE",
	"GIT_GRAFT_FILE", "GIT_SHALLOW_FILE", "GIT_CONFIG", "GIT_ATTR_SOURCE", "GIT_DIFF_OPTS", "GIT_FLUSH",
	"GIT_GLOB_PATHSPECS", "GIT_NOGLOB_PATHSPECS", "GIT_ICASE_PATHSPECS",
}

// call is one run of git. On its own it finds its repository from dir; see Repo.bind.
type call struct {
	args   []string // may start with -c options
	dir    string
	env    []string // added last, so GIT_LITERAL_PATHSPECS=0 brings pathspec magic back
	stdin  string
	stdout io.Writer // if set, takes the output instead of run's result
	stderr io.Writer

	wrapper []string // a program that is handed git's command line to run
	inherit []*os.File
}

func (c call) command() proc.Command {
	env := slices.DeleteFunc(os.Environ(), func(variable string) bool {
		name, _, _ := strings.Cut(variable, "=")
		return slices.Contains(foreignEnv, name)
	})
	cmd := proc.Command{
		Argv:    slices.Concat(c.wrapper, []string{"git"}, overrides, c.args),
		Dir:     c.dir,
		Inherit: c.inherit,
		Env:     slices.Concat(env, fixedEnv, c.env),
		Stdout:  c.stdout,
		Stderr:  c.stderr,
	}
	if c.stdin != "" {
		cmd.Stdin = strings.NewReader(c.stdin)
	}
	return cmd
}

// run makes a local call, and returns git's output, also when git fails.
func (c call) run(ctx context.Context) ([]byte, error) {
	ctx, cancel := withGrace(ctx)
	defer cancel()
	return c.runUntil(ctx)
}

// runRemote is run for a call that may wait on the network. It ends with ctx, at once.
func (c call) runRemote(ctx context.Context) ([]byte, error) {
	ctx, cancel := proc.WithTimeout(ctx, callTimeout, errHung)
	defer cancel()
	return c.runUntil(ctx)
}

func (c call) runUntil(ctx context.Context) ([]byte, error) {
	var out bytes.Buffer
	if c.stdout == nil {
		c.stdout = &out
	}
	err := c.explain(proc.Run(ctx, c.command()))
	return out.Bytes(), err
}

// withGrace returns the context of one local call. It ends after callTimeout, or
// stopGrace after ctx does, with the same cause.
func withGrace(ctx context.Context) (context.Context, context.CancelFunc) {
	late, cancel := context.WithCancelCause(context.WithoutCancel(ctx))
	stopTimer := proc.AfterFunc(callTimeout, func() { cancel(errHung) })
	stopWatch := context.AfterFunc(ctx, func() {
		proc.Sleep(late, stopGrace)
		cancel(context.Cause(ctx))
	})
	return late, func() { stopTimer(); stopWatch(); cancel(nil) }
}

// text is run for output that is one line.
func (c call) text(ctx context.Context) (string, error) {
	out, err := c.run(ctx)
	return strings.TrimSuffix(string(out), "\n"), err
}

// bind aims a call at this repository's git directory, with c.dir as the work
// tree: the user's checkout, unless the call names another folder.
func (r *Repo) bind(c call) call {
	if c.dir == "" {
		c.dir = r.Root
	}
	c.env = append([]string{"GIT_DIR=" + r.GitDir, "GIT_WORK_TREE=" + c.dir}, c.env...)
	return c
}

// run runs a bound call and returns its output, also when git fails.
func (r *Repo) run(ctx context.Context, c call) ([]byte, error) { return r.bind(c).run(ctx) }

// git runs git in the user's checkout and returns its output without the last newline.
func (r *Repo) git(ctx context.Context, args ...string) (string, error) {
	return r.bind(call{args: args}).text(ctx)
}

// failure is a git that exited with an error, in git's own words.
type failure struct {
	verb string
	exit *proc.ExitError
}

func (f *failure) Unwrap() error { return f.exit }

func (f *failure) Error() string {
	if said := strings.TrimSpace(f.exit.Stderr); said != "" {
		return fmt.Sprintf("git %s: %s", f.verb, said)
	}
	return fmt.Sprintf("git %s: exit status %d", f.verb, f.exit.Code)
}

// explain words an error of this call for a person, without our own options.
func (c call) explain(err error) error {
	if err == nil {
		return nil
	}
	args := c.args
	for args[0] == "-c" {
		args = args[2:]
	}
	if exit, ok := errors.AsType[*proc.ExitError](err); ok {
		return &failure{verb: args[0], exit: exit}
	}
	if errors.Is(err, proc.ErrNotFound) {
		return fmt.Errorf("git is not on PATH: install git %d.%d or later", minMajor, minMinor)
	}
	return fmt.Errorf("git %s: %w", args[0], err)
}

// exited reports whether err is git exiting with code.
func exited(err error, code int) bool {
	exit, ok := errors.AsType[*proc.ExitError](err)
	return ok && exit.Code == code
}

// splitNUL splits the output of a -z command.
func splitNUL(out []byte) []string {
	return strings.FieldsFunc(string(out), func(r rune) bool { return r == 0 })
}

// joinNUL makes the input of a -z command.
func joinNUL(records []string) string {
	if len(records) == 0 {
		return ""
	}
	return strings.Join(records, "\x00") + "\x00"
}

// unlessNo drops the exit status 1 with which git answers "no" or "none".
func unlessNo(err error) error {
	if exited(err, 1) {
		return nil
	}
	return err
}
