// Package plan holds the plain types that every format parses to, and the
// logic that needs no format: the dependency graph, claims and lint.
package plan

import (
	"fmt"
	"io/fs"
	"slices"

	"ralph/internal/text"
)

// Limits past which a plan is refused.
const (
	MaxBytes = 16 << 20
	MaxItems = 20_000
)

// A Format reads and edits one kind of plan file.
type Format interface {
	// Parse never returns nil: whatever is wrong is in Plan.Problems. path is
	// relative to workdir, which is consulted only for the plan's sibling files.
	Parse(path string, data []byte, workdir fs.FS) *Plan
	// Apply changes only the bytes that the edits must. It ignores an edit for
	// which the format has no place, and applying an edit twice changes nothing, AddItem aside.
	Apply(data []byte, edits ...Edit) ([]byte, error)
}

// MultiFile is a Format that keeps the state of its items in several files.
type MultiFile interface {
	// ApplyAll serves in place of Apply. It returns the new content of each file
	// that the edits change, by its path from the workdir.
	ApplyAll(path string, workdir fs.FS, edits ...Edit) (changed map[string][]byte, err error)
}

// A Cacher is a Format that can read a plan faster if it may remember the last version.
type Cacher interface {
	// Cached returns a Format that gives the same answers, with a memory of its own.
	Cached() Format
}

// A Plan is the user's file, or folder. All its paths are slash-separated and
// relative to the workdir, but those of a plan outside the repository are absolute.
type Plan struct {
	Format    string
	Path      string
	Title     string // names the run's branch when Branch is empty
	Objective string // what the plan file says of the whole job, for prompts
	Branch    string
	Items     []Item
	Gates     []Gate
	NoGates   bool // the plan says outright that there are none
	// DetectGates says that the project is yet to be built, and its gates are to be found as it appears.
	DetectGates bool
	Checks      []Check // a checklist's Validation boxes
	Files       Files
	Protected   []string // exact files, or prefixes ending in "/"
	Policy      Policy
	Status      Status
	// Frame changes when anything outside the items does that an agent may not touch.
	Frame    string
	Problems []Problem
}

// Files are the plan's siblings. Progress, Loop and Items need not exist yet.
type Files struct {
	Prompt   string   // the user's own prompt
	Progress string   // append-only notes
	Loop     string   // a mirror of the run's state, for other tools
	Context  []string // documents that the agent is pointed at
	Reserved []string // absent files that would instruct later agents, so no agent may create them
	Items    []string // the other files that hold the items' state, for a MultiFile
}

// State is where an item stands.
type State string

// Only the engine holds an item; a plan file can express all other states.
const (
	Open    State = "open"
	Done    State = "done"
	Blocked State = "blocked"
	Held    State = "held"
	Skipped State = "skipped"
	Manual  State = "manual"
)

// Settled reports whether an item in this state asks no more of the run.
func (s State) Settled() bool { return s == Done || s == Skipped || s == Manual }

// An Item is one unit of work.
type Item struct {
	ID       string // unique: the plan's own id, else the 1-based position
	Key      string // unique, and stable while the owner edits around it: the id, else a digest of the text
	Title    string // one line
	Body     string // all else that the plan says of the item, as Markdown
	Criteria []string
	State    State
	Notes    string // the one text that an agent may change
	Attempts int    // the count that the file records
	Priority int    // lowest first
	Line     int

	DependsOn    []string // IDs
	Parallel     bool     // in an Ordered plan, may run beside neighbours marked alike
	AllowedPaths []string // exact files, or prefixes ending in "/"; empty allows all
	Verify       string
	Allow        []string // AllowTests, AllowGates, or paths and globs: see AllowsPath
	Issue        string   // its reference in a tracker

	// Digest changes when anything in the item does but its state, notes and attempts.
	Digest string
}

// What an item may permit itself to change.
const (
	AllowTests = "tests"
	AllowGates = "gates"
)

// A Gate is a command that must exit 0.
type Gate struct {
	Name    string `json:"name"`
	Command string `json:"command"`
	Fast    bool   `json:"fast,omitempty"`  // a lint or a type check
	JUnit   string `json:"junit,omitempty"` // a glob of the reports that it writes
	From    string `json:"from,omitempty"`  // the file in which it was detected
}

// A Check is a box that only the engine ticks.
type Check struct {
	Text     string   `json:"text"`
	Commands []string `json:"commands"` // none: it is left to a person
	Done     bool     `json:"done"`
	Judged   bool     `json:"judged,omitempty"` // the wording, not the exit status, gives the verdict
}

// Severity says whether a problem keeps the plan from running.
type Severity string

// The severities.
const (
	Error   Severity = "error"
	Warning Severity = "warning"
)

// A Problem is something wrong with a plan.
type Problem struct {
	Severity Severity `json:"severity"`
	Line     int      `json:"line"`
	Message  string   `json:"message"` // the cause, and the next step
	Unsound  bool     `json:"-"`       // a warning to the owner, an error to the planner
	// LeftOut names each unfinished entry that the run will not do, for this cause.
	LeftOut []string `json:"left_out,omitempty"`
}

// Errorf records a problem that keeps the plan from running.
func (p *Plan) Errorf(line int, format string, args ...any) {
	p.Problems = append(p.Problems, Problem{Severity: Error, Line: line, Message: fmt.Sprintf(format, args...)})
}

// Warnf records a problem that does not.
func (p *Plan) Warnf(line int, format string, args ...any) {
	p.Problems = append(p.Problems, Problem{Severity: Warning, Line: line, Message: fmt.Sprintf(format, args...)})
}

// Omit warns that some unfinished entries, if any, are not run. line is that of
// the first, and why gives the cause and the way on.
func (p *Plan) Omit(line int, entries []string, why string) {
	if len(entries) > 0 {
		p.Warnf(line, "not run: %s: %s", text.Few(entries, 3), why)
		p.Problems[len(p.Problems)-1].LeftOut = entries
	}
}

// Err returns the plan's first error, with file and line, or nil.
func (p *Plan) Err() error {
	i := slices.IndexFunc(p.Problems, func(pr Problem) bool { return pr.Severity == Error })
	switch {
	case i < 0:
		return nil
	case p.Problems[i].Line == 0:
		return fmt.Errorf("%s: %s", p.Path, p.Problems[i].Message)
	}
	return fmt.Errorf("%s:%d: %s", p.Path, p.Problems[i].Line, p.Problems[i].Message)
}
