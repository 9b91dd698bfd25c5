package bench

import (
	"flag"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"
)

var (
	ralphy   = flag.String("ralphy", "", "the path of an installed ralphy")
	ralphTUI = flag.String("ralph-tui", "", "the path of an installed ralph-tui; bun must be on PATH")
	ralphex  = flag.String("ralphex", "", "the path of an installed ralphex")
)

const items = 16

// BenchmarkParallel is 16 items with a 2 s agent and a 1 s gate, on 4 lanes. The
// limit is 9 s: four rounds of agents, then one gate.
func BenchmarkParallel(b *testing.B) {
	for _, files := range sizes {
		for _, lanes := range []string{"cold", "warm"} {
			b.Run(fmt.Sprintf("files=%d/%s", files, lanes), func(b *testing.B) {
				s := newSite(b, files)
				run := func() time.Duration {
					s.restart(map[string]string{"prd.json": prd(items)})
					if lanes == "cold" {
						s.sh(`rm -rf "$HOME/.cache" "$HOME/ralph-lanes"`)
					}
					defer s.expectWork(items)
					return s.time("ralph run -j 4 --gate 'sleep 1' --agent-cmd '" + agent(2) + "'")
				}
				if lanes == "warm" {
					run()
				}
				report(b, run)
			})
		}
	}
}

// report gives the median of the runs.
func report(b *testing.B, run func() time.Duration) time.Duration {
	var times []time.Duration
	for b.Loop() {
		times = append(times, run())
	}
	median := slices.Sorted(slices.Values(times))[len(times)/2]
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(median.Seconds(), "s/run")
	return median
}

// standIn is the "claude" that other runners call. None of them runs a gate, so
// it does that itself. With COMMIT set it commits, for those that leave that to it.
const standIn = `#!/bin/sh
case "$*" in *--version*) echo "2.1.0 (Claude Code)"; exit;; esac
prompt="$* $(cat)"
if [ -e plan.md ]; then
	id=$(grep -m 1 -o '\[ \] ITEM-[0-9]*' plan.md | sed 's/.* //')
	sed -i.bak "s/\[ \] $id/[x] $id/" plan.md && rm plan.md.bak
	grep -q '\[ \]' plan.md || said='<<<RALPHEX:ALL_TASKS_DONE>>>'
else
	id=$(printf '%s' "$prompt" | grep -o 'Do ITEM-[0-9]*' | head -n 1 | sed 's/.* //')
	said='<promise>COMPLETE</promise>'
fi
sleep 2
mkdir -p done && echo $id > done/$id
sleep 1
[ -z "$COMMIT" ] || { git add done $(git ls-files plan.md) && git commit -qm $id; }
echo '{"type":"assistant","message":{"content":[{"type":"text","text":"Done. '$said'"}]}}'
echo '{"type":"result","subtype":"success","is_error":false,"result":"Done. '$said'","usage":{"input_tokens":1,"output_tokens":1}}'
`

// BenchmarkPeers is the same plan in other runners, each at its quickest setting.
func BenchmarkPeers(b *testing.B) {
	const ralphyCommand = "ralphy --yaml tasks.yaml --parallel --max-parallel 4 --no-browser --base-branch $(git branch --show-current)"
	var tasks, sections strings.Builder
	for i := range items {
		fmt.Fprintf(&tasks, "  - {title: Do %s, completed: false, parallel_group: 1}\n", itemID(i))
		fmt.Fprintf(&sections, "### Task %d: Do it\n\n- [ ] %s\n\n", i+1, itemID(i))
	}
	for _, peer := range []struct {
		name, program, command string
		files                  map[string]string
	}{
		{"ralphy", *ralphy, "COMMIT=1 " + ralphyCommand, map[string]string{"tasks.yaml": "tasks:\n" + tasks.String(), ".gitignore": ".ralphy*\n"}},
		{
			"ralph-tui", *ralphTUI, "ralph-tui run --prd prd.json --agent claude --headless --no-setup --no-notify --parallel 4 --direct-merge --delay 0 --iterations 0",
			map[string]string{"prd.json": prd(items), ".gitignore": ".ralph-tui/\n", ".ralph-tui/config.toml": "autoCommit = true\n"},
		},
		{
			"ralphex", *ralphex, "COMMIT=1 ralphex --tasks-only --no-color plan.md",
			map[string]string{"plan.md": "# Plan\n\n" + sections.String(), ".ralphex/config": "iteration_delay_ms = 1\nmove_plan_on_completion = false\n"},
		},
	} {
		for _, files := range sizes {
			b.Run(fmt.Sprintf("%s/files=%d", peer.name, files), func(b *testing.B) {
				if peer.program == "" {
					b.Skip("its path was not given")
				}
				s := newSite(b, files)
				s.write("../bin/claude", standIn)
				s.link(peer.program, peer.name)
				if peer.name == "ralph-tui" {
					s.link("bun", "bun")
				}
				report(b, func() time.Duration {
					s.restart(peer.files)
					defer s.expectWork(items)
					return s.time(peer.command)
				})
			})
		}
	}
}
