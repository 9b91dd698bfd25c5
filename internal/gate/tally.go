package gate

import (
	"encoding/json"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// An outcome is a set of the ways in which one test ended; a retry adds another.
type outcome uint8

const (
	passed outcome = 1 << iota
	failed
	skipped
)

const (
	separator    = "::"
	wholeFile    = "(whole file)"     // the test that a file is when it declares none
	untested     = " [no test files]" // ends a broken unit that holds no tests
	messageLimit = 2000
	messageCount = 500
)

// A tally gathers results from every runner that one gate calls.
type tally struct {
	roots    []string // the workdir, resolved and as given
	readable bool     // a runner reported, if only that it had nothing to run
	outcomes map[string]outcome
	messages map[string]string
	clean    func(string) string // applied to names and messages on the way out
}

func newTally(dir string) *tally {
	t := &tally{roots: []string{dir}, outcomes: map[string]outcome{}, messages: map[string]string{}, clean: strings.Clone}
	if resolved, err := filepath.EvalSymlinks(dir); err == nil {
		t.roots = []string{resolved, dir}
	}
	return t
}

// record notes how a test ended or, with no name, a unit as a whole.
func (t *tally) record(unit, name string, o outcome, message string) {
	t.readable = true
	key := t.relative(unit)
	if name != "" {
		key += separator + t.relative(name)
	}
	t.outcomes[key] |= o
	if o == failed && message != "" && len(t.messages) < messageCount {
		t.messages[key] = strings.Clone(message[:min(len(message), lineLimit)])
	}
}

// relative takes the checkout's own path out of s.
func (t *tally) relative(s string) string {
	for _, root := range t.roots {
		if filepath.IsAbs(root) {
			s = strings.ReplaceAll(s, root+"/", "")
		}
	}
	return s
}

func (t *tally) message(name string) string {
	return bothEnds(strings.TrimSpace(t.clean(t.relative(t.messages[name]))), messageLimit)
}

// tests returns nil if no runner reported. A test that both failed and passed
// was retried if the gate succeeded, and otherwise counts as failed.
func (t *tally) tests(succeeded bool) *Tests {
	if !t.readable {
		return nil
	}
	tests := &Tests{}
	for _, key := range slices.Sorted(maps.Keys(t.outcomes)) {
		o, name := t.outcomes[key], t.clean(key)
		red := o&failed != 0 && (!succeeded || o&passed == 0)
		switch {
		case !strings.Contains(key, separator):
			if red {
				tests.Broken = append(tests.Broken, name)
			}
		case red:
			tests.Failed = append(tests.Failed, name)
		case o&passed != 0:
			tests.Passed = append(tests.Passed, name)
		default:
			tests.Skipped = append(tests.Skipped, name)
		}
	}
	return tests
}

// readEvents reads what the hooks left in dir.
func (t *tally) readEvents(dir string) {
	entries, _ := os.ReadDir(dir) // a gate that removed the folder is not readable test by test
	for _, entry := range entries {
		name := filepath.Join(dir, entry.Name())
		if strings.HasPrefix(entry.Name(), "go.") {
			reader := newGoReader(t)
			eachLine(name, reader.read)
			reader.finish()
		} else {
			eachLine(name, t.readEvent)
		}
	}
}

// readEvent reads one line from the pytest plugin or the node reporter.
func (t *tally) readEvent(line string) {
	var event struct{ File, Name, Outcome, Message string }
	if json.Unmarshal([]byte(line), &event) != nil {
		return
	}
	t.readable = true
	unit := t.relative(event.File)
	if rel, err := filepath.Rel(t.roots[0], unit); err == nil {
		unit = rel
	}
	if o := map[string]outcome{"passed": passed, "failed": failed, "skipped": skipped}[event.Outcome]; o != 0 {
		t.record(unit, event.Name, o, event.Message)
	}
}

func eachLine(name string, each func(string)) {
	f, err := os.Open(name)
	if err != nil {
		return
	}
	lines := &lineWriter{each: each}
	_, _ = io.Copy(lines, f) // what could be read still counts
	_ = f.Close()
	lines.flush()
}

// A note is a failure's message as it is gathered line by line, within bounds.
type note []byte

func (n *note) add(line string) {
	if len(*n) < messageLimit {
		*n = append(append(*n, line...), '\n')
	}
}
