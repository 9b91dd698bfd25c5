package watch

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"strings"
	"time"

	"ralph/internal/text"
	"ralph/internal/tracker"
)

// An outcome is how a task ended.
type outcome string

const (
	published outcome = "published"
	unchanged outcome = "unchanged" // the agent found nothing to change in the pull request
	gaveUp    outcome = "gave_up"   // on red CI
	asked     outcome = "asked"
	stuck     outcome = "stuck"
)

// needsMaintainer reports whether the issue must wait for a maintainer after this outcome.
func (o outcome) needsMaintainer() bool { return o == asked || o == stuck }

// A marker is the hidden first line of the comment that ends a task.
type marker struct {
	N       int      `json:"n"` // it counts up across the issue and its pull request
	Outcome outcome  `json:"outcome"`
	Causes  []string `json:"causes"`
	Label   int64    `json:"label"`          // the id of the labelling that the task belonged to
	Text    string   `json:"text,omitempty"` // a digest of the text that the task worked from
	Pull    int      `json:"pull,omitempty"`
	Spent   spent    `json:"spent,omitzero"`
}

const markerStart, markerEnd = "<!-- ralph: ", " -->"

func (m marker) String() string {
	data, _ := json.Marshal(m) // it is plain data, and > is escaped
	return markerStart + string(data) + markerEnd
}

// parseMarker splits a comment into its marker, which may be nil, and the rest. A quoted marker does not count.
func parseMarker(body string) (m *marker, rest string) {
	line, rest, _ := strings.Cut(body, "\n")
	data, ok := strings.CutPrefix(strings.TrimSpace(line), markerStart)
	if !ok || json.Unmarshal([]byte(strings.TrimSuffix(data, markerEnd)), &m) != nil || m == nil {
		return nil, body
	}
	return m, rest
}

// An entry is a comment by a maintainer or by ralph. Its body holds only the visible text.
type entry struct {
	tracker.Comment
	onPull bool
	marker *marker // nil in a maintainer's
}

// A thread holds the entries on an issue and its pull request, oldest first.
type thread struct {
	entries []entry
	markers []entry // by N
}

// add reads the comments on an issue or a pull request, and drops those of users without write access.
func (t *thread) add(ctx context.Context, w *watcher, on tracker.Ref) error {
	comments, err := w.tracker.Comments(ctx, on)
	if err != nil {
		return err
	}
	for _, c := range comments {
		e := entry{Comment: c, onPull: on.Pull}
		if e.marker, e.Body = parseMarker(c.Body); e.marker == nil || !w.people.isSelf(c.Author) {
			if isMaintainer, err := w.people.mayWrite(ctx, c.Author); err != nil {
				return err
			} else if !isMaintainer {
				continue
			}
		}
		if intact, err := w.people.mayWrite(ctx, c.Editors...); err != nil {
			return err
		} else if !intact { // an outsider edited it: drop the text, but keep any marker
			e.Body = ""
		}
		if e.Body = visible(e.Body); e.marker != nil {
			t.entries, t.markers = append(t.entries, e), append(t.markers, e)
		} else if e.Body != "" && !progressNote().MatchString(e.Body) {
			t.entries = append(t.entries, e)
		}
	}
	slices.SortStableFunc(t.entries, func(a, b entry) int { return a.Created.Compare(b.Created) })
	slices.SortStableFunc(t.markers, func(a, b entry) int { return cmp.Compare(a.marker.N, b.marker.N) })
	return nil
}

// progressNote matches the progress comments of `ralph run`, which are posted under a maintainer's login.
var progressNote = text.Pattern("\\Aralph (started|landed) `[^\\n]*\\z")

// last returns ralph's latest comment, or an entry with an empty marker.
func (t *thread) last() entry {
	if len(t.markers) == 0 {
		return entry{marker: &marker{}}
	}
	return t.markers[len(t.markers)-1]
}

func hasCause(markers []entry, cause string) bool {
	return slices.ContainsFunc(markers, func(e entry) bool { return slices.Contains(e.marker.Causes, cause) })
}

// dealtWith reports whether a finished task had the cause.
func (t *thread) dealtWith(cause string) bool { return hasCause(t.markers, cause) }

// ending returns the first marker after the nth that names the cause, or nil. Earlier ones are skipped because red CI
// and a conflict can recur.
func (t *thread) ending(cause string, n int) *marker {
	for _, e := range t.markers {
		if e.marker.N > n && slices.Contains(e.marker.Causes, cause) {
			return e.marker
		}
	}
	return nil
}

// unprompted returns the markers of the tasks that ralph has raised itself since a person last gave it one.
func (t *thread) unprompted() []entry {
	i := len(t.markers)
	for i > 0 && slices.ContainsFunc(t.markers[i-1].marker.Causes, isOwnCause) {
		i--
	}
	return t.markers[i:]
}

// unfinished returns the maintainers' comments behind the latest unbroken series of tasks that ended as asked or stuck.
func (t *thread) unfinished() (said []entry) {
	i := len(t.markers)
	for i > 0 && t.markers[i-1].marker.Outcome.needsMaintainer() {
		i--
	}
	for _, e := range t.entries {
		if e.marker == nil && hasCause(t.markers[i:], e.ID) {
			said = append(said, e)
		}
	}
	return said
}

// spent sums the cost of the tasks that ended at since or later.
func (t *thread) spent(since time.Time) (sum spent) {
	for _, e := range t.markers {
		if !e.Created.Before(since) {
			sum = sum.plus(e.marker.Spent)
		}
	}
	return sum
}
