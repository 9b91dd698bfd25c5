package proc

import (
	"errors"
	"os"
	"runtime"
	"sync"
	"syscall"

	"golang.org/x/sys/unix"
)

// CanConfine returns nil if the OS enforces a [Confinement], else the reason.
func CanConfine() error { return canConfine() }

var canConfine = sync.OnceValue(func() error {
	if landlockVersion() >= landlockWrites {
		return nil
	}
	l, err := dial(true)
	if err != nil {
		return err
	}
	defer l.close()
	if !l.mounts {
		return errors.New("this system offers neither user namespaces nor Landlock (Linux 6.2 or later)")
	}
	return nil
})

// userNamespace returns what lets a supervisor make mounts, or nil if we may already.
func userNamespace() *syscall.SysProcAttr {
	if sets, err := capabilities(); err == nil && sets[0].Effective&(1<<unix.CAP_SYS_ADMIN) != 0 {
		return nil
	}
	uid, gid := os.Geteuid(), os.Getegid()
	return &syscall.SysProcAttr{
		Cloneflags:  syscall.CLONE_NEWUSER,
		UidMappings: []syscall.SysProcIDMap{{ContainerID: uid, HostID: uid, Size: 1}},
		GidMappings: []syscall.SysProcIDMap{{ContainerID: gid, HostID: gid, Size: 1}},
		AmbientCaps: []uintptr{unix.CAP_SYS_ADMIN},
	}
}

// sandbox confines a supervisor's commands: by mounts if it can, else by Landlock.
type sandbox struct {
	mounts bool
	temp   string // see makeRoom
}

// probe tries the mounts on a thread that is then thrown away.
func (s *sandbox) probe() error {
	result := make(chan error)
	go func() {
		runtime.LockOSThread()
		info, _ := os.Lstat("/proc")
		result <- mountZones(zones{{path: "/proc", denied: true, info: info}})
	}()
	err := <-result
	s.mounts = err == nil
	return err
}

// enter confines the calling thread, for good, and so whatever it forks.
func (s *sandbox) enter(l *launch) error {
	all := l.Confine.zones()
	rules := landlockRules{version: landlockVersion()}
	switch {
	case s.mounts:
		if err := mountZones(all); err != nil {
			return err
		}
	case rules.version >= landlockWrites:
		rules.zones = all
		if err := s.makeRoom(l, all); err != nil {
			return err
		}
	default:
		return nil
	}
	if err := dropPrivileges(); err != nil {
		return err
	}
	return rules.enforce()
}

// uncovered returns the denied paths that a command could still make, if they are missing.
func (s *sandbox) uncovered(c Confinement) []string {
	if s.mounts {
		return c.Deny
	}
	return nil
}

func (s *sandbox) close() {
	if s.temp != "" {
		_ = os.RemoveAll(s.temp)
	}
}

// dropPrivileges gives up the capabilities that undo a mount, reach round one, or
// look into other processes. With no new privileges, not even root gets them back on exec.
func dropPrivileges() error {
	sets, err := capabilities()
	if err != nil {
		return os.NewSyscallError("capget", err)
	}
	for _, c := range []uint{unix.CAP_SYS_ADMIN, unix.CAP_DAC_READ_SEARCH, unix.CAP_SYS_PTRACE, unix.CAP_PERFMON} {
		set, bit := &sets[c/32], uint32(1)<<(c%32)
		set.Effective &^= bit
		set.Permitted &^= bit
		set.Inheritable &^= bit
	}
	if err := unix.Capset(&unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}, &sets[0]); err != nil {
		return os.NewSyscallError("capset", err)
	}
	return os.NewSyscallError("prctl", unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0))
}

func capabilities() (sets [2]unix.CapUserData, err error) {
	err = unix.Capget(&unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}, &sets[0])
	return sets, err
}
