package jsonplan

import (
	"bytes"
	"slices"
	"strconv"
	"sync/atomic"

	"ralph/internal/plan"
)

// A Cache reads and edits one plan again and again. From one item of a run to the next the
// file mostly changes in a done flag alone, and then it is not parsed, so that an item of a
// long plan costs little more than one of a short plan. The answers are those of Read and Apply.
//
// A Cache is safe for concurrent use. A nil one remembers nothing.
type Cache struct{ last atomic.Pointer[stencil] }

// A stencil is a file that has been read, with a hole at each flag that alone decides its item's state.
type stencil struct {
	plan  plan.Plan // as Read left it
	holes []hole    // in file order
	tail  []byte    // what follows the last hole
}

type hole struct {
	item   int
	before []byte // the text since the last hole
}

// Read is [Read]. p must be as it was in earlier calls.
func (c *Cache) Read(p *plan.Plan, data []byte) (hasIDs bool) {
	if c == nil {
		return Read(p, data)
	}
	s := c.last.Load()
	if done, fits := s.match(data); fits && s.plan.Path == p.Path {
		*p = clone(s.plan)
		for i, h := range s.holes {
			if p.Items[h.item].State = plan.Open; done[i] {
				p.Items[h.item].State = plan.Done
			}
		}
	} else if f := (Dialect{}).readFile(p, data); f != nil && p.Err() == nil {
		c.last.Store(f.stencil(p))
	}
	return anyID(p)
}

// Apply is [Apply].
func (c *Cache) Apply(data []byte, adds Adds, edits []plan.Edit) ([]byte, error) {
	if c != nil {
		if edited, ok := c.last.Load().markDone(data, edits); ok {
			return edited, nil
		}
	}
	return Apply(data, adds, edits)
}

// stencil returns the stencil of a file that was read into p. It is nil if the state of
// one item bears on another, or if offsets in the text are not those in the bytes.
func (f *file) stencil(p *plan.Plan) *stencil {
	if f.doc.Source() != string(f.data) {
		return nil
	}
	s := &stencil{plan: clone(*p)}
	data, from := bytes.Clone(f.data), 0
	var fs fields
	for i, e := range f.list.entries {
		if fs.read(f.keys, e.node); isDeferred(e.node) {
			return nil
		}
		if len(fs.flags) != 1 || !fs.flags[0].IsBool() || fs.by[status].Exists() ||
			isSet(fs.by[blocked].Node) || isSet(fs.by[cancelled].Node) || isSet(fs.by[recurring].Node) || len(f.openSubtasks(e.node)) > 0 {
			continue
		}
		start, end := fs.flags[0].Span()
		s.holes, from = append(s.holes, hole{i, data[from:start]}), end
	}
	s.tail = data[from:]
	return s
}

// match returns the value in each hole, if data fits the stencil, which may be nil.
func (s *stencil) match(data []byte) (done []bool, fits bool) {
	if s == nil {
		return nil, false
	}
	done = make([]bool, len(s.holes))
	for i, h := range s.holes {
		if data, fits = bytes.CutPrefix(data, h.before); !fits {
			return nil, false
		}
		done[i] = bytes.HasPrefix(data, []byte("true"))
		if data, fits = bytes.CutPrefix(data, []byte(strconv.FormatBool(done[i]))); !fits {
			return nil, false
		}
	}
	return done, bytes.Equal(data, s.tail)
}

// markDone makes the edits, if data fits the stencil and each of them marks done an item with a hole.
func (s *stencil) markDone(data []byte, edits []plan.Edit) (edited []byte, ok bool) {
	done, fits := s.match(data)
	if !fits {
		return nil, false
	}
	for _, edit := range edits {
		set, _ := edit.(plan.SetState)
		i, found := slices.BinarySearchFunc(s.holes, set.Item, func(h hole, item int) int { return h.item - item })
		if set.State != plan.Done || !found {
			return nil, false
		}
		done[i] = true
	}
	edited = make([]byte, 0, len(data))
	for i, h := range s.holes {
		edited = strconv.AppendBool(append(edited, h.before...), done[i])
	}
	return append(edited, s.tail...), true
}

// clone copies the parts of a plan that a format may change after Read.
func clone(p plan.Plan) plan.Plan {
	p.Items, p.Gates, p.Problems = slices.Clone(p.Items), slices.Clone(p.Gates), slices.Clone(p.Problems)
	p.Protected, p.Files.Context = slices.Clone(p.Protected), slices.Clone(p.Files.Context)
	for i := range p.Items {
		p.Items[i].DependsOn = slices.Clone(p.Items[i].DependsOn)
	}
	return p
}
