package ui

import (
	"fmt"

	"ralph/internal/journal"
)

// A Level is the done items that share one kind of evidence.
type Level struct {
	Evidence journal.Evidence
	Meaning  string
	Count    int
}

// String returns the count, the level and what it rests on.
func (l Level) String() string { return fmt.Sprintf("%d %s: %s", l.Count, l.Evidence, l.Meaning) }

// Levels returns the levels that a run's items have reached, strongest first.
func Levels(s *journal.State) []Level {
	var levels []Level
	for _, level := range []Level{
		{Evidence: journal.Proved, Meaning: "a test passes with the change, and fails without it"},
		{Evidence: journal.Approved, Meaning: "gates green or no worse, and a fresh read-only agent found the criteria met"},
		{Evidence: journal.Gated, Meaning: "gates green or no worse on a real change, which shows only that nothing broke"},
		{Evidence: journal.Unchecked, Meaning: "no gate runs it, or you accepted it"},
	} {
		for _, it := range s.Items {
			if it.Evidence == level.Evidence {
				level.Count++
			}
		}
		if level.Count > 0 {
			levels = append(levels, level)
		}
	}
	return levels
}
