package sandbox

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
)

// Means is a way to enforce a policy.
type Means string

// The means.
const (
	Mounts   Means = "mounts"
	Landlock Means = "Landlock"
	Seatbelt Means = "Seatbelt"
)

// A System is what a machine was seen to enforce.
type System struct {
	Means  Means
	Drafts bool // see Draft
}

// Gaps describes what the system cannot enforce, or returns "".
func (s System) Gaps() string {
	switch s.Means {
	case Landlock:
		return "it does not stop a change of a file's mode or times, nor the use of a running SSH agent or keyring"
	case Seatbelt:
		return "it does not stop the use of a running SSH agent or the keychain, and ralph's profile for it was never run by its makers"
	default:
		return ""
	}
}

// A Command is what a sandbox may change of a program that is about to start.
type Command struct {
	Path      string
	Argv, Env []string
}

// A Sandbox confines the commands of one supervisor. It is not safe for concurrent use.
type Sandbox struct {
	logins []*login
	temp   string // a private temporary folder, once one was needed
}

// Enter confines c, which the calling thread must then start. The thread may stay confined, so the caller must lock it
// and never reuse it.
func (s *Sandbox) Enter(means Means, p Policy, c *Command) error {
	s.Sweep()
	c.Env = slices.Concat(c.Env, p.Env)
	return s.enter(means, p, c)
}

// Renews reports whether Renew has work to do while a command runs.
func (s *Sandbox) Renews() bool { return len(s.logins) > 0 }

// Renew syncs each Login file with its copy.
func (s *Sandbox) Renew() {
	for _, l := range s.logins {
		l.sync(false)
	}
}

// Sweep syncs the Login files a last time and removes the copies. Call it when a command's processes have ended.
func (s *Sandbox) Sweep() {
	for _, l := range s.logins {
		l.sync(true)
	}
	s.logins = nil
}

// Close removes what the sandbox has made outside any Home.
func (s *Sandbox) Close() {
	if s.temp != "" {
		_ = os.RemoveAll(s.temp)
	}
}

// A canary is a folder of sample files, and a policy to try on them.
type canary struct {
	Policy
	dir string
}

// Probe tries each of the system's means on a canary, and returns the first that holds.
// run starts a command, and fails if that does.
func Probe(run func(Command) error) (System, error) {
	dir, err := os.MkdirTemp("", "ralph-canary-")
	if err != nil {
		return System{}, fmt.Errorf("make a folder to try confinement in: %w", err)
	}
	defer os.RemoveAll(dir)
	c := canary{dir: dir}
	c.Home.Dir = c.path("stand-ins")
	c.Rules = []Rule{{Write, c.path("free")}, {Deny, c.path("key")}}
	if err := errors.Join(os.WriteFile(c.path("kept"), nil, 0o600), os.WriteFile(c.path("key"), nil, 0o600), os.Mkdir(c.path("free"), 0o700)); err != nil {
		return System{}, err
	}
	return c.probe(run)
}

func (c canary) path(name string) string { return filepath.Join(c.dir, name) }
