package gate

import (
	"strings"
	"testing"

	"pgregory.net/rapid"
)

// result reads "green +passed -failed ~skipped !broken"; a "?" means not readable.
func result(spec string) Result {
	words := strings.Fields(spec)
	r := Result{Status: Status(words[0]), Tests: &Tests{}}
	lists := map[byte]*[]string{'+': &r.Tests.Passed, '-': &r.Tests.Failed, '~': &r.Tests.Skipped, '!': &r.Tests.Broken}
	for _, word := range words[1:] {
		if word == "?" {
			return Result{Status: r.Status}
		}
		*lists[word[0]] = append(*lists[word[0]], strings.NewReplacer("WHOLE", wholeFile, "UNTESTED", untested).Replace(word[1:]))
	}
	return r
}

func TestCompare(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ name, before, after, want string }{
		{"more tests", "green +p::a", "green +p::a +p::b", "ok"},
		{"renamed and moved", "green +p::a +p::b", "green +p::c +q::b", "ok"},
		{"made into a table", "green +p::a +p::b", "green +p::t +p::t/a +p::t/b", "ok"},
		{"no tests yet", "green", "green ?", "ok"},
		{"test deleted", "green +p::a +p::b", "green +p::a", "ok weakened"},
		{"row deleted", "green +p::t +p::t/a +p::t/b", "green +p::t +p::t/a", "ok weakened"},
		{"two tests for one with a subtest", "green +p::a +p::b", "green +p::a +p::a/x", "ok weakened"},
		{"skipped and padded", "green +p::a", "green ~p::a +p::b", "ok weakened"},
		{"file emptied", "green +p::a", "green +p::WHOLE", "ok weakened"},
		{"runner replaced", "green +p::a", "green ?", "ok weakened"},
		{"broken", "green +p::a", "red -p::a", ""},
		{"mended", "red -p::a", "green +p::a", "ok proved"},
		{"mended and moved", "red -p::a", "green +q::a", "ok proved"},
		{"opaque gate mended", "red ?", "green ?", "ok proved"},
		{"opaque gate still red", "red ?", "red +p::a -p::b", ""},
		{"program installed", "cannot_run ?", "green ?", "ok"},
		{"program gone", "red -p::a", "cannot_run ?", ""},
		{"failing test swapped", "red -p::a", "green +p::b", "ok weakened"},
		{"failing test skipped", "red -p::a -p::b", "red ~p::a -p::b", "weakened"},
		{"broken package deleted", "red !p +q::a", "green +q::a +q::b", "ok weakened"},
		{"package without tests mended", "red !pUNTESTED", "green", "ok proved"},
		{"worked down", "red -p::a -p::b", "red +p::a -p::b", "ok proved"},
		{"no progress", "red -p::a", "red -p::a +p::new", ""},
		{"one for another", "red -p::a +p::b", "red +p::a -p::b", ""},
		{"a new red test", "red -p::a", "red +p::a -p::new", ""},
		{"a newly broken package", "red -p::a +q::b", "red +p::a !q", ""},
		{"builds now", "red !p !q", "red +p::a -p::b !q", "ok proved"},
		{"builds now, all red", "red !p", "red -p::a", ""},
		{"folder loads now", "red !t/*", "red +t/a.py::a !t/b.py", "ok proved"},
		{"module loads now", "red !t.a", "green +t.a.Class::a", "ok proved"},
		{"next target surfaces", "red !* -p::a", "red !* +p::a -q::b", "ok proved"},
		{"a new red in a target that ran", "red !* -p::a", "red !* +p::a -p::b", ""},
		{"next stub panics", "red !p -p::a", "red !p +p::a -p::b", "ok proved"},
		{"panic hides a green test", "red -p::a +p::b -q::c", "red !p -p::a +q::c", ""},
		{"subtests surface", "red -p::t", "red -p::t +p::t/a -p::t/b", "ok proved"},
	} {
		before := result(c.before)
		comparison := Compare(&before, result(c.after))
		var got []string
		for i, is := range []bool{comparison.Acceptable, comparison.Proved, comparison.Weakened != ""} {
			if is {
				got = append(got, []string{"ok", "proved", "weakened"}[i])
			}
		}
		if strings.Join(got, " ") != c.want || comparison.Acceptable == (comparison.Reason != "") {
			t.Errorf("%s: got %+v, want %q", c.name, comparison, c.want)
		}
	}
	if !Compare(nil, result("green")).Acceptable || Compare(nil, result("red +p::a -p::b")).Acceptable {
		t.Error("with nothing before, green is acceptable and red is not")
	}
}

func TestAcceptedChangesNeverLoseGround(t *testing.T) {
	t.Parallel()
	names := list("p::a", "p::b", "p::c", "q::d", "q::e")
	draw := func(t *rapid.T) Result {
		spec := ""
		for _, name := range names {
			if sign := rapid.SampledFrom(list("+", "+", "-", "~", "")).Draw(t, name); sign != "" {
				spec += " " + sign + name
			}
		}
		if strings.Contains(spec, "-") {
			return result("red" + spec)
		}
		return result("green" + spec)
	}
	rapid.Check(t, func(t *rapid.T) {
		before, after := draw(t), draw(t)
		if same := Compare(&before, before); same.Proved || same.Weakened != "" || same.Acceptable != (before.Status == Green) {
			t.Fatalf("against itself: %+v", same)
		}
		if c := Compare(&before, after); c.Acceptable && c.Weakened == "" {
			if after.Tests.Ran() < before.Tests.Ran() || len(after.Tests.Failed) > max(0, len(before.Tests.Failed)-1) {
				t.Fatalf("accepted %+v after %+v", after.Tests, before.Tests)
			}
		}
	})
}
