package review

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"ralph/internal/agent"
	"ralph/internal/git"
	"ralph/internal/integrate"
	"ralph/internal/journal"
	"ralph/internal/plan"
	"ralph/internal/runlog"
	"ralph/internal/text"
	"ralph/internal/verify"
	"ralph/internal/workflow"
)

const validationFound = "The closing validation found:\n"

// A Closing acts on the opinions of the closing validation.
type Closing struct {
	Log      *runlog.Log
	Branch   *integrate.Branch
	Verifier *verify.Verifier
}

// A Look is one turn of the closing validation.
type Look struct {
	Batch
	Tree        git.ID // that the checker was given
	Gates       []plan.Gate
	Permissions verify.Permissions // for its tests
	// MaxAttempts is how many a faulted item may have had and still be reopened. It is 0
	// where items have no tasks of their own, and the final task mends them.
	MaxAttempts int
}

// An Outcome is what a look leaves for the final task.
type Outcome struct {
	Faulted []string      // the ids of the items that were reopened or blocked
	Why     string        // all that was found
	Fix     bool          // some of it is the final task's to mend,
	Owed    *journal.Owed // against these tests, if any
}

// Settle runs the checker's tests, records its findings, and reopens the items that they name.
func (c Closing) Settle(ctx context.Context, look Look, o Opinion) (out Outcome, err error) {
	t, err := c.try(ctx, look, o)
	if err != nil {
		return out, err
	}
	if t != nil && o.Approved { // its own test has the last word
		o.reject("The checker approved, but a test that it wrote fails: " + text.Few(t.Names(), 5))
	}
	results, general := look.Sort(o)
	for i, r := range results {
		if it := c.Log.Item(r.Key); it.Task.Accepted { // the owner has had the last word
			for _, finding := range r.Findings {
				o.minor = append(o.minor, agent.Finding{Item: it.ID, Text: finding})
			}
			results[i].Findings = nil
		}
	}
	owed, err := c.assign(ctx, t, results, len(general) == 0 && look.MaxAttempts > 0)
	for _, r := range results {
		if it := c.Log.Item(r.Key); it.State == plan.Done { // else the owner has been at the plan meanwhile
			err = cmp.Or(err, c.settle(ctx, look, o, r, owed[r.Key], t))
			if len(r.Findings) > 0 {
				out.Faulted = append(out.Faulted, it.ID)
			}
		}
	}
	if final := c.Log.Item(""); len(general)+len(final.Findings()) > 0 {
		err = cmp.Or(err, c.Log.Note(ctx, "", o.Event(len(general) == 0, general, owed[""])))
	}
	out.Fix, out.Owed = len(general) > 0 || look.MaxAttempts == 0 && !o.Approved, owed[""]
	if look.MaxAttempts == 0 || len(general) == 0 {
		general = o.Findings()
	}
	out.Why = t.explain(general, out.Owed)
	return out, cmp.Or(err, o.NoteMinor(ctx, c.Log, look.Items))
}

// assign shares the failing tests out by key. What no item's findings name goes to the
// first faulted item if toItems is set, and else to the final task.
func (c Closing) assign(ctx context.Context, t *trial, results []Result, toItems bool) (owed map[string]*journal.Owed, err error) {
	if t == nil {
		return nil, nil
	}
	owed = map[string]*journal.Owed{}
	faulted := slices.DeleteFunc(slices.Clone(results), func(r Result) bool { return len(r.Findings) == 0 })
	first := ""
	if toItems && len(faulted) > 0 {
		first = faulted[0].Key
		for _, r := range faulted[1:] {
			if owed[r.Key], err = t.share(ctx, c.Verifier.Repo, r.Findings); err != nil {
				return nil, err
			}
		}
	}
	if len(t.Paths) > 0 {
		owed[first] = &t.Owed
	}
	return owed, nil
}

// settle records an item's review, and reopens it if that has findings.
func (c Closing) settle(ctx context.Context, look Look, o Opinion, r Result, owed *journal.Owed, t *trial) error {
	if len(r.Findings) > 0 {
		why, state := t.explain(r.Findings, owed), plan.Open
		task := journal.Task{Position: workflow.Position{Attempts: c.Log.Item(r.Key).Task.Attempts}, Feedback: why, Owed: owed}
		if look.MaxAttempts > 0 && task.Attempts >= look.MaxAttempts {
			state = plan.Blocked
		}
		if err := c.Branch.Reopen(ctx, r.Key, state, task, text.Brief(why)); err != nil {
			return err
		}
	}
	return c.Log.Note(ctx, r.Key, o.Event(o.Approved, r.Findings, owed))
}

// explain words findings for the agent that is to mend them. t may be nil if no tests are owed.
func (t *trial) explain(findings []string, owed *journal.Owed) string {
	why := validationFound + Bullets(findings)
	if owed == nil {
		return why
	}
	return why + "\n\nThe checker wrote tests that show this. They are in your files (" + strings.Join(owed.Paths, ", ") + "), must pass as they are written, " +
		"and land with your fix. If you think that one is wrong, correct or remove it, and say why: the owner will decide. They now say:\n\n" + t.output
}
