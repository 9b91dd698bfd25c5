package experiment

import (
	"bytes"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"

	"ralph/internal/ecosystem"
	"ralph/internal/gate"
	"ralph/internal/text"
)

// A fault is the way in which a test failed. A higher one says more of the product.
type fault int

const (
	unknown   fault = iota // its message is not at hand, or it ran out of time
	lack                   // it did not build, or used a name or a file that is not there
	crash                  // the product crashed under it
	assertion              // it checked something, and found it wrong
)

var (
	// timedOut matches the end of a time limit: the runner's, or one that the test set.
	timedOut = text.Pattern(`(?im)\btest timed out\b|\btimeout of \d+ ?ms exceeded|\bexceeded timeout of\b|\bFailed: Timeout\b` +
		`|^\s*(E +)?[\w.]*\[?Timeout(Expired|Error)?\]?(:|$)|\bError: .*\bETIMEDOUT\b|\bcode: .ETIMEDOUT|deadline[ _]exceeded|\bi/o timeout\b` +
		`|(\.go:\d+|Error): (timed out\b|timeout( waiting| after|$))|value: (Elapsed\(|Timeout\b)`)
	// awaitsTimeout matches a test's word that it wanted a time limit to end.
	awaitsTimeout = text.Pattern(`(?i)\b(want|wanted|expected)\W+(context.)?deadline[ _]exceeded`)
	// unstarted matches a program that could not be started.
	unstarted = text.Pattern(`\bspawn(Sync)? .*\bE(NOENT|ACCES)\b|\bfork/exec |executable file not found|\b(status|code):? 12[67]\b|\b12[67] (!==?|==) 0\b`)
	noFile    = text.Pattern(`(?im)^.*(\bENOENT\b|no such file).*`)
	// exited matches a program that a test ran, and that did not end well.
	exited = text.Pattern(`(?m)^.*(returned non-zero exit status|\bCommand failed:).*`)
	// unbuilt matches what compilers, loaders and shells say of something that is not there.
	unbuilt = text.Pattern(`(?im)\[(build|setup) failed\]|could ?n.t compile|compilation (error|fail)|error(\[E\d+\]| (TS|CS)\d+)|: error: |undefined reference|cannot find symbol` +
		`|\.go:\d+:\d+: |\b(Syntax|Indentation|Import|ModuleNotFound|Name|NoMethod|Load|Reference|UndefinedFunction)Error\b|cannot find (module|package)|provide an export named` +
		`|unexpected keyword argument|positional arguments? but|required (positional|keyword-only) argument|does not have the attribute|takes no arguments` +
		`|can't open file|call to undefined|\b(ba|da)?sh: .*(not found|cannot open|no such file)`)
	// misnamed matches an error that is a lack where a test meets it, and a crash where the product does.
	misnamed = text.Pattern(`has no attribute|is not a (function|constructor)`)
)

// fault classes the failure of a test, in the light of the languages that the change is in.
func (l *lab) fault(o outcome, test string) fault {
	message, ok := o.message(test)
	isCommand := test == o.Gate.Command
	if !ok || isCommand && o.Exit == 124 || timedOut().MatchString(awaitsTimeout().ReplaceAllString(message, "")) {
		return unknown
	}
	// A test that logs a lot may have its panic cut off the message, but it still ends its unit early.
	unit, _ := gate.Split(test)
	endedEarly := o.Tests != nil && slices.Contains(o.Tests.Broken, unit)
	var asserted, crashed, inTest, inProduct bool
	for _, syntax := range l.syntaxes() {
		asserted, crashed = asserted || syntax.Asserted().MatchString(message), crashed || syntax.Crashed().MatchString(message)
		if frame, ok := o.innermost(syntax, message, l.Repo.Prefix); ok {
			isTest := l.isTest(o, frame)
			inTest, inProduct = inTest || isTest, inProduct || !isTest
		}
	}
	switch {
	case isCommand && (o.Exit == 126 || o.Exit == 127), unstarted().MatchString(message) && !inProduct,
		l.namesNewFile(noFile().FindAllString(message, -1)), l.namesNewFile(exited().FindAllString(message, -1)):
		return lack
	case asserted && inProduct:
		return crash
	case asserted:
		return assertion
	case unbuilt().MatchString(message), misnamed().MatchString(message) && !inProduct:
		return lack
	case exited().MatchString(message):
		return crash
	case inTest && (crashed || noFile().MatchString(message)):
		return lack
	case crashed || inProduct || endedEarly:
		return crash
	}
	return assertion
}

// syntaxes returns those of the changed files and tests.
func (l *lab) syntaxes() (all []*ecosystem.ProductSyntax) {
	for _, c := range slices.Concat(l.Product, l.Tests) {
		if s := ecosystem.ProductOf(c.Path); s != nil && !slices.Contains(all, s) {
			all = append(all, s)
		}
	}
	return all
}

// namesNewFile reports whether a line names a file that the change creates, as a path or as a module.
func (l *lab) namesNewFile(lines []string) bool {
	return len(lines) > 0 && slices.ContainsFunc(l.files, func(f *file) bool {
		name := path.Base(f.name)
		if name == "__main__.py" {
			name = path.Base(path.Dir(f.name))
		}
		pattern := regexp.MustCompile(`\b` + regexp.QuoteMeta(strings.ToValidUTF8(strings.TrimSuffix(name, ".py"), "")) + `(\.py)?($|[^\w./-])`)
		return f.Old.IsZero() && slices.ContainsFunc(lines, pattern.MatchString)
	})
}

var foreignFrame = text.Pattern(`(site|dist)-packages/|(^|/)lib/python\d|node_modules/|^<`)

// innermost returns the innermost frame of a failure that is the project's own. A path that
// leads out of the folder, as a lane's does, is cut down to the one that the tree has.
func (o outcome) innermost(syntax *ecosystem.ProductSyntax, message, workdir string) (ecosystem.Frame, bool) {
	if syntax.Frames == nil {
		return ecosystem.Frame{}, false
	}
	for _, frame := range syntax.Frames(message) {
		frame.File = path.Clean(frame.File)
		if foreignFrame().MatchString(frame.File) {
			continue
		} else if fs.ValidPath(frame.File) {
			return frame, true
		}
		for frame.File != "" {
			_, frame.File, _ = strings.Cut(frame.File, "/")
			if info, err := fs.Stat(o.files, path.Join(workdir, frame.File)); err == nil && !info.IsDir() {
				return frame, true
			}
		}
	}
	return ecosystem.Frame{}, false
}

// isTest reports whether a frame lies in a test, or in a script that the gate itself runs.
func (l *lab) isTest(o outcome, frame ecosystem.Frame) bool {
	isProduct := slices.ContainsFunc(l.files, func(f *file) bool { return f.name == frame.File })
	if ecosystem.IsTest(frame.File) || !isProduct && slices.Contains(strings.Fields(o.Gate.Command), frame.File) {
		return true
	} else if syntax := ecosystem.ProductOf(frame.File); syntax == nil || syntax.InlineTests == nil {
		return false
	}
	// Among inline tests it is the product's only if its line is seen to be an assertion outside them.
	raw, err := fs.ReadFile(o.files, path.Join(l.Repo.Prefix, frame.File))
	lines := bytes.Split(sourceOf(frame.File, raw).code, []byte("\n"))
	return err != nil || frame.Line < 1 || frame.Line > len(lines) || !bytes.Contains(lines[frame.Line-1], []byte("assert"))
}
