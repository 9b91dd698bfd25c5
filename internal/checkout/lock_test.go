package checkout

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"
	"time"
)

func TestALockThatOutlivesItsRunForAMomentIsWaitedFor(t *testing.T) {
	dir, dead := t.TempDir(), exec.CommandContext(t.Context(), "true")
	held, err := os.Create(filepath.Join(dir, lockFile))
	if err := errors.Join(err, dead.Run()); err != nil {
		t.Fatal(err)
	}
	_, err = fmt.Fprintln(held, dead.Process.Pid)
	if err := errors.Join(err, syscall.Flock(int(held.Fd()), syscall.LOCK_EX)); err != nil {
		t.Fatal(err)
	}
	time.AfterFunc(50*time.Millisecond, func() { _ = held.Close() })
	l, err := acquire(dir)
	if err != nil {
		t.Fatal(err)
	}
	if _, err := acquire(dir); !errors.As(err, new(*BusyError)) {
		t.Errorf("beside a live run: %v", err)
	}
	if err := l.release(); err != nil {
		t.Error(err)
	}
}
