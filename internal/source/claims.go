package source

import (
	"bytes"
	"context"
	"strings"

	"ralph/internal/git"
	"ralph/internal/journal"
	"ralph/internal/plan"
	"ralph/internal/text"
)

// Claims are what an agent's edits of the plan files say.
type Claims struct {
	plan.Claims
	Entry   string // the text that the agent added to the progress file
	Rewrote bool   // it also changed or removed earlier lines there
}

// Update returns the agent's notes, the items that it found regressed, and those that it found blocked and that mayBlock accepts.
func (c Claims) Update(mayBlock func(key string) bool) Update {
	u := Update{Notes: c.Notes, States: map[string]plan.State{}, Why: "an agent marked it so"}
	for _, key := range c.Reopened {
		u.States[key] = plan.Open
	}
	for _, key := range c.Blocked {
		if mayBlock(key) {
			u.States[key] = plan.Blocked
		}
	}
	return u
}

// Claims reads the edits of the plan files between two trees.
func (s *Source) Claims(ctx context.Context, head journal.Head, from, to git.ID) (c Claims, err error) {
	changes, err := s.checkout.Repo.Diff(ctx, from, to)
	if err != nil {
		return c, err
	}
	progress := head.Plan.Files.Progress
	_, edited := s.format.(plan.MultiFile) // any file may be one that it reads
	for _, change := range changes {
		switch f, _ := s.File(change.Path); {
		case !f.Written || change.New.IsZero():
		case change.Path != s.checkout.InRoot(progress):
			edited = true
		default:
			if c.Entry, c.Rewrote, err = s.progressClaim(ctx, progress, from, to); err != nil {
				return c, err
			}
		}
	}
	if !edited {
		return c, nil
	}
	before := head.Plan
	if from != head.Verified {
		if before, err = s.Load(ctx, from); err != nil {
			return c, err
		}
	}
	after, err := s.Load(ctx, to)
	if err == nil {
		c.Claims = before.Claims(after)
	}
	return c, err
}

// progressClaim returns the lines that the agent added, wherever it put them,
// and whether any earlier line is gone.
func (s *Source) progressClaim(ctx context.Context, name string, from, to git.ID) (entry string, rewrote bool, err error) {
	before, err := s.read(ctx, from, name)
	if err != nil {
		return "", false, err
	}
	after, err := s.read(ctx, to, name)
	if added, ok := bytes.CutPrefix(after, bytes.TrimRight(before, " \r\n")); ok {
		return text.Lossy(added), false, err
	}
	old := map[string]int{}
	for line := range strings.Lines(text.Lossy(before)) {
		old[strings.TrimSpace(line)]++
	}
	var added strings.Builder
	for line := range strings.Lines(text.Lossy(after)) {
		if key := strings.TrimSpace(line); old[key] > 0 {
			old[key]--
		} else {
			added.WriteString(line)
		}
	}
	for line, missing := range old {
		rewrote = rewrote || missing > 0 && line != ""
	}
	return strings.TrimSpace(added.String()), rewrote, err
}
