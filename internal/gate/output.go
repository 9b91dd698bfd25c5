package gate

import (
	"bytes"

	"ralph/internal/ecosystem"
)

const (
	lineLimit = 16 << 10
	tailLimit = 64 << 10
)

// A lineWriter hands each line written to it to its readers, cut at lineLimit.
type lineWriter struct {
	readers []ecosystem.Reader
	line    []byte
}

func (w *lineWriter) Write(p []byte) (int, error) {
	for piece := range bytes.Lines(p) {
		w.line = append(w.line, piece[:min(len(piece), lineLimit-len(w.line))]...)
		if piece[len(piece)-1] == '\n' {
			w.flush()
		}
	}
	return len(p), nil
}

func (w *lineWriter) flush() {
	if len(w.line) > 0 {
		line := string(bytes.TrimRight(w.line, "\r\n"))
		for _, r := range w.readers {
			r.Line(line)
		}
		w.line = w.line[:0]
	}
}

func (w *lineWriter) end() {
	w.flush()
	for _, r := range w.readers {
		r.End()
	}
}
