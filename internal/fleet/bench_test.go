package fleet

import (
	"fmt"
	"syscall"
	"testing"
	"time"
)

// BenchmarkWorkers runs 64 items on workers of one lane each, with an agent that sleeps.
func BenchmarkWorkers(b *testing.B) {
	var alone time.Duration
	for _, workers := range []int{1, 2, 4} {
		b.Run(fmt.Sprint(workers), func(b *testing.B) {
			took := measure(b, 64, workers, 1, "sleep 2; "+doItem)
			if workers == 1 {
				alone = took
			}
			if alone > 0 {
				b.ReportMetric(alone.Seconds()/took.Seconds(), "speedup")
			}
		})
	}
}

// BenchmarkItem shows what an item costs each part, with an agent that takes no time.
func BenchmarkItem(b *testing.B) { measure(b, 64, 1, 1, doItem) }

// BenchmarkWaiting shows what 64 lanes cost while their agents think for 20 s: the excess over BenchmarkItem.
func BenchmarkWaiting(b *testing.B) { measure(b, 64, 2, 32, "sleep 20; "+doItem) }

// measure times whole runs, and reports the CPU time of each part, with its children, for an item.
func measure(b *testing.B, items, workers, lanes int, agent string) time.Duration {
	cpu := map[string]time.Duration{}
	for range b.N {
		b.StopTimer()
		r := newRig(b, items, agent).serve()
		parts := map[*process]string{}
		for i := range workers {
			parts[r.worker(fmt.Sprint("w", i), "-j", fmt.Sprint(lanes))] = "workers"
		}
		b.StartTimer()
		run := r.run("-j", fmt.Sprint(workers*lanes))
		<-run.done
		b.StopTimer()
		run.exits(0)
		r.landedOnce()
		for p := range parts {
			p.end(syscall.SIGTERM)
		}
		r.server.end(syscall.SIGKILL)
		parts[run], parts[r.server] = "coordinator", "server"
		for p, part := range parts {
			cpu[part] += p.cmd.ProcessState.UserTime() + p.cmd.ProcessState.SystemTime()
		}
	}
	for part, spent := range cpu {
		b.ReportMetric(spent.Seconds()*1000/float64(b.N*items), part+"-cpu-ms/item")
	}
	return b.Elapsed() / time.Duration(b.N)
}
