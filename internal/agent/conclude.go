package agent

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"ralph/internal/secret"
	"ralph/internal/text"
)

// conclude says what came of a turn whose process has exited. The exit status
// never makes a turn a success: several CLIs exit 0 after an error.
func (t *turn) conclude(name string, exit int) Result {
	result := Result{Text: t.message.String(), Session: t.session, Usage: t.usage, Denied: t.denied}
	if u := t.usage; u.Cost == 0 && u.Input+u.Cached+u.Output > 0 {
		result.Usage.Priced = false // the CLI has no price for this model
	}
	switch {
	case t.finished:
		result.End = Finished
	case t.failure != nil:
		if result.End = t.failure.classify(); result.End == Limited {
			result.ResetAt = cmp.Or(t.resetAt, statedReset(t.failure.String(), time.Now()))
		}
		result.Detail = name + ": " + t.brief(t.failure.message, detailLimit)
	default:
		result.End, result.Detail = Crashed, t.exited(name, exit)
		if exit == 0 {
			result.Detail = t.withStderr(name + " exited without a final message")
		}
	}
	if result.End == Crashed && !t.began && exit < exitSignal {
		result.End = Unavailable // trying again would fail in the same way
	}
	return result
}

func (t *turn) exited(name string, exit int) string {
	return t.withStderr(fmt.Sprintf("%s exited with status %d", name, exit))
}

func (t *turn) withStderr(detail string) string {
	if said := strings.TrimSpace(secret.Mask(t.stderr.String(), t.secrets)); said != "" {
		return detail + ": " + text.OneLine(text.Tail(said, detailLimit-len(cutMark)-1), detailLimit)
	}
	return detail
}

// brief makes one short line of s. It masks first: half a secret would not be recognised later.
func (t *turn) brief(s string, limit int) string {
	s = secret.Mask(s, t.secrets)
	return text.OneLine(s[:min(len(s), 8*limit)], limit)
}
