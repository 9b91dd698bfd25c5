package e2e

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/cgi"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
)

// A standIn is as much of GitHub or GitLab as ralph uses, over real repositories. It is the
// project's only proxy, so no request goes further. With -v it logs every exchange.
type standIn struct {
	s    *stage
	host string
	api  *http.ServeMux

	mu      sync.Mutex
	ids     int
	tickets []*ticket
	checks  []standInCheck
}

// A ticket is an issue, or with a branch, a pull request.
type ticket struct {
	pull
	repo, author     string
	confidential     bool
	closed           time.Time
	created, updated time.Time
	labels           []string
	blockers         []int
	events           []happening
}

// A happening is anything on a ticket's page.
type happening struct {
	id, review int
	kind       string // labeled, unlabeled, renamed, edited, comment, review or remark
	user       string
	text, path string // the label, or what was written; of an edit, what it replaced
	at         time.Time
}

type standInCheck struct {
	id                int
	commit, name, log string
	green             bool
}

// standInPage is far less than is asked for, so that lists have several pages.
const standInPage = 3

func newStandIn(s *stage) *standIn {
	f := &standIn{s: s, host: s.kind + ".localhost", api: http.NewServeMux()}
	s.token = "Dummy0123456789abcdefghij"
	proxy := "http://" + s.front.Listener.Addr().String()
	s.env = append(s.env, "http_proxy="+proxy, "https_proxy="+proxy, "GH_NO_UPDATE_NOTIFIER=1", "GH_TELEMETRY=false", "GLAB_CHECK_UPDATE=false", "GLAB_SEND_TELEMETRY=false")
	if s.kind == "github" {
		s.withTool("RALPH_TEST_GH", "gh")
		s.env = append(s.env, "GH_HOST="+f.host, "GH_TOKEN="+s.token)
		f.serveGitHub()
	} else {
		s.withTool("RALPH_TEST_GLAB", "glab")
		s.env = append(s.env, "GITLAB_HOST="+f.host, "GITLAB_TOKEN="+s.token)
		s.write(files{"../home/.config/glab-cli/config.yml": "check_update: false\ntelemetry: false\nhost: gitlab.localhost\n" +
			"hosts:\n  gitlab.localhost:\n    api_protocol: http\n    git_protocol: http\n"})
		s.sh("chmod 600 ~/.config/glab-cli/config.yml")
		f.serveGitLab()
	}
	s.sh("git init -q --bare ../forge/" + mainRepo + ".git")
	return f
}

func (f *standIn) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	_, password, _ := r.BasicAuth()
	switch {
	case r.URL.Path == "/stored-log": // as GitHub keeps them on another host, with no login
		_, _ = io.WriteString(w, r.URL.Query().Get("text"))
	case password != f.s.token && !strings.HasSuffix(r.Header.Get("Authorization")+r.Header.Get("Private-Token"), f.s.token):
		w.Header().Set("WWW-Authenticate", "Basic")
		http.Error(w, `{"message": "Bad credentials"}`, http.StatusUnauthorized)
	case strings.Contains(r.URL.Path, ".git/"):
		(&cgi.Handler{Path: filepath.Join(bin, "git"), Args: []string{"http-backend"},
			Env: []string{"GIT_PROJECT_ROOT=" + filepath.Join(f.s.root, "forge"), "GIT_HTTP_EXPORT_ALL=1", "REMOTE_USER=" + bot}}).ServeHTTP(w, r)
	default:
		f.api.ServeHTTP(w, r)
	}
}

// A call is a request to the API.
type call struct {
	*http.Request
	w  http.ResponseWriter
	in object
}

func (c call) number() int {
	n, _ := strconv.Atoi(c.PathValue("n")) // no ticket has the number 0
	return n
}

func (c call) text(key string) string {
	s, _ := c.in[key].(string)
	return s
}

// page returns the part of a list that is asked for, and links the next.
func (c call) page(all []object) []object {
	query := c.URL.Query()
	n, _ := strconv.Atoi(query.Get("page"))
	from := min(max(n-1, 0)*standInPage, len(all))
	if query.Set("page", fmt.Sprint(max(n, 1)+1)); from+standInPage < len(all) {
		c.w.Header().Set("Link", fmt.Sprintf(`<http://%s%s?%s>; rel="next"`, c.Host, c.URL.EscapedPath(), query.Encode()))
	}
	return append([]object{}, all[from:min(from+standInPage, len(all))]...)
}

// route answers with what handle returns: a text as it is, nil as not found, and all else as JSON.
func (f *standIn) route(pattern string, handle func(call) any) {
	f.api.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
		c := call{Request: r, w: w}
		sent, _ := io.ReadAll(r.Body)
		_ = json.Unmarshal(sent, &c.in) // a GET has no body
		defer f.lock()()
		w.Header().Set("Content-Type", "application/json")
		switch answer := handle(c).(type) {
		case nil:
			http.Error(w, `{"message": "Not Found"}`, http.StatusNotFound)
		case string:
			w.Header().Set("Content-Type", "text/plain")
			_, _ = io.WriteString(w, answer)
		default:
			data, _ := json.Marshal(answer)
			f.s.t.Logf("%s %s <- %s -> %s", r.Method, r.URL.RequestURI(), bytes.TrimSpace(sent), data)
			_, _ = w.Write(data)
		}
	})
}

func (f *standIn) lock() (unlock func()) {
	f.mu.Lock()
	return f.mu.Unlock
}

// find returns the main repository's ticket. GitLab numbers its two kinds apart.
func (f *standIn) find(number int, isPull bool) *ticket {
	for _, t := range f.tickets {
		if t.repo == mainRepo && t.number == number && (f.s.kind == "github" || (t.branch != "") == isPull) {
			return t
		}
	}
	return nil
}

func (f *standIn) add(t *ticket) *ticket {
	t.number, t.created, t.updated = 1, f.now(), f.now()
	for _, other := range f.tickets {
		if other.repo == t.repo && (f.s.kind == "github" || (other.branch != "") == (t.branch != "")) {
			t.number++
		}
	}
	folder := either(t.branch == "", "issues", either(f.s.kind == "github", "pull", "merge_requests"))
	t.url = fmt.Sprintf("http://%s/%s/%s%s/%d", f.host, t.repo, either(f.s.kind == "github", "", "-/"), folder, t.number)
	f.tickets = append(f.tickets, t)
	return t
}

func (f *standIn) now() time.Time {
	return time.Now().UTC().Truncate(either(f.s.kind == "github", time.Second, time.Millisecond))
}

func (f *standIn) note(t *ticket, h happening) happening {
	f.ids++
	h.id, h.at = f.ids, f.now()
	t.events, t.updated = append(t.events, h), h.at
	return h
}

// list returns the tickets of a repository that keep accepts, newest first.
func (f *standIn) list(repo string, show func(*ticket) object, keep func(*ticket) bool) (all []object) {
	for _, t := range slices.Backward(f.tickets) {
		if t.repo == repo && keep(t) {
			all = append(all, show(t))
		}
	}
	return all
}

// matches applies the filters that both servers have for a list. since is the name of the one for time.
func (t *ticket) matches(c call, since string) bool {
	after, _ := time.Parse(time.RFC3339, c.FormValue(since))
	label := c.FormValue("labels")
	return !t.updated.Before(after) && (c.FormValue("state") == "all" || t.closed.IsZero()) && (label == "" || slices.Contains(t.labels, label))
}

// happenings returns those of the kinds, as show has them.
func (t *ticket) happenings(show func(happening) object, kinds ...string) (all []object) {
	for _, h := range t.events {
		if slices.Contains(kinds, h.kind) {
			all = append(all, show(h))
		}
	}
	return all
}

func (f *standIn) head(t *ticket) string {
	out, _ := f.s.command("git", "-C", "../forge/"+t.from+".git", "rev-parse", t.branch).Output()
	return strings.TrimSpace(string(out))
}

func orNull(t time.Time) any { return either[any](t.IsZero(), nil, t) }

func (f *standIn) remote(repo string) string {
	return fmt.Sprintf("http://%s:%s@%s/%s.git", bot, f.s.token, f.host, repo)
}

func (f *standIn) fork() {
	f.s.sh("git clone -q --bare ../forge/" + mainRepo + ".git ../forge/" + forkRepo + ".git")
}

func (f *standIn) open(user, title, body string) int {
	defer f.lock()()
	return f.add(&ticket{repo: mainRepo, author: user, pull: pull{title: title, body: body}}).number
}

func (f *standIn) edit(user string, issue int, title, body string) {
	defer f.lock()()
	t := f.find(issue, false)
	f.note(t, happening{kind: "renamed", user: user, text: t.title})
	f.note(t, happening{kind: "edited", user: user, text: t.body})
	t.title, t.body = title, body
}

func (f *standIn) label(user string, issue int, name string) {
	defer f.lock()()
	t := f.find(issue, false)
	t.labels = append(t.labels, name)
	f.note(t, happening{kind: "labeled", user: user, text: name})
}

func (f *standIn) unlabel(issue int, name string) {
	defer f.lock()()
	t := f.find(issue, false)
	t.labels = slices.DeleteFunc(t.labels, func(label string) bool { return label == name })
	f.note(t, happening{kind: "unlabeled", user: maintainer, text: name})
}

func (f *standIn) end(t *ticket) { t.closed, t.updated = f.now(), f.now() }

func (f *standIn) closeIssue(issue int) {
	defer f.lock()()
	f.end(f.find(issue, false))
}

func (f *standIn) closePull(number int) {
	defer f.lock()()
	f.end(f.find(number, true))
}

func (f *standIn) block(issue, by int) {
	defer f.lock()()
	t := f.find(issue, false)
	t.blockers, t.updated = append(t.blockers, by), f.now()
}

func (f *standIn) comment(user string, number int, onPull bool, body string) {
	defer f.lock()()
	f.note(f.find(number, onPull), happening{kind: "comment", user: user, text: body})
}

func (f *standIn) comments(number int, onPull bool) (bodies []string) {
	defer f.lock()()
	for _, h := range f.find(number, onPull).events {
		if h.kind == "comment" && h.user == bot {
			bodies = append(bodies, h.text)
		}
	}
	return bodies
}

func (f *standIn) pulls(repo string) (pulls []pull) {
	defer f.lock()()
	for _, t := range f.tickets {
		if t.repo == repo && t.branch != "" {
			pulls = append(pulls, t.pull)
		}
	}
	return pulls
}

func (f *standIn) editPull(number int, body string) {
	defer f.lock()()
	t := f.find(number, true)
	t.body, t.updated = body, f.now()
}

func (f *standIn) review(user string, number int, body, path, remark string) {
	defer f.lock()()
	t := f.find(number, true)
	f.note(t, happening{kind: "remark", user: user, text: remark, path: path, review: f.note(t, happening{kind: "review", user: user, text: body}).id})
}

func (f *standIn) check(commit, name string, green bool, log string) {
	defer f.lock()()
	f.ids++
	f.checks = append(slices.DeleteFunc(f.checks, func(c standInCheck) bool { return c.commit == commit && c.name == name }), standInCheck{f.ids, commit, name, log, green})
}

func (f *standIn) checksOf(commit string, show func(standInCheck) object) (all []object) {
	for _, c := range f.checks {
		if c.commit == commit {
			all = append(all, show(c))
		}
	}
	return all
}

// logOf returns a job's log, after a long start.
func (f *standIn) logOf(job int) string {
	i := slices.IndexFunc(f.checks, func(c standInCheck) bool { return c.id == job })
	return "the very start\n" + strings.Repeat("compiling\n", 20_000) + f.checks[i].log + "\n"
}
