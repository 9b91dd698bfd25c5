package sandbox

import (
	"fmt"
	"syscall"
)

// Namespace returns nil: macOS has no user namespaces.
func Namespace() *syscall.SysProcAttr { return nil }

func (s *Sandbox) enter(_ Means, p Policy, c *Command) error {
	l, err := p.prepare(true)
	if err == nil {
		s.logins = l.logins
		l.seatbelt(c)
	}
	return err
}

func (c canary) probe(run func(Command) error) (System, error) {
	const script = `cd "$0" && cat kept && echo >free/new && ! (echo >kept) && ! cat key`
	cmd := Command{Path: "/bin/sh", Argv: []string{"sh", "-c", script, c.dir}, Env: []string{"PATH=/usr/bin:/bin"}}
	err := new(Sandbox).Enter(Seatbelt, c.Policy, &cmd)
	if err == nil {
		err = run(cmd)
	}
	if err != nil {
		return System{}, fmt.Errorf("a trial of Seatbelt failed: %w", err)
	}
	return System{Means: Seatbelt}, nil
}
