package plan

import (
	"crypto/sha256"
	"encoding/hex"
	"io/fs"
	"path"
	"slices"
	"strconv"
	"strings"
)

// Finish is the last step of every Parse. It gives each item a unique ID and
// Key, and records what keeps a plan of any format from running. Afterwards
// every entry of DependsOn names an item.
func (p *Plan) Finish() {
	switch n := len(p.Items); {
	case n > MaxItems:
		p.Errorf(p.Items[MaxItems].Line, "the plan has %d items, and the limit is %d: split it", n, MaxItems)
		p.Items = nil
	case n == 0 && p.Err() == nil:
		p.Errorf(0, "the plan has no items: add one, or name another plan")
	}
	written := make(map[string]int, len(p.Items))
	for i := range p.Items {
		written[p.Items[i].ID]++
	}
	p.nameItems(written)
	index := p.dependencyIndex()
	for i := range p.Items {
		p.resolveDependencies(&p.Items[i], index, written)
		p.checkPaths(&p.Items[i])
	}
	p.checkCycles(index)
}

// AddContext points the agents at the documents that match globs, which start from the plan's folder.
func (p *Plan) AddContext(workdir fs.FS, globs ...string) {
	if workdir == nil {
		return
	}
	for _, glob := range globs {
		names, _ := fs.Glob(workdir, path.Join(Literal(path.Dir(p.Path)), glob)) // only a bad pattern is an error
		for _, name := range names {
			if name != p.Path && !slices.Contains(p.Files.Context, name) {
				p.Files.Context = append(p.Files.Context, name)
			}
		}
	}
}

// Literal returns the glob that matches only name.
func Literal(name string) string {
	return strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`).Replace(name)
}

// Oversized reports whether a file of this size is refused, and records why.
func (p *Plan) Oversized(size int64) bool {
	if size > MaxBytes {
		p.Errorf(0, "the plan is larger than %d MiB: split it", MaxBytes>>20)
	}
	return size > MaxBytes
}

// nameItems sets ID and Key. written counts the uses of each id: an item whose id is missing or
// not unique gets its position as ID, and a digest of its title as Key.
func (p *Plan) nameItems(written map[string]int) {
	copies := map[string]int{}
	unique := func(name string) string {
		for {
			copies[name]++
			candidate := name
			if n := copies[name]; n > 1 {
				candidate += "-" + strconv.Itoa(n)
			}
			if written[candidate] == 0 {
				return candidate
			}
		}
	}
	for i := range p.Items {
		item := &p.Items[i]
		if item.ID != "" && written[item.ID] == 1 {
			item.Key = item.ID
			continue
		}
		sum := sha256.Sum256([]byte(item.Title))
		item.ID, item.Key = unique(strconv.Itoa(i+1)), unique(hex.EncodeToString(sum[:6]))
	}
}

// dependencyIndex returns index, or nil if no item has a dependency to look up.
func (p *Plan) dependencyIndex() map[string]int {
	if !slices.ContainsFunc(p.Items, func(it Item) bool { return len(it.DependsOn) > 0 }) {
		return nil
	}
	return p.index()
}

// index maps each ID to its item's place.
func (p *Plan) index() map[string]int {
	index := make(map[string]int, len(p.Items))
	for i := range p.Items {
		index[p.Items[i].ID] = i
	}
	return index
}

// resolveDependencies drops the item's dependencies that are repeated, or name no single item.
// The latter is an error for an open item, and a warning for a blocked one.
func (p *Plan) resolveDependencies(item *Item, index, written map[string]int) {
	if len(item.DependsOn) == 0 {
		return
	}
	report := p.Warnf
	if item.State == Open {
		report = p.Errorf
	}
	seen := map[string]bool{}
	item.DependsOn = slices.DeleteFunc(item.DependsOn, func(id string) bool {
		if seen[id] {
			return true
		}
		seen[id] = true
		_, found := index[id]
		switch {
		case found || item.State.Settled():
		case written[id] > 1:
			report(item.Line, "item %s depends on %q, an id that %d items have: give each its own", item.ID, id, written[id])
		default:
			report(item.Line, "item %s depends on %q, which names no item: correct the id or remove it", item.ID, id)
		}
		return !found
	})
}

func (p *Plan) checkPaths(item *Item) {
	for _, path := range item.AllowedPaths {
		if Escapes(path) {
			p.Errorf(item.Line, "item %s allows the path %q, which is not inside the project: name a file, or a folder such as \"src/\"", item.ID, path)
		}
	}
}

// Escapes reports whether a path from a plan is empty, absolute or has a ".."
// element, by the rules of any system that the plan may have been written on.
func Escapes(path string) bool {
	path = strings.ReplaceAll(path, `\`, "/")
	root, _, _ := strings.Cut(path, "/")
	isDrive := len(root) == 2 && root[1] == ':'
	return root == "" || root == "~" || isDrive || strings.Contains("/"+path+"/", "/../")
}

// checkCycles reports the first cycle, item by item.
func (p *Plan) checkCycles(index map[string]int) {
	needs := p.explicitNeeds(index)
	sorted := make([]bool, len(needs))
	for _, i := range sortNodes(needs, inFileOrder) {
		sorted[i] = true
	}
	at := slices.Index(sorted, false)
	if at < 0 {
		return
	}
	// Each unsorted item needs another unsorted one, so following those needs ends in a cycle.
	var walk []string
	step := map[int]int{}
	for step[at] == 0 {
		walk = append(walk, p.Items[at].ID)
		step[at] = len(walk)
		at = needs[at][slices.IndexFunc(needs[at], func(i int) bool { return !sorted[i] })]
	}
	cycle := walk[step[at]-1:]
	const shown = 12
	if len(cycle) > shown {
		cycle = append(cycle[:shown], "…")
	}
	p.Errorf(p.Items[at].Line, "dependency cycle %s -> %s: remove one of these dependencies", strings.Join(cycle, " -> "), p.Items[at].ID)
}
