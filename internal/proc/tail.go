package proc

// tail is a writer that remembers the last limit bytes, in at most twice that.
type tail struct {
	limit int
	buf   []byte
}

func (t *tail) Write(p []byte) (int, error) {
	kept := last(p, t.limit)
	if len(t.buf)+len(kept) > 2*t.limit {
		t.buf = append(t.buf[:0], last(t.buf, t.limit-len(kept))...)
	}
	t.buf = append(t.buf, kept...)
	return len(p), nil
}

func (t *tail) String() string { return string(last(t.buf, t.limit)) }

func last(p []byte, n int) []byte { return p[max(0, len(p)-n):] }
