package gate

import (
	"slices"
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
		{"renamed and moved", "green +p::a +p::b", "green +p::c +q::b", "ok lost p::a"},
		{"made into a table", "green +p::a +p::b", "green +p::t +p::t/a +p::t/b", "ok lost p::a p::b"},
		{"no tests yet", "green", "green ?", "ok"},
		{"test deleted", "green +p::a +p::b", "green +p::a", "ok lost p::b"},
		{"row deleted", "green +p::t +p::t/a +p::t/b", "green +p::t +p::t/a", "ok lost p::t/b"},
		{"two tests for one with a subtest", "green +p::a +p::b", "green +p::a +p::a/x", "ok lost p::b"},
		{"skipped and padded", "green +p::a", "green ~p::a +p::b", "ok lost p::a"},
		{"file emptied", "green +p::a", "green +p::WHOLE", "ok lost p::a"},
		{"runner replaced", "green +p::a", "green ?", "ok lost p::a"},
		{"broken", "green +p::a", "red -p::a", ""},
		{"mended", "red -p::a", "green +p::a", "ok mended"},
		{"mended and moved", "red -p::a", "green +q::a", "ok mended"},
		{"opaque gate mended", "red ?", "green ?", "ok"},
		{"opaque gate still red", "red ?", "red +p::a -p::b", ""},
		{"program installed", "cannot_run ?", "green ?", "ok"},
		{"timed out", "red -p::a", "timed_out ?", "lost p::a"},
		{"a file that came to declare tests", "green +p::WHOLE", "green +p::a", "ok"},
		{"program gone", "red -p::a", "cannot_run ?", ""},
		{"failing test swapped", "red -p::a", "green +p::b", "ok lost p::a"},
		{"failing test skipped", "red -p::a -p::b", "red ~p::a -p::b", "lost p::a"},
		{"broken package deleted", "red !p +q::a", "green +q::a +q::b", "ok lost p"},
		{"package without tests mended", "red !pUNTESTED", "green", "ok"},
		{"worked down", "red -p::a -p::b", "red +p::a -p::b", "ok mended"},
		{"no progress", "red -p::a", "red -p::a +p::new", "ok"},
		{"nothing passes", "red -p::a", "red -p::a", ""},
		{"an old broken package", "red !p +q::a", "red !p +q::a", "ok"},
		{"work on a package that stays broken", "red !m/work +q::a", "red !m/work +q::a", ""},
		{"red for no test", "red +p::a", "red +p::a", ""},
		{"one for another", "red -p::a +p::b", "red +p::a -p::b", ""},
		{"a new red test", "red -p::a", "red +p::a -p::new", ""},
		{"a newly broken package", "red -p::a +q::b", "red +p::a !q", ""},
		{"builds now", "red !p !q", "red +p::a -p::b !q", "ok mended"},
		{"builds now, all red", "red !p", "red -p::a", ""},
		{"folder loads now", "red !t/*", "red +t/a.py::a !t/b.py", "ok mended"},
		{"module loads now", "red !t.a", "green +t.a.Class::a", "ok mended"},
		{"next target surfaces", "red !* -p::a", "red !* +p::a -q::b", "ok mended"},
		{"a new red in a target that ran", "red !* -p::a", "red !* +p::a -p::b", ""},
		{"next stub panics", "red !p -p::a", "red !p +p::a -p::b", "ok mended"},
		{"panic hides a green test", "red -p::a +p::b -q::c", "red !p -p::a +q::c", ""},
		{"subtests surface", "red -p::t", "red -p::t +p::t/a -p::t/b", "ok mended"},
	} {
		before, after := result(c.before), result(c.after)
		was, now := Index(before.Tests), Index(after.Tests)
		var got []string
		if Shortfall(before, after, list("work/a.go")) == "" {
			if got = append(got, "ok"); len(now.MendedSince(was)) > 0 {
				got = append(got, "mended")
			}
		}
		if lost := now.LostSince(was); len(lost) > 0 && after.Status != CannotRun {
			got = append(append(got, "lost"), lost...)
		}
		if strings.Join(got, " ") != c.want {
			t.Errorf("%s: got %q, want %q", c.name, got, c.want)
		}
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
		was, now := Index(before.Tests), Index(after.Tests)
		if len(was.MendedSince(was))+len(was.LostSince(was)) > 0 || (Shortfall(before, before, nil) == "") != (before.Status == Green || len(before.Tests.Passed) > 0) {
			t.Fatalf("%+v differs from itself", before.Tests)
		}
		if Shortfall(before, after, nil) == "" && len(now.LostSince(was)) == 0 {
			if after.Tests.Ran() < before.Tests.Ran() || slices.ContainsFunc(after.Tests.Failed, func(name string) bool { return !slices.Contains(before.Tests.Failed, name) }) {
				t.Fatalf("accepted %+v after %+v", after.Tests, before.Tests)
			}
		}
	})
}
