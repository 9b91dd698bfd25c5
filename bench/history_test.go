package bench

import (
	"encoding/json"
	"flag"
	"fmt"
	"strings"
	"testing"
	"time"

	"ralph/internal/journal"
)

var (
	history      = flag.String("history", "", "a git repository whose last commits BenchmarkHistory replays")
	historyFiles = flag.String("history-files", ".", "a pathspec: other commits are folded into the next that touches it")
	historyGate  = flag.String("history-gate", "", "that project's test command")
	historyFlags = flag.String("history-flags", "", "more flags for the timed runs")
	historyPath  = flag.String("history-path", "", "a folder with the programs that it needs, and no agent")
)

// replayAgent applies the item's commit, and takes as long as that item's checks did. It answers a correction at once.
const replayAgent = `cat >/dev/null; work=$HOME/../work/$RALPH_ITEM
if ! git apply --reverse --check $work.patch 2>/dev/null; then git apply $work.patch && sleep $(cat $work.seconds); fi
echo "<promise>NEXT</promise>"`

// BenchmarkHistory is a chain of 20 real commits, with their tests and experiments, and an agent that takes
// as long as those. The limit is the agents, then the last item's checks and the closing gates.
func BenchmarkHistory(b *testing.B) {
	if *history == "" {
		b.Skip("set -history, -history-gate and -history-path")
	}
	s := newSite(b, 1)
	s.env[0] += ":" + *historyPath
	s.sh(fmt.Sprintf("git fetch -q %q HEAD", *history))
	commits := strings.Fields(s.sh(fmt.Sprintf("git log --first-parent --format=%%H -21 --reverse FETCH_HEAD -- %s", *historyFiles)))
	s.sh("git checkout -qf -B main " + commits[0])
	stories := chain(len(commits) - 1)
	for i := range stories {
		stories[i].Allow = []string{"tests", "gates"} // as its maintainers did
		s.write("../work/"+itemID(i)+".seconds", "0")
		s.sh(fmt.Sprintf("git diff --binary %s %s >../work/%s.patch", commits[i], commits[i+1], itemID(i)))
	}
	plan, err := json.Marshal(stories)
	s.check(err)
	run := func(flags string) time.Duration {
		s.restart(map[string]string{"prd.json": string(plan)})
		return s.time(fmt.Sprintf("ralph run prd.json --json --no-validate --setup true --gate %q --agent-cmd '%s' %s >../events", *historyGate, replayAgent, flags))
	}

	run("--no-overlap")
	checks, closing := checkTimes(s)
	limit := checks[itemID(len(stories)-1)] + closing
	for id, took := range checks {
		s.write("../work/"+id+".seconds", fmt.Sprint(took.Seconds()))
		limit += took
	}
	inTurn := run("--no-overlap")
	took := report(b, func() time.Duration { return run(*historyFlags) })
	b.ReportMetric(took.Seconds()/limit.Seconds(), "x-limit")
	b.ReportMetric(inTurn.Seconds()/took.Seconds(), "x-faster-than-in-turn")
}

// checkTimes returns, of the last run, the time from each item's first answer to its landing, and that from the last landing to the end.
func checkTimes(s *site) (checks map[string]time.Duration, closing time.Duration) {
	checks = map[string]time.Duration{}
	answered := map[string]time.Time{}
	var landed time.Time
	for line := range strings.Lines(s.sh("cat ../events")) {
		var e journal.Event
		s.check(json.Unmarshal([]byte(line), &e))
		switch {
		case e.Type == journal.TurnEnded && answered[e.Item].IsZero():
			answered[e.Item] = e.Time
		case e.Type == journal.Landed && e.Item != "":
			checks[e.Item], landed = e.Time.Sub(answered[e.Item]), e.Time
		case e.Type == journal.Ended:
			closing = e.Time.Sub(landed)
		}
	}
	return checks, closing
}
