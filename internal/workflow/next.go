package workflow

import (
	"cmp"
	"maps"
	"slices"
)

// An Outcome is the result of a step.
type Outcome string

// The outcomes.
const (
	Pass     Outcome = "pass"   // the step did its job
	Fault    Outcome = "fault"  // it found something for a fresh context to fix
	Refuse   Outcome = "refuse" // the work is wrong: corrections, then the attempt fails
	Remind   Outcome = "remind" // no promise or verdict: one correction
	Escalate Outcome = "doubt"  // only the owner could allow it: one correction, then held
	Wait     Outcome = "wait"   // ask the same context again
	Fail     Outcome = "fail"   // the attempt is over, and charged
	Redo     Outcome = "redo"   // start it again, free of charge
	GiveUp   Outcome = "give_up"
)

// A Position is where a task stands in its flow. The zero value is its start.
type Position struct {
	Step        Step         `json:"step,omitempty"`
	Fixing      bool         `json:"fixing,omitempty"`   // a fix must come before Step runs again
	Attempts    int          `json:"attempts,omitempty"` // that have ended
	Fixes       map[Step]int `json:"fixes,omitempty"`    // begun, over all attempts
	Corrections int          `json:"corrections,omitempty"`
	Waits       int          `json:"waits,omitempty"`
	// Pending is what the next turn must answer, in the context of the last one.
	// When it is empty the next turn is a fresh context.
	Pending Outcome `json:"asked,omitempty"`
	// Warned is set once an Escalate has had its correction in this attempt.
	Warned bool `json:"warned,omitempty"`
}

// Ended reports whether the task is over.
func (p Position) Ended() bool { return p.Step == Done || p.Step == Blocked || p.Step == Held }

// Writing reports whether the next turn may change the work.
func (p Position) Writing() bool { return p.Fixing || p.Step == Implement }

// Fresh reports whether the next turn is a new context that implements the item.
func (p Position) Fresh() bool { return (p.Step == Implement || p.Step == "") && p.Pending == "" }

// Name returns the step as people see it.
func (p Position) Name() string {
	if p.Fixing {
		return string(p.Step) + "_fix"
	}
	return string(p.Step)
}

// Enter returns p if the flow has its step. Otherwise the task is new or its settings have changed, and Enter returns
// the start of a fresh attempt.
func (f Flow) Enter(p Position) Position {
	if f.stage(p.Step) < 0 {
		return f.restart(p)
	}
	return p
}

// Next returns the position that follows an outcome. Every outcome but Redo
// uses up some budget or moves forward, so a task ends.
func (f Flow) Next(p Position, o Outcome) Position {
	switch o {
	case Pass:
		return f.pass(p)
	case Fault:
		return f.fault(p)
	case Refuse, Remind, Escalate:
		return f.correct(p, o)
	case Wait:
		if p.Waits == MaxWaits {
			return f.fail(p)
		}
		p.Waits++
		p.Pending = Wait
		return p
	case Redo:
		if p.Step == Land {
			return f.restart(p)
		}
		p.Pending = ""
		return p
	case GiveUp:
		return end(p, Blocked)
	default:
		return f.fail(p)
	}
}

func (f Flow) pass(p Position) Position {
	p.Pending = ""
	if p.Fixing {
		p.Fixing = false
		return p
	}
	next := f.stage(p.Step) + 1
	if next == len(f.Stages) {
		return end(p, Done)
	}
	p.Step = f.Stages[next].Step
	return p
}

func (f Flow) fault(p Position) Position {
	stage := f.Stages[f.stage(p.Step)]
	switch {
	case p.Fixes[p.Step] < stage.Fixes:
		fixes := map[Step]int{}
		maps.Copy(fixes, p.Fixes)
		fixes[p.Step]++
		return Position{Step: cmp.Or(stage.From, p.Step), Fixing: true, Attempts: p.Attempts, Fixes: fixes}
	case stage.Advisory:
		return f.pass(p)
	}
	return end(p, Blocked)
}

func (f Flow) correct(p Position, o Outcome) Position {
	switch silent := o == Remind && !p.Writing(); { // a reviewer that gave no verdict
	case silent && p.Pending != Remind:
		p.Pending = Remind
		return p
	case silent && p.Step == Validate: // there is nothing to fix
		return end(p, Blocked)
	case silent:
		return f.fault(p)
	case o == Escalate && p.Warned:
		return end(p, Held)
	case p.Corrections == MaxCorrections, o == Remind && p.Pending == Remind:
		return f.fail(p)
	case !p.Writing() && f.Stages[0].Step != Implement: // this flow has no author to correct
		return f.fail(p)
	case !p.Writing():
		p.Step = Implement
	}
	p.Corrections++
	p.Pending, p.Warned = o, p.Warned || o == Escalate
	return p
}

func (f Flow) fail(p Position) Position {
	if p.Attempts+1 >= f.Attempts {
		return end(p, Blocked)
	}
	p.Attempts++
	return f.restart(p)
}

func (f Flow) restart(p Position) Position {
	return Position{Step: f.Stages[0].Step, Attempts: p.Attempts, Fixes: p.Fixes}
}

func end(p Position, at Step) Position {
	return Position{Step: at, Attempts: p.Attempts + 1, Fixes: p.Fixes}
}

func (f Flow) stage(step Step) int {
	return slices.IndexFunc(f.Stages, func(s Stage) bool { return s.Step == step })
}
