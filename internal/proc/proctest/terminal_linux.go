package proctest

import (
	"errors"
	"os"
	"strconv"

	"golang.org/x/sys/unix"
)

// OpenTerminal returns the two ends of a new pseudo-terminal.
//
// creack/pty hands the kernel an address on the stack as a plain number. When the
// stack moves, it reads the terminal's number as 0, and opens one of another test's.
func OpenTerminal() (pty, tty *os.File, err error) {
	if pty, err = os.OpenFile("/dev/ptmx", os.O_RDWR|unix.O_NOCTTY, 0); err != nil {
		return nil, nil, err
	}
	n, err := unix.IoctlGetUint32(int(pty.Fd()), unix.TIOCGPTN)
	if err == nil {
		err = unix.IoctlSetPointerInt(int(pty.Fd()), unix.TIOCSPTLCK, 0)
	}
	if err == nil {
		tty, err = os.OpenFile("/dev/pts/"+strconv.Itoa(int(n)), os.O_RDWR|unix.O_NOCTTY, 0)
	}
	if err != nil {
		return nil, nil, errors.Join(err, pty.Close())
	}
	return pty, tty, nil
}
