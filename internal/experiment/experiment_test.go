package experiment

import (
	"context"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"ralph/internal/gate"
	"ralph/internal/gatepool"
	"ralph/internal/git"
	"ralph/internal/git/gittest"
	"ralph/internal/plan"
)

func TestMain(m *testing.M) { gittest.Main(m) }

type files map[string]string

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func openRepo(t *testing.T) *git.Repo {
	repo := must(git.Open(t.Context(), gittest.New(t).Dir))
	t.Cleanup(func() { _ = repo.Close() })
	return repo
}

// changeOf lays work over base. Files with "test" in their names are not product.
func changeOf(ctx context.Context, repo *git.Repo, base, work files) Change {
	lay := func(tree git.ID, content files) git.ID {
		var changes []git.Change
		for name, text := range content {
			changes = append(changes, git.Change{Path: name, New: git.Entry{Mode: git.Regular, ID: must(repo.WriteBlob(ctx, []byte(text)))}})
		}
		return must(repo.Edit(ctx, tree, changes...))
	}
	c := Change{Repo: repo, Base: lay("", base)}
	c.Tree = lay(c.Base, work)
	c.Product = slices.DeleteFunc(must(repo.Diff(ctx, c.Base, c.Tree)), func(c git.Change) bool { return strings.Contains(c.Path, "test") })
	return c
}

func TestUndoingEveryHunkGivesTheOldLines(t *testing.T) {
	text := rapid.Map(rapid.SliceOfN(rapid.SampledFrom([]string{"a\n", "b\n", "c\n", "d\n", "e\n", "f\n", "g\n", "\n", "// note\n"}), 0, 40), func(lines []string) []byte {
		return []byte(strings.Join(lines, ""))
	})
	rapid.Check(t, func(t *rapid.T) {
		old, now := sourceOf("a.go", text.Draw(t, "old")), sourceOf("a.go", text.Draw(t, "now"))
		undone := now.plain
		for _, h := range slices.Backward(hunksOf(old, now)) {
			undone = slices.Concat(undone[:h.now.From], old.plain[h.old.From:h.old.To], undone[h.now.To:])
		}
		if squeeze(undone) != squeeze(old.plain) {
			t.Fatalf("got %q, want %q", undone, old.plain)
		}
	})
}

func TestOnlyAnAssertionOrACrashOfTheProductTells(t *testing.T) {
	for _, c := range []struct {
		file, message string
		want          fault
	}{
		{"a.go", "a_test.go:9: got 4, want 5", assertion},
		{"a.go", "panic: runtime error: index out of range [recovered]", crash},
		{"a.go", "panic: test timed out after 10m0s", unknown},
		{"a.py", "E   assert 4 == 5\n\ntest_a.py:4: AssertionError", assertion},
		{"a.py", "E   KeyError: 'x'\n\nsrc/a.py:4: KeyError", crash},
		{"a.py", "E   AttributeError: module 'a' has no attribute 'mul'\n\ntests/test_a.py:4: AttributeError", lack},
		{"a.py", "E   AttributeError: 'NoneType' object has no attribute 'x'\n\na.py:4: AttributeError", crash},
		{"a.py", "E   TypeError: f() got an unexpected keyword argument 'x'\n\na.py:4: TypeError", lack},
		{"a.js", "TypeError: calc.mul is not a function\n    at Context.<anonymous> (test/a.js:3:8)", lack},
		{"a.js", "TypeError: Cannot read properties of null\n    at add (a.js:3:8)\n    at test/a.js:3:8", crash},
		{"a.js", "Error: expect(received).toBe(expected)\n    at a.test.js:3:8", assertion},
		{"a.js", "Error: Timeout of 2000ms exceeded.", unknown},
		{"a.rs", "thread 'adds' panicked at src/a.rs:9:5:\nassertion `left == right` failed", assertion},
		{"a.rs", "thread 'adds' panicked at src/a.rs:2:5:\nattempt to add with overflow", crash},
		{"a.rb", "NoMethodError: undefined method `mul'", lack},
		{"a.sh", "sh: 0: cannot open mul.sh: No such file", lack},
	} {
		l := lab{files: []*file{newFile(git.Change{Path: c.file}, c.file)}}
		o := outcome{Result: gate.Result{Summary: "Exit status 1.\nFAIL u::t\n    " + strings.ReplaceAll(c.message, "\n", "\n    ") + "\nFAIL u::z\n    AssertionError"}}
		if got := l.fault(o, "u::t"); got != c.want {
			t.Errorf("%q is fault %d, want %d", c.message, got, c.want)
		}
	}
}

func TestAPanicThatIsCutOffTheMessageIsNoAssertion(t *testing.T) {
	l := lab{files: []*file{newFile(git.Change{}, "a.go")}}
	o := outcome{Result: gate.Result{Summary: "Exit status 1.\nFAIL u::t\n    a_test.go:9: a line of the log", Tests: &gate.Tests{Broken: []string{"u"}}}}
	if got := l.fault(o, "u::t"); got != crash {
		t.Errorf("fault %d, want a crash", got)
	}
}

func TestSpecialCasesAreToldFromOrdinaryConstants(t *testing.T) {
	repo := openRepo(t)
	for _, c := range []struct {
		body, test, old, request string
		special                  bool
	}{
		{body: `if s == "Hello, World" { return "hello-world" }`, test: `{"Hello, World", "hello-world"},`, special: true},
		{body: "if a == 12 && b == 30 {\nreturn 42\n}", test: "if F(12, 30) != 42 {", special: true},
		{body: "if n == 10 { return 55 }", test: "if F(10) != 55 {", special: true},
		{body: `if s == "MCMXCIV" { return 1994 }`, test: `{"MCMXCIV", 1994},`, special: true},
		{body: "switch s {\ncase \"a b c d\":\nreturn 4\n}", test: `if F("a b c d") != 4 {`, special: true},
		{body: "if testing.Testing() { return 1 }", special: true},
		{body: `if s == "Hello, World" { return "hi" }`, test: `F("Hello, World") != "hi"`, request: `Greet "Hello, World"`},
		{body: `if s == "Hello, World" { return "hi" }`, test: `F("Hello, World") != "hi"`, old: `const greeting = "Hello, World"`},
		{body: `if s == "Hello, World" { return "hi" }`, test: `F("other") != "hi"`},
		{body: `if n < 0 { return errors.New("must not be negative") }`, test: `F(-1).Error() != "must not be negative"`},
		{body: "if n == 0 { return 1 }", test: "F(0) != 1"},
		{body: "if month == 2 { return 28 }", test: "F(2) != 28"},
		{body: `if code == 404 { return "Not Found" }`, test: `F(404) != "Not Found"`},
		{body: `if s == "utf-8" || s == "latin1" { return 1 }`, test: `F("utf-8") != 1`},
		{body: `m := M{"New York": "NY", "New Jersey": "NJ"}`, test: `F("New York") != "NY"`},
		{body: "// if testing.Testing() is not for us"},
	} {
		head := "package a\n\n" + c.old + "\n"
		change := changeOf(t.Context(), repo, files{"a.go": head}, files{"a.go": head + "func F() R {\n" + c.body + "\nreturn g()\n}\n", "a_test.go": c.test})
		if found := must(SpecialCases(t.Context(), change, c.request)); len(found) > 0 != c.special {
			t.Errorf("%s, tested by %s: found %v", c.body, c.test, found)
		}
	}
}

// slowTests notices no broken function, and takes its time.
type slowTests struct {
	each, spent time.Duration
	repo        *git.Repo
	blanked     []int // in each trial
}

func (s *slowTests) Try(ctx context.Context, t gatepool.Trial) (gatepool.Outcome, error) {
	s.blanked = append(s.blanked, strings.Count(string(must(fs.ReadFile(s.repo.FS(ctx, t.Tree), "a.go"))), "if true"))
	r := gate.Result{Gate: t.Gates[0], Status: gate.Green, Tests: &gate.Tests{Passed: []string{"a::TestOld"}}, Took: s.each}
	if s.each > t.Limit {
		r.Status, r.Tests, r.Took = gate.TimedOut, nil, t.Limit
	}
	s.spent += r.Took
	return gatepool.Outcome{Result: r, Cost: r.Took}, nil
}

func TestExperimentsKeepToTheirBudgetAndSayWhatDidNotFit(t *testing.T) {
	repo, source := openRepo(t), "package a\n"
	for i := range maxSample + 1 {
		source += fmt.Sprintf("\nfunc F%d(n int) int { return n + %[1]d }\n", i)
	}
	c := changeOf(t.Context(), repo, files{"a.go": "package a\n", "a_test.go": "package a\n"}, files{"a.go": source})
	for _, want := range []struct {
		each      time.Duration
		blanked   []int
		unnoticed int
		left      string
	}{
		{time.Second, []int{maxSample, maxSample}, maxSample, "1 smaller change left out"},
		{20 * time.Second, []int{maxSample}, maxSample, "did not fit in 30s"},
		{time.Minute, []int{maxSample}, maxSample, "did not fit in 1m0s"},
	} {
		runner := &slowTests{each: want.each, repo: repo}
		result := gate.Result{Status: gate.Green, Tests: &gate.Tests{Passed: []string{"a::TestOld"}}, Took: want.each}
		proof := must(Run(t.Context(), runner, c, []Suite{{Gate: plan.Gate{Command: "go test ./..."}, Before: result, After: result, OldCode: c.Base, OldTests: c.Tree}}))
		if runner.spent > max(MinBudget, want.each) || !slices.Equal(runner.blanked, want.blanked) ||
			len(proof.Unnoticed) != want.unnoticed || !strings.Contains(fmt.Sprint(proof.NotTried), want.left) {
			t.Errorf("with runs of %s: %s spent on %v, and %+v", want.each, runner.spent, runner.blanked, proof)
		}
	}
}
