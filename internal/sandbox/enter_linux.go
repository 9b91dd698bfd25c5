package sandbox

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"syscall"

	"golang.org/x/sys/unix"
)

// Namespace returns the attributes with which to start a process so that it may make mounts, or nil if it needs none.
func Namespace() *syscall.SysProcAttr {
	if sets, err := capabilities(); err == nil && sets[0].Effective&(1<<unix.CAP_SYS_ADMIN) != 0 {
		return nil
	}
	uid, gid := os.Geteuid(), os.Getegid()
	return &syscall.SysProcAttr{
		Cloneflags:  syscall.CLONE_NEWUSER,
		UidMappings: []syscall.SysProcIDMap{{ContainerID: uid, HostID: uid, Size: 1}},
		GidMappings: []syscall.SysProcIDMap{{ContainerID: gid, HostID: gid, Size: 1}},
		AmbientCaps: []uintptr{unix.CAP_SYS_ADMIN, unix.CAP_DAC_OVERRIDE}, // an overlay needs the second
	}
}

func (s *Sandbox) enter(means Means, p Policy, c *Command) error {
	// A command may set up a sandbox of its own, as a browser does, by writing to /proc.
	p.Rules = append(slices.Clip(p.Rules), Rule{Write, "/proc"})
	l, err := p.prepare(means == Landlock)
	if err != nil {
		return err
	}
	s.logins = l.logins
	var limits zones
	if means == Mounts {
		err = l.mount()
	} else {
		// Landlock cannot deny a socket, and a zone for one would only restrict its folder.
		l.zones = slices.DeleteFunc(l.zones, func(z zone) bool { return z.mode.Type() == fs.ModeSocket })
		c.Env = l.redirect(c.Env)
		err = s.findTemp(l, c)
		limits = l.zones
	}
	return cmp.Or(err, dropPrivileges(), landlock(limits))
}

// findTemp gives c a private temporary folder if the usual one holds a protected path. Landlock allows no new file
// directly in such a folder.
func (s *Sandbox) findTemp(l *layout, c *Command) (err error) {
	usable := func(dir string) bool {
		dir, _ = filepath.EvalSymlinks(dir)
		return l.zones.throughout(dir) == allRights
	}
	temp := cmp.Or(UserOf(c.Env).Env["TMPDIR"], "/tmp")
	if isDir(temp) && !usable(temp) {
		if !isDir(s.temp) {
			if s.temp, err = os.MkdirTemp(temp, "ralph"); err != nil {
				return err
			}
		}
		if temp, err = filepath.EvalSymlinks(s.temp); err != nil {
			return err
		}
		l.zones, c.Env = append(l.zones, zone{temp, Write, fs.ModeDir}), append(c.Env, "TMPDIR="+temp)
	}
	if !usable("/tmp") {
		c.Env = javaProperty(c.Env, "java.io.tmpdir", temp)
	}
	return nil
}

func (c canary) probe(func(Command) error) (System, error) {
	drafts := c.path("drafts")
	if err := os.Mkdir(drafts, 0o700); err != nil {
		return System{}, err
	}
	c.Add(Draft, drafts)
	system, mountErr := c.try(Mounts)
	if mountErr == nil {
		return system, nil
	}
	if landlockVersion() < landlockWrites {
		return System{}, fmt.Errorf("this system offers neither user namespaces (%w) nor Landlock (Linux 6.2 or later)", mountErr)
	}
	return c.try(Landlock)
}

// try confines a throw-away thread with means, and checks that the policy holds for it.
func (c canary) try(means Means) (system System, err error) {
	can := func(name string, flag int) bool {
		fd, err := unix.Open(c.path(name), flag|unix.O_CLOEXEC, 0o600)
		return err == nil && unix.Close(fd) == nil
	}
	done := make(chan struct{})
	go func() {
		defer close(done)
		runtime.LockOSThread()
		if err = new(Sandbox).Enter(means, c.Policy, &Command{Env: []string{"TMPDIR=" + c.path("free")}}); err != nil {
			return
		}
		if !can("kept", unix.O_RDONLY) || !can("free/new", unix.O_CREAT) || can("kept", unix.O_WRONLY) || can("key", unix.O_RDONLY) {
			err = errors.New("a trial of " + string(means) + " did not hold")
		}
		system = System{Means: means, Drafts: can("drafts/new", unix.O_CREAT)}
	}()
	<-done
	return system, err
}

// dropPrivileges gives up the capabilities that undo or bypass a mount, or inspect other processes. It sets
// no_new_privs, so that not even root regains them on exec.
func dropPrivileges() error {
	if err := unix.Prctl(unix.PR_CAP_AMBIENT, unix.PR_CAP_AMBIENT_CLEAR_ALL, 0, 0, 0); err != nil {
		return os.NewSyscallError("prctl", err)
	}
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
