package worker_test

import (
	"fmt"
	"testing"

	"ralph/internal/gate"
)

// BenchmarkItem measures one turn that writes a file, and one check of it.
func BenchmarkItem(b *testing.B) {
	for _, size := range []int{50, 20000} {
		b.Run(fmt.Sprint(size, " files"), func(b *testing.B) {
			var files []string
			for n := range size {
				files = append(files, fmt.Sprintf("src/%d/%d.txt", n/50, n), fmt.Sprintln(n))
			}
			w := newFixture(b, files...)
			tree := w.tree
			item := func() {
				tree = w.turn(w.with(tree, "plan", fmt.Sprintln(w.turns)), fmt.Sprintf("echo x >item-%d", w.turns)).Tree
				w.wantGate(tree, gate.Green, "true")
			}
			item()
			for b.Loop() {
				item()
			}
		})
	}
}
