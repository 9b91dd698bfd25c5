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

// EndDaemons kills the processes that have detached from the running command and
// listen on a Unix socket below dir, outside the folders of except. Such a
// process serves every client of the user's, which starts another when it is gone.
func (s *Supervisor) EndDaemons(dir string, except ...string) {
	c := s.current()
	if c == nil || c.dead() {
		return
	}
	sockets := map[string]bool{}
	list, _ := os.ReadFile("/proc/net/unix") // without it, no daemon is known
	for line := range strings.Lines(string(list)) {
		const listening = "00010000"
		f := strings.Fields(line)
		if len(f) < 8 || f[3] != listening {
			continue
		}
		holds := func(dir string) bool { return sandbox.Within(dir, strings.Join(f[7:], " ")) }
		if holds(dir) && !slices.ContainsFunc(except, holds) {
			sockets["socket:["+f[6]+"]"] = true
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
	for _, p := range table {
		for tries := 0; tries < 100 && holdsSocket(p.pid, sockets); tries++ {
			_ = syscall.Kill(p.pid, syscall.SIGKILL) // it may have ended by itself
			time.Sleep(5 * time.Millisecond)
		}
	}
}

func holdsSocket(pid int, sockets map[string]bool) bool {
	dir := fmt.Sprintf("/proc/%d/fd/", pid)
	files, _ := os.ReadDir(dir) // it may have exited
	return slices.ContainsFunc(files, func(file os.DirEntry) bool {
		target, _ := os.Readlink(dir + file.Name())
		return sockets[target]
	})
}
