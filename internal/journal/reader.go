package journal

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"
	"slices"
	"sync"
)

// batchBytes is about how much of a journal is held in memory at once.
const batchBytes = 1 << 20

// A reader decodes whole lines, and leaves an unfinished one for the next call.
type reader struct {
	file *os.File
	size int64 // of the lines decoded
	line int
}

// A record is a line, and what it decodes to.
type record struct {
	line  []byte
	last  bool // no record follows on the next line
	event Event
	err   error
}

func newReader(file *os.File) *reader { return &reader{file: file} }

// drain calls each for every whole line since the last call. It passes over a last line that a crash tore,
// and fails at any other that cannot be decoded.
func (r *reader) drain(each func(Event)) error {
	lines := bufio.NewReaderSize(io.NewSectionReader(r.file, r.size, 1<<62), 64<<10)
	var batch []record
	for {
		var end error
		if batch, end = readBatch(lines, batch[:0]); end != nil && !errors.Is(end, io.EOF) {
			return fmt.Errorf("read the journal: %w", end)
		}
		decode(batch)
		for i := range batch {
			switch rec := &batch[i]; {
			case rec.err != nil && rec.last:
				return nil // a torn last line
			case rec.err != nil:
				return fmt.Errorf("%s:%d is damaged (%w): delete that line, or the run's folder to start a new run from the plan", r.file.Name(), r.line+1, rec.err)
			case rec.event.Version > Version:
				return fmt.Errorf("%s has format %d, which a newer ralph wrote: upgrade ralph", r.file.Name(), rec.event.Version)
			default:
				r.size, r.line = r.size+int64(len(rec.line)), r.line+1
				each(rec.event)
			}
		}
		if errors.Is(end, io.EOF) {
			return nil
		}
	}
}

func readBatch(lines *bufio.Reader, batch []record) ([]record, error) {
	for size := 0; size < batchBytes; {
		line, err := lines.ReadBytes('\n')
		if err != nil {
			return batch, err
		}
		next, _ := lines.Peek(1)
		batch, size = append(batch, record{line: line, last: len(bytes.TrimSpace(next)) == 0}), size+len(line)
	}
	return batch, nil
}

// decode shares a batch among the cores: decoding is nearly all the time that reading takes.
func decode(batch []record) {
	const least = 64 // records that are worth a goroutine
	var decoders sync.WaitGroup
	for share := range slices.Chunk(batch, max(len(batch)/(4*runtime.GOMAXPROCS(0)), least)) {
		decoders.Go(func() {
			for i := range share {
				share[i].err = json.Unmarshal(share[i].line, &share[i].event)
			}
		})
	}
	decoders.Wait()
}
