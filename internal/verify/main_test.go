package verify

import (
	"context"
	"fmt"
	"io/fs"
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"

	"ralph/internal/evidence"
	"ralph/internal/gate"
	"ralph/internal/gatepool"
	"ralph/internal/git"
	"ralph/internal/git/gittest"
	"ralph/internal/plan"
)

func TestMain(m *testing.M) { gittest.Main(m) }

// files maps paths to contents. Empty content removes a file.
type files map[string]string

func (f files) with(changes files) files {
	merged := maps.Clone(f)
	maps.Copy(merged, changes)
	return merged
}

// The gates that the fake runner knows. Only the first is read test by test.
var (
	pytest = plan.Gate{Command: "pytest"}
	script = plan.Gate{Command: "sh test.sh"}
)

// tests returns a test file with one test for each function.
func tests(functions ...string) (source string) {
	for _, name := range functions {
		source += fmt.Sprintf("def test_%s():\n    assert %[1]s()\n\n", name)
	}
	return source
}

// calc is a project whose product lists the functions that work.
var calc = files{"calc.py": "add sub", "test_calc.py": tests("add", "sub"), "test.sh": "pytest"}

// A world is a repository, and a Runner that works its results out from the trees.
type world struct {
	t        testing.TB
	repo     *git.Repo
	requests []gatepool.Request
	// spoil, if set, may change the results of the nth request.
	spoil func(n int, results []gate.Result) []gate.Result
	// spoilTrials, if set, may change the result of every experiment.
	spoilTrials func([]gate.Result) []gate.Result
}

func newWorld(t testing.TB) *world {
	repo, err := git.Open(t.Context(), gittest.New(t).Dir)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = repo.Close() })
	return &world{t: t, repo: repo}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func (w *world) tree(f files) git.ID {
	var changes []git.Change
	for name, content := range f {
		if content != "" {
			changes = append(changes, git.Change{Path: name, New: git.Entry{Mode: git.Regular, ID: must(w.repo.WriteBlob(w.t.Context(), []byte(content)))}})
		}
	}
	return must(w.repo.Edit(w.t.Context(), "", changes...))
}

func (w *world) candidate(base, work files, retained []evidence.Retained, gates ...plan.Gate) Candidate {
	c := Candidate{Base: w.tree(base), Tree: w.tree(base.with(work)), Gates: gates, Retained: retained, Prove: true}
	c.Changes = must(w.repo.Diff(w.t.Context(), c.Base, c.Tree))
	return c
}

func (w *world) verify(c Candidate, p Permissions) (Report, error) {
	w.requests = nil
	return (&Verifier{Repo: w.repo, Runner: w}).Verify(w.t.Context(), c, p)
}

// outcome words a report: "pass", "proved", or the objection's name and outcome.
func outcome(r Report, err error) string {
	switch c, objects := r.Objection(); {
	case err != nil:
		return "error"
	case objects:
		return c.Name + " " + string(c.Outcome)
	case r.Proof.Holds():
		return "proved"
	}
	return "pass"
}

func (w *world) Measure(ctx context.Context, r gatepool.Request) ([]gate.Result, error) {
	return w.Run(ctx, r)
}

func (w *world) Run(ctx context.Context, r gatepool.Request) (results []gate.Result, _ error) {
	for _, g := range r.Gates {
		result := evaluate(w.repo.FS(ctx, r.Tree), g.Command)
		result.Gate = g
		results = append(results, result)
	}
	if w.requests = append(w.requests, r); w.spoil != nil {
		results = w.spoil(len(w.requests)-1, results)
	}
	return results, nil
}

func (w *world) Try(ctx context.Context, t gatepool.Trial) (gatepool.Outcome, error) {
	g := t.Gates[len(t.Gates)-1]
	results := []gate.Result{evaluate(w.repo.FS(ctx, t.Tree), g.Command)}
	if results[0].Gate = g; w.spoilTrials != nil {
		results = append(w.spoilTrials(results), gate.Result{})
	}
	return gatepool.Outcome{Result: results[0]}, nil
}

var declaration = regexp.MustCompile(`(@pytest.mark.skip\n)?def (test_\w+)\(\):\n    (?:assert (\w+)\(\))?`)

// evaluate runs "pytest", "has FUNCTION", "true", or "sh FILE" whose one line is such a command.
func evaluate(tree fs.FS, command string) gate.Result {
	read := func(name string) string {
		data, _ := fs.ReadFile(tree, name)
		return string(data)
	}
	works := strings.Fields(read("calc.py"))
	r := gate.Result{Status: gate.Red, Exit: 1}
	switch program, operand, _ := strings.Cut(strings.Split(command, "\n")[0], " "); {
	case program == "sh":
		r = evaluate(tree, read(operand))
		r.Tests = nil
	case program == "true", program == "has" && slices.Contains(works, operand):
		r.Status = gate.Green
	case program == "pytest":
		r.Tests = &gate.Tests{}
		for _, file := range must(fs.Glob(tree, "test_*.py")) {
			for _, m := range declaration.FindAllStringSubmatch(read(file), -1) {
				list := &r.Tests.Failed
				if m[1] != "" {
					list = &r.Tests.Skipped
				} else if m[3] == "" || slices.Contains(works, m[3]) {
					list = &r.Tests.Passed
				}
				if *list = append(*list, file+"::"+m[2]); list == &r.Tests.Failed {
					r.Summary += "\nFAIL " + file + "::" + m[2] + "\n    AssertionError"
					r.Output += "NameError: name '" + m[3] + "' is not defined\n"
				}
			}
		}
		if len(r.Tests.Failed) == 0 {
			r.Status = gate.Green
		}
	}
	return r
}

func (w *world) Prefetch(ctx context.Context, r gatepool.Request) ([]gate.Result, error) {
	return w.Measure(ctx, r)
}

func (*world) Anticipate(context.Context, git.ID, gatepool.Request) error { return nil }
