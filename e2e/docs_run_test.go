package e2e

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// An example is a command line of the manual, in a project that has all that the manual's examples name.
type example struct {
	*project
	line string
	args []string
}

// exampleChecks runs an example of each command that does work, and checks that the work was done.
var exampleChecks = map[string]func(example){"run": example.run, "plan": example.plan, "prove": example.prove, "swarm": example.swarm}

// TestDocsExamplesDoTheirWork runs each example of run, plan, prove and swarm through a shell, exactly as it is written.
func TestDocsExamplesDoTheirWork(t *testing.T) {
	t.Parallel()
	manual, seen, ran := readManual(t), map[string]bool{}, map[string]bool{}
	for _, page := range manual {
		for _, line := range page.lines {
			args, ok := ralphArguments(t, line)
			if !ok || len(args) == 0 || page.name == walkThrough || exampleChecks[args[0]] == nil || seen[strings.Join(args, " ")] {
				continue
			}
			seen[strings.Join(args, " ")], ran[args[0]] = true, true
			t.Run(strings.Join(args, " "), func(t *testing.T) {
				t.Parallel()
				t.Log("from", page.name)
				exampleChecks[args[0]](example{exampleProject(t, manual), strings.TrimPrefix(strings.TrimSpace(line), "$ "), args})
			})
		}
	}
	if len(ran) != len(exampleChecks) {
		t.Errorf("the manual has examples only of %v", ran)
	}
}

// exampleAgent writes a plan of one item, or makes work.txt. It ends with the promise that its prompt asks for.
var exampleAgent = "#!/bin/sh\n" + agent(`case $RALPH_ROLE in
plan) mkdir -p .ralph; cat >.ralph/plan.md <<'END'
`+planOverview+`END
	case $prompt in *"read-only audit"*) contract='"require_commit": false' path=.ralph/progress.md;; *) contract= path=work.txt;; esac
	echo '{"runtime_contract": {'$contract'}, "items": [{"id": "work", "description": "Work", "steps": ["See it"], "allowed_paths": ["'$path'"]}]}' >.ralph/items.json;;
*) echo done >work.txt; [ ! -e .ralph/progress.md ] || echo Done. >>.ralph/progress.md;;
esac
for promise in DONE COMPLETE NEXT; do
	case $prompt in *"<promise>$promise</promise>"*) echo "<promise>$promise</promise>"; exit;; esac
done
`)

// exampleACP is exampleAgent behind the Agent Client Protocol.
const exampleACP = `#!/bin/sh
while read -r request; do
	case $request in
	*'"initialize"'*) result='"protocolVersion":1';;
	*session/new*) result='"sessionId":"s","configOptions":[{"type":"select","id":"m","name":"","category":"model","currentValue":"a","options":[]}]';;
	*session/prompt*) result='"stopReason":"end_turn","usage":{"inputTokens":30,"outputTokens":4,"totalTokens":34}' said=$(printf %s "$request" | sed 's/\\u003c/</g; s/\\u003e/>/g' | my-agent)
		echo '{"jsonrpc":"2.0","method":"session/update","params":{"sessionId":"s","update":{"sessionUpdate":"agent_message_chunk","content":{"type":"text","text":"'$said'"}}}}';;
	*) result=;;
	esac
	echo '{"jsonrpc":"2.0","id":'$(printf %s "$request" | sed 's/.*"id":\([0-9]*\),"method".*/\1/')',"result":{'$result'}}'
done
`

// exampleCodex is exampleAgent behind the events of `codex exec --json`.
const exampleCodex = `#!/bin/sh
case $* in *exec*--json*) ;; *) exit;; esac
echo '{"type":"thread.started","thread_id":"t"}'
echo '{"type":"item.completed","item":{"id":"i","type":"agent_message","text":"'$(my-agent)'"}}'
echo '{"type":"turn.completed","usage":{"input_tokens":30,"output_tokens":4}}'
`

// exampleProject returns a project with a plan of one item, and scripts for the agent, npm and gh. goals.json is the manual's own.
func exampleProject(t *testing.T, manual []page) *project {
	p := newProject(t, files{
		"plans/prd.json": storyPlan("US-001"), "docs/prd.md": "Export the orders.\n", "PROMPT.md": "Do the work.\n",
		"test.sh": `for t in tests/*.sh; do sh "$t" || exit; done`, "tests/old.sh": "test ! -e broken\n",
		"ralph.toml": "gate = 'sh test.sh'\n", ".gitignore": "goals.json\n",
	})
	p.write(files{
		"../tools/my-agent": exampleAgent, "../tools/opencode": exampleACP, "../tools/codex": exampleCodex, "../tools/gh": scriptedGH,
		"../tools/npm":                          "#!/bin/sh\ntest -e work.txt\n",
		"../home/.config/ralph/config.toml":     "agent_cmd = 'my-agent'\n",
		"../home/acceptance/shop/tests/work.sh": "test -e work.txt\n",
	})
	for _, page := range manual {
		if i := slices.IndexFunc(page.blocks, func(b codeBlock) bool { return b.language == "json" }); i >= 0 && page.name == "docs/swarm.md" {
			p.write(files{"goals.json": page.blocks[i].text})
		}
	}
	p.env = append(p.env, "PATH="+filepath.Join(p.root, "tools")+":"+bin, "DATABASE_URL=sqlite:shop.db")
	return p
}

// addForge gives the project a remote that has its main branch, and that the scripted gh answers for.
func (p *project) addForge() {
	p.sh("git init -q --bare ../remote; " + forgeRemote("file://$OUT/../remote") + "; git push -q origin main")
}

// value returns the argument after a flag, or "".
func (e example) value(flag string) string {
	if i := slices.Index(e.args, flag); i >= 0 {
		return e.args[i+1]
	}
	return ""
}

func (e example) run() {
	if slices.Contains(e.args, ".ralph/items.json") {
		e.ralph(0, "plan", "add CSV export")
	}
	if slices.Contains(e.args, "--max-cost") { // it needs an agent that reports what it uses
		e.write(files{"../home/.config/ralph/config.toml": "agent = 'acp:opencode acp'\n[prices.'acp:opencode acp']\ninput = 1\ncached = 1\noutput = 1\n"})
	}
	published := slices.Contains(e.args, "--pr")
	if published {
		e.addForge()
	}
	out := e.sh(e.line)
	says(e.t, out, "Complete")
	e.sh("git cat-file -e HEAD:work.txt; ! git cat-file -e main:work.txt")
	if published {
		says(e.t, out, "Pull request https://forge.example/7")
	}
}

func (e example) plan() {
	dir := cmp.Or(e.value("-C"), ".")
	must(e.t, os.MkdirAll(filepath.Join(e.dir, dir), 0o755))
	says(e.t, e.sh(e.line), "Committed the plan on ralph/", "ralph run .ralph/items.json")
	e.sh("git -C " + dir + " cat-file -e HEAD:.ralph/items.json")
}

func (e example) prove() {
	commit := e.sh("git switch -qc feature; echo done >work.txt; git add -A; git commit -qm Work; git rev-parse --short=7 HEAD")
	says(e.t, e.sh(e.line), commit, "gated")
}

func (e example) swarm() {
	says(e.t, e.sh(e.line), "2 of 2 goals complete")
	e.sh("for ref in $(git for-each-ref --format='%(refname)' refs/ralph/swarm); do git cat-file -e $ref:work.txt; done; test -n \"$ref\"")
}

// walkThrough is the page whose commands build on each other.
const walkThrough = "docs/first-night.md"

// TestDocsFirstNight types the page's commands in order, with an agent that does what the page tells of.
func TestDocsFirstNight(t *testing.T) {
	t.Parallel()
	manual := readManual(t)
	p := exampleProject(t, manual)
	p.addForge()
	p.write(files{"../tools/planner": "#!/bin/sh\n" + planningAgent(`change 's/hello/quote/g; s/bye/join/g; s/both/error-position/g'`)})
	p.write(files{"../tools/my-agent": "#!/bin/sh\n" + agent(`case $RALPH_ROLE/$RALPH_ITEM/$prompt in
plan/*) printf '%s\n' "$prompt" | planner; exit;;
*/join/*variadic*) echo variadic >join.txt;;
*/error-position/*"B. Keep the text."* | */join/*) echo done >$RALPH_ITEM.txt;;
*/quote/*) echo done >quote.txt; echo '[found] Variables are expanded in single quotes';;
*) printf 'May the text change?\n<promise>BLOCKED</promise>\n'; exit;;
esac; next`)})

	var out string
	for _, line := range manual[slices.IndexFunc(manual, func(p page) bool { return p.name == walkThrough })].lines {
		if args, ok := ralphArguments(t, line); ok {
			out += p.ralph(either(slices.Equal(args, []string{"run"}), 3, 0), args...) // the first run stops at the question
		}
	}
	says(t, out, "Committed the plan on ralph/add-quote-and-join-the-inverse", "Stopped: blocked work needs you", "Needs you", "Proposed work",
		"Dismissed P1", "Complete", "Pull request https://forge.example/7")
	says(t, p.sh("git -C ../remote show ralph/add-quote-and-join-the-inverse:join.txt"), "variadic")
}
