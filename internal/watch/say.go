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

// sayf prints a line about an issue, or with the number 0, about the watch. A closed output ends nothing.
func (w *watcher) sayf(tone ui.Tone, number int, format string, args ...any) {
	line := text.OneLine(fmt.Sprintf(format, args...), 1000)
	if number != 0 {
		line = fmt.Sprintf("#%d  %s", number, line)
	}
	w.printing.Lock()
	defer w.printing.Unlock()
	fmt.Fprintln(w.Out, time.Now().Format(time.TimeOnly), tone.Mark(), line)
}

// relay prints what happens in an issue's run. How that ended is said once it is on the tracker.
func (w *watcher) relay(number int, e journal.Event, s *journal.State) {
	if news, ok := ui.Describe(e, s); ok && e.Type != journal.Ended && e.Type != journal.Planned {
		w.sayf(news.Tone, number, "%s", news.Text)
	}
}

// masked returns text without the secrets of the environment.
func masked(s string) string { return secret.Mask(s, secret.InEnv(os.Environ())) }
