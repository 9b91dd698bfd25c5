package gatepool

import (
	"slices"
	"sync"

	"github.com/hashicorp/golang-lru/v2/simplelru"

	"ralph/internal/gate"
	"ralph/internal/git"
	"ralph/internal/plan"
)

// cachedTrees bounds the cache. A run takes two: its tree with and without the plan files.
const cachedTrees = 256

// A key names a tree: exactly, or else without its plan files.
type key struct {
	tree  git.ID
	exact bool
}

// An entry is what one command said of one tree. Either result may be nil.
type entry struct {
	last, believed *gate.Result
	failures       int // in a row
}

// cache holds the results of the most recently used trees, by command.
type cache struct {
	mu     sync.Mutex
	trees  *simplelru.LRU[key, map[string]entry]
	flaky  *simplelru.LRU[string, bool] // the commands that add has reported
	swayed *simplelru.LRU[string, run]  // prefetched runs that are still to be repeated alone, by job.question
}

func newCache() *cache {
	return &cache{trees: newLRU[key, map[string]entry](cachedTrees), flaky: newLRU[string, bool](cachedTrees), swayed: newLRU[string, run](cachedTrees)}
}

func newLRU[K comparable, V any](size int) *simplelru.LRU[K, V] {
	c, _ := simplelru.NewLRU[K, V](size, nil) // fails only for a size under 1
	return c
}

// recall returns a believed result for each gate, if all have one that accept takes.
func (c *cache) recall(k key, gates []plan.Gate, accept func(gate.Result) bool) (results []gate.Result, ok bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	entries, _ := c.trees.Get(k)
	for _, g := range gates {
		known := entries[g.Command].believed
		if known == nil || !accept(*known) {
			return nil, false
		}
		result := *known
		result.Gate = g // the same command may go by another name
		results = append(results, result)
	}
	return results, true
}

// verdict returns what Pool.Run would, if each result up to a failure that is not tolerated is known.
// With failures, one is known once it has come twice, from a gate that was never flaky.
func (c *cache) verdict(j job, failures bool) (results []gate.Result, ok bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	entries, _ := c.trees.Get(j.key())
	for _, g := range j.Gates {
		e := entries[g.Command]
		if e.believed == nil || failed(*e.believed) && (!failures || e.failures < 2 || c.flaky.Contains(g.Command)) {
			return nil, false
		}
		result := *e.believed
		result.Gate = g
		if results = append(results, result); failed(result) && !slices.Contains(j.Tolerate, g.Command) {
			break
		}
	}
	return results, true
}

func (c *cache) forgetFailures() {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, entries := range c.trees.Values() {
		for command, e := range entries {
			e.failures = 0
			entries[command] = e
		}
	}
}

func (c *cache) last(k key, command string) (gate.Result, bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if entries, _ := c.trees.Get(k); entries[command].last != nil {
		return *entries[command].last, true
	}
	return gate.Result{}, false
}

// add stores a result of j. It reports, once for each command, that a believed
// result turned from red to green or back.
func (c *cache) add(j job, r gate.Result, believed bool) (flaky bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	command := r.Gate.Command
	for _, k := range []key{{tree: j.Tree, exact: true}, {tree: j.code}} {
		entries := c.entries(k)
		e := entries[command]
		if e.last = &r; believed && (k.exact || green(r) || !j.anticipated) {
			flaky = flaky || k == j.key() && e.believed != nil && opposite(*e.believed, r)
			e.believed = &r
		}
		if green(r) || !ran(r) {
			e.failures = 0
		} else if believed || r.Status == gate.Red {
			e.failures++
		}
		entries[command] = e
	}
	if !flaky || c.flaky.Contains(command) {
		return false
	}
	c.flaky.Add(command, true)
	return true
}

func (c *cache) addSwayed(j job, r run) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.swayed.Add(j.question(), r)
}

func (c *cache) takeSwayed(j job) (run, bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	defer c.swayed.Remove(j.question())
	return c.swayed.Peek(j.question())
}

// entries returns the results of a tree, to add to. The caller holds c.mu.
func (c *cache) entries(k key) map[string]entry {
	entries, ok := c.trees.Get(k)
	if !ok {
		entries = map[string]entry{}
		c.trees.Add(k, entries)
	}
	return entries
}

func opposite(a, b gate.Result) bool {
	return green(a) && b.Status == gate.Red || green(b) && a.Status == gate.Red
}
