package ecosystem

import (
	"cmp"
	"regexp"
	"strings"

	"ralph/internal/text"
)

// An Outcome is a set of the ways in which one test ended; a retry adds another.
type Outcome uint8

// The ways in which a test can end.
const (
	Passed Outcome = 1 << iota
	Failed
	Skipped
)

// Untested ends the name of a unit that does not build and holds no tests.
const Untested = " [no test files]"

// A Recorder gathers the results of one run of a gate. A unit is a package, a
// file or a class; "*" stands for all that did not run.
type Recorder interface {
	// Ran notes that a runner reported, even if it had no tests.
	Ran()
	// Record notes how a test ended or, with no name, a unit as a whole.
	Record(unit, name string, o Outcome, message string)
	// Forget drops what was recorded for a unit as a whole.
	Forget(unit string)
}

// A Reader picks results out of text, and hands them to its Recorder.
type Reader interface {
	Line(string)
	End()
}

// A note is a failure's message as it is gathered line by line, within bounds.
type note []byte

func (n *note) add(line string) {
	const limit = 2000
	if len(*n) < limit {
		*n = append(append(*n, line...), '\n')
	}
}

// resultLines returns a ReadOutput for a runner that prints a line for each test. The pattern's groups are name,
// passed, skipped and unit. A test with neither passed nor skipped has failed. A line with only a unit sets it
// for the tests that follow; until then it is the argument unit.
func resultLines(pattern, unit string) func(Recorder) Reader {
	re := text.Pattern(pattern)
	return func(r Recorder) Reader { return &lineReader{r, re(), unit} }
}

type lineReader struct {
	results Recorder
	pattern *regexp.Regexp
	unit    string
}

func (*lineReader) End() {}

func (r *lineReader) Line(line string) {
	if !strings.Contains(line, "est") && !strings.Contains(line, " ... ") { // most output is passed over quickly
		return
	}
	groups := map[string]string{}
	for i, value := range r.pattern.FindStringSubmatch(text.Plain(line)) {
		groups[r.pattern.SubexpNames()[i]] += value
	}
	o := Failed
	switch {
	case groups["name"] == "":
		r.unit = cmp.Or(groups["unit"], r.unit)
		return
	case groups["passed"] != "":
		o = Passed
	case groups["skipped"] != "":
		o = Skipped
	}
	r.results.Record(cmp.Or(groups["unit"], r.unit), groups["name"], o, "")
}
