package text

// A TailWriter keeps the last Limit bytes that are written to it.
type TailWriter struct {
	Limit int
	buf   []byte // up to twice Limit, so that bytes are seldom moved
}

func (t *TailWriter) Write(p []byte) (int, error) {
	kept := last(p, t.Limit)
	if len(t.buf)+len(kept) > 2*t.Limit {
		t.buf = append(t.buf[:0], last(t.buf, t.Limit-len(kept))...)
	}
	t.buf = append(t.buf, kept...)
	return len(p), nil
}

func (t *TailWriter) String() string { return string(last(t.buf, t.Limit)) }

func last(p []byte, n int) []byte { return p[max(0, len(p)-n):] }
