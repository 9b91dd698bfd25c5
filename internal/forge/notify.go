package forge

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"strings"
	"syscall"

	"ralph/internal/config"
	"ralph/internal/journal"
	"ralph/internal/plan"
	"ralph/internal/secret"
	"ralph/internal/text"
	"ralph/internal/ui"
)

// maxAlerts is how many items of one invocation get a notification of their own.
// The last notification counts them all.
const maxAlerts = 10

// A notifier tells the owner when they are needed, and when a run has ended.
type notifier struct {
	*outbox
	config.Notify
	run    *Run
	alerts int
}

func newNotifier(e *Run, c config.Notify) *notifier {
	n := &notifier{Notify: c, run: e}
	n.outbox = newOutbox(c.Timeout, n.send, func(left int) {
		e.sayf(journal.Warned, "There was no time to send %s.", text.Plural(left, "notification"))
	})
	return n
}

func (n *notifier) observe(e journal.Event, s *journal.State) {
	it, parked := s.Item(e.Item), e.Type == journal.Marked && (e.State == plan.Blocked || e.State == plan.Held)
	if !parked || it == nil || n.Command+n.Webhook == "" || n.alerts == maxAlerts {
		return
	}
	m := aboutItem(string(e.State), s, it)
	m.Message = ui.Join("\n", m.Message, m.Reason, strings.Join(ui.Remedies(it), ", or "))
	n.alerts++
	n.post(m)
}

// ending says how a run ended, and what became of its pull request.
func ending(s *journal.State, pullErr error) message {
	m := about(string(s.End.Status), s)
	m.Reason = string(s.End.Reason)
	pull := s.PullRequest
	if pullErr != nil {
		pull = text.OneLine(pullErr.Error(), lineLimit)
	}
	_, headline := ui.Headline(s, s.UpdatedAt)
	m.Message = ui.Join("\n", fmt.Sprintf("%s: %s (%s)", ui.Name(s), headline, ui.Tally(s)), text.OneLine(s.End.Detail, lineLimit), pull)
	return m
}

func (n *notifier) send(ctx context.Context, m message) {
	for _, way := range []struct {
		name, setting string
		call          func(context.Context) error
	}{
		{"command", n.Command, func(ctx context.Context) error { return m.runCommand(ctx, n.run.workdir, n.Command) }},
		{"webhook", n.Webhook, func(ctx context.Context) error { return m.postTo(ctx, n.address()) }},
	} {
		if way.setting == "" {
			continue
		}
		if err := within(ctx, n.timeout, way.call); err != nil {
			n.run.sayf(journal.Warned, "The %s of [notify] failed: %v", way.name, Discreet(err, secret.Secret{Name: "webhook", Value: n.address()}))
		}
	}
}

// address returns the webhook's URL, which "$NAME" takes from a variable.
func (n *notifier) address() string {
	if name, ok := strings.CutPrefix(n.Webhook, "$"); ok {
		return os.Getenv(strings.Trim(name, "{}"))
	}
	return n.Webhook
}

// postTo sends m in a form that two services read. Slack shows the body's text;
// ntfy fills the template in the headers from the body. The address is a
// credential, so no error has any part of it.
func (m message) postTo(ctx context.Context, address string) error {
	body, err := json.Marshal(struct {
		Text string `json:"text"`
		message
	}{strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;").Replace(m.Message), m})
	if err != nil {
		return fmt.Errorf("encode the event: %w", err)
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, address, bytes.NewReader(body))
	if err != nil || req.URL.Host == "" {
		return errors.New("it is no URL, or names a variable that holds none")
	}
	req.Header = http.Header{"Content-Type": {"application/json"}, "X-Template": {"yes"}, "X-Title": {"ralph"}, "X-Message": {"{{.message}}"}}
	// A redirect would turn the request into a GET, which succeeds and says nothing.
	client := http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	resp, err := client.Do(req)
	if err != nil {
		return unreachable(ctx, err)
	}
	defer resp.Body.Close()
	if resp.StatusCode/100 != 2 {
		return fmt.Errorf("the server answered %d %s", resp.StatusCode, http.StatusText(resp.StatusCode))
	}
	return nil
}

// unreachable words an error of the HTTP client, whose own text names the address.
func unreachable(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if errno, ok := errors.AsType[syscall.Errno](err); ok {
		return errno
	}
	if _, ok := errors.AsType[*net.DNSError](err); ok {
		return errors.New("its host was not found")
	}
	return errors.New("no valid answer: check its scheme, its certificate and any proxy")
}
