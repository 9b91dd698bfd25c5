package verify

import (
	"bytes"
	"cmp"
	"context"
	"slices"

	"ralph/internal/ecosystem"
	"ralph/internal/experiment"
	"ralph/internal/gate"
	"ralph/internal/git"
	"ralph/internal/plan"
)

// A mixer makes the suites of the experiments, from what the other checks have found.
type mixer struct {
	Candidate
	trees      trees
	trials     *trials
	work       work
	subjects   []*subject
	successors []string

	newChecks []string // files of the work that the suites' commands run as they now are
}

// suites describes to the experiments each command that has judged the work: first those that are read test by test.
func (m *mixer) suites(ctx context.Context) (suites []experiment.Suite, err error) {
	var opaque []experiment.Suite
	for _, g := range distinct(m.Gates, m.Added, m.Required) {
		s := experiment.Suite{Gate: g, Before: m.trials.result(m.Base, g.Command), After: m.trials.result(m.Tree, g.Command)}
		if s.Before.Status == "" && has(m.Required, g) { // measured ahead
			before, err := m.trials.measure(ctx, m.Start, "before", []plan.Gate{g})
			if err != nil {
				return nil, err
			}
			s.Before = before[0]
		}
		earlier := m.upTo(g)
		s.Builds = filter(earlier[:len(earlier)-1], func(other plan.Gate) bool { return !other.Fast })
		if err := m.mix(ctx, &s); err != nil {
			return nil, err
		}
		if s.After.Tests == nil {
			opaque = append(opaque, s)
			continue
		}
		if err := m.sortTests(ctx, &s); err != nil {
			return nil, err
		}
		suites = append(suites, s)
		// A verify command may check something more after its tests.
		if was := s.Before.Tests; has(m.Required, g) && s.Before.Status == gate.Red && was.Ran() > 0 && len(was.Failed)+len(was.Broken) == 0 {
			s.After.Tests, s.Added, s.Edited, s.Grown, s.Rewritten = nil, nil, nil, nil, nil
			opaque = append(opaque, s)
		}
	}
	return append(suites, opaque...), nil
}

// sortTests tells a suite what the work did to each of its tests.
func (m *mixer) sortTests(ctx context.Context, s *experiment.Suite) error {
	was, now := gate.Index(s.Before.Tests), gate.Index(s.After.Tests)
	resultsOf := func(tests []*test) []string {
		return filter(union(was.Passed, was.Failed), func(name string) bool {
			return find(tests, name) != nil && slices.Contains(tests, find(m.work.old, name))
		})
	}
	edited := filter(m.work.old, func(t *test) bool { return t.now == nil || t.now.text != t.text })
	grown := filter(edited, (*test).onlyGrew)
	s.Added = union(now.NewSince(was), now.MendedSince(was))
	s.Edited, s.Grown, s.Rewritten = resultsOf(edited), resultsOf(grown), m.successors

	var files, names []string
	for _, t := range grown {
		files, names = union(files, []string{t.file}), append(names, t.name)
	}
	parts, err := m.trees.splice(ctx, m.Base, m.Tree, files, names)
	if err == nil {
		s.Ungrown, err = m.trees.overlay(ctx, m.Tree, m.Base, nil, parts)
	}
	return err
}

// mix makes a suite's two trees: the old code with the new checks, and the new code with the old.
// A file that the command itself runs is taken for a check: at worst, honest work goes unproved.
func (m *mixer) mix(ctx context.Context, s *experiment.Suite) error {
	newParts, err := gate.AsItWas(m.trees.repo.FS(ctx, m.Tree), m.trees.repo.FS(ctx, m.Base), m.trees.workdir(), s.Gate.Command, m.work.paths)
	if err != nil {
		return err
	}
	newParts = filter(newParts, func(p gate.Part) bool { return p.Role >= gate.Program })
	m.newChecks = append(m.newChecks, pathsOf(filter(newParts, func(p gate.Part) bool { return p.Content == nil }))...)
	var oldParts []gate.Part
	for _, subject := range m.subjects {
		if subject.gate.Command == s.Gate.Command { // such as a script that the work deleted
			oldParts = filter(subject.parts, func(p gate.Part) bool { return p.Role >= gate.Setting })
			newParts = append(wholeFiles(pathsOf(filter(oldParts, func(p gate.Part) bool { return p.Content == nil }))), newParts...)
		}
	}
	s.Extended, s.Reworked = m.work.extended || len(newParts) > 0, m.work.reworked
	oldTests := m.work.tests
	if s.After.Tests == nil {
		// With only an exit status to go by, new files stay, and only what was there is put back.
		oldTests, oldParts, s.Reworked = nil, filter(oldParts, func(p gate.Part) bool { return !m.work.creates(p.Path) }), false
		for _, c := range m.work.changes {
			if isTest := slices.Contains(m.work.tests, c.Path); !c.Old.IsZero() && (isTest || slices.Contains(pathsOf(oldParts), c.Path)) {
				was, is, err := m.trees.readBoth(ctx, c)
				if err != nil {
					return err
				}
				if s.Reworked = s.Reworked || !onlyAdds(was, is) || ecosystem.IsTestData(c.Path); isTest {
					oldTests = append(oldTests, c.Path)
				}
			}
		}
	}
	for _, c := range filter(m.work.changes, func(c git.Change) bool { return m.trees.isInline(c.Path) && !c.Old.IsZero() && !c.New.IsZero() }) {
		was, is, err := m.trees.readBoth(ctx, c)
		if err != nil {
			return err
		}
		oldCode, oldInline := ecosystem.SplitInline(c.Path, was)
		newCode, newInline := ecosystem.SplitInline(c.Path, is)
		if !bytes.Equal(oldInline, newInline) {
			newParts = append(newParts, gate.Part{Path: c.Path, Content: slices.Concat(oldCode, []byte("\n"), newInline)})
			oldParts = append(oldParts, gate.Part{Path: c.Path, Content: slices.Concat(newCode, []byte("\n"), oldInline)})
			s.Extended = true
		}
	}
	var errCode, errTests error
	s.OldCode, errCode = m.trees.overlay(ctx, m.Base, m.Tree, m.work.tests, newParts)
	s.OldTests, errTests = m.trees.overlay(ctx, m.Tree, m.Base, oldTests, oldParts)
	return cmp.Or(errCode, errTests)
}
