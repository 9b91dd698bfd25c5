package tracker

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"ralph/internal/text"
)

// gitLab is a project on GitLab, through glab.
type gitLab struct {
	api  *tool
	path string
}

func (g *gitLab) at(format string, args ...any) string {
	return "projects/" + escape(g.path) + fmt.Sprintf(format, args...)
}

type gitLabUser struct{ Username string }

type gitLabProject struct {
	ID            int64
	DefaultBranch string `json:"default_branch"`
	Parent        struct {
		Path string `json:"path_with_namespace"`
	} `json:"forked_from_project"`
}

func (g *gitLab) project(ctx context.Context, path string) (p gitLabProject, err error) {
	err = g.api.get(ctx, "projects/"+escape(path), &p)
	return p, err
}

func (g *gitLab) Project(ctx context.Context) (Project, error) {
	p, err := g.project(ctx, g.path)
	return Project{DefaultBranch: p.DefaultBranch, Parent: p.Parent.Path}, err
}

func (g *gitLab) Self(ctx context.Context) (string, error) {
	var u gitLabUser
	err := g.api.get(ctx, "user", &u)
	return u.Username, err
}

func (g *gitLab) MayWrite(ctx context.Context, user string) (bool, error) {
	const developer = 30
	type member struct {
		Username string
		Level    int `json:"access_level"`
	}
	members, err := list[member](ctx, g.api, g.at("/members/all"), "query="+escape(user))
	return slices.ContainsFunc(members, func(m member) bool { return m.Username == user && m.Level >= developer }), err
}

func (g *gitLab) HasLabel(ctx context.Context, label string) (bool, error) {
	err := g.api.get(ctx, g.at("/labels/%s", escape(label)), nil)
	return err == nil, unlessGone(err)
}

type gitLabIssue struct {
	IID                       int
	Title, Description, State string
	URL                       string `json:"web_url"`
	Author                    gitLabUser
	Labels                    []string
	Confidential              bool
	Created                   time.Time `json:"created_at"`
	Updated                   time.Time `json:"updated_at"`
	Link                      string    `json:"link_type"`
}

func (i gitLabIssue) issue() Issue {
	return Issue{
		Text: Text{i.Title, i.Description}, Number: i.IID, URL: i.URL, Author: i.Author.Username, Open: i.State == "opened",
		Confidential: i.Confidential, Labels: i.Labels, Created: i.Created, Updated: i.Updated,
	}
}

func (g *gitLab) issues(ctx context.Context, query string) (c Changes, err error) {
	c.Now, err = pages(ctx, g.api, g.at("/issues"), query, func(page []gitLabIssue) {
		for _, i := range page {
			c.Issues = append(c.Issues, i.issue())
		}
	})
	return c, err
}

func (g *gitLab) Labelled(ctx context.Context, label string) ([]Issue, error) {
	c, err := g.issues(ctx, "state=opened&labels="+escape(label))
	return c.Issues, err
}

func (g *gitLab) Changes(ctx context.Context, since time.Time) (Changes, error) {
	query := "state=all&updated_after=" + escape(since.UTC().Format(time.RFC3339))
	c, err := g.issues(ctx, query)
	if err != nil {
		return c, err
	}
	merges, err := list[gitLabMerge](ctx, g.api, g.at("/merge_requests"), query)
	c.Pulls = map[int]time.Time{}
	for _, m := range merges {
		c.Pulls[m.IID] = m.Updated
	}
	return c, err
}

func (g *gitLab) Issue(ctx context.Context, number int) (Issue, error) {
	var i gitLabIssue
	err := g.api.get(ctx, g.at("/issues/%d", number), &i)
	return i.issue(), err
}

// gitLabEdit matches GitLab's system notes about an edit. An edit that also ticks a box is reported only as the tick.
var gitLabEdit = text.Pattern(`(?i)^(<[^>]*>|\s)*(changed (the )?(description|title)|marked the (checklist item|task))`)

// Labelling can tell that an issue was edited, but GitLab gives no earlier text.
func (g *gitLab) Labelling(ctx context.Context, issue Issue, label string) (Labelling, error) {
	events, err := list[struct {
		ID      int64
		Action  string
		User    gitLabUser
		Created time.Time `json:"created_at"`
		Label   struct{ Name string }
	}](ctx, g.api, g.at("/issues/%d/resource_label_events", issue.Number), "")
	l := Labelling{Then: &issue.Text}
	for _, e := range events {
		if strings.EqualFold(e.Label.Name, label) {
			l.record(e.ID, e.User.Username, e.Created, e.Action == "add")
		}
	}
	if err != nil || l.By == "" {
		return l, err
	}
	notes, err := g.notes(ctx, Ref{Number: issue.Number})
	for _, n := range notes {
		if n.System && l.later(n.Created) && gitLabEdit().MatchString(n.Body) {
			l.Then, l.Editors = nil, append(l.Editors, n.Author.Username)
		}
	}
	return l, err
}

func (g *gitLab) Blockers(ctx context.Context, number int) (open []string, err error) {
	links, err := list[gitLabIssue](ctx, g.api, g.at("/issues/%d/links", number), "")
	for _, i := range links {
		if i.Link == "is_blocked_by" && i.State == "opened" {
			open = append(open, i.URL)
		}
	}
	return open, err
}

type gitLabNote struct {
	ID               int64
	Body             string
	Author           gitLabUser
	Created          time.Time `json:"created_at"`
	System, Internal bool
	Position         struct {
		Path    string `json:"new_path"`
		Line    int    `json:"new_line"`
		WasLine int    `json:"old_line"`
	}
}

func (g *gitLab) notesOf(on Ref) string {
	if on.Pull {
		return g.at("/merge_requests/%d/notes", on.Number)
	}
	return g.at("/issues/%d/notes", on.Number)
}

func (g *gitLab) notes(ctx context.Context, on Ref) ([]gitLabNote, error) {
	return list[gitLabNote](ctx, g.api, g.notesOf(on), "sort=asc")
}

// Comments leaves out internal notes, which an agent could repeat in public.
func (g *gitLab) Comments(ctx context.Context, on Ref) (all []Comment, err error) {
	notes, err := g.notes(ctx, on)
	for _, n := range notes {
		if !n.System && !n.Internal {
			all = append(all, Comment{
				ID: fmt.Sprint("c", n.ID), Author: n.Author.Username, Body: n.Body, Created: n.Created,
				Path: n.Position.Path, Line: cmp.Or(n.Position.Line, n.Position.WasLine),
			})
		}
	}
	return all, err
}

func (g *gitLab) Comment(ctx context.Context, on Ref, body string) error {
	return g.api.send(ctx, http.MethodPost, g.notesOf(on), map[string]any{"body": body}, nil)
}
