package experiment

import (
	"context"
	"errors"
	"path"
	"slices"
	"strings"

	"ralph/internal/ecosystem"
	"ralph/internal/gate"
	"ralph/internal/plan"
	"ralph/internal/text"
)

const (
	maxAttempts = 10 // mutants tried, to find one that shows the change
	maxSample   = 6  // sites broken, to find what no test notices
)

// showByBreaking looks for proof among the tests that could not run on the old code, if there is none yet.
// One of them shows the change if an assertion of it fails when the changed code is broken.
func (l *lab) showByBreaking(ctx context.Context) error {
	for _, s := range l.suites {
		if len(l.proof.ShownBy) > 0 || len(s.witnesses) == 0 {
			continue
		}
		for _, m := range l.attempts(s.complaint) {
			witnesses := s.witnesses
			if m.kind == changedFunction { // what an old test asserts of an old function shows nothing new
				witnesses = text.Within(witnesses, s.Added)
			}
			if len(witnesses) == 0 {
				continue
			}
			t, o, err := l.tryMutants(ctx, s, s.concerned, m)
			if err != nil {
				return err
			}
			if telling := l.failing(o, witnesses, assertion); len(telling) > 0 {
				if shown, err := l.confirm(ctx, s, t, telling, telling); shown || err != nil {
					return err
				}
			}
		}
	}
	return nil
}

// attempts returns the mutants to show the change with. Those in a function that the tests' complaint
// of the old code names come first. The kinds take turns, so that no one of them uses up the attempts.
func (l *lab) attempts(complaint string) []mutant {
	words := identifier().FindAllString(complaint, -1)
	var named, others []site
	for _, s := range l.sites() {
		if slices.Contains(words, s.name) {
			named = append(named, s)
		} else {
			others = append(others, s)
		}
	}
	var rounds [maxAttempts][]mutant
	taken := map[kind]int{}
	for _, s := range slices.Concat(named, others) {
		if !s.file.isCode && s.file.syntax != nil || isProse(s.file.name) || s.kind == newBranch {
			continue
		}
		for i, e := range s.edits {
			if round := taken[s.kind] + 2*i; round < len(rounds) {
				rounds[round] = append(rounds[round], mutant{s, e})
			}
		}
		taken[s.kind]++
	}
	all := slices.Concat(rounds[:]...)
	return all[:min(len(all), maxAttempts)]
}

var identifier = text.Pattern(`[\w$]+`)

func isProse(file string) bool {
	return ecosystem.Names{".md", ".rst", ".adoc"}.Match(path.Ext(file)) || ecosystem.InFolder("_/"+file, ecosystem.Names{".*", "docs"})
}

// tryMutants runs tests, or all if there are none, on the change's tree with mutants in it.
func (l *lab) tryMutants(ctx context.Context, s *suite, tests []string, mutants ...mutant) (trial, outcome, error) {
	tree, err := l.plant(ctx, mutants...)
	if err != nil {
		return trial{}, outcome{}, err
	}
	t := trial{tree: tree, broken: true}
	if len(tests) > 0 {
		t.tests = tests
	}
	o, err := l.try(ctx, s, t)
	return t, o, err
}

// findUnnoticed breaks a sample of the changed code. It lists each site at which the tests
// miss one of its edits, and notice none of those that there is time for.
func (l *lab) findUnnoticed(ctx context.Context) error {
	sample, err := l.sample(ctx)
	if err != nil {
		return err
	}
	// The change's own tests are the quickest, and the likeliest to notice.
	var open []site
	for i, s := range sample {
		v, err := l.notice(ctx, true, mutant{s, s.edits[0]})
		if err != nil {
			l.leaveOpen(slices.Concat(open, sample[i:])...)
			return err
		} else if v != noticed {
			open = append(open, s)
		}
	}
	survived := map[string]bool{}
	for way := 0; len(open) > 0 && err == nil; way++ {
		var mutants []mutant
		for _, s := range open {
			mutants = append(mutants, mutant{s, s.edits[way]})
		}
		var verdicts []verdict
		verdicts, err = l.noticeEach(ctx, mutants)
		if err != nil && !errors.Is(err, errNoTime) {
			return err
		}
		open = nil
		for i, m := range mutants {
			if verdicts[i] == missed {
				survived[m.String()] = true
			}
			switch {
			case verdicts[i] == noticed:
			case way+1 < len(m.edits) && err == nil:
				open = append(open, m.site)
			case survived[m.String()]:
				l.proof.Unnoticed = append(l.proof.Unnoticed, m.String())
			case err != nil:
				l.leaveOpen(m.site)
			default:
				l.skipf("%s: the tests do not build or load when it is broken", m)
			}
		}
	}
	return err
}

// leaveOpen records sites that time ran out on. Old tests may notice them, so they get no correction, but neither is the change proved.
func (l *lab) leaveOpen(sites ...site) {
	l.proof.Unfinished = true
	for _, s := range sites {
		l.skipf("%s: no test was seen to notice it in the time, so the change is not proved", s)
	}
}

// noticeEach returns a verdict of all tests for each mutant; after an error the remaining ones are unclear.
// It first plants all mutants at once: if the tests miss that, no other run is needed.
func (l *lab) noticeEach(ctx context.Context, mutants []mutant) ([]verdict, error) {
	together, err := l.notice(ctx, false, mutants...)
	if err != nil || together == missed || len(mutants) == 1 {
		return slices.Repeat([]verdict{together}, len(mutants)), err
	}
	verdicts := slices.Repeat([]verdict{unclear}, len(mutants))
	for i, m := range mutants {
		verdicts[i], err = l.notice(ctx, false, m)
		if err != nil {
			return verdicts, err
		}
	}
	// Guards that are noticed together but not alone back each other up, so each is tested.
	if together == noticed && !slices.Contains(verdicts, noticed) {
		for i, m := range mutants {
			if m.kind == insertion || m.kind == newBranch {
				verdicts[i] = noticed
			}
		}
	}
	return verdicts, nil
}

// A verdict is what tests made of broken code.
type verdict int

const (
	missed  verdict = iota
	unclear         // the tests did not build, load or end
	noticed
)

// notice runs the suites on mutants: all of their tests, or only those that the change concerns.
func (l *lab) notice(ctx context.Context, onlyConcerned bool, mutants ...mutant) (v verdict, err error) {
	for _, s := range l.suites {
		var tests []string
		if onlyConcerned {
			if len(s.concerned) == 0 {
				continue
			}
			tests = s.concerned
		}
		_, o, err := l.tryMutants(ctx, s, tests, mutants...)
		switch {
		case err != nil:
			return unclear, err
		case o.Status == gate.TimedOut, len(o.failed) > 0: // a test that never ends has failed too
			return noticed, nil
		case !o.answered, o.Status == gate.Red && len(o.absent) > 0:
			return unclear, nil
		}
	}
	return missed, nil
}

// sample returns the sites that tests are expected to notice, and are not yet known to. It lists stubs, which need no run.
func (l *lab) sample(ctx context.Context) (sample []site, err error) {
	sites, hunks := l.sites(), 0
	for _, f := range l.files {
		if !isProse(f.name) {
			hunks += max(1, len(f.hunks))
		}
	}
	tested := map[string]bool{} // by extension
	for _, s := range sites {
		ext := path.Ext(s.file.name)
		if !s.file.isCode || !slices.Contains([]kind{newFunction, insertion, newBranch, changedFunction}, s.kind) || l.awaited(s) {
			continue
		}
		if _, known := tested[ext]; !known {
			tested[ext], err = l.hasTests(ctx, s.file)
			if err != nil {
				return nil, err
			} else if tested[ext] && s.file.syntax == nil {
				l.skipf("functions in %s files cannot be blanked, so only added lines were taken out", ext)
			}
		}
		// What is known of new lines is known of the function that they are in.
		known := slices.ContainsFunc(sample, func(in site) bool { return in.file == s.file && s.span.Holds(in.span.From) })
		switch {
		case !tested[ext]:
		case s.stub:
			l.proof.Unnoticed = append(l.proof.Unnoticed, s.String())
		case s.name != "main" && !known:
			sample = append(sample, s)
		}
	}
	if len(sample) == 1 && hunks == 1 && len(l.proof.ShownBy) > 0 && sample[0].kind != newFunction && sample[0].kind != newBranch {
		return nil, nil // the proof was the undoing of that hunk
	}
	if len(sample) > maxSample {
		l.skipf("%s left out of the sample", text.Plural(len(sample)-maxSample, "smaller change"))
	}
	return sample[:min(len(sample), maxSample)], nil
}

// hasTests reports whether a suite runs tests of a file's language.
func (l *lab) hasTests(ctx context.Context, f *file) (bool, error) {
	for _, s := range l.suites {
		missing, err := gate.Uncovered(l.Repo.FS(ctx, l.Tree), l.Repo.Prefix, []plan.Gate{s.Gate}, []string{f.Path})
		if err != nil {
			return false, err
		} else if len(missing) > 0 {
			continue
		}
		files, err := l.sourcesLike(ctx, l.Tree, f.Path)
		inline := s.byTest() && f.syntax != nil && f.syntax.InlineTests != nil
		if err != nil || inline || slices.ContainsFunc(files, func(name string) bool { return ecosystem.IsTest(l.fromWorkdir(name)) }) {
			return err == nil, err
		}
	}
	return false, nil
}

// awaited reports whether a test that is still red names a new function: that is a stub, which lets other tests build.
func (l *lab) awaited(s site) bool {
	fold := strings.NewReplacer("_", "", " ", "")
	return s.kind == newFunction && s.name != "" && slices.ContainsFunc(l.suites, func(in *suite) bool {
		return in.byTest() && slices.ContainsFunc(in.After.Tests.Failed, func(test string) bool {
			message, _ := in.After.Message(test)
			return strings.Contains(strings.ToLower(fold.Replace(Title(test)+message)), strings.ToLower(fold.Replace(s.name)))
		})
	})
}
