package gate

import (
	"slices"

	"ralph/internal/ecosystem"
)

// A Rest is what a gate does when its failed tests do not stop it, as they do in `a && b`.
// For that it runs a second time, in which the stand-ins and hooks make each test runner exit 0.
type Rest struct {
	Stops    int  `json:"stops,omitempty"`    // the runners that failed
	Finished bool `json:"finished,omitempty"` // nothing else did
}

// StoppedShort reports whether a red result may leave checks unrun.
func (r Result) StoppedShort() bool {
	return r.Tests != nil && slices.Contains(r.Tests.Broken, "*") || r.Rest != nil && !r.Rest.Finished
}

// breaksRest reports whether a step fails now that passed, behind failed tests, before.
func breaksRest(before, after Result) bool {
	if before.Rest == nil || !before.Rest.Finished {
		return false
	} else if after.Rest == nil {
		return !after.Tests.red()
	}
	return !after.Rest.Finished || after.Rest.Stops > before.Rest.Stops
}

// afterTests reports whether x is seen to run tests, and whether it has more to run after the first of them.
// If it is not, they may be its first program.
func (x *expansion) afterTests() (seen, more bool) {
	first := slices.IndexFunc(x.programs, func(p program) bool {
		_, kind := p.tool()
		return kind == ecosystem.Test
	})
	return first >= 0, len(x.programs) > 0 && slices.ContainsFunc(x.programs[max(first, 0)+1:], func(p program) bool { return !p.fed })
}

// mayGoOn reports whether x can do no harm if it takes failed tests for passed, such as to publish or to leave a stamp.
func (x *expansion) mayGoOn() bool {
	return !x.unfit() && !slices.ContainsFunc(x.programs, func(p program) bool { return p.args[0] == "touch" || p.args[0] == "wireit" })
}
