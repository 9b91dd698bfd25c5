package worker_test

import (
	"context"
	"fmt"
	"log"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"ralph/internal/agent"
	"ralph/internal/gate"
	"ralph/internal/git"
	"ralph/internal/git/gittest"
	"ralph/internal/plan"
	"ralph/internal/worker"
)

// TestMain lets the test binary stand in for `ralph gate`, and for a server.
func TestMain(m *testing.M) {
	if slices.Equal(os.Args[1:], []string{"gate"}) {
		ok, inLane, err := worker.Ask(context.Background(), os.Stdout)
		if !ok {
			fmt.Println("in lane:", inLane, err)
			os.Exit(1)
		}
		os.Exit(0)
	}
	if len(os.Args) == 4 && os.Args[1] == "serve" {
		log.Fatal(serve(os.Args[2], os.Args[3]))
	}
	gittest.Main(m)
}

// serve listens on a port, writes its number to a file, and hangs up on every caller.
func serve(port, file string) error {
	listener, err := net.Listen("tcp", "127.0.0.1:"+port)
	if err != nil {
		return err
	}
	err = os.WriteFile(file, fmt.Append(nil, listener.Addr().(*net.TCPAddr).Port), 0o600)
	for err == nil {
		var conn net.Conn
		if conn, err = listener.Accept(); err == nil {
			err = conn.Close()
		}
	}
	return err
}

// A fixture is a user's checkout and a worker on it.
type fixture struct {
	*gittest.Repo
	*worker.Local
	repo       *git.Repo
	options    worker.Options
	base, tree git.ID
	setup      string
	log        string
	turns      int
}

func newFixture(t testing.TB, files ...string) *fixture {
	t.Helper()
	user := gittest.New(t)
	user.Commit("Start", files...)
	return fixtureOn(user, worker.Options{Access: worker.Access{Sandbox: true}})
}

func fixtureOn(user *gittest.Repo, o worker.Options) *fixture {
	user.T.Helper()
	b := &fixture{Repo: user, options: o, log: filepath.Join(user.T.TempDir(), "log")}
	var err error
	if b.repo = o.Repo; b.repo == nil {
		b.repo, err = git.Open(context.Background(), user.Dir)
		b.must(err)
	}
	b.options.Repo = b.repo
	b.base, err = b.repo.Resolve(context.Background(), "HEAD")
	b.must(err)
	b.tree, err = b.repo.Resolve(context.Background(), "HEAD^{tree}")
	b.must(err)
	b.restart()
	user.T.Cleanup(func() {
		b.must(b.Close())
		_, err := worker.Clean(context.Background(), b.repo)
		b.must(err)
		b.must(b.repo.Close())
	})
	return b
}

// restart replaces the worker, as a new run does.
func (b *fixture) restart() {
	b.T.Helper()
	if b.Local != nil {
		b.must(b.Close())
	}
	var err error
	b.Local, err = worker.NewLocal(context.Background(), b.options)
	b.must(err)
}

func (b *fixture) must(err error) {
	b.T.Helper()
	if err != nil {
		b.T.Fatal(err)
	}
}

func (b *fixture) request(tree git.ID, script string) worker.Turn {
	b.turns++
	return worker.Turn{
		ID: fmt.Sprint("turn-", b.turns), Role: "implement", Attempt: 1, Lane: 1, Base: b.base, Tree: tree,
		Agent: agent.Spec{Command: "set -e\n" + script}, Setup: b.setup, Log: b.log,
	}
}

// turn runs script as an agent that must finish.
func (b *fixture) turn(tree git.ID, script string) worker.Reply {
	b.T.Helper()
	return b.finish(b.request(tree, script), worker.Listener{})
}

func (b *fixture) finish(t worker.Turn, l worker.Listener) worker.Reply {
	b.T.Helper()
	reply, err := b.Turn(b.T.Context(), t, l)
	b.must(err)
	if reply.End != agent.Finished {
		b.T.Fatalf("the turn ended %s: %s\n%s", reply.End, reply.Detail, b.logged())
	}
	return reply
}

func (b *fixture) logged() string {
	data, _ := os.ReadFile(b.log)
	return string(data)
}

func (b *fixture) check(tree git.ID, commands ...string) []gate.Result {
	b.T.Helper()
	c := worker.Check{Base: b.base, Tree: tree, Lane: 1, Setup: b.setup, Log: b.log}
	for _, command := range commands {
		c.Gates = append(c.Gates, plan.Gate{Name: "gate", Command: command})
	}
	results, err := b.Check(b.T.Context(), c)
	b.must(err)
	return results
}

func (b *fixture) wantGate(tree git.ID, want gate.Status, command string) gate.Result {
	b.T.Helper()
	r := b.check(tree, command)[0]
	if r.Status != want {
		b.T.Fatalf("`%s` is %s, want %s\n%s\n%s", command, r.Status, want, r.Summary, b.logged())
	}
	return r
}

// with returns tree with files, given as path, content, ...; no content removes one.
func (b *fixture) with(tree git.ID, files ...string) git.ID {
	b.T.Helper()
	for pair := range slices.Chunk(files, 2) {
		change := git.Change{Path: pair[0]}
		if pair[1] != "" {
			id, err := b.repo.WriteBlob(context.Background(), []byte(pair[1]))
			b.must(err)
			change.New = git.Entry{Mode: git.Regular, ID: id}
		}
		var err error
		tree, err = b.repo.Edit(context.Background(), tree, change)
		b.must(err)
	}
	return tree
}

// wantDiff compares two trees with a list such as "+new ~changed -gone".
func (b *fixture) wantDiff(from, to git.ID, want string) {
	b.T.Helper()
	changes, err := b.repo.Diff(context.Background(), from, to)
	b.must(err)
	var got []string
	for _, c := range changes {
		mark := "~"
		if c.Old.IsZero() {
			mark = "+"
		} else if c.New.IsZero() {
			mark = "-"
		}
		got = append(got, mark+c.Path)
	}
	equal(b.T, "the change", strings.Join(got, " "), want)
}

func equal[V comparable](t testing.TB, what string, got, want V) {
	t.Helper()
	if got != want {
		t.Errorf("%s = %v, want %v", what, got, want)
	}
}
