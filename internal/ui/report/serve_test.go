package report

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"ralph/internal/git"
	"ralph/internal/journal"
	"ralph/internal/ui"
	"ralph/internal/ui/uitest"
)

// serve serves a run until the test ends. Each request of the owner's comes out of asked.
func serve(t *testing.T, run *uitest.Run, repo *git.Repo) (address string, asked chan string) {
	t.Helper()
	asked = make(chan string, 16)
	record := func(words ...any) error { //nolint:unparam // it stands in for controls that can fail
		asked <- strings.TrimSpace(fmt.Sprintln(words...))
		return nil
	}
	controls := ui.Controls{
		Stop:   func(now bool) error { return record("stop", now) },
		Pause:  func(paused bool) error { return record("pause", paused) },
		Retry:  func(item string) error { return record("retry", item) },
		Steer:  func(note string) error { return record("steer", note) },
		Accept: func(item string) error { return errors.New("the gates of " + item + " are red") },
	}
	ready, ended := make(chan string), make(chan error, 1)
	go func() { ended <- Serve(t.Context(), "", run.Home, repo, controls, func(url string) { ready <- url }) }()
	select {
	case address = <-ready:
	case err := <-ended:
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := <-ended; err != nil {
			t.Error(err)
		}
	})
	return address, asked
}

type request struct{ method, address, body, host, origin string }

func (r request) open(t *testing.T) *http.Response {
	t.Helper()
	req, err := http.NewRequestWithContext(t.Context(), r.method, r.address, strings.NewReader(r.body))
	if err != nil {
		t.Fatal(err)
	}
	if req.Host = r.host; r.origin != "" {
		req.Header.Set("Origin", r.origin)
	}
	reply, err := http.DefaultClient.Do(req)
	if err != nil {
		t.Fatal(err)
	}
	return reply
}

func (r request) send(t *testing.T) (int, string) {
	t.Helper()
	reply := r.open(t)
	defer reply.Body.Close()
	body, err := io.ReadAll(reply.Body)
	if err != nil {
		t.Fatal(err)
	}
	return reply.StatusCode, string(body)
}

func originOf(address string) string {
	u, _ := url.Parse(address)
	return "http://" + u.Host
}

func TestOnlyLoopbackIsListenedOn(t *testing.T) {
	t.Parallel()
	for addr, want := range map[string]string{
		"": "127.0.0.1:0", "localhost:80": "127.0.0.1:80", "127.0.0.1:7777": "127.0.0.1:7777", "[::1]:1": "[::1]:1",
		":7777": "", "0.0.0.0:7777": "", "[::]:7777": "", "192.0.2.1:80": "", "localhost.invalid:80": "", "127.0.0.1": "",
	} {
		if got, err := listenAddress(addr); got != want || (err != nil) != (want == "") {
			t.Errorf("listenAddress(%q) = %q, %v, want %q", addr, got, err, want)
		}
	}
}

func TestServeNeedsARun(t *testing.T) {
	t.Parallel()
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	err := Serve(ctx, "", journal.HomeIn(t.TempDir()), nil, ui.Controls{}, func(string) { cancel() })
	if !errors.Is(err, journal.ErrNoRun) {
		t.Errorf("Serve = %v, want %v", err, journal.ErrNoRun)
	}
}

func TestOnlyThePageItselfIsAnswered(t *testing.T) {
	t.Parallel()
	run, repo := shop(t)
	address, asked := serve(t, run, repo)
	origin := originOf(address)
	for name, r := range map[string]request{
		"no token":            {method: "GET", address: origin + "/"},
		"a wrong token":       {method: "GET", address: strings.TrimSuffix(address, "/") + "X/"},
		"changes, no token":   {method: "GET", address: origin + "/changes"},
		"another host":        {method: "GET", address: address, host: "rebound.invalid"},
		"read from elsewhere": {method: "GET", address: address, origin: "http://site.invalid"},
		"act, no token":       {method: "POST", address: origin + "/do/stop", origin: origin},
		"act, no origin":      {method: "POST", address: address + "do/stop"},
		"act, another port":   {method: "POST", address: address + "do/stop", origin: "http://127.0.0.1:1"},
		"act, another host":   {method: "POST", address: address + "do/stop", host: "rebound.invalid", origin: "http://rebound.invalid"},
	} {
		if status, body := r.send(t); status != http.StatusForbidden || strings.Contains(body, "Checkout") {
			t.Errorf("%s: status %d, want it forbidden:\n%s", name, status, body)
		}
	}
	if status, _ := (request{method: "GET", address: address + "do/stop"}).send(t); status != http.StatusMethodNotAllowed || len(asked) > 0 {
		t.Errorf("GET of an action: status %d, and %d requests reached the engine", status, len(asked))
	}

	reply := request{method: "GET", address: address, host: "localhost:9000"}.open(t) // as through a tunnel
	defer reply.Body.Close()
	if policy := reply.Header.Get("Content-Security-Policy"); reply.StatusCode != http.StatusOK || !strings.HasPrefix(policy, "default-src 'none'") {
		t.Errorf("status %d with the policy %q", reply.StatusCode, policy)
	}
	if other, _ := serve(t, run, repo); strings.TrimPrefix(other, originOf(other)) == strings.TrimPrefix(address, origin) {
		t.Errorf("two servers share a token: %s, %s", address, other)
	}
}

func TestActionsReachTheControls(t *testing.T) {
	t.Parallel()
	run, repo := shop(t)
	address, asked := serve(t, run, repo)
	post := func(action, body string) (int, string) {
		return request{method: "POST", address: address + "do/" + action, body: body, origin: originOf(address)}.send(t)
	}
	for _, c := range [][3]string{
		{"stop", "", "stop false"}, {"stop-now", "", "stop true"}, {"pause", "", "pause true"}, {"resume", "", "pause false"},
		{"retry", "US-004", "retry US-004"}, {"steer", "use a & b", "steer use a & b"},
	} {
		if status, body := post(c[0], c[1]); status != http.StatusNoContent {
			t.Fatalf("%s: status %d: %s", c[0], status, body)
		}
		if got := <-asked; got != c[2] {
			t.Errorf("%s asked for %q, want %q", c[0], got, c[2])
		}
	}
	if status, body := post("accept", "US-005"); status != http.StatusConflict || !strings.Contains(body, "the gates of US-005 are red") {
		t.Errorf("a refused request gave status %d: %s", status, body)
	}
	for _, c := range [][2]string{{"steer", " "}, {"steer", strings.Repeat("x", 70_000)}, {"push", ""}} {
		if status, _ := post(c[0], c[1]); status < 400 || len(asked) > 0 {
			t.Errorf("%s of %d bytes: status %d", c[0], len(c[1]), status)
		}
	}
}

func TestChangesTellOfGrowthAndEndWithTheEngine(t *testing.T) {
	t.Parallel()
	run, repo := shop(t)
	kill := run.Live()
	address, _ := serve(t, run, repo)
	reply := request{method: "GET", address: address + "changes"}.open(t)
	defer reply.Body.Close()
	lines := bufio.NewScanner(reply.Body)
	changed := func() bool {
		for lines.Scan() {
			if lines.Text() == "data: changed" {
				return true
			}
		}
		return false
	}
	first := changed()
	run.Say(journal.Activity, "US-006", "Read: order/total.go")
	if !first || !changed() {
		t.Fatal("the stream ended early")
	}
	_, page := request{method: "GET", address: address}.send(t)
	uitest.Want(t, page, "Running", "Read: order/total.go")
	uitest.Refuse(t, page, "s.restore(session)")

	for kill(); changed(); {
	}
	_, page = request{method: "GET", address: address + "?open=item-1"}.send(t)
	uitest.Want(t, page, "Interrupted", "s.restore(session)")
}
