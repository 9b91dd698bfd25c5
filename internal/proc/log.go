package proc

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"ralph/internal/secret"
	"ralph/internal/text"
)

const (
	// A log keeps its first logHead bytes and at least its last logTail.
	logHead = 2 << 20
	logTail = 1 << 20
	// logLimit is the size at which the middle is cut out.
	logLimit = logHead + 4*logTail
	// recentLimit is what Tail returns at most.
	recentLimit = 64 << 10
	// logChunk bounds how much of one write is handled at a time.
	logChunk = 64 << 10

	cutNotice = "\n[ralph: the middle of this log was cut out]\n"
)

// Log is a file of a command's output, with secrets masked, also across writes.
// It can be read while it grows. At 6 MB it shrinks to its head and its tail. It
// is safe for concurrent use.
type Log struct {
	mu      sync.Mutex
	file    *os.File
	size    int64
	masker  secret.Masker
	held    []byte // not yet written, as it may be the start of a secret
	scratch []byte
	end     []byte // the buffer of cut, kept for reuse
	recent  text.TailWriter
}

// NewLog opens a log for appending, and makes it and its folder if they are missing.
func NewLog(path string, secrets []secret.Secret) (*Log, error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return nil, fmt.Errorf("open a log: %w", err)
	}
	file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return nil, fmt.Errorf("open a log: %w", err)
	}
	info, err := file.Stat()
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return &Log{file: file, size: info.Size(), masker: secret.NewMasker(secrets), recent: text.TailWriter{Limit: recentLimit}}, nil
}

// Write appends p, with its secrets masked.
func (l *Log) Write(p []byte) (n int, err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for chunk := range slices.Chunk(p, logChunk) {
		l.held = append(l.held, chunk...)
		if err := l.flush(false); err != nil {
			return n, err
		}
		n += len(chunk)
	}
	return n, nil
}

// Tail returns the last 64 KB written through this Log, masked.
func (l *Log) Tail() string {
	l.mu.Lock()
	defer l.mu.Unlock()
	all, _ := l.masker.Append([]byte(l.recent.String()), l.held, true)
	return strings.ToValidUTF8(string(all[max(0, len(all)-recentLimit):]), "")
}

// Close writes what was held back, and closes the file.
func (l *Log) Close() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	return errors.Join(l.flush(true), l.file.Close())
}

func (l *Log) flush(final bool) error {
	masked, rest := l.masker.Append(l.scratch[:0], l.held, final)
	l.scratch, l.held = masked, append(l.held[:0], rest...)
	_, _ = l.recent.Write(masked)
	if l.size+int64(len(masked)) > logLimit {
		if err := l.cut(); err != nil {
			return fmt.Errorf("shorten the log: %w", err)
		}
	}
	n, err := l.file.Write(masked)
	l.size += int64(n)
	return err
}

// cut removes the middle of the log in place, so that readers can keep the file open.
func (l *Log) cut() error {
	if l.end == nil {
		l.end = make([]byte, len(cutNotice)+logTail)
	}
	end := l.end
	if _, err := l.file.ReadAt(end[copy(end, cutNotice):], l.size-logTail); err != nil {
		return err
	}
	if err := l.file.Truncate(logHead); err != nil {
		return err
	}
	n, err := l.file.Write(end)
	l.size = logHead + int64(n)
	return err
}
