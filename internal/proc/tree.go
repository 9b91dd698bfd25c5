package proc

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"syscall"
	"time"
)

const (
	// markName is the variable that identifies a supervisor's descendants after they have lost their parent.
	markName = "RALPH_KEEPER"
	// sweepLimit bounds the wait for killed processes to go.
	sweepLimit = 5 * time.Second
)

// process is a row of the process table. Zombies have none.
type process struct{ pid, parent, group, session int }

// processTree identifies the descendants of one supervisor.
type processTree struct {
	root     int // the supervisor, if it lives
	mark     string
	sessions []int // the session ids of its commands
}

// members lists the living descendants. Below a subreaper their parents are enough
// to find them. Otherwise orphans are found by their session or by markName.
func (t *processTree) members() ([]process, error) {
	table, err := processTable()
	exact := subreaper && t.root != 0
	mark := []byte(markName + "=" + t.mark)
	var found []process
	children := map[int][]process{}
	for _, p := range table {
		if t.root != 0 && p.parent == t.root ||
			!exact && (slices.Contains(t.sessions, p.session) || bytes.Contains(environOf(p.pid), mark)) {
			found = append(found, p)
		} else {
			children[p.parent] = append(children[p.parent], p)
		}
	}
	for i := 0; i < len(found); i++ {
		found = append(found, children[found[i].pid]...)
	}
	return found, err
}

// allGone reports whether no member is left, and then forgets the sessions,
// whose ids may be reused.
func (t *processTree) allGone() bool {
	found, err := t.members()
	if err != nil || len(found) > 0 {
		return false
	}
	t.sessions = nil
	return true
}

// end kills the members until gone reports true.
func (t *processTree) end(gone func() bool) error {
	var waited time.Duration // summed from the pauses, so that time spent suspended does not count
	for pause := 100 * time.Microsecond; !gone(); pause = min(2*pause, 20*time.Millisecond) {
		found, err := t.members()
		if err != nil {
			return fmt.Errorf("list processes: %w", err)
		}
		if waited > sweepLimit {
			var pids []int
			for _, p := range found {
				pids = append(pids, p.pid)
			}
			return fmt.Errorf("processes %v outlived SIGKILL: they may be another user's, so end them by hand", pids)
		}
		for _, p := range found {
			if p.group > 1 {
				_ = syscall.Kill(-p.group, syscall.SIGKILL) // no fork outruns a signal to its group
			}
			_ = syscall.Kill(p.pid, syscall.SIGKILL)
		}
		time.Sleep(pause) // the death of a grandchild raises no event here
		waited += pause
	}
	return nil
}

// Alive reports whether a process with this id exists.
func Alive(pid int) bool {
	return pid > 0 && !errors.Is(syscall.Kill(pid, 0), syscall.ESRCH)
}
