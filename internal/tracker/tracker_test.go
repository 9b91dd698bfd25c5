package tracker

import (
	"context"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"
)

// withoutLogins gives the test an environment with no tool, token or host in it.
func withoutLogins(t *testing.T) {
	t.Setenv("PATH", t.TempDir())
	for _, s := range services {
		for _, name := range slices.Concat(s.hosts, s.tokens) {
			t.Setenv(name, "")
		}
	}
}

func TestLocate(t *testing.T) {
	for _, tt := range []struct{ remote, kind, env, want string }{
		{"git@GitHub.com:shop/gitlab.git", Gitea, "", "github https://github.com shop/gitlab"},
		{"ssh://git@ssh.github.com:443/shop/web", "", "GH_HOST=forge.example", "github https://github.com shop/web"},
		{"ssh://git@gitlab.example:2222/shop/a/web.git/", "", "", "gitlab https://gitlab.example shop/a/web"},
		{"git@ssh.example:shop/web", GitLab, "GITLAB_HOST=forge.example", "gitlab https://forge.example shop/web"},
		{"https://forge.example/lab/shop/web", GitLab, "GITLAB_HOST=https://forge.example/lab/", "gitlab https://forge.example/lab shop/web"},
		{"https://me:pw@forge.example/github/web", GitLab, "", "gitlab https://forge.example github/web"},
		{"http://forge.example:3000/git/shop/web.git", "", "GITEA_TOKEN=x GITEA_SERVER_URL=http://forge.example:3000/git", "gitea http://forge.example:3000/git shop/web"},
		{"https://forge.example/shop/web", Gitea, "GITEA_SERVER_URL=https://Forge.example:443/", "gitea https://forge.example shop/web"},
		{"https://forge.example/shop/web", "", "GITEA_TOKEN=x", "GITEA_SERVER_URL is not set"},
		{"git@gitea.example:shop/web", "", "GITEA_TOKEN=x", "GITEA_SERVER_URL is not set"},
		{"http://forge.example/shop/web", Gitea, "GITEA_SERVER_URL=https://forge.example", "is for https://forge.example,"},
		{"https://forge.example:8443/shop/web", Gitea, "GITEA_SERVER_URL=https://forge.example", "is for https://forge.example,"},
		{"git@forge.example:shop/web", Gitea, "GITEA_SERVER_URL=http://forge.example:3000", "gitea http://forge.example:3000 shop/web"},
		{"https://other.example/shop/web", Gitea, "GITEA_SERVER_URL=https://forge.example", "is for https://forge.example,"},
		{"https://forge.example/shop/web", "", "", "neither gh nor glab"},
		{"https://github.com/web", "", "", "names no repository"},
		{"https://github.com/shop/../user", "", "", "names no repository"},
		{"../github/a:b.git", GitHub, "", "a folder"},
	} {
		withoutLogins(t)
		for entry := range strings.FieldsSeq(tt.env) {
			name, value, _ := strings.Cut(entry, "=")
			t.Setenv(name, value)
		}
		repo, err := Locate(t.Context(), tt.remote, tt.kind)
		got := fmt.Sprint(repo.Kind, " ", repo.Server.String(), " ", repo.Path)
		if err == nil && got != tt.want || err != nil && !strings.Contains(err.Error(), tt.want) {
			t.Errorf("Locate(%q, %q) with %q = %s, %v; want %s", tt.remote, tt.kind, tt.env, got, err, tt.want)
		}
	}
}

func TestAToolGetsATokenOnlyForItsHost(t *testing.T) {
	withoutLogins(t)
	t.Setenv("GITLAB_TOKEN", "dummy")
	t.Setenv("GITLAB_HOST", "https://forge.example")
	for host, want := range map[string]bool{"gitlab.com": true, "forge.example": true, "gitlab.other.example": false} {
		api, _ := newTool(Repo{Kind: GitLab, Server: url.URL{Host: host}}, time.Second)
		if got := slices.Contains(api.env, "GITLAB_TOKEN=dummy"); got != want {
			t.Errorf("glab has the token for %s: %t, want %t", host, got, want)
		}
	}
}

func TestOutages(t *testing.T) {
	date := time.Unix(1_000_000, 0).UTC().Format(http.TimeFormat)
	for _, tt := range []struct {
		status int
		header http.Header
		body   string
		down   bool
		wait   time.Duration
	}{
		{429, http.Header{"Retry-After": {"7"}}, "", true, 7 * time.Second},
		{403, http.Header{"X-Ratelimit-Remaining": {"0"}, "X-Ratelimit-Reset": {"1000090"}, "Date": {date}}, "", true, 90 * time.Second},
		{403, http.Header{}, `{"message": "You have exceeded a secondary rate limit"}`, true, 0},
		{403, http.Header{"X-Ratelimit-Remaining": {"9"}, "X-Ratelimit-Reset": {"1000090"}, "Date": {date}}, "", false, 0},
		{503, http.Header{}, "<html>", true, 0},
		{422, http.Header{}, `{"message": ["a list"]}`, false, 0},
	} {
		if wait, down := Outage(refusal("forge.example", tt.status, tt.header, []byte(tt.body))); down != tt.down || wait != tt.wait {
			t.Errorf("%+v: outage %t, for %s", tt, down, wait)
		}
	}
}

func TestNoLaterEditCountsAsLabelled(t *testing.T) {
	r, start := rand.New(rand.NewPCG(2, 1)), time.Unix(1_000_000, 0)
	for round := range 2000 {
		const limit = 6
		var versions []version
		l, want := Labelling{At: start.Add(time.Duration(r.IntN(8)) * time.Second)}, &Text{}
		for n, at := 0, start; n == 0 || r.IntN(4) > 0; n, at = n+1, at.Add(time.Duration(r.IntN(3))*time.Second) {
			body, kept := fmt.Sprint("version ", n), r.IntN(5) > 0
			versions = slices.Insert(versions, 0, version{at, "author", func() (string, bool) { return body, kept }})
			if l.Then = (&Text{Body: body}); n == 0 || at.Before(l.At) {
				want.Body = body
			}
		}
		edited := l.Then.Body != want.Body
		l.undoEdits(versions, limit)
		switch {
		case l.Then != nil && *l.Then != *want, !edited && l.Then == nil, edited != (len(l.Editors) > 0):
			t.Fatalf("round %d: got %+v by %q, want %+v", round, l.Then, l.Editors, want)
		case edited && len(versions) >= limit && (l.Then != nil || !slices.Contains(l.Editors, "")):
			t.Fatalf("round %d: a history that may have gaps was believed", round)
		}
	}
}

func giteaAt(t *testing.T, handle http.HandlerFunc, timeout time.Duration) Tracker {
	server := httptest.NewServer(handle)
	t.Cleanup(server.Close)
	t.Setenv(giteaToken, "dummy")
	g, err := Open(Repo{Kind: Gitea, Server: url.URL{Scheme: "http", Host: server.Listener.Addr().String()}, Path: "shop/web"}, timeout)
	if err != nil {
		t.Fatal(err)
	}
	return g
}

func TestGiteasTokenFollowsNoRedirect(t *testing.T) {
	other := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("another server was asked") }))
	defer other.Close()
	g := giteaAt(t, func(w http.ResponseWriter, r *http.Request) { http.Redirect(w, r, other.URL, http.StatusFound) }, 0)
	if _, err := g.Self(t.Context()); err == nil || !strings.Contains(err.Error(), "it has moved") {
		t.Errorf("got %v", err)
	}
}

func TestASilentGiteaIsAnOutage(t *testing.T) {
	g := giteaAt(t, func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }, time.Millisecond)
	_, err := g.Self(context.Background())
	if _, down := Outage(err); !down || !strings.Contains(err.Error(), "the timeout is 1ms") {
		t.Errorf("got %v", err)
	}
}

func TestGiteaGivesTheEndOfAJobsLog(t *testing.T) {
	g := giteaAt(t, func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/api/v1/repos/shop/web/actions/runs":
			if r.FormValue("head_sha") == "abc" {
				_, _ = io.WriteString(w, `{"workflow_runs": [{"id": 3}]}`)
			}
		case "/api/v1/repos/shop/web/actions/runs/3/jobs":
			_, _ = io.WriteString(w, `{"jobs": [{"id": 9, "name": "test", "head_sha": "other"}, {"id": 8, "name": "lint", "head_sha": "abc"}, {"id": 7, "name": "test", "head_sha": "abc"}]}`)
		case "/api/v1/repos/shop/web/actions/jobs/7/logs":
			_, _ = io.WriteString(w, strings.Repeat("compiling\n", 100_000)+"FAIL TestCart")
		}
	}, 0)
	log, err := g.Log(t.Context(), "abc", Check{Name: "CI / test (push)", URL: "/shop/web/actions/runs/3/jobs/0"})
	if err != nil || !strings.HasSuffix(log, "compiling\nFAIL TestCart") || len(log) > logLimit+10 {
		t.Errorf("got %d bytes, and %v", len(log), err)
	}
}
