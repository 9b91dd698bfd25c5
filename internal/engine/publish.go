package engine

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/google/renameio/v2"

	"ralph/internal/git"
	"ralph/internal/journal"
)

func (e *Engine) tipRef() string { return "refs/ralph/runs/" + e.state.ID + "/tip" }

// pinTip makes the run's own ref follow the journal.
func (e *Engine) pinTip() error {
	if e.state.Tip == "" || !e.settings.Commit {
		return nil
	}
	return e.Repo.SetRef(e.tipRef(), e.state.Tip)
}

// publish moves the owner's branch and files up to the verified side. It can be
// repeated at any point, and being unable to is no error: the journal says why.
func (e *Engine) publish() error {
	s := e.state
	if s.Published == s.Tip && s.Shown == s.View {
		return nil
	}
	if err := errors.Join(e.pinTip(), e.showBooks()); err != nil {
		return err
	}
	reached, why := s.Tip, ""
	if s.Published != s.Tip {
		err := e.Repo.Advance(s.Branch, s.Published, s.Tip)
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
	want, err := e.Repo.Lookup(e.state.View, b.path)
	if err != nil {
		return err
	}
	was, err := e.Repo.Lookup(stale, b.path)
	if err != nil || was == want {
		return err
	}
	now, err := e.inCheckout(b.path, was)
	if err != nil || now != was && !now.IsZero() {
		return err
	}
	return e.Repo.Restore(b.path, want)
}

// mirror writes the loop file that other tools read. Where git tracks that file,
// it gets its committed bytes back when the run ends.
func (e *Engine) mirror(end *journal.End) error {
	if e.plan.Files.Loop == "" {
		return nil
	}
	if branch, _, err := e.Repo.Head(); err != nil || e.settings.Commit && branch != e.state.Branch {
		return err
	}
	name := e.InRoot(e.plan.Files.Loop)
	blob, err := e.Repo.Resolve("HEAD:" + name)
	switch {
	case err != nil:
		return err
	case blob != "" && end != nil:
		return e.Repo.Restore(name, git.Entry{Mode: git.Regular, ID: blob})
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
	file := filepath.Join(e.Repo.Root, name)
	if err := errors.Join(os.MkdirAll(filepath.Dir(file), 0o755), renameio.WriteFile(file, content, 0o644)); err != nil {
		return fmt.Errorf("write %s: %w", name, err)
	}
	return nil
}
