package report

import (
	"time"

	"ralph/internal/journal"
	"ralph/internal/text"
	"ralph/internal/ui"
)

// newsKept is how many events the page shows for one item.
const newsKept = 40

// A history is a run's state, plus the past events that the page shows.
type history struct {
	journal.State
	stories map[string]*story // by the item's key
	spans   []span
	open    map[string]int // the spans that have not ended, by turn or check
}

// A story is what happened to one item.
type story struct {
	news  []ui.News
	check *journal.Check // the last that gave a verdict
	took  time.Duration  // in agents and gates
}

// A span is a period of activity in one lane. Its times leave out the gaps between invocations.
type span struct {
	lane, kind  string
	label, step string
	from, to    time.Duration
	story       *story
}

// The kinds of span, as the style sheet knows them.
const (
	writing  = "agent"
	judging  = "review"
	checking = "gate"
	failing  = "red"
	waiting  = "wait"
)

func readHistory(home journal.Home, run string) (*history, error) {
	h := &history{stories: map[string]*story{}, open: map[string]int{}}
	if err := home.Watch(&h.State, func() error { return journal.Read(home.Dir(run), h.add) }); err != nil {
		return nil, err
	}
	h.endAll(ui.Elapsed(&h.State, time.Now()))
	return h, nil
}

func (h *history) story(it *journal.Item) *story {
	if h.stories[it.Key] == nil {
		h.stories[it.Key] = &story{}
	}
	return h.stories[it.Key]
}

func (h *history) add(e journal.Event) {
	h.Apply(e)
	it := h.Item(e.Item)
	if it == nil || e.Type == journal.Activity {
		return
	}
	s := h.story(it)
	if news, ok := ui.Describe(e, &h.State); ok {
		s.news = append(s.news[max(len(s.news)-newsKept+1, 0):], news)
	}
	switch {
	case e.Type == journal.Started, e.Type == journal.Ended:
		h.endAll(h.Elapsed)
	case e.Type == journal.TurnStarted && e.Turn != nil:
		kind := writing
		if e.Turn.Role == "review" || e.Turn.Role == "validate" {
			kind = judging
		}
		h.begin("turn "+e.Turn.ID, span{lane: ui.AgentLane(e.Turn), kind: kind, label: ui.Label(e.Item), step: ui.Spaced(e.Turn.Step), story: s})
	case e.Type == journal.TurnEnded && e.Turn != nil:
		h.end("turn "+e.Turn.ID, h.Elapsed)
	case e.Type == journal.GatesStarted && e.Check != nil:
		h.begin("check "+e.Check.ID, span{lane: ui.GateLane(e.Check), kind: checking, label: ui.Label(e.Item), step: ui.CheckName(e.Check), story: s})
	case e.Type == journal.GatesEnded && e.Check != nil:
		h.endCheck(e.Check, s)
	case e.Type == journal.Waiting:
		h.end(waiting, h.Elapsed)
		h.begin(waiting, span{lane: "waiting", kind: waiting, label: text.OneLine(e.Text, 80), to: h.Elapsed + e.Until.Sub(e.Time)})
	case e.Type == journal.Paused:
		h.end("pause", h.Elapsed)
		h.begin("pause", span{lane: "waiting", kind: waiting, label: "paused"})
	case e.Type == journal.Resumed:
		h.end("pause", h.Elapsed)
	}
}

func (h *history) begin(id string, s span) {
	s.from, h.open[id] = h.Elapsed, len(h.spans)
	h.spans = append(h.spans, s)
}

// end ends a span at a time, or at the end that it was given if that is sooner.
func (h *history) end(id string, at time.Duration) {
	i, ok := h.open[id]
	if !ok {
		return
	}
	delete(h.open, id)
	s := &h.spans[i]
	if s.kind != waiting || s.to == 0 || at < s.to {
		s.to = at
	}
	if s.to = max(s.to, s.from); s.story != nil {
		s.story.took += s.to - s.from
	}
}

func (h *history) endCheck(c *journal.Check, s *story) {
	for _, result := range c.Results {
		s.check = c
		if i, ok := h.open["check "+c.ID]; ok && !result.Green {
			h.spans[i].kind = failing
		}
	}
	h.end("check "+c.ID, h.Elapsed)
}

func (h *history) endAll(at time.Duration) {
	for id := range h.open {
		h.end(id, at)
	}
}
