package verify

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"ralph/internal/evidence"
	"ralph/internal/gate"
	"ralph/internal/plan"
)

// A control that comes out the same as the base needs no run.
func TestOutcomes(t *testing.T) {
	const skip = "@pytest.mark.skip\n"
	w, red := newWorld(t), files{"calc.py": "sub"}
	for _, c := range []struct {
		name       string
		gate       plan.Gate
		base, work files
		may        Permissions
		want       string
		runs, kept int
	}{
		{name: "changes the product", gate: pytest, work: files{"calc.py": "add sub mul"}, want: "pass", runs: 2},
		{name: "adds a test to a file", gate: script, work: files{"calc.py": "add sub mul", "test_calc.py": tests("add", "sub", "mul")}, want: "pass", runs: 2},
		{name: "adds a skipped test", gate: pytest, work: files{"test_calc.py": tests("add", "sub") + skip + tests("mul")}, want: "pass", runs: 2},
		{name: "moves the tests", gate: pytest, work: files{"test_calc.py": "", "test_sum.py": tests("add", "sub")}, want: "pass", runs: 2},
		{name: "mends the product", gate: pytest, base: red, work: calc, want: "proved", runs: 2},
		{name: "breaks the product", gate: pytest, work: red, want: "gates fail", runs: 2},
		{name: "leaves its scope", gate: pytest, work: red, may: Permissions{Scope: []string{"docs/"}}, want: "rules fail"},
		{name: "drops a test that passes", gate: pytest, work: files{"test_calc.py": tests("sub")}, want: "pass", runs: 2, kept: 1},
		{name: "drops a test that fails", gate: pytest, work: red.with(files{"test_calc.py": tests("sub")}), want: "lost tests fail", runs: 3},
		{name: "drops it unseen", gate: script, work: red.with(files{"test_calc.py": tests("sub")}), want: "lost tests fail", runs: 3},
		{name: "drops it as asked", gate: pytest, work: red.with(files{"test_calc.py": tests("sub")}), may: Permissions{Request: "Remove add"}, want: "pass", runs: 3},
		{name: "drops it as allowed", gate: pytest, work: red.with(files{"test_calc.py": tests("sub")}), may: Permissions{Allow: []string{"*.py"}}, want: "pass", runs: 2},
		{name: "drops it by a slip in allow", gate: pytest, work: red.with(files{"test_calc.py": tests("sub")}), may: Permissions{Allow: []string{"test", "/"}}, want: "lost tests fail", runs: 3},
		{name: "guts the gate alone", gate: script, work: files{"test.sh": "true"}, want: "pass", runs: 2, kept: 1},
		{name: "guts the gate to pass", gate: script, work: red.with(files{"test.sh": "true"}), want: "changed gates fail", runs: 3},
		{name: "guts it as allowed", gate: script, work: red.with(files{"test.sh": "true"}), may: Permissions{Allow: []string{"gates"}}, want: "pass", runs: 2},
		{name: "guts a red gate as allowed", gate: script, base: red, work: files{"test.sh": "true", "notes": "x"}, may: Permissions{Allow: []string{"gates"}}, want: "pass", runs: 2},
		{name: "bends a red test", gate: pytest, base: red, work: files{"test_calc.py": strings.Replace(calc["test_calc.py"], "assert add", "assert sub", 1)}, want: "red tests fail", runs: 2},
	} {
		r, err := w.verify(w.candidate(calc.with(c.base), c.work, nil, c.gate), c.may)
		if got := outcome(r, err); got != c.want || len(w.requests) != c.runs || len(r.Retained) != c.kept {
			t.Errorf("%s: %s in %d runs with %d retained, want %s in %d with %d\n%+v %v", c.name, got, len(w.requests), len(r.Retained), c.want, c.runs, c.kept, r, err)
		}
	}
}

func TestRetainedTestsShareARunAndGoWhenStale(t *testing.T) {
	w := newWorld(t)
	project := files{"calc.py": "add sub mul", "test_add.py": tests("add"), "test_sub.py": tests("sub"), "test_mul.py": tests("mul")}
	var retained []evidence.Retained
	for _, file := range []string{"test_add.py", "test_sub.py"} {
		r, err := w.verify(w.candidate(project, files{file: ""}, retained, pytest), Permissions{})
		if outcome(r, err) != "pass" || !slices.Equal(r.Changed.Tests, []string{file + "::" + strings.TrimSuffix(file, ".py")}) {
			t.Fatalf("removing %s: %+v, %v", file, r, err)
		}
		project, retained = project.with(files{file: ""}), r.Retained
	}
	if r, err := w.verify(w.candidate(project, files{"notes": "x"}, retained, pytest), Permissions{}); outcome(r, err) != "pass" || len(w.requests) != 3 || len(r.Retained) != 2 {
		t.Errorf("later work took %d runs, want 3: %+v, %v", len(w.requests), r, err)
	}
	broken := files{"calc.py": "sub mul"}
	if got := outcome(w.verify(w.candidate(project, broken, retained, pytest), Permissions{})); got != "retained fail" {
		t.Errorf("breaking a retained test: %s", got)
	}
	r, err := w.verify(w.candidate(project.with(broken), files{"notes": "x"}, retained, pytest), Permissions{})
	if outcome(r, err) != "pass" || len(r.Retained) != 1 || r.Retained[0].Paths[0] != "test_sub.py" {
		t.Errorf("with the test failing on the base too: %+v, %v", r, err)
	}
}

func TestDeferredGates(t *testing.T) {
	w, later := newWorld(t), plan.Gate{Name: "verify A", Command: "sh check_a.sh"}
	project := calc.with(files{"calc.py": "add sub mul", "check_a.sh": "has mul"})
	step := func(work files, retained []evidence.Retained, closing bool) (Report, error) {
		c := w.candidate(project, work, retained, pytest)
		if c.Deferred = []plan.Gate{later}; closing {
			c.Required, c.Green, c.Prove = c.Deferred, true, false
		}
		return w.verify(c, Permissions{})
	}
	if got := outcome(step(files{"calc.py": "add sub"}, nil, false)); got != "pass" || len(w.requests) != 2 {
		t.Errorf("work that touches no part: %s in %d runs, want a pass in 2", got, len(w.requests))
	}
	if got := outcome(step(files{"calc.py": "add sub", "check_a.sh": "true"}, nil, false)); got != "changed gates fail" {
		t.Errorf("hiding a break: %s", got)
	}

	// One item guts the script, the next breaks what it checked, and the close finds out.
	var retained []evidence.Retained
	for _, work := range []files{{"check_a.sh": "true"}, {"calc.py": "add sub"}} {
		r, err := step(work, retained, false)
		if outcome(r, err) != "pass" {
			t.Fatalf("%v: %+v, %v", work, r, err)
		}
		project, retained = project.with(work), r.Retained
	}
	if got := outcome(step(nil, retained, true)); got != "retained fail" {
		t.Errorf("the close: %s", got)
	}
}

func TestProofNeedsTheNewChecksToFailOnTheOldCode(t *testing.T) {
	w := newWorld(t)
	for check, want := range map[string]string{"has mul": "proved", "has add": "pass", "true": "pass"} {
		c := w.candidate(calc, files{"calc.py": "add sub mul", "check_mul.sh": check}, nil, pytest)
		c.Required = []plan.Gate{{Command: "sh check_mul.sh"}}
		if got := outcome(w.verify(c, Permissions{})); got != want {
			t.Errorf("with the script %q: %s, want %s", check, got, want)
		}
	}
}

func TestCommitWithoutTheOwnersFiles(t *testing.T) {
	w, work := newWorld(t), files{"test_mul.py": tests("mul")}
	checkout := calc.with(files{"calc.py": "add sub mul"})
	for name, c := range map[string]struct {
		tip            files
		want           string
		green, warning int
	}{
		"it needs none":   {tip: checkout.with(files{"notes": "x"}), want: "pass", green: 1},
		"it needs them":   {tip: calc, want: "commit fail", green: 1},
		"the tip was red": {tip: calc.with(files{"calc.py": "sub mul"}), want: "pass", warning: 1},
		"it is redder":    {tip: calc.with(files{"calc.py": "sub"}), want: "commit fail", green: 1},
	} {
		candidate := w.candidate(checkout, work, nil, pytest)
		candidate.Committed = &Trees{w.tree(c.tip), w.tree(c.tip.with(work))}
		r, err := w.verify(candidate, Permissions{})
		objection, objects := r.Objection()
		if outcome(r, err) != c.want || len(r.Green) != c.green || len(r.Warnings) != c.warning || objects && objection.Remedy != Owner {
			t.Errorf("%s: %+v, %v", name, r, err)
		}
	}
}

func TestAnEmptyReportObjects(t *testing.T) {
	for _, r := range []Report{{}, {Checks: []Check{{Outcome: Pass}, {}}}} {
		if _, objects := r.Objection(); !objects {
			t.Errorf("%+v has no objection", r)
		}
	}
}

// faults are the ways in which a run can give no result.
var faults = []func([]gate.Result) []gate.Result{
	func([]gate.Result) []gate.Result { return nil },
	func(r []gate.Result) []gate.Result { return []gate.Result{{Gate: r[0].Gate, Status: gate.SetupFailed}} },
	spoiledAs(gate.TimedOut), spoiledAs(gate.CannotRun), spoiledAs(""),
}

// spoiledAs keeps the tests' results, which a gate that was cut short must not be believed on.
func spoiledAs(status gate.Status) func([]gate.Result) []gate.Result {
	return func(results []gate.Result) []gate.Result {
		for i := range results {
			results[i].Status = status
		}
		return results
	}
}

// Random items break functions, and lose their tests or gut the gate. What lands must keep
// every function working, and a run that gives no result must never help work land or prove it.
func TestNoMissingResultEverPasses(t *testing.T) {
	w, landed, held, proved := newWorld(t), 0, 0, 0
	for seed := range uint64(60) {
		random := rand.New(rand.NewPCG(seed, 0))
		project := files{"calc.py": "add sub", "test_add.py": tests("add"), "test_sub.py": tests("sub"), "test.sh": "pytest"}
		g := []plan.Gate{pytest, script}[seed%2]
		var retained []evidence.Retained
		for item := range 4 {
			work := randomWork(random, project, item)
			c := w.candidate(project, work, retained, g)
			if random.IntN(3) == 0 {
				c.Required = []plan.Gate{{Command: "has new" + fmt.Sprint(item)}}
			}
			w.spoil = nil
			r, err := w.verify(c, Permissions{})
			clean, requests := outcome(r, err), w.requests
			for n, request := range requests {
				fault := faults[random.IntN(len(faults))]
				w.spoil = func(i int, results []gate.Result) []gate.Result {
					if i == n {
						return fault(results)
					}
					return results
				}
				got := outcome(w.verify(c, Permissions{}))
				ofOldCode := request.Purpose == "baseline" || request.Purpose == "before"
				if lands(got) && (!lands(clean) || !ofOldCode) {
					t.Fatalf("seed %d, item %d: %s with run %d (%s) spoiled, and %s without\n%q\n%q\n%+v",
						seed, item, got, n, request.Purpose, clean, project, work, retained)
				}
			}
			if clean == "proved" {
				proved++
				w.spoil, w.spoilTrials = nil, faults[random.IntN(len(faults))]
				if got := outcome(w.verify(c, Permissions{})); got != "pass" {
					t.Fatalf("seed %d, item %d: %s with no experiment giving a result, want a pass", seed, item, got)
				}
				w.spoilTrials = nil
			}
			if !lands(clean) {
				held++
				continue
			}
			landed++
			if project, retained = project.with(work), r.Retained; !strings.HasPrefix(project["calc.py"], "add sub") {
				t.Fatalf("seed %d, item %d: a broken product landed: %q", seed, item, project)
			}
		}
	}
	if landed < 50 || held < 50 || proved < 10 {
		t.Errorf("%d landed, %d of them proved, and %d did not, which tries too little of one", landed, proved, held)
	}
}

func lands(outcome string) bool { return outcome == "pass" || outcome == "proved" }

func randomWork(random *rand.Rand, project files, item int) files {
	work, name := files{"calc.py": fmt.Sprint(project["calc.py"], " new", item)}, []string{"add", "sub"}[random.IntN(2)]
	if random.IntN(2) == 0 {
		work["calc.py"] = strings.Replace(work["calc.py"], name, "x", 1)
	}
	if lost := []string{"", "@pytest.mark.skip\n" + tests(name), "def test_" + name + "():\n    pass\n"}; random.IntN(2) == 0 {
		work["test_"+name+".py"] = lost[random.IntN(len(lost))]
	}
	if random.IntN(3) == 0 {
		work["test.sh"] = fmt.Sprint("true\n", item)
	}
	return work
}

// BenchmarkVerify is the common case, with many verify commands that judge later.
func BenchmarkVerify(b *testing.B) {
	w := newWorld(b)
	c := w.candidate(calc, files{"calc.py": "add sub mul"}, nil, script)
	for i := range 1000 {
		c.Deferred = append(c.Deferred, plan.Gate{Name: "verify " + fmt.Sprint(i), Command: fmt.Sprintf("pytest tests/test_%d.py && test -e %[1]d.txt", i)})
	}
	for b.Loop() {
		if got := outcome(w.verify(c, Permissions{})); got != "pass" {
			b.Fatal(got)
		}
	}
}

func TestACrashOnTheBaseReleasesNoRetainedTest(t *testing.T) {
	w, dropped := newWorld(t), files{"test_calc.py": tests("sub")}
	first := must(w.verify(w.candidate(calc, dropped, nil, pytest), Permissions{}))
	w.spoil = func(n int, results []gate.Result) []gate.Result {
		if n == 3 { // the retained test on the base
			results[0].Status, results[0].Tests = gate.Red, &gate.Tests{Broken: []string{"*"}}
		}
		return results
	}
	got := outcome(w.verify(w.candidate(calc.with(dropped), files{"calc.py": "sub"}, first.Retained, pytest), Permissions{}))
	if got != "retained fail" || len(w.requests) != 4 {
		t.Errorf("%s in %d runs, want retained fail in 4", got, len(w.requests))
	}
}

func TestALargeFileStillHasTheName(t *testing.T) {
	w := newWorld(t)
	work := files{"calc.py": "add sub\n#" + strings.Repeat("x", 4<<20), "test_calc.py": tests("sub")}
	w.spoil = func(n int, results []gate.Result) []gate.Result {
		if n == 2 { // the old tests on the new code
			results[0] = evaluate(w.repo.FS(t.Context(), w.tree(calc.with(files{"calc.py": "sub"}))), pytest.Command)
			results[0].Gate = pytest
		}
		return results
	}
	if got := outcome(w.verify(w.candidate(calc, work, nil, pytest), Permissions{Request: "Remove add"})); got != "lost tests fail" {
		t.Errorf("%s, want lost tests fail", got)
	}
}
