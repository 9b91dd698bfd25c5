package journal

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/fsnotify/fsnotify"
)

const fileName = "journal.jsonl"

// A Writer appends to a run's journal, and keeps its state up to date. The
// caller holds the repository's lock, and makes one call at a time.
type Writer struct {
	State *State
	Dir   string
	file  *os.File
	size  int64
}

// Open opens the journal in dir, or makes it. A last line that a crash tore is
// cut off: what it announced had not been acted on.
func Open(dir string) (*Writer, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, fmt.Errorf("make the run's folder: %w", err)
	}
	file, err := os.OpenFile(filepath.Join(dir, fileName), os.O_RDWR|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return nil, fmt.Errorf("open the journal: %w", err)
	}
	w := &Writer{State: &State{}, Dir: dir, file: file}
	r := newReader(file)
	if err = r.drain(w.State.Apply); err == nil {
		w.size, err = r.size, file.Truncate(r.size)
	}
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return w, nil
}

// Append stamps the event, writes it and folds it. A landing is on the disk
// before Append returns.
func (w *Writer) Append(e *Event) error {
	e.Time = time.Now().UTC()
	line, err := json.Marshal(e)
	if err != nil {
		return fmt.Errorf("encode a %s event: %w", e.Type, err)
	}
	if _, err = w.file.Write(append(line, '\n')); err != nil {
		// Half a line must not end up in the middle of the file.
		return errors.Join(fmt.Errorf("write the journal: %w", err), w.file.Truncate(w.size))
	}
	w.size += int64(len(line)) + 1
	w.State.Apply(*e)
	if e.Type == Landed {
		return w.file.Sync()
	}
	return nil
}

// Close closes the file.
func (w *Writer) Close() error { return w.file.Close() }

// Read calls each for every event of the journal in dir.
func Read(dir string, each func(Event)) error {
	file, err := os.Open(filepath.Join(dir, fileName))
	if err != nil {
		return fmt.Errorf("open the journal: %w", err)
	}
	defer file.Close()
	return newReader(file).drain(each)
}

// Follow is Read that goes on with new events until ctx is done. It calls
// caughtUp whenever it has passed on all that is written, and ends if that returns false.
func Follow(ctx context.Context, dir string, each func(Event), caughtUp func() bool) error {
	watcher, err := fsnotify.NewWatcher()
	if err != nil {
		return fmt.Errorf("watch the journal: %w", err)
	}
	defer watcher.Close()
	file, err := os.Open(filepath.Join(dir, fileName))
	if err != nil {
		return fmt.Errorf("open the journal: %w", err)
	}
	defer file.Close()
	if err := watcher.Add(file.Name()); err != nil {
		return fmt.Errorf("watch the journal: %w", err)
	}
	for r := newReader(file); ; {
		if err := r.drain(each); err != nil || !caughtUp() {
			return err
		}
		select {
		case <-watcher.Events:
		case <-watcher.Errors: // events were dropped, which reading makes up for
		case <-ctx.Done():
			return nil
		}
	}
}
