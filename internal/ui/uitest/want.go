package uitest

import (
	"strings"
	"testing"
)

// Want fails the test unless got holds the parts, in this order.
func Want(tb testing.TB, got string, parts ...string) {
	tb.Helper()
	rest := got
	for _, part := range parts {
		var found bool
		if _, rest, found = strings.Cut(rest, part); !found {
			tb.Errorf("%q is missing or out of order in:\n%s", part, got)
			return
		}
	}
}

// Refuse fails the test if got holds any of the parts.
func Refuse(tb testing.TB, got string, parts ...string) {
	tb.Helper()
	for _, part := range parts {
		if strings.Contains(got, part) {
			tb.Errorf("%q must not be in:\n%s", part, got)
		}
	}
}
