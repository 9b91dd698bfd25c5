package plan

import (
	"container/heap"
	"slices"
)

func inFileOrder(a, b int) int { return a - b }

// sortNodes returns the nodes, each after those that it needs, and otherwise as
// compare has them. A node on a cycle, or behind one, is left out.
func sortNodes(needs [][]int, compare func(a, b int) int) []int {
	waiting := make([]int, len(needs))
	dependants := make([][]int, len(needs))
	var free []int // the nodes that need nothing
	for node := range needs {
		waiting[node] = len(needs[node])
		for _, need := range needs[node] {
			dependants[need] = append(dependants[need], node)
		}
		if waiting[node] == 0 {
			free = append(free, node)
		}
	}
	// Those are mostly in order already, which sorting notices and a heap would not.
	slices.SortFunc(free, compare)
	ready := &nodeHeap{compare: compare}
	order := make([]int, 0, len(needs))
	for len(free)+ready.Len() > 0 {
		var node int
		if ready.Len() == 0 || len(free) > 0 && compare(free[0], ready.nodes[0]) < 0 {
			node, free = free[0], free[1:]
		} else {
			node = ready.nodes[0]
			heap.Pop(ready)
		}
		order = append(order, node)
		for _, next := range dependants[node] {
			if waiting[next]--; waiting[next] == 0 {
				heap.Push(ready, next)
			}
		}
	}
	return order
}

type nodeHeap struct {
	nodes   []int
	compare func(a, b int) int
}

func (h *nodeHeap) Len() int           { return len(h.nodes) }
func (h *nodeHeap) Less(i, j int) bool { return h.compare(h.nodes[i], h.nodes[j]) < 0 }
func (h *nodeHeap) Swap(i, j int)      { h.nodes[i], h.nodes[j] = h.nodes[j], h.nodes[i] }
func (h *nodeHeap) Push(node any)      { h.nodes = append(h.nodes, node.(int)) }

// Pop returns nothing: sortNodes reads the least node before it pops.
func (h *nodeHeap) Pop() any {
	h.nodes = h.nodes[:len(h.nodes)-1]
	return nil
}
