package gate

import "strings"

// TopLevel returns a test's name without its unit, its subtests and its parameters.
func TopLevel(name string) string {
	_, test := Split(name)
	if end := strings.IndexAny(test, "/["); end > 0 {
		return test[:end]
	}
	return test
}

// Bare returns a test's name as its file has it.
func Bare(name string) string {
	test := TopLevel(name)
	return test[strings.LastIndexAny(test, ":.")+1:]
}
