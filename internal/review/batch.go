package review

import (
	"ralph/internal/journal"
	"ralph/internal/notes"
	"ralph/internal/plan"
)

// A batch is bounded in items and in their text.
const (
	BatchSize  = 20
	batchBytes = 24_000
)

// A Batch is the items that one turn of the closing validation looks at.
type Batch struct {
	Items []plan.Item
	Open  []string // findings of earlier reviews
	Known []string // what experiments found, and what the writers assumed
	Last  bool     // no other follows it
}

// Next returns the done items that are next to have their closing look, of those that
// ours accepts. While any item has work left there are none: the run will close again.
func Next(s *journal.State, ours func(*journal.Item) bool) (b Batch) {
	size, looked := 0, []*journal.Item{&s.Final}
	b.Last = true
	for i, it := range s.Items {
		switch {
		case !it.State.Settled():
			return Batch{}
		case it.State != plan.Done || !ours(it) || it.Validated:
		default:
			if size += len(s.Plan.Items[i].Body); len(b.Items) == 0 || len(b.Items) < BatchSize && size <= batchBytes {
				b.Items, looked = append(b.Items, s.Plan.Items[i]), append(looked, it)
				b.Known = append(b.Known, notes.Findings(it)...)
			} else {
				b.Last = false
			}
		}
	}
	b.Open = Open(looked)
	return b
}

// IDs returns the ids of the batch's items.
func (b Batch) IDs() (ids []string) {
	for _, it := range b.Items {
		ids = append(ids, it.ID)
	}
	return ids
}

// A Result is what the closing look came to for one item.
type Result struct {
	Key      string
	Findings []string
}

// Sort parts an opinion's findings into those on each item, and general ones that name
// none. With general findings, an item that has none of its own gets no result: it is
// looked at again after they are fixed. No finding is dropped.
func (b Batch) Sort(o Opinion) (results []Result, general []string) {
	general = o.Findings("")
	if len(b.Items) == 1 && len(general) == len(o.blocking) { // there is no other item that they could be about
		return []Result{{b.Items[0].Key, general}}, nil
	}
	for _, it := range b.Items {
		if findings := o.Findings(it.ID); len(findings) > 0 || len(general) == 0 {
			results = append(results, Result{it.Key, findings})
		}
	}
	return results, general
}
