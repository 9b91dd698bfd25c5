package gate

import (
	"slices"

	"ralph/internal/ecosystem"
)

// A Rest is the outcome of the steps that failed tests would skip, such as b in `a && b`. To find it the gate runs a
// second time, with each test runner made to exit 0.
type Rest struct {
	Stops    int  `json:"stops,omitempty"`    // how many runners failed
	Finished bool `json:"finished,omitempty"` // no other step failed
}

// StoppedShort reports whether a red result may leave checks unrun.
func (r Result) StoppedShort() bool {
	return r.Tests != nil && slices.Contains(r.Tests.Broken, "*") || r.Rest != nil && !r.Rest.Finished
}

// breaksRest reports whether a step after the failed tests passed before, and fails now.
func breaksRest(before, after Result) bool {
	if before.Rest == nil || !before.Rest.Finished {
		return false
	} else if after.Rest == nil {
		return !after.Tests.red()
	}
	return !after.Rest.Finished || after.Rest.Stops > before.Rest.Stops
}

// afterTests reports whether x runs a known test runner, and whether other programs follow it. If no runner is known,
// the first program is taken for one.
func (x *expansion) afterTests() (seen, more bool) {
	first := slices.IndexFunc(x.programs, func(p program) bool {
		_, kind := p.tool()
		return kind == ecosystem.Test
	})
	return first >= 0, len(x.programs) > 0 && slices.ContainsFunc(x.programs[max(first, 0)+1:], func(p program) bool { return !p.fed })
}

// mayGoOn reports whether it is safe to run x with failed tests treated as passed. It is not if x would then publish,
// or write a stamp file.
func (x *expansion) mayGoOn() bool {
	return !x.unfit() && !slices.ContainsFunc(x.programs, func(p program) bool { return p.args[0] == "touch" || p.args[0] == "wireit" })
}
