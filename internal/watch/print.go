package watch

import (
	"fmt"
	"os"
	"time"

	"ralph/internal/journal"
	"ralph/internal/secret"
	"ralph/internal/text"
	"ralph/internal/ui"
)

// sayf prints a line about an issue, or about the watch if number is 0. It ignores write errors.
func (w *watcher) sayf(tone ui.Tone, number int, format string, args ...any) {
	line := text.OneLine(fmt.Sprintf(format, args...), 1000)
	if number != 0 {
		line = fmt.Sprintf("#%d  %s", number, line)
	}
	w.printing.Lock()
	defer w.printing.Unlock()
	fmt.Fprintln(w.Out, time.Now().Format(time.TimeOnly), tone.Mark(), line)
}

// relay prints an event of an issue's run. The run's end is reported later, once its comment is posted.
func (w *watcher) relay(number int, e journal.Event, s *journal.State) {
	if news, ok := ui.Describe(e, s); ok && e.Type != journal.Ended && e.Type != journal.Planned {
		w.sayf(news.Tone, number, "%s", news.Text)
	}
}

// masked returns text without the secrets of the environment.
func masked(s string) string { return secret.Mask(s, secret.InEnv(os.Environ())) }
