package tracker

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"net/url"
	"slices"
	"strings"

	sdk "code.gitea.io/sdk/gitea"

	"ralph/internal/git"
	"ralph/internal/text"
)

func giteaPull(p *sdk.PullRequest, err error) (Pull, error) {
	if err != nil {
		return Pull{}, err
	}
	pull := Pull{Number: int(p.Index), URL: p.HTMLURL, Body: p.Body, State: PullState(p.State)}
	if p.HasMerged {
		pull.State = Merged
	}
	if ended := cmp.Or(p.Closed, p.Merged); ended != nil {
		pull.Ended = *ended
	}
	if p.Head != nil {
		pull.Branch, pull.Commit = p.Head.Name, git.ID(p.Head.Sha)
	}
	return pull, nil
}

func (g *gitea) Pull(ctx context.Context, number int) (Pull, error) {
	return giteaPull(unwrap(g.client(ctx).GetPullRequest(g.owner, g.name, int64(number))))
}

func (g *gitea) headName(head Head) string {
	if head.Path == g.owner+"/"+g.name {
		return head.Branch
	}
	return head.qualified()
}

// PullsFrom returns at most two pull requests: the one that Gitea finds by its branch, and the open one. Gitea cannot
// filter its list by branch.
func (g *gitea) PullsFrom(ctx context.Context, head Head, base string) ([]Pull, error) {
	first, err := giteaPull(unwrap(g.client(ctx).GetPullRequestByBaseHead(g.owner, g.name, url.PathEscape(base), g.headName(head))))
	if err != nil {
		return nil, unlessGone(err)
	}
	pulls := []Pull{first}
	if first.State == Opened {
		return pulls, nil
	}
	open, err := giteaList(func(p *sdk.PullRequest) int64 { return p.ID }, func(page sdk.ListOptions) ([]*sdk.PullRequest, *sdk.Response, error) {
		return g.client(ctx).ListRepoPullRequests(g.owner, g.name, sdk.ListPullRequestsOptions{ListOptions: page, State: sdk.StateOpen})
	})
	for _, p := range open {
		if p.Head != nil && p.Head.Name == head.Branch && p.Head.Repository != nil && strings.EqualFold(p.Head.Repository.FullName, head.Path) {
			pull, _ := giteaPull(p, nil)
			pulls = append(pulls, pull)
		}
	}
	return pulls, err
}

// OpenPull marks the draft as Gitea does, by the start of its title.
func (g *gitea) OpenPull(ctx context.Context, head Head, base string, text Text) (Pull, error) {
	return giteaPull(unwrap(g.client(ctx).CreatePullRequest(g.owner, g.name, sdk.CreatePullRequestOption{
		Head: g.headName(head), Base: base, Title: "WIP: " + text.Title, Body: text.Body,
	})))
}

func (g *gitea) EditPull(ctx context.Context, number int, body string) error {
	_, err := unwrap(g.client(ctx).EditPullRequest(g.owner, g.name, int64(number), sdk.EditPullRequestOption{Body: &body}))
	return err
}

func (g *gitea) reviews(ctx context.Context, number int64) (all []Comment, err error) {
	c := g.client(ctx)
	reviews, err := giteaList(func(r *sdk.PullReview) int64 { return r.ID }, func(page sdk.ListOptions) ([]*sdk.PullReview, *sdk.Response, error) {
		return c.ListPullReviews(g.owner, g.name, number, sdk.ListPullReviewsOptions{ListOptions: page})
	})
	for _, r := range reviews {
		// Gitea also dismisses a review when its author requests more changes. That does not withdraw it.
		askedAgain := slices.ContainsFunc(reviews, func(next *sdk.PullReview) bool {
			return next.State == sdk.ReviewStateRequestChanges && !next.Dismissed && login(next.Reviewer) == login(r.Reviewer)
		})
		if r.State == sdk.ReviewStatePending || r.Dismissed && !askedAgain {
			continue
		}
		if r.State == sdk.ReviewStateRequestChanges || r.State == sdk.ReviewStateComment {
			all = append(all, Comment{ID: fmt.Sprint("r", r.ID), Author: login(r.Reviewer), Body: r.Body, Created: r.Submitted})
		}
		if r.CodeCommentsCount == 0 {
			continue
		}
		remarks, err := unwrap(c.ListPullReviewComments(g.owner, g.name, number, r.ID))
		if err != nil {
			return nil, err
		}
		for _, m := range remarks {
			remark := Comment{ID: fmt.Sprint("l", m.ID), Author: login(m.Reviewer), Body: m.Body, Created: m.Created, Path: m.Path, Line: int(cmp.Or(m.LineNum, m.OldLineNum))}
			if m.Updated.After(m.Created) {
				if remark.Editors, err = g.commentEditors(ctx, Ref{Number: int(number), Pull: true}, m.ID); err != nil {
					return nil, err
				}
			}
			if remark.Created.Before(r.Submitted) {
				remark.Created = r.Submitted
			}
			all = append(all, remark)
		}
	}
	return all, err
}

func (g *gitea) Checks(ctx context.Context, commit git.ID) (checks []Check, err error) {
	statuses, err := giteaList(func(s *sdk.Status) int64 { return s.ID }, func(page sdk.ListOptions) ([]*sdk.Status, *sdk.Response, error) {
		return g.client(ctx).ListStatuses(g.owner, g.name, string(commit), sdk.ListStatusesOption{ListOptions: page})
	})
	for _, s := range newest(statuses, func(s *sdk.Status) (string, int64) { return s.Context, s.ID }) {
		checks = append(checks, Check{Name: s.Context, Summary: s.Description, URL: s.TargetURL, Verdict: verdictOf(string(s.State))})
	}
	return checks, err
}

// Log looks for a job of Gitea Actions, whose status is named "workflow / job (event)".
// Only an administrator of the repository may list the jobs.
func (g *gitea) Log(ctx context.Context, commit git.ID, check Check) (string, error) {
	if !strings.Contains(check.URL, "/actions/runs/") {
		return "", nil
	}
	jobs, err := g.failedJobs(ctx, commit)
	var job int64
	for _, j := range jobs {
		if j.HeadSha == string(commit) && strings.Contains(check.Name, "/ "+j.Name+" (") {
			job = max(job, j.ID)
		}
	}
	end := logTail()
	if job != 0 {
		err = g.get(ctx, func(log io.Reader) error {
			_, err := io.Copy(end, log)
			return err
		}, "/api/v1/repos/%s/%s/actions/jobs/%d/logs", g.owner, g.name, job)
	}
	if _, down := Outage(err); down {
		return "", err
	}
	return text.Tail(end.String(), logLimit), context.Cause(ctx)
}

func (g *gitea) failedJobs(ctx context.Context, commit git.ID) (all []*sdk.ActionWorkflowJob, err error) {
	c := g.client(ctx)
	runs, err := giteaList(func(r *sdk.ActionWorkflowRun) int64 { return r.ID }, func(page sdk.ListOptions) ([]*sdk.ActionWorkflowRun, *sdk.Response, error) {
		found, resp, err := c.ListRepoActionRuns(g.owner, g.name, sdk.ListRepoActionRunsOptions{ListOptions: page, HeadSHA: string(commit)})
		return cmp.Or(found, &sdk.ActionWorkflowRunsResponse{}).WorkflowRuns, resp, err
	})
	for _, run := range runs {
		jobs, err := giteaList(func(j *sdk.ActionWorkflowJob) int64 { return j.ID }, func(page sdk.ListOptions) ([]*sdk.ActionWorkflowJob, *sdk.Response, error) {
			found, resp, err := c.ListRepoActionRunJobs(g.owner, g.name, run.ID, sdk.ListRepoActionJobsOptions{ListOptions: page, Status: "failure"})
			return cmp.Or(found, &sdk.ActionWorkflowJobsResponse{}).Jobs, resp, err
		})
		if err != nil {
			return nil, err
		}
		all = append(all, jobs...)
	}
	return all, err
}
