package jsonplan

import (
	"cmp"
	"slices"
	"strings"

	"ralph/internal/format/jsonedit"
	"ralph/internal/plan"
)

// A vocabulary is how one file spells states. What it never uses is "".
type vocabulary struct {
	flagKey, statusKey, blockedKey string
	open, done, blocked            string
	lastResort                     string // the flag to add to a file that has no mark at all
}

// vocabulary returns v with its empty fields taken from the file's items, or else from the usual words.
func (f *file) vocabulary(v vocabulary) vocabulary {
	var fs fields
	for _, e := range f.list.entries {
		fs.read(f.keys, e.node)
		if len(fs.flags) > 0 {
			v.flagKey = cmp.Or(v.flagKey, fs.flags[0].key)
		}
		v.statusKey = cmp.Or(v.statusKey, fs.by[status].key)
		v.blockedKey = cmp.Or(v.blockedKey, fs.by[blocked].key)
		switch word, says := fs.by[status].Text(), stateOf(fs.by[status].Node); {
		case says == plan.Done:
			v.done = cmp.Or(v.done, word)
		case says == plan.Blocked:
			v.blocked = cmp.Or(v.blocked, word)
		case slices.Contains(unstartedWords, fold(word)):
			v.open = cmp.Or(v.open, word)
		}
	}
	if fold(v.open) == "failing" {
		v.done = cmp.Or(v.done, casedLike(v.open, "passing"))
	}
	v.done = cmp.Or(v.done, casedLike(v.open, "done"))
	v.open = cmp.Or(v.open, casedLike(v.done, "pending"))
	return v
}

// word returns the status for a state, or "" if the file has none.
func (v vocabulary) word(state plan.State) string {
	switch state {
	case plan.Done:
		return v.done
	case plan.Blocked:
		return v.blocked
	}
	return v.open
}

// doneMark returns the member that makes an item with no mark done.
func (v vocabulary) doneMark() (key, literal string) {
	if v.flagKey == "" && v.statusKey != "" {
		return v.statusKey, jsonedit.Quote(v.done)
	}
	return cmp.Or(v.flagKey, v.lastResort, "passes"), "true"
}

// casedLike returns word in lower, Title or UPPER case, as the model is.
func casedLike(model, word string) string {
	switch model {
	case strings.ToLower(model):
		return word
	case strings.ToUpper(model):
		return strings.ToUpper(word)
	}
	return strings.ToUpper(word[:1]) + word[1:]
}
