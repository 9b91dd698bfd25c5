package proc

import (
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

const (
	// subreaper says that a supervisor's orphaned descendants become its children.
	subreaper     = false
	descriptorDir = "/dev/fd"
)

func executable() (string, error) { return os.Executable() }

func adoptOrphans() error { return nil }

// commandAttr detaches a command from the terminal.
func commandAttr() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setsid: true} }

func processTable() ([]process, error) {
	const zombie = 5 // SZOMB
	rows, err := unix.SysctlKinfoProcSlice("kern.proc.uid", os.Geteuid())
	var table []process
	for _, row := range rows {
		pid := int(row.Proc.P_pid)
		if session, err := unix.Getsid(pid); err == nil && row.Proc.P_stat != zombie {
			table = append(table, process{pid: pid, parent: int(row.Eproc.Ppid), group: int(row.Eproc.Pgid), session: session})
		}
	}
	return table, err
}

// environOf returns a process's arguments and environment at its start, or
// nothing if they are not ours to see.
func environOf(pid int) []byte {
	environ, _ := unix.SysctlRaw("kern.procargs2", pid)
	return environ
}
