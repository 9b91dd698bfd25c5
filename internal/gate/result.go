// Package gate finds a project's checks, runs them, reads their results test by
// test, and tells what a change did to them.
//
// An fs.FS here is rooted at the repository's root, and dir is the workdir in
// it, "." at the root.
package gate

import (
	"strings"
	"time"

	"ralph/internal/plan"
)

// Status is how one run of a gate ended.
type Status string

// The statuses.
const (
	Green       Status = "green"
	Red         Status = "red"
	TimedOut    Status = "timed_out"  // it ran out of time, was ended by a signal or disturbed by another lane, so it says nothing of the code
	CannotRun   Status = "cannot_run" // a program is not installed, or a path dependency leaves the repository
	SetupFailed Status = "setup_failed"
)

// A Result is one run of one gate.
type Result struct {
	Gate    plan.Gate `json:"gate"`
	Status  Status    `json:"status"`
	Exit    int       `json:"exit"`
	Summary string    `json:"summary,omitempty"` // the failure in short; for CannotRun the cause and the fix
	Output  string    `json:"output,omitempty"`  // the end of what it printed
	Tests   *Tests    `json:"tests,omitempty"`   // nil: not readable test by test
	Rest    *Rest     `json:"rest,omitempty"`    // nil unless failed tests kept later steps from running
	Marker  bool      `json:"marker,omitempty"`  // it ended with the line ALL GATES PASS
	Touched []string  `json:"touched,omitempty"` // tracked files that it changed; the caller of Run fills it
	// Displaced says that it ran in a lane, though the work is in place: it may have lacked the checkout's ignored files.
	Displaced bool          `json:"displaced,omitempty"`
	Took      time.Duration `json:"took"`
	// Ports are those on which any lane listened while it ran; the caller of Run fills them.
	Ports        []Port `json:"ports,omitempty"`
	PortsUnknown bool   `json:"ports_unknown,omitempty"` // the OS does not tell
	Database     int    `json:"database,omitempty"`      // the port of a database server that it was seen to use
}

// A Port is a TCP port on which the processes of one lane listened.
type Port struct {
	Number    int    `json:"number"`
	Holder    Holder `json:"holder"`
	Ephemeral bool   `json:"ephemeral,omitempty"` // in the range from which the OS picks at random
	// Contacted says that something connected to it meanwhile. It is known only
	// of another lane's port that is not Ephemeral.
	Contacted bool `json:"contacted,omitempty"`
}

// A Holder says whose lane listened on a port.
type Holder string

// The holders.
const (
	Self      Holder = "self"
	OtherGate Holder = "gate"
	Agent     Holder = "agent"
)

// Tests holds sorted names of the form unit::test/subtest, the same in every
// checkout. A unit is a package, a file or a class.
type Tests struct {
	Passed  []string `json:"passed,omitempty"`
	Failed  []string `json:"failed,omitempty"`
	Skipped []string `json:"skipped,omitempty"`
	Broken  []string `json:"broken,omitempty"` // units that did not build, load or finish: they may hold more tests
}

// Ran counts the tests that passed or failed.
func (t *Tests) Ran() int {
	if t == nil {
		return 0
	}
	return len(t.Passed) + len(t.Failed)
}

// LastLine returns the last line of the output that is not blank.
func (r Result) LastLine() string {
	output := strings.TrimSpace(r.Output)
	return strings.TrimSpace(output[strings.LastIndexByte(output, '\n')+1:])
}

func (t *Tests) red() bool { return t != nil && len(t.Failed)+len(t.Broken) > 0 }
