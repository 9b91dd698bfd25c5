// Package workflow holds the steps of a task and their budgets as data, and the
// pure function from a step's outcome to the next step.
package workflow

// A Step is one thing that the engine does to a task.
type Step string

// The steps. A task ends at Done, Blocked or Held.
const (
	Implement    Step = "implement"
	Review       Step = "review"
	UXReview     Step = "ux_review"
	BranchReview Step = "branch_review"
	Checks       Step = "checks"
	Gates        Step = "gates"
	Hidden       Step = "hidden"
	Validate     Step = "validate"
	Land         Step = "land"

	Done    Step = "done"
	Blocked Step = "blocked"
	Held    Step = "held"
)

// PastGates reports whether a final task at this step has passed the closing gates.
func (s Step) PastGates() bool { return s == Hidden || s == Validate || s == Land }

// Bounds on one agent context.
const (
	MaxCorrections = 2
	MaxWaits       = 5
)

// A Stage is a step, and what follows when it finds a fault.
type Stage struct {
	Step     Step
	Fixes    int  // fresh contexts that may try to mend its findings
	Advisory bool // when the fixes are used up, the task goes on anyway
	From     Step // the earlier step that a fix has to pass again; "" for none
}

// A Flow is the sequence of stages of one task.
type Flow struct {
	Stages   []Stage
	Attempts int
}

// Options choose among the flows.
type Options struct {
	Attempts int
	Review   bool
	Hidden   bool
	Validate bool
}

var (
	review       = Stage{Step: Review, Fixes: 3, Advisory: true}
	uxReview     = Stage{Step: UXReview, Fixes: 2, Advisory: true}
	branchReview = Stage{Step: BranchReview, Fixes: 3, Advisory: true}
	hidden       = Stage{Step: Hidden, Fixes: 3, From: Gates}
)

// Item is the flow of one item.
func Item(o Options) Flow {
	return Flow{Attempts: o.Attempts}.
		then(true, Stage{Step: Implement}).
		then(o.Review, review, uxReview).
		then(true, Stage{Step: Land})
}

// Closing is the flow that follows the last item.
func Closing(o Options) Flow {
	const fixes = 3
	validate := Stage{Step: Validate, Fixes: 2, From: Gates}
	attempts := branchReview.Fixes + fixes + hidden.Fixes + validate.Fixes + 1 // so that the fixes run out first
	return Flow{Attempts: attempts}.
		then(o.Review, branchReview).
		then(true, Stage{Step: Gates, Fixes: fixes}, Stage{Step: Land}).
		then(o.Hidden, hidden).
		then(o.Validate, validate)
}

// SinglePass is the flow of a plan that is done in one pass. Every stage may use all
// of o.Attempts: the plan's own count of iterations is the bound.
func SinglePass(o Options) Flow {
	return Flow{Attempts: o.Attempts}.
		then(true, Stage{Step: Implement}).
		then(o.Review, review, uxReview).
		then(true, Stage{Step: Checks, Fixes: o.Attempts}, Stage{Step: Gates, Fixes: o.Attempts}).
		then(o.Hidden, hidden).
		then(o.Validate, Stage{Step: Validate, Fixes: o.Attempts, From: Checks}).
		then(true, Stage{Step: Land})
}

func (f Flow) then(wanted bool, stages ...Stage) Flow {
	if wanted {
		f.Stages = append(f.Stages, stages...)
	}
	return f
}

// Iterations returns how many fresh agent contexts the flow's budgets add up to.
func (f Flow) Iterations() int {
	n := 0
	for _, s := range f.Stages {
		switch {
		case s.Step == Implement:
			n += f.Attempts
		case s.Advisory:
			n += 2*s.Fixes + f.Attempts
		case s.Step == Validate:
			n++
		default:
			n += s.Fixes
		}
	}
	return n
}
