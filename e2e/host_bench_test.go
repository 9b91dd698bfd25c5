package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

// BenchmarkIdleHook times the hook in a repository with no loop, start-up
// included, beside a Go program that does nothing.
func BenchmarkIdleHook(b *testing.B) {
	dir := b.TempDir()
	env, err := environ(dir)
	if err == nil {
		err = os.WriteFile(filepath.Join(dir, "bare.go"), []byte("package main\n\nfunc main() {}\n"), 0o644)
	}
	if err != nil {
		b.Fatal(err)
	}
	run := func(b *testing.B, argv ...string) *exec.Cmd {
		cmd := exec.Command(argv[0], argv[1:]...)
		cmd.Dir, cmd.Env = dir, env
		cmd.Stdin = strings.NewReader(`{"session_id": "1", "hook_event_name": "Stop", "cwd": "` + dir + `", "last_assistant_message": "Hello."}`)
		if out, err := cmd.CombinedOutput(); err != nil || len(out) > 0 {
			b.Fatalf("%q: %v\n%s", argv, err, out)
		}
		return cmd
	}
	run(b, filepath.Join(bin, "sh"), "-ec", "git init -q; go build -o bare bare.go")
	for _, argv := range [][]string{{filepath.Join(dir, "bare")}, {filepath.Join(bin, "ralph"), "hook", "stop"}} {
		b.Run(filepath.Base(argv[0]), func(b *testing.B) {
			cpu, best := 0.0, time.Hour
			for b.Loop() {
				began := time.Now()
				state := run(b, argv...).ProcessState
				best = min(best, time.Since(began))
				cpu += float64(state.UserTime() + state.SystemTime())
			}
			b.ReportMetric(cpu/float64(b.N), "cpu-ns/op")
			b.ReportMetric(float64(best), "best-ns") // which other work on the machine hardly moves
		})
	}
}
