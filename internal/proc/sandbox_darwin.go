package proc

import (
	"errors"
	"syscall"
)

// CanConfine returns nil if the OS enforces a [Confinement], else the reason.
func CanConfine() error { return errors.New("write confinement needs Linux") }

func userNamespace() *syscall.SysProcAttr { return nil }

// sandbox confines nothing here.
type sandbox struct{}

func (*sandbox) probe() error                   { return CanConfine() }
func (*sandbox) enter(*launch) error            { return nil }
func (*sandbox) uncovered(Confinement) []string { return nil }
func (*sandbox) close()                         {}
