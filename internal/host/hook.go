package host

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"ralph/internal/agent"
	"ralph/internal/checkout"
	"ralph/internal/git"
	"ralph/internal/integrate"
	"ralph/internal/journal"
	"ralph/internal/runs"
	"ralph/internal/text"
	"ralph/internal/ui"
)

// Timeout is the time limit that install gives the hook. By default the hook
// answers within Patience, which leaves it time to end a gate and say so.
const (
	Timeout  = 2 * time.Hour
	Patience = Timeout - 5*time.Minute
)

const newsLimit = 1500

// A Hook is one call of `ralph hook stop`.
type Hook struct {
	Stop
	Within time.Duration
	// Recorded returns the options that a run of the checkout at root was started with.
	Recorded func(root string, run *journal.State) (runs.Options, error)
}

// Answer takes the loop one step on, if the conversation that stopped has one.
func (h Hook) Answer(ctx context.Context) Answer {
	home, root := h.locate()
	if root == "" || !h.endsTurn() {
		return h.idle()
	}
	lease, err := readLease(home)
	switch {
	case errors.Is(err, os.ErrNotExist):
		return Answer{}
	case err != nil:
		return LetGo(errors.Join(err, Release(home)))
	case !lease.covers(h.Stop):
		return Answer{}
	case h.Status == "aborted" || h.Status == "error":
		return LetGo(errors.New("its turn was cut short. The loop waits; `ralph cancel` ends it"))
	}
	said := h.finalMessage(lease.Heard)
	if len(h.Background) > 0 && slices.Contains([]string{"", agent.Wait}, agent.Promise(said)) {
		return Answer{Note: "ralph waits for this conversation's background work. If that never ends, ask the agent to finish its step."}
	}
	answer, err := h.step(ctx, home, root, lease, said)
	if _, busy := errors.AsType[*checkout.BusyError](err); busy || errors.Is(err, context.Canceled) {
		return LetGo(fmt.Errorf("%w. Nothing has passed, and `ralph start` takes the loop up again", err))
	} else if err != nil {
		return LetGo(errors.Join(err, Release(home)))
	}
	return answer
}

// idle returns the answer for a stop that concerns no loop. Outside a repository it has a note
// for the host's log alone, since a hook in the user's own settings runs in every folder.
func (h Hook) idle() Answer {
	if _, _, ok := git.Locate(cmp.Or(h.Dir, ".")); !ok && len(h.Roots) == 0 {
		return Answer{Note: "ralph: no repository here, and no loop", Quiet: true}
	}
	return Answer{}
}

// locate returns the checkout that has a loop, of those that the conversation
// works in, or no root. It starts no process: nearly every call ends here.
func (h Hook) locate() (home journal.Home, root string) {
	cwd, _ := os.Getwd() // on an error, the other folders are still tried
	for _, dir := range slices.Concat([]string{h.Dir}, h.Roots, []string{cwd, os.Getenv("CLAUDE_PROJECT_DIR")}) {
		if dir == "" {
			continue
		}
		if home, root = journal.Locate(dir); home.Leased() {
			return home, root
		}
	}
	return "", ""
}

// step gives the engine said as the reply to the lease's turn, and returns the next step or the summary.
func (h Hook) step(ctx context.Context, home journal.Home, root string, lease Lease, said string) (a Answer, err error) {
	deadline := time.Now().Add(h.Within)
	run, err := home.Load(lease.Run)
	if err != nil {
		return a, err
	}
	o, err := h.Recorded(root, run)
	if err != nil {
		return a, err
	}
	var news strings.Builder
	o.Observe = ui.Lines(&news)
	l, err := Open(ctx, o, lease.Outside)
	if err != nil {
		return a, err
	}
	defer func() { err = errors.Join(err, l.Close()) }()
	if now, _ := readLease(home); now != lease { // it changed hands before the lock was ours
		return a, nil
	}
	if l.State().End.Status != journal.Running {
		return l.ending(), Release(home)
	}
	if away, ok := errors.AsType[*integrate.AwayError](l.Away(ctx)); ok {
		return a, fmt.Errorf("the checkout has left %s, so nothing was checked or written: switch back, and `ralph start` takes the loop up again", away.Branch)
	}
	l.talk.answers, l.talk.said, l.talk.deadline = lease.Turn, said, deadline
	lease.Session, lease.Token, lease.Heard = h.session(), "", len(h.Replies)
	if err := lease.write(home); err != nil {
		return a, err
	}
	step, err := l.advance(ctx, lease)
	if step != "" {
		return Answer{Step: step, Note: strings.TrimSpace(text.Tail(news.String(), newsLimit))}, nil
	}
	end := l.State().End
	if a = l.ending(); err == nil || end.Status == journal.Running || end.Reason == journal.Errored {
		return a, err
	}
	a.Note += "\n\n" + err.Error() // the run itself ended well, and then its pull request failed
	return a, nil
}

func (l *Loop) ending() Answer {
	var summary strings.Builder
	ui.Summary(&summary, l.State())
	return Answer{Note: "ralph: " + strings.TrimSpace(summary.String()), Ended: true}
}
