package gate

import (
	"path"
	"slices"
	"strings"

	"ralph/internal/text"
)

// TopLevel returns a test's name without its unit, its subtests and its parameters.
func TopLevel(name string) string {
	_, test := Split(name)
	if end := strings.IndexAny(test, "/["); end > 0 {
		return test[:end]
	}
	return test
}

// Bare returns a test's name as it appears in its source file.
func Bare(name string) string {
	test := TopLevel(name)
	return test[strings.LastIndexAny(test, ":.")+1:]
}

// Split splits the name of a result into its unit and its test.
func Split(name string) (unit, test string) {
	if unit, test, ok := strings.Cut(name, separator); ok {
		return unit, test
	}
	return "", name
}

func withoutClass(unit string) string { return strings.TrimSuffix(unit, path.Ext(unit)) }

// parents returns the names that a subtest's parents would have.
func parents(name string) []string {
	_, test := Split(name)
	var names []string
	for i := len(name) - len(test); i < len(name); i++ {
		if name[i] == '/' {
			names = append(names, name[:i])
		}
	}
	return names
}

// Leaves returns the tests that have no subtest among them.
func Leaves(tests []string) []string { return leaves(tests, tests) }

// leaves returns the names that have no subtest in all.
func leaves(names, all []string) []string {
	inner := map[string]bool{}
	for _, name := range all {
		for _, parent := range parents(name) {
			inner[parent] = true
		}
	}
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool { return inner[name] })
}

// Some lists the first few test names on one line of plain text.
func Some(names []string) string { return text.OneLine(text.Few(names, 5), 700) }
