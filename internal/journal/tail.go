package journal

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
)

// A Tail reads the events that are added to a journal after it was opened, and none from before.
type Tail struct{ reader *reader }

// OpenTail opens the journal in dir after its last whole line.
func OpenTail(dir string) (*Tail, error) {
	file, err := os.Open(filepath.Join(dir, fileName))
	if err != nil {
		return nil, fmt.Errorf("open the journal: %w", err)
	}
	r := newReader(file)
	if r.size, err = wholeLines(file); err != nil {
		return nil, errors.Join(fmt.Errorf("read the journal: %w", err), file.Close())
	}
	return &Tail{r}, nil
}

// wholeLines returns the size of a file without its unfinished last line.
func wholeLines(file *os.File) (int64, error) {
	end, err := file.Seek(0, io.SeekEnd)
	for block := make([]byte, 4096); err == nil && end > 0; {
		start := max(end-int64(len(block)), 0)
		var n int
		n, err = file.ReadAt(block[:end-start], start)
		if i := bytes.LastIndexByte(block[:n], '\n'); i >= 0 {
			return start + int64(i) + 1, nil
		}
		end = start
	}
	return 0, err
}

// Read calls each for every event that was added since the last call.
func (t *Tail) Read(each func(Event)) error { return t.reader.drain(each) }

// Close closes the file.
func (t *Tail) Close() error { return t.reader.file.Close() }
