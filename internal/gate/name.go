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
