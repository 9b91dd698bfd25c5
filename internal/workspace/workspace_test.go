package workspace_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"ralph/internal/git"
	"ralph/internal/git/gittest"
	"ralph/internal/integrate"
	"ralph/internal/queue"
	"ralph/internal/runlog/runtest"
	"ralph/internal/worker"
	"ralph/internal/workspace"
)

func TestMain(m *testing.M) { gittest.Main(m) }

type fixture struct {
	*runtest.Run
	workspace.Workspace
	branch *integrate.Branch
	work   workspace.Work
}

// open returns a workspace with new work on the item A.
func open(t *testing.T, inPlace bool) *fixture {
	r := runtest.New(t, "prd.json", runtest.Plan, "a.txt", "old\n")
	o, parts := integrate.Options{Checkout: r.Checkout, Log: r.Log, Source: r.Source, Commit: true}, workspace.Parts{Checkout: r.Checkout, Log: r.Log, Source: r.Source}
	f := &fixture{Run: r, Workspace: workspace.Lanes(parts), branch: integrate.New(o), work: workspace.Work{Key: "A"}}
	if o.Snapshot = r.Snapshot; inPlace {
		f.branch = integrate.New(o)
		f.Workspace = workspace.InPlace(parts, f.branch, r.Snapshot)
	}
	_, err := f.branch.Sync(t.Context())
	f.Must(errors.Join(err, f.Refresh(t.Context(), &f.work)))
	return f
}

// turn has act play an agent in the checkout.
func (f *fixture) turn(readOnly bool, act func()) worker.Reply {
	reply, err := f.Serve(f.T.Context(), &f.work, worker.Turn{ReadOnly: readOnly}, func(worker.Turn) (reply worker.Reply, err error) {
		act()
		reply.Tree, err = f.Snapshot(f.T.Context())
		return reply, err
	})
	if f.Must(err); !readOnly {
		f.work.Tree = reply.Tree
	}
	return reply
}

func (f *fixture) changed() string {
	return f.Git("diff", "--name-only", string(f.work.From), string(f.work.Tree))
}

func TestInALaneWorkFollowsTheTipUnlessItConflicts(t *testing.T) {
	f := open(t, false)
	f.work.Tree = f.With(f.work.Tree, "a.txt", "agent\n")
	for _, c := range []struct{ owners, conflicts string }{{"b.txt", "[]"}, {"a.txt", "[a.txt]"}} {
		before := f.work.From
		f.Commit("mine", c.owners, "mine\n")
		h, err := f.branch.Sync(t.Context())
		f.Must(err)
		conflicts, err := f.Rebase(t.Context(), &f.work, queue.Tail{})
		want := map[bool]git.ID{true: h.Verified, false: before}[len(conflicts) == 0]
		if f.Must(err); fmt.Sprint(conflicts) != c.conflicts || f.work.From != want || f.changed() != "a.txt" {
			t.Errorf("after a commit of %s: conflicts in %v, and the work is %+v", c.owners, conflicts, f.work)
		}
	}
}

func TestKeptWorkOutlivesItsDiscarding(t *testing.T) {
	f := open(t, false)
	f.work.Tree = f.With(f.work.Tree, "a.txt", "agent\n")
	f.Must(errors.Join(f.Keep(t.Context(), f.work, "why"), f.Keep(t.Context(), f.work, "again")))
	if f.Discard(&f.work); f.changed() != "" {
		t.Errorf("the work still changes %q", f.changed())
	}
	if refs, kept := f.Git("for-each-ref", "--format=%(refname)", "refs/ralph/recovery"), f.Log.Item("A").Recovery; refs != kept || f.Git("show", kept+":a.txt") != "agent" {
		t.Errorf("the refs are %q, and the item names %q", refs, kept)
	}
}

func TestInPlaceTheOwnersEditBetweenTurnsIsNotTheWork(t *testing.T) {
	f := open(t, true)
	f.turn(false, func() { f.Write("a.txt", "agent\n", "prd.json", "[]\n") })
	f.Must(f.DropClaims(t.Context(), &f.work))
	f.Write("mine.txt", "mine\n")
	f.Must(f.Refresh(t.Context(), &f.work))
	if f.Discard(&f.work); f.changed() != "a.txt" || f.Read("prd.json") != runtest.Plan || f.Read("a.txt") != "agent\n" {
		t.Errorf("the work changes %q, and the checkout has:\n%s", f.changed(), f.Git("status", "--short"))
	}
}

func TestInPlaceAnAgentsCommitAndAReadersEditAreTakenBackAndKept(t *testing.T) {
	f := open(t, true)
	reply := f.turn(false, func() {
		f.Write("a.txt", "agent\n")
		f.Git("-c", "user.email="+worker.AgentEmail, "commit", "--quiet", "--all", "--message", "Change a")
	})
	if f.Git("rev-parse", "HEAD") != string(f.work.Base) || strings.TrimSpace(reply.Message) != "Change a" {
		t.Errorf("the message is %q, and the log:\n%s", reply.Message, f.Git("log", "--oneline"))
	}
	f.turn(true, func() { f.Write("a.txt", "reviewer\n") })
	if now, kept := f.Read("a.txt"), f.Git("show", f.Log.Item("A").Recovery+":a.txt"); now != "agent\n" || kept != "reviewer" {
		t.Errorf("the checkout has %q, and the ref %q", now, kept)
	}
}
