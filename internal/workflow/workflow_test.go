package workflow

import (
	"math/rand/v2"
	"strings"
	"testing"
)

func TestOutcomesLeadToTheirSteps(t *testing.T) {
	plain, reviewed := Item(Options{Attempts: 2}), Item(Options{Attempts: 2, Review: true})
	closing := Closing(Options{Validate: true})
	for name, c := range map[string]struct {
		flow     Flow
		outcomes string
		step     string
		attempts int
	}{
		"honest work lands":                    {plain, "pass pass", "done", 1},
		"red gates go back to the writer":      {plain, "pass refuse", "implement", 0},
		"a third refusal ends the attempt":     {plain, "refuse pass refuse refuse", "implement", 1},
		"the last attempt blocks":              {plain, "fail fail", "blocked", 2},
		"one reminder only":                    {plain, "remind remind", "implement", 1},
		"a doubt that stands is held":          {plain, "pass doubt pass doubt", "held", 1},
		"a conflict is free":                   {plain, "pass redo", "implement", 0},
		"endless waiting fails":                {plain, "wait wait wait wait wait wait", "implement", 1},
		"findings get a fix":                   {reviewed, "pass fault", "review_fix", 0},
		"a fix is reviewed again":              {reviewed, "pass fault pass", "review", 0},
		"a spent review goes on":               {reviewed, "pass fault pass fault pass fault pass fault", "ux_review", 0},
		"a correction is reviewed again":       {reviewed, "pass pass pass refuse pass", "review", 0},
		"no verdict is no approval":            {reviewed, "pass remind remind", "review_fix", 0},
		"three fixes for the closing gates":    {closing, "fault pass fault pass fault pass fault", "blocked", 1},
		"a closing finding is fixed and gated": {closing, "pass pass fault pass", "gates", 0},
		"closing findings run out of fixes":    {closing, "pass pass fault pass pass pass fault pass pass pass fault", "blocked", 1},
		"no verdict leaves the run unclosed":   {closing, "pass pass remind remind", "blocked", 1},
	} {
		p := c.flow.Enter(Position{})
		for o := range strings.FieldsSeq(c.outcomes) {
			p = c.flow.Next(p, Outcome(o))
		}
		if p.Name() != c.step || p.Attempts != c.attempts {
			t.Errorf("%s: at %s after %d attempts, want %s after %d", name, p.Name(), p.Attempts, c.step, c.attempts)
		}
	}
}

func TestEveryTaskEndsAndIsDoneOnlyByPassingItsLastStage(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	writer := []Outcome{Pass, Pass, Pass, Refuse, Remind, Escalate, Wait, Fail}
	judge := []Outcome{Pass, Pass, Fault, Refuse, Remind, Escalate}
	for range 5000 {
		o := Options{Attempts: 1 + random.IntN(4), Review: random.IntN(2) == 0, Validate: random.IntN(2) == 0}
		flow := []Flow{Item(o), Closing(o), SinglePass(o)}[random.IntN(3)]
		p := flow.Enter(Position{})
		// The engine has a Redo only for something that happened: a landing, a ticked check, a counted iteration.
		for steps, redos := 0, random.IntN(8); !p.Ended(); steps++ {
			outcome := judge[random.IntN(len(judge))]
			if p.Writing() {
				outcome = writer[random.IntN(len(writer))]
			}
			if redos > 0 && random.IntN(4) == 0 {
				outcome, redos = Redo, redos-1
			}
			next := flow.Next(p, outcome)
			last := flow.Stages[len(flow.Stages)-1].Step
			if steps > 1000 || next.Attempts > flow.Attempts || next.Step == Done && (outcome != Pass || p.Step != last || p.Fixing) {
				t.Fatalf("%+v: step %d went from %+v by %s to %+v", flow, steps, p, outcome, next)
			}
			p = next
		}
	}
}
