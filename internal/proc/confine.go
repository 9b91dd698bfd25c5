package proc

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"syscall"

	"ralph/internal/sandbox"
)

// Enforcer returns how this machine enforces a [sandbox.Policy], or the reason why it does not.
func Enforcer() (sandbox.System, error) { return enforcer() }

// CanConfine returns nil if the OS enforces a [sandbox.Policy], else the reason.
func CanConfine() error {
	_, err := enforcer()
	return err
}

// enforcer runs the probe in a supervisor, because mounts may need a new user namespace.
var enforcer = sync.OnceValues(func() (sandbox.System, error) {
	c, err := dial(true)
	if err != nil { // user namespaces are forbidden
		c, err = dial(false)
	}
	if err != nil {
		return sandbox.System{}, fmt.Errorf("start a process supervisor: %w", err)
	}
	defer c.close()
	answer := c.await(request{Verb: verbProbe})
	switch {
	case answer.Err != "":
		return sandbox.System{}, errors.New(answer.Err)
	case answer.System.Means == "":
		return sandbox.System{}, errors.New("the process that tried it died")
	}
	return answer.System, nil
})

// meansFor returns how c is enforced here, or "" if it is not.
func meansFor(c sandbox.Policy) sandbox.Means {
	if !c.Confines() {
		return ""
	}
	system, _ := enforcer()
	return system.Means
}

// dial starts a supervisor. With mounts set, it gets a user namespace if it needs one to make mounts.
func dial(mounts bool) (*client, error) {
	if attr := sandbox.Namespace(); mounts && attr != nil {
		return startSupervisor(attr)
	}
	return startSupervisor(&syscall.SysProcAttr{})
}

func runCanary(c sandbox.Command) error {
	return Run(context.Background(), Command{Argv: append([]string{c.Path}, c.Argv[1:]...), Env: c.Env})
}
