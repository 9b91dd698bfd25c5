package proc

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"syscall"
	"time"

	"ralph/internal/sandbox"
)

// EndDaemons kills the processes that have detached from the running command and listen on a Unix socket below dir, but
// not below a folder in except. The user's own tools could otherwise connect to such a daemon. They start a new one
// when needed.
func (s *Supervisor) EndDaemons(dir string, except ...string) {
	c := s.current()
	if c == nil || c.dead() {
		return
	}
	sockets := map[string]bool{}             // by inode
	list, _ := os.ReadFile("/proc/net/unix") // without it, no daemon is known
	for line := range strings.Lines(string(list)) {
		const listening = "00010000"
		f := strings.Fields(line)
		if len(f) < 8 || f[3] != listening {
			continue
		}
		holds := func(dir string) bool { return sandbox.Within(dir, strings.Join(f[7:], " ")) }
		if holds(dir) && !slices.ContainsFunc(except, holds) {
			sockets[f[6]] = true
		}
	}
	if len(sockets) == 0 {
		return
	}
	table, _ := processTable()
	c.mu.Lock()
	table = slices.DeleteFunc(table, func(p process) bool {
		return p.parent != c.process.Pid || slices.Contains(c.processTree.sessions, p.pid)
	})
	c.mu.Unlock()
	served := func(inode uint32) bool { return sockets[fmt.Sprint(inode)] }
	for _, p := range table {
		for tries := 0; tries < 100 && slices.ContainsFunc(socketsOf(p.pid), served); tries++ {
			_ = syscall.Kill(p.pid, syscall.SIGKILL) // it may have ended by itself
			time.Sleep(5 * time.Millisecond)
		}
	}
}
