package e2e

import (
	"fmt"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"
	"testing"
)

func TestHugeOutputAndItemLeaveTheEngineSmall(t *testing.T) {
	t.Parallel()
	if info, ok := debug.ReadBuildInfo(); ok && slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		t.Skip("the race detector's memory would be counted")
	}
	item := fmt.Sprintf(`"passes": false, "description": "%s the-end"`, strings.Repeat("many words ", 28_000))
	p := newProject(t, files{"prd.json": strings.Replace(storyPlan("A", "B"), `"passes": false`, item, 1)})
	const flood = `flood() { echo the-head; head -c ${1}000000 /dev/zero | tr '\0' x; printf '\nthe-tail\n'; }` + "\n"
	// With no overlap, A's gate has flooded too when B pauses.
	run := p.launch("run", "--no-overlap", "--gate", flood+"[ ! -e A.txt -o -e B.txt ] || flood 70", "--agent-cmd", agent(pausing+flood+`echo x > $RALPH_ITEM.txt
		case $RALPH_ITEM$prompt in A*the-end*) flood 200 ;; B*) pause ;; *) exit 1 ;; esac; next`))
	run.awaitPause()
	peak, err := strconv.Atoi(p.sh(fmt.Sprintf("awk '/VmHWM/ {print $2}' /proc/%d/status", run.cmd.Process.Pid)))
	must(t, err)
	if t.Logf("peak RSS %d KiB", peak); peak*1024 > 64e6 {
		t.Error("that is over 64 MB")
	}
	run.resume()
	run.wait(0)
	p.holds(`is '' find .git/ralph -size +20M
		is 2 sh -c 'grep -lx the-tail $(grep -lx the-head .git/ralph/runs/*/logs/*.log) | wc -l'`)
}
