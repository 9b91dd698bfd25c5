package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

// swarmProject has uncommitted settings whose agent runs script first, with $id set to its goal's.
func swarmProject(t *testing.T, manifest, script string) *project {
	t.Helper()
	p := planProject(t)
	p.write(files{
		"../goals.json": manifest, "wip.txt": "mine\n",
		"../agent.sh": `id=$(git rev-parse --git-path objects/info/alternates | xargs cat | sed 's#.*/swarm/[^/]*/##; s#/.*##')` + "\n" + script + "\n" + planningAgent(""),
		"ralph.toml":  "gate = 'sh check.sh'\nmax_attempts = 1\nagent_cmd = 'sh " + filepath.Join(p.root, "agent.sh") + "'\n",
	})
	return p
}

// swarmTraces returns the state of the source, less the swarm's own refs.
func (p *project) swarmTraces() string {
	var kept []string
	for line := range strings.Lines(p.planTraces()) {
		if !strings.Contains(line, "refs/ralph/swarm/") {
			kept = append(kept, line)
		}
	}
	return strings.Join(kept, "")
}

// swarmResults lists each result, with the files that its items made.
func (p *project) swarmResults() string {
	return p.sh(`for ref in $(git for-each-ref --format='%(refname)' 'refs/ralph/swarm/*/*'); do echo ${ref##*/}: $(git diff --name-only main $ref -- . ':!.ralph'); done`)
}

func TestSwarmKeepsEachGoalApart(t *testing.T) {
	t.Parallel()
	p := swarmProject(t, "\ufeff// Goals\r\n"+`{"version": 1, "jobs": 2, "pass_env": ["OUT", "MY_TOKEN"], "sessions": [
{"id": "vague", "goal": "?"}, {"id": "api", "goal": "--help me greet"}, {"id": "half", "goal": "Greet"}, {"id": "dead", "goal": "Greet"},]}`, `
case $id/$RALPH_ROLE/$RALPH_ITEM in
vague/*) echo 'What for?'; echo '<promise>BLOCKED</promise>'; exit;;
dead/*) exit 127;;
half/implement/bye) echo 'Needs a key.'; echo '<promise>BLOCKED</promise>'; exit;;
api/plan/) env >"$OUT/env"; cat lib/code .env.local >"$OUT/files";;
esac`)
	p.env = append(p.env, "MY_TOKEN=passed", "HARMLESS=dropped")
	p.write(files{"../home/.config/ralph/config.toml": "pr = true\n"})
	p.sh("git init -q --bare ../remote; git remote add origin ../remote")
	p.sh(`git init -q ../lib; echo shared >../lib/code; git -C ../lib add code; git -C ../lib commit -qm code
git -c protocol.file.allow=always submodule -q add "$PWD/../lib" lib; git commit -qm lib; git -C lib commit -q --allow-empty -m ahead
mkdir -p .git/info; echo .env.local >>.git/info/exclude; echo PORT=1 >.env.local`)
	before := p.swarmTraces()

	out := p.ralph(3, "swarm", "../goals.json")
	says(t, out, "1 of 4 goals complete", "vague  stopped\n", "What for?", "api    complete  refs/ralph/swarm/", "half   stopped  refs/", "dead   failed\n", "cannot work")
	if got, want := p.swarmResults(), "api: both.txt bye.txt hello.txt\nhalf: hello.txt"; got != want {
		t.Errorf("results:\n%s\nwant:\n%s", got, want)
	}
	if env := p.planNote("env"); !strings.Contains(env, "MY_TOKEN=passed") || strings.Contains(env, "HARMLESS") {
		t.Errorf("the agent's environment:\n%s", env)
	}
	if after := p.swarmTraces(); after != before || p.sh("git ls-remote origin") != "" {
		t.Errorf("something was pushed, or the source changed from\n%s\nto\n%s", before, after)
	}
	says(t, p.planNote("files"), "shared\nPORT=1\n")
	says(t, p.ralph(0, "clean"), "Removed 1 swarm clone.", "Kept 3 swarm clones")
	p.ralph(0, "clean", "--all")
	if left := p.sh(`find "$HOME" -path '*/ralph/swarm/*' -o -path '*/ralph[/-]lanes/*/*'`); left != "" || p.swarmResults() == "" {
		t.Errorf("clean --all took the results, or left:\n%s", left)
	}
}

func TestSwarmRunsSideBySideAndConfined(t *testing.T) {
	t.Parallel()
	// Neither planner gets past the pipe without the other.
	p := swarmProject(t, `{"version": 1, "jobs": 1, "sessions": [{"id": "a", "goal": "Greet"}, {"id": "b", "goal": "Greet"}]}`, `
case $id/$RALPH_ROLE in
a/plan) echo >"$OUT/meet";;
b/plan) cat "$OUT/meet" >/dev/null;;
a/implement) for dir in "$OUT"/../repo "$OUT"/../repo/.git $(cat "$OUT/clones")/*/b/repo; do
	test -d "$dir" && { touch "$dir/intruder" && echo wrote || echo denied; }; done >"$OUT/writes";;
esac`)
	p.planPipe("meet")
	p.sh(`[ "$(uname)" = Darwin ] && c=Library/Caches || c=.cache; echo "$HOME/$c/ralph/swarm" >"$OUT/clones"`)
	says(t, p.ralph(0, "swarm", "../goals.json", "-j", "2", "--pass-env", "OUT", "--gate", "test -d docs", "--timeout", "1m"), "2 of 2 goals complete")
	says(t, p.sh("git log --format=%B --glob='refs/ralph/swarm/*/b'"), "Ralph-Gate: test -d docs")
	if strings.Contains(p.sh(`cat $(cat "$OUT/clones")/*/a/repo.log`), "can write outside their lanes") {
		t.Skip("this system cannot confine writes")
	}
	if got := p.planNote("writes"); got != "denied\ndenied\ndenied\n" {
		t.Errorf("writes to the source, its git directory and another clone:\n%s", got)
	}
}

func TestSwarmEndsAllWhenItEnds(t *testing.T) {
	t.Parallel()
	for _, signal := range []os.Signal{os.Interrupt, syscall.SIGKILL} {
		t.Run(signal.String(), func(t *testing.T) {
			t.Parallel()
			// Each agent holds its pipe open for as long as it lives.
			p := swarmProject(t, `{"jobs": 2, "pass_env": "OUT", "sessions": [{"id": "a", "goal": "G"}, {"id": "b", "goal": "G"}, {"id": "c", "goal": "G"}]}`,
				`touch "$OUT/began-$id"; case $id/$RALPH_ROLE/$RALPH_ITEM in a/plan/|b/implement/bye) exec sleep 600 3>"$OUT/$id";; esac`)
			p.sh(`mkfifo "$OUT/a" "$OUT/b"`)
			cmd := p.command("ralph", "swarm", "../goals.json", "--no-overlap") // so that b's first item lands before its second begins
			must(t, cmd.Start())
			var agents []*os.File
			for _, id := range []string{"a", "b"} {
				pipe, err := os.Open(filepath.Join(p.root, "out", id))
				must(t, err)
				defer pipe.Close()
				agents = append(agents, pipe)
			}
			must(t, cmd.Process.Signal(signal))
			err := cmd.Wait()
			for _, pipe := range agents {
				_, _ = pipe.Read(make([]byte, 1))
			}
			p.sh(`test ! -e "$OUT/began-c"`)
			if got := p.swarmResults(); signal == os.Interrupt && (cmd.ProcessState.ExitCode() != 130 || got != "b: hello.txt") {
				t.Errorf("got %v and %q, want exit 130 and b's first item", err, got)
			}
		})
	}
}
