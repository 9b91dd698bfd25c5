// Package jsonplan reads and edits what all JSON plans share: a list of items in
// the vocabulary of whichever tool wrote it, and a runtime contract.
package jsonplan

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"ralph/internal/format/jsonedit"
	"ralph/internal/plan"
	"ralph/internal/text"
)

// The keys of the top-level object that are not prose, as fold leaves them.
const contractKey = "runtimecontract"

var (
	nameKeys     = []string{"title", "name", "project", "projectname", "feature"}
	branchKeys   = []string{"branchname", "branch"}
	metadataKeys = []string{"$schema", "version", "schemaversion"}
)

// A file is a parsed plan whose items have been found.
type file struct {
	data    []byte
	doc     *jsonedit.Doc
	root    jsonedit.Node // of the plan
	keys    glossary
	list    list
	ignored []list // other lists that look like work
}

func (d Dialect) open(data []byte) (*file, error) {
	parse := jsonedit.Parse
	if d.syntax != nil {
		parse = d.syntax
	}
	doc, err := parse(data)
	if err != nil {
		return nil, err
	}
	f := &file{data: data, doc: doc, root: doc.Root(), keys: glossary{}}
	for key, role := range d.keys {
		f.keys[key] = meaning{role, len(spellings[role])}
	}
	if d.tag != "" && f.root.Get("tasks").Kind() != jsonedit.Array { // a file from before tags has none
		if f.root = f.root.Get(d.tag); !f.root.Exists() {
			return nil, &jsonedit.SyntaxError{Line: 1, Cause: fmt.Sprintf("the file has no tag %q: choose one with `task-master tags use TAG`", d.tag)}
		}
	}
	f.findItems()
	if d.foreign != nil {
		f.list.entries = slices.DeleteFunc(f.list.entries, func(e entry) bool { return d.foreign(e.node) })
	}
	return f, nil
}

// Read fills in the parts of p that all JSON formats share. The caller adds its own, and calls Finish.
// It reports whether any item has an id.
func Read(p *plan.Plan, data []byte) (hasIDs bool) {
	Dialect{}.readFile(p, data)
	return anyID(p)
}

func anyID(p *plan.Plan) bool {
	return slices.ContainsFunc(p.Items, func(item plan.Item) bool { return item.ID != "" })
}

// readFile fills in p, and returns the parsed file, or nil if it cannot be parsed.
func (d Dialect) readFile(p *plan.Plan, data []byte) *file {
	if p.Oversized(int64(len(data))) {
		return nil
	}
	f, err := d.open(data)
	if syntax, ok := errors.AsType[*jsonedit.SyntaxError](err); ok {
		p.Errorf(syntax.Line, "%s", syntax.Cause)
		return nil
	}
	f.readRoot(p)
	f.readItems(p)
	lintItems(p)
	if p.Err() == nil && d.read != nil {
		d.read(f, p)
	}
	if p.Err() == nil {
		f.account(p)
	}
	return f
}

// readRoot reads all that lies outside the list of items.
func (f *file) readRoot(p *plan.Plan) {
	root := f.root
	if !f.list.node.Exists() {
		p.Errorf(root.Line(), `the file holds no list of items: put them under "items", "tasks" or "user_stories"`)
	}
	var objective []byte
	var frame uint64
	for key, value := range root.Members() {
		switch name := fold(key); {
		case value == f.list.node:
			continue
		case name == contractKey:
			readContract(p, value)
			frame += f.digest(seed, value, exact)
			continue
		case slices.Contains(branchKeys, name):
			if p.Branch == "" {
				p.Branch = oneLine(value.Text())
			}
		case warnRetired(p, key, value), slices.Contains(metadataKeys, name):
		default:
			if p.Title == "" && slices.Contains(nameKeys, name) {
				p.Title = oneLine(value.Text())
			}
			objective = f.render(objective, key, value)
		}
		if !f.keys.of(key).volatile() {
			frame += f.digest(mix(seed, key), value, withoutCounters)
		}
	}
	p.Objective, p.Frame = string(bytes.TrimSpace(objective)), hexDigest(frame)
}

// IsJSON reports whether a file sets out to be JSON, even if it then fails to.
func IsJSON(data []byte) bool {
	file, _ := text.Decode(data) // a bad byte further on is for Read to report
	start := bytes.TrimSpace(file.Text)
	if rest, isArray := bytes.CutPrefix(start, []byte("[")); isArray {
		start = bytes.TrimSpace(rest) // Markdown may start with a link or a box
	}
	return len(start) > 0 && (start[0] == '{' || start[0] == '/') || string(start) == "]"
}

// A Shape is what tells one JSON format from another.
type Shape struct {
	List       string // the key of the items; "" for a bare array or a broken file
	Contract   bool   // it has a runtime_contract, or items with regression_notes
	Acceptance bool   // its items have acceptance criteria
}

// ShapeOf returns the shape of a file, as far as it can be told.
func ShapeOf(data []byte) Shape {
	file, _ := text.Decode(data)
	hasKey := func(prefix string) bool { return bytes.Contains(file.Text, []byte(`"`+prefix)) }
	shape := Shape{
		Contract:   hasKey(`runtime_contract"`) || hasKey(`regression_notes"`),
		Acceptance: hasKey(`acceptance_criteria"`) || hasKey(`acceptanceCriteria"`),
	}
	if f, err := (Dialect{}).open(data); err == nil {
		shape.List = fold(f.list.key)
	}
	return shape
}

// Existing returns name if the workdir has such a file, else "".
func Existing(workdir fs.FS, name string) string {
	if workdir != nil {
		if info, err := fs.Stat(workdir, name); err == nil && !info.IsDir() {
			return name
		}
	}
	return ""
}
