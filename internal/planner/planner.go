// Package planner turns a goal into a bundle that is known to be runnable.
//
// An agent drafts the bundle in a lane, under the rules and budgets of any other
// attempt. The planner fills in what needs no judgement, lints the result and
// runs its gates. Only then does it touch the owner's checkout.
package planner

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"ralph/internal/config"
	"ralph/internal/format/bundle"
	"ralph/internal/git"
	"ralph/internal/plan"
	"ralph/internal/prompt"
	"ralph/internal/rules"
	"ralph/internal/text"
	"ralph/internal/turn"
	"ralph/internal/worker"
	"ralph/internal/workflow"
)

// ItemsFile is the plan that is written, from the workdir.
const ItemsFile = bundle.Dir + "/" + bundle.Items

// The rest of the bundle.
const (
	planFile     = bundle.Dir + "/plan.md"
	promptFile   = bundle.Dir + "/prompt.md"
	progressFile = bundle.Dir + "/progress.md"
	loopFile     = bundle.Dir + "/loop.md"
)

var (
	draftFiles  = []string{planFile, ItemsFile, promptFile} // the agent's to write
	bundleFiles = []string{planFile, ItemsFile, promptFile, progressFile, loopFile}
)

// Options say what to plan, and how.
type Options struct {
	Workdir        string
	Goal           string
	Sources        []Source
	ProtectSources bool // list them in source_docs
	Force          bool // replace an unfinished bundle
	Settings       config.Settings

	// Ask puts a question to the owner, and returns the line that answers it. It is nil when nobody is there.
	Ask func(ctx context.Context, question string) (string, error)
	Out io.Writer // progress and drafts
}

// A Source is a document to plan from.
type Source struct {
	Path string // from the workdir; it may lead outside
	Text string
}

// A Result is a bundle that is in the checkout.
type Result struct {
	Branch string
	Commit git.ID // empty if git ignores the bundle

	// What `ralph run` needs.
	Iterations, Jobs int
	Ungated          bool // no gate was found, so the run needs --no-gates
}

// A StopError says why no plan was written, where that is no fault of ralph's or the machine's.
type StopError struct{ Why string }

func (e *StopError) Error() string { return "no plan was written: " + e.Why }

func stopf(format string, args ...any) error { return &StopError{fmt.Sprintf(format, args...)} }

// A session is one `ralph plan`.
type session struct {
	Options
	*workspace
	prompts *prompt.Set
	local   *worker.Local
	turns   *turn.Runner

	tree     git.ID // the agent's files as they stand
	position workflow.Position
	talk     conversation
	reminded bool   // the agent has had its one correction for missing headings in plan.md
	stranded git.ID // a draft that a gate or the setup stopped, through no fault of its own
}

// Plan writes a bundle for the goal, and commits it. After an error the checkout is as it was.
func Plan(ctx context.Context, o Options) (_ Result, err error) {
	s := &session{Options: o, turns: &turn.Runner{Settings: o.Settings}}
	if s.prompts, err = turn.LoadPrompts(o.Workdir); err != nil {
		return Result{}, err
	}
	if s.workspace, err = openWorkspace(ctx, o); err != nil {
		return Result{}, err
	}
	defer func() { err = errors.Join(err, s.close(ctx)) }()
	s.local, err = worker.NewLocal(ctx, worker.Options{Repo: s.Repo, Access: o.Settings.Access()})
	if err != nil {
		return Result{}, err
	}
	defer func() { err = errors.Join(err, s.local.Close()) }()
	if err := os.RemoveAll(s.logDir()); err != nil {
		return Result{}, err
	}
	if limit := o.Settings.MaxTime; limit > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, limit, stopf("--max-time of %s is used up", limit))
		defer cancel()
	}

	s.tree = s.start
	s.local.Warm(s.head, s.start, o.Settings.Setup)
	d, err := s.settle(ctx)
	if err == nil {
		err = context.Cause(ctx)
	}
	if err != nil {
		return Result{}, s.keepStranded(ctx, err)
	}
	commit, err := s.land(ctx, d.tree, commitMessage(o.Goal, d.plan.Title))
	if err == nil {
		err = s.keepSources(ctx)
	}
	return s.result(d, commit), err
}

// settle returns a draft that passed, and that the owner approved if one is there.
func (s *session) settle(ctx context.Context) (*draft, error) {
	for {
		d, err := s.draft(ctx)
		if err != nil {
			return nil, err
		}
		s.show(d)
		if s.Ask == nil {
			return d, nil
		}
		if d, err = s.review(ctx, d); d != nil || err != nil {
			return d, err
		}
	}
}

func (s *session) result(d *draft, commit git.ID) Result {
	o := workflow.Options{Attempts: s.Settings.MaxAttempts, Review: s.Settings.Review, Validate: s.Settings.Validate}
	r := Result{
		Branch: s.branch, Commit: commit, Ungated: s.ungated(d.plan),
		Iterations: len(openItems(d.plan))*workflow.Item(o).Iterations() + workflow.Closing(o).Iterations(),
		Jobs:       min(d.plan.Graph().Width(rules.Overlap).Lanes, config.MaxJobs),
	}
	if s.Settings.InPlace {
		r.Jobs = 1
	}
	return r
}

func (s *session) ungated(p *plan.Plan) bool {
	return len(p.Gates) == 0 && !p.NoGates && !p.DetectGates && !s.unbuilt
}

func openItems(p *plan.Plan) (open []plan.Item) {
	for _, it := range p.Items {
		if it.State == plan.Open {
			open = append(open, it)
		}
	}
	return open
}

// logDir holds the logs of the latest planning.
func (s *session) logDir() string { return filepath.Join(string(s.Home), "plan") }

func (s *session) sayf(format string, args ...any) {
	fmt.Fprintln(s.Out, text.Plain(fmt.Sprintf(format, args...)))
}
