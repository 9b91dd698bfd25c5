package plan

import (
	"cmp"
	"maps"
	"slices"
)

// A Graph says what waits for what, given the items' states when it was made.
// Items are named by their index.
type Graph struct {
	items []Item
	// needs has a node for each item, and then one for the end of each stage of
	// an Ordered plan, which keeps the edges between two wide stages linear.
	needs [][]int
	order []int // all nodes, each after those that it waits for
	chain []int
}

// Graph returns the dependencies of a finished plan.
func (p *Plan) Graph() *Graph { return p.GraphWith(nil) }

// GraphWith is Graph with the states, by key, that a run knows for items that the file has as open.
func (p *Plan) GraphWith(states map[string]State) *Graph {
	items := p.Items
	if len(states) > 0 {
		items = slices.Clone(items)
		for i := range items {
			if state, ok := states[items[i].Key]; ok && items[i].State == Open {
				items[i].State = state
			}
		}
	}
	g := &Graph{items: items, needs: p.explicitNeeds(p.dependencyIndex())}
	if p.Policy.Ordered {
		g.addStages()
	}
	pending := make([][]int, len(g.needs))
	for node := range pending {
		pending[node] = g.pending(node)
	}
	g.order = sortNodes(pending, g.compare)
	g.chain = make([]int, len(g.needs))
	for _, node := range slices.Backward(g.order) {
		for _, need := range pending[node] {
			g.chain[need] = max(g.chain[need], g.chain[node]+g.work(node))
		}
	}
	return g
}

func (p *Plan) explicitNeeds(index map[string]int) [][]int {
	needs := make([][]int, len(p.Items))
	for i := range p.Items {
		for _, id := range p.Items[i].DependsOn {
			if need, ok := index[id]; ok {
				needs[i] = append(needs[i], need)
			}
		}
	}
	return needs
}

// addStages makes each item, or run of Parallel neighbours, wait for the last
// one before it that has work left. An item that depends on a later one is
// first moved behind it, so that every edge points back and none closes a cycle.
// Mere order passes over an item that waits for the owner, itself or by a dependency.
func (g *Graph) addStages() {
	var stage []int
	end, inRun, stuck := -1, false, make([]bool, len(g.items))
	for _, i := range sortNodes(g.needs, inFileOrder) {
		item := &g.items[i]
		stuck[i] = !item.State.Settled() && (item.State != Open || slices.ContainsFunc(g.needs[i], func(need int) bool { return stuck[need] }))
		if joins := inRun && item.Parallel; !joins && len(stage) > 0 {
			end, g.needs, stage = len(g.needs), append(g.needs, stage), nil
		}
		inRun = item.Parallel
		if end >= 0 {
			g.needs[i] = append(g.needs[i], end)
		}
		if item.State == Open && !stuck[i] {
			stage = append(stage, i)
		}
	}
}

// Needs returns the items that item i waits for: those that it names and, in
// an Ordered plan, the nearest item or Parallel run before it that can still be done.
func (g *Graph) Needs(i int) []int {
	var needs []int
	for _, node := range g.needs[i] {
		if g.isItem(node) {
			needs = append(needs, node)
		} else {
			needs = append(needs, g.needs[node]...)
		}
	}
	slices.Sort(needs)
	return slices.Compact(needs)
}

// Chain returns the length of the longest chain of open items that wait for item i.
func (g *Graph) Chain(i int) int { return g.chain[i] }

// Order returns the open items as one lane takes them: of those that are ready,
// the first by priority and then in the file. Those behind a blocked item come last.
func (g *Graph) Order() []int {
	return slices.DeleteFunc(slices.Clone(g.order), func(node int) bool { return g.work(node) == 0 })
}

// CriticalPath returns the longest chain of open items, first to last. No
// number of lanes finishes the plan in fewer steps.
func (g *Graph) CriticalPath() []int {
	depth := g.depths()
	var path []int
	for nodes := g.order; len(nodes) > 0; {
		node := slices.MaxFunc(nodes, func(a, b int) int { return cmp.Compare(depth[a], depth[b]) })
		if g.work(node) > 0 {
			path = append(path, node)
		}
		nodes = g.pending(node)
	}
	slices.Reverse(path)
	return path
}

// A Width says how many lanes a plan can keep busy, and why not more.
type Width struct {
	Lanes int // at least 1
	// Path is the allowed path that holds up the most items, if the dependencies alone would allow more lanes.
	Path string
}

// widest bounds the items of one wave whose paths are compared. No run has more lanes.
const widest = 64

// Width returns the most open items that run at once if each starts as early as it can.
// Two items whose allowed paths overlap cannot run together.
func (g *Graph) Width(overlap func(a, b []string) bool) Width {
	var (
		wave    = make([]int, len(g.needs)) // in which each node ends, from 1
		sizes   = make([]int, len(g.items)+2)
		claimed = map[int][]string{} // the paths of each wave
		claims  = map[int]int{}      // and of how many items
		last    = map[string]int{}   // the last wave that has each path
		waits   = map[string]int{}
	)
	for _, node := range g.order {
		for _, need := range g.pending(node) {
			wave[node] = max(wave[node], wave[need])
		}
		if g.work(node) == 0 {
			continue
		}
		paths, at, cause := g.items[node].AllowedPaths, wave[node]+1, ""
		for _, path := range paths {
			if last[path] >= at {
				at, cause = last[path]+1, path
			}
		}
		for overlap(paths, claimed[at]) {
			i := slices.IndexFunc(claimed[at], func(path string) bool { return overlap(paths, []string{path}) })
			at, cause = at+1, claimed[at][i]
		}
		for _, path := range paths {
			last[path] = at
		}
		if len(paths) > 0 && claims[at] < widest {
			claimed[at], claims[at] = append(claimed[at], paths...), claims[at]+1
		}
		wave[node] = at
		sizes[at]++
		if cause != "" {
			waits[cause]++
		}
	}
	w := Width{Lanes: max(1, slices.Max(sizes))}
	if w.Lanes < g.widthByDependencies() {
		w.Path = slices.MaxFunc(slices.Sorted(maps.Keys(waits)), func(a, b string) int { return waits[a] - waits[b] })
	}
	return w
}

func (g *Graph) widthByDependencies() int {
	depth := g.depths()
	waves := make([]int, len(g.items)+1)
	for _, node := range g.order {
		waves[depth[node]] += g.work(node)
	}
	return slices.Max(waves)
}

// depths returns the length of the longest chain of open items that ends at each node.
func (g *Graph) depths() []int {
	depth := make([]int, len(g.needs))
	for _, node := range g.order {
		for _, need := range g.pending(node) {
			depth[node] = max(depth[node], depth[need])
		}
		depth[node] += g.work(node)
	}
	return depth
}

func (g *Graph) isItem(node int) bool { return node < len(g.items) }

// work is 1 for an open item, and 0 for any other node.
func (g *Graph) work(node int) int {
	if g.isItem(node) && g.items[node].State == Open {
		return 1
	}
	return 0
}

// pending returns what a node still waits for. A settled item waits for nothing.
func (g *Graph) pending(node int) []int {
	if g.isItem(node) && g.items[node].State.Settled() {
		return nil
	}
	return g.needs[node]
}

// compare orders nodes that are ready at the same time.
func (g *Graph) compare(a, b int) int {
	rank := func(node int) (class, priority int) {
		switch {
		case !g.isItem(node) || g.items[node].State.Settled():
			return 0, 0
		case g.items[node].State == Open:
			return 1, g.items[node].Priority
		}
		return 2, 0
	}
	classA, priorityA := rank(a)
	classB, priorityB := rank(b)
	return cmp.Or(cmp.Compare(classA, classB), cmp.Compare(priorityA, priorityB), cmp.Compare(a, b))
}
