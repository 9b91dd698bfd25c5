package bench

import (
	"io/fs"
	"path/filepath"
	"syscall"
	"testing"
	"time"
)

// BenchmarkFlat is the CPU time and the disk space of 2,000 items against 200: when the
// project keeps its size, and when each item adds a file to the first 50. 10 is flat.
func BenchmarkFlat(b *testing.B) {
	for _, project := range []struct{ name, prune string }{{"steady", "rm -rf done; "}, {"growing", ""}} {
		b.Run(project.name, func(b *testing.B) {
			var short, long cost
			for b.Loop() {
				short.add(b, 200, project.prune+agent(0))
				long.add(b, 2000, project.prune+agent(0))
			}
			b.ReportMetric(0, "ns/op")
			for name, c := range map[string]cost{"200": short, "2000": long} {
				b.ReportMetric(c.cpu.Seconds()/float64(b.N), "cpu-s-"+name)
				b.ReportMetric(float64(c.disk)/(1<<20)/float64(b.N), "MB-"+name)
			}
			b.ReportMetric(float64(long.cpu)/float64(short.cpu), "x-cpu")
			b.ReportMetric(float64(long.disk)/float64(short.disk), "x-disk")
		})
	}
}

// A cost is the CPU time of ralph and all that it started, and the bytes by which .git grew, with the journal and logs.
type cost struct {
	cpu  time.Duration
	disk int64
}

// add runs a plan of n items in a new project, and adds what that cost.
func (c *cost) add(b *testing.B, n int, agent string) {
	s := newSite(b, 50)
	s.restart(map[string]string{"prd.json": prd(n)})
	before := s.diskUsage(".git")
	cmd := s.command("exec ralph run --gate true --agent-cmd '" + agent + "'")
	s.check(cmd.Run()) // it exits 0 only if every item is done
	c.cpu += cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()
	c.disk += s.diskUsage(".git") - before
	s.sh("git fsck --strict --no-dangling")
}

// diskUsage returns the space that a folder of the project takes, in whole blocks as du counts it.
func (s *site) diskUsage(dir string) (bytes int64) {
	s.check(filepath.Walk(filepath.Join(s.dir, dir), func(_ string, info fs.FileInfo, err error) error {
		if err == nil {
			bytes += info.Sys().(*syscall.Stat_t).Blocks * 512
		}
		return err
	}))
	return bytes
}
