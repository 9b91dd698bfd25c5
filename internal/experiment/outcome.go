package experiment

import (
	"context"
	"io/fs"
	"slices"
	"strings"

	"ralph/internal/gate"
	"ralph/internal/text"
)

// An outcome is what became of some tests in one run.
type outcome struct {
	gate.Result
	files    fs.FS // the tree that it ran on
	answered bool  // the run came to its own end
	passed   []string
	failed   []string
	absent   []string // were asked for and have no result, as they did not build, load or start
}

// read sorts the tests that pass on the change's tree by the result of a trial.
func (l *lab) read(ctx context.Context, s *suite, t trial, r gate.Result) outcome {
	o := s.read(r, s.passing, t.tests)
	o.files = l.Repo.FS(ctx, t.tree)
	return o
}

// read sorts the known tests into passed and failed by a result. Of asked, or of all if that is nil, the rest are absent.
func (s *suite) read(r gate.Result, known, asked []string) outcome {
	o := outcome{Result: r, answered: r.Status == gate.Green || r.Status == gate.Red}
	if asked == nil {
		asked = known
	}
	switch {
	case !o.answered:
	case s.byTest() && r.Tests != nil:
		o.passed, o.failed = text.Within(known, r.Tests.Passed), text.Within(known, r.Tests.Failed)
		o.absent = text.Without(asked, slices.Concat(o.passed, o.failed, r.Tests.Skipped))
	case s.byTest():
		o.absent = asked
	case r.Status == gate.Green:
		o.passed = known
	default:
		o.failed = known
	}
	return o
}

// message returns what a failed test said.
func (o outcome) message(test string) (string, bool) {
	if test == o.Gate.Command {
		return o.Output, true
	}
	return o.Message(test)
}

// failing returns those of the tests that failed with the fault least, or with a higher one.
func (l *lab) failing(o outcome, tests []string, least fault) []string {
	return slices.DeleteFunc(text.Within(tests, o.failed), func(test string) bool { return l.fault(o, test) < least })
}

// gist returns the part of a failure that says most.
func (o outcome) gist(test string) string {
	unit, _ := gate.Split(test)
	for _, name := range []string{test, unit, "*"} {
		if message, _ := o.message(name); message != "" {
			return text.Head(keyLines(message), 400)
		}
	}
	if slices.Contains(o.absent, test) {
		return text.Head(keyLines(o.Output), 400)
	}
	return ""
}

var keyLine = text.Pattern(`(?m)^\s*E +(\S.*)|^\s*(\w*Error\b.*|error\b.*|\S+\.go:\d+:.*|(?:left|right): .*)`)

// keyLines returns the lines of a message that state an error, or else all of it.
func keyLines(message string) string {
	var lines []string
	for _, m := range keyLine().FindAllStringSubmatch(message, 3) {
		lines = append(lines, m[1]+m[2])
	}
	if len(lines) == 0 {
		return strings.TrimSpace(message)
	}
	return strings.Join(lines, "\n")
}

// Title returns the name of a test without its unit.
func Title(test string) string {
	unit, title := gate.Split(test)
	if title == "(whole file)" {
		return unit
	}
	return title
}
