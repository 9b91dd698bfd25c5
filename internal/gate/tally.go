package gate

import (
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"ralph/internal/ecosystem"
)

type outcome = ecosystem.Outcome

const (
	passed  = ecosystem.Passed
	failed  = ecosystem.Failed
	skipped = ecosystem.Skipped
)

const (
	separator    = "::"
	wholeFile    = "(whole file)" // the test name for a file that declares no tests
	untested     = ecosystem.Untested
	messageLimit = 2000
	messageCount = 500
)

// A tally is the ecosystem.Recorder for every runner that one gate calls.
type tally struct {
	roots    []string // the workdir, resolved and as given
	readable bool     // a runner reported, even if it had no tests
	outcomes map[string]outcome
	messages map[string]string
	clean    func(string) string // applied to the names and messages that it returns
}

func newTally(dir string) *tally {
	t := &tally{roots: []string{dir}, outcomes: map[string]outcome{}, messages: map[string]string{}, clean: strings.Clone}
	if resolved, err := filepath.EvalSymlinks(dir); err == nil {
		t.roots = []string{resolved, dir}
	}
	return t
}

func (t *tally) Ran() { t.readable = true }

func (t *tally) Forget(unit string) { delete(t.outcomes, t.relative(unit)) }

func (t *tally) Record(unit, name string, o outcome, message string) {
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

// readEvents reads what the hooks left in dir. A file named after an ecosystem goes to its reader, and XML is a report.
func (t *tally) readEvents(dir string) error {
	entries, err := os.ReadDir(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil // a gate that removed the folder is not readable test by test
	}
	for _, entry := range entries {
		var reader ecosystem.Reader = eventReader{t}
		for _, e := range ecosystem.All {
			if e.ReadEvents != nil && strings.HasPrefix(entry.Name(), e.Name+".") {
				reader = e.ReadEvents(t)
			}
		}
		switch name := filepath.Join(dir, entry.Name()); {
		case !entry.Type().IsRegular():
		case ecosystem.Names{"*.xml", "*.trx"}.Match(name):
			_ = t.readReport(name) // one that was cut short leaves the verdict to the exit status
		default:
			err = errors.Join(err, readLines(name, reader))
		}
	}
	return err
}

// An eventReader reads the hooks' own format: one JSON object for each test or unit.
type eventReader struct{ *tally }

func (eventReader) End() {}

func (t eventReader) Line(line string) {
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
		t.Record(unit, event.Name, o, event.Message)
	}
}

func readLines(name string, reader ecosystem.Reader) error {
	f, err := os.Open(name)
	if err != nil {
		return err
	}
	defer f.Close()
	lines := &lineWriter{readers: []ecosystem.Reader{reader}}
	_, err = io.Copy(lines, f)
	lines.end()
	return err
}
