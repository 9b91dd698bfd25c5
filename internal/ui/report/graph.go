package report

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/charmbracelet/x/ansi"
)

// The drawing's measures, in pixels.
const (
	nodeWidth, nodeHeight = 216, 44
	columnGap, rowGap     = 56, 12
	nodeLetters           = 30
)

// The largest graph that is still readable.
const maxNodes, maxEdges = 60, 400

// A graph shows the items that have dependencies or dependants. An item's column is the length of the longest chain
// before it.
type graph struct {
	Nodes         []*node
	Edges         []string // SVG paths
	Width, Height int
	LeftOut       int
}

type node struct {
	Row          *row
	Label, Title string
	X, Y         int

	needs  []*node
	column int
	placed bool
}

func newGraph(rows []*row) graph {
	linked := map[string]bool{}
	for _, r := range rows {
		for _, id := range r.Item.DependsOn {
			linked[id], linked[r.Item.ID] = true, true
		}
	}
	rows = slices.DeleteFunc(slices.Clone(rows), func(r *row) bool { return !linked[r.Item.ID] })
	g := graph{LeftOut: len(rows)}
	if len(rows) > maxNodes {
		rows = slices.DeleteFunc(rows, func(r *row) bool { return r.Item.State.Settled() })
		rows = rows[:min(len(rows), maxNodes)]
	}
	g.LeftOut -= len(rows)

	byID := map[string]*node{}
	for _, r := range rows {
		n := &node{Row: r, Label: ansi.Truncate(r.Label, nodeLetters/2, "…"), Title: ansi.Truncate(r.Title, nodeLetters, "…")}
		g.Nodes, byID[r.Item.ID] = append(g.Nodes, n), n
	}
	for _, n := range g.Nodes {
		for _, id := range n.Row.Item.DependsOn {
			if need := byID[id]; need != nil {
				n.needs = append(n.needs, need)
			}
		}
	}
	g.layOut()
	return g
}

// place computes and returns a node's column. It tolerates cycles, which settled items may form.
func (n *node) place() int {
	if !n.placed {
		n.placed = true
		for _, need := range n.needs {
			n.column = max(n.column, need.place()+1)
		}
	}
	return n.column
}

// level is the height at which a node's edges are shortest.
func (n *node) level() int {
	sum := 0
	for _, need := range n.needs {
		sum += need.Y
	}
	return sum / max(len(n.needs), 1)
}

func (g *graph) layOut() {
	var columns [][]*node
	for _, n := range g.Nodes {
		for n.place() >= len(columns) {
			columns = append(columns, nil)
		}
	}
	for _, n := range g.Nodes {
		columns[n.column] = append(columns[n.column], n)
	}
	for i, column := range columns {
		slices.SortStableFunc(column, func(a, b *node) int { return cmp.Compare(a.level(), b.level()) })
		for j, n := range column {
			n.X, n.Y = 1+i*(nodeWidth+columnGap), 1+j*(nodeHeight+rowGap) // 1 is room for the outline
			g.Width, g.Height = n.X+nodeWidth+1, max(g.Height, n.Y+nodeHeight+rowGap)
		}
	}
	for _, n := range g.Nodes {
		for _, need := range n.needs[:min(len(n.needs), maxEdges-len(g.Edges))] {
			g.Edges = append(g.Edges, edge(need, n))
		}
	}
}

// edge returns the SVG path between two nodes. It bends in the gaps between columns, and crosses other columns between
// two rows, so that it touches no node.
func edge(from, to *node) string {
	bend := func(x, y1, y2 int) string {
		return fmt.Sprintf("C%d %d %d %d %d %d", x+columnGap/2, y1, x+columnGap/2, y2, x+columnGap, y2)
	}
	x, y := from.X+nodeWidth, from.Y+nodeHeight/2
	path := fmt.Sprintf("M%d %d", x, y)
	if to.column > from.column+1 {
		gutter := from.Y + nodeHeight + rowGap/2
		path += bend(x, y, gutter) + fmt.Sprint("H", to.X-columnGap)
		x, y = to.X-columnGap, gutter
	}
	return path + bend(x, y, to.Y+nodeHeight/2)
}
