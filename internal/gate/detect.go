package gate

import (
	"cmp"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"ralph/internal/ecosystem"
	"ralph/internal/plan"
	"ralph/internal/text"
)

// A candidate is a command that may become a gate.
type candidate struct {
	ecosystem.Gate
	*expansion
	from   string // the file that it came from
	guess  bool   // it is the usual command of its ecosystem, and not one that the project wrote
	folder string // below the workdir, if it is the check of a project there
}

func newCandidate(d ecosystem.Dir, g ecosystem.Gate, from string) candidate {
	return candidate{g, expandCommand(d, g.Command), from, false, ""}
}

// fit reports whether c runs a real program, and is safe and able to run as a gate.
func (c candidate) fit() bool { return len(c.programs) > 0 && !c.unfit() && !c.assumesEnvironment() }

func (c candidate) fast() bool { return c.Kind <= ecosystem.Lint }

func (c candidate) tests() bool { return c.Kind == ecosystem.Test }

// A Detection is a project's gates on one machine.
type Detection struct {
	Gates []plan.Gate
	Notes []string // one sentence for each check that was dropped or replaced because a program is missing
}

// Detect returns a project's gates on a machine that has every program.
func Detect(fsys fs.FS, dir string) ([]plan.Gate, error) {
	found, err := DetectWith(fsys, dir, nil)
	return found.Gates, err
}

// DetectWith returns a project's gates in the order type check, lint, test, build, e2e, but with the build before the
// tests if CI has it so. If dir has no tests, it also searches the subfolders. It runs nothing. If installed is nil,
// every program counts as installed. After an error the list may be incomplete.
func DetectWith(fsys fs.FS, dir string, installed func(program string) bool) (Detection, error) {
	files := &checkedFS{FS: fsys}
	d := ecosystem.Dir{FS: files, Path: path.Clean(dir)}
	s := &search{ci: readCI(files), installed: installed}
	found := s.in(d)
	if !slices.ContainsFunc(found, candidate.tests) {
		found = append(found, s.ci.chosen(d, s.below(d, ""))...)
	}
	order := []ecosystem.Kind{ecosystem.Typecheck, ecosystem.Lint, ecosystem.Test, ecosystem.Build, ecosystem.E2E}
	if s.ci.buildsFirst(found) {
		order[2], order[3] = ecosystem.Build, ecosystem.Test
	}
	slices.SortStableFunc(found, func(a, b candidate) int { return slices.Index(order, a.Kind) - slices.Index(order, b.Kind) })
	result := Detection{Notes: s.notes}
	seen := map[ecosystem.Kind]int{}
	for _, c := range found {
		name := c.Kind.String()
		if seen[c.Kind]++; seen[c.Kind] > 1 {
			name = fmt.Sprintf("%s-%d", name, seen[c.Kind])
		}
		result.Gates = append(result.Gates, plan.Gate{Name: name, Command: c.Command, Fast: c.fast(), From: c.from})
	}
	if files.err != nil {
		return result, fmt.Errorf("detect the gates: %w", files.err)
	}
	return result, nil
}

// isKind reports whether detection gave a gate the name of a kind.
func isKind(g plan.Gate, kind ecosystem.Kind) bool {
	name, _, _ := strings.Cut(g.Name, "-")
	return name == kind.String()
}

func runsTests(g plan.Gate) bool { return isKind(g, ecosystem.Test) || isKind(g, ecosystem.E2E) }

// Unbound reports whether a detected gate cannot judge work yet, given its result before the work and all detected
// gates. That is so for a fast gate that is red with no test results. If there is a test gate, it is also so for any
// other gate that is red in that way or cannot run.
func Unbound(before Result, all []plan.Gate) bool {
	g := before.Gate
	besideTests := !isKind(g, ecosystem.Test) && slices.ContainsFunc(all, func(g plan.Gate) bool { return isKind(g, ecosystem.Test) })
	return before.Status == Red && before.Tests == nil && (g.Fast || besideTests) || before.Status == CannotRun && besideTests
}

// A search is the state of one detection.
type search struct {
	ci        *ci
	installed func(string) bool
	notes     []string
}

var (
	// notProjects are folders in which no gates are looked for.
	notProjects = append(ecosystem.Gather(func(e *ecosystem.Ecosystem) ecosystem.Names { return e.Dependencies }),
		".*", "_*", "-*", "vendor", "third_party", "testdata", "fixtures", "example", "examples", "docs", "doc", "venv", "test", "tests")
	// projectGroups are folders that hold projects one level further down.
	projectGroups = ecosystem.Names{"packages", "pkgs", "apps", "services", "plugins"}
)

// below returns the checks of the subfolders of folder, which is relative to d.
func (s *search) below(d ecosystem.Dir, folder string) (found []candidate) {
	entries, _ := fs.ReadDir(d.FS, d.Sub(folder).Path) // the FS notes its errors
	for _, entry := range entries {
		name := path.Join(folder, entry.Name())
		if !entry.IsDir() || notProjects.Match(entry.Name()) {
			continue
		}
		if projectGroups.Match(name) && !d.Has("package.json") { // a workspace's members were asked already
			found = append(found, s.below(d, name)...)
		}
		for _, c := range s.in(d.Sub(name)) {
			c.Command, c.folder = "cd "+text.ShellWord(name)+" && "+c.Command, name
			if !s.ci.isFile(c.from) {
				c.from = path.Join(name, c.from)
			}
			found = append(found, c)
		}
	}
	return found
}

// in returns the checks of one folder, without duplicates. In order of preference they come from the notes for agents,
// the usual tasks, the linters in CI, and each ecosystem's defaults.
func (s *search) in(d ecosystem.Dir) []candidate {
	var tasks, guesses []candidate
	for _, e := range ecosystem.All {
		marker := d.First(e.Markers...)
		if marker != "" && e.Task != nil {
			tasks = append(tasks, s.usualTasks(d, e, marker)...)
		}
		if marker != "" && e.Gates != nil {
			for _, g := range e.Gates(d) {
				guesses = append(guesses, candidate{g, expandCommand(d, g.Command), marker, true, ""})
			}
		}
	}
	lints, tests := s.ci.checksIn(d)
	found := slices.Concat(tasks, lints, guesses)
	found = slices.Concat(declared(d), slices.DeleteFunc(found, s.ci.unused(d, found)))
	found = slices.DeleteFunc(found, func(c candidate) bool { return !c.fit() })
	if !slices.ContainsFunc(found, candidate.tests) {
		found = append(found, tests...)
	}
	return withoutCovered(s.runnable(d, found))
}

// withoutCovered drops each candidate whose programs the others already run.
func withoutCovered(found []candidate) (kept []candidate) {
	for _, c := range found {
		if !c.coveredBy(kept) {
			kept = append(kept, c)
		}
	}
	// A later command may run all that an earlier one does, and more.
	for i := 0; i < len(kept); i++ {
		if others := slices.Delete(slices.Clone(kept), i, i+1); kept[i].coveredBy(others) {
			kept, i = others, i-1
		}
	}
	return kept
}

// taskNames are the usual names of scripts and targets. Each row yields one gate: the first name that CI runs, or else
// the first that exists.
var taskNames = []struct {
	kind  ecosystem.Kind
	names string
}{
	{ecosystem.Typecheck, "typecheck type-check check-types check:types types tsc"},
	{ecosystem.Lint, "lint lint:check"},
	{ecosystem.Test, "test test:ci test:run test:unit tests"},
	{ecosystem.Test, "check"},
	{ecosystem.Build, "build"},
	{ecosystem.E2E, "test:e2e e2e test-e2e"},
}

func (s *search) usualTasks(d ecosystem.Dir, e *ecosystem.Ecosystem, from string) (found []candidate) {
	for _, row := range taskNames {
		var fit []candidate
		for name := range strings.FieldsSeq(row.names) {
			if c := newCandidate(d, ecosystem.Gate{Kind: row.kind, Command: e.Task(d, name)}, from); c.fit() {
				if name == "check" {
					c.Kind = c.checkKind()
				}
				fit = append(fit, c)
			}
		}
		if fit != nil {
			found = append(found, fit[max(0, slices.IndexFunc(fit, s.ci.runsTask))])
		}
	}
	return found
}

// checkKind returns the kind of a task with a general name such as check: Test, unless it only runs type checkers and linters.
func (x *expansion) checkKind() (kind ecosystem.Kind) {
	for _, p := range x.programs {
		_, k := p.tool()
		kind = max(kind, cmp.Or(k, ecosystem.Test))
	}
	return min(kind, ecosystem.Test)
}

// coveredBy reports whether others run every program that c does. A build or an
// end-to-end test may share its tool with another check, so there the arguments count too.
func (c candidate) coveredBy(others []candidate) bool {
	return !slices.ContainsFunc(c.programs, func(mine program) bool {
		tool, kind := mine.tool()
		return !slices.ContainsFunc(others, func(other candidate) bool {
			alike := kind != 0 && (c.Kind == other.Kind || max(c.Kind, other.Kind) <= ecosystem.Test)
			return slices.ContainsFunc(other.programs, func(theirs program) bool {
				theirTool, theirKind := theirs.tool()
				if c.guess && kind == ecosystem.Test && theirKind == kind && owners()[theirs.args[0]] == owners()[mine.args[0]] {
					theirTool = tool // another runner of the same tests
				}
				return mine.dir.Path == theirs.dir.Path && (alike && tool == theirTool || slices.Equal(mine.args, theirs.args))
			})
		})
	})
}
