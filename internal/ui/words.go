package ui

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/charmbracelet/x/ansi"
	"mvdan.cc/sh/v3/syntax"

	"ralph/internal/control"
	"ralph/internal/journal"
	"ralph/internal/text"
)

// How many characters of someone else's text a line shows.
const (
	idLimit     = 40
	titleLimit  = 72
	lineLimit   = 400
	remarkLimit = 1200
)

// Duration returns d in its two largest units.
func Duration(d time.Duration) string {
	d = max(d, 0)
	if d < 10*time.Second {
		return strconv.FormatFloat(d.Round(100*time.Millisecond).Seconds(), 'f', -1, 64) + "s"
	}
	switch s := int(d.Round(time.Second).Seconds()); {
	case s < 60:
		return fmt.Sprintf("%ds", s)
	case s < 3600:
		return fmt.Sprintf("%dm%02ds", s/60, s%60)
	default:
		return fmt.Sprintf("%dh%02dm", s/3600, s/60%60)
	}
}

// Tokens returns a count of tokens in short, or "" for none.
func Tokens(n int64) string {
	switch {
	case n <= 0:
		return ""
	case n < 1000:
		return strconv.FormatInt(n, 10)
	case n < 999_950:
		return fmt.Sprintf("%.1fk", float64(n)/1e3)
	}
	return fmt.Sprintf("%.1fM", float64(n)/1e6)
}

// TotalTokens returns all the tokens of a usage, read and written.
func TotalTokens(u journal.Usage) int64 { return u.Input + u.Cached + u.Output }

// TokenKinds returns the tokens of a usage by their kind, or "" for none.
func TokenKinds(u journal.Usage) string {
	return Join(", ", Labelled(Tokens(u.Input), "in"), Labelled(Tokens(u.Cached), "cached"), Labelled(Tokens(u.Output), "out"))
}

// Dollars returns the cost of a usage, or "" if it is unknown.
func Dollars(u journal.Usage) string {
	switch {
	case !u.Priced:
		return ""
	case u.Cost > 0 && u.Cost < 0.005:
		return "<$0.01"
	}
	return fmt.Sprintf("$%.2f", u.Cost)
}

// Cost returns what is known of a run's cost, or "" before any turn has ended.
func Cost(s *journal.State) string {
	switch {
	case s.Unpriced == 0:
		return Dollars(s.Usage)
	case s.Usage.Priced:
		return fmt.Sprintf("%s plus %s of unknown cost", Dollars(s.Usage), text.Plural(s.Unpriced, "turn"))
	}
	return "cost unknown"
}

// Spent returns a run's time, turns, tokens and cost on one line.
func Spent(s *journal.State) string {
	tokens := TokenKinds(s.Usage)
	if tokens != "" {
		tokens = "tokens " + tokens
	}
	return Join(" · ", Duration(Elapsed(s, time.Now())), text.Plural(s.Turns, "turn"), tokens, Cost(s))
}

// Labelled returns a value with its label, or "" if there is no value.
func Labelled(value, label string) string {
	if value == "" {
		return ""
	}
	return value + " " + label
}

// Join joins the parts that are not empty.
func Join(sep string, parts ...string) string {
	var kept []string
	for _, part := range parts {
		if part != "" {
			kept = append(kept, part)
		}
	}
	return strings.Join(kept, sep)
}

// Pad fills s with spaces up to a width in columns.
func Pad(s string, width int) string {
	return s + strings.Repeat(" ", max(width-ansi.StringWidth(s), 0))
}

// Label returns an item's id as it is shown. The plan as a whole has none.
func Label(id string) string {
	if id == "" {
		return control.WholePlan
	}
	return text.OneLine(id, idLimit)
}

// Title returns an item's title as it is shown.
func Title(it *journal.Item) string {
	if it.ID == "" {
		return "The plan as a whole"
	}
	return text.OneLine(it.Title, 200)
}

// Spaced returns an identifier such as ux_review with spaces for its underscores.
func Spaced[T ~string](name T) string { return strings.ReplaceAll(oneLine(string(name)), "_", " ") }

func oneLine(s string) string { return text.OneLine(s, lineLimit) }

func title(s string) string { return text.OneLine(s, titleLimit) }

// clock returns a local time of day, with its date unless that is the day of now.
func clock(t, now time.Time) string {
	if t = t.Local(); t.Format(time.DateOnly) != now.Local().Format(time.DateOnly) {
		return t.Format("Mon 2 Jan 15:04")
	}
	return t.Format(time.TimeOnly)
}

// Command returns the command line for a request, safe to paste into a shell.
func Command(r control.Request) string {
	return command(string(r.Verb), append(slices.Clip(r.Items), r.Text)...)
}

// command returns a ralph command on items that is safe to paste into a shell.
func command(verb string, ids ...string) string {
	line, dashes := "", ""
	for _, id := range ids {
		if id == "" {
			continue
		}
		if id[0] == '-' {
			dashes = " --"
		}
		// Only a NUL cannot be quoted, and no argument can hold one.
		quoted, _ := syntax.Quote(id, syntax.LangBash)
		line += " " + quoted
	}
	return "ralph " + verb + dashes + line
}
