package tracker

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"slices"
	"strings"
	"time"

	sdk "code.gitea.io/sdk/gitea"
)

// gitea is a repository on Gitea or Forgejo.
type gitea struct {
	server      string
	owner, name string
	token       string
	http        *http.Client
}

func newGitea(repo Repo, timeout time.Duration) (*gitea, error) {
	g := &gitea{server: repo.Server.String(), token: strings.TrimSpace(os.Getenv(giteaToken))}
	g.owner, g.name, _ = strings.Cut(repo.Path, "/")
	g.http = &http.Client{Transport: giteaTransport{repo.Server.Scheme, repo.Server.Host, timeout}}
	if g.token == "" {
		return g, fmt.Errorf("%s is not set: make a token at %s/user/settings/applications that may write to issues and repositories, and read the user", giteaToken, g.server)
	}
	return g, nil
}

// A giteaTransport sends requests to one server only, applies the timeout, and turns every failure into an *Error.
type giteaTransport struct {
	scheme, host string
	timeout      time.Duration
}

func (t giteaTransport) RoundTrip(req *http.Request) (*http.Response, error) {
	if req.URL.Scheme != t.scheme || req.URL.Host != t.host {
		return nil, &Error{Host: t.host, Status: http.StatusFound, Message: fmt.Sprintf("it has moved to %s://%s: point the remote there", req.URL.Scheme, req.URL.Host)}
	}
	ctx, cancel := context.WithTimeoutCause(req.Context(), t.timeout, Late(t.timeout))
	resp, err := http.DefaultTransport.RoundTrip(req.WithContext(ctx))
	if err != nil {
		cancel()
		return nil, &Error{Host: t.host, Message: err.Error()}
	}
	if resp.Body = (giteaBody{resp.Body, t.host, cancel}); resp.StatusCode < http.StatusBadRequest {
		return resp, nil
	}
	defer resp.Body.Close()
	body, _ := io.ReadAll(io.LimitReader(resp.Body, 1<<16)) // the status says enough
	e := refusal(t.host, resp.StatusCode, resp.Header, body)
	if e.Status == http.StatusUnauthorized { // Gitea repeats the token
		e.Message = giteaToken + " is not valid there"
	}
	return nil, e
}

// A giteaBody is a response body whose read errors become an *Error.
type giteaBody struct {
	io.ReadCloser
	host string
	done context.CancelFunc
}

func (b giteaBody) Read(p []byte) (int, error) {
	n, err := b.ReadCloser.Read(p)
	if err != nil && !errors.Is(err, io.EOF) {
		err = &Error{Host: b.host, Message: err.Error()}
	}
	return n, err
}

func (b giteaBody) Close() error {
	defer b.done()
	return b.ReadCloser.Close()
}

// client returns an SDK client for one call, because the SDK stores the context in it. With the version check off it
// cannot fail.
func (g *gitea) client(ctx context.Context) *sdk.Client {
	c, _ := sdk.NewClient(g.server, sdk.SetHTTPClient(g.http), sdk.SetToken(g.token), sdk.SetContext(ctx), sdk.SetGiteaVersion(""))
	return c
}

// unwrap drops the response from an SDK call's results, and the request's URL from its error.
func unwrap[T any](value T, _ *sdk.Response, err error) (T, error) {
	if e, ok := errors.AsType[*Error](err); ok {
		err = e
	}
	return value, err
}

// giteaList fetches pages until one adds nothing new. Gitea does not always announce a next page, may cap the page
// size, and returns some lists whole for every page.
func giteaList[T any](id func(T) int64, page func(sdk.ListOptions) ([]T, *sdk.Response, error)) (all []T, err error) {
	seen := map[int64]bool{}
	for n, had := 1, -1; len(all) > had; n++ {
		had = len(all)
		found, err := unwrap(page(sdk.ListOptions{Page: n, PageSize: 100}))
		if err != nil {
			return nil, err
		}
		for _, v := range found {
			if !seen[id(v)] {
				seen[id(v)], all = true, append(all, v)
			}
		}
	}
	return all, nil
}

func login(u *sdk.User) string {
	if u == nil || u.ID <= 0 { // a deleted user, or Actions
		return ""
	}
	return u.UserName
}

func (g *gitea) Project(ctx context.Context) (Project, error) {
	r, err := unwrap(g.client(ctx).GetRepo(g.owner, g.name))
	if err != nil {
		return Project{}, err
	}
	p := Project{DefaultBranch: r.DefaultBranch, ReadOnly: r.Permissions != nil && !r.Permissions.Push}
	if r.Parent != nil {
		p.Parent = r.Parent.FullName
	}
	return p, nil
}

func (g *gitea) Self(ctx context.Context) (string, error) {
	u, err := unwrap(g.client(ctx).GetMyUserInfo())
	return login(u), err
}

func (g *gitea) HasLabel(ctx context.Context, label string) (bool, error) {
	c, id := g.client(ctx), func(l *sdk.Label) int64 { return l.ID }
	named := func(l *sdk.Label) bool { return strings.EqualFold(l.Name, label) }
	labels, err := giteaList(id, func(page sdk.ListOptions) ([]*sdk.Label, *sdk.Response, error) {
		return c.ListRepoLabels(g.owner, g.name, sdk.ListLabelsOptions{ListOptions: page})
	})
	if err != nil || slices.ContainsFunc(labels, named) {
		return err == nil, err
	}
	labels, err = giteaList(id, func(page sdk.ListOptions) ([]*sdk.Label, *sdk.Response, error) {
		return c.ListOrgLabels(g.owner, sdk.ListOrgLabelsOptions{ListOptions: page})
	})
	if Status(err) == http.StatusForbidden { // the token may not read the organisation
		err = nil
	}
	return slices.ContainsFunc(labels, named), unlessGone(err)
}

func giteaIssue(i *sdk.Issue) Issue {
	issue := Issue{
		Text: Text{i.Title, i.Body}, Number: int(i.Index), URL: i.HTMLURL, Author: login(i.Poster), Open: i.State == sdk.StateOpen,
		Created: i.Created, Updated: i.Updated,
	}
	if i.OriginalAuthor != "" { // it was imported, and the poster is whoever did that
		issue.Author = ""
	}
	for _, label := range i.Labels {
		issue.Labels = append(issue.Labels, label.Name)
	}
	return issue
}

func issueID(i *sdk.Issue) int64 { return i.ID }

func (g *gitea) issues(ctx context.Context, o sdk.ListIssueOption) (Changes, error) {
	c := Changes{Pulls: map[int]time.Time{}}
	found, err := giteaList(issueID, func(page sdk.ListOptions) ([]*sdk.Issue, *sdk.Response, error) {
		o.ListOptions = page
		issues, resp, err := g.client(ctx).ListRepoIssues(g.owner, g.name, o)
		if err == nil && c.Now.IsZero() {
			c.Now = serverTime(resp.Header)
		}
		return issues, resp, err
	})
	for _, i := range found {
		if i.PullRequest != nil {
			c.Pulls[int(i.Index)] = i.Updated
		} else {
			c.Issues = append(c.Issues, giteaIssue(i))
		}
	}
	return c, err
}

// Labelled filters the result again, because Gitea ignores a label that it does not know.
func (g *gitea) Labelled(ctx context.Context, label string) ([]Issue, error) {
	c, err := g.issues(ctx, sdk.ListIssueOption{State: sdk.StateOpen, Type: sdk.IssueTypeIssue, Labels: []string{label}})
	return slices.DeleteFunc(c.Issues, func(i Issue) bool { return !i.Wants(label) }), err
}

func (g *gitea) Changes(ctx context.Context, since time.Time) (Changes, error) {
	return g.issues(ctx, sdk.ListIssueOption{State: sdk.StateAll, Since: since.UTC()})
}

func (g *gitea) Issue(ctx context.Context, number int) (Issue, error) {
	i, err := unwrap(g.client(ctx).GetIssue(g.owner, g.name, int64(number)))
	if err != nil {
		return Issue{}, err
	}
	return giteaIssue(i), nil
}

func (g *gitea) Blockers(ctx context.Context, number int) (open []string, err error) {
	issues, err := giteaList(issueID, func(page sdk.ListOptions) ([]*sdk.Issue, *sdk.Response, error) {
		return g.client(ctx).ListIssueDependencies(g.owner, g.name, int64(number), sdk.ListIssueDependenciesOptions{ListOptions: page})
	})
	for _, i := range issues {
		if i.State == sdk.StateOpen {
			open = append(open, i.HTMLURL)
		}
	}
	return open, unlessGone(err) // dependencies can be turned off
}

func (g *gitea) Comments(ctx context.Context, on Ref) (all []Comment, err error) {
	plain, err := giteaList(func(c *sdk.Comment) int64 { return c.ID }, func(page sdk.ListOptions) ([]*sdk.Comment, *sdk.Response, error) {
		return g.client(ctx).ListIssueComments(g.owner, g.name, int64(on.Number), sdk.ListIssueCommentOptions{ListOptions: page})
	})
	for _, c := range plain {
		if c.OriginalAuthor != "" {
			continue
		}
		comment := Comment{ID: fmt.Sprint("c", c.ID), Author: login(c.Poster), Body: c.Body, Created: c.Created}
		if c.Updated.After(c.Created) {
			if comment.Editors, err = g.commentEditors(ctx, on, c.ID); err != nil {
				return nil, err
			}
		}
		all = append(all, comment)
	}
	if err != nil || !on.Pull {
		return all, err
	}
	reviews, err := g.reviews(ctx, int64(on.Number))
	return append(all, reviews...), err
}

func (g *gitea) Comment(ctx context.Context, on Ref, body string) error {
	_, err := unwrap(g.client(ctx).CreateIssueComment(g.owner, g.name, int64(on.Number), sdk.CreateIssueCommentOption{Body: body}))
	return err
}
