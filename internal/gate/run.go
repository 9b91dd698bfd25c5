package gate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"ralph/internal/ecosystem"
	"ralph/internal/plan"
	"ralph/internal/proc"
	"ralph/internal/secret"
	"ralph/internal/text"
)

const (
	marker       = "ALL GATES PASS"
	summaryLimit = 3000
	outputLimit  = 4000
)

var errTimeout = errors.New("the gate timed out")

// A Job is one gate to run in one checkout.
type Job struct {
	Gate    plan.Gate
	Dir     string          // the workdir
	Scratch string          // a folder outside the tree that the gate may write to; "": the temporary folder
	Env     []string        // nil: inherit
	Timeout time.Duration   // zero: none
	Log     io.Writer       // gets all output as it comes; may be nil
	Secrets []secret.Secret // masked in the result
}

// Run runs a gate and then ends whatever it left running. An
// error means that ctx ended or that the gate could not be started at all.
func Run(ctx context.Context, sup *proc.Supervisor, j Job) (Result, error) {
	if j.Env == nil {
		j.Env = os.Environ()
	}
	direct := newTally(j.Dir)
	first, err := execute(ctx, sup, j, direct, false)
	if err != nil {
		return Result{}, err
	}
	r := Result{Gate: j.Gate, Status: Red, Exit: first.exit, Output: lastBytes(first.output, outputLimit), Took: first.took}
	if first.timedOut {
		// Results that were cut short must not pass for progress, so Tests stays nil.
		headline := fmt.Sprintf("Timed out after %s.", j.Timeout)
		r.Status, r.Summary = TimedOut, summarize(headline, first.results, first.results.tests(false), first.output)
		return r, nil
	}
	if r.judge(j.Dir, first.results, first.output); r.Status != Red || r.Exit == 0 || !r.Tests.red() {
		return r, nil
	}
	err = r.goOn(ctx, sup, j, direct)
	return r, err
}

// goOn runs a gate again, past its failed tests, and sets r.Rest. It does nothing if no step follows the tests. The
// gate stays red.
func (r *Result) goOn(ctx context.Context, sup *proc.Supervisor, j Job, direct *tally) error {
	fsys, dir := OnDisk(j.Dir)
	x := expandCommand(ecosystem.Dir{FS: &checkedFS{FS: fsys}, Path: dir}, j.Gate.Command)
	seen, more := x.afterTests()
	if !seen && !direct.readable || seen && !more {
		return nil
	} else if more {
		r.Rest = &Rest{}
	}
	if !x.mayGoOn() {
		return nil
	}
	if j.Log != nil {
		fmt.Fprintln(j.Log, "\nralph: once more, going on past the failed tests")
	}
	again, err := execute(ctx, sup, j, direct, true)
	if r.Took += again.took; err != nil || again.stops == 0 && again.exit != 0 {
		return err
	}
	r.Rest = &Rest{Stops: again.stops, Finished: again.exit == 0 && !again.timedOut}
	if !again.timedOut {
		r.Tests = cmp.Or(again.results.tests(false), r.Tests)
		r.Summary = summarize(fmt.Sprintf("Exit status %d.", r.Exit), again.results, r.Tests, again.output)
	}
	if !r.Rest.Finished {
		r.Summary = bothEnds(r.Summary, summaryLimit/2) + "\n\nWith those tests passed over, a later step does not pass:\n" +
			lastBytes(strings.TrimSpace(again.output), summaryLimit/2-100)
	}
	return nil
}

// An execution is one run of a gate's command.
type execution struct {
	exit     int
	timedOut bool
	took     time.Duration
	output   string // its end, plain and masked
	results  *tally // the runners' own, or else those of its reports
	stops    int    // the failed runners that were made to exit 0
}

// execute runs the command, and adds what its test runners report to direct. With goOn set, each runner exits 0.
func execute(ctx context.Context, sup *proc.Supervisor, j Job, direct *tally, goOn bool) (x execution, err error) {
	scratch, err := os.MkdirTemp(j.Scratch, "gate-")
	if err != nil {
		return x, fmt.Errorf("prepare gate: %w", err)
	}
	defer func() { _ = os.RemoveAll(scratch) }() // the verdict does not depend on it
	events := filepath.Join(scratch, "events")
	env, err := installHooks(scratch, events, j.Env, goOn)
	if err != nil {
		return x, fmt.Errorf("prepare gate: %w", err)
	}
	ctx, cancel := proc.WithTimeout(ctx, j.Timeout, errTimeout)
	defer cancel()

	stale := findReports(j.Dir, j.Gate.JUnit)
	lines := &lineWriter{}
	for _, e := range ecosystem.All {
		if e.ReadOutput != nil {
			lines.readers = append(lines.readers, e.ReadOutput(direct))
		}
	}
	end := text.TailWriter{Limit: tailLimit}
	out := io.MultiWriter(&end, lines, cmp.Or(j.Log, io.Discard))

	started := time.Now()
	x.exit, err = sup.Run(ctx, proc.Command{Argv: proc.Shell(j.Gate.Command), Dir: j.Dir, Env: env, Stdout: out, Stderr: out})
	x.took = time.Since(started)
	if sweepErr := sup.Sweep(); sweepErr != nil {
		return x, fmt.Errorf("end what the gate started: %w", sweepErr)
	}
	if x.timedOut = errors.Is(err, errTimeout); err != nil && !x.timedOut {
		return x, fmt.Errorf("run `%s`: %w", j.Gate.Command, err)
	}
	lines.end()
	if err := direct.readEvents(events); err != nil {
		return x, fmt.Errorf("read the results of `%s`: %w", j.Gate.Command, err)
	}
	x.results = withReports(direct, j.Dir, j.Gate.JUnit, stale)
	x.results.clean = func(s string) string { return secret.Mask(text.Plain(s), j.Secrets) }
	x.output, x.stops = x.results.clean(end.String()), len(ecosystem.OnDisk(events, ".").Glob("stop.*"))
	return x, nil
}

// judge gives the verdict on a gate that ran to its end.
func (r *Result) judge(dir string, results *tally, output string) {
	last := r.LastLine()
	r.Marker = last == marker
	r.Tests = results.tests(r.Exit == 0)
	headline := fmt.Sprintf("Exit status %d.", r.Exit)
	noTests := func(e *ecosystem.Ecosystem) bool {
		return e.NoTests != nil && r.Tests.Ran() == 0 && e.NoTests(r.Gate.Command, r.Exit, last)
	}
	switch {
	case r.Exit == 0 && !r.Tests.red():
		r.Status = Green
		return
	case slices.ContainsFunc(ecosystem.All, noTests):
		r.Status, r.Tests = Green, &Tests{}
		return
	case r.Exit == 0:
		headline = "The command exited 0, but tests failed."
	case r.Exit > 128 && r.Exit < 160 && (r.Tests == nil || len(r.Tests.Failed) == 0): // how a shell reports a signal
		headline = fmt.Sprintf("Ended by signal %d.", r.Exit-128)
		r.Status, r.Tests = TimedOut, nil
	default:
		if cause := obstacle(dir, *r, output); cause != "" {
			r.Status, r.Summary, r.Tests = CannotRun, cause+"\n"+lastBytes(strings.TrimSpace(output), 600), nil
			return
		}
	}
	r.Summary = summarize(headline, results, r.Tests, output)
}
