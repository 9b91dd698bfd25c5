package gate

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"
	"syscall"

	"mvdan.cc/sh/v3/syntax"

	"ralph/internal/ecosystem"
	"ralph/internal/plan"
)

// A candidate is a command that may become a gate.
type candidate struct {
	ecosystem.Gate
	*expansion
}

func newCandidate(d ecosystem.Dir, g ecosystem.Gate) candidate {
	return candidate{g, expandCommand(d, g.Command)}
}

// fit reports whether c does more than echo, and nothing that a gate must not.
func (c candidate) fit() bool { return len(c.programs) > 0 && !c.unfit }

// Detect returns a project's gates in the order type check, lint, test, build,
// e2e. If dir has none, it returns those of the folders in it. It runs nothing.
// With an error, gates may be missing from the list.
func Detect(fsys fs.FS, dir string) ([]plan.Gate, error) {
	files := &checkedFS{FS: fsys}
	d := ecosystem.Dir{FS: files, Path: path.Clean(dir)}
	found := detect(d)
	if len(found) == 0 {
		found = detectBelow(d)
	}
	slices.SortStableFunc(found, func(a, b candidate) int { return cmp.Compare(a.Kind, b.Kind) })
	var gates []plan.Gate
	seen := map[ecosystem.Kind]int{}
	for _, c := range found {
		name := c.Kind.String()
		if seen[c.Kind]++; seen[c.Kind] > 1 {
			name = fmt.Sprintf("%s-%d", name, seen[c.Kind])
		}
		gates = append(gates, plan.Gate{Name: name, Command: c.Command, Fast: c.Kind <= ecosystem.Lint})
	}
	if files.err != nil {
		return gates, fmt.Errorf("detect the gates: %w", files.err)
	}
	return gates, nil
}

// notProjects are folders in which no gates are looked for.
var notProjects = append(ecosystem.Gather(func(e *ecosystem.Ecosystem) ecosystem.Names { return e.Dependencies }),
	".*", "_*", "-*", "vendor", "third_party", "testdata", "fixtures", "example", "examples", "docs", "doc", "venv", "test", "tests")

func detectBelow(d ecosystem.Dir) []candidate {
	var found []candidate
	entries, _ := fs.ReadDir(d.FS, d.Path) // the FS notes its errors
	for _, entry := range entries {
		quoted, err := syntax.Quote(entry.Name(), syntax.LangPOSIX)
		if err != nil || !entry.IsDir() || notProjects.Match(entry.Name()) {
			continue
		}
		for _, c := range detect(d.Sub(entry.Name())) {
			c.Command = "cd " + quoted + " && " + c.Command
			found = append(found, c)
		}
	}
	return found
}

// detect asks the project's notes for agents and then each ecosystem, and keeps each check once.
func detect(d ecosystem.Dir) []candidate {
	found := declared(d)
	for _, e := range ecosystem.All {
		if !d.Has(e.Markers...) {
			continue
		}
		if e.Task != nil {
			found = append(found, usualTasks(d, e)...)
		}
		if e.Gates != nil {
			for _, g := range e.Gates(d) {
				found = append(found, newCandidate(d, g))
			}
		}
	}
	var kept []candidate
	for _, c := range found {
		if c.fit() && !c.coveredBy(kept) {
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

// taskNames are the usual names of scripts and targets. Of each row, the first that is fit is taken.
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

func usualTasks(d ecosystem.Dir, e *ecosystem.Ecosystem) (found []candidate) {
	for _, row := range taskNames {
		for name := range strings.FieldsSeq(row.names) {
			if c := newCandidate(d, ecosystem.Gate{Kind: row.kind, Command: e.Task(d, name)}); c.fit() {
				if name == "check" {
					c.Kind = c.checkKind()
				}
				found = append(found, c)
				break
			}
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
				theirTool, _ := theirs.tool()
				return mine.dir.Path == theirs.dir.Path && (alike && tool == theirTool || slices.Equal(mine.args, theirs.args))
			})
		})
	})
}

// A checkedFS keeps the first error that means more than "no such file".
type checkedFS struct {
	fs.FS
	err error
}

func (c *checkedFS) Stat(name string) (fs.FileInfo, error) {
	info, err := fs.Stat(c.FS, name)
	return info, c.noteLookup(err)
}

func (c *checkedFS) ReadDir(name string) ([]fs.DirEntry, error) {
	entries, err := fs.ReadDir(c.FS, name)
	if err != nil {
		if info, _ := fs.Stat(c.FS, name); info != nil && !info.IsDir() {
			return nil, err // a glob tried a file
		}
	}
	return entries, c.noteLookup(err)
}

func (c *checkedFS) ReadFile(name string) ([]byte, error) {
	data, err := fs.ReadFile(c.FS, name)
	c.err = cmp.Or(c.err, err)
	return data, err
}

// noteLookup also passes over a folder that is closed to us, such as a database's, which holds no project of the user's.
func (c *checkedFS) noteLookup(err error) error {
	absent := []error{fs.ErrNotExist, fs.ErrInvalid, fs.ErrPermission, syscall.ENOTDIR, syscall.ELOOP, syscall.ENAMETOOLONG}
	if !slices.ContainsFunc(absent, func(kind error) bool { return errors.Is(err, kind) }) {
		c.err = cmp.Or(c.err, err)
	}
	return err
}
