package markdown

import (
	"cmp"
	"strings"
	"unicode"
)

// A Field is a labelled value in an item's text, such as "**Depends on:** T001".
type Field struct {
	Name  string // in lower case
	Value string // with the lines that continue it
	First Span   // the part of the value that is on the label's line
}

// Fields returns the fields in blocks, at any depth. One starts a line, or
// follows a "|" or a "·". The first words of a box are its text, never a label.
func (d *Doc) Fields(blocks ...*Block) (fields []Field) {
	Walk(blocks, func(b *Block) bool {
		fields = d.appendFields(fields, b.Prose, !b.Box)
		return true
	})
	return fields
}

func (d *Doc) appendFields(fields []Field, prose Span, labelled bool) []Field {
	var open Field
	start, inCode := 0, false
	finish := func(end int) {
		if open.Name != "" {
			value := d.trim(Span{start, end})
			first, _, _ := strings.Cut(d.Text(value), "\n")
			open.Value, open.First = unwrap(d.Text(value)), d.trim(Span{value.Start, value.Start + len(first)})
			fields = append(fields, open)
		}
	}
	// try starts a field if there is a label after the separator at the given place.
	try := func(separator, after int) {
		if name, size := cutFieldName(d.clean[after:prose.End]); name != "" {
			finish(separator)
			open, start = Field{Name: name}, after+size
		}
	}
	if labelled {
		try(prose.Start, prose.Start)
	}
	for i, r := range d.Text(prose) {
		switch at := prose.Start + i; {
		case r == '`':
			inCode = !inCode
		case inCode:
		case r == '\n', r == '·', r == '|' && (open.Name != "verify" || strings.HasPrefix(d.clean[at:], "| **")):
			try(at, at+len(string(r)))
		}
	}
	finish(prose.End)
	return fields
}

// cutFieldName reads "Name:", "**Name:**" or "**Name**:" at the start of s.
func cutFieldName(s string) (name string, size int) {
	const longest = 40
	rest := strings.TrimLeft(s, " \t")
	label := strings.TrimLeft(rest, "*_")
	emphasis := rest[:len(rest)-len(label)]
	name, _, found := strings.Cut(label[:min(len(label), longest)], ":")
	if !found || strings.HasPrefix(label[len(name):], "://") || strings.ContainsFunc(name, func(r rune) bool {
		return !unicode.IsLetter(r) && !strings.ContainsRune(" -_*()", r)
	}) {
		return "", 0
	}
	value := label[len(name)+1:]
	if !strings.HasSuffix(strings.TrimSpace(name), emphasis) {
		value = strings.TrimPrefix(value, emphasis)
	}
	name = strings.Join(words(name), " ")
	return cmp.Or(synonyms[name], name), len(s) - len(value)
}

// DependsOn is the name of the field that says what an item waits for, however the plan spells it.
const DependsOn = "depends on"

var synonyms = map[string]string{"depends": DependsOn, "dependencies": DependsOn, "blocked by": DependsOn, "ticket": "issue"}
