package plan_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"

	"ralph/internal/plan"
	"ralph/internal/rules"
)

func TestGraph(t *testing.T) {
	var (
		open     = plan.Item{}
		parallel = plan.Item{Parallel: true}
		done     = plan.Item{State: plan.Done}
	)
	for _, tt := range []struct {
		name    string
		ordered bool
		items   []plan.Item
		want    string
	}{
		{"priority, then file order", false, []plan.Item{{Priority: 1}, open, open},
			"needs [[] [] []] chain [0 0 0] order [1 2 0] path [1] width 3"},
		{"dependencies before priority", false, []plan.Item{needing("a", "c"), needing("b", "a"), {ID: "c", Priority: 9}, {Priority: 5}},
			"needs [[2] [0] [] []] chain [1 0 2 0] order [3 2 0 1] path [2 0 1] width 2"},
		{"a done item cuts a chain", false, []plan.Item{needing("a"), {ID: "b", State: plan.Done, DependsOn: []string{"a"}}, needing("c", "b")},
			"needs [[] [0] [1]] chain [0 1 0] order [0 2] path [0] width 2"},
		{"behind a blocked item comes last", false, []plan.Item{{ID: "a", State: plan.Blocked}, needing("b", "a"), {Priority: 3}},
			"needs [[] [0] []] chain [1 0 0] order [2 1] path [2] width 2"},
		{"parallel run", true, []plan.Item{open, parallel, parallel, open},
			"needs [[] [0] [0] [1 2]] chain [2 1 1 0] order [0 1 2 3] path [0 1 3] width 2"},
		{"order holds across a done item", true, []plan.Item{parallel, parallel, done, parallel},
			"needs [[] [] [0 1] [0 1]] chain [1 1 0 0] order [0 1 3] path [0 3] width 2"},
		{"a forward dependency wins", true, []plan.Item{needing("a", "c"), open, needing("c"), open},
			"needs [[2] [] [1] [0]] chain [1 3 2 0] order [1 2 0 3] path [1 2 0 3] width 1"},
		{"order passes over a blocked item and its dependant", true, []plan.Item{open, {ID: "b", State: plan.Blocked}, needing("c", "b"), open},
			"needs [[] [0] [0 1] [0]] chain [1 1 0 0] order [0 3 2] path [0 3] width 2"},
		{"nothing open", true, []plan.Item{done}, "needs [[]] chain [0] order [] path [] width 1"},
	} {
		p := finished(tt.items...)
		p.Policy.Ordered = tt.ordered
		g := p.Graph()
		var needs [][]int
		var chain []int
		for i := range p.Items {
			needs, chain = append(needs, g.Needs(i)), append(chain, g.Chain(i))
		}
		got := fmt.Sprint("needs ", needs, " chain ", chain, " order ", g.Order(), " path ", g.CriticalPath(), " width ", g.Width(rules.Overlap).Lanes)
		if got != tt.want {
			t.Errorf("%s:\n got %s\nwant %s", tt.name, got, tt.want)
		}
	}
}

func TestItemsThatShareAPathDoNotCountAsRunningTogether(t *testing.T) {
	in := func(paths ...string) plan.Item { return plan.Item{AllowedPaths: paths} }
	for _, tt := range []struct {
		name  string
		items []plan.Item
		want  plan.Width
	}{
		{"apart", []plan.Item{in("a"), in("b"), in()}, plan.Width{Lanes: 3}},
		{"one file", []plan.Item{in("a", "log"), in("b", "log"), in("c", "log")}, plan.Width{Lanes: 1, Path: "log"}},
		{"the path that holds up most", []plan.Item{in("a"), in("a"), in("b"), in("b"), in("b")}, plan.Width{Lanes: 2, Path: "b"}},
		{"a folder and its files", []plan.Item{in("src/"), in("src/a"), in("src/b")}, plan.Width{Lanes: 2, Path: "src/"}},
		{"a glob", []plan.Item{in("*.md"), in("a.md")}, plan.Width{Lanes: 1, Path: "*.md"}},
		{"a done item claims nothing", []plan.Item{{State: plan.Done, AllowedPaths: []string{"a"}}, in("a"), in("b")}, plan.Width{Lanes: 2}},
		{"one that waited runs beside a later one", []plan.Item{{ID: "a", AllowedPaths: []string{"f"}}, in("f"), needing("c", "a")}, plan.Width{Lanes: 2}},
	} {
		if got := finished(tt.items...).Graph().Width(rules.Overlap); got != tt.want {
			t.Errorf("%s: got %+v, want %+v", tt.name, got, tt.want)
		}
	}
}

// randomPlan has dependencies that point both ways in the file, and no cycle.
func randomPlan(r *rand.Rand, size int) *plan.Plan {
	items, place := make([]plan.Item, size), r.Perm(size)
	for rank, i := range place {
		items[i] = plan.Item{ID: strconv.Itoa(i), Parallel: r.IntN(2) == 0, Priority: r.IntN(3)}
		if r.IntN(4) == 0 {
			items[i].State = plan.Done
		}
		for range min(rank, r.IntN(3)) {
			items[i].DependsOn = append(items[i].DependsOn, strconv.Itoa(place[r.IntN(rank)]))
		}
	}
	p := finished(items...)
	p.Policy.Ordered = r.IntN(2) == 0
	return p
}

func TestOrderRunsEveryOpenItemAfterItsNeeds(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for round := range 500 {
		p := randomPlan(r, 1+r.IntN(20))
		g := p.Graph()
		longest := 0
		for _, i := range p.Graph().Order() {
			longest = max(longest, 1+g.Chain(i))
		}
		if path := g.CriticalPath(); len(path) != longest {
			t.Fatalf("round %d: critical path %v, but the longest chain has %d items", round, path, longest)
		}
		isOpen := func(i int) bool { return p.Items[i].State == plan.Open }
		for _, i := range p.Graph().Order() {
			if !isOpen(i) || slices.ContainsFunc(p.Graph().Needs(i), isOpen) {
				t.Fatalf("round %d: item %d runs twice, or before one of %v", round, i, p.Graph().Needs(i))
			}
			p.Items[i].State = plan.Done
		}
		if i := slices.IndexFunc(p.Items, func(item plan.Item) bool { return item.State == plan.Open }); i >= 0 {
			t.Fatalf("round %d: item %d never runs", round, i)
		}
	}
}

func TestLongestPlan(t *testing.T) {
	p := finished(make([]plan.Item, plan.MaxItems)...)
	p.Policy.Ordered = true
	if g := p.Graph(); g.Chain(0) != plan.MaxItems-1 || len(g.CriticalPath()) != plan.MaxItems {
		t.Errorf("chain = %d, critical path has %d items", g.Chain(0), len(g.CriticalPath()))
	}
}

func BenchmarkGraph(b *testing.B) {
	for _, size := range []int{1000, plan.MaxItems} {
		p := randomPlan(rand.New(rand.NewPCG(1, 2)), size)
		p.Policy.Ordered = true
		b.Run(strconv.Itoa(size), func(b *testing.B) {
			for b.Loop() {
				g := p.Graph()
				g.CriticalPath()
				g.Width(rules.Overlap)
			}
		})
	}
}
