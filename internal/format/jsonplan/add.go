package jsonplan

import (
	"cmp"
	"errors"
	"math"
	"slices"
	"strconv"
	"strings"

	"ralph/internal/format/jsonedit"
	"ralph/internal/plan"
)

// add appends an item to the list, or to its last group.
func (d Dialect) add(f *file, item plan.AddItem) ([]byte, error) {
	list, entries := f.list.node, f.list.entries
	for key, value := range f.root.Members() { // YAML's "tasks:" with nothing below it
		if !list.Exists() && d.Name == "yaml" && value.Kind() == jsonedit.Null && slices.Contains(listKeys, fold(key)) {
			list = value
		}
	}
	if !list.Exists() {
		return nil, errors.New(`it holds no list of items: give it one, such as "tasks": []`)
	}
	if len(entries) > 0 {
		list = entries[len(entries)-1].in
	} else {
		blank, err := jsonedit.Parse([]byte(cmp.Or(d.blank, blankFor(f.list.key))))
		if err != nil {
			return nil, err
		}
		entries = []entry{{node: blank.Root()}}
	}
	if d.compose != nil {
		list.Append("", d.compose(f, item))
		return f.doc.Bytes()
	}
	var ids, keys []string
	var fs fields
	for _, e := range entries {
		if fs.read(f.keys, e.node); fs.by[id].Exists() {
			ids = append(ids, idText(fs.by[id].Node))
		}
		keys = append(keys, e.key)
	}
	c := composer{file: f, item: item, entries: entries, id: newID(item.Title, ids), open: f.vocabulary(d.words).open}
	list.Append(newID(item.Title, keys), c.members())
	return f.doc.Bytes()
}

// blankFor returns the usual item of a list that has a key, or none.
func blankFor(key string) string {
	switch {
	case key == "items":
		return `{"category": "", "description": "-", "steps": [], "passes": false, "regression_notes": ""}`
	case key == "userStories":
		return `{"id": "US-000", "title": "-", "description": "", "acceptanceCriteria": [], "priority": 0, "passes": false, "notes": ""}`
	case strings.HasSuffix(key, "stories"):
		return `{"id": "US-000", "title": "-", "description": "", "acceptance_criteria": [], "passes": false}`
	}
	return `{"description": "-", "steps": [], "passes": false}`
}

// newID goes on with ids that are numbered, and else makes one of the title.
func newID(title string, ids []string) string {
	next, _ := plan.NextID(ids)
	return cmp.Or(next, plan.SlugID(title, ids))
}

// A composer writes a new item with the keys of the last one.
type composer struct {
	*file
	item     plan.AddItem
	entries  []entry
	id, open string
}

func (c composer) members() (members []jsonedit.Member) {
	model := c.entries[len(c.entries)-1].node
	var fs fields
	fs.read(c.keys, model)
	titleKey := cmp.Or(fs.by[title].key, "title")
	bodyKey := "details"
	if c.keys.of(titleKey).rank < c.keys.of("description").rank && (model.Get("description").Exists() || !model.Get(bodyKey).Exists()) {
		bodyKey = "description"
	}
	set := func(key, literal string) {
		if literal != "" && !slices.ContainsFunc(members, func(m jsonedit.Member) bool { return m.Key == key }) {
			members = append(members, jsonedit.Member{Key: key, Literal: literal})
		}
	}
	for key, value := range model.Members() {
		switch {
		case key == titleKey:
			set(key, jsonedit.Quote(c.item.Title))
		case key == bodyKey && c.item.Body != "":
			set(key, jsonedit.Quote(c.item.Body))
		case key == "description" && value.Kind() == jsonedit.String: // which tools require
			set(key, jsonedit.Quote(c.item.Title))
		default:
			set(key, c.value(&fs, key, value))
		}
	}
	set(titleKey, jsonedit.Quote(c.item.Title))
	if c.item.Body != "" {
		set(bodyKey, jsonedit.Quote(c.item.Body))
	}
	return members
}

// value returns what a new item has where the model has a key, or "" if it goes without.
func (c composer) value(model *fields, key string, like jsonedit.Node) string {
	r, kind := c.keys.of(key).role, like.Kind()
	switch r {
	case id:
		if _, err := strconv.Atoi(c.id); like != model.by[id].Node {
			return ""
		} else if kind == jsonedit.Number && err == nil {
			return c.id
		}
		return jsonedit.Quote(c.id)
	case priority:
		return c.lowestPriority()
	case status:
		return jsonedit.Quote(c.open)
	case flag:
		return "false"
	case weakFlag, blocked, cancelled:
		if like.IsBool() {
			return "false"
		}
	case attempts:
		if kind == jsonedit.Number {
			return "0"
		}
	case criteria, dependsOn, notes, remark, unknown:
		switch {
		case kind == jsonedit.Array && like == model.by[criteria].Node && !holdsObjects(like), kind == jsonedit.Array && r == criteria && !model.by[criteria].Exists():
			return "[" + jsonedit.Quote(c.item.Title) + "]"
		case kind == jsonedit.Array:
			return "[]"
		case key == "category":
			return jsonedit.Quote("functional")
		case kind == jsonedit.String && r != dependsOn && (r != unknown || key == "details"):
			return `""`
		}
	}
	return ""
}

// lowestPriority returns a priority that no item comes after, or "" if that is to have none.
func (c composer) lowestPriority() string {
	var fs fields
	var lowest jsonedit.Node
	level, levels := math.Inf(-1), map[float64]bool{}
	for _, e := range c.entries {
		fs.read(c.keys, e.node)
		own := readPriority(&plan.Plan{}, fs.by[priority].Node)
		if levels[own] = true; own > level {
			level, lowest = own, fs.by[priority].Node
		}
	}
	word := lowest.Text()
	switch {
	case math.IsInf(level, 0) || !lowest.Exists():
		return ""
	case lowest.Kind() == jsonedit.Number && len(levels) == len(c.entries): // a sequence, and not a scale
		return strconv.FormatFloat(math.Floor(level)+1, 'f', -1, 64)
	case lowest.Kind() == jsonedit.Number:
		return word
	case slices.Contains([]string{"critical", "urgent", "high", "medium", "normal"}, fold(word)):
		word = casedLike(word, "low")
	}
	return jsonedit.Quote(word)
}
