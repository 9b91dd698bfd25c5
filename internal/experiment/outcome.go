package experiment

import (
	"path"
	"slices"
	"strings"

	"ralph/internal/ecosystem"
	"ralph/internal/gate"
	"ralph/internal/text"
)

// An outcome is what became of some tests in one run.
type outcome struct {
	gate.Result
	answered bool // the run came to its own end
	passed   []string
	failed   []string
	absent   []string // were asked for and have no result, as they did not build, load or start
}

// read sorts the tests that pass on the change's tree by a result. asked is nil for all.
func (s *suite) read(r gate.Result, asked []string) outcome { return s.readOf(r, s.passing, asked) }

func (s *suite) readOf(r gate.Result, known, asked []string) outcome {
	o := outcome{Result: r, answered: r.Status == gate.Green || r.Status == gate.Red}
	if asked == nil {
		asked = known
	}
	switch {
	case !o.answered:
	case s.byTest() && r.Tests != nil:
		o.passed, o.failed = within(known, r.Tests.Passed), within(known, r.Tests.Failed)
		o.absent = without(asked, slices.Concat(o.passed, o.failed, r.Tests.Skipped))
	case s.byTest():
		o.absent = asked
	case r.Status == gate.Green:
		o.passed = known
	default:
		o.failed = known
	}
	return o
}

// A fault is the way in which a test failed.
type fault int

const (
	unknown   fault = iota // its message is not at hand, or it ran out of time
	lack                   // it did not build, or used a name or a file that is not there
	crash                  // the product crashed under it
	assertion              // it checked something, and found it wrong
)

var (
	timedOut = text.Pattern(`(?i)\btest timed out\b|\btimeout of \d+ ?ms exceeded|\bexceeded timeout of\b|\bFailed: Timeout\b`)
	// unbuilt matches what compilers, loaders and shells say of something that is not there.
	unbuilt = text.Pattern(`(?im)\[(build|setup) failed\]|could ?n.t compile|compilation (error|fail)|error(\[E\d+\]| (TS|CS)\d+)|: error: |undefined reference|cannot find symbol` +
		`|\.go:\d+:\d+: |\b(Syntax|Indentation|Import|ModuleNotFound|Name|NoMethod|Load|Reference|UndefinedFunction)Error\b|cannot find (module|package)|provide an export named` +
		`|unexpected keyword argument|positional arguments? but|required (positional|keyword-only) argument|does not have the attribute|takes no arguments` +
		`|can't open file|call to undefined|\b(ba|da)?sh: .*(not found|cannot open|no such file)`)
	// misnamed matches an error that is a lack where a test meets it, and a crash where the product does.
	misnamed = text.Pattern(`has no attribute|is not a (function|constructor)`)
)

// message returns what a failed test said.
func (o outcome) message(test string) (string, bool) {
	if test == o.Gate.Command {
		return o.Output, true
	}
	return o.Message(test)
}

// fault classes the failure of a test, in the light of the languages that the change is in.
func (l *lab) fault(o outcome, test string) fault {
	message, ok := o.message(test)
	if !ok || timedOut().MatchString(message) {
		return unknown
	} else if test == o.Gate.Command && (o.Exit == 126 || o.Exit == 127) { // a shell could not start a program
		return lack
	}
	// A test that logs a lot may have its panic cut off the message, but it still ends its unit early.
	unit, _ := gate.Split(test)
	endedEarly := o.Tests != nil && slices.Contains(o.Tests.Broken, unit)
	crashed, inTest, inProduct := false, false, false
	for _, f := range l.files {
		if f.syntax == nil {
			continue
		} else if f.syntax.Asserted().MatchString(message) {
			return assertion
		}
		if crashed = crashed || f.syntax.Crashed().MatchString(message); f.syntax.RaisedIn != nil {
			if file := f.syntax.RaisedIn(message); file != "" {
				isTest := ecosystem.NamedAsTest(file) || !path.IsAbs(file) && ecosystem.IsTest(file)
				inTest, inProduct = inTest || isTest, inProduct || !isTest
			}
		}
	}
	switch {
	case unbuilt().MatchString(message), misnamed().MatchString(message) && !inProduct, crashed && inTest:
		return lack
	case crashed || inProduct || endedEarly:
		return crash
	}
	return assertion
}

// failing returns the tests that failed in a way that is at least as telling as the one given.
func (l *lab) failing(o outcome, tests []string, least fault) []string {
	return slices.DeleteFunc(within(tests, o.failed), func(test string) bool { return l.fault(o, test) < least })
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

// leaves returns the tests that have no subtest among them.
func leaves(tests []string) []string {
	var parents []string
	for _, test := range tests {
		for i := strings.LastIndexByte(test, '/'); i > 0; i = strings.LastIndexByte(test[:i], '/') {
			parents = append(parents, test[:i])
		}
	}
	return without(tests, parents)
}

// Title returns the name of a test without its unit.
func Title(test string) string {
	unit, title := gate.Split(test)
	if title == "(whole file)" {
		return unit
	}
	return title
}
