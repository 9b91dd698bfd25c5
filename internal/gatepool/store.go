package gatepool

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/google/renameio/v2"

	"ralph/internal/gate"
	"ralph/internal/git"
)

// storedTrees is how many trees Options.Store keeps.
const storedTrees = 8

// A record is one line of Options.Store. The most recently used tree comes last.
type record struct {
	Code    git.ID        `json:"code"`
	Setup   string        `json:"setup,omitempty"`
	Timeout time.Duration `json:"timeout,omitempty"`
	Results []gate.Result `json:"results"`
}

// load does without a file that is missing or torn: that only costs a run of the gates.
func (p *Pool) load() {
	data, _ := os.ReadFile(p.opts.Store)
	for line := range bytes.Lines(data) {
		var rec record
		if json.Unmarshal(line, &rec) != nil || rec.Setup != p.opts.Setup {
			continue
		}
		entries := p.cache.entries(key{tree: rec.Code})
		for _, r := range rec.Results {
			if r.Status != gate.TimedOut || rec.Timeout == p.opts.Timeout {
				entries[r.Gate.Command] = entry{last: &r, believed: &r}
			}
		}
	}
}

func (p *Pool) save() error {
	if p.opts.Store == "" {
		return nil
	}
	p.saving.Lock() // so that an older state never replaces a newer one
	defer p.saving.Unlock()
	var data bytes.Buffer
	for _, rec := range p.cache.latest(storedTrees) {
		rec.Setup, rec.Timeout = p.opts.Setup, p.opts.Timeout
		if err := json.NewEncoder(&data).Encode(rec); err != nil {
			return fmt.Errorf("encode the gates' results: %w", err)
		}
	}
	if err := renameio.WriteFile(p.opts.Store, data.Bytes(), 0o600); err != nil {
		return fmt.Errorf("save the gates' results: %w", err)
	}
	return nil
}

// latest returns the believed results of the n most recently used trees, oldest first.
func (c *cache) latest(n int) []record {
	c.mu.Lock()
	defer c.mu.Unlock()
	keys := slices.DeleteFunc(c.trees.Keys(), func(k key) bool { return k.exact })
	var records []record
	for _, k := range keys[max(0, len(keys)-n):] {
		rec := record{Code: k.tree}
		entries, _ := c.trees.Peek(k)
		for _, e := range entries {
			if e.believed != nil {
				rec.Results = append(rec.Results, *e.believed)
			}
		}
		records = append(records, rec)
	}
	return records
}
