package tracker

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"time"

	"ralph/internal/git"
)

type gitHubPull struct {
	Number int
	URL    string `json:"html_url"`
	Body   string
	State  PullState
	Merged time.Time `json:"merged_at"`
	Closed time.Time `json:"closed_at"`
	Head   struct {
		Ref  string
		SHA  git.ID
		Repo gitHubRepo
	}
}

func (p gitHubPull) pull() Pull {
	if !p.Merged.IsZero() {
		p.State = Merged
	}
	return Pull{Number: p.Number, URL: p.URL, Body: p.Body, State: p.State, Branch: p.Head.Ref, Commit: p.Head.SHA, Ended: p.Closed}
}

// qualified returns the head as owner:branch.
func (h Head) qualified() string {
	owner, _, _ := strings.Cut(h.Path, "/")
	return owner + ":" + h.Branch
}

func (g *gitHub) Pull(ctx context.Context, number int) (Pull, error) {
	var p gitHubPull
	err := g.api.get(ctx, g.at("/pulls/%d", number), &p)
	return p.pull(), err
}

func (g *gitHub) PullsFrom(ctx context.Context, head Head, _ string) (pulls []Pull, err error) {
	found, err := list[gitHubPull](ctx, g.api, g.at("/pulls"), "state=all&head="+escape(head.qualified()))
	for _, p := range found {
		if p.Head.Ref == head.Branch && strings.EqualFold(p.Head.Repo.FullName, head.Path) {
			pulls = append(pulls, p.pull())
		}
	}
	return pulls, err
}

func (g *gitHub) OpenPull(ctx context.Context, head Head, base string, text Text) (Pull, error) {
	in := map[string]any{"title": text.Title, "body": text.Body, "head": head.qualified(), "base": base, "draft": true}
	if head.Path != g.path {
		in["head_repo"] = head.Path // a fork may have the same owner
	}
	var p gitHubPull
	err := g.api.send(ctx, http.MethodPost, g.at("/pulls"), in, &p)
	return p.pull(), err
}

func (g *gitHub) EditPull(ctx context.Context, number int, body string) error {
	return g.api.send(ctx, http.MethodPatch, g.at("/pulls/%d", number), map[string]any{"body": body}, nil)
}

type gitHubRuns struct {
	Runs []struct {
		ID               int64
		Name, Conclusion string
		URL              string `json:"html_url"`
		Output           struct{ Title, Summary string }
		App              struct{ Slug string }
	} `json:"check_runs"`
}

type gitHubStatuses struct {
	Statuses []struct {
		State, Context, Description string
		URL                         string `json:"target_url"`
	}
}

func (g *gitHub) Checks(ctx context.Context, commit git.ID) (checks []Check, err error) {
	_, err = pages(ctx, g.api, g.at("/commits/%s/check-runs", commit), "", func(page gitHubRuns) {
		for _, r := range page.Runs {
			c := Check{Name: r.Name, Summary: strings.TrimSpace(r.Output.Title + "\n" + r.Output.Summary), URL: r.URL, Verdict: verdictOf(r.Conclusion)}
			if r.App.Slug == "github-actions" {
				c.job = r.ID
			}
			checks = append(checks, c)
		}
	})
	if Status(err) == http.StatusForbidden { // a fine-grained token may read Actions, and no checks
		checks, err = g.jobs(ctx, commit)
	}
	if err != nil {
		return nil, fmt.Errorf("read the checks of %s: %w", commit.Short(), err)
	}
	_, err = pages(ctx, g.api, g.at("/commits/%s/status", commit), "", func(page gitHubStatuses) {
		for _, s := range page.Statuses {
			checks = append(checks, Check{Name: s.Context, Summary: s.Description, URL: s.URL, Verdict: verdictOf(s.State)})
		}
	})
	return checks, err
}

// jobs returns the checks that are jobs of Actions.
func (g *gitHub) jobs(ctx context.Context, commit git.ID) (checks []Check, err error) {
	type run struct {
		ID   int64
		Path string // of its workflow
	}
	type runPage struct {
		Runs []run `json:"workflow_runs"`
	}
	type jobPage struct {
		Jobs []struct {
			ID               int64
			Name, Conclusion string
			URL              string `json:"html_url"`
		}
	}
	var runs []run
	if _, err := pages(ctx, g.api, g.at("/actions/runs"), "head_sha="+string(commit), func(page runPage) { runs = append(runs, page.Runs...) }); err != nil {
		return nil, err
	}
	for _, r := range newest(runs, func(r run) (string, int64) { return r.Path, r.ID }) {
		_, err := pages(ctx, g.api, g.at("/actions/runs/%d/jobs", r.ID), "", func(page jobPage) {
			for _, j := range page.Jobs {
				checks = append(checks, Check{Name: j.Name, URL: j.URL, Verdict: verdictOf(j.Conclusion), job: j.ID})
			}
		})
		if err != nil {
			return nil, err
		}
	}
	return checks, nil
}

func (g *gitHub) Log(ctx context.Context, _ git.ID, check Check) (string, error) {
	if check.job == 0 {
		return "", nil
	}
	log, err := g.api.log(ctx, g.at("/actions/jobs/%d/logs", check.job))
	// Cut off the clean-up steps that follow the failed one.
	if at := strings.LastIndex(log, "##[error]"); at >= 0 {
		line, _, _ := strings.Cut(log[at:], "\n")
		log = log[:at] + line
	}
	return log, err
}
