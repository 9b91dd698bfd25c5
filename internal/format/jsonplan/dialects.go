package jsonplan

import (
	"cmp"
	"io/fs"
	"strconv"

	"ralph/internal/format/jsonedit"
	"ralph/internal/plan"
)

// A Dialect is the plan.Format of another tool's list of records. Nothing is
// written to its files but what that tool writes when an item is done.
type Dialect struct {
	Name    string
	syntax  func([]byte) (*jsonedit.Doc, error) // JSON if nil
	tag     string                              // the member that holds the plan, if the file has several
	keys    map[string]role                     // besides the usual ones
	words   vocabulary                          // the tool's own, whatever the file has used so far
	ordered bool
	foreign func(jsonedit.Node) bool                    // tells an entry that is no item
	context []string                                    // globs of documents, from the plan's folder
	read    func(*file, *plan.Plan)                     // what else there is to read
	blank   string                                      // an item as the tool writes it, for a list that has none
	compose func(*file, plan.AddItem) []jsonedit.Member // a new item, if it is not modelled on the last
	follow  func(*file, map[int]plan.State)             // what else changes with these items' states
}

// The dialects. TaskMaster returns another.
var (
	Beads = Dialect{
		Name: "beads", syntax: jsonedit.ParseLines, words: vocabulary{statusKey: "status", open: "open", done: "closed"},
		keys:    map[string]role{"dependencies": remark, "close_reason": remark, "content_hash": stamp},
		foreign: isNoIssue, read: readBeads, follow: followBeads, compose: newIssue,
	}
	Cursor = Dialect{
		Name: "cursor", syntax: jsonedit.ParseFrontmatter, words: vocabulary{statusKey: "status", open: "pending", done: "completed"},
		keys: map[string]role{"content": title}, ordered: true, read: readBody,
		blank: `{"id": "slug", "content": "-", "status": ""}`,
	}
	YAML = Dialect{
		Name: "yaml", syntax: jsonedit.ParseYAML, words: vocabulary{lastResort: "completed"}, ordered: true, read: readYAML,
		blank: `{"title": "-", "completed": false}`,
	}
	Lines = Dialect{Name: "jsonl", syntax: jsonedit.ParseLines}
)

// Parse implements plan.Format.
func (d Dialect) Parse(name string, data []byte, workdir fs.FS) *plan.Plan {
	p := &plan.Plan{Format: d.Name, Path: name, Policy: plan.Policy{Ordered: d.ordered}}
	d.readFile(p, data)
	p.AddContext(workdir, d.context...)
	p.FindPrompt(workdir)
	p.Finish()
	return p
}

// Apply implements plan.Format.
func (d Dialect) Apply(data []byte, edits ...plan.Edit) ([]byte, error) {
	return d.apply(data, Adds{}, edits)
}

// readYAML lets an item with no id be named by its title, and neighbours of one
// parallel_group run side by side. A group that follows another starts with one
// item alone, so that the two stay apart.
func readYAML(f *file, p *plan.Plan) {
	if v := f.vocabulary(vocabulary{}); f.root.Kind() == jsonedit.Array && v.flagKey+v.statusKey == "" { // as in a playbook
		p.Errorf(f.root.Line(), "nothing says that this list is a plan: if it is one, put it under `tasks:`")
		p.Items = nil
		return
	}
	byTitle := map[string]string{}
	for i, item := range p.Items {
		if item.ID == "" {
			byTitle[item.Title] = strconv.Itoa(i + 1)
		}
	}
	previous := ""
	for i, e := range f.list.entries {
		for j, need := range p.Items[i].DependsOn {
			p.Items[i].DependsOn[j] = cmp.Or(byTitle[need], need)
		}
		group := e.node.Get("parallel_group").Text()
		if group == "0" {
			group = ""
		}
		p.Items[i].Parallel, previous = group != "" && (previous == "" || previous == group), group
	}
}
