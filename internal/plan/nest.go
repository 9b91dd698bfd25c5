package plan

import "slices"

// DropUnknownDependencies is for a tracker's items, before Finish. There, a
// dependency on what has been deleted or archived holds nothing up.
func (p *Plan) DropUnknownDependencies() {
	index := p.index()
	for i := range p.Items {
		item := &p.Items[i]
		item.DependsOn = slices.DeleteFunc(item.DependsOn, func(id string) bool {
			_, found := index[id]
			if !found && item.State == Open {
				p.Warnf(item.Line, "item %s depends on %q, which is not in the plan, so it does not wait for it", item.ID, id)
			}
			return !found
		})
	}
}

// Nest adds, before Finish, the order that parents imply: a child waits for what
// its parent waits for, and the parent for its children. parents has ids for each
// item. Where that would close a cycle, the dependencies as written win.
func (p *Plan) Nest(parents [][]string) {
	index := p.index()
	written := p.explicitNeeds(index)
	needs := slices.Clone(written)
	var reaches func(from, to int, seen map[int]bool) bool
	reaches = func(from, to int, seen map[int]bool) bool {
		seen[from] = true
		return from == to || slices.ContainsFunc(needs[from], func(next int) bool { return !seen[next] && reaches(next, to, seen) })
	}
	wait := func(i, need int) {
		if !p.Items[i].State.Settled() && !reaches(need, i, map[int]bool{}) {
			needs[i] = append(needs[i], need)
			p.Items[i].DependsOn = append(p.Items[i].DependsOn, p.Items[need].ID)
		}
	}
	for child, ids := range parents {
		for _, id := range ids {
			if parent, ok := index[id]; ok {
				wait(parent, child)
				for _, need := range written[parent] {
					if !slices.Contains(parents[need], id) { // that one is a sibling
						wait(child, need)
					}
				}
			}
		}
	}
}
