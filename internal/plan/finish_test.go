package plan_test

import (
	"slices"
	"strings"
	"testing"

	"ralph/internal/plan"
)

func finished(items ...plan.Item) *plan.Plan {
	p := &plan.Plan{Path: "plan", Items: items}
	for i := range items {
		items[i].Line = i + 1
		if items[i].State == "" {
			items[i].State = plan.Open
		}
	}
	p.Finish()
	return p
}

func needing(id string, needs ...string) plan.Item { return plan.Item{ID: id, DependsOn: needs} }

func TestMissingAndDoubledIDsBecomeUniquePositions(t *testing.T) {
	p := finished(plan.Item{ID: "x"}, plan.Item{}, plan.Item{ID: "x"}, plan.Item{ID: "2"}, plan.Item{})
	var ids []string
	keys := map[string]bool{}
	for _, item := range p.Items {
		ids, keys[item.Key] = append(ids, item.ID), true
	}
	if want := []string{"1", "2-2", "3", "2", "5"}; !slices.Equal(ids, want) || len(keys) != len(want) || p.Err() != nil {
		t.Errorf("ids = %q, keys = %v, err = %v; want %q, each with its own key", ids, keys, p.Err(), want)
	}
}

func TestKeySurvivesInsertingAndReordering(t *testing.T) {
	before := finished(plan.Item{Title: "a"}, plan.Item{Title: "b"})
	after := finished(plan.Item{Title: "new"}, plan.Item{Title: "b"}, plan.Item{Title: "a"})
	if before.Items[0].Key != after.Items[2].Key || before.Items[1].Key != after.Items[1].Key {
		t.Errorf("keys changed: %+v became %+v", before.Items, after.Items)
	}
}

func TestFinishRefuses(t *testing.T) {
	scoped := func(path string) []plan.Item { return []plan.Item{{AllowedPaths: []string{"a..b/", path}}} }
	for want, items := range map[string][]plan.Item{
		"plan: the plan has no items":                 nil,
		"20001 items":                                 make([]plan.Item, plan.MaxItems+1),
		`plan:2: item b depends on "c", which names`:  {needing("a"), needing("b", "a", "c")},
		`"a", an id that 2 items have`:                {needing("a"), needing("a"), needing("b", "a")},
		"plan:1: dependency cycle a -> a:":            {needing("a", "a")},
		"plan:2: dependency cycle b -> c -> d -> b: ": {needing("a", "b"), needing("b", "e", "c"), needing("c", "d"), needing("d", "b"), needing("e")},
		`path "/"`:         scoped("/"),
		`path "/etc/x"`:    scoped("/etc/x"),
		`path "a/../../b"`: scoped("a/../../b"),
		`path "..\\b"`:     scoped(`..\b`),
		`path "C:/b"`:      scoped("C:/b"),
	} {
		if err := finished(items...).Err(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("error = %v, want %q in it", err, want)
		}
	}
}

func TestUnknownDependencyOfAClosedItemIsDropped(t *testing.T) {
	for _, state := range []plan.State{plan.Done, plan.Skipped, plan.Blocked} {
		p := finished(needing("a"), plan.Item{ID: "b", State: state, DependsOn: []string{"left-pad", "a", "a"}})
		if got := p.Items[1].DependsOn; p.Err() != nil || !slices.Equal(got, []string{"a"}) {
			t.Errorf("%s: depends on %q, err = %v; want only a", state, got, p.Err())
		}
	}
}
