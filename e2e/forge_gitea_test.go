package e2e

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"time"
)

// A gitea is a real Gitea on loopback, with a database of its own.
type gitea struct {
	*httputil.ReverseProxy
	s            *stage
	program, dir string
	address      string
	server       *exec.Cmd
	admin        string // a token that can act as any user
	labels       map[string]int
}

const giteaSettings = `RUN_MODE = prod
I_AM_BEING_UNSAFE_RUNNING_AS_ROOT = true
[server]
HTTP_ADDR = %s
HTTP_PORT = %d
ROOT_URL = http://%s/
LOCAL_ROOT_URL = http://%s/
OFFLINE_MODE = true
DISABLE_SSH = true
[database]
DB_TYPE = sqlite3
SQLITE_JOURNAL_MODE = WAL
SQLITE_TIMEOUT = 60000
[security]
INSTALL_LOCK = true
[indexer]
ISSUE_INDEXER_TYPE = db
[queue]
TYPE = channel
[actions]
ENABLED = false
[cron]
ENABLED = false
[cron.update_checker]
ENABLED = false
[log]
LEVEL = Warn
`

var servers atomic.Int32

// ownLoopback returns an address for one server, so that no other takes its port while it is down. Only Linux has more than one.
func ownLoopback() string {
	if runtime.GOOS != "linux" {
		return "127.0.0.1"
	}
	return fmt.Sprintf("127.%d.1.%d", 1+os.Getpid()%250, 1+servers.Add(1)%250)
}

func newGitea(s *stage) *gitea {
	g := &gitea{s: s, program: os.Getenv("RALPH_TEST_GITEA"), dir: filepath.Join(s.root, "gitea"), labels: map[string]int{}}
	if g.program == "" {
		s.t.Skip("set RALPH_TEST_GITEA to the path of gitea")
	}
	port, err := net.Listen("tcp", ownLoopback()+":0")
	must(s.t, err)
	must(s.t, port.Close())
	g.address = port.Addr().String()
	g.ReverseProxy = httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: g.address})
	g.ErrorHandler = func(http.ResponseWriter, *http.Request, error) { panic(http.ErrAbortHandler) } // as the server's own death looks
	s.write(files{"../gitea/app.ini": fmt.Sprintf(giteaSettings, port.Addr().(*net.TCPAddr).IP, port.Addr().(*net.TCPAddr).Port, s.front.Listener.Addr(), g.address)})

	g.run("migrate")
	for _, user := range []string{"chief", bot, maintainer, outsider} {
		g.run("admin", "user", "create", "--username", user, "--email", user+"@example.com", "--random-password", "--must-change-password=false", fmt.Sprint("--admin=", user == "chief"))
	}
	g.admin, s.token = g.token("chief", "all"), g.token(bot, "write:issue,write:repository,read:user")
	s.setenv("GITEA_TOKEN", s.token)
	s.setenv("GITEA_SERVER_URL", "http://"+s.front.Listener.Addr().String())
	g.start()
	s.t.Cleanup(g.kill)
	g.call("chief", "POST /orgs", object{"username": "shop"}, nil)
	g.call("chief", "POST /orgs/shop/repos", object{"name": "web", "default_branch": "main"}, nil)
	g.allow(bot, "write")
	g.allow(maintainer, "write")
	g.labelID("ralph")
	return g
}

type object = map[string]any

func (g *gitea) command(args ...string) *exec.Cmd {
	cmd := exec.Command(g.program, append([]string{"--work-path", g.dir, "--config", filepath.Join(g.dir, "app.ini")}, args...)...)
	cmd.Dir, cmd.Env = g.dir, []string{"PATH=" + bin, "HOME=" + g.dir, "TMPDIR=" + filepath.Join(g.s.root, "tmp")}
	return cmd
}

func (g *gitea) run(args ...string) string {
	out, err := g.command(args...).CombinedOutput()
	if err != nil {
		g.s.t.Fatalf("gitea %q: %v\n%s", args, err, out)
	}
	return string(out)
}

func (g *gitea) token(user, scopes string) string {
	words := strings.Fields(g.run("admin", "user", "generate-access-token", "--username", user, "--token-name", scopes, "--scopes", scopes, "--raw"))
	return words[len(words)-1]
}

func (g *gitea) start() {
	log, err := os.OpenFile(filepath.Join(g.dir, "web.log"), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o644)
	must(g.s.t, err)
	defer log.Close()
	g.server = g.command("web")
	g.server.Stdout, g.server.Stderr, g.server.SysProcAttr = log, log, &syscall.SysProcAttr{Setpgid: true}
	must(g.s.t, g.server.Start())
	for deadline := time.Now().Add(3 * time.Minute); ; time.Sleep(50 * time.Millisecond) {
		if resp, err := http.Get("http://" + g.address + "/api/healthz"); err == nil {
			must(g.s.t, resp.Body.Close())
			return
		} else if time.Now().After(deadline) {
			g.s.t.Fatalf("gitea did not start: %v\n%s", err, g.s.sh("cat ../gitea/web.log"))
		}
	}
}

// kill ends the server with no warning. The gits that it started finish what they do.
func (g *gitea) kill() {
	_ = g.server.Process.Kill() // it may be down already
	_ = g.server.Wait()
}

// call makes a request of the API as a user. It must succeed.
func (g *gitea) call(user, request string, in, out any) {
	t := g.s.t
	t.Helper()
	method, path, _ := strings.Cut(request, " ")
	data, err := json.Marshal(in)
	must(t, err)
	req, err := http.NewRequest(method, "http://"+g.address+"/api/v1"+path, bytes.NewReader(data))
	must(t, err)
	req.Header = http.Header{"Authorization": {"token " + g.admin}, "Sudo": {user}, "Content-Type": {"application/json"}}
	resp, err := http.DefaultClient.Do(req)
	must(t, err)
	defer resp.Body.Close()
	data, err = io.ReadAll(resp.Body)
	if err != nil || resp.StatusCode >= http.StatusMultipleChoices {
		t.Fatalf("%s: %s %s %v", request, resp.Status, data, err)
	} else if out != nil {
		must(t, json.Unmarshal(data, out))
	}
}

// at returns a request about the main repository.
func at(method, format string, args ...any) string {
	return method + " /repos/" + mainRepo + fmt.Sprintf(format, args...)
}

func (g *gitea) allow(user, permission string) {
	g.call("chief", at("PUT", "/collaborators/%s", user), object{"permission": permission}, nil)
}

func (g *gitea) remote(repo string) string {
	return fmt.Sprintf("http://%s:%s@%s/%s.git", bot, g.s.token, g.s.front.Listener.Addr(), repo)
}

// fork waits until Gitea has taken in the first push. A fork of an empty repository makes its first branch the default.
func (g *gitea) fork() {
	g.s.until("the first push", func() bool {
		var repo struct{ Empty bool }
		g.call(bot, at("GET", ""), nil, &repo)
		return !repo.Empty
	})
	g.call(bot, at("POST", "/forks"), object{}, nil)
}

func (g *gitea) open(user, title, body string) int {
	var issue struct{ Number int }
	g.call(user, at("POST", "/issues"), object{"title": title, "body": body}, &issue)
	return issue.Number
}

func (g *gitea) edit(user string, issue int, title, body string) {
	g.call(user, at("PATCH", "/issues/%d", issue), object{"title": title, "body": body}, nil)
}

func (g *gitea) labelID(name string) int {
	if g.labels[name] == 0 {
		var label struct{ ID int }
		g.call("chief", at("POST", "/labels"), object{"name": name, "color": "#cccccc"}, &label)
		g.labels[name] = label.ID
	}
	return g.labels[name]
}

// label lends an outsider the right for it: Gitea has no role that may label and not push, but for a team's.
func (g *gitea) label(user string, issue int, name string) {
	if user == outsider {
		g.allow(outsider, "write")
		defer g.allow(outsider, "read")
	}
	g.call(user, at("POST", "/issues/%d/labels", issue), object{"labels": []int{g.labelID(name)}}, nil)
}

func (g *gitea) unlabel(issue int, name string) {
	g.call(maintainer, at("DELETE", "/issues/%d/labels/%d", issue, g.labelID(name)), nil, nil)
}

func (g *gitea) closeIssue(issue int) {
	g.call(maintainer, at("PATCH", "/issues/%d", issue), object{"state": "closed"}, nil)
}

func (g *gitea) block(issue, by int) {
	g.call(maintainer, at("POST", "/issues/%d/dependencies", issue), object{"owner": "shop", "repo": "web", "index": by}, nil)
}

func (g *gitea) comment(user string, number int, _ bool, body string) {
	g.call(user, at("POST", "/issues/%d/comments", number), object{"body": body}, nil)
}

func (g *gitea) comments(number int, _ bool) (bodies []string) {
	var all []struct {
		Body string
		User struct{ Login string }
	}
	g.call("chief", at("GET", "/issues/%d/comments", number), nil, &all)
	for _, c := range all {
		if c.User.Login == bot {
			bodies = append(bodies, c.Body)
		}
	}
	return bodies
}

func (g *gitea) pulls(repo string) (pulls []pull) {
	for n := 1; ; n++ {
		var page []struct {
			Number      int
			URL         string `json:"html_url"`
			Title, Body string
			Draft       bool
			Head        struct {
				Label string
				Repo  struct {
					Name string `json:"full_name"`
				}
			}
		}
		g.call("chief", fmt.Sprintf("GET /repos/%s/pulls?state=all&limit=50&page=%d", repo, n), nil, &page)
		for _, p := range page {
			pulls = append(pulls, pull{p.Number, p.URL, p.Title, p.Body, p.Head.Label, p.Head.Repo.Name, p.Draft})
		}
		if len(page) < 50 {
			slices.SortFunc(pulls, func(a, b pull) int { return a.number - b.number })
			return pulls
		}
	}
}

func (g *gitea) editPull(number int, body string) {
	g.call(maintainer, at("PATCH", "/pulls/%d", number), object{"body": body}, nil)
}

func (g *gitea) closePull(number int) {
	g.call(maintainer, at("PATCH", "/pulls/%d", number), object{"state": "closed"}, nil)
}

func (g *gitea) review(user string, number int, body, path, remark string) {
	g.call(user, at("POST", "/pulls/%d/reviews", number),
		object{"event": "REQUEST_CHANGES", "body": body, "comments": []object{{"path": path, "new_position": 1, "body": remark}}}, nil)
}

func (g *gitea) check(commit, name string, green bool, log string) {
	g.call(maintainer, at("POST", "/statuses/%s", commit), object{"context": name, "state": either(green, "success", "failure"), "description": log}, nil)
}

func either[T any](first bool, a, b T) T {
	if first {
		return a
	}
	return b
}
