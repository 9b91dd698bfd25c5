package ecosystem

import (
	"regexp"
	"slices"
	"strings"
)

// A TestName is a test as its runner reported it.
type TestName struct{ Unit, Title string }

// A Selection makes a test runner run certain tests, and as few others as it can.
type Selection struct {
	Args []string // to append to its command
	// Replace, if set, is an argument of the command, whose place With takes.
	Replace string
	With    []string
	// Variable and Value do what they can of the same, where the command is out of reach. Value is appended.
	Variable, Value string
}

// A SelectFunc returns the selection for a runner that is started in d with args.
// The units of tests are named from workdir.
type SelectFunc func(d, workdir Dir, args []string, tests []TestName) Selection

// maxSelected bounds the names on a command line.
const maxSelected = 60

// distinctOf maps the tests by name, and returns the results sorted and without repeats, or nil if there are over maxSelected.
func distinctOf(tests []TestName, name func(TestName) string) (names []string) {
	for _, t := range tests {
		names = append(names, name(t))
	}
	if names = slices.Compact(slices.Sorted(slices.Values(names))); len(names) > maxSelected {
		return nil
	}
	return names
}

// filesOf returns the units as paths from d, or nil unless each is a file in it.
func filesOf(d, workdir Dir, tests []TestName) []string {
	files := distinctOf(tests, func(t TestName) string { return strings.TrimPrefix(workdir.Sub(t.Unit).Path, d.Path+"/") })
	if slices.ContainsFunc(files, func(file string) bool { return d.Read(file) == "" }) {
		return nil
	}
	return files
}

// anyName returns a regular expression that matches any of the names.
func anyName(names []string) string {
	quoted := make([]string, len(names))
	for i, name := range names {
		quoted[i] = regexp.QuoteMeta(name)
	}
	return "(" + strings.Join(quoted, "|") + ")"
}
