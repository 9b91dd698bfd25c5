package ecosystem

import (
	"encoding/json"
	"slices"
	"strings"
)

const goLineLimit = 16 << 10

// A goReader reads the output of one `go test -v` or `go test -json`.
type goReader struct {
	results  Recorder
	packages map[string]*goPackage // under "" for -v, which names a package only at its end
}

type goPackage struct {
	outcomes map[string]Outcome // zero while the test runs
	notes    map[string]note
	current  string
	crashed  bool
	partial  string // -json splits long lines
}

func newGoReader(r Recorder) Reader { return &goReader{results: r, packages: map[string]*goPackage{}} }

func (r *goReader) Line(line string) {
	var event struct{ Action, Package, Output string }
	if !strings.HasPrefix(line, `{"Time":`) || json.Unmarshal([]byte(line), &event) != nil {
		r.text("", line)
		return
	}
	if event.Action != "output" {
		return
	}
	p := r.open(event.Package)
	whole, ended := strings.CutSuffix(p.partial+event.Output, "\n")
	if p.partial = ""; ended {
		r.text(event.Package, whole)
	} else {
		p.partial = whole[max(0, len(whole)-goLineLimit):]
	}
}

func (r *goReader) open(stream string) *goPackage {
	if r.packages[stream] == nil {
		r.packages[stream] = &goPackage{outcomes: map[string]Outcome{}, notes: map[string]note{}}
	}
	return r.packages[stream]
}

func (r *goReader) text(stream, line string) {
	p := r.open(stream)
	verdict, rest, _ := strings.Cut(line, "\t")
	words := strings.Fields(rest)
	switch {
	case len(words) == 0 || !slices.Contains([]string{"ok  ", "FAIL", "?   ", "untested"}, verdict):
		p.read(line)
	case verdict == "untested", strings.HasPrefix(words[0], "."): // the shim's line for a package with no tests, or a pattern that matches no package
		delete(r.packages, stream)
		r.results.Forget(words[0])
		r.results.Record(words[0]+Untested, "", Failed, "")
	default:
		p.close(r.results, words[0], verdict != "FAIL")
		delete(r.packages, stream)
	}
}

// End records the tests of a run that was cut off. A run that printed
// nothing had no packages.
func (r *goReader) End() {
	if len(r.packages) == 0 {
		r.results.Ran()
	}
	for _, p := range r.packages {
		if len(p.outcomes) > 0 {
			p.close(r.results, "go test", false)
		}
	}
}

var goVerdicts = []struct {
	prefix  string
	outcome Outcome
}{{"--- PASS: ", Passed}, {"--- FAIL: ", Failed}, {"--- SKIP: ", Skipped}}

func (p *goPackage) read(line string) {
	if rest, ok := strings.CutPrefix(line, "=== "); ok {
		if words := strings.Fields(rest); len(words) == 2 {
			if p.current = words[1]; words[0] == "RUN" {
				p.outcomes[p.current] |= 0
			}
			return
		}
	}
	for _, verdict := range goVerdicts {
		_, rest, ok := strings.Cut(line, verdict.prefix)
		name, _, _ := strings.Cut(rest, " ")
		if _, started := p.outcomes[name]; ok && started {
			if p.outcomes[name] |= verdict.outcome; p.outcomes[name]&Failed == 0 {
				delete(p.notes, name)
			}
			return
		}
	}
	if strings.HasPrefix(line, "panic: ") || strings.HasPrefix(line, "fatal error: ") {
		p.crashed = true
	}
	if line != "FAIL" && line != "PASS" && !strings.HasPrefix(line, "exit status ") {
		n := p.notes[p.current]
		n.add(strings.TrimPrefix(line, "    "))
		p.notes[p.current] = n
	}
}

// close records a package's tests. In a package that passed, a line that tells
// of a failure is something that a test printed.
func (p *goPackage) close(t Recorder, unit string, ok bool) {
	blamed := ""
	for name, o := range p.outcomes {
		switch {
		case ok && o == Passed|Failed:
			o = Passed
		case ok && o&^Failed == 0:
			continue
		case o == 0:
			o, p.crashed = Failed, true
		}
		if o&Failed != 0 {
			o, blamed = Failed, name
		}
		t.Record(unit, name, o, string(p.notes[name]))
	}
	switch {
	case ok:
		t.Record(unit, "", Passed, "")
	case blamed == "":
		t.Record(unit, "", Failed, string(p.notes[p.current]))
	case p.crashed:
		t.Record(unit, "", Failed, "It ended early, so its later tests did not run.")
	}
}
