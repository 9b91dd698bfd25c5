package gate

import (
	"fmt"
	"strconv"
	"strings"

	"ralph/internal/text"
)

var (
	cargoBinary = text.Pattern(`^\s+(?:Running (?:unittests )?(\S+) \(.*/([^/]+)-[0-9a-f]+\)|Doc-tests (\S+))$`)
	cargoTest   = text.Pattern(`^test (.+?)(?: \(line \d+\))?(?: - [a-z ]+)? \.\.\. (ok|FAILED|ignored)`)
)

// A cargoReader picks the results of cargo test out of a gate's output.
type cargoReader struct {
	tally   *tally
	unit    string
	running bool
	seen    map[string]int
	failing string
	note    note
}

func (r *cargoReader) read(line string) {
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
		r.running, r.tally.readable = true, true
	case strings.Contains(line, "test failed, to rerun pass"):
		r.tally.record("*", "", failed, "cargo test stops at the first target that fails.")
	case strings.HasPrefix(line, "error: ") && strings.HasSuffix(line, " failed:"): // the last words of --no-fail-fast
		delete(r.tally.outcomes, "*")
	case !r.running:
	case strings.HasPrefix(line, "test result: "), line == "failures:", strings.HasPrefix(line, "---- "):
		if r.seen[r.failing] > 0 {
			r.tally.record(r.unit, r.failing, failed, string(r.note))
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
			r.tally.record(r.unit, name, map[string]outcome{"ok": passed, "FAILED": failed, "ignored": skipped}[m[2]], "")
		}
	}
}

var (
	unittestName = text.Pattern(`^(FAIL: |ERROR: |UNEXPECTED SUCCESS: )?([\w.]+) \(([\w.]+)\)(?: |$)`)
	unittestEnd  = text.Pattern(`^Ran (\d+) tests? in [\d.]+s$`)
)

// An unittestReader picks the results of python -m unittest -v out of a gate's
// output. It believes them only if they add up to the count on the last lines.
type unittestReader struct {
	tally   *tally
	cases   map[[2]string]*unittestCase // by unit and name
	current *unittestCase
	started int
}

type unittestCase struct {
	outcome outcome
	note    note
}

func (r *unittestReader) read(line string) {
	if strings.HasPrefix(line, "Ran ") {
		if m := unittestEnd().FindStringSubmatch(line); m != nil {
			if n, _ := strconv.Atoi(m[1]); r.started >= n {
				r.tally.readable = true
				for key, c := range r.cases {
					r.tally.record(key[0], key[1], c.outcome, string(c.note))
				}
			}
			*r = unittestReader{tally: r.tally}
			return
		}
	}
	named := strings.Contains(line, " (") && r.name(unittestName().FindStringSubmatch(line))
	switch c := r.current; {
	case c == nil:
	case c.outcome == failed:
		if !named && strings.Trim(line, "=-") != "" {
			c.note.add(line)
		}
	case strings.Contains(line, "... skipped "), strings.HasSuffix(line, "... expected failure"):
		c.outcome = skipped
	}
}

func (r *unittestReader) name(m []string) bool {
	const caseLimit = 200_000
	if m == nil || !strings.Contains(m[3], ".") && m[1] == "" || len(r.cases) > caseLimit {
		return false
	}
	name, class := m[2], strings.TrimSuffix(m[3], "."+m[2])
	cut := max(0, strings.LastIndexByte(class, '.'))
	key := [2]string{class[:cut], class[min(cut+1, len(class)):] + "." + name}
	switch {
	case class == "unittest.loader._FailedTest":
		key = [2]string{name, ""}
	case strings.HasSuffix(name, "Module"):
		key = [2]string{class, ""}
	case strings.HasSuffix(name, "Class") && !strings.HasPrefix(name, "test"):
		key[1] = ""
	}
	if r.cases == nil {
		r.cases = map[[2]string]*unittestCase{}
	}
	if r.cases[key] == nil {
		r.cases[key] = &unittestCase{outcome: passed}
	}
	if r.current = r.cases[key]; m[1] == "" {
		r.started++
	} else {
		r.current.outcome = failed
	}
	return true
}
