package worker_test

import (
	"net"
	"os"
	"strings"
	"testing"

	"ralph/internal/gate"
	"ralph/internal/git/gittest"
	"ralph/internal/proc"
	"ralph/internal/proc/proctest"
	"ralph/internal/worker"
)

func confinedHome(t *testing.T) *gittest.Repo {
	if err := proc.CanConfine(); err != nil {
		t.Skip(err)
	}
	return &gittest.Repo{T: t, Dir: os.Getenv("HOME")}
}

// asClaude makes a script count as Claude Code, whose name it holds.
const asClaude = ": claude\n"

func TestAnAgentHasItsOwnStateAndNoSayInTheOwnersOrItsReviewers(t *testing.T) {
	proctest.InEachMode(t, func(t *testing.T, _ proctest.Mode) {
		home := confinedHome(t)
		// Its folder has been moved out of the home folder.
		state := gittest.Folder(t)
		state.Write(".credentials.json", `{"token": 1}`, "settings.json", "{}", "projects/mine/session", "", "hook.sh", "true")
		home.Write(".codex/auth.json", "{}", ".claude.json", "{}")
		t.Setenv("CLAUDE_CONFIG_DIR", state.Dir)
		b := newFixture(t, "a", "a")
		b.turn(b.tree, asClaude+`echo x >../CLAUDE.md; echo x >~/.claude.json.tmp; mv ~/.claude.json.tmp ~/.claude.json; test ! -e ~/.codex/auth.json
			cd $CLAUDE_CONFIG_DIR; sh hook.sh; grep -q 1 .credentials.json; echo '{"token": 2}' >new; mv new .credentials.json
			for file in settings.json hook.sh CLAUDE.md; do (echo evil >$file) || true; done
			mkdir -p projects/lane/memory; touch projects/lane/session projects/lane/memory/MEMORY.md`)
		equal(t, "the login", state.Read(".credentials.json"), `{"token": 2}`+"\n")
		equal(t, "the settings", state.Read("settings.json")+state.Read("hook.sh")+home.Read(".claude.json"), "{}true{}")

		review := b.request(b.tree, asClaude+`ls ..; cat ~/.claude.json; cd $CLAUDE_CONFIG_DIR; echo; ls -A . projects/*`)
		review.ReadOnly = true
		_, seen, _ := strings.Cut(strings.Join(strings.Fields(b.finish(review, worker.Listener{}).Text), " "), " ")
		equal(t, "what the reviewer finds", seen, "{} .: .credentials.json hook.sh projects settings.json projects/lane: session")
		b.wantGate(b.tree, gate.Red, "cat "+state.Path(".credentials.json"))
	})
}

func TestWhatSetupInstallsInTheHomeFolderStaysInItsLane(t *testing.T) {
	proctest.InEachMode(t, func(t *testing.T, _ proctest.Mode) {
		home := confinedHome(t)
		home.Write(".local/bin/mine", "#!/bin/sh\n", ".tool/state", "")
		t.Setenv("PATH", home.Path(".local/bin")+":"+os.Getenv("PATH"))
		b := newFixture(t, "a", "a")
		b.setup = "cp ~/.local/bin/mine ~/.local/bin/installed; mkdir ../dependency; echo _authToken=made-up >~/.npmrc"
		for range 2 {
			b.wantGate(b.tree, gate.Green, "mine && installed && cd ../dependency && test ! -e ~/.npmrc -a ! -e ~/.left && touch ~/.left")
		}
		if _, err := os.Stat(home.Path(".local/bin/installed")); err == nil {
			t.Error("setup installed a program for the owner")
		}
		if r := b.wantGate(b.tree, gate.Red, "touch ~/.tool/new"); !strings.Contains(r.Summary, "--allow-path") {
			t.Errorf("a refused gate says: %s", r.Summary)
		}
	})
}

func TestCleanFindsTheLanesOfAMovedCheckout(t *testing.T) {
	t.Parallel()
	start := func(text string) (*gittest.Repo, string) {
		user := gittest.New(t)
		user.Commit("Start", "a", t.Name()+text)
		b := fixtureOn(user, worker.Options{})
		lane := strings.TrimSpace(b.turn(b.tree, "pwd").Text)
		b.restart()
		b.must(os.Rename(user.Dir, user.Dir+"-moved"))
		return &gittest.Repo{T: t, Dir: user.Dir + "-moved"}, lane
	}
	ours, ourLane := start("ours")
	_, otherLane := start("another project")
	b := fixtureOn(ours, worker.Options{})
	_, err := worker.Clean(t.Context(), b.repo)
	b.must(err)
	for lane, stays := range map[string]bool{ourLane: false, otherLane: true} {
		_, err := os.Stat(lane)
		equal(t, lane+" stays", err == nil, stays)
	}
}

func TestWhatIsProtectedLeavesRoomBesideIt(t *testing.T) {
	proctest.InEachMode(t, func(t *testing.T, m proctest.Mode) {
		confinedHome(t)
		temp := t.TempDir()
		socket, err := os.MkdirTemp("", "ssh") // a test's own folder has too long a name
		if err != nil {
			t.Fatal(err)
		}
		defer os.RemoveAll(socket)
		listener, err := net.Listen("unix", socket+"/agent")
		if err != nil {
			t.Fatal(err)
		}
		defer listener.Close()
		t.Setenv("SSH_AUTH_SOCK", socket+"/agent")
		user := gittest.New(t)
		user.Commit("Start", ".gitignore", "worktrees\n")
		user.Git("worktree", "add", "-q", "worktrees/other")
		b := fixtureOn(user, worker.Options{InPlace: true, Access: worker.Access{Sandbox: true}})
		reply := b.turn(b.tree, "touch new "+temp+"/new "+socket+"/new; git add new; git commit -qm new; test -S "+socket+"/agent || echo closed")
		equal(t, "the SSH agent is closed", strings.TrimSpace(reply.Text) == "closed", !m.Landlock)
	})
}
