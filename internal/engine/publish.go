package engine

import (
	"context"
	"errors"
	"fmt"
	"time"

	"ralph/internal/git"
	"ralph/internal/journal"
)

func (e *Engine) tipRef() string { return "refs/ralph/runs/" + e.state.ID + "/tip" }

// pinTip points the run's own ref at a commit that is, or is about to be, the tip.
func (e *Engine) pinTip(tip git.ID) error {
	if tip == "" || !e.settings.Commit {
		return nil
	}
	return e.Repo.SetRef(context.TODO(), e.tipRef(), tip)
}

// whyBehind tells the owner why their branch lacks the work, and how to get it.
func (e *Engine) whyBehind() string {
	s := e.state
	if at, err := e.Repo.Resolve(context.TODO(), "refs/heads/"+s.Branch); err == nil && at == "" && s.Published != "" {
		return fmt.Sprintf("the branch %s was deleted: `git branch %[1]s %s` brings it back, with the work", s.Branch, e.tipRef())
	}
	return fmt.Sprintf("%s could not be moved up to the work: %s. The commits are at %s, and the same command brings them over", s.Branch, s.Behind, e.tipRef())
}

// publish moves the owner's branch and files up to the verified side. It can be
// repeated at any point, and being unable to is no error: the journal says why.
func (e *Engine) publish() error {
	s := e.state
	if s.Published == s.Tip && s.Shown == s.View {
		return nil
	}
	if err := e.showBooks(); err != nil {
		return err
	}
	reached, why := s.Tip, ""
	if s.Published != s.Tip {
		err := e.Repo.Advance(context.TODO(), s.Branch, s.Published, s.Tip)
		if blocked, ok := errors.AsType[*git.BlockedError](err); ok {
			reached, why = s.Published, blocked.Reason
		} else if err != nil {
			return err
		}
	}
	if reached != s.Published || s.Shown != s.View || why != s.Behind {
		e.emit(journal.Event{Type: journal.Published, Text: why, Landing: &journal.Landing{Commit: reached, View: s.View}})
	}
	return e.fault
}

// showBooks writes the books that no commit will bring to the checkout.
func (e *Engine) showBooks() error {
	for _, b := range e.books {
		if b.onDisk {
			if err := e.replaceBook(b, e.state.Shown); err != nil {
				return err
			}
		}
	}
	return nil
}

// replaceBook gives a book in the checkout the view's content, if it is missing
// or still as it was in the tree stale. Anything else is the owner's edit.
func (e *Engine) replaceBook(b book, stale git.ID) error {
	want, err := e.Repo.Lookup(context.TODO(), e.state.View, b.path)
	if err != nil {
		return err
	}
	was, err := e.Repo.Lookup(context.TODO(), stale, b.path)
	if err != nil || was == want {
		return err
	}
	now, err := e.inCheckout(b.path, was)
	if err != nil || now != was && !now.IsZero() {
		return err
	}
	return e.Repo.Revise(context.TODO(), b.path, was, want)
}

// mirror writes the loop file that other tools read. Where git tracks that file,
// it gets its committed bytes back when the run ends.
func (e *Engine) mirror(end *journal.End) error {
	if e.plan.Files.Loop == "" {
		return nil
	}
	if branch, _, err := e.Repo.Head(context.TODO()); err != nil || e.settings.Commit && branch != e.state.Branch {
		return err
	}
	name := e.InRoot(e.plan.Files.Loop)
	blob, err := e.Repo.Resolve(context.TODO(), "HEAD:"+name)
	switch {
	case err != nil:
		return err
	case blob != "" && end != nil:
		return e.Repo.Restore(context.TODO(), name, git.Entry{Mode: git.Regular, ID: blob})
	case blob == "":
		if err := e.Repo.Exclude(name); err != nil {
			return err
		}
	}
	reason := "null"
	if end != nil {
		reason = string(end.Status)
		if end.Reason != "" {
			reason = string(end.Reason)
		}
	}
	content := fmt.Appendf(nil, "---\nrunning: %t\niteration: %d\nmax_iterations: %d\nstarted_at: %q\nstop_reason: %s\n---\n\nralph writes this file. `ralph status` has the whole state.\n",
		end == nil, e.state.Iterations, e.state.Start.MaxIterations, e.state.StartedAt.Format(time.RFC3339), reason)
	return e.Repo.WriteFile(name, content)
}
