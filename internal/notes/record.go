package notes

import (
	"strings"
	"time"

	"ralph/internal/journal"
	"ralph/internal/plan"
	"ralph/internal/rules"
	"ralph/internal/secret"
	"ralph/internal/source"
	"ralph/internal/text"
	"ralph/internal/workflow"
)

// EntryLimit bounds what ralph itself writes of one attempt in the progress file.
const EntryLimit = 1500

// Redact returns c with secrets masked. Claims come from the plan files, which the check
// for secrets in a diff does not read.
func Redact(c source.Claims, secrets []secret.Secret) source.Claims {
	c.Entry = text.Head(rules.Redact(c.Entry, secrets), wordsLimit)
	for key, said := range c.Notes {
		c.Notes[key] = rules.Redact(said, secrets)
	}
	for i, found := range c.Found {
		c.Found[i] = Item(rules.Redact(found.Title+"\n"+found.Body, secrets))
	}
	return c
}

// Entry returns the progress entry for a done item whose agent wrote none.
// It says nothing of the checks, as the next item may read it before they end.
func Entry(it plan.Item, t journal.Task) string {
	entry := source.Heading(time.Now(), it) + "Done."
	said := Summary(t)
	for _, assumed := range t.Assumed {
		said += "\nAssumed: " + assumed
	}
	return strings.TrimSpace(entry + "\n" + text.Head(strings.TrimSpace(said), EntryLimit))
}

// Why returns the reason to show the owner for a task that ended on v: all of an agent's
// question, or else the verdict's first paragraph. For held work it adds the agent's summary.
func Why(v workflow.Verdict, t journal.Task) string {
	if v.Asked {
		return v.Why
	} else if said := Summary(t); t.Step == workflow.Held && said != "" {
		return text.Brief(v.Why) + "\n\nThe agent says: " + said
	}
	return text.Brief(v.Why)
}
