package checkout

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"syscall"
	"time"

	"ralph/internal/journal"
	"ralph/internal/proc"
)

const lockFile = "ralph.lock"

// orphanWait bounds the wait for the children of a run that died.
const orphanWait = 30 * time.Second

// A BusyError means that another run holds the lock.
type BusyError struct{ PID int }

func (e *BusyError) Error() string {
	who := "another run"
	if e.PID > 0 {
		who = fmt.Sprintf("another run (process %d)", e.PID)
	}
	return who + " holds the lock on this checkout: watch it with `ralph status`, or end it with `ralph stop`"
}

// A lock is two files. The engine alone holds ralph.lock, which other loop
// runners know too. Its git processes and supervisors share the second, which
// is therefore free only once a dead engine's children have ended.
type lock struct {
	engine, family *os.File
	unshare        func()
}

func acquire(gitDir string) (_ *lock, err error) {
	home := string(journal.HomeIn(gitDir))
	if err := os.MkdirAll(home, 0o700); err != nil {
		return nil, fmt.Errorf("take the lock: %w", err)
	}
	l := &lock{}
	defer func() {
		if err != nil {
			_, _ = l.engine.Close(), l.family.Close() // either may be nil
		}
	}()
	if l.engine, err = os.OpenFile(filepath.Join(gitDir, lockFile), os.O_RDWR|os.O_CREATE, 0o644); err != nil {
		return nil, fmt.Errorf("take the lock: %w", err)
	}
	if l.family, err = os.OpenFile(filepath.Join(home, "family.lock"), os.O_RDWR|os.O_CREATE, 0o600); err != nil {
		return nil, fmt.Errorf("take the lock: %w", err)
	}
	err = l.takeEngine()
	// A pid that is in both files is our own leftover, whoever has that number now.
	pid := recordedPID(l.engine.Name())
	if errors.Is(err, syscall.EWOULDBLOCK) || pid != 0 && pid != recordedPID(l.family.Name()) && proc.Alive(pid) {
		return nil, &BusyError{PID: pid}
	} else if err != nil {
		return nil, fmt.Errorf("lock %s: %w", l.engine.Name(), err)
	}
	if err := l.awaitOrphans(); err != nil {
		return nil, err
	}
	// In this order, no crash leaves a pid of ours in ralph.lock alone.
	if err := errors.Join(l.engine.Truncate(0), recordPID(l.family), recordPID(l.engine)); err != nil {
		return nil, fmt.Errorf("take the lock: %w", err)
	}
	l.unshare = proc.Share(l.family)
	return l, nil
}

// takeEngine locks ralph.lock. A child that a killed engine had just forked holds
// that file until it starts its program, so a lock whose pid is dead gets some time.
func (l *lock) takeEngine() error {
	for deadline := time.Now().Add(5 * time.Second); ; time.Sleep(10 * time.Millisecond) {
		err := syscall.Flock(int(l.engine.Fd()), syscall.LOCK_EX|syscall.LOCK_NB)
		if !errors.Is(err, syscall.EWOULDBLOCK) || time.Now().After(deadline) {
			return err
		}
		if pid := recordedPID(l.engine.Name()); pid == 0 || proc.Alive(pid) {
			return err
		}
	}
}

// WaitForOrphans waits for the children of a run that died in the checkout that holds
// dir. Until they have ended, a git of theirs may be rewriting the plan.
func WaitForOrphans(dir string) error {
	home, _ := journal.Locate(dir)
	gitDir := filepath.Dir(string(home))
	if pid := recordedPID(filepath.Join(gitDir, lockFile)); pid == 0 || proc.Alive(pid) {
		return nil
	}
	l, err := acquire(gitDir)
	if err != nil {
		return err
	}
	return l.release()
}

func (l *lock) awaitOrphans() error {
	got, fd := make(chan error, 1), int(l.family.Fd())
	go func() { got <- syscall.Flock(fd, syscall.LOCK_EX) }()
	select {
	case err := <-got:
		return err
	case <-time.After(orphanWait):
		return fmt.Errorf("processes of an earlier run still hold %s: end them, or delete that file if they are harmless", l.family.Name())
	}
}

func recordedPID(file string) int {
	data, _ := os.ReadFile(file) // unreadable is as good as empty
	if len(data) == 0 {
		return 0
	}
	match := regexp.MustCompile(`(?i)pid\W*(\d+)|^\s*(\d+)`).FindSubmatch(data)
	if match == nil {
		return 0
	}
	pid, _ := strconv.Atoi(string(match[1]) + string(match[2]))
	return pid
}

func recordPID(file *os.File) error {
	err := file.Truncate(0)
	if err == nil {
		_, err = file.WriteAt(fmt.Appendln(nil, os.Getpid()), 0)
	}
	return err
}

// release unlocks outright, so that a daemon which git started, such as a
// signing agent, holds nobody up.
func (l *lock) release() error {
	l.unshare()
	return errors.Join(l.engine.Truncate(0), syscall.Flock(int(l.family.Fd()), syscall.LOCK_UN), l.family.Close(), l.engine.Close())
}
