// Package tracker reads and writes a repository's issues and pull requests on GitHub, GitLab or Gitea. It reports what
// the server says, and decides nothing.
package tracker

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"ralph/internal/git"
)

// A Tracker is one repository on its server. Its methods return complete lists, across all pages.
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

// Access answers questions about the repository and its users.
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
	// Labelling returns when and by whom a freshly read issue was given the label. By is empty if the server has no
	// record.
	Labelling(ctx context.Context, issue Issue, label string) (Labelling, error)
	// Blockers returns the URLs of the open issues that block an issue.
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
	ReadOnly      bool   // we may not push; set only for Gitea, where a trial push does not show it
}

// A Ref names an issue or a pull request. On GitLab the two have separate numbers.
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
	// Then is the issue's text when it was labelled. It is nil if the text may have changed and the server has no
	// history. An edit in the same second as the label counts as later.
	Then *Text
	// Editors lists who has changed the title or the body since. "" stands for an unknown user, who may be unable to
	// push.
	Editors []string
}

// A Comment is something that a person wrote.
type Comment struct {
	ID           string // unique among those of an issue and its pull request; letters and digits
	Author, Body string
	Created      time.Time
	Path         string // of the file that it is about, if any
	Line         int
	// Editors is as in a Labelling. It is set only on Gitea, where someone who cannot push may be able to edit others'
	// comments.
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

// The verdicts. A skipped or cancelled check counts as green, as there is nothing to fix.
const (
	Green Verdict = iota
	Pending
	Red
)

// A Check is one job of CI, or one status that an outside service has set.
type Check struct {
	Name, Summary, URL string
	Verdict            Verdict

	job int64 // the id of the job whose log the server has, or 0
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

// verdictOf maps a check's state on any of the three servers to a verdict.
func verdictOf(state string) Verdict {
	switch state {
	case "failure", "failed", "error", "timed_out", "startup_failure":
		return Red
	case "", "pending", "running", "created", "preparing", "scheduled", "waiting_for_resource":
		return Pending
	}
	return Green
}
