package tracker

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"
)

// gitHub is a repository on GitHub, through gh.
type gitHub struct {
	api  *tool
	path string
}

func (g *gitHub) at(format string, args ...any) string {
	return "repos/" + g.path + fmt.Sprintf(format, args...)
}

type gitHubUser struct{ Login string }

func (g *gitHub) query(ctx context.Context, query string, variables map[string]any, data any) error {
	return g.api.send(ctx, http.MethodPost, "graphql", map[string]any{"query": query, "variables": variables}, &struct{ Data any }{data})
}

func (g *gitHub) Project(ctx context.Context) (Project, error) {
	var r struct {
		DefaultBranch string `json:"default_branch"`
		Parent        gitHubRepo
	}
	err := g.api.get(ctx, g.at(""), &r)
	return Project{DefaultBranch: r.DefaultBranch, Parent: r.Parent.FullName}, err
}

type gitHubRepo struct {
	FullName string `json:"full_name"`
}

// Self asks GraphQL, since REST has no user for the token of an app or a workflow.
func (g *gitHub) Self(ctx context.Context) (string, error) {
	var data struct{ Viewer gitHubUser }
	err := g.query(ctx, "query { viewer { login } }", map[string]any{}, &data)
	return data.Viewer.Login, err
}

func (g *gitHub) MayWrite(ctx context.Context, user string) (bool, error) {
	var r struct{ Permission string } // maintain is given as write, and triage as read
	err := g.api.get(ctx, g.at("/collaborators/%s/permission", url.PathEscape(user)), &r)
	return r.Permission == "admin" || r.Permission == "write", unlessGone(err)
}

func (g *gitHub) HasLabel(ctx context.Context, label string) (bool, error) {
	err := g.api.get(ctx, g.at("/labels/%s", escape(label)), nil)
	return err == nil, unlessGone(err)
}

// escape encodes a name for a path or a query. It encodes colons too, which gh and glab would take for placeholders.
func escape(name string) string { return strings.ReplaceAll(url.QueryEscape(name), "+", "%20") }

type gitHubIssue struct {
	Text
	Number  int
	URL     string `json:"html_url"`
	State   string
	User    gitHubUser
	Labels  []struct{ Name string }
	Created time.Time `json:"created_at"`
	Updated time.Time `json:"updated_at"`
	Pull    *struct{} `json:"pull_request"`
}

func (i gitHubIssue) issue() Issue {
	issue := Issue{Text: i.Text, Number: i.Number, URL: i.URL, Author: i.User.Login, Open: i.State == "open", Created: i.Created, Updated: i.Updated}
	for _, label := range i.Labels {
		issue.Labels = append(issue.Labels, label.Name)
	}
	return issue
}

// issues lists issues and pull requests, as GitHub has them in one list.
func (g *gitHub) issues(ctx context.Context, query string) (c Changes, err error) {
	c.Pulls = map[int]time.Time{}
	c.Now, err = pages(ctx, g.api, g.at("/issues"), query, func(page []gitHubIssue) {
		for _, i := range page {
			if i.Pull != nil {
				c.Pulls[i.Number] = i.Updated
			} else {
				c.Issues = append(c.Issues, i.issue())
			}
		}
	})
	return c, err
}

func (g *gitHub) Labelled(ctx context.Context, label string) ([]Issue, error) {
	c, err := g.issues(ctx, "state=open&labels="+escape(label))
	return c.Issues, err
}

func (g *gitHub) Changes(ctx context.Context, since time.Time) (Changes, error) {
	return g.issues(ctx, "state=all&since="+escape(since.UTC().Format(time.RFC3339)))
}

func (g *gitHub) Issue(ctx context.Context, number int) (Issue, error) {
	var i gitHubIssue
	if err := g.api.get(ctx, g.at("/issues/%d", number), &i); err != nil {
		return Issue{}, err
	}
	// gh follows the redirect for an issue that was moved to another repository. Treat it as closed.
	if i.Number != number {
		i.State = "moved"
	}
	return i.issue(), nil
}

const gitHubEdits = `query($owner: String!, $name: String!, $number: Int!) {
  repository(owner: $owner, name: $name) { issue(number: $number) {
    userContentEdits(first: 100) { nodes { editedAt deletedAt diff editor { login } } }
  } }
}`

// gitHubVersions is how many versions of a text GitHub keeps.
const gitHubVersions = 100

func (g *gitHub) Labelling(ctx context.Context, issue Issue, label string) (Labelling, error) {
	events, err := list[struct {
		ID      int64
		Event   string
		Actor   gitHubUser
		Created time.Time `json:"created_at"`
		Label   struct{ Name string }
		Rename  struct{ From string }
	}](ctx, g.api, g.at("/issues/%d/events", issue.Number), "")
	l := Labelling{Then: &issue.Text}
	for _, e := range events {
		if strings.EqualFold(e.Label.Name, label) {
			l.record(e.ID, e.Actor.Login, e.Created, e.Event == "labeled")
		}
	}
	if err != nil || l.By == "" {
		return l, err
	}
	for _, e := range slices.Backward(events) {
		if e.Event == "renamed" {
			l.undoRename(e.Created, e.Actor.Login, e.Rename.From)
		}
	}
	versions, err := g.versions(ctx, issue.Number)
	l.undoEdits(versions, gitHubVersions)
	return l, err
}

func (g *gitHub) versions(ctx context.Context, number int) (versions []version, err error) {
	var data struct {
		Repository struct {
			Issue struct {
				UserContentEdits struct {
					Nodes []struct {
						EditedAt, DeletedAt time.Time
						Diff                *string // the whole text, despite its name
						Editor              gitHubUser
					}
				}
			}
		}
	}
	owner, name, _ := strings.Cut(g.path, "/")
	err = g.query(ctx, gitHubEdits, map[string]any{"owner": owner, "name": name, "number": number}, &data)
	for _, e := range data.Repository.Issue.UserContentEdits.Nodes {
		versions = append(versions, version{e.EditedAt, e.Editor.Login, func() (string, bool) {
			return *cmp.Or(e.Diff, new("")), e.DeletedAt.IsZero()
		}})
	}
	// GitHub lists them newest first, but does not promise to. Sorting by time would not do, as times are in whole
	// seconds.
	if len(versions) > 1 && versions[0].at.Before(versions[len(versions)-1].at) {
		slices.Reverse(versions)
	}
	return versions, err
}

func (g *gitHub) Blockers(ctx context.Context, number int) (open []string, err error) {
	issues, err := list[gitHubIssue](ctx, g.api, g.at("/issues/%d/dependencies/blocked_by", number), "")
	for _, i := range issues {
		if i.State == "open" {
			open = append(open, i.URL)
		}
	}
	return open, unlessGone(err) // an older server has no dependencies
}

type gitHubComment struct {
	ID        int64
	User      gitHubUser
	Body      string
	Created   time.Time `json:"created_at"`
	Submitted time.Time `json:"submitted_at"` // of a review
	State     string
	Review    int64 `json:"pull_request_review_id"` // of a remark on a line
	Path      string
	Line      int
	WasLine   int `json:"original_line"`
}

func (c gitHubComment) comment(kind string) Comment {
	return Comment{ID: fmt.Sprint(kind, c.ID), Author: c.User.Login, Body: c.Body, Created: cmp.Or(c.Submitted, c.Created), Path: c.Path, Line: cmp.Or(c.Line, c.WasLine)}
}

func (g *gitHub) Comments(ctx context.Context, on Ref) (all []Comment, err error) {
	plain, err := list[gitHubComment](ctx, g.api, g.at("/issues/%d/comments", on.Number), "")
	for _, c := range plain {
		all = append(all, c.comment("c"))
	}
	if err != nil || !on.Pull {
		return all, err
	}
	reviews, err := list[gitHubComment](ctx, g.api, g.at("/pulls/%d/reviews", on.Number), "")
	if err != nil || len(reviews) == 0 {
		return all, err
	}
	submitted := map[int64]time.Time{}
	for _, r := range reviews {
		if r.State != "PENDING" && r.State != "DISMISSED" {
			submitted[r.ID] = r.Submitted
		}
		if r.State == "CHANGES_REQUESTED" || r.State == "COMMENTED" {
			all = append(all, r.comment("r"))
		}
	}
	remarks, err := list[gitHubComment](ctx, g.api, g.at("/pulls/%d/comments", on.Number), "")
	for _, c := range remarks {
		if at, ok := submitted[c.Review]; ok {
			c.Submitted = at
			all = append(all, c.comment("l"))
		}
	}
	return all, err
}

func (g *gitHub) Comment(ctx context.Context, on Ref, body string) error {
	return g.api.send(ctx, http.MethodPost, g.at("/issues/%d/comments", on.Number), map[string]any{"body": body}, nil)
}
