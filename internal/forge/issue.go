package forge

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"ralph/internal/text"
	"ralph/internal/tracker"
)

// issuesOf returns the repository whose issues a bare number names: the remote's. If that is
// on no server of the tracker's kind, it returns the public one, with no path.
func issuesOf(ctx context.Context, workdir, kind string) (tracker.Repo, error) {
	var home tracker.Repo
	remote, _, err := remotesOf(ctx, workdir)
	if err == nil {
		home, err = tracker.Locate(ctx, remote, kind)
	}
	if err == nil && home.Kind == kind {
		return home, nil
	} else if public, ok := tracker.Public(kind); ok {
		return public, nil
	}
	return home, cmp.Or(err, fmt.Errorf("the remote is on %s, which is no %s", home.Server.Host, kind))
}

// issueRef matches 12, #12, owner/repo#12 and an issue's address. It captures the
// repository of the short form, the host and the repository of the long one, and the number.
var issueRef = text.Pattern(`^(?:(\w[\w-]*/[\w.-]+)#|#|https?://([\w.-]+)(?::\d+)?(/[\w./-]+?)(?:/-)?/issues/)?(\d{1,9})/?$`)

// issueAt returns the issue that a plan names. A plan cannot send the login to a host of its own choice.
func issueAt(home tracker.Repo, ref string) (repo tracker.Repo, number int, err error) {
	m := issueRef().FindStringSubmatch(ref)
	if m == nil || strings.Contains(ref, "/..") {
		return repo, 0, fmt.Errorf("%q is no issue: write it as #12, owner/repo#12 or its address", ref)
	}
	number, _ = strconv.Atoi(m[4]) // it is a few digits
	switch public, _ := tracker.Public(home.Kind); {
	case m[2] == "" && cmp.Or(m[1], home.Path) == "":
		err = errors.New("the remote is no repository on that tracker: write the issue as owner/repo#12")
	case m[2] == "":
		repo = home.At(cmp.Or(m[1], home.Path))
	case strings.EqualFold(m[2], home.Server.Hostname()):
		repo = home.At(strings.TrimPrefix(strings.TrimPrefix(m[3], home.Server.Path+"/"), "/"))
	case strings.EqualFold(m[2], public.Server.Host):
		repo = public.At(m[3][1:])
	default:
		err = fmt.Errorf("%s is not on the remote's host: give [tracker] a command to reach it", ref)
	}
	return repo, number, err
}

// comment posts on the issue that ref names.
func comment(ctx context.Context, home tracker.Repo, ref, body string) error {
	repo, number, err := issueAt(home, ref)
	if err != nil {
		return err
	}
	issues, err := tracker.Open(repo, 0)
	if err != nil {
		return err
	}
	return issues.Comment(ctx, tracker.Ref{Number: number}, body)
}
