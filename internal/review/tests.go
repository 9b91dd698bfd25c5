package review

import (
	"bytes"
	"context"
	"errors"
	"io/fs"
	"slices"
	"strings"
	"unicode"

	"ralph/internal/ecosystem"
	"ralph/internal/evidence"
	"ralph/internal/gate"
	"ralph/internal/gatepool"
	"ralph/internal/git"
	"ralph/internal/journal"
	"ralph/internal/plan"
	"ralph/internal/text"
	"ralph/internal/verify"
	"ralph/internal/workflow"
)

// A trial is the tests that a checker left, as far as they fail.
type trial struct {
	journal.Owed
	output string
}

// try runs the tests that the checker added to the tree of look. It returns nil unless one fails
// that did not before. Tests that only fail to build count if the checker rejected the work.
func (c Closing) try(ctx context.Context, look Look, o Opinion) (*trial, error) {
	repo := c.Verifier.Repo
	changes, err := repo.Diff(ctx, look.Tree, o.Tree)
	changes = slices.DeleteFunc(changes, func(ch git.Change) bool {
		return ch.New.IsZero() || !ecosystem.IsTest(strings.TrimPrefix(ch.Path, repo.Prefix))
	})
	if err != nil || len(changes) == 0 {
		return nil, err
	}
	report, err := c.Verifier.Rules(ctx, changes, look.Permissions)
	if broken, objects := report.Objection(); err != nil {
		return nil, err
	} else if objects {
		return nil, c.Log.Warnf(ctx, "The checker's tests were left out. %s", text.Brief(broken.Reason))
	}
	tree, err := repo.Edit(ctx, look.Tree, changes...)
	if err != nil {
		return nil, err
	}
	request := gatepool.Request{Purpose: "checker's tests", Commit: c.Log.Head().Tip, Tree: look.Tree, Gates: plan.Slow(look.Gates)}
	before, err := c.Verifier.Runner.Measure(ctx, request)
	if err != nil {
		return nil, err
	}
	request.Tree = tree
	after, err := c.Verifier.Runner.Measure(ctx, request)
	for i, r := range after[:min(len(before), len(after))] {
		was, now := gate.Index(before[i].Tests), gate.Index(r.Tests)
		failing := text.Without(now.Failed, was.Failed)
		if len(failing) == 0 && !o.Approved {
			failing = text.Without(now.Broken, was.Broken)
		}
		whole := before[i].Status == gate.Green && (r.Tests == nil || !o.Approved)
		if r.Status == gate.Red && (len(failing) > 0 || whole) {
			kept := evidence.Retained{Tree: tree, Paths: git.Paths(changes), Command: r.Gate.Command, Tests: failing, Red: len(failing) > 0, Unmet: true}
			return &trial{journal.Owed{Base: look.Tree, Retained: kept}, r.Summary}, err
		}
	}
	return nil, err
}

// share takes out of the trial, and returns, the files that some findings name or that hold
// a failing test which they name. It returns nil if there is none.
func (t *trial) share(ctx context.Context, repo *git.Repo, findings []string) (*journal.Owed, error) {
	said, part := strings.Join(findings, "\n"), t.Owed
	part.Paths, part.Tests = nil, nil
	for _, file := range t.Paths {
		tests, err := testsIn(ctx, repo, t.Tree, file, t.Tests)
		if err != nil {
			return nil, err
		}
		named := strings.Contains(said, file) || slices.ContainsFunc(tests, func(name string) bool { return strings.Contains(said, gate.Bare(name)) })
		if named && len(tests) > 0 {
			part.Paths, part.Tests = append(part.Paths, file), append(part.Tests, tests...)
		}
	}
	if len(part.Paths) == 0 {
		return nil, nil
	}
	t.Tests, t.Paths = text.Without(t.Tests, part.Tests), text.Without(t.Paths, part.Paths)
	if len(t.Tests) == 0 { // the rest are helpers and data
		part.Paths, t.Paths = append(part.Paths, t.Paths...), nil
	}
	return &part, nil
}

// testsIn returns those of the tests whose names a file holds.
func testsIn(ctx context.Context, repo *git.Repo, tree git.ID, file string, tests []string) ([]string, error) {
	entry, err := repo.Lookup(ctx, tree, file)
	if err != nil || entry.IsZero() {
		return nil, err
	}
	content, err := repo.Read(ctx, entry.ID)
	return slices.DeleteFunc(slices.Clone(tests), func(name string) bool { return !bytes.Contains(content, []byte(gate.Bare(name))) }), err
}

// Lay returns tree with the owed tests in it.
func Lay(ctx context.Context, repo *git.Repo, tree git.ID, owed *journal.Owed) (git.ID, error) {
	if owed == nil {
		return tree, nil
	}
	changes, err := repo.Diff(ctx, owed.Base, owed.Tree)
	if err != nil {
		return "", err
	}
	changes = slices.DeleteFunc(changes, func(c git.Change) bool { return !slices.Contains(owed.Paths, c.Path) })
	theirs, err := repo.Edit(ctx, owed.Base, changes...)
	if err != nil {
		return "", err
	}
	merged, conflicts, err := repo.Merge(ctx, owed.Base, tree, theirs)
	if err != nil || len(conflicts) == 0 {
		return merged, err
	}
	return repo.Edit(ctx, tree, changes...)
}

// Require has a candidate pass the owed tests as they were written, and lets it hold their files.
func Require(c *verify.Candidate, p *verify.Permissions, owed *journal.Owed) {
	if owed == nil {
		return
	}
	if c.Retained = append(slices.Clip(c.Retained), owed.Retained); len(p.Scope) > 0 {
		p.Scope = slices.Concat(p.Scope, owed.Paths)
	}
}

// Kept passes a tree that still has each line of the owed tests, formatting aside. Any other goes to the owner.
func Kept(ctx context.Context, repo *git.Repo, tree git.ID, owed *journal.Owed) (workflow.Verdict, error) {
	if owed == nil {
		return workflow.Passed, nil
	}
	var changed []string
	for _, file := range owed.Paths {
		var versions [3]string
		for i, in := range []git.ID{owed.Base, owed.Tree, tree} {
			content, err := fs.ReadFile(repo.FS(ctx, in), file)
			if err != nil && !errors.Is(err, fs.ErrNotExist) {
				return workflow.Verdict{}, err
			}
			versions[i] = string(content)
		}
		before, now := squeeze(versions[0]), squeeze(versions[2])
		if slices.ContainsFunc(strings.Split(versions[1], "\n"), func(line string) bool {
			line = squeeze(line)
			return !strings.Contains(now, line) && !strings.Contains(before, line)
		}) {
			changed = append(changed, file)
		}
	}
	if len(changed) == 0 {
		return workflow.Passed, nil
	}
	return workflow.Verdictf(workflow.Escalate, "The work changes or removes the tests that the checker wrote to show a fault, in %s.\n\n"+
		"Put them back as they were, and make them pass; `git show %s:FILE` has each. If you think that one is wrong, say why, and promise again: the owner will decide.", text.Few(changed, 5), owed.Tree), nil
}

// squeeze returns code without what a formatter may change.
func squeeze(code string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsSpace(r) || strings.ContainsRune(`"',;()`, r) {
			return -1
		}
		return r
	}, code)
}
