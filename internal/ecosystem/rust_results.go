package ecosystem

import (
	"fmt"
	"strings"

	"ralph/internal/text"
)

var (
	cargoBinary = text.Pattern(`^\s+(?:Running (?:unittests )?(\S+) \(.*/([^/]+)-[0-9a-f]+\)|Doc-tests (\S+))$`)
	// cargoOverflow is all that is said of a test that overflows its stack, as that ends the process.
	cargoOverflow = text.Pattern(`^thread '(.+)'(?: \(\d+\))? has overflowed its stack`)
	cargoTest     = text.Pattern(`^test (.+?)(?: \(line \d+\))?(?: - [a-z ]+)? \.\.\. (ok|FAILED|ignored)`)
)

// A cargoReader picks the results of cargo test out of a gate's output.
type cargoReader struct {
	results Recorder
	unit    string
	running bool
	seen    map[string]int
	failing string
	note    note
}

func (r *cargoReader) End() {}

func (r *cargoReader) Line(line string) {
	if strings.Contains(line, "Running") || strings.Contains(line, "Doc-tests") {
		if m := cargoBinary().FindStringSubmatch(text.Plain(line)); m != nil {
			r.unit, r.seen = m[2]+" "+m[1], map[string]int{}
			if m[3] != "" {
				r.unit = m[3] + " doc"
			}
		}
	}
	switch {
	case r.unit == "":
	case strings.HasPrefix(line, "running "):
		r.running = true
		r.results.Ran()
	case strings.Contains(line, "test failed, to rerun pass"):
		r.results.Record("*", "", Failed, "cargo test stops at the first target that fails.")
	case strings.HasPrefix(line, "error: ") && strings.HasSuffix(line, " failed:"): // how a run with --no-fail-fast ends
		r.results.Forget("*")
	case !r.running:
	case cargoOverflow().MatchString(line):
		r.results.Record(r.unit, Captured(cargoOverflow(), line), Failed, line)
	case strings.HasPrefix(line, "test result: "), line == "failures:", strings.HasPrefix(line, "---- "):
		if r.seen[r.failing] > 0 {
			r.results.Record(r.unit, r.failing, Failed, string(r.note))
		}
		r.failing, r.note = strings.TrimSuffix(strings.TrimPrefix(line, "---- "), " stdout ----"), nil
		r.running = !strings.HasPrefix(line, "test result: ")
	case r.seen[r.failing] > 0:
		r.note.add(line)
	default:
		if m := cargoTest().FindStringSubmatch(text.Plain(line)); m != nil {
			name := m[1]
			if r.seen[name]++; r.seen[name] > 1 { // examples of one item differ only by line
				name = fmt.Sprintf("%s #%d", name, r.seen[name])
			}
			r.results.Record(r.unit, name, map[string]Outcome{"ok": Passed, "FAILED": Failed, "ignored": Skipped}[m[2]], "")
		}
	}
}
