package verify

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"ralph/internal/ecosystem"
	"ralph/internal/evidence"
	"ralph/internal/gate"
	"ralph/internal/git"
	"ralph/internal/plan"
)

// retain records an old version of some tests or of a gate, by default that of Base, which later work must pass too.
func (x *verification) retain(r evidence.Retained) {
	r.Tree = cmp.Or(r.Tree, x.Base)
	if len(r.Paths) > 0 && !slices.ContainsFunc(x.retains, func(other evidence.Retained) bool {
		return other.Command == r.Command && slices.Equal(other.Paths, r.Paths) && slices.Equal(other.Tests, r.Tests)
	}) {
		x.retains = append(x.retains, r)
	}
}

// A hearing is one retained version, as it judges this candidate.
type hearing struct {
	evidence.Retained
	gate     plan.Gate
	due      []string // of Tests, those that must pass now
	own      bool     // this very work retains it
	released bool     // it need not judge later work
}

// checkRetained runs what earlier items took from the tests and gates, so that one item cannot weaken a check for the next.
func (x *verification) checkRetained(ctx context.Context) (Check, error) {
	var all, due []*hearing
	for i, r := range slices.Concat(x.Retained, x.retains) {
		h := &hearing{Retained: r, own: i >= len(x.Retained)}
		if !h.own {
			// A change that the plan permits sets the new standard for its file.
			h.Paths = filter(r.Paths, func(file string) bool { return !slices.Contains(x.work.paths, file) || !x.allows(h, file) })
		}
		if all = append(all, h); len(h.Paths) > 0 && x.isDue(h) {
			due = append(due, h)
		}
	}
	for _, h := range slices.Backward(due) {
		if c, err := x.hear(ctx, packFor(h, due), h); err != nil || c.Outcome != Pass {
			return c, err
		}
	}
	for _, h := range all {
		if len(h.Paths) > 0 && !h.released {
			x.report.Retained = append(x.report.Retained, h.Retained)
		}
	}
	return pass, nil
}

// allows reports whether the item may change one of h's files.
func (x *verification) allows(h *hearing, file string) bool {
	if x.trees.isTest(file) && (h.Tests != nil || ecosystem.SyntaxOf(file) != nil) || x.trees.isInline(file) && h.Tests != nil {
		return x.allowed.tests(file)
	}
	return x.allowed.part(file)
}

// isDue reports whether h judges this candidate, and sets its gate and due tests. It does not if
// its gate is not run for this item, or fails in the same way as it now is; h is then marked Unmet.
func (x *verification) isDue(h *hearing) bool {
	active := distinct(x.Gates, x.Added, x.Required)
	if i := slices.IndexFunc(active, func(g plan.Gate) bool { return g.Command == h.Command }); i >= 0 {
		current := x.trials.result(x.Tree, h.Command)
		now := gate.Index(current.Tests)
		h.gate, h.due = active[i], filter(h.Tests, func(name string) bool { return !now.Fails(name, gate.Suite{}) })
		if len(h.due) > 0 && !h.own || h.Tests == nil && green(current) {
			return true
		}
	}
	h.Unmet = h.Unmet || !h.own
	return false
}

// packFor returns the hearings to lay over the candidate along with h: those of tests if h is
// of tests, else those of whole gates. They are ordered so that a file which several hold is as h has it,
// or else as the oldest does. All that agree then share one run, and an old gate meets the old tests.
func packFor(h *hearing, due []*hearing) []*hearing {
	pack := filter(due, func(other *hearing) bool {
		return other != h && !other.released && (other.Tests == nil) == (h.Tests == nil)
	})
	slices.Reverse(pack)
	return append(pack, h)
}

// hear runs h on the candidate, with its pack laid over it, and objects to any failure that nothing excuses.
func (x *verification) hear(ctx context.Context, pack []*hearing, h *hearing) (Check, error) {
	if !slices.ContainsFunc(pack, func(member *hearing) bool { return !member.own }) {
		return pass, nil // an earlier check has run just this
	}
	r, failing, err := x.try(ctx, x.Tree, pack, h)
	if err != nil {
		return Check{}, err
	}
	open, err := x.unexcused(ctx, h, r, failing)
	if err != nil {
		return Check{}, err
	} else if len(open) == 0 && len(failing) > 0 {
		h.settle(failing, true)
		return pass, nil
	}
	stays := func(name string) bool { return slices.Contains(open, name) || !slices.Contains(failing, name) }
	h.Tests, h.due = filter(h.Tests, stays), filter(h.due, stays)
	if len(open) > 0 && conclusive(r) && !slices.Contains(gate.Index(r.Tests).Failed, open[0]) {
		if passed, err := x.tryUpdated(ctx, pack, h); err != nil {
			return Check{}, err
		} else if passed {
			open = nil
		}
	}
	if len(open) > 0 {
		return x.excuse(ctx, pack, h, r, open)
	}
	h.settle(h.due, h.Red)
	return pass, nil
}

// settle notes that h has nothing against this candidate, and releases the tests named if asked to.
func (h *hearing) settle(names []string, release bool) {
	h.Unmet = h.Unmet && len(h.due) < len(h.Tests)
	if release {
		h.Tests = filter(h.Tests, func(name string) bool { return !slices.Contains(names, name) })
		h.released = len(h.Tests) == 0
	}
}

// try lays a pack over a tree and runs h's gate. failing names h's due tests that do not pass, or its command if h is a whole gate.
func (x *verification) try(ctx context.Context, tree git.ID, pack []*hearing, h *hearing) (r gate.Result, failing []string, err error) {
	var gates []plan.Gate
	for _, member := range pack {
		gates = append(gates, member.gate)
		parts, err := gate.AsItWas(x.Repo.FS(ctx, member.Tree), x.Repo.FS(ctx, tree), x.trees.workdir(), member.Command, member.Paths)
		inline, errInline := x.trees.splice(ctx, member.Tree, tree, filter(member.Paths, x.trees.isInline), member.Tests)
		if err = cmp.Or(err, errInline); err == nil {
			tree, err = x.trees.overlay(ctx, tree, member.Tree, filter(member.Paths, x.trees.isTest), slices.Concat(inline, parts))
		}
		if err != nil {
			return r, nil, fmt.Errorf("restore retained files: %w", err)
		}
	}
	if r, err = x.trials.control(ctx, tree, x.upTo(h.gate, gates...)); h.Tests == nil && !green(r) {
		return r, []string{h.Command}, err
	}
	then := gate.Index(r.Tests)
	return r, filter(h.due, func(name string) bool { return !then.Passes(name, gate.Suite{}) }), err
}

// tryUpdated reports whether h passes once honest work on other tests is allowed for: with the
// retained tests put into their files as those now are, and for a whole gate without the test
// files that it may be unable to run. If so, those files are retained instead.
func (x *verification) tryUpdated(ctx context.Context, pack []*hearing, h *hearing) (bool, error) {
	tree, err := x.withoutNewTests(ctx, pack, h)
	if err != nil {
		return false, err
	}
	updated := make([]*hearing, len(pack))
	for i, member := range pack {
		copied := *member
		updated[i] = &copied
		// Another item may have bent the helpers of a red test, so only this work's files are taken.
		files := filter(member.Paths, func(file string) bool {
			return !member.own && x.trees.isTest(file) && (!member.Red || slices.Contains(x.work.tests, file))
		})
		spliced, err := x.trees.splice(ctx, member.Tree, x.Tree, files, member.Tests)
		if err == nil {
			copied.Tree, err = x.trees.overlay(ctx, member.Tree, member.Tree, nil, spliced)
		}
		if err != nil {
			return false, err
		}
	}
	if _, failing, err := x.try(ctx, tree, updated, h); err != nil || len(failing) > 0 {
		return false, err
	}
	for i, member := range pack {
		member.Tree = updated[i].Tree
	}
	return true, nil
}

// withoutNewTests returns the candidate without the test files that a retained gate has never been seen to pass.
func (x *verification) withoutNewTests(ctx context.Context, pack []*hearing, h *hearing) (git.ID, error) {
	if h.Tests != nil {
		return x.Tree, nil
	}
	since := x.Base
	if r, _, err := x.try(ctx, x.Base, pack, h); err != nil {
		return "", err
	} else if r.Status == gate.Red {
		since = h.Tree
	}
	changes, err := x.Repo.Diff(ctx, since, x.Tree)
	if err != nil {
		return "", fmt.Errorf("list the tests that are new: %w", err)
	}
	var files []string
	for _, c := range changes {
		if c.Old.IsZero() && ecosystem.NamedAsTest(c.Path) {
			files = append(files, c.Path)
		}
	}
	return x.trees.overlay(ctx, x.Tree, since, files, nil)
}

// excuse objects to the failing tests of h, but for those that fail on Base too: the work did not break
// them, so they are released. Where the pack may be the cause, it hears h again alone.
func (x *verification) excuse(ctx context.Context, pack []*hearing, h *hearing, r gate.Result, failing []string) (Check, error) {
	open := failing
	if conclusive(r) && len(pack) > 1 && h.Tests != nil {
		return x.hear(ctx, []*hearing{h}, h)
	}
	if conclusive(r) && !h.Unmet {
		before, failed, err := x.try(ctx, x.Base, pack, h)
		switch {
		case err != nil:
			return Check{}, err
		case conclusive(before) && len(failed) > 0 && len(pack) > 1:
			return x.hear(ctx, []*hearing{h}, h)
		}
		open = filter(open, func(name string) bool { return !loss{name: name, unseen: h.Tests == nil}.failsIn(before) })
	}
	switch files := gate.Some(h.Paths); {
	case len(open) == 0:
		h.settle(failing, true)
		return pass, nil
	case h.Tests == nil:
		return object(r, Approval, "`%s` passes only because an earlier item changed %s. As that gate was before, it %s.", h.Command, files, fails(r)), nil
	case h.Red:
		return object(r, Approval, "%s went from red to green only because an earlier item changed %s. With the tests as they were, `%s` %s.",
			gate.Some(open), files, h.Command, fails(r)), nil
	default:
		return object(r, Approval, "`%s` passes only because an earlier item changed %s. These tests that it ran before no longer pass: %s.",
			h.Command, files, gate.Some(open)), nil
	}
}

// unexcused returns those of failing that the item neither allows, nor asks to remove, nor edits under a new name.
func (x *verification) unexcused(ctx context.Context, h *hearing, r gate.Result, failing []string) (open []string, err error) {
	if len(filter(h.Paths, func(file string) bool { return x.allows(h, file) })) == len(h.Paths) || h.Tests != nil && slices.Contains(x.Allow, plan.AllowTests) {
		return nil, nil
	} else if h.Tests == nil || len(failing) == 0 || !conclusive(r) {
		return failing, nil
	}
	w, err := x.trees.readWork(ctx, h.Tree, x.Tree, h.Paths)
	if err != nil {
		return nil, err
	}
	missing := missingNames(r.Summary + "\n" + r.Output)
	for _, name := range failing {
		l := loss{name: name, test: find(w.old, name)}
		if !h.Red && l.failsIn(r) && x.work.editsSuccessor(l.test) {
			continue
		} else if asked, err := x.removals.excuse(ctx, l, w.old, r, missing); err != nil {
			return nil, err
		} else if !asked && (l.test == nil || !x.allowed.path(l.test.file)) {
			open = append(open, name)
		}
	}
	return open, nil
}
