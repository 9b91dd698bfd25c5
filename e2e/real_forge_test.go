package e2e

import (
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/cgi"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"
)

// withTool puts the program that a variable names on the project's PATH, or skips the test.
func (p *project) withTool(variable, name string) {
	path := os.Getenv(variable)
	if path == "" {
		p.t.Skipf("set %s to the path of %s", variable, name)
	}
	dir := filepath.Join(p.root, "tools")
	must(p.t, os.MkdirAll(dir, 0o755))
	must(p.t, os.Symlink(path, filepath.Join(dir, name)))
	p.env = append(p.env, "PATH="+bin+":"+dir)
}

// A stubForge is the little of a forge's API that its tool needs, and the bare
// repository behind it. It is the project's only proxy, so no request goes further.
type stubForge struct {
	mu       sync.Mutex
	drafts   int
	branch   string
	body     string
	comments []string
}

// A forgeCall is the JSON of a request to either API.
type forgeCall struct {
	Query     string
	Variables struct {
		Input struct {
			Body, HeadRefName string
			Draft             bool
		}
	}
	Title, Description, Body string
	SourceBranch             string `json:"source_branch"`
}

func (f *stubForge) gitHub(_ *http.Request, c forgeCall) string {
	pull := fmt.Sprintf(`{"id": "P", "number": 7, "url": "http://github.localhost/shop/web/pull/7", "state": "OPEN", "headRefName": %q, "body": %s}`, f.branch, quoted(f.body))
	has := func(operation string) bool { return strings.Contains(c.Query, operation) }
	switch in := c.Variables.Input; {
	case has("createPullRequest"):
		if f.branch, f.body = in.HeadRefName, in.Body; in.Draft {
			f.drafts++
		}
		return `{"data": {"createPullRequest": {"pullRequest": ` + pull + `}}}`
	case has("updatePullRequest"):
		f.body = in.Body
		return `{"data": {}}`
	case has("addComment"):
		f.comments = append(f.comments, in.Body)
		return `{"data": {}}`
	case has("pullRequests(") && f.drafts == 0:
		return `{"data": {"repository": {"pullRequests": {"nodes": []}}}}`
	case has("pullRequests("):
		return `{"data": {"repository": {"pullRequests": {"totalCount": 1, "nodes": [` + pull + `]}}}}`
	case has("projectItems"), has("__type("):
		return `{"data": {}}`
	case has("pullRequest("):
		return `{"data": {"repository": {"pullRequest": ` + pull + `}}}`
	case has("issueOrPullRequest"):
		return `{"data": {"repository": {"hasIssuesEnabled": true, "issue": {"id": "I", "number": 12}}}}`
	}
	return `{"data": {"repository": {"id": "R", "name": "web", "owner": {"login": "shop"}, "viewerPermission": "WRITE", "defaultBranchRef": {"name": "main"}}}}`
}

func (f *stubForge) gitLab(r *http.Request, c forgeCall) string {
	merge := fmt.Sprintf(`{"id": 70, "iid": 7, "web_url": "http://gitlab.localhost/shop/web/-/merge_requests/7", "state": "opened", "title": "Draft: Cart", "description": %s}`, quoted(f.body))
	switch call := r.Method + " " + strings.TrimPrefix(r.URL.Path, "/api/v4/projects/shop/web"); call {
	case "POST /merge_requests":
		if f.branch, f.body = c.SourceBranch, c.Description; strings.HasPrefix(c.Title, "Draft:") {
			f.drafts++
		}
		return merge
	case "PUT /merge_requests/7":
		f.body = c.Description
		return merge
	case "GET /merge_requests/7":
		return merge
	case "GET /merge_requests":
		return "[" + strings.Repeat(merge, min(f.drafts, 1)) + "]"
	case "POST /issues/12/notes":
		f.comments = append(f.comments, c.Body)
	}
	return `{"id": 1, "iid": 12, "path_with_namespace": "shop/web", "default_branch": "main", "merge_requests_enabled": true,
"merge_requests_access_level": "enabled", "http_url_to_repo": "http://gitlab.localhost/shop/web.git", "web_url": "http://gitlab.localhost/shop/web"}`
}

func quoted(s string) []byte {
	data, _ := json.Marshal(s) // a string always encodes
	return data
}

func TestRealForgeTools(t *testing.T) {
	t.Parallel()
	for kind, tt := range map[string]struct {
		variable, program string
		api               func(*stubForge, *http.Request, forgeCall) string
	}{
		"github": {"RALPH_TEST_GH", "gh", (*stubForge).gitHub},
		"gitlab": {"RALPH_TEST_GLAB", "glab", (*stubForge).gitLab},
	} {
		t.Run(kind, func(t *testing.T) {
			t.Parallel()
			p, run := notifying(t, "[tracker]\nkind = '"+kind+"'")
			p.withTool(tt.variable, tt.program)
			f := &stubForge{}
			repositories := &cgi.Handler{Path: filepath.Join(bin, "git"), Args: []string{"http-backend"},
				Env: []string{"GIT_PROJECT_ROOT=" + p.root, "GIT_HTTP_EXPORT_ALL=1", "REMOTE_USER=test"}}
			server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				if strings.HasPrefix(r.URL.Path, "/shop/web.git/") {
					repositories.ServeHTTP(w, r)
					return
				}
				var c forgeCall
				_ = json.NewDecoder(r.Body).Decode(&c) // a GET has no body
				f.mu.Lock()
				defer f.mu.Unlock()
				w.Header().Set("Content-Type", "application/json")
				_, _ = io.WriteString(w, tt.api(f, r, c))
			}))
			defer server.Close()
			p.env = append(p.env, "http_proxy="+server.URL, "https_proxy="+server.URL,
				"GH_HOST=github.localhost", "GH_TOKEN=dummy", "GH_NO_UPDATE_NOTIFIER=1", "GLAB_CHECK_UPDATE=false", "GLAB_SEND_TELEMETRY=false")
			p.write(files{"../home/.config/glab-cli/config.yml": "check_update: false\ntelemetry: false\nhost: gitlab.localhost\n" +
				"hosts:\n  gitlab.localhost:\n    token: dummy\n    api_protocol: http\n    git_protocol: http\n"})
			p.sh(`chmod 600 ~/.config/glab-cli/config.yml; echo '  - Issue: #12' >> tasks.md; git commit -qam issue; git init -q --bare ../shop/web.git
git remote add origin http://` + kind + `.localhost/shop/web.git; git push -q origin main`)

			run = append(run, "--pr")
			for _, end := range []struct {
				code     int
				body     string
				comments int
			}{{3, "I need a key", 1}, {0, "Complete", 2}, {0, "Complete", 2}} {
				out := p.ralph(end.code, run...)
				f.mu.Lock()
				if f.drafts != 1 || f.branch != "ralph/cart" || !strings.Contains(f.body, end.body) || len(f.comments) != end.comments ||
					!strings.Contains(out, "Pull request http://"+kind+".localhost/shop/web/") {
					t.Errorf("%d drafts from %q with %q, comments %q\n%s", f.drafts, f.branch, f.body, f.comments, out)
				}
				f.body = ""
				f.mu.Unlock()
				p.sh("test $(git rev-parse HEAD) = $(git -C ../shop/web.git rev-parse ralph/cart); touch $OUT/key; ralph retry || true")
			}
		})
	}
}

func TestRealLFSObjectsArePushed(t *testing.T) {
	t.Parallel()
	p, run := notifying(t, "")
	p.withTool("RALPH_TEST_LFS", "git-lfs")
	p.write(files{"../tools/gh": "#!/bin/sh\ncase $2 in list) echo [] ;; *) echo https://forge.example/7 ;; esac\n"})
	p.sh(`git lfs install; git lfs track 'T*.txt'; git add -A; git commit -qm lfs; touch $OUT/key
git init -q --bare ../remote.git; git remote add origin "file://$OUT/../remote.git"; git push -q origin main`)
	p.ralph(0, append(run, "--pr")...)
	got := p.sh("git clone -q -b ralph/cart file://$OUT/../remote.git ../clone; cd ../clone; git show HEAD:T001.txt | grep -c ^oid; cat T001.txt")
	if got != "1\nwork" {
		t.Errorf("a clone has %q, want a pointer in git and the work on disk", got)
	}
}

func TestRealNtfyShowsTheMessage(t *testing.T) {
	t.Parallel()
	port, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	must(t, port.Close())
	topic := "http://" + port.Addr().String() + "/cart"
	p, run := notifying(t, "webhook = '"+topic+"'")
	p.withTool("RALPH_TEST_NTFY", "ntfy")
	p.write(files{"../ntfy.yml": "listen-http: " + port.Addr().String()})
	server := exec.CommandContext(t.Context(), filepath.Join(p.root, "tools", "ntfy"), "serve", "--config", filepath.Join(p.root, "ntfy.yml"))
	server.Env = p.env
	must(t, server.Start())
	t.Cleanup(func() { _ = server.Wait() }) // the test's context has killed it
	poll := func() (string, error) {
		resp, err := http.Get(topic + "/raw?poll=1")
		if err != nil {
			return "", err
		}
		defer resp.Body.Close()
		lines, err := io.ReadAll(resp.Body)
		return string(lines), err
	}
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(20 * time.Millisecond) {
		if _, err := poll(); err == nil || time.Now().After(deadline) {
			break
		}
	}
	p.ralph(3, run...)
	got, err := poll()
	if want := "Cart: T002 blocked: Tell <!channel> & all I need a key. ralph answer T002 \"...\", or ralph retry T002\nCart: Stopped"; err != nil || !strings.HasPrefix(got, want) {
		t.Errorf("the topic has %q (%v), want %q", got, err, want)
	}
}
