package jsonplan

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"sync"

	"ralph/internal/format/jsonedit"
	"ralph/internal/plan"
)

// Adds names the keys that a format adds to an item that lacks them. Where a
// name is "", the value is written only if the item has a place for it.
type Adds struct{ Notes, Attempts string }

// Apply makes the edits in the file's own words and layout.
func Apply(data []byte, adds Adds, edits []plan.Edit) ([]byte, error) {
	return Dialect{}.apply(data, adds, edits)
}

func (d Dialect) apply(data []byte, adds Adds, edits []plan.Edit) ([]byte, error) {
	f, err := d.open(data)
	if err != nil {
		return nil, fmt.Errorf("edit the plan: %w", err)
	}
	if item, ok := plan.Addition(edits); ok {
		return d.add(f, item)
	}
	words := sync.OnceValue(func() vocabulary { return f.vocabulary(d.words) })
	states := map[int]plan.State{}
	type target struct {
		item int
		kind reflect.Type
	}
	made := map[target]bool{} // of two edits to one value, the later counts
	for _, edit := range slices.Backward(edits) {
		t := target{kind: reflect.TypeOf(edit)}
		var write func(editor)
		switch e := edit.(type) {
		case plan.SetState:
			t.item, write = e.Item, func(ed editor) {
				ed.setState(e.State, words)
				states[e.Item] = e.State
			}
		case plan.SetNotes:
			t.item, write = e.Item, func(ed editor) {
				if f.notes(ed.fields) != e.Notes {
					ed.put(notes, adds.Notes, jsonedit.Quote(e.Notes))
				}
			}
		case plan.SetAttempts:
			t.item, write = e.Item, func(ed editor) {
				if ed.attempts() != e.Attempts && !ed.by[attempts].IsNested() {
					ed.put(attempts, adds.Attempts, strconv.Itoa(e.Attempts))
				}
			}
		}
		if write == nil || made[t] {
			continue
		}
		if t.item < 0 || t.item >= len(f.list.entries) || !f.list.entries[t.item].editable() {
			return nil, fmt.Errorf("edit the plan: it has no item %d", t.item+1)
		}
		ed := editor{&fields{}, f.list.entries[t.item].node}
		ed.read(f.keys, ed.item)
		write(ed)
		made[t] = true
	}
	if d.follow != nil {
		d.follow(f, states)
	}
	return f.doc.Bytes()
}

func (e entry) editable() bool { return e.node.Kind() == jsonedit.Object && !isEmpty(e.node) }

// An editor changes one item.
type editor struct {
	*fields
	item jsonedit.Node
}

// put replaces the item's value in a role. If there is none it adds one under key, unless that is "".
func (ed editor) put(r role, key, literal string) {
	if ed.by[r].Exists() {
		ed.by[r].Replace(literal)
	} else if key != "" {
		ed.item.Set(key, literal)
	}
}

// setState makes all of the item's marks agree with state.
func (ed editor) setState(state plan.State, words func() vocabulary) {
	done := state == plan.Done
	for _, f := range ed.flags {
		if done || f.Kind() != jsonedit.Null && stateOf(f.Node) != state {
			f.Replace(strconv.FormatBool(done))
		}
	}
	if says := cmp.Or(stateOf(ed.by[status].Node), plan.Open); says != state {
		switch {
		case ed.by[status].Exists():
			if word := words().word(state); word != "" {
				ed.by[status].Replace(jsonedit.Quote(word))
			} else if says != plan.Open {
				ed.by[status].Replace(jsonedit.Quote(words().open))
			}
		case done && len(ed.flags) == 0:
			ed.item.Set(words().doneMark())
		}
	}
	if isBlocked := state == plan.Blocked; isSet(ed.by[blocked].Node) != isBlocked {
		ed.put(blocked, words().blockedKey, strconv.FormatBool(isBlocked))
	}
	if isSet(ed.by[cancelled].Node) {
		ed.by[cancelled].Replace("false")
	}
}
