package planner

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/tailscale/hujson"

	"ralph/internal/config"
	"ralph/internal/format/jsonedit"
	"ralph/internal/notes"
	"ralph/internal/plan"
	"ralph/internal/prompt"
	"ralph/internal/text"
)

// A contract is a bundle's runtime_contract.
type contract struct {
	Gates           []plan.Gate `json:"verification_gates,omitzero"` // empty says that there are none; nil leaves them to the run
	DetectGates     bool        `json:"detect_gates,omitempty"`
	OneItem         bool        `json:"require_one_item_per_iteration"`
	Commit          bool        `json:"require_commit"`
	Progress        bool        `json:"require_progress_append"`
	NeverPush       bool        `json:"never_push_without_owner_ok"`
	Branch          string      `json:"branch"`
	Protected       []string    `json:"protected_paths"`
	SourceDocs      []string    `json:"source_docs"`
	CleanSourceDocs bool        `json:"require_clean_source_docs,omitempty"`
}

const idleLoop = "---\nrunning: false\niteration: 0\nstop_reason: null\n---\n"

// complete turns the agent's files into a whole bundle: it sets the contract, and adds
// prompt.md if there is none, progress.md and loop.md. written is items.json as the agent left it.
func (s *session) complete(ctx context.Context, files map[string][]byte, written *plan.Plan) (*draft, error) {
	c, err := s.contract(ctx, written)
	if err != nil {
		return nil, err
	}
	items, err := fillIn(files[ItemsFile], c)
	if err != nil {
		return nil, fmt.Errorf("complete %s: %w", ItemsFile, err)
	}
	if blank(files[promptFile]) {
		standard, err := s.prompts.Render("bundle", prompt.Brief{Audit: written.Policy.Audit})
		if err != nil {
			return nil, err
		}
		files[promptFile] = []byte(standard)
	}
	files[ItemsFile], files[loopFile] = items, []byte(idleLoop)
	files[progressFile] = fmt.Appendf(nil, "## %s - plan created\nGoal: %s\n", time.Now().UTC().Format(time.RFC3339), text.OneLine(s.Goal, 300))
	if copies := s.sourceCopies(ctx); len(copies) > 0 {
		files[progressFile] = fmt.Appendf(files[progressFile], "Planned from: %s\n", strings.Join(slices.Sorted(maps.Keys(copies)), ", "))
	}
	tree, err := s.Write(ctx, s.base, files)
	if err != nil {
		return nil, err
	}
	workdir, err := fs.Sub(s.Repo.FS(ctx, tree), s.InRoot("."))
	if err != nil {
		return nil, err
	}
	d := &draft{tree, parse(items, workdir), notes.Read(text.Lossy(files[planFile])).Assumed}
	if s.unbuilt && len(written.Gates) > 0 && len(d.plan.Gates) == 0 {
		d.plan.Warnf(0, "the planner's gates are left out, as there is no project to try them on: the run detects gates as it appears")
	}
	return d, d.plan.Err()
}

// contract returns the runtime_contract for the plan that the agent wrote. Of the agent's
// own contract it keeps the gates, the protected paths, and whether the plan is an audit.
func (s *session) contract(ctx context.Context, written *plan.Plan) (contract, error) {
	c := contract{OneItem: true, Commit: !written.Policy.Audit, Progress: true, NeverPush: true, Branch: s.branch, SourceDocs: []string{}}
	if gates := s.gatesFor(written.Gates); len(gates) > 0 || s.Settings.NoGates {
		c.Gates = append([]plan.Gate{}, gates...)
		for i := range c.Gates {
			c.Gates[i].From = "" // a plan has no such key
		}
	} else {
		c.DetectGates = s.bare
	}
	if s.ProtectSources {
		for _, source := range s.Sources {
			c.SourceDocs, c.CleanSourceDocs = append(c.SourceDocs, source.Path), true
		}
	}
	// The parser counts source docs among the protected paths.
	own := slices.DeleteFunc(slices.Clone(written.Protected), func(path string) bool { return slices.Contains(written.Files.Context, path) })
	scripts, err := s.gateScripts(ctx, c.Gates, written.Items)
	c.Protected = slices.Concat([]string{config.File, planFile, promptFile}, own, scripts)
	slices.Sort(c.Protected)
	c.Protected = slices.Compact(c.Protected)
	return c, err
}

// itemDefaults are the members that every item has, as JSON.
var itemDefaults = [][2]string{{"category", `"functional"`}, {"passes", "false"}, {"blocked", "false"}, {"regression_notes", `""`}}

// fillIn sets the contract in items.json, and adds the members that were left out.
// All other bytes stay, except those that a strict reader of JSON would refuse.
func fillIn(items []byte, c contract) ([]byte, error) {
	doc, err := jsonedit.Parse(items)
	if err != nil {
		return nil, err
	}
	var literal bytes.Buffer
	encoder := json.NewEncoder(&literal)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("  ", "  ")
	if err := encoder.Encode(c); err != nil {
		return nil, err
	}
	root, rendered := doc.Root(), string(bytes.TrimSpace(literal.Bytes()))
	if !member(root, "version").Exists() {
		root.Add("version", "1")
	}
	if old := member(root, "runtime_contract"); old.Exists() {
		old.Replace(rendered)
	} else {
		root.Add("runtime_contract", rendered)
	}
	for item := range member(root, "items").Elements() {
		for _, d := range itemDefaults {
			if !member(item, d[0]).Exists() {
				item.Add(d[0], d[1])
			}
		}
	}
	if items, err = doc.Bytes(); err != nil {
		return nil, err
	}
	file, err := text.Decode(items)
	if err != nil {
		return nil, err
	}
	return hujson.Standardize(append(bytes.TrimSpace(file.Text), file.Newline()...))
}

// member returns an object's value for key. Of a doubled key the last counts.
func member(object jsonedit.Node, key string) (found jsonedit.Node) {
	for name, value := range object.Members() {
		if name == key {
			found = value
		}
	}
	return found
}

func hasItemsArray(data []byte) bool {
	doc, err := jsonedit.Parse(data)
	return err == nil && member(doc.Root(), "items").Kind() == jsonedit.Array
}
