// Package evidence holds the plain data that the verifier makes and the journal stores.
package evidence

import (
	"slices"

	"ralph/internal/git"
)

// A Retained is an earlier version of tests or of a gate, which goes on judging the run's work.
type Retained struct {
	Tree  git.ID   `json:"tree"`  // holds that version
	Paths []string `json:"paths"` // the files to take from it; one that it lacks is taken away
	// Command is the gate that runs them.
	Command string `json:"command,omitempty"`
	// Tests names those that must pass. With none, the gate must pass as a whole.
	Tests []string `json:"tests,omitempty"`
	// Red says that the tests were failing. Each is released once it passes.
	Red bool `json:"red,omitempty"`
	// Unmet says that it was not seen to pass on the tip, so failing there does not excuse it.
	Unmet bool `json:"unmet,omitempty"`
}

// Changed lists what a change did to the checks.
type Changed struct {
	Tests []string `json:"tests,omitempty"` // the names of tests that it removed, skipped, renamed or emptied
	Gates []string `json:"gates,omitempty"` // the files of gates that it changed
}

// A Proof is what the experiments on a change found.
type Proof struct {
	ShownBy   []string  `json:"shown_by,omitempty"`  // tests that pass with the change, and fail without it
	Broken    []Failure `json:"broken,omitempty"`    // earlier tests that no longer pass as they were written
	Unnoticed []string  `json:"unnoticed,omitempty"` // changed code that can be broken with no test failing, as "file:line"
	NotTried  []string  `json:"not_tried,omitempty"` // experiments that were left out, each with the reason
	// Unfinished says that time ran out before a test was seen to notice some of the changed code.
	Unfinished bool `json:"unfinished,omitempty"`
}

// Holds reports whether a test shows the change, and none of its code was found, or is still suspected, to go unnoticed.
func (p Proof) Holds() bool { return len(p.ShownBy) > 0 && len(p.Unnoticed) == 0 && !p.Unfinished }

// A Listing is a proof as scripts read it. No list is nil.
type Listing struct {
	ShownBy      []string `json:"shown_by"`
	ChangedTests []string `json:"changed_tests"` // those that the change broke, then the others that it did away with
	Unnoticed    []string `json:"unnoticed"`
	NotTried     []string `json:"not_tried"`
}

// List returns the listing of a proof, and of what its change did to the tests.
func (p Proof) List(c Changed) Listing {
	list := func(names []string) []string { return append([]string{}, names...) }
	l := Listing{list(p.ShownBy), []string{}, list(p.Unnoticed), list(p.NotTried)}
	for _, f := range p.Broken {
		l.ChangedTests = append(l.ChangedTests, f.Test)
	}
	for _, test := range c.Tests {
		if !slices.Contains(l.ChangedTests[:len(p.Broken)], test) {
			l.ChangedTests = append(l.ChangedTests, test)
		}
	}
	return l
}

// A Failure is a test that failed, and the gist of what it said.
type Failure struct {
	Test   string `json:"test"`
	Output string `json:"output,omitempty"`
}
