package journal

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"testing"
	"time"

	"ralph/internal/plan"
	"ralph/internal/workflow"
)

func pick[T any](r *rand.Rand, from ...T) T { return from[r.IntN(len(from))] }

// maybe leaves out a part that an event should have, now and then.
func maybe[T any](r *rand.Rand, part T) *T {
	if r.IntN(8) == 0 {
		return nil
	}
	return &part
}

// anyEvent returns an event of any type, about any item, with any parts.
func anyEvent(r *rand.Rand) Event {
	id := func() string { return pick(r, "", "1", "2", "3", "unknown") }
	state := func() plan.State { return pick(r, plan.Open, plan.Open, plan.Done, plan.Blocked, plan.Held) }
	var items []Outline
	for i, key := range r.Perm(4)[:r.IntN(4)] {
		items = append(items, Outline{ID: fmt.Sprint(i + 1), Key: fmt.Sprint(key), State: state()})
	}
	return Event{
		Type: pick(r, Created, Started, Planned, Stepped, TurnStarted, Activity, TurnEnded, GatesStarted, GatesEnded, GatesAdded, Refused, Failed,
			Kept, Reviewed, Marked, Landed, Observed, FastForwarded, Waiting, Steered, Paused, Resumed, Flaky, Notice, Warned, PullRequest, Ended, "new"),
		Item: id(), Text: pick(r, "", "a", "é\n<"), Ref: "ref", State: state(), Gates: []plan.Gate{{Command: "true"}},
		Run:     maybe(r, Run{ID: "r"}),
		Start:   maybe(r, Start{Jobs: 1}),
		Plan:    maybe(r, Plan{Items: items, Tip: "tip", Verified: "view", Owner: r.IntN(2) == 0}),
		Task:    maybe(r, Task{Position: workflow.Position{Step: workflow.Review, Fixes: map[workflow.Step]int{workflow.Review: 1}}}),
		Turn:    maybe(r, Turn{Fresh: r.IntN(2) == 0}),
		Reply:   maybe(r, Reply{Free: r.IntN(4) == 0, Usage: Usage{Output: r.Int64N(9), Cost: r.Float64(), Priced: r.IntN(2) == 0}}),
		Check:   maybe(r, Check{ID: id()}),
		Review:  maybe(r, Review{Step: pick(r, workflow.Review, workflow.Validate), Approved: r.IntN(2) == 0}),
		Landing: maybe(r, Landing{Commit: "commit", Verified: "after", Done: []string{id()}, Evidence: Gated}),
		End:     maybe(r, End{Status: Stopped}),
	}
}

func TestTheFoldTakesAnyEventsAndKeepsItsInvariants(t *testing.T) {
	t.Parallel()
	for seed := range uint64(200) {
		r, s, spent := rand.New(rand.NewPCG(seed, 0)), &State{}, int64(0)
		for i := range 100 {
			e := anyEvent(r)
			e.Time = time.Unix(int64(i), 0)
			s.Apply(e)
			if e.Type == TurnEnded && e.Turn != nil && e.Reply != nil {
				spent += e.Reply.Usage.Output
			}
			if s.Usage.Output != spent || s.Iterations < 0 || s.Iterations > s.Turns || s.Elapsed < 0 || s.Elapsed > time.Duration(i)*time.Second {
				t.Fatalf("seed %d, event %d: with %d tokens spent, the state is %+v", seed, i, spent, s)
			}
			for _, it := range s.Items {
				if s.Item(it.ID) != it || it.State != plan.Done && (it.Commit != "" || it.Evidence != "" || it.Validated) {
					t.Fatalf("seed %d, event %d: the item is %+v", seed, i, it)
				}
			}
		}
	}
}

// What the engine decided from is what it finds after a restart, wherever that falls.
func TestReadingGivesTheStateThatTheWriterHad(t *testing.T) {
	t.Parallel()
	for seed := range uint64(20) {
		r, dir := rand.New(rand.NewPCG(seed, 1)), t.TempDir()
		for range 3 {
			events := make([]Event, r.IntN(30))
			for i := range events {
				events[i] = anyEvent(r)
			}
			written, loaded := write(t, dir, events...), &State{}
			must(t, Read(dir, loaded.Apply))
			if !reflect.DeepEqual(written, loaded) {
				t.Fatalf("seed %d: wrote %+v\nread %+v", seed, written, loaded)
			}
		}
	}
}

func TestAnItemKeepsItsHistoryWhenItsPositionMoves(t *testing.T) {
	t.Parallel()
	var s State
	s.Apply(Event{Type: Planned, Plan: &Plan{Items: []Outline{{ID: "1", Key: "old", State: plan.Open}}}})
	s.Apply(Event{Type: Landed, Landing: &Landing{Commit: "c", Done: []string{"1"}, Evidence: Proved}})
	s.Apply(Event{Type: Planned, Plan: &Plan{Items: []Outline{{ID: "1", Key: "new", State: plan.Open}, {ID: "2", Key: "old", State: plan.Done}}}})
	if first, second := s.Item("1"), s.Item("2"); first.Commit != "" || second.Commit != "c" || second.Evidence != Proved {
		t.Errorf("the items are %+v and %+v", first, second)
	}
}
