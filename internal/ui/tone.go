package ui

import (
	"io"
	"os"

	"golang.org/x/term"

	"ralph/internal/journal"
	"ralph/internal/plan"
)

// A Tone is what a piece of news means. Each has a mark as well as a colour, so
// nothing depends on seeing the colour.
type Tone string

// The tones.
const (
	Quiet Tone = "quiet"
	Busy  Tone = "busy"
	Good  Tone = "good"
	Warn  Tone = "warn"
	Bad   Tone = "bad"
)

// Mark returns the tone's sign, one column wide.
func (t Tone) Mark() string { mark, _ := t.look(); return mark }

// Paint returns s in the tone's colour, taken from the terminal's own palette.
func (t Tone) Paint(s string) string { _, sgr := t.look(); return styled(sgr, s) }

func (t Tone) look() (mark, sgr string) {
	switch t {
	case Busy:
		return "▸", "36"
	case Good:
		return "✓", "32"
	case Warn:
		return "!", "33"
	case Bad:
		return "✗", "31"
	}
	return "·", "2"
}

// Bold returns s in bold.
func Bold(s string) string { return styled("1", s) }

func styled(sgr, s string) string {
	if s == "" {
		return ""
	}
	return "\x1b[" + sgr + "m" + s + "\x1b[m"
}

// ItemTone returns the tone of an item as it stands.
func ItemTone(s *journal.State, it *journal.Item) Tone {
	if Working(s, it) {
		return Busy
	}
	if asks(it) {
		return Warn
	}
	return StateTone(it.State)
}

// StateTone returns the tone of a state.
func StateTone(state plan.State) Tone {
	switch state {
	case plan.Done:
		return Good
	case plan.Blocked:
		return Bad
	case plan.Held:
		return Warn
	}
	return Quiet
}

// Fancy reports whether w is a terminal whose user has not asked for plain text.
func Fancy(w io.Writer) bool {
	file, ok := w.(*os.File)
	return ok && os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb" && term.IsTerminal(int(file.Fd()))
}
