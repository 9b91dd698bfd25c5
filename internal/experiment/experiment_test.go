package experiment

import (
	"context"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"pgregory.net/rapid"

	"ralph/internal/gate"
	"ralph/internal/gatepool"
	"ralph/internal/git"
	"ralph/internal/git/gittest"
	"ralph/internal/plan"
	"ralph/internal/proptest"
)

func TestMain(m *testing.M) {
	proptest.Init(100)
	gittest.Main(m)
}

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
func changeOf(ctx context.Context, repo *git.Repo, base, work files) *Work {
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
	return must(Read(ctx, c))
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

// labOf returns a lab for a change that edits a file, and adds the script "backup".
func labOf(name string) *lab {
	edited, added := git.Change{Path: name, Old: git.Entry{Mode: git.Regular, ID: "1"}}, git.Change{Path: "backup"}
	return &lab{Work: &Work{Change{Repo: &git.Repo{}, Product: []git.Change{edited, added}}, []*file{newFile(edited, name), newFile(added, "backup")}}}
}

func TestOnlyAnAssertionOrACrashOfTheProductTells(t *testing.T) {
	tree := fstest.MapFS{"a.py": {}, "tests/util.py": {}, "a.js": {}, "a.test.js": {}, "src/b.rs": {Data: []byte("fn f() { assert!(g()); }\n#[test]\nfn t() { assert!(f()); }\n")}}
	const (
		inTest    = "File \"/lane/tests/util.py\", line 6, in t\n"
		inProduct = "File \"/lane/a.py\", line 2, in f\n"
		inLibrary = "File \"/usr/lib/python3.11/subprocess.py\", line 9, in run\n"
	)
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
		{"a.py", inTest + inLibrary + "FileNotFoundError: [Errno 2] No such file or directory: './other'", lack},
		{"a.py", inTest + inProduct + inLibrary + "FileNotFoundError: [Errno 2] No such file or directory: 'settings'", crash},
		{"a.py", inTest + inLibrary + "subprocess.CalledProcessError: Command '['sh', 'backup']' returned non-zero exit status 2.", lack},
		{"a.py", inTest + inLibrary + "subprocess.CalledProcessError: Command '['python3', 'a.py']' returned non-zero exit status 1.", crash},
		{"a.py", inTest + "AssertionError: 127 != 0", lack},
		{"a.py", inTest + inLibrary + "subprocess.TimeoutExpired: Command 'a' timed out after 3 seconds", unknown},
		{"a.py", inTest + "AssertionError: TimeoutError not raised", assertion},
		{"a.py", inTest + inProduct + "AssertionError", crash},
		{"a.py", inTest + inProduct + inTest + "AssertionError", assertion},
		{"a.js", "Error: spawnSync ./other ENOENT\n    at Object.spawnSync (node:internal/child_process:1:2)\n    at /lane/a.test.js:1:2", lack},
		{"a.js", "Error: spawnSync node ETIMEDOUT\n    at /lane/a.test.js:1:2", unknown},
		{"a.js", "AssertionError [ERR_ASSERTION]: false\n    at f (/lane/a.js:1:2)\n    at /lane/a.test.js:1:2", crash},
		{"a.go", "a_test.go:9: fork/exec ./other: no such file or directory", lack},
		{"a.go", "a_test.go:9: open backup: no such file or directory", lack},
		{"a.go", "a_test.go:9: open out/report: no such file or directory", assertion},
		{"a.go", "a_test.go:9: want nil, got context deadline exceeded", unknown},
		{"a.go", "a_test.go:9: timed out waiting for the answer", unknown},
		{"a.go", "a_test.go:9: got <nil>, want context deadline exceeded", assertion},
		{"a.rs", "thread 't' panicked at src/b.rs:1:10:\nassertion failed: g()", crash},
		{"a.rs", "thread 't' panicked at src/b.rs:3:10:\nassertion failed: f()", assertion},
		{"a.rb", "NoMethodError: undefined method `mul'", lack},
		{"a.sh", "sh: 0: cannot open mul.sh: No such file", lack},
	} {
		l := labOf(c.file)
		o := outcome{files: tree, Result: gate.Result{Summary: "Exit status 1.\nFAIL u::t\n    " + strings.ReplaceAll(c.message, "\n", "\n    ") + "\nFAIL u::z\n    AssertionError"}}
		if got := l.fault(o, "u::t"); got != c.want {
			t.Errorf("%q is fault %d, want %d", c.message, got, c.want)
		}
	}
}

func TestAPanicThatIsCutOffTheMessageIsNoAssertion(t *testing.T) {
	l := labOf("a.go")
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
		{body: `m := M{"New York": "NY", "New Jersey": "NJ"}`, test: `F("New York") != "NY" || F("New Jersey") != "NJ"`},
		{body: `m := M{5432: "postgres", 3306: "mysql"}`, test: `F(5432) != "postgres" || F(3306) != "mysql"`},
		{body: `m := M{"New York": "new-york", "Big Ben": "big-ben"}`, test: `F("New York") != "new-york" || F("Big Ben") != "big-ben"`, special: true},
		{body: `m := M{48213: 18, 70431: 15}`, test: `F(48213) != 18 || F(70431) != 15`, special: true},
		{body: "// if testing.Testing() is not for us"},
	} {
		head := "package a\n\n" + c.old + "\n"
		change := changeOf(t.Context(), repo, files{"a.go": head}, files{"a.go": head + "func F() R {\n" + c.body + "\nreturn g()\n}\n", "a_test.go": c.test})
		change.Request = c.request
		if found := must(change.SpecialCases(t.Context())); len(found) > 1 || len(found) == 1 != c.special {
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
		proof := must(c.Run(t.Context(), runner, []Suite{{Gate: plan.Gate{Command: "go test ./..."}, Before: result, After: result, OldCode: c.Base, OldTests: c.Tree}}))
		if runner.spent > max(30*time.Second, want.each) || !slices.Equal(runner.blanked, want.blanked) ||
			len(proof.Unnoticed) != want.unnoticed || !strings.Contains(fmt.Sprint(proof.NotTried), want.left) {
			t.Errorf("with runs of %s: %s spent on %v, and %+v", want.each, runner.spent, runner.blanked, proof)
		}
	}
}
