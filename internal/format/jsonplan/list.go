package jsonplan

import (
	"cmp"
	"slices"
	"strings"

	"ralph/internal/format/jsonedit"
)

// listKeys name a list of items, the likeliest first. From firstGroupKey on,
// they more often name groups, which hold such lists.
var listKeys = []string{
	"items", "userstories", "stories", "features", "tasks", "todos", "backlog", "requirements", "tests",
	"phases", "epics", "milestones",
}

const firstGroupKey = 9

// A list is a part of the file that may hold the items.
type list struct {
	key     string
	node    jsonedit.Node
	entries []entry
	rank    int  // in listKeys
	tracked bool // an entry says whether it is done
}

// An entry is the place of one item.
type entry struct {
	node  jsonedit.Node
	key   string // in a map of items
	group string
	in    jsonedit.Node // the array or map that holds it
}

// findItems chooses the list of items: one that tracks what is done before one
// that does not, and then by its key. Under an unknown key, only a done flag makes one.
func (f *file) findItems() {
	root := f.root
	if root.Kind() == jsonedit.Array {
		f.list = list{node: root}
		f.collect(&f.list, root, "")
		return
	}
	var lists []list
	for key, value := range root.Members() {
		l := list{key: key, node: value, rank: slices.Index(listKeys, fold(key))}
		f.collect(&l, value, "")
		tracks := func(marks ...role) bool {
			return slices.ContainsFunc(l.entries, func(e entry) bool { return f.has(e.node, marks...) })
		}
		l.tracked = tracks(flag, weakFlag, status)
		switch {
		case l.rank >= 0 && value.IsNested():
			lists = append(lists, l)
		case tracks(flag):
			l.rank = len(listKeys)
			lists = append(lists, l)
		case value.Kind() == jsonedit.Array && l.looksLikeWork():
			f.ignored = append(f.ignored, l)
		}
	}
	if len(lists) == 0 {
		return
	}
	slices.SortStableFunc(lists, func(a, b list) int { return cmp.Compare(a.order(), b.order()) })
	f.list = lists[0]
	f.ignored = append(slices.DeleteFunc(lists[1:], func(l list) bool { return !l.looksLikeWork() }), f.ignored...)
}

// looksLikeWork reports whether a list must be named if it is not the one that runs.
func (l list) looksLikeWork() bool { return l.tracked || strings.HasSuffix(fold(l.key), "tasks") }

// order ranks the lists that could hold the items, lowest first: with done marks, then of objects, then the rest.
func (l list) order() int {
	switch {
	case l.tracked:
		return l.rank
	case len(l.entries) > 0 && l.entries[0].node.Kind() == jsonedit.Object:
		return l.rank + 100
	}
	return l.rank + 200
}

// collect gathers the items of an array, or of a map of items or of groups.
func (f *file) collect(l *list, node jsonedit.Node, group string) {
	add := func(key string, value jsonedit.Node) {
		if name, inner := f.subgroup(l, value); inner.Exists() {
			f.collect(l, inner, cmp.Or(name, key))
		} else {
			l.entries = append(l.entries, entry{value, key, group, node})
		}
	}
	if node.Kind() == jsonedit.Array {
		for value := range node.Elements() {
			add("", value)
		}
	}
	for key, value := range node.Members() {
		if f.has(value, id, title, flag, status) {
			add(key, value)
		} else if value.Kind() == jsonedit.Object || holdsObjects(value) {
			f.collect(l, value, key)
		}
	}
}

// subgroup returns the name and the items of an entry that is a group, and not
// an item with steps.
func (f *file) subgroup(l *list, node jsonedit.Node) (name string, inner jsonedit.Node) {
	expected := l.rank >= firstGroupKey
	if !expected && f.has(node, flag, status) {
		return "", inner
	}
	for key, value := range node.Members() {
		if name == "" && f.keys.of(key).role == title {
			name = value.Text()
		}
		if holdsObjects(value) && slices.Contains(listKeys, fold(key)) {
			for child := range value.Elements() {
				if f.has(child, flag, status) || expected && !f.has(node, flag) {
					inner = value
					break
				}
			}
		}
	}
	return name, inner
}

func holdsObjects(node jsonedit.Node) bool {
	for first := range node.Elements() {
		return node.Kind() == jsonedit.Array && first.Kind() == jsonedit.Object
	}
	return false
}

// has reports whether node is an object with a plain value in one of the roles.
func (f *file) has(node jsonedit.Node, wanted ...role) bool {
	for key, value := range node.Members() {
		if !value.IsNested() && slices.Contains(wanted, f.keys.of(key).role) {
			return true
		}
	}
	return false
}
