package turn

import (
	"context"
	"errors"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"ralph/internal/agent"
	"ralph/internal/cond"
	"ralph/internal/config"
	"ralph/internal/control"
	"ralph/internal/journal"
	"ralph/internal/worker"
)

var first, second = agent.Spec{Name: "first"}, agent.Spec{Name: "second"}

// A script is a Caller whose turns end as it says, one after another.
type script struct {
	call   Call
	ends   []agent.Result
	asked  []string // each turn's agent and session
	waited time.Duration
}

func (s *script) Admit(context.Context) (Call, error) { return s.call, nil }

func (s *script) Wait(_ context.Context, d Delay) error {
	s.waited += d.Nap()
	time.Sleep(d.Nap())
	return nil
}

func (s *script) Attend(_ context.Context, req worker.Turn) (worker.Reply, error) {
	s.asked = append(s.asked, req.Agent.Name+":"+req.Session)
	return worker.Reply{Result: s.ends[min(len(s.asked), len(s.ends))-1]}, nil
}

func TestTakeChoosesTheAgentAndTheConversation(t *testing.T) {
	finished, limited := agent.Result{End: agent.Finished}, agent.Result{End: agent.Limited}
	theirs := journal.Conversation{Agent: second.String(), Session: "s", Lane: 1}
	for name, c := range map[string]struct {
		call  Call
		ends  []agent.Result
		asked string
	}{
		"a fresh context starts anew":             {Call{Lane: 1}, []agent.Result{finished}, "first:"},
		"a limit goes to the fallback":            {Call{Lane: 1}, []agent.Result{limited, finished}, "first: second:"},
		"a correction stays in its conversation":  {Call{Lane: 1, Correction: true}, []agent.Result{finished}, "second:s"},
		"a correction in another lane cannot":     {Call{Lane: 2, Correction: true}, []agent.Result{finished}, "second:"},
		"a limited correction goes to the others": {Call{Lane: 1, Correction: true}, []agent.Result{limited, finished}, "second:s first:"},
	} {
		c.call.Agent, c.call.Conversation = first, new(theirs)
		s, r := &script{call: c.call, ends: c.ends}, &Runner{Settings: config.Settings{Fallback: []agent.Spec{second}}}
		if reply, err := r.Take(t.Context(), s); err != nil || reply.End != agent.Finished || strings.Join(s.asked, " ") != c.asked {
			t.Errorf("%s: asked %q and got %q, %v; want %q", name, s.asked, reply.End, err, c.asked)
		}
	}
}

func TestTakeWaitsForALimitButNotForEver(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		call := Call{Agent: first, Conversation: &journal.Conversation{}}
		s := &script{call: call, ends: []agent.Result{{End: agent.Limited, ResetAt: time.Now().Add(time.Hour)}, {End: agent.Finished}}}
		if _, err := new(Runner).Take(t.Context(), s); err != nil || s.waited != time.Hour || len(s.asked) != 2 {
			t.Errorf("got %v after %s and %d turns, want two turns an hour apart", err, s.waited, len(s.asked))
		}
		s = &script{call: call, ends: []agent.Result{{End: agent.Overloaded}}}
		_, err := new(Runner).Take(t.Context(), s)
		if halt, ok := errors.AsType[*control.Halt](err); !ok || halt.Reason != journal.UsageLimit || s.waited > maxWaiting {
			t.Errorf("got %v after %s, want a halt within %s", err, s.waited, maxWaiting)
		}
	})
}

func TestAnAgentThatCannotWorkIsAnError(t *testing.T) {
	s := &script{call: Call{Agent: first, Conversation: &journal.Conversation{}}, ends: []agent.Result{{End: agent.Unavailable, Detail: "log in"}}}
	if _, err := new(Runner).Take(t.Context(), s); err == nil || !strings.HasSuffix(err.Error(), "cannot work: log in") {
		t.Errorf("got %v", err)
	}
}

func TestACorrectionGetsItsLaneBackAheadOfNewWork(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		lanes := NewLanes(2, &cond.Cond{})
		gated, other := lanes.Seat(0), lanes.Seat(0)
		gated.Leave()
		other.Close()
		if next := lanes.Seat(0); next.lane != 2 {
			t.Fatalf("new work took lane %d, to which another may come back", next.lane)
		}
		squatter, got := lanes.Seat(0), make(chan int, 1)
		go func() {
			lane, _ := gated.Take(t.Context(), 1)
			got <- lane
		}()
		synctest.Wait()
		if len(got) > 0 {
			t.Fatal("two seats hold lane 1")
		}
		squatter.Leave()
		if spare, lane := lanes.Spare(), <-got; spare || lane != 1 {
			t.Errorf("the correction got lane %d, and one was spare: %t", lane, spare)
		}
	})
}
