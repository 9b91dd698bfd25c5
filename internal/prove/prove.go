// Package prove grades commits that no run made. It asks the verifier of each what a run
// would have asked, with the commit's parent as the tip and its message as the item.
package prove

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"ralph/internal/config"
	"ralph/internal/evidence"
	"ralph/internal/gate"
	"ralph/internal/gatepool"
	"ralph/internal/git"
	"ralph/internal/integrate"
	"ralph/internal/journal"
	"ralph/internal/plan"
	"ralph/internal/usage"
	"ralph/internal/verify"
	"ralph/internal/worker"
)

// A Grade is what the verifier made of a commit.
type Grade struct {
	Commit   git.Commit
	Evidence journal.Evidence
	Proof    evidence.Proof
	Changed  evidence.Changed
	Held     string // why a run would not have landed it, or ""
}

// Run grades each commit of a range, oldest first. One revision stands for that commit alone,
// and "" for what the branch has over the default branch, or else its last commit.
func Run(ctx context.Context, repo *git.Repo, revRange string, s config.Settings, report func(Grade) error) (err error) {
	commits, err := commitsOf(ctx, repo, revRange)
	if err != nil {
		return err
	}
	local, err := worker.NewLocal(ctx, worker.Options{Repo: repo, Access: s.Access()})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, local.Close()) }()
	pool := gatepool.New(gatepool.Options{Repo: repo, Gates: local, Setup: s.Setup, JUnit: s.JUnit, Timeout: s.GateTimeout, Recorder: gatepool.Unrecorded{}})
	g := grader{repo, s, &verify.Verifier{Repo: repo, Runner: pool, Secrets: local.Secrets}}
	for _, c := range commits {
		grade, err := g.grade(ctx, c)
		if err != nil {
			return fmt.Errorf("grade %s: %w", c.ID.Short(), err)
		}
		if err := report(grade); err != nil {
			return err
		}
	}
	return nil
}

// commitsOf returns the commits of a range as Run reads it, or a usage error if there is none.
func commitsOf(ctx context.Context, repo *git.Repo, revRange string) (commits []git.Commit, err error) {
	if revRange == "" {
		if revRange, err = repo.BranchRange(ctx); err != nil {
			return nil, err
		}
	}
	asked := revRange
	if !strings.Contains(revRange, "..") && !strings.HasSuffix(revRange, "^!") {
		revRange += "^!"
	}
	if commits, err = repo.Log(ctx, revRange); err != nil {
		return nil, usage.Errorf("%s names no commits: %w", asked, err)
	} else if len(commits) == 0 {
		return nil, usage.Errorf("there is no commit in %s: name a range, as in `ralph prove main..topic`", asked)
	}
	return commits, nil
}

type grader struct {
	repo     *git.Repo
	settings config.Settings
	verifier *verify.Verifier
}

func (g grader) grade(ctx context.Context, commit git.Commit) (Grade, error) {
	c, err := g.candidate(ctx, commit)
	if err != nil {
		return Grade{}, err
	}
	grade := Grade{Commit: commit, Evidence: journal.Unchecked}
	report, err := g.verifier.Verify(ctx, c, verify.Permissions{Request: commit.Message})
	if err != nil {
		return Grade{}, err
	}
	grade.Proof, grade.Changed = report.Proof, report.Changed
	if objection, objects := report.Objection(); objects {
		grade.Held = objection.Reason
		return grade, nil
	}
	if len(c.Gates)+len(c.Added)+len(c.Required) > 0 {
		grade.Evidence, err = g.verifier.Grade(ctx, c, report)
	}
	return grade, err
}

// candidate returns a commit as work on its first parent. The gates are those of the settings,
// else those that it records, else those that are detected in the parent or first appear with it.
func (g grader) candidate(ctx context.Context, commit git.Commit) (c verify.Candidate, err error) {
	c = verify.Candidate{Purpose: "candidate", Commit: commit.ID, Tree: commit.Tree, Prove: true, Advised: true}
	if len(commit.Parents) > 0 {
		parent, err := g.repo.ReadCommit(ctx, commit.Parents[0])
		if err != nil {
			return c, fmt.Errorf("read its parent, which a shallow clone may lack: %w", err)
		}
		c.Commit, c.Base = parent.ID, parent.Tree
	} else if c.Base, err = g.repo.Edit(ctx, ""); err != nil {
		return c, err
	}
	if c.Changes, err = g.repo.Diff(ctx, c.Base, c.Tree); err != nil {
		return c, err
	}
	c.Required = recorded(commit, integrate.VerifyTrailer)
	var declared bool
	if c.Gates, declared = g.settings.DeclaredGates(&plan.Plan{}); !declared {
		c.Gates = recorded(commit, integrate.GateTrailer)
	}
	if c.Guessed = !declared && len(c.Gates) == 0; c.Guessed {
		var errNow error
		c.Gates, err = g.detect(ctx, c.Base)
		c.Added, errNow = g.detect(ctx, c.Tree)
		if err = errors.Join(err, errNow); len(c.Gates) > 0 {
			c.Added = nil
		}
	}
	if len(commit.Parents) == 0 {
		c.Gates, c.Added = nil, slices.Concat(c.Gates, c.Added)
	}
	return c, err
}

func (g grader) detect(ctx context.Context, tree git.ID) ([]plan.Gate, error) {
	found, err := gate.DetectWith(g.repo.FS(ctx, tree), g.repo.Prefix, g.settings.Installed(filepath.Join(g.repo.Root, g.repo.Prefix)))
	return found.Gates, err
}

// recorded returns the commands that a commit has under a trailer, as gates.
func recorded(c git.Commit, trailer string) (gates []plan.Gate) {
	for _, command := range c.Trailers(trailer) {
		gates = append(gates, plan.Gate{Name: command, Command: command})
	}
	return gates
}
