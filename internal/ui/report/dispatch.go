package report

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"ralph/internal/control"
	"ralph/internal/journal"
	"ralph/internal/text"
	"ralph/internal/ui"
)

const (
	// formBytes bounds what the page may send.
	formBytes = 256 << 10
	// holdTime is how long a reply waits for its request. A browser has only six
	// connections for all its tabs, so none is held for as long as the gates take.
	holdTime = 500 * time.Millisecond
)

// The verbs that the page can send: those carried out at once, and those that are queued.
var (
	atOnce = []control.Verb{control.Stop, control.StopNow, control.Pause, control.Resume}
	queued = []control.Verb{control.Answer, control.Retry, control.Accept, control.Revise, control.Add, control.Dismiss, control.Steer, control.Unsteer}
)

// A dispatcher carries out the owner's requests in order, and keeps their results. A request continues even if its tab
// is closed.
type dispatcher struct {
	home journal.Home
	ask  ui.Ask

	working sync.WaitGroup
	mu      sync.Mutex
	tickets []*ticket
	last    *ticket // the latest queued request
}

// A formRequest is a request as the page sends it. It names its subject by an anchor.
type formRequest struct {
	verb          control.Verb
	subject, text string
}

type ticket struct {
	formRequest
	done chan struct{}
	said string
	err  error
}

func (t *ticket) pending() bool {
	select {
	case <-t.done:
		return false
	default:
		return true
	}
}

// post starts a request. It responds with the result, or with the address of a ticket to poll.
func (d *dispatcher) post(w http.ResponseWriter, r *http.Request) {
	r.Body = http.MaxBytesReader(w, r.Body, formBytes)
	if err := r.ParseForm(); err != nil {
		http.Error(w, "that text is too long", http.StatusRequestEntityTooLarge)
		return
	}
	o := formRequest{control.Verb(r.PathValue("verb")), r.PostForm.Get("subject"), strings.TrimSpace(r.PostForm.Get("text"))}
	if !slices.Contains(atOnce, o.verb) && !slices.Contains(queued, o.verb) {
		http.NotFound(w, r)
		return
	}
	d.reply(w, r, d.enqueue(o))
}

// enqueue starts a request and returns its ticket's number. If the same request is under way, it returns that ticket.
func (d *dispatcher) enqueue(o formRequest) int {
	d.mu.Lock()
	defer d.mu.Unlock()
	if i := slices.IndexFunc(d.tickets, func(t *ticket) bool { return t.formRequest == o && t.pending() }); i >= 0 {
		return i
	}
	t := &ticket{formRequest: o, done: make(chan struct{})}
	var before *ticket
	if slices.Contains(queued, o.verb) {
		before, d.last = d.last, t
	}
	d.tickets = append(d.tickets, t)
	d.working.Go(func() {
		defer close(t.done)
		if before != nil {
			<-before.done
		}
		var request control.Request
		if request, t.err = d.resolve(o); t.err == nil {
			t.said, t.err = d.ask(request)
		}
	})
	return len(d.tickets) - 1
}

// resolve turns the anchor in o into an item, a proposal or a note of the current run.
func (d *dispatcher) resolve(o formRequest) (control.Request, error) {
	r := control.Request{Verb: o.verb, Text: o.text}
	switch {
	case slices.Contains(atOnce, o.verb), o.verb == control.Add, o.verb == control.Steer:
		return r, nil
	case o.verb == control.Retry && o.text != "":
		r.Verb = control.Answer // so that what was typed is not lost
	}
	s, err := d.home.Latest()
	if err != nil {
		return r, err
	}
	for _, it := range s.All() {
		if o.subject == itemAnchor(s, it) {
			r.Items = ui.About(r.Verb, it).Items
			return r, nil
		}
	}
	for _, p := range s.Proposals {
		if o.subject == anchor("proposal", s, p.ID) {
			r.Items = []string{p.ID}
			return r, nil
		}
	}
	for _, r.Text = range s.Notes {
		if o.subject == anchor("note", s, r.Text) {
			return r, nil
		}
	}
	return r, errors.New("that is no longer in the run, so nothing was done")
}

// poll responds with the result of an earlier request, as post does.
func (d *dispatcher) poll(w http.ResponseWriter, r *http.Request) {
	if n, err := strconv.Atoi(r.PathValue("n")); err == nil && d.ticket(n) != nil {
		d.reply(w, r, n)
	} else {
		http.NotFound(w, r)
	}
}

func (d *dispatcher) ticket(n int) *ticket {
	d.mu.Lock()
	defer d.mu.Unlock()
	if n < 0 || n >= len(d.tickets) {
		return nil
	}
	return d.tickets[n]
}

func (d *dispatcher) reply(w http.ResponseWriter, r *http.Request, n int) {
	t := d.ticket(n)
	select {
	case <-t.done:
	case <-r.Context().Done():
	case <-time.After(holdTime):
	}
	switch {
	case t.pending():
		w.Header().Set("Location", fmt.Sprint("ticket/", n))
		w.WriteHeader(http.StatusAccepted)
	case t.err != nil:
		http.Error(w, text.Plain(t.err.Error()), http.StatusConflict)
	default:
		w.Header().Set("Content-Type", "text/plain; charset=utf-8")
		fmt.Fprint(w, cmp.Or(strings.TrimSpace(text.Plain(t.said)), "Done."))
	}
}
