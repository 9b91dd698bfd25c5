// Package precommit has a project's own commit checks judge a change: its
// pre-commit hook, or what husky, pre-commit or lefthook would install as one.
//
// The hook travels in the tree that is checked. So any worker can run it, and it
// always runs in a lane, since no checkout holds that tree.
package precommit

import (
	"cmp"
	"context"
	_ "embed"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"

	"ralph/internal/ecosystem"
	"ralph/internal/gate"
	"ralph/internal/gatepool"
	"ralph/internal/git"
	"ralph/internal/lane"
	"ralph/internal/plan"
	"ralph/internal/text"
)

// folder takes the hook to a lane. run.sh names it too.
const folder = lane.HookFolder

//go:embed run.sh
var runScript string

// What hook managers and shells say of a program that is not installed.
var (
	managerLacks = ecosystem.AnyOf("^Executable `\\S+` not found", `Task failed to spawn: .*`, `^.* \[ENOENT\]$`)
	shellLacks   = ecosystem.AnyOf(`^[ \t]*\S+: (?:(?:line )?\d+: )?[\w./@-]+: (?:command )?not found\r?$`)
	failedForIt  = ecosystem.AnyOf(`(?:status|code):? 127\b`)
	notLetters   = text.Pattern(`\PL+`)
)

// A Checker serves one invocation. It is safe for concurrent use.
type Checker struct {
	repo *git.Repo
	pool *gatepool.Pool

	dir      atomic.Pointer[string] // of the hooks
	warning  atomic.Pointer[string] // the first, so that the owner hears it once
	hopeless atomic.Bool
}

// New returns a checker that runs hooks on pool.
func New(repo *git.Repo, pool *gatepool.Pool) *Checker { return &Checker{repo: repo, pool: pool} }

// A Verdict has no Refusal if the hook passed, or there is none.
type Verdict struct {
	Refusal string // the first paragraph is for the owner, the rest for the agent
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
	r, err := c.run(ctx, c.pool.Run, h, gatepool.Request{Item: item, Purpose: "commit checks", Commit: tip, Tree: commit.Tree}, changes)
	if err != nil || r.Status == gate.Green {
		return passed, err
	}
	idle, err := c.run(ctx, c.pool.Measure, h, gatepool.Request{Purpose: "commit checks, nothing staged", Commit: tip, Tree: commit.Tree}, nil)
	if err != nil {
		return Verdict{}, err
	}
	if lacks := lacking(r, changes); lacks != "" {
		return c.excuse(h, "lack a tool", lacks, lacking(idle, nil) != ""), nil
	} else if idle.Status != gate.Green && (idle.Status != gate.Red || failAlike(idle, r)) {
		return c.excuse(h, "fail in a lane even with nothing staged", idle.Summary, idle.Status == gate.TimedOut), nil
	}
	output := r.Output
	if r.Status != gate.Red {
		output = r.Summary
	}
	return Verdict{Refusal: fmt.Sprintf("The project's commit checks (%s) refuse the work.\n\n"+
		"Mend what they report, and make any change that they made. To run them on your files, from the root: git add -A && %s\n\n%s",
		h.name, cmp.Or(h.byHand, h.command), text.Tail(output, 3000))}, nil
}

// lacking returns the words in which a run said that it failed for want of a program, or "".
// A program that the hook goes on without is no excuse, and neither is one that the work calls.
func lacking(r gate.Result, changes []git.Change) string {
	said := shellLacks().FindString(r.Output)
	switch {
	case slices.ContainsFunc(changes, func(c git.Change) bool { return strings.HasPrefix(strings.TrimPrefix(said, "./"), c.Path+":") }):
		return ""
	case r.Status == gate.CannotRun:
		return cmp.Or(said, r.Summary)
	case said != "" && (r.Exit == 127 || failedForIt().MatchString(r.Output) || r.LastLine() == strings.TrimSpace(said)):
		return said
	}
	return managerLacks().FindString(r.Output)
}

// failAlike reports whether two red runs stop at the same check: with no more tests red, or in the same words.
func failAlike(idle, r gate.Result) bool {
	if idle.Tests != nil && r.Tests != nil && gate.Shortfall(idle, r, nil) == "" {
		return true
	}
	return notLetters().ReplaceAllString(idle.LastLine(), "") == notLetters().ReplaceAllString(r.LastLine(), "")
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

// run asks for the hook's result on r.Tree with changes.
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
	r.Gates = []plan.Gate{{Name: h.name, Command: "sh " + strings.Repeat("../", strings.Count(c.repo.Prefix, "/")) + folder + "/run"}}
	results, err := ask(ctx, r)
	if err != nil {
		return gate.Result{}, err
	} else if len(results) != 1 {
		return gate.Result{}, fmt.Errorf("the commit checks gave %d results", len(results))
	}
	return results[0], nil
}

// excuse lets work land that the hook cannot judge. A hopeless hook is not run again.
func (c *Checker) excuse(h *hook, why, output string, hopeless bool) Verdict {
	c.hopeless.CompareAndSwap(false, hopeless)
	c.warning.CompareAndSwap(nil, new(fmt.Sprintf("The project's commit checks (%s) %s, so work lands without them: %s", h.name, why, text.OneLine(output, 200))))
	return Verdict{Warning: *c.warning.Load()}
}
