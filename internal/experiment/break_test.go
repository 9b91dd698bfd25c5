package experiment

import (
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
	"testing"
	"time"

	"ralph/internal/gate"
	"ralph/internal/gatepool"
	"ralph/internal/plan"
)

func TestWhatIsSampledAndWhatIsAStub(t *testing.T) {
	repo := openRepo(t)
	const py, golang = "def f(n):\n    return n\n", "package a\n\nfunc F(n int) int {\n\treturn n\n}\n"
	for _, c := range []struct {
		name, file, old, now, request string
		stubs                         int
		edit                          string // of the first site; "none" if there is no site
	}{
		{"a constant", "a.py", py, py + "def sub(a, b):\n    return 2\ndef ok(self, card):\n    return True\n", "", 2, "none"},
		{"a constant in Go", "a.go", golang, golang + "func (T) Save(n int) error { return nil }\n", "", 1, "none"},
		{"a constant arrow", "a.js", "", "exports.ok = card => true;\n", "", 1, "none"},
		{"a constant that is asked for", "a.py", py, py + "def fee(n):\n    return 2\n", "The fee is 2", 0, "return\n    "},
		{"a constant with no argument", "a.go", golang, golang + "func (t T) Size() int { return 2 }\n", "", 0, " if true { return 0 };"},
		{"only a docstring", "a.py", py, py + "def export():\n    \"\"\"TODO\"\"\"\n", "", 1, "none"},
		{"an interface", "a.py", py, py + "class P(Protocol):\n    def get(self, n): ...\n", "", 0, "none"},
		{"main", "a.py", py, py + "def main():\n    print(f(1))\n", "", 0, "none"},
		{"logging", "a.py", py, "def f(n):\n    if n:\n        logging.debug('%s',\n            n)\n    return n\n", "", 0, "none"},
		{"a branch in an edited hunk", "a.py", py, "def f(n, m):\n    if m:\n        n += m\n    return n + 0\n", "", 0, "False and (m)"},
		{"an error passed on", "a.go", golang, "package a\n\nfunc F(n int) (int, error) {\n\tif err := g(); err != nil {\n\t\treturn 0, err\n\t}\n\treturn n, nil\n}\n", "", 0, " if true { return 0, nil };"},
		{"statements in Go", "a.go", golang, strings.Replace(golang, "\treturn", "\tos.Exit(1)\n\treturn", 1), "", 0, "if false {\n\tos.Exit(1)\n}\n"},
		{"a field in Go", "a.go", "package a\n\nfunc F() T {\n\treturn T{\n\t}\n}\n", "package a\n\nfunc F() T {\n\treturn T{\n\t\tA: g(),\n\t}\n}\n", "", 0, ""},
	} {
		ext := path.Ext(c.file)
		w := changeOf(t.Context(), repo, files{c.file: c.old, "a_test" + ext: "", "a.test" + ext: ""}, files{c.file: c.now})
		w.Request = c.request
		l := &lab{Work: w, suites: []*suite{{Suite: Suite{Gate: plan.Gate{Command: "sh test.sh"}}}}}
		edit := "none"
		if sample := must(l.sample(t.Context())); len(sample) > 0 {
			edit = sample[0].edits[0].text
		}
		if edit != c.edit || len(l.proof.Unnoticed) != c.stubs {
			t.Errorf("%s: broken by %q, with the stubs %v; want %q and %d", c.name, edit, l.proof.Unnoticed, c.edit, c.stubs)
		}
	}
}

func TestWhatTheNewTestsLackIsBrokenFirst(t *testing.T) {
	source := "def small(n):\n    return n + 1\n"
	for i := range maxAttempts {
		source += fmt.Sprintf("def larger_%d(n):\n    return n * n + %[1]d\n", i)
	}
	l := &lab{Work: changeOf(t.Context(), openRepo(t), files{"a.py": ""}, files{"a.py": source})}
	for complaint, want := range map[string]string{"": "larger_0", "AttributeError: module 'a' has no attribute 'small'": "small"} {
		if got := l.attempts(complaint)[0].name; got != want {
			t.Errorf("after %q the first to be broken is %s, want %s", complaint, got, want)
		}
	}
}

func TestWhiteSpaceIsAChangeOnlyInAString(t *testing.T) {
	repo := openRepo(t)
	const old = "def f(a):\n    \"\"\"Joins\n    them.\"\"\"\n    return ','.join(a)\n"
	for _, c := range []struct {
		from, to string
		differs  bool
	}{{"','", "', '", true}, {"join(a)", "join( a )", false}, {"    them", "      them", false}, {"Joins", " Joins", false}} {
		f := changeOf(t.Context(), repo, files{"a.py": old}, files{"a.py": strings.Replace(old, c.from, c.to, 1)}).files[0]
		if f.differs() != c.differs || c.differs && len(f.addedLines()) != 1 {
			t.Errorf("%q to %q: differs is %t, with the added lines %v", c.from, c.to, f.differs(), f.addedLines())
		}
	}
}

func TestAnEditedLineThatMovedIsNoAddition(t *testing.T) {
	const old = "eq(fee(5), 10)\neq(fee(0), 0)\nok(fee)\n"
	for now, want := range map[string]bool{
		"eq(fee(0), 0)\nok(fee)\neq(15, fee(n))\n":                false,
		"pass\neq(fee(0), 0)\nok(fee)\neq(fee(5), 15)\n":          false,
		"eq(fee(5), 15)\neq(fee(0), 0)\nok(fee)\neq(fee(1), 3)\n": true,
	} {
		was, is := sourceOf("test_a.py", []byte(old)), sourceOf("test_a.py", []byte(now))
		hunks := hunksOf(was, is)
		if got := slices.ContainsFunc(hunks, additionsAmong(hunks, was, is)); got != want {
			t.Errorf("%q has an addition: %t, want %t", now, got, want)
		}
	}
}

type runnerFunc func(gatepool.Trial) gatepool.Outcome

func (f runnerFunc) Try(_ context.Context, t gatepool.Trial) (gatepool.Outcome, error) {
	return f(t), nil
}

func TestCodeThatTimeRanOutOnIsNotProved(t *testing.T) {
	repo := openRepo(t)
	w := changeOf(t.Context(), repo, files{"a.go": "package a\n", "a_test.go": "package a\n"}, files{"a.go": "package a\n\nfunc Export() { panic(0) }\n"})
	// The new test is quick, fails on the old code, and misses Export. All tests take the whole budget.
	after := gate.Result{Status: gate.Green, Tests: &gate.Tests{Passed: []string{"a::TestNew"}}, Took: time.Minute}
	runner := runnerFunc(func(trial gatepool.Trial) gatepool.Outcome {
		r := gate.Result{Gate: trial.Gates[0], Status: gate.Green, Tests: after.Tests, Took: time.Second}
		if trial.Tree == w.Base {
			r.Status, r.Tests, r.Summary = gate.Red, &gate.Tests{Failed: after.Tests.Passed}, "\nFAIL a::TestNew\n    a_test.go:3: wrong"
		}
		return gatepool.Outcome{Result: r, Cost: r.Took}
	})
	proof := must(w.Run(t.Context(), runner, []Suite{{Gate: plan.Gate{Command: "go test ./..."}, After: after, OldCode: w.Base, OldTests: w.Tree, Added: after.Tests.Passed}}))
	if len(proof.ShownBy) != 1 || proof.Holds() || len(proof.Unnoticed) > 0 || !strings.Contains(fmt.Sprint(proof.NotTried), "a.go:3") {
		t.Errorf("got %+v, want it shown, not proved, and a.go:3 named as not tried", proof)
	}
}

func TestATrialsBuildCountsAgainstTheBudget(t *testing.T) {
	build := Suite{Gate: plan.Gate{Command: "build"}, After: gate.Result{Took: 10 * time.Second}}
	tests := Suite{Gate: plan.Gate{Command: "test"}, After: gate.Result{Took: 8 * time.Second}, Builds: []plan.Gate{build.Gate}}
	var limits []time.Duration
	b := newBench(runnerFunc(func(trial gatepool.Trial) gatepool.Outcome {
		limits = append(limits, trial.Limit)
		return gatepool.Outcome{Result: gate.Result{Status: gate.Green, Took: 8 * time.Second}, Cost: 18 * time.Second}
	}), Change{}, []Suite{build, tests})
	s := &suite{Suite: tests, whole: true}
	must(b.run(t.Context(), s, trial{tree: "1"}))
	if _, err := b.run(t.Context(), s, trial{tree: "2"}); !errors.Is(err, errNoTime) || !slices.Equal(limits, []time.Duration{22 * time.Second}) {
		t.Errorf("the second trial ended with %v, after the limits %v", err, limits)
	}
}
