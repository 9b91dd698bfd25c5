// Package tracker reaches a repository's issues and pull requests on GitHub,
// GitLab or Gitea. It reports what the server says, and judges none of it.
package tracker

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"ralph/internal/git"
)

// A Tracker is one repository on its server. Every list is whole, however the server pages it.
type Tracker interface {
	Access
	Issues
	Pulls
	// Comments returns what people wrote on an issue, or on a pull request and in its reviews.
	Comments(ctx context.Context, on Ref) ([]Comment, error)
	Comment(ctx context.Context, on Ref, body string) error
	// Changes returns the issues and pull requests, open or not, that were updated at since or later.
	Changes(ctx context.Context, since time.Time) (Changes, error)
}

// Access says who is who.
type Access interface {
	Project(ctx context.Context) (Project, error)
	// Self returns the user whose login is in use.
	Self(ctx context.Context) (string, error)
	// MayWrite reports whether a user may push to the repository.
	MayWrite(ctx context.Context, user string) (bool, error)
}

// Issues reads issues.
type Issues interface {
	HasLabel(ctx context.Context, label string) (bool, error)
	// Labelled returns the open issues that have the label.
	Labelled(ctx context.Context, label string) ([]Issue, error)
	Issue(ctx context.Context, number int) (Issue, error)
	// Labelling tells how an issue that was just read came by the label. By is empty if the server has no record of it.
	Labelling(ctx context.Context, issue Issue, label string) (Labelling, error)
	// Blockers returns the addresses of the open issues that the server has as blocking one.
	Blockers(ctx context.Context, number int) ([]string, error)
}

// Pulls reads and writes pull requests, which GitLab calls merge requests.
type Pulls interface {
	Pull(ctx context.Context, number int) (Pull, error)
	// PullsFrom returns the requests that were made from a branch, open or not.
	PullsFrom(ctx context.Context, head Head, base string) ([]Pull, error)
	// OpenPull opens a draft.
	OpenPull(ctx context.Context, head Head, base string, text Text) (Pull, error)
	EditPull(ctx context.Context, number int, body string) error
	// Checks returns the latest result of each CI check of a commit.
	Checks(ctx context.Context, commit git.ID) ([]Check, error)
	// Log returns the end of a check's log, or "" if the server has none.
	Log(ctx context.Context, commit git.ID, check Check) (string, error)
}

// defaultTimeout bounds one request.
const defaultTimeout = time.Minute

// Open returns the tracker of a repository, and makes no request. The error says
// which tool or token is missing. A zero timeout is a minute.
func Open(repo Repo, timeout time.Duration) (Tracker, error) {
	timeout = cmp.Or(timeout, defaultTimeout)
	if repo.Kind == Gitea {
		return newGitea(repo, timeout)
	}
	api, err := newTool(repo, timeout)
	if repo.Kind == GitLab {
		return &gitLab{api, repo.Path}, err
	}
	return &gitHub{api, repo.Path}, err
}

// A Project is what the server knows of the repository.
type Project struct {
	DefaultBranch string
	Parent        string // the path of the repository that it was forked from
	ReadOnly      bool   // for us. Only Gitea says so: it lets a reader begin a push, which the others refuse.
}

// A Ref names an issue or a pull request. GitLab numbers the two apart.
type Ref struct {
	Number int
	Pull   bool
}

// Changes are the answer to one poll.
type Changes struct {
	Now    time.Time // by the server's clock, when it was asked
	Issues []Issue
	Pulls  map[int]time.Time // when each was updated
}

// Text is what an issue or a pull request says.
type Text struct {
	Title string `json:"title"`
	Body  string `json:"body"`
}

// An Issue is an issue as it is now.
type Issue struct {
	Text
	Number           int
	URL, Author      string
	Open             bool
	Confidential     bool // fewer people may read it than may read a pull request
	Labels           []string
	Created, Updated time.Time
}

// Wants reports whether the issue is open, and has the label.
func (i Issue) Wants(label string) bool {
	return i.Open && slices.ContainsFunc(i.Labels, func(name string) bool { return strings.EqualFold(name, label) })
}

// A Labelling is the last time that an issue was given a label.
type Labelling struct {
	ID int64
	By string
	At time.Time
	// Then is the issue as it stood, or nil if it may have changed and the server cannot say from what.
	// An edit in the very second of the label counts as a later one.
	Then *Text
	// Editors are those who have changed the title or the text since. One who is not known, and may be unable to push, is "".
	Editors []string
}

// A Comment is something that a person wrote.
type Comment struct {
	ID           string // unique among those of an issue and its pull request; letters and digits
	Author, Body string
	Created      time.Time
	Path         string // of the file that it is about, if any
	Line         int
	// Editors are as in a Labelling. Only on Gitea may someone who cannot push edit another's comment, so only it names any.
	Editors []string
}

// A Head is the branch that a pull request comes from.
type Head struct {
	Path   string // of its repository
	Branch string
}

// A PullState is where a pull request stands.
type PullState string

// The states.
const (
	Opened PullState = "open"
	Merged PullState = "merged"
	Closed PullState = "closed"
)

// A Pull is a pull request.
type Pull struct {
	Number    int
	URL, Body string
	State     PullState
	Branch    string
	Commit    git.ID
	Updated   time.Time // on GitLab, for Repo.Unlisted
	Ended     time.Time // when it was merged or closed
}

// A Verdict is what a check says so far.
type Verdict int

// The verdicts. A check that was skipped or called off counts as green: there is nothing to mend.
const (
	Green Verdict = iota
	Pending
	Red
)

// A Check is one job of CI, or one status that an outside service has set.
type Check struct {
	Name, Summary, URL string
	Verdict            Verdict

	job int64 // whose log the server has
}

// newest keeps, of the results that share a name, the one with the highest id.
func newest[T any](results []T, key func(T) (name string, id int64)) []T {
	highest := map[string]int64{}
	for _, r := range results {
		name, id := key(r)
		highest[name] = max(highest[name], id)
	}
	return slices.DeleteFunc(results, func(r T) bool {
		name, id := key(r)
		return id != highest[name]
	})
}

// verdictOf reads the words that the three servers have for a check.
func verdictOf(state string) Verdict {
	switch state {
	case "failure", "failed", "error", "timed_out", "startup_failure":
		return Red
	case "", "pending", "running", "created", "preparing", "scheduled", "waiting_for_resource":
		return Pending
	}
	return Green
}
