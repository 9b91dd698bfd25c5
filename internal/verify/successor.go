package verify

import (
	"slices"
	"strings"

	"ralph/internal/gate"
	"ralph/internal/text"
)

var (
	literal = text.Pattern(`"[^"]*"|'[^']*'|\b\d[\w.]*`)
	token   = text.Pattern(`\w+|\S`)
	// expectedValue is the last of a call's several arguments, if that is a plain value or a list of them.
	expectedValue = text.Pattern(`,(?:"[^"]*"|'[^']*'|[-\w.]+|\[[^\[\]]*\]),?\)$`)
	// rowInputs is a row's label up to its last value, which is taken for the expected one.
	rowInputs = text.Pattern(`^(.*\w.*?[-\s,=])-*[^-\s,=]+$`)
)

// freshResults are the tests that pass now, and were not there before. Each can stand in for one that is lost.
type freshResults []string

// take returns the first that fits, or "", and uses it up.
func (f freshResults) take(fits func(name string) bool) (name string) {
	if i := slices.IndexFunc(f, func(name string) bool { return name != "" && fits(name) }); i >= 0 {
		name, f[i] = f[i], ""
	}
	return name
}

// takeTwin reports whether a green test was only renamed or moved, and is seen to run as it now is.
func (f freshResults) takeTwin(l loss) bool {
	t := l.test
	return !l.red && !l.unseen && t != nil && t.now != nil && t.now.text == t.text && !t.emptied &&
		f.take(func(name string) bool { return t.now.fit(name) > 0 && t.now.row(name) == t.row(l.name) }) != ""
}

// successor returns the passing test that is evidently a lost green one under a
// new name, or "". r is the run in which the lost test failed on the new code.
func (x *verification) successor(l loss, fresh freshResults, r gate.Result) string {
	t := l.test
	switch {
	case l.red || t != nil && t.emptied:
		return ""
	case t == nil:
		_, row, isRow := strings.Cut(l.name, "[")
		return fresh.take(func(name string) bool {
			other, sameTable := strings.CutPrefix(name, strings.TrimSuffix(l.name, row))
			return isRow && sameTable && sameRow(row, other)
		})
	}
	heirs := x.work.added
	if t.now != nil {
		heirs = []*test{t.now}
	}
	for _, n := range heirs {
		if !n.succeeds(t) && !n.followsRename(t, r) || n.skips > t.skips {
			continue
		} else if l.unseen && n != t.now && n.file == t.file {
			return n.name
		} else if name := fresh.take(func(name string) bool { return n.fit(name) > 0 && sameRow(t.row(l.name), n.row(name)) }); name != "" {
			return name
		}
	}
	return ""
}

// listSuccessor has the report say what became of a lost test.
func (x *verification) listSuccessor(l loss, successor string) {
	_, title := gate.Split(successor)
	x.successors = append(x.successors, successor)
	for i, name := range x.report.Changed.Tests {
		if name == l.name || l.unseen && name == l.test.file+"::"+l.name {
			x.report.Changed.Tests[i] += " (no longer passes; rewritten as " + title + ")"
		}
	}
}

// editsSuccessor reports whether the work edits the test that took the place of a retained one.
func (w work) editsSuccessor(retained *test) bool {
	return retained != nil && slices.ContainsFunc(w.old, func(t *test) bool {
		return t.name != retained.name && t.succeeds(retained) && !t.mayBeLost() && t.now.text != t.text
	})
}

// succeeds reports whether t is old but for what it expects: it calls the same
// functions and no others, with the same arguments, and keeps half of the values or more.
func (t *test) succeeds(old *test) bool {
	values, has := literal().FindAllString(old.text, -1), literal().FindAllString(t.text, -1)
	dropped := filter(values, func(value string) bool { return !slices.Contains(has, value) })
	return (t.asserts || !old.asserts) && !t.cutShort && len(old.inputs) > 0 && old.callsAllOf(t) && len(dropped) <= max(1, len(values)/2) &&
		len(text.Without(old.questions(), t.questions())) == 0
}

// questions returns the calls of a test with their arguments. A test with no assertion of its
// own checks through a helper, so there the last of several arguments is left out as the expected value.
func (t *test) questions() []string {
	if t.asserts {
		return t.inputs
	}
	var questions []string
	for _, input := range t.inputs {
		questions = append(questions, expectedValue().ReplaceAllString(input, ""))
	}
	return questions
}

// followsRename reports whether t is old with another name for what the old tests lack in the run r.
// A name may live on with another type, so that includes a function that the compiler complains of.
func (t *test) followsRename(old *test, r gate.Result) bool {
	said := r.Summary + "\n" + r.Output
	if t.equalsBut(old, missingNames(said)) {
		return true
	} else if !buildFailure().MatchString(said) {
		return false
	}
	words := token().FindAllString(said, -1)
	return slices.ContainsFunc(old.calls, func(call string) bool {
		name := lastName(call)
		return slices.Contains(words, name) && t.equalsBut(old, []string{name})
	})
}

// equalsBut reports whether t has the text of old, but for the tokens that hold one of the renamed names.
func (t *test) equalsBut(old *test, renamed []string) bool {
	return len(renamed) > 0 && slices.EqualFunc(token().FindAllString(old.text, -1), token().FindAllString(t.text, -1), func(was, is string) bool {
		return was == is || slices.ContainsFunc(renamed, func(name string) bool { return hasWords(was, name) })
	})
}

// row returns what a result's name says beyond the test's own: the label of a subtest or of a table's row.
func (t *test) row(result string) string {
	_, title := gate.Split(result)
	at := strings.LastIndex(title, t.name)
	if at < 0 {
		return title
	} else if t.computed {
		return title[strings.LastIndexByte(title[:at], '/')+1:at] + " " + title[at+len(t.name):]
	}
	return title[at+len(t.name):]
}

// sameRow reports whether two labels differ at most in the last of several values.
func sameRow(old, now string) bool {
	m := rowInputs().FindStringSubmatch(old)
	return old == now || m != nil && strings.HasPrefix(now, m[1])
}
