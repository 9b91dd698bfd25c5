package proc

import "errors"

// Listeners needs Linux.
func Listeners() ([]Listener, error) { return nil, errors.ErrUnsupported }

// Connections needs Linux.
func Connections() ([]Connection, error) { return nil, errors.ErrUnsupported }

// Peers needs Linux.
func Peers(*Supervisor) []int { return nil }

// SocketOwners needs Linux.
func SocketOwners([]*Supervisor) map[uint32]*Supervisor { return nil }

// Ephemeral reports whether port is in the range from which the OS picks at random.
func Ephemeral(port int) bool { return port >= 49152 }
