package report

import (
	"context"
	"errors"
	"io"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	"ralph/internal/control"
	"ralph/internal/git"
	"ralph/internal/journal"
	"ralph/internal/plan"
	"ralph/internal/ui"
	"ralph/internal/ui/uitest"
)

// An engine hears the owner's requests, each as its verb, items and text. It refuses
// text that asks for that, and does not finish with "slow" until the test lets it.
type engine struct {
	t       *testing.T
	heard   chan string
	release chan struct{}
}

func (e engine) ask(r control.Request) (string, error) {
	if strings.HasPrefix(r.Text, "refuse") {
		return "", errors.New("it was refused")
	}
	words := ui.Join(" ", string(r.Verb), strings.Join(r.Items, " "), r.Text)
	if e.heard <- words; r.Text == "slow" {
		select {
		case <-e.release:
		case <-e.t.Context().Done():
		}
	}
	return "Done: " + words, nil
}

func (e engine) want(want string) {
	e.t.Helper()
	select {
	case got := <-e.heard:
		if got != want {
			e.t.Fatalf("the engine heard %q, want %q", got, want)
		}
	case <-time.After(time.Minute):
		e.t.Fatalf("the engine never heard %q", want)
	}
}

// serve serves a run until the test ends.
func serve(t *testing.T, run *uitest.Run, repo *git.Repo) (address string, asked engine) {
	t.Helper()
	asked = engine{t, make(chan string, 16), make(chan struct{})}
	ready, ended := make(chan string), make(chan error, 1)
	go func() { ended <- Serve(t.Context(), "", run.Home, repo, asked.ask, func(url string) { ready <- url }) }()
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

type request struct{ method, address, body, host, origin, version string }

func (r request) open(t *testing.T) *http.Response {
	t.Helper()
	req, err := http.NewRequestWithContext(t.Context(), r.method, r.address, strings.NewReader(r.body))
	if err != nil {
		t.Fatal(err)
	}
	if req.Host = r.host; r.origin != "" {
		req.Header.Set("Origin", r.origin)
	}
	req.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	req.Header.Set("If-None-Match", r.version)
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
	err := Serve(ctx, "", journal.HomeIn(t.TempDir()), nil, nil, func(string) { cancel() })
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
		"a ticket, no token":  {method: "GET", address: origin + "/ticket/0"},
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
	if status, _ := (request{method: "GET", address: address + "do/stop"}).send(t); status != http.StatusMethodNotAllowed || len(asked.heard) > 0 {
		t.Errorf("GET of an action: status %d, and %d requests reached the engine", status, len(asked.heard))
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

func post(address, verb, subject, text string) request {
	return request{method: "POST", address: address + "do/" + verb, body: url.Values{"subject": {subject}, "text": {text}}.Encode(), origin: originOf(address)}
}

// outcome sends a request, and waits for what it came to as the page does.
func outcome(t *testing.T, address string, r request) (int, string) {
	t.Helper()
	reply := r.open(t)
	defer reply.Body.Close()
	if reply.StatusCode == http.StatusAccepted {
		return outcome(t, address, request{method: "GET", address: address + reply.Header.Get("Location")})
	}
	body, err := io.ReadAll(reply.Body)
	if err != nil {
		t.Fatal(err)
	}
	return reply.StatusCode, string(body)
}

func TestRequestsReachTheEngine(t *testing.T) {
	t.Parallel()
	run, repo := shop(t)
	run.Morning()
	address, asked := serve(t, run, repo)
	s := run.State
	blocked := itemAnchor(s, s.Item("US-004"))
	for _, c := range [][4]string{
		{"stop", "", "", "stop"}, {"stop_now", "", "", "stop_now"}, {"pause", "", "", "pause"}, {"resume", "", "", "resume"},
		{"retry", blocked, " ", "retry US-004"}, {"retry", blocked, "B", "answer US-004 B"}, {"answer", blocked, "A,\nplease", "answer US-004 A,\nplease"},
		{"steer", "", "use a & b", "steer use a & b"}, {"unsteer", anchor("note", s, s.Notes[0]), "", "unsteer Add no dependency"},
		{"add", "", "More", "add More"}, {"dismiss", anchor("proposal", s, "P1"), "", "dismiss P1"},
	} {
		if status, body := outcome(t, address, post(address, c[0], c[1], c[2])); status != http.StatusOK || body != "Done: "+c[3] {
			t.Fatalf("%s: status %d: %s", c[0], status, body)
		}
		asked.want(c[3])
	}
	for _, c := range [][4]string{
		{"add", "", "refuse", "it was refused"}, {"steer", "", strings.Repeat("x", formBytes), "too long"}, {"cancel", "", "", "not found"},
		{"retry", "", "", "no longer in the run"}, {"accept", "US-005", "", "no longer in the run"},
	} {
		if status, body := outcome(t, address, post(address, c[0], c[1], c[2])); status < 400 || !strings.Contains(body, c[3]) || len(asked.heard) > 0 {
			t.Errorf("%s of %q: status %d: %s", c[0], c[1], status, body)
		}
	}
}

func TestRequestsTakeTurnsAndFollowTheirItem(t *testing.T) {
	t.Parallel()
	run, repo := shop(t)
	address, asked := serve(t, run, repo)
	held := run.State.Item("US-005")
	for _, r := range []request{post(address, "add", "", "slow"), post(address, "add", "", "slow"), post(address, "accept", itemAnchor(run.State, held), "")} {
		if status, _ := r.send(t); status != http.StatusAccepted {
			t.Fatalf("a request that has to wait has the status %d", status)
		}
	}
	asked.want("add slow")
	post(address, "stop", "", "").send(t)
	asked.want("stop")

	renumbered := held.Outline
	renumbered.ID = "US-009"
	run.Add(journal.Event{Type: journal.Planned, Plan: &journal.Plan{Items: []journal.Outline{{ID: "US-005", Key: "new", State: plan.Held}, renumbered}}})
	close(asked.release)
	asked.want("accept US-009")
}

func TestThePageIsSentAgainOnlyWhenItHasChanged(t *testing.T) {
	t.Parallel()
	run, repo := shop(t)
	address, _ := serve(t, run, repo)
	address += "?open=" + itemAnchor(run.State, run.State.Item("US-001"))
	version := ""
	changed := func(parts ...string) {
		t.Helper()
		reply := request{method: "GET", address: address, version: version}.open(t)
		defer reply.Body.Close()
		page, _ := io.ReadAll(reply.Body) // what is missing is reported
		uitest.Want(t, string(page), parts...)
		uitest.Refuse(t, string(page), "address_test.go:31") // of an item that is not open
		version = reply.Header.Get("ETag")
	}
	changed("Interrupted", "Nothing is running", "ralph run plans/prd.json", "s.restore(session)")
	if status, _ := (request{method: "GET", address: address, version: version}).send(t); status != http.StatusNotModified {
		t.Errorf("with no change the status is %d", status)
	}
	run.Say(journal.Warned, "", "mind the gap")
	changed("mind the gap")
	kill := run.Live()
	changed("Running", "go test ./order/...")
	kill()
	changed("Interrupted")
}
