package watch

import (
	"cmp"
	"context"
	"os"
	"strings"

	"ralph/internal/git"
	"ralph/internal/journal"
	"ralph/internal/proc"
	"ralph/internal/tracker"
	"ralph/internal/ui"
)

// Issues returns the issues of the repository that is checked out at workdir, as its watch last saw them.
// It returns nil if that has never been watched on this machine, and makes no request.
func Issues(ctx context.Context, workdir string) (*ui.Issues, error) {
	_, neverWatched := os.Stat(homes())
	if _, _, inRepo := git.Locate(workdir); !inRepo || neverWatched != nil {
		return nil, nil //nolint:nilerr // there is nothing to show
	}
	repo, err := git.Open(ctx, workdir)
	if err != nil {
		return nil, err
	}
	_, remote, noRemote := tracker.RemoteOf(ctx, repo)
	h := homeOf(remote)
	_, noBoard := os.Stat(h.path("board.json"))
	if isClone := strings.HasPrefix(repo.Root, proc.RealPath(homes())+"/"); noRemote != nil || isClone || noBoard != nil {
		return nil, repo.Close()
	}
	return h.issues(), repo.Close()
}

func (h home) issues() *ui.Issues {
	b := h.board()
	all := &ui.Issues{Repo: b.Repo, Label: b.Label, Live: proc.Alive(b.PID), Polled: b.Polled, Trouble: b.Trouble, Rows: []ui.Issue{}}
	for _, c := range b.inOrder() {
		state := cmp.Or(c.State, Ready)
		if state == Working && !all.Live {
			state = Ready
		}
		row := ui.Issue{
			Number: c.Number, Title: c.Title, URL: c.URL, State: string(state), Tone: state.tone(), Detail: c.Detail,
			Branch: c.Branch, PullRequest: c.PullURL, Turns: c.Spent.Turns, Cost: c.Spent.Cost,
		}
		if d, err := h.issueDir(c.Number, ""); err == nil && d.Run != "" {
			row.Clone, row.Run = d.clone, d.Run
			if state == Working {
				row.Detail = ui.Join(": ", row.Detail, currentStep(d.state()))
			}
		}
		all.Rows = append(all.Rows, row)
	}
	return all
}

// currentStep returns the step that a run is at, or "".
func currentStep(s *journal.State) string {
	if s != nil {
		for _, work := range ui.Underway(s) {
			return work.Step
		}
	}
	return ""
}
