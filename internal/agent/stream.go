package agent

import (
	"io"
	"strings"

	"github.com/tidwall/gjson"
)

// events returns the writer for a stream of JSON events. Other lines are logged.
func (t *turn) events(decode func(*turn, gjson.Result)) *pulsing {
	return t.lines(func(line string) {
		if event := gjson.Parse(line); !event.IsObject() || !gjson.Valid(line) {
			t.log(line)
		} else if !t.halted.Load() {
			decode(t, event)
		}
	})
}

// diagnostics returns the writer for standard error.
func (t *turn) diagnostics(decode func(*turn, string)) *pulsing {
	return t.lines(func(line string) {
		t.log(line)
		t.stderr.add([]byte(line + "\n"))
		if decode != nil {
			decode(t, line)
		}
	})
}

func (t *turn) lines(handle func(string)) *pulsing {
	return &pulsing{t, splitter{line: func(line string) {
		t.mu.Lock()
		defer t.mu.Unlock()
		handle(line)
	}}}
}

// pulsing is a splitter that reports all output as a sign of life.
type pulsing struct {
	turn *turn
	splitter
}

func (w *pulsing) Write(p []byte) (int, error) {
	w.turn.mu.Lock()
	w.turn.request.Pulse("")
	w.turn.mu.Unlock()
	return w.splitter.Write(p)
}

// log writes whole lines.
func (t *turn) log(lines string) {
	if lines = strings.TrimRight(lines, "\n"); lines == "" {
		return
	}
	if t.midLine {
		lines = "\n" + lines
	}
	t.write(lines + "\n")
}

func (t *turn) write(s string) {
	if s != "" {
		_, _ = io.WriteString(t.request.Log, s) // a full disk must not stop the agent
		t.midLine = !strings.HasSuffix(s, "\n")
	}
}
