package ui

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"ralph/internal/journal"
	"ralph/internal/text"
)

// Work is one agent's turn, or one run of the gates, that is under way.
type Work struct {
	Lane, Item, Step, Doing string
	Since                   time.Time
}

// Underway returns what the agents are doing, by lane, and then what the gates are.
func Underway(s *journal.State) []Work {
	if s.End.Status != journal.Running {
		return nil
	}
	turns := slices.DeleteFunc(s.All(), func(it *journal.Item) bool { return it.Turn == nil || !Working(s, it) })
	slices.SortFunc(turns, func(a, b *journal.Item) int { return cmp.Compare(a.Turn.Lane, b.Turn.Lane) })
	var work []Work
	for _, it := range turns {
		work = append(work, Work{AgentLane(it.Turn), Label(it.ID), Spaced(cmp.Or(it.Turn.Step, it.Turn.Role)), oneLine(it.Activity), it.Since})
	}
	for _, c := range s.Checks {
		work = append(work, Work{GateLane(&c.Check), Label(c.Item), Spaced(c.Purpose), "running the gates", c.Since})
	}
	return work
}

// Idle says how many lanes have no agent at work, and why, if the run has said so.
func Idle(s *journal.State) string {
	free := s.Start.Jobs
	for _, it := range s.All() {
		if it.Turn != nil {
			free--
		}
	}
	if s.End.Status != journal.Running || s.Idle == "" || free <= 0 {
		return ""
	}
	return text.Plural(free, "lane") + " idle: " + oneLine(s.Idle)
}

// AgentLane names the lane of a turn.
func AgentLane(t *journal.Turn) string { return fmt.Sprintf("agent %d", t.Lane) }

// GateLane names the lane of a check.
func GateLane(c *journal.Check) string { return fmt.Sprintf("gates %d", c.Lane) }
