package verify

import (
	"context"
	"slices"

	"ralph/internal/ecosystem"
	"ralph/internal/gate"
	"ralph/internal/plan"
)

// A subject is a gate that the work may have weakened, with its results without the work and with it.
type subject struct {
	gate          plan.Gate
	before, after gate.Result
	was, now      gate.Suite
	parts         []gate.Part // its files that the work changed
	deferred      bool        // a slow gate or another item's verify, which this item need not pass
	// atStart says that before is of Start, from which other items may have taken tests since.
	atStart bool
}

// survey reads the work, and finds the subjects. It runs only those gates on Base
// and on the candidate that the work may have weakened.
func (x *verification) survey(ctx context.Context) (err error) {
	var paths []string
	for _, c := range x.Changes {
		paths = append(paths, c.Path)
	}
	if x.work, err = x.trees.readWork(ctx, x.Base, x.Tree, paths); err != nil {
		return err
	}
	parts := map[string][]gate.Part{}
	for _, g := range distinct(x.Gates, x.Required, x.Deferred, x.Awaited) {
		if parts[g.Command], err = gate.AsItWas(x.Repo.FS(ctx, x.Base), x.Repo.FS(ctx, x.Tree), x.trees.workdir(), g.Command, x.work.paths); err != nil {
			return err
		}
		if !has(x.Gates, g) && !slices.ContainsFunc(parts[g.Command], func(p gate.Part) bool { return p.Role >= gate.Setting || x.isGate(g) }) {
			delete(parts, g.Command)
		}
	}
	for _, g := range distinct(x.Gates) {
		x.addSubjects(subject{gate: g, before: x.trials.result(x.Base, g.Command)}, parts[g.Command])
	}

	from, required := x.Start, distinct(x.Gates, x.Required)[len(distinct(x.Gates)):]
	if x.work.editsTests || slices.ContainsFunc(required, func(g plan.Gate) bool { return len(parts[g.Command]) > 0 }) {
		from = x.Base
	} else if len(x.work.tests) == 0 {
		required = nil
	}
	before, err := x.trials.measure(ctx, from, "before", required)
	if err != nil {
		return err
	}
	for _, r := range before {
		x.addSubjects(subject{gate: r.Gate, before: r, atStart: from != x.Base}, parts[r.Gate.Command])
	}

	active, takesTests := distinct(x.Gates, x.Added, x.Required), len(x.work.unseenLosses(x.subjects)) > 0 || len(x.work.overrules) > 0
	deferred := filter(distinct(active, x.Deferred, x.Awaited)[len(active):], func(g plan.Gate) bool { return takesTests || len(parts[g.Command]) > 0 })
	if len(deferred) == 0 {
		return nil
	}
	if before, err = x.trials.measure(ctx, x.Base, "before", slices.Concat(x.Gates, deferred)); err != nil {
		return err
	}
	if _, err = x.trials.measure(ctx, x.Tree, "deferred", distinct(x.Gates, x.Added, deferred)); err != nil {
		return err
	}
	for _, r := range before[len(x.Gates):] {
		x.addSubjects(subject{gate: r.Gate, before: r, deferred: true}, parts[r.Gate.Command])
	}
	return nil
}

// isGate tells the project's gates from verify commands and checks, which often run the product itself.
func (x *verification) isGate(g plan.Gate) bool {
	return has(x.Gates, g) || has(x.Deferred, g)
}

// addSubjects adds a gate with its changed parts. If some of them may be product,
// whose old version would hide a break, it adds the gate both with and without those.
func (x *verification) addSubjects(s subject, parts []gate.Part) {
	s.after = x.trials.result(x.Tree, s.gate.Command)
	s.was, s.now = gate.Index(s.before.Tests), gate.Index(s.after.Tests)
	parts = filter(parts, func(p gate.Part) bool { return x.counts(&s, p) })
	for _, file := range x.work.overrules {
		parts = append(parts, gate.Part{Path: file, Role: gate.Setting})
	}
	sure := filter(parts, func(p gate.Part) bool {
		return p.Role >= gate.Setting || s.before.Tests != nil && p.Role == gate.Program
	})
	if len(sure) < len(parts) {
		narrow := s
		narrow.parts = sure
		x.subjects = append(x.subjects, &narrow)
	}
	s.parts = parts
	x.subjects = append(x.subjects, &s)
}

// counts reports whether a file that the gate's command leads to is a part of the gate, and not product. The gate's results settle doubtful cases.
func (x *verification) counts(s *subject, p gate.Part) bool {
	switch {
	case p.Role <= gate.Program && !x.isGate(s.gate), p.Role == gate.Operand && !green(s.before):
		return false
	case p.Role == gate.Setting && !green(s.before) && s.after.Tests != nil && len(s.was.Failed)+len(s.was.Broken) == 0:
		return false // it was red for want of tests, and these settings may be what runs them
	case p.Role != gate.Setting && x.trees.isTest(p.Path) && ecosystem.SyntaxOf(p.Path) != nil:
		// A file of tests that is run as a script is judged test by test, where that can be done.
		declares := slices.ContainsFunc(x.work.old, func(t *test) bool { return t.file == p.Path })
		return s.before.Tests == nil && (!declares || p.Named && x.isGate(s.gate))
	}
	return true
}

// pending reports whether a subject is deferred and not green. Weakening such a gate hides nothing yet.
func (s *subject) pending() bool {
	return s.deferred && !green(s.after) && (s.after.Status == gate.Red || !green(s.before))
}
