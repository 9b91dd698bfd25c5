package watch

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"ralph/internal/text"
	"ralph/internal/tracker"
)

// people knows who is heard. It asks once for each user between two polls.
type people struct {
	access tracker.Access
	self   string
	known  sync.Map // from a user to whether they may write
}

func (p *people) forget() { p.known.Clear() }

// mayWrite reports whether all the users have write access.
func (p *people) mayWrite(ctx context.Context, users ...string) (bool, error) {
	for _, user := range users {
		may, known := p.known.Load(user)
		if !known && user != "" {
			var err error
			if may, err = p.access.MayWrite(ctx, user); err != nil {
				return false, fmt.Errorf("ask whether %s has write access: %w", user, err)
			}
			p.known.Store(user, may)
		}
		if may != true {
			return false, nil
		}
	}
	return true, nil
}

// isSelf allows for an app, whose name GitHub gives with and without its suffix.
func (p *people) isSelf(user string) bool {
	return user != "" && (user == p.self || user == p.self+"[bot]")
}

// An outcome is how a task ended.
type outcome string

const (
	published outcome = "published"
	unchanged outcome = "unchanged" // the agent found nothing to change in the pull request
	gaveUp    outcome = "gave_up"   // on red CI
	asked     outcome = "asked"
	stuck     outcome = "stuck"
)

// parks reports whether nothing but a maintainer moves the issue on from here.
func (o outcome) parks() bool { return o == asked || o == stuck }

// A mark is the hidden first line of the comment that ends a task.
type mark struct {
	N       int      `json:"n"` // it counts up across the issue and its pull request
	Outcome outcome  `json:"outcome"`
	Causes  []string `json:"causes"`
	Label   int64    `json:"label"`          // the labelling that it came under
	Text    string   `json:"text,omitempty"` // a digest of the issue, as it counted
	Pull    int      `json:"pull,omitempty"`
	Spent   spent    `json:"spent,omitzero"`
}

const markStart, markEnd = "<!-- ralph: ", " -->"

func (m mark) String() string {
	data, _ := json.Marshal(m) // it is plain data, and > is escaped
	return markStart + string(data) + markEnd
}

// parseMark parts a comment into its mark and the rest. A reply that quotes one has none.
func parseMark(body string) (m *mark, rest string) {
	line, rest, _ := strings.Cut(body, "\n")
	data, ok := strings.CutPrefix(strings.TrimSpace(line), markStart)
	if !ok || json.Unmarshal([]byte(strings.TrimSuffix(data, markEnd)), &m) != nil || m == nil {
		return nil, body
	}
	return m, rest
}

// An entry is a comment that counts: a maintainer's, or one of ralph's own. Its body is what a reader sees.
type entry struct {
	tracker.Comment
	onPull bool
	mark   *mark // nil in a maintainer's
}

// A thread is all that counts of what was said on an issue and its pull request, oldest first.
type thread struct {
	entries []entry
	marks   []entry // by N
}

// add reads the comments on an issue or a pull request. Those of outsiders go no further than this.
func (t *thread) add(ctx context.Context, w *watcher, on tracker.Ref) error {
	comments, err := w.tracker.Comments(ctx, on)
	if err != nil {
		return err
	}
	for _, c := range comments {
		e := entry{Comment: c, onPull: on.Pull}
		if e.mark, e.Body = parseMark(c.Body); e.mark == nil || !w.people.isSelf(c.Author) {
			if heard, err := w.people.mayWrite(ctx, c.Author); err != nil {
				return err
			} else if !heard {
				continue
			}
		}
		if intact, err := w.people.mayWrite(ctx, c.Editors...); err != nil {
			return err
		} else if !intact { // a mark still says what was dealt with
			e.Body = ""
		}
		if e.Body = visible(e.Body); e.mark != nil {
			t.entries, t.marks = append(t.entries, e), append(t.marks, e)
		} else if e.Body != "" && !progressNote().MatchString(e.Body) {
			t.entries = append(t.entries, e)
		}
	}
	slices.SortStableFunc(t.entries, func(a, b entry) int { return a.Created.Compare(b.Created) })
	slices.SortStableFunc(t.marks, func(a, b entry) int { return cmp.Compare(a.mark.N, b.mark.N) })
	return nil
}

// progressNote matches what `ralph run` tells an issue, under the login of a maintainer.
var progressNote = text.Pattern("\\Aralph (started|landed) `[^\\n]*\\z")

// last returns ralph's latest comment. With none, its mark is empty.
func (t *thread) last() entry {
	if len(t.marks) == 0 {
		return entry{mark: &mark{}}
	}
	return t.marks[len(t.marks)-1]
}

func names(marks []entry, cause string) bool {
	return slices.ContainsFunc(marks, func(e entry) bool { return slices.Contains(e.mark.Causes, cause) })
}

// dealtWith reports whether a task has ended that had the cause.
func (t *thread) dealtWith(cause string) bool { return names(t.marks, cause) }

// ending returns the mark after the nth that names a cause, or nil. Red CI and a conflict may have been causes before.
func (t *thread) ending(cause string, n int) *mark {
	for _, e := range t.marks {
		if e.mark.N > n && slices.Contains(e.mark.Causes, cause) {
			return e.mark
		}
	}
	return nil
}

// unprompted returns the marks of the tasks that ralph has set itself since a person last gave it one.
func (t *thread) unprompted() []entry {
	i := len(t.marks)
	for i > 0 && slices.ContainsFunc(t.marks[i-1].mark.Causes, isOwnCause) {
		i--
	}
	return t.marks[i:]
}

// unfinished returns the comments of the tasks that have stopped short since one last ended well.
func (t *thread) unfinished() (said []entry) {
	i := len(t.marks)
	for i > 0 && t.marks[i-1].mark.Outcome.parks() {
		i--
	}
	for _, e := range t.entries {
		if e.mark == nil && names(t.marks[i:], e.ID) {
			said = append(said, e)
		}
	}
	return said
}

// spent adds up what the tasks cost that ended at since or later.
func (t *thread) spent(since time.Time) (sum spent) {
	for _, e := range t.marks {
		if !e.Created.Before(since) {
			sum = sum.plus(e.mark.Spent)
		}
	}
	return sum
}
