package experiment

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"slices"

	"ralph/internal/ecosystem"
	"ralph/internal/git"
	"ralph/internal/text"
)

// showByAdditions looks for proof among the tests that fail on the old code but had an expectation edited, as a
// table does that both gains rows and changes one. With the edited lines left out, such a test must
// pass on both codes; with the added lines put in, it must then pass on the new code alone.
func (l *lab) showByAdditions(ctx context.Context) error {
	for _, s := range l.suites {
		if len(l.proof.ShownBy) > 0 || len(s.bent) == 0 {
			continue
		}
		kept, extended, err := l.withoutEdits(ctx)
		if err != nil || slices.Equal(kept, extended) {
			return err
		}
		if err := l.tryAdditions(ctx, s, kept, extended); err != nil {
			return err
		}
	}
	return nil
}

// tryAdditions makes those four runs, with the two versions of the test files that withoutEdits returns.
func (l *lab) tryAdditions(ctx context.Context, s *suite, kept, extended []git.Change) error {
	tests := s.bent
	var t trial
	var o outcome
	for _, step := range []struct {
		code  git.ID
		files []git.Change
	}{{l.Tree, extended}, {l.Tree, kept}, {s.OldCode, kept}, {s.OldCode, extended}} {
		if t.tree != "" { // each step but the last must pass
			if tests = text.Within(tests, o.passed); len(tests) == 0 {
				return nil
			}
		}
		tree, err := l.Repo.Edit(ctx, step.code, step.files...)
		if err != nil {
			return fmt.Errorf("make a tree without the edited lines of the tests: %w", err)
		}
		t = trial{tree: tree, tests: s.concerned}
		r, err := l.bench.run(ctx, s, t)
		if err != nil {
			return err
		}
		o = l.read(ctx, s, t, r)
	}
	if telling := l.failing(o, tests, crash); len(telling) > 0 {
		_, err := l.confirm(ctx, s, t, telling, telling)
		return err
	}
	return nil
}

// withoutEdits returns the changed files of tests with only the lines that the work kept, and with those that it added too.
func (l *lab) withoutEdits(ctx context.Context) (kept, extended []git.Change, err error) {
	for _, c := range l.Tests {
		was, wasText, errWas := l.readText(ctx, c.Old)
		is, isText, errIs := l.readText(ctx, c.New)
		if err := cmp.Or(errWas, errIs); err != nil {
			return nil, nil, fmt.Errorf("read %s: %w", c.Path, err)
		}
		if c.Old.IsZero() || c.New.IsZero() || !wasText || !isText || ecosystem.SyntaxOf(c.Path) == nil {
			// A whole file is an addition only if it is new.
			kept = append(kept, git.Change{Path: c.Path, New: c.Old})
			if !c.Old.IsZero() {
				extended = append(extended, kept[len(kept)-1])
			}
			continue
		}
		old, now := sourceOf(c.Path, was), sourceOf(c.Path, is)
		less, more := is, is
		hunks := hunksOf(old, now)
		isAddition := additionsAmong(hunks, old, now)
		for _, h := range slices.Backward(hunks) {
			if isImport().Match(now.code[h.now.From:h.now.To]) {
				continue
			}
			less = slices.Concat(less[:h.now.From], less[h.now.To:])
			if !isAddition(h) {
				more = slices.Concat(more[:h.now.From], more[h.now.To:])
			}
		}
		lessID, errLess := l.Repo.WriteBlob(ctx, less)
		moreID, errMore := l.Repo.WriteBlob(ctx, more)
		if err := cmp.Or(errLess, errMore); err != nil {
			return nil, nil, fmt.Errorf("write %s: %w", c.Path, err)
		}
		kept = append(kept, git.Change{Path: c.Path, New: git.Entry{Mode: c.New.Mode, ID: lessID}})
		extended = append(extended, git.Change{Path: c.Path, New: git.Entry{Mode: c.New.Mode, ID: moreID}})
	}
	return kept, extended, nil
}

var (
	isImport = text.Pattern(`^\s*(import|from|use)\b|= require\(`)
	// question matches what a line of a test asks: a call with plain values, or a row up to its last value.
	question = text.Pattern(`(\w+\((?:(?:` + literal + `),? *)+\))|^\s*([({\[].*,)[^,]+[)}\]],?\s*$`)
)

// additionsAmong returns a test for whether a hunk only adds. An edited line that has also moved looks
// like an addition, so none may ask what a lost line asked, and none counts if lines went with nothing in their place.
func additionsAmong(hunks []hunk, old, now source) func(hunk) bool {
	remaining, dropped := squeezedLines(now.plain), false
	var lost []string
	for _, h := range hunks {
		for line := range bytes.Lines(old.plain[h.old.From:h.old.To]) {
			if word().Match(line) && !isImport().Match(line) && (h.now.From == h.now.To || !remaining[squeeze(line)]) {
				lost, dropped = append(lost, questionsIn(line)...), dropped || h.now.From == h.now.To && !remaining[squeeze(line)]
			}
		}
	}
	return func(h hunk) bool {
		return h.inserts() && !dropped && len(text.Within(questionsIn(now.plain[h.now.From:h.now.To]), lost)) == 0
	}
}

// questionsIn returns the matches of question, without white space.
func questionsIn(lines []byte) (questions []string) {
	for line := range bytes.Lines(lines) {
		for _, m := range question().FindAllSubmatch(line, -1) {
			questions = append(questions, squeeze(m[1])+squeeze(m[2]))
		}
	}
	return questions
}
