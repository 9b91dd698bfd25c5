package control

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"ralph/internal/journal"
	"ralph/internal/plan"
	"ralph/internal/usage"
)

func listen(t *testing.T, handle func(Request)) (journal.Home, func()) {
	t.Helper()
	home := journal.Home(t.TempDir())
	closeInbox, err := Listen(home, handle)
	if err != nil {
		t.Fatal(err)
	}
	return home, closeInbox
}

func TestRequestsKeepTheirOrderUnlessUrgent(t *testing.T) {
	var got []string
	stopped := make(chan struct{})
	home, closeInbox := listen(t, func(r Request) {
		if r.Verb == StopNow {
			close(stopped)
			return
		}
		<-stopped // the queue is stuck until the urgent request has passed it
		got = append(got, r.Text)
	})
	want := []string{"first", strings.Repeat("larger than a pipe ", 5000), "two\n\nlines"}
	for _, r := range []Request{{Verb: Steer, Text: want[0]}, {Verb: Add, Text: want[1]}, {Verb: Steer, Text: want[2]}, {Verb: StopNow}} {
		if err := Send(home, r); err != nil {
			t.Fatal(err)
		}
	}
	if closeInbox(); !slices.Equal(got, want) {
		t.Errorf("handled %.20q, want %.20q", got, want)
	}
	if err := Send(home, Request{Verb: Stop}); !errors.Is(err, ErrNotLive) {
		t.Errorf("a closed inbox gave %v", err)
	}
}

func TestInboxClosesAfterAHalfWrittenRequest(t *testing.T) {
	home, closeInbox := listen(t, func(r Request) { t.Errorf("handled %+v", r) })
	pipe, err := home.Dial()
	if err != nil {
		t.Fatal(err)
	}
	defer pipe.Close()
	if _, err := pipe.WriteString(`{"verb":"add","text":"ha`); err != nil {
		t.Fatal(err)
	}
	if closeInbox(); home.Listens() {
		t.Error("the inbox is still open")
	}
}

func TestDeliverReturnsTheRunsAnswer(t *testing.T) {
	requests := make(chan Request)
	home, closeInbox := listen(t, func(r Request) { requests <- r })
	log, err := journal.Open(home.Dir("run"))
	if err != nil {
		t.Fatal(err)
	}
	defer log.Close()
	deliver := func(respond func(Request)) error {
		result := make(chan error)
		go func() { result <- Deliver(t.Context(), home, "run", Request{Verb: Retry}) }()
		respond(<-requests)
		return <-result
	}
	answer := func(refusal string) func(Request) {
		return func(r Request) {
			if err := log.Append(&journal.Event{Type: journal.Handled, Ref: r.ID, Text: refusal}); err != nil {
				t.Fatal(err)
			}
		}
	}
	if err := deliver(answer("")); err != nil {
		t.Errorf("a request that was carried out gave %v", err)
	}
	if refusal, ok := errors.AsType[*usage.Error](deliver(answer("no such item"))); !ok || refusal.Error() != "no such item" {
		t.Errorf("a refused request gave %v", refusal)
	}
	if err := deliver(func(Request) { closeInbox() }); !errors.Is(err, ErrNotLive) {
		t.Errorf("a run that ended without an answer gave %v", err)
	}
}

func TestCheckRefusesWhatTheStateDoesNotAllow(t *testing.T) {
	var items []journal.Outline
	for _, state := range []plan.State{plan.Open, plan.Held, plan.Done} {
		items = append(items, journal.Outline{ID: string(state), Key: string(state), State: state})
	}
	s := &journal.State{}
	s.Apply(journal.Event{Type: journal.Planned, Plan: &journal.Plan{Items: items}})
	for _, c := range []struct {
		verb             Verb
		item, text, want string
	}{
		{Accept, "held", "", ""},
		{Accept, "open", "", "only a held item"},
		{Revise, "done", "In blue", ""},
		{Revise, "open", "In blue", "only a done item"},
		{Answer, "held", "Yes", ""},
		{Answer, "held", " \x1b[0m", "the text is empty"},
		{Answer, "held", strings.Repeat("x", textLimit+1), "over 16 KiB"},
		{Answer, "done", "Yes", "is done"},
		{Answer, WholePlan, "Yes", "no item"},
		{Dismiss, "open", "", "no proposal"},
	} {
		err := Request{Verb: c.verb, Items: []string{c.item}, Text: c.text}.Check(s)
		if (err == nil) != (c.want == "") || err != nil && !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s %s: got %v, want %q", c.verb, c.item, err, c.want)
		}
	}
}
