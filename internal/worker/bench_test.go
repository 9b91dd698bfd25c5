package worker_test

import (
	"fmt"
	"os"
	"testing"

	"ralph/internal/gate"
	"ralph/internal/git/gittest"
	"ralph/internal/worker"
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

// BenchmarkTurn measures what confinement adds to a turn, in a home folder that has been lived in.
func BenchmarkTurn(b *testing.B) {
	home := &gittest.Repo{T: b, Dir: os.Getenv("HOME")}
	for dir, entries := range map[string]int{".": 80, ".config": 50, ".cache": 30, ".local/share": 25, ".local/bin": 15} {
		for n := range entries {
			home.Write(fmt.Sprintf("%s/entry-%d%s", dir, n, []string{"", "/file"}[n%2]), "")
		}
	}
	home.Write(".ssh/id", "", ".aws/config", "", ".config/gh/hosts.yml", "", ".kube/config", "", ".gnupg/key", "", ".npm/a", "", "go/pkg/mod/a", "", ".npmrc", "_auth=x")
	for name, confined := range map[string]bool{"free": false, "confined": true} {
		b.Run(name, func(b *testing.B) {
			user := gittest.New(b)
			user.Commit("Start", "a", "a")
			w := fixtureOn(user, worker.Options{Access: worker.Access{Sandbox: confined}})
			w.turn(w.tree, "true")
			for b.Loop() {
				w.turn(w.tree, "true")
			}
		})
	}
}
