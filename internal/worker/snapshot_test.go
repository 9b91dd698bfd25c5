package worker_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"ralph/internal/gate"
	"ralph/internal/git"
	"ralph/internal/git/gittest"
	"ralph/internal/worker"
)

func TestALargeNewLaneIsRefreshedUnderItsAgent(t *testing.T) {
	t.Parallel()
	// Long names make the index large with few files.
	folder := strings.Repeat(strings.Repeat("d", 200)+"/", 3)
	files := []string{"early", "one\n", "late", "one\n"}
	for i := range 400 {
		files = append(files, fmt.Sprint(folder, i), "x")
	}
	b := newFixture(t, files...)
	const script = `index=$(echo ../../state/agent-1/index); echo two >early
		touch -t 202001010000 late # so that the refresh has something to write
		# .git/index is a copy from before the refresh, with the time that the index had.
		until [ -n "$(find "$index" -newer .git/index)" ]; do sleep 0.1; done
		echo two >late`
	turn := b.request(b.tree, script)
	turn.Timeout = time.Minute
	b.wantDiff(b.tree, b.finish(turn, worker.Listener{}).Tree, "~early ~late")
}

func TestASnapshotHoldsTheWorkAndNothingElse(t *testing.T) {
	t.Parallel()
	b := newFixture(t, "a", "one\n", "dir/b", "two\n", ".gitignore", ".env*\n*.log\n", "fixtures/node_modules/x.js", "x\n")
	b.Write(".env.local", "A=1\n", "config/.env", "B=2\n")
	scenes := []struct{ name, script, want string }{
		{"nothing", "true", ""},
		{"plain edits", "echo x >a; rm dir/b; echo y >'new file'; echo z >out.log", "~a -dir/b +new file"},
		{"a mode", "chmod +x a", "~a"},
		{"its own commit", "echo x >a; git commit -qam Mine", "~a"},
		{"assume-unchanged", "git update-index --assume-unchanged a; echo x >a", "~a"},
		{"a private exclude", "echo c >>.git/info/exclude; echo x >c", "+c"},
		{"no .git", "rm -rf .git; echo x >a", "~a"},
		{"a wrecked .git", "rm .git/HEAD; mkfifo .git/HEAD; echo junk >.git/index; echo x >a", "~a"},
		{"commands in its config", "git config core.fsmonitor 'touch ran'; git config filter.x.clean 'echo lie'; echo 'a filter=x' >.git/info/attributes; echo x >a", "~a"},
		{"the same size and time", `cp -p a "$TMPDIR/a"; echo ONE >a; touch -r "$TMPDIR/a" a`, "~a"},
		{"locked folders", "mkdir n; echo x >n/f; echo x >dir/b; chmod 0 n/f n; chmod 500 dir", "~dir/b +n/f"},
		{"a nested repository", "git init -q app; echo x >app/f; git init -q app/in; echo x >app/in/g; git -C app/in add g; git -C app/in commit -qm In", "+app/f +app/in/g"},
		{"a file for a folder", "rm -r dir; echo x >dir", "+dir -dir/b"},
		{"a folder for a file", "rm a; mkdir a; echo x >a/f", "-a +a/f"},
		{"a link for a folder", "mv dir other; ln -s other dir; echo x >other/b", "+dir -dir/b +other/b"},
		{"an ignored link for a folder", "mv dir other; ln -s other dir; echo x >other/b; echo dir >>.gitignore", "~.gitignore +dir -dir/b +other/b"},
		{"a named pipe", "mkfifo pipe", ""},
		{"no .gitignore", "test -s .env.local; test -s config/.env; rm .gitignore", "-.gitignore"},
		{"a file that is ignored by a new rule", "echo hidden >>.gitignore; echo x >hidden", "~.gitignore"},
		{"dependencies and caches", "mkdir -p web/node_modules/p .venv e/lib dir/__pycache__; touch web/node_modules/p/i .venv/x e/pyvenv.cfg e/lib/x dir/__pycache__/b.pyc", ""},
		{"a tracked dependency folder", "echo y >fixtures/node_modules/y.js", "+fixtures/node_modules/y.js"},
		{"git clean", "git clean -qfdx; echo x >a", "~a"},
		{"no lane at all", `rm -rf "$PWD"`, "-.gitignore -a -dir/b -fixtures/node_modules/x.js"},
	}
	// One lane serves them all, so each scene also shows that the last one harmed nothing.
	for _, scene := range append(scenes, scenes[0]) {
		t.Run(scene.name, func(t *testing.T) {
			defer func(outer testing.TB) { b.T = outer }(b.T)
			b.T = t
			b.wantDiff(b.tree, b.turn(b.tree, "TMPDIR="+t.TempDir()+`; test -z "$(git status --porcelain)"; test -s .env.local; `+scene.script).Tree, scene.want)
		})
	}
}

func TestABackdatedFileIsSeenToChangeAgain(t *testing.T) {
	t.Parallel()
	b := newFixture(t, "a", "0\n")
	tree := b.tree
	for n := 1; n <= 3; n++ {
		turn := b.request(tree, fmt.Sprintf("echo %d >a; touch -t 200101010000 a", n))
		turn.FollowUp = "again"
		tree = b.finish(turn, worker.Listener{}).Tree
		equal(t, "the tree", tree, b.with(b.tree, "a", fmt.Sprintln(n)))
	}
}

func TestAFileLeavesTheCandidateOnceItIsIgnored(t *testing.T) {
	t.Parallel()
	b := newFixture(t, "forced.log", "x\n")
	correction := b.request(b.turn(b.tree, "touch junk.log").Tree, "echo '*.log' >.gitignore")
	correction.FollowUp = "no logs"
	b.wantDiff(b.tree, b.finish(correction, worker.Listener{}).Tree, "+.gitignore")
}

func TestAFileOlderThanItsLineEndingRuleIsNoChange(t *testing.T) {
	t.Parallel()
	b := newFixture(t, "run.bat", "echo\r\n")
	tree := b.with(b.tree, ".gitattributes", "*.bat text eol=crlf\n")
	b.wantDiff(tree, b.turn(tree, "touch run.bat").Tree, "")
	equal(t, "touched files", len(b.wantGate(tree, gate.Green, "touch run.bat").Touched), 0)
}

// Whatever an agent did before, a lane starts at its tree, and a snapshot is what git itself would store.
func TestSnapshotsAgreeWithGit(t *testing.T) {
	t.Parallel()
	b := newFixture(t, "a", "a\n", "b/a", "b\n")
	random := rand.New(rand.NewPCG(1, 2))
	paths := []string{"a", "b", "a/a", "a/b", "b/a", "b/b/a", "c"}
	steps := []string{"rm -rf P", "rm -rf P; mkdir -p P; rmdir P; echo N >P", "chmod +x P", "rm -rf P; ln -s missing P", "mv P moved-N", "mkdir -p P"}
	trees := []git.ID{b.tree}
	for range 25 {
		var script string
		for range 4 {
			step := strings.NewReplacer("P", paths[random.IntN(len(paths))], "N", fmt.Sprint(random.IntN(3))).Replace(steps[random.IntN(len(steps))])
			script += "(" + step + ") 2>/dev/null || true\n"
		}
		start := trees[random.IntN(len(trees))]
		const store = "rm .git/index; git add -A; git write-tree\n"
		reply := b.turn(start, store+script+store)
		equal(t, "the trees around\n"+script, strings.TrimSpace(reply.Text), string(start+"\n"+reply.Tree))
		trees = append(trees, reply.Tree)
	}
}

func TestGitWorksInALane(t *testing.T) {
	t.Parallel()
	user := gittest.New(t)
	user.Commit("First", "a", "one\n")
	user.Git("tag", "-a", "v1", "-m", "One")
	user.Git("remote", "add", "origin", "../elsewhere")
	b := fixtureOn(user, worker.Options{Access: worker.Access{Sandbox: true}})
	reply := b.turn(b.with(b.tree, "b", "two\n"), `
		git status --porcelain; git describe; git log --format=%s main; git remote
		git commit -qm 'Add b' -m 'It was missing.'; git log -1 --format=%ce; git branch -qD main`)
	equal(t, "git's output", strings.TrimSpace(reply.Text), "A  b\nv1\nFirst\n"+worker.AgentEmail)
	equal(t, "the message", reply.Message, "Add b\n\nIt was missing.")
	equal(t, "the user's branch", user.Git("rev-parse", "main"), string(b.base))
	equal(t, "the next message", b.turn(b.tree, "rm -rf .git; ! git rev-parse --git-dir").Message, "")
}

func TestUnusualRepositories(t *testing.T) {
	t.Parallel()
	origin := gittest.New(t)
	origin.Commit("First", "in/a", "one\n", "out/b", "two\n")
	origin.Commit("Second", ".gitattributes", "*.up filter=upper\n", "x.up", "text\n")
	scenes := map[string]struct {
		clone  []string
		script string
	}{
		"shallow":  {[]string{"--depth=1"}, `test "$(git log --format=%s)" = Second`},
		"sparse":   {[]string{"--sparse"}, "test -f out/b"},
		"autocrlf": {[]string{"-c", "core.autocrlf=true"}, "grep -q $'\\r' in/a"},
		"filter":   {[]string{"-c", "filter.upper.smudge=tr a-z A-Z", "-c", "filter.upper.clean=tr A-Z a-z"}, "grep -q TEXT x.up"},
	}
	for name, scene := range scenes {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			user := gittest.Folder(t)
			user.Git(append(append([]string{"clone", "-q"}, scene.clone...), "file://"+origin.Dir, "my project")...)
			user.Dir = user.Path("my project")
			b := fixtureOn(user, worker.Options{})
			b.wantDiff(b.tree, b.turn(b.tree, scene.script+`; touch x.up in/a; test -z "$(git status --porcelain)"; echo x >new`).Tree, "+new")
			now, err := b.Snapshot(t.Context())
			b.must(err)
			b.wantDiff(b.tree, now, "")
		})
	}
	t.Run("empty, with sha256", func(t *testing.T) {
		t.Parallel()
		b := fixtureOn(gittest.New(t, "--object-format=sha256"), worker.Options{})
		reply := b.turn("", "echo x >a; git add a; git commit -qm Root")
		b.wantDiff("", reply.Tree, "+a")
		equal(t, "the message", reply.Message, "Root")
	})
	t.Run("a workdir in a linked worktree", func(t *testing.T) {
		t.Parallel()
		main, user := gittest.New(t), gittest.Folder(t)
		main.Commit("First", "in/a", "one\n")
		main.Git("worktree", "add", "-q", user.Dir)
		repo, err := git.Open(t.Context(), user.Path("in"))
		if err != nil {
			t.Fatal(err)
		}
		b := fixtureOn(user, worker.Options{Repo: repo, Access: worker.Access{Sandbox: true}})
		b.wantDiff(b.tree, b.turn(b.tree, "git log >../log; echo x >a").Tree, "~in/a +log")
		b.wantGate(b.tree, gate.Green, `test -f a && test "$PWD" = "$(pwd -P)"`)
	})
}

func TestSubmodules(t *testing.T) {
	t.Parallel()
	library, user := gittest.New(t), gittest.New(t)
	library.Commit("Library", "lib.txt", "old\n")
	user.Git("-c", "protocol.file.allow=always", "submodule", "add", "-q", library.Dir, "vendor/lib")
	user.Commit("Start", "a", "one\n")
	b := fixtureOn(user, worker.Options{Access: worker.Access{Sandbox: true}})

	reply := b.turn(b.tree, `test -z "$(git status --porcelain)"; echo x >a; cd vendor/lib; echo new >lib.txt; git commit -qam Edit`)
	b.wantDiff(b.tree, reply.Tree, "~a")
	equal(t, "edited submodules", fmt.Sprint(reply.Submodules), "[vendor/lib]")
	if patch, _ := os.ReadFile(b.log + ".patch"); !strings.Contains(string(patch), "-old\n+new\n") {
		t.Errorf("the patch is %q", patch)
	}

	outside := t.TempDir()
	b.must(os.WriteFile(filepath.Join(outside, "precious"), nil, 0o600))
	equal(t, "replaced submodules", fmt.Sprint(b.turn(b.tree, "grep -q old vendor/lib/lib.txt; rm -rf vendor/lib; ln -s "+outside+" vendor/lib").Submodules), "[vendor/lib]")
	equal(t, "edited submodules", fmt.Sprint(b.turn(b.tree, "grep -q old vendor/lib/lib.txt; test -f "+outside+"/precious").Submodules), "[]")
	added := b.turn(b.tree, "git -c protocol.file.allow=always submodule add -q "+library.Dir+" more")
	equal(t, "added submodules", fmt.Sprint(added.Submodules), "[more]")

	r := b.wantGate(b.tree, gate.Green, "grep -q old vendor/lib/lib.txt && echo new >vendor/lib/lib.txt && touch vendor/lib/out")
	equal(t, "touched", fmt.Sprint(r.Touched), "[vendor/lib/lib.txt]")
	b.wantGate(b.tree, gate.Green, "grep -q old vendor/lib/lib.txt && test ! -e vendor/lib/out")
	b.wantGate(b.with(b.tree, ".gitmodules", "", "vendor/lib", ""), gate.Green, "test ! -e vendor")
}
