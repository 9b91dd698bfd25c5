package jsonplan

import (
	"bytes"
	"math"
	"path"
	"slices"
	"strconv"
	"strings"

	"ralph/internal/format/jsonedit"
	"ralph/internal/plan"
	"ralph/internal/text"
)

// A member is a key of an item, and its value.
type member struct {
	jsonedit.Node
	key  string
	rank int
}

// fields are an item's members by role.
type fields struct {
	by    [roles]member // the preferred spelling that says something
	flags []member      // all done flags, weak or not
	deps  []member
}

// read overwrites fs with the members of an item.
func (fs *fields) read(keys glossary, item jsonedit.Node) {
	*fs = fields{flags: fs.flags[:0], deps: fs.deps[:0]}
	for key, value := range item.Members() {
		m := keys.of(key)
		next, held := member{value, key, m.rank}, &fs.by[m.role]
		switch {
		case m.role == dependsOn:
			fs.deps = append(fs.deps, next)
		case m.role == flag, m.role == weakFlag && value.IsBool():
			// Of a doubled key the last counts, as in every other reader.
			fs.flags = append(slices.DeleteFunc(fs.flags, func(f member) bool { return f.key == key }), next)
		case m.role == title && value.Text() == "", m.role == criteria && isEmpty(value):
			continue
		}
		if !held.Exists() || m.rank <= held.rank {
			*held = next
		}
	}
}

func (f *file) readItems(p *plan.Plan) {
	p.Items = make([]plan.Item, 0, len(f.list.entries))
	priorities := make([]float64, 0, len(f.list.entries))
	var fs fields
	var body []byte
	for _, e := range f.list.entries {
		if e.node.Kind() != jsonedit.Object {
			p.Errorf(e.node.Line(), `an item must be an object: write it as {"title": "…", "passes": false}`)
			return
		}
		fs.read(f.keys, e.node)
		item := f.readItem(p, e, &fs)
		body = f.renderItem(body[:0], e, &fs, item.Title)
		item.Body = string(bytes.TrimSpace(body))
		p.Items = append(p.Items, item)
		priorities = append(priorities, readPriority(p, fs.by[priority].Node))
	}
	levels := slices.Compact(slices.Sorted(slices.Values(priorities)))
	for i, value := range priorities {
		p.Items[i].Priority, _ = slices.BinarySearch(levels, value)
	}
}

func (f *file) readItem(p *plan.Plan, e entry, fs *fields) plan.Item {
	item := plan.Item{
		Line:         e.node.Line(),
		ID:           idText(fs.by[id].Node),
		Title:        oneLine(fs.by[title].Text()),
		Criteria:     f.sentences(fs.by[criteria].Node),
		State:        fs.state(),
		Notes:        f.notes(fs),
		Attempts:     fs.attempts(),
		DependsOn:    fs.dependencies(),
		AllowedPaths: readPaths(p, fs.by[allowedPaths]),
		Verify:       strings.Join(readStrings(p, fs.by[verify]), " && "),
		Allow:        readStrings(p, fs.by[allow]),
		Issue:        oneLine(fs.by[issue].Text()),
		Digest:       hexDigest(f.digest(seed, e.node, withoutMarks)),
	}
	if item.ID == "" {
		item.ID = oneLine(e.key)
	}
	if item.Title == "" {
		if item.Title = item.ID; len(item.Criteria) > 0 {
			item.Title = oneLine(item.Criteria[0])
		}
	}
	if item.Title == "" {
		p.Errorf(item.Line, `this item does not say what to do: give it a "title" or a "description"`)
	}
	fs.lint(p, &item)
	return item
}

func (f *file) notes(fs *fields) string {
	if node := fs.by[notes]; !node.IsNested() {
		return node.Text()
	}
	return strings.Join(f.sentences(fs.by[notes].Node), "\n")
}

func (fs *fields) attempts() int {
	if !fs.by[attempts].Exists() {
		return 0
	}
	n, _ := strconv.Atoi(idText(fs.by[attempts].Node))
	return max(n, 0)
}

// dependencies takes lists of ids, and ids typed in one string with commas.
func (fs *fields) dependencies() []string {
	var ids []string
	for _, list := range fs.deps {
		for value := range list.Elements() {
			for key, inner := range value.Members() {
				if key == "id" {
					value = inner
				}
			}
			if list.Kind() == jsonedit.String {
				for id := range strings.SplitSeq(value.Text(), ",") {
					ids = append(ids, oneLine(id))
				}
			} else if !value.IsBool() {
				ids = append(ids, idText(value))
			}
		}
	}
	return slices.DeleteFunc(ids, func(id string) bool { return id == "" || id == "-" || strings.EqualFold(id, "none") })
}

// idText spells an id the same whether it is written 7, 7.0 or "7".
func idText(node jsonedit.Node) string {
	if node.Kind() == jsonedit.Number {
		return strings.TrimSuffix(node.Text(), ".0")
	}
	return oneLine(node.Text())
}

// priorityWords are levels by name, from the most urgent.
var priorityWords = [][]string{
	{"critical", "urgent", "highest", "blocker"},
	{"high", "must", "musthave"},
	{"medium", "normal", "should", "shouldhave"},
	{"low", "could", "couldhave", "nicetohave"},
	{"lowest"},
}

// readPriority returns a level, lowest first. An item with none comes last.
func readPriority(p *plan.Plan, node jsonedit.Node) float64 {
	word := strings.TrimSpace(node.Text())
	if word == "" {
		return math.Inf(1)
	}
	folded := fold(word)
	if level := slices.IndexFunc(priorityWords, func(words []string) bool { return slices.Contains(words, folded) }); level >= 0 {
		return float64(level)
	}
	if level, err := strconv.ParseFloat(strings.TrimLeft(word, "Pp"), 64); err == nil {
		return level
	}
	p.Warnf(node.Line(), "priority %q is not known, so the item comes last: write critical, high, medium, low, a number or P0", oneLine(word))
	return math.Inf(1)
}

// readStrings reads a list that the engine acts on, where a guess would not be safe.
func readStrings(p *plan.Plan, m member) []string {
	var list []string
	for value := range m.Elements() {
		if value.Kind() != jsonedit.String {
			p.Errorf(value.Line(), "%q takes text: put each value in double quotes", m.key)
		} else if s := strings.TrimSpace(value.Text()); s != "" {
			list = append(list, s)
		}
	}
	return list
}

// readPaths spells paths as git does. One that escapes stays as it is, to be reported.
func readPaths(p *plan.Plan, m member) []string {
	paths := readStrings(p, m)
	for i, name := range paths {
		if plan.Escapes(name) {
			continue
		}
		name = strings.ReplaceAll(name, `\`, "/")
		if paths[i] = path.Clean(name); paths[i] == "." {
			paths[i] = "**"
		} else if strings.HasSuffix(name, "/") {
			paths[i] += "/"
		}
	}
	return paths
}

// oneLine returns a value as a title, an id or a message shows it.
func oneLine(s string) string { return text.OneLine(s, 120) }
