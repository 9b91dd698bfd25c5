package git

import (
	"context"
	"errors"
	"os"
	"strconv"
	"strings"
	"testing"
	"time"

	"ralph/internal/git/gittest"
	"ralph/internal/proc"
)

var errStopped = errors.New("stopped by the test")

func cancelled(t *testing.T) context.Context {
	ctx, cancel := context.WithCancelCause(t.Context())
	cancel(errStopped)
	return ctx
}

func wantStopped(t *testing.T, err error) {
	t.Helper()
	if !errors.Is(err, errStopped) {
		t.Fatalf("got error %v, want one that wraps the context's cause", err)
	}
}

func TestACancelledContextStillSavesWork(t *testing.T) {
	t.Parallel()
	f, ctx := newFixture(t), cancelled(t)
	blob := must(f.repo.WriteBlob(ctx, []byte("work")))
	tree := must(f.repo.Edit(ctx, "", Change{Path: "a", New: Entry{Regular, blob}}))
	succeed(t, f.repo.Advance(ctx, "main", "", must(f.repo.Commit(ctx, tree, "", "Save"))))
	same(t, f.Read("a"), "work")
}

func TestAStopEndsASignerThatHangs(t *testing.T) {
	t.Parallel()
	f, bin := newFixture(t), gittest.Folder(t)
	bin.Write("signer", "#!/bin/sh\necho $$ >\"$0.new\"; mv \"$0.new\" \"$0.pid\"; exec sleep 600\n")
	f.Git("config", "commit.gpgSign", "yes")
	f.Git("config", "gpg.program", bin.Path("signer"))
	ctx, cancel := context.WithCancelCause(t.Context())
	go func() {
		for !present(bin.Path("signer.pid")) && ctx.Err() == nil {
			time.Sleep(10 * time.Millisecond)
		}
		cancel(errStopped)
	}()
	_, err := f.repo.Commit(ctx, "", "", "Signed")
	wantStopped(t, err)
	for pid := must(strconv.Atoi(strings.TrimSpace(bin.Read("signer.pid")))); ; time.Sleep(10 * time.Millisecond) {
		// Where nothing collects orphans, it stays as a zombie.
		if stat, _ := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/stat"); !proc.Alive(pid) || strings.Contains(string(stat), ") Z ") {
			break
		}
	}
}

func TestAnAdvanceStoppedInAFilterCanBeRepeated(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	from := f.commit(".gitattributes", "b filter=hang\n", "a", "old", "b", "old", "c", "old")
	to := f.child(from, "a", "new", "b", "new", "c", "new")
	f.Git("config", "filter.hang.smudge", "sleep 600")
	wantStopped(t, f.repo.Advance(cancelled(t), "main", from, to))
	same(t, f.Git("rev-parse", "main"), string(from))
	f.Git("config", "--unset", "filter.hang.smudge")
	f.advances(from, to, "")
}

func TestAStopEndsACoprocessThatHangs(t *testing.T) {
	f := newFixture(t)
	head := ID(f.Commit("Start"))
	f.Write(".git/hang", "")
	shimGit(t, `if rm "$GIT_DIR/hang" 2>/dev/null; then sleep 600; fi; exec "$git" "$@"`)
	_, err := f.repo.Resolve(cancelled(t), "HEAD")
	wantStopped(t, err)
	same(t, must(f.repo.Resolve(t.Context(), "HEAD")), head)
}

func TestARemoteCallGetsNoGrace(t *testing.T) {
	t.Parallel()
	f, remote := newFixture(t), gittest.New(t)
	f.commit("a", "1")
	wantStopped(t, f.repo.Push(cancelled(t), remote.Dir, "main:refs/heads/pushed"))
	same(t, remote.Git("for-each-ref"), "")
}
