// Package precommit runs a project's own commit checks on a change: its pre-commit hook, or the one that husky,
// pre-commit or lefthook would install.
//
// The hook is added to the tree that is checked, so any worker can run it. It always runs in a lane, because no
// checkout holds that tree.
package precommit

import (
	"cmp"
	"context"
	_ "embed"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"

	"ralph/internal/gate"
	"ralph/internal/gatepool"
	"ralph/internal/git"
	"ralph/internal/lane"
	"ralph/internal/plan"
	"ralph/internal/text"
)

// folder holds the hook in the tree. In the lane it is moved into .git, so that the hook does not check it. run.sh has
// the same name in it.
const folder = lane.HookFolder

//go:embed run.sh
var runScript string

// changesHeading is what run.sh prints before the changes that a hook made.
const changesHeading = "\nIt made these changes:\n"

// A Checker serves one invocation. It is safe for concurrent use.
type Checker struct {
	repo *git.Repo
	pool *gatepool.Pool

	dir      atomic.Pointer[string] // of the hooks
	warning  atomic.Pointer[string] // the first warning, repeated so that the owner sees only one
	hopeless atomic.Bool
}

// New returns a checker that runs hooks on pool.
func New(repo *git.Repo, pool *gatepool.Pool) *Checker { return &Checker{repo: repo, pool: pool} }

// A Verdict is the result of the commit checks. Refusal is empty if the hook passed, or there is none.
type Verdict struct {
	Refusal string // the first paragraph is for the owner, the rest for the agent
	Fixes   string // worded as a Refusal: the hook passed, but changed files
	Warning string // the hook could not judge, or the work changes it
}

// Check runs the hook of the commit tip, with an item's changes staged on top of it.
func (c *Checker) Check(ctx context.Context, item string, tip git.ID, changes []git.Change) (Verdict, error) {
	if len(changes) == 0 || tip == "" || c.hopeless.Load() {
		return Verdict{}, nil
	}
	commit, err := c.repo.ReadCommit(ctx, tip)
	if err != nil {
		return Verdict{}, err
	}
	h, err := c.hookOf(ctx, commit.Tree)
	if err != nil || h == nil {
		return Verdict{}, err
	}
	var passed Verdict
	changes = slices.DeleteFunc(slices.Clone(changes), func(c git.Change) bool {
		if h.madeOf(c.Path) {
			passed.Warning = fmt.Sprintf("An agent changed %s, which the commit checks are made of. Look the change over.", c.Path)
		}
		return h.madeOf(c.Path)
	})
	if len(changes) == 0 {
		return passed, nil
	}
	request := gatepool.Request{Item: item, Purpose: "commit checks", Commit: tip, Tree: commit.Tree}
	r, err := c.run(ctx, c.pool.Run, h, request, changes)
	if err != nil {
		return Verdict{}, err
	} else if r.Status != gate.Green {
		return c.judgeFailure(ctx, h, request, changes, r)
	} else if strings.Contains(r.Output, changesHeading) {
		passed.Fixes = h.report("change the work", r.Output)
	}
	return passed, nil
}

// judgeFailure refuses the work, unless the hook lacks a tool or fails in the same way without the work.
func (c *Checker) judgeFailure(ctx context.Context, h *hook, request gatepool.Request, changes []git.Change, r gate.Result) (Verdict, error) {
	request.Item, request.Purpose = "", "commit checks, nothing staged"
	idle, err := c.run(ctx, c.pool.Measure, h, request, nil)
	if err != nil {
		return Verdict{}, err
	}
	refusal := Verdict{Refusal: h.report("refuse the work", r.Output)}
	if r.Status != gate.Red || r.Rest != nil {
		refusal.Refusal = h.report("refuse the work", r.Summary)
	}
	const always = "fail in a lane even with nothing staged"
	switch lacks := missingTool(r, changes); {
	case lacks != "":
		return c.excuse(h, "lack a tool", lacks, missingTool(idle, nil) != ""), nil
	case idle.Status != gate.Green && idle.Status != gate.Red:
		return c.excuse(h, always, idle.Summary, idle.Status == gate.TimedOut), nil
	case r.Status != gate.Red || idle.Status == gate.Green && !failsTests(r):
		return refusal, nil
	}
	control := idle
	if !failsTests(idle) { // a hook may look only at the files that are staged
		empty, err := c.repo.WriteBlob(ctx, nil)
		if err != nil {
			return Verdict{}, err
		}
		request.Purpose = "commit checks, without the work"
		if control, err = c.run(ctx, c.pool.Measure, h, request, blanked(changes, empty)); err != nil {
			return Verdict{}, err
		}
	}
	switch oldTests := failsTests(r) && failsTests(control) && gate.Shortfall(control, r, nil) == ""; {
	case oldTests && r.Rest != nil && r.Rest.Finished:
		return Verdict{}, nil // all their other checks pass
	case oldTests && idle.Status == gate.Red, !failsTests(r) && addsNothing(r, idle, control):
		return c.excuse(h, always, idle.Summary, false), nil
	}
	return refusal, nil
}

func (h *hook) report(what, output string) string {
	return fmt.Sprintf("The project's commit checks (%s) %s.\n\n"+
		"Mend what they report, and make any change that they made. To run them on your files, from the root: git add -A && %s\n\n%s",
		h.name, what, cmp.Or(h.byHand, h.command), text.Tail(output, 3000))
}

// hookOf returns the hook of a verified tree, or nil.
func (c *Checker) hookOf(ctx context.Context, tree git.ID) (*hook, error) {
	dir := c.dir.Load()
	if dir == nil { // git is asked once, so that a project with no hook starts no process for it
		found, err := c.repo.HooksDir(ctx)
		if err != nil {
			return nil, fmt.Errorf("find the project's hooks: %w", err)
		}
		dir = &found
		c.dir.Store(dir)
	}
	return find(ctx, c.repo, *dir, tree)
}

// run adds the changes and the hook to r.Tree, and runs the hook there through ask.
func (c *Checker) run(ctx context.Context, ask func(context.Context, gatepool.Request) ([]gate.Result, error), h *hook, r gatepool.Request, changes []git.Change) (_ gate.Result, err error) {
	changes = slices.Concat(changes, h.carried)
	for name, content := range map[string]string{"run": runScript, "command": h.command + "\n", ".gitattributes": "* -text -filter -ident\n"} {
		file, err := carry(ctx, c.repo, name, []byte(content))
		if err != nil {
			return gate.Result{}, err
		}
		changes = append(changes, file)
	}
	if r.Tree, err = c.repo.Edit(ctx, r.Tree, changes...); err != nil {
		return gate.Result{}, fmt.Errorf("stage the work for the commit checks: %w", err)
	}
	// The folder has moved already when failed tests make the gate run a second time.
	root := "./" + strings.Repeat("../", strings.Count(c.repo.Prefix, "/"))
	r.Gates = []plan.Gate{{Name: h.name, Command: fmt.Sprintf("cd %s && { [ ! -d %s ] || mv %[2]s .git/; } && sh .git/%[2]s/run", root, folder)}}
	results, err := ask(ctx, r)
	if err != nil {
		return gate.Result{}, err
	} else if len(results) != 1 {
		return gate.Result{}, fmt.Errorf("the commit checks gave %d results", len(results))
	}
	return results[0], nil
}

// excuse returns the verdict that lets work land when the hook cannot judge it. With hopeless set, the hook is not run
// again.
func (c *Checker) excuse(h *hook, why, output string, hopeless bool) Verdict {
	c.hopeless.CompareAndSwap(false, hopeless)
	c.warning.CompareAndSwap(nil, new(fmt.Sprintf("The project's commit checks (%s) %s, so work lands without them: %s", h.name, why, text.OneLine(output, 200))))
	return Verdict{Warning: *c.warning.Load()}
}
