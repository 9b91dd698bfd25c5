package gate

import (
	"encoding/json"
	"slices"
	"strings"
)

// A goReader reads the output of one `go test -v` or `go test -json`.
type goReader struct {
	tally    *tally
	packages map[string]*goPackage // under "" for -v, which names a package only at its end
}

type goPackage struct {
	outcomes map[string]outcome // zero while the test runs
	notes    map[string]note
	current  string
	crashed  bool
	partial  string // -json splits long lines
}

func newGoReader(t *tally) *goReader { return &goReader{tally: t, packages: map[string]*goPackage{}} }

func (r *goReader) read(line string) {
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
		p.partial = whole[max(0, len(whole)-lineLimit):]
	}
}

func (r *goReader) open(stream string) *goPackage {
	if r.packages[stream] == nil {
		r.packages[stream] = &goPackage{outcomes: map[string]outcome{}, notes: map[string]note{}}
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
	case verdict == "untested", strings.HasPrefix(words[0], "."): // the shim's word, or a pattern that matches no package yet
		delete(r.packages, stream)
		delete(r.tally.outcomes, words[0])
		r.tally.record(words[0]+untested, "", failed, "")
	default:
		p.close(r.tally, words[0], verdict != "FAIL")
		delete(r.packages, stream)
	}
}

// finish records the tests of a run that was cut off. A run that printed
// nothing had no packages.
func (r *goReader) finish() {
	if len(r.packages) == 0 {
		r.tally.readable = true
	}
	for _, p := range r.packages {
		if len(p.outcomes) > 0 {
			p.close(r.tally, "go test", false)
		}
	}
}

var goVerdicts = []struct {
	prefix  string
	outcome outcome
}{{"--- PASS: ", passed}, {"--- FAIL: ", failed}, {"--- SKIP: ", skipped}}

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
			if p.outcomes[name] |= verdict.outcome; p.outcomes[name]&failed == 0 {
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
func (p *goPackage) close(t *tally, unit string, ok bool) {
	blamed := ""
	for name, o := range p.outcomes {
		switch {
		case ok && o == passed|failed:
			o = passed
		case ok && o&^failed == 0:
			continue
		case o == 0:
			o, p.crashed = failed, true
		}
		if o&failed != 0 {
			o, blamed = failed, name
		}
		t.record(unit, name, o, string(p.notes[name]))
	}
	switch {
	case ok:
		t.record(unit, "", passed, "")
	case blamed == "":
		t.record(unit, "", failed, string(p.notes[p.current]))
	case p.crashed:
		t.record(unit, "", failed, "It ended early, so its later tests did not run.")
	}
}
