package queue

import (
	"cmp"
	"context"
	"errors"
	"math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"ralph/internal/cond"
	"ralph/internal/git"
)

// A trunk is a verified tree, spelt as the names of the work that has landed on it.
type trunk struct {
	mu      sync.Mutex
	tree    git.ID
	landing atomic.Int32
}

func (tr *trunk) head() git.ID {
	tr.mu.Lock()
	defer tr.mu.Unlock()
	return tr.tree
}

type work struct {
	t        *testing.T
	trunk    *trunk
	name     git.ID
	good     bool
	prefetch func(context.Context, git.ID) error
	land     func()
}

func (w *work) Merge(_ context.Context, onto git.ID) (git.ID, bool, error) {
	return cmp.Or(onto, w.trunk.head()) + w.name, true, nil
}

func (w *work) Prefetch(ctx context.Context, onto git.ID) error { return w.prefetch(ctx, onto+w.name) }

func (w *work) Land(context.Context) (bool, error) {
	if w.trunk.landing.Add(1) > 1 {
		w.t.Errorf("%s lands beside other work", w.name)
	}
	defer w.trunk.landing.Add(-1)
	w.land()
	w.trunk.mu.Lock()
	defer w.trunk.mu.Unlock()
	if w.good {
		w.trunk.tree += w.name
	}
	return w.good, nil
}

func TestWorkIsGatedOnThatAheadAndAgainWhenItDropsOut(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		q := New(new(cond.Cond), time.Second)
		tr, release := &trunk{tree: "."}, make(chan struct{})
		var mu sync.Mutex
		var gated []git.ID
		for _, name := range []git.ID{"a", "b", "c"} {
			w := &work{t: t, trunk: tr, name: name, good: name != "a", land: func() { <-release }}
			w.prefetch = func(_ context.Context, tree git.ID) error {
				mu.Lock()
				defer mu.Unlock()
				gated = append(gated, tree)
				return nil
			}
			go func() { _ = q.Submit(t.Context(), Ticket{}, w) }()
			synctest.Wait()
		}
		release <- struct{}{}
		synctest.Wait()
		close(release)
		synctest.Wait()
		if want := []git.ID{".ab", ".abc", ".bc"}; !slices.Equal(gated, want) || tr.head() != ".bc" {
			t.Errorf("gated %q and landed %q, want %q and .bc", gated, tr.head(), want)
		}
	})
}

func TestCancelledWorkLeavesTheQueueAndItsGatesAreCalledOff(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		q := New(new(cond.Cond), time.Second)
		tr, release, stop := &trunk{tree: "."}, make(chan struct{}), errors.New("stop")
		hang := func(ctx context.Context, _ git.ID) error {
			<-ctx.Done()
			return context.Cause(ctx)
		}
		go func() {
			_ = q.Submit(t.Context(), Ticket{}, &work{t: t, trunk: tr, name: "a", good: true, land: func() { <-release }})
		}()
		synctest.Wait()
		ctx, cancel := context.WithCancelCause(t.Context())
		time.AfterFunc(time.Second, func() { cancel(stop) })
		err := q.Submit(ctx, Ticket{}, &work{t: t, trunk: tr, name: "b", good: true, prefetch: hang})
		close(release)
		synctest.Wait()
		if !errors.Is(err, stop) || tr.head() != ".a" || len(q.entries) > 0 {
			t.Errorf("got %v, with %q landed and %d waiting", err, tr.head(), len(q.entries))
		}
	})
}

func TestAllGoodWorkLandsOnceAndInOrder(t *testing.T) {
	for seed := range uint64(100) {
		synctest.Test(t, func(t *testing.T) {
			q := New(new(cond.Cond), time.Second)
			var all sync.WaitGroup
			r, tr, want := rand.New(rand.NewPCG(seed, 0)), &trunk{tree: "."}, git.ID(".")
			for _, name := range "abcdefgh" {
				gating, landing := time.Duration(r.IntN(9)), time.Duration(r.IntN(9))
				w := &work{t: t, trunk: tr, name: git.ID(name), good: r.IntN(3) > 0, land: func() { time.Sleep(landing) }}
				w.prefetch = func(ctx context.Context, _ git.ID) error {
					time.Sleep(gating)
					return context.Cause(ctx)
				}
				if w.good {
					want += w.name
				}
				all.Go(func() {
					if err := q.Submit(t.Context(), Ticket{}, w); err != nil {
						t.Error(err)
					}
				})
				if time.Sleep(time.Duration(1 + r.IntN(3))); r.IntN(4) == 0 {
					q.Invalidate()
				}
			}
			if all.Wait(); tr.head() != want {
				t.Errorf("seed %d: landed %q, want %q", seed, tr.head(), want)
			}
		})
	}
}

func TestWorkLeavesWithThatWhichItWasWrittenOn(t *testing.T) {
	for _, good := range []bool{true, false} {
		synctest.Test(t, func(t *testing.T) {
			q, tr, release := New(new(cond.Cond), time.Second), &trunk{tree: "."}, make(chan struct{})
			errs := make([]error, 4)
			for i, ticket := range []Ticket{{Key: "a"}, {Key: "b", After: []string{"a"}}, {Key: "c", After: []string{"b"}}, {Key: "d"}} {
				ticket.Work = git.ID(ticket.Key)
				w := &work{t: t, trunk: tr, name: ticket.Work, good: good || i > 0, land: func() { <-release }}
				w.prefetch = func(context.Context, git.ID) error { return nil }
				go func() { errs[i] = q.Submit(t.Context(), ticket, w) }()
				synctest.Wait()
			}
			if tail := q.Tail(); tail.Slow {
				t.Errorf("a landing that may yet be quick has the tail %+v", tail)
			}
			time.Sleep(2 * time.Second)
			if tail := q.Tail(); tail.Tree != ".abcd" || !tail.Slow || !tail.Holds([]string{"a", "d"}) || tail.Holds([]string{"e"}) {
				t.Errorf("the tail is %+v", tail)
			}
			close(release)
			synctest.Wait()
			want, wantErrs := git.ID(".abcd"), make([]error, 4)
			if !good {
				want, wantErrs[1], wantErrs[2] = ".d", ErrOutOfTurn, ErrOutOfTurn
			}
			if tr.head() != want || !slices.Equal(errs, wantErrs) {
				t.Errorf("landed %q with %v, want %q with %v", tr.head(), errs, want, wantErrs)
			}
		})
	}
}
