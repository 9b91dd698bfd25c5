package rules

import (
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestOnlyARequestPermitsAChange(t *testing.T) {
	t.Parallel()
	for text, want := range map[string]bool{
		"Remove the legacy cases from a_test.go":               true,
		"Remove b_test.go and a_test.go.":                      true,
		"a_test.go expects the wrong total":                    true,
		"Fix a_test.go so that it passes":                      true,
		"Update the failing case in a_test.go":                 true,
		"Drop a_test.go. The suite must pass.":                 true,
		"Rewrite a_test.go without changing the parser":        true,
		"Files: a_test.go, pass.go":                            true,
		"Make a_test.go pass":                                  false,
		"Make a_test.go and b_test.go pass.":                   false,
		"Update Add so a_test.go passes":                       false,
		"Rewrite the parser and make a_test.go green":          false,
		"Fix the failing tests in a_test.go":                   false,
		"- All tests in `a_test.go` pass\r\n- Remove the flag": false,
		"Speed it up without editing a_test.go":                false,
		"Do NOT modify a_test.go":                              false,
		"Leave a_test.go unchanged":                            false,
	} {
		if got := Names(Requests(text), "pkg/a_test.go"); got != want {
			t.Errorf("%q permits a change: %v, want %v", text, got, want)
		}
	}
}

func TestRequestsNameNothingNew(t *testing.T) {
	t.Parallel()
	word := rapid.SampledFrom(strings.Split("a_test.go|x/|a_|test.go|pass|update |do not |edit | so | |. |\n", "|"))
	rapid.Check(t, func(t *rapid.T) {
		text := strings.Join(rapid.SliceOf(word).Draw(t, "words"), "")
		if Names(Requests(text), "a_test.go") && !strings.Contains(text, "a_test.go") {
			t.Fatalf("%q came to name the file as %q", text, Requests(text))
		}
	})
}
