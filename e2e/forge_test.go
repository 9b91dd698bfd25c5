package e2e

import (
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
)

// Who and what every forge has. The bot is the user whose token ralph gets.
const (
	bot        = "bot"
	maintainer = "maintainer"
	outsider   = "outsider"
	mainRepo   = "shop/web"
	forkRepo   = "bot/web"
)

// A forge is a server with the repository mainRepo, as people use it.
type forge interface {
	http.Handler
	remote(repo string) string // with the bot's login in it
	fork()

	open(user, title, body string) (issue int)
	edit(user string, issue int, title, body string)
	label(user string, issue int, name string)
	unlabel(issue int, name string)
	closeIssue(issue int)
	block(issue, by int)
	comment(user string, number int, onPull bool, body string)
	comments(number int, onPull bool) []string // the bot's

	pulls(repo string) []pull // oldest first
	editPull(number int, body string)
	closePull(number int)
	// review asks for changes, with a remark on the first line of a file.
	review(user string, number int, body, path, remark string)
	// check gives a commit a result of CI. The log is the check's summary where the server can keep none.
	check(commit, name string, green bool, log string)
}

type pull struct {
	number                         int
	url, title, body, branch, from string
	draft                          bool
}

// A stage is a project whose remote is on a forge, behind a front that sees every request.
type stage struct {
	*project
	forge
	kind, token string
	front       *httptest.Server

	mu        sync.Mutex
	requests  []string
	intercept func(w http.ResponseWriter, r *http.Request) (answered bool)
}

// onEachForge runs a test on a real Gitea, and with the real gh and glab on stand-ins.
func onEachForge(t *testing.T, test func(*testing.T, *stage)) {
	for _, kind := range []string{"gitea", "github", "gitlab"} {
		t.Run(kind, func(t *testing.T) {
			t.Parallel()
			test(t, newStage(t, kind))
		})
	}
}

// trackerTable returns the [tracker] settings, with a timeout that a busy machine cannot reach.
func trackerTable(kind string) string { return "[tracker]\nkind = '" + kind + "'\ntimeout = '3m'\n" }

func newStage(t *testing.T, kind string) *stage {
	s := &stage{kind: kind, project: newProject(t, files{"ralph.toml": "gate = 'test ! -e bad'\n" + trackerTable(kind), "shared.txt": "start\n"})}
	s.front = httptest.NewUnstartedServer(http.HandlerFunc(s.serve))
	t.Cleanup(s.front.Close)
	if kind == "gitea" {
		s.forge = newGitea(s)
	} else {
		s.forge = newStandIn(s)
	}
	s.front.Start()
	s.sh("git remote add origin " + s.remote(mainRepo) + "; git push -q origin main")
	return s
}

func (s *stage) serve(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	s.requests = append(s.requests, r.Method+" "+r.URL.Path)
	intercept := s.intercept
	s.mu.Unlock()
	if intercept == nil || !intercept(w, r) {
		s.ServeHTTP(w, r)
	}
}

// before has f see each request first, and answer those that it likes. nil ends that.
func (s *stage) before(f func(http.ResponseWriter, *http.Request) bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.intercept = f
}

// seen returns the requests so far.
func (s *stage) seen() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.requests)
}

// setenv gives a variable of the project a new value.
func (s *stage) setenv(name, value string) {
	s.env = append(slices.DeleteFunc(s.env, func(entry string) bool { return strings.HasPrefix(entry, name+"=") }), name+"="+value)
}
