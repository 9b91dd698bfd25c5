package tracker

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"html"
	"io"
	"net/http"
	"slices"
	"strings"
	"time"

	sdk "code.gitea.io/sdk/gitea"

	"ralph/internal/text"
)

// get fetches a path of the server that the SDK cannot read.
func (g *gitea) get(ctx context.Context, read func(io.Reader) error, format string, args ...any) error {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, g.server+fmt.Sprintf(format, args...), nil)
	if err != nil {
		return err
	}
	req.Header.Set("Authorization", "token "+g.token)
	resp, err := g.http.Do(req)
	if _, err := unwrap(resp, nil, err); err != nil {
		return err
	}
	defer resp.Body.Close()
	return read(resp.Body)
}

func into(out any) func(io.Reader) error {
	return func(r io.Reader) error { return json.NewDecoder(r).Decode(out) }
}

// giteaVersions is how many versions of a text Gitea keeps.
const giteaVersions = 20

func (g *gitea) Labelling(ctx context.Context, issue Issue, label string) (Labelling, error) {
	// The SDK decodes an event's label as a list, and so fails on every label event. Without a page parameter the
	// timeline comes whole.
	var events []struct {
		ID         int64
		Type, Body string
		User       *sdk.User
		Created    time.Time `json:"created_at"`
		Label      struct{ Name string }
		OldTitle   string `json:"old_title"`
	}
	err := g.get(ctx, into(&events), "/api/v1/repos/%s/%s/issues/%d/timeline", g.owner, g.name, issue.Number)
	l := Labelling{Then: &issue.Text}
	for _, e := range events {
		if e.Type == "label" && strings.EqualFold(e.Label.Name, label) {
			l.record(e.ID, login(e.User), e.Created, e.Body == "1")
		}
	}
	if err != nil || l.By == "" {
		return l, err
	}
	for _, e := range slices.Backward(events) {
		if e.Type == "change_title" {
			l.undoRename(e.Created, login(e.User), e.OldTitle)
		}
	}
	versions, known, err := g.versions(ctx, issue.Number, 0)
	if l.undoEdits(versions, giteaVersions); err != nil || known || !issue.Updated.After(l.At) {
		return l, err
	}
	triage, err := g.hasTriage(ctx, Ref{Number: issue.Number})
	if l.Then = nil; triage {
		l.Editors = append(l.Editors, "")
	}
	return l, err
}

// commentEditors returns who has edited a comment. It returns none if only the author and those who may push could
// have.
func (g *gitea) commentEditors(ctx context.Context, on Ref, id int64) (editors []string, err error) {
	if triage, err := g.hasTriage(ctx, on); err != nil || !triage {
		return nil, err
	}
	versions, known, err := g.versions(ctx, on.Number, id)
	if !known || len(versions) >= giteaVersions {
		editors = append(editors, "")
	}
	for _, v := range versions {
		editors = append(editors, v.by)
	}
	return editors, err
}

var (
	giteaVersion = text.Pattern(`(?s)<strong>([^<\s]+)[^<]*</strong>.*datetime="([^"]+)"`)
	giteaMarkup  = text.Pattern(`(?s)<span class='gd'>.*?</span>|<[^>]*>`)
)

// versions returns the edit history of a comment, or of the issue if comment is 0. The API lacks it, so it is read from
// the web page. That takes no token, so known is false for a private repository, and also if the page's format has
// changed.
func (g *gitea) versions(ctx context.Context, number int, comment int64) (versions []version, known bool, err error) {
	const history = "/%s/%s/issues/%d/content-history/"
	type entry struct {
		Name  string
		Value int64 // its id
	}
	var menu struct{ Results json.RawMessage }
	var entries []entry
	err = g.get(ctx, into(&menu), history+"list?comment_id=%d", g.owner, g.name, number, comment)
	if _, down := Outage(err); down {
		return nil, false, err
	} else if err != nil || json.Unmarshal(menu.Results, &entries) != nil {
		return nil, false, context.Cause(ctx)
	}
	slices.SortFunc(entries, func(a, b entry) int { return cmp.Compare(b.Value, a.Value) }) // those of one second come in any order
	for _, entry := range entries {
		m := giteaVersion().FindStringSubmatch(entry.Name)
		if m == nil {
			return nil, false, nil
		}
		at, err := time.Parse(time.RFC3339, m[2])
		if err != nil {
			return nil, false, nil //nolint:nilerr // as above
		}
		versions = append(versions, version{at, m[1], func() (string, bool) {
			var detail struct{ DiffHTML string }
			err := g.get(ctx, into(&detail), history+"detail?comment_id=%d&history_id=%d", g.owner, g.name, number, comment, entry.Value)
			body := html.UnescapeString(giteaMarkup().ReplaceAllString(detail.DiffHTML, ""))
			return body, err == nil && strings.HasPrefix(detail.DiffHTML, "<pre") && body != "" // a deleted version is empty
		}})
	}
	return versions, true, nil
}
