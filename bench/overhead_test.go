package bench

import (
	"bufio"
	"encoding/json"
	"fmt"
	"os"
	"regexp"
	"strconv"
	"testing"
	"time"

	"ralph/internal/journal"
)

// BenchmarkOverhead is the engine's own time for an item, with an agent and a
// gate that take none, against a shell loop that checks nothing.
func BenchmarkOverhead(b *testing.B) {
	const n = 40
	for _, files := range sizes {
		b.Run(fmt.Sprintf("files=%d", files), func(b *testing.B) {
			s := newSite(b, files)
			s.write("../agent", agent(0))
			var shell, engine time.Duration
			for b.Loop() {
				s.restart(nil)
				shell += s.time(fmt.Sprintf(`i=0; while [ $((i += 1)) -le %d ]; do
					RALPH_ITEM=$i bash ../agent; bash -c true; git add -A; git commit -qm $i; done`, n)) / n
				s.expectWork(n)
				landed, _ := s.follow(n+1, "", agent(0))
				engine += landed[n].Sub(landed[0]) / n
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(milliseconds(engine, b.N), "ms/item")
			b.ReportMetric(milliseconds(shell, b.N), "shell-ms/item")
			b.ReportMetric(float64(engine)/float64(shell), "x-shell")
		})
	}
}

// BenchmarkLongPlan shows whether an item costs more at the end of 1,000 than at
// the start: when each item adds a file, and when the project keeps its size.
func BenchmarkLongPlan(b *testing.B) {
	const n, window = 1000, 50
	for name, prune := range map[string]string{"growing": "", "steady": "rm -rf done; "} {
		b.Run(name, func(b *testing.B) {
			s := newSite(b, 50)
			var early, late time.Duration
			var peak float64
			for b.Loop() {
				var landed []time.Time
				landed, peak = s.follow(n, "", prune+agent(0))
				early += landed[9+window].Sub(landed[9]) / window
				late += landed[n-1].Sub(landed[n-1-window]) / window
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(milliseconds(early, b.N), "ms/item-from-10")
			b.ReportMetric(milliseconds(late, b.N), "ms/item-to-1000")
			b.ReportMetric(peak, "peak-MB")
		})
	}
}

// BenchmarkWide is the engine's memory with 32 lanes.
func BenchmarkWide(b *testing.B) {
	s := newSite(b, 50)
	var peak float64
	for b.Loop() {
		_, peak = s.follow(96, "-j 32", agent(1))
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(peak, "peak-MB")
}

// BenchmarkReading is check and status on a plan of 1,000 items, start-up included.
func BenchmarkReading(b *testing.B) {
	s := newSite(b, 50)
	s.follow(1000, "", agent(0))
	for _, command := range []string{"check --gate true", "status", "status --json", "log ITEM-0500", "report"} {
		b.Run(command, func(b *testing.B) {
			for b.Loop() {
				s.sh("exec ralph " + command)
			}
		})
	}
}

func milliseconds(total time.Duration, n int) float64 { return total.Seconds() * 1000 / float64(n) }

// follow runs a new plan of n items. It returns when each landed and, where /proc
// tells it, the engine's own peak memory in MB.
func (s *site) follow(n int, flags, agent string) (landed []time.Time, peak float64) {
	s.restart(map[string]string{"prd.json": prd(n)})
	cmd := s.command("exec ralph run --json --gate true " + flags + " --agent-cmd '" + agent + "'")
	out, err := cmd.StdoutPipe()
	s.check(err)
	s.check(cmd.Start())
	highWater := regexp.MustCompile(`VmHWM:\s*(\d+)`)
	for events := json.NewDecoder(bufio.NewReader(out)); ; {
		var e journal.Event
		if events.Decode(&e) != nil {
			break
		}
		if e.Type != journal.Landed {
			continue
		}
		landed = append(landed, e.Time)
		status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", cmd.Process.Pid))
		if m := highWater.FindSubmatch(status); m != nil {
			kb, _ := strconv.Atoi(string(m[1]))
			peak = float64(kb) / 1024
		}
	}
	s.check(cmd.Wait())
	if len(landed) != n {
		s.b.Fatalf("%d of %d items landed", len(landed), n)
	}
	return landed, peak
}
