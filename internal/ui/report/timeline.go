package report

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"ralph/internal/ui"
)

const (
	// slots is how many bars of one kind a lane can show apart. More would lie on top of each other.
	slots = 400
	// letters is how many fit along a lane on a wide screen.
	letters = 130
)

// A timeline is what each lane did when. Lengths are percentages, so that it fits any screen.
type timeline struct {
	Lanes []lane
	Ticks []tick
}

type lane struct {
	Name string
	Bars []bar
}

type bar struct {
	Kind, X, Width, Title string
	Label                 string // if there may be room for it
}

type tick struct{ X, Label string }

func newTimeline(spans []span, total time.Duration) timeline {
	if total <= 0 || len(spans) == 0 {
		return timeline{}
	}
	type track struct{ lane, kind string }
	drawnTo, bars := map[track]time.Duration{}, map[string][]bar{}
	for _, s := range spans {
		if s.to < drawnTo[track{s.lane, s.kind}] && s.kind != waiting {
			continue
		}
		width := max(s.to-s.from, total/slots)
		from := min(s.from, total-width)
		drawnTo[track{s.lane, s.kind}] = from + width
		b := bar{Kind: s.kind, X: percent(from, total), Width: percent(width, total), Title: ui.Join(" ", s.label, s.step) + ", " + ui.Duration(s.to-s.from)}
		if width > total/letters*time.Duration(len(s.label)+1) {
			b.Label = s.label
		}
		bars[s.lane] = append(bars[s.lane], b)
	}
	t := timeline{Ticks: ticks(total)}
	for _, name := range slices.SortedFunc(maps.Keys(bars), byKindAndNumber) {
		t.Lanes = append(t.Lanes, lane{name, bars[name]})
	}
	return t
}

// byKindAndNumber puts "agent 2" before "agent 10", and both before "gates 1".
func byKindAndNumber(a, b string) int {
	return cmp.Or(cmp.Compare(a[0], b[0]), cmp.Compare(len(a), len(b)), strings.Compare(a, b))
}

// ticks returns at most six round times.
func ticks(total time.Duration) []tick {
	var step time.Duration
	for _, seconds := range []time.Duration{1, 2, 5, 10, 30, 60, 120, 300, 600, 1800, 3600} {
		if step = seconds * time.Second; total <= 6*step {
			break
		}
	}
	for total > 6*step {
		step *= 2
	}
	var marks []tick
	for at := time.Duration(0); at < total-total/12; at += step {
		label := strings.TrimSuffix(strings.TrimSuffix(ui.Duration(at), "00s"), "00m")
		marks = append(marks, tick{percent(at, total), label})
	}
	return marks
}
