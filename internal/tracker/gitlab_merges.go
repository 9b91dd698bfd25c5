package tracker

import (
	"cmp"
	"context"
	"net/http"
	"time"

	"ralph/internal/git"
)

type gitLabMerge struct {
	IID                int
	URL                string `json:"web_url"`
	State, Description string
	SHA                git.ID
	Branch             string    `json:"source_branch"`
	Source             int64     `json:"source_project_id"`
	Updated            time.Time `json:"updated_at"`
	Merged             time.Time `json:"merged_at"`
	Closed             time.Time `json:"closed_at"`
}

func (m gitLabMerge) pull() Pull {
	state := PullState(m.State)
	if state != Merged && state != Closed { // opened, or locked while it is merged
		state = Opened
	}
	return Pull{Number: m.IID, URL: m.URL, Body: m.Description, State: state, Branch: m.Branch, Commit: m.SHA, Updated: m.Updated, Ended: cmp.Or(m.Merged, m.Closed)}
}

func (g *gitLab) Pull(ctx context.Context, number int) (Pull, error) {
	var m gitLabMerge
	err := g.api.get(ctx, g.at("/merge_requests/%d", number), &m)
	return m.pull(), err
}

func (g *gitLab) PullsFrom(ctx context.Context, head Head, _ string) (pulls []Pull, err error) {
	merges, err := list[gitLabMerge](ctx, g.api, g.at("/merge_requests"), "state=all&source_branch="+escape(head.Branch))
	if err != nil || len(merges) == 0 {
		return nil, err
	}
	source, err := g.project(ctx, head.Path)
	for _, m := range merges {
		if m.Source == source.ID {
			pulls = append(pulls, m.pull())
		}
	}
	return pulls, err
}

// OpenPull posts to the project that has the branch, as GitLab requires.
func (g *gitLab) OpenPull(ctx context.Context, head Head, base string, text Text) (Pull, error) {
	in := map[string]any{"title": "Draft: " + text.Title, "description": text.Body, "source_branch": head.Branch, "target_branch": base}
	if head.Path != g.path {
		target, err := g.project(ctx, g.path)
		if err != nil {
			return Pull{}, err
		}
		in["target_project_id"] = target.ID
	}
	var m gitLabMerge
	err := g.api.send(ctx, http.MethodPost, "projects/"+escape(head.Path)+"/merge_requests", in, &m)
	return m.pull(), err
}

func (g *gitLab) EditPull(ctx context.Context, number int, body string) error {
	return g.api.send(ctx, http.MethodPut, g.at("/merge_requests/%d", number), map[string]any{"description": body}, nil)
}

// Checks reads the commit's statuses. They include GitLab's own jobs, with the job's id as their id.
func (g *gitLab) Checks(ctx context.Context, commit git.ID) (checks []Check, err error) {
	type status struct {
		ID                        int64
		Name, Status, Description string
		URL                       string `json:"target_url"`
		AllowFailure              bool   `json:"allow_failure"`
	}
	statuses, err := list[status](ctx, g.api, g.at("/repository/commits/%s/statuses", commit), "")
	for _, s := range newest(statuses, func(s status) (string, int64) { return s.Name, s.ID }) { // a commit may have had several pipelines
		if !s.AllowFailure {
			checks = append(checks, Check{Name: s.Name, Summary: s.Description, URL: s.URL, Verdict: verdictOf(s.Status), job: s.ID})
		}
	}
	return checks, err
}

func (g *gitLab) Log(ctx context.Context, _ git.ID, check Check) (string, error) {
	return g.api.log(ctx, g.at("/jobs/%d/trace", check.job))
}
