package jsonplan

import (
	"strings"
	"unicode"

	"ralph/internal/format/jsonedit"
)

// renderItem appends, as Markdown, all that an item says but its id, state and
// notes, and its title if that holds the whole text.
func (f *file) renderItem(out []byte, e entry, fs *fields, shownTitle string) []byte {
	if e.group != "" {
		out = append(append(append(out, "Part of: "...), e.group...), "\n\n"...)
	}
	for key, value := range e.node.Members() {
		switch f.keys.of(key).role {
		case flag, weakFlag, status, cancelled, notes, attempts, stamp:
			continue
		case id, title:
			if value == fs.by[id].Node || value.Text() == shownTitle {
				continue
			}
		case blocked:
			if value.IsBool() {
				continue
			}
		}
		out = f.render(out, key, value)
	}
	return out
}

// render appends a member as a labelled paragraph or list.
func (f *file) render(out []byte, key string, value jsonedit.Node) []byte {
	if isEmpty(value) {
		return out
	}
	return append(f.renderValue(append(appendLabel(out, key), ':'), value, ""), "\n\n"...)
}

// renderValue continues a line that ends in a label or a bullet.
func (f *file) renderValue(out []byte, value jsonedit.Node, indent string) []byte {
	bullet := func() { out = append(append(append(out, '\n'), indent...), '-') }
	switch value = f.unwrap(value); value.Kind() {
	case jsonedit.Array:
		deeper := indent + "  "
		for element := range value.Elements() {
			bullet()
			out = f.renderValue(out, element, deeper)
		}
	case jsonedit.Object:
		for key, inner := range value.Members() {
			if !isEmpty(inner) {
				bullet()
				out = f.renderValue(append(appendLabel(append(out, ' '), key), ':'), inner, indent+"  ")
			}
		}
	default:
		out = append(out, ' ')
		for line := range strings.Lines(strings.TrimSpace(value.Text())) {
			if out = append(out, line...); strings.HasSuffix(line, "\n") {
				out = append(out, indent...)
			}
		}
	}
	return out
}

// unwrap returns the text of a step that has nothing else but marks.
func (f *file) unwrap(node jsonedit.Node) jsonedit.Node {
	text := node
	for key, value := range node.Members() {
		switch role := f.keys.of(key).role; {
		case role == title && text == node:
			text = value
		case role != flag && role != weakFlag:
			return node
		}
	}
	return text
}

// sentences returns each entry of a list as one text.
func (f *file) sentences(list jsonedit.Node) []string {
	var all []string
	for value := range list.Elements() {
		sentence := value.Text()
		if value.IsNested() {
			rendered := strings.TrimPrefix(string(f.renderValue(nil, value, "")), "\n- ")
			sentence = strings.ReplaceAll(rendered, "\n- ", "; ")
		}
		if sentence = strings.TrimSpace(sentence); sentence != "" {
			all = append(all, sentence)
		}
	}
	return all
}

// appendLabel spells acceptanceCriteria and acceptance_criteria as "Acceptance
// criteria". A key that may be a name in the code or a path stays as it is.
func appendLabel(out []byte, key string) []byte {
	isOther := func(r rune) bool { return r > unicode.MaxASCII || r != '_' && !unicode.IsLetter(r) }
	if key == "" || key[0] < 'a' || strings.ContainsFunc(key, isOther) {
		return append(out, key...)
	}
	const toLower = 'a' - 'A'
	out = append(out, key[0]-toLower)
	for i := 1; i < len(key); i++ {
		switch c := key[i]; {
		case c == '_':
			out = append(out, ' ')
		case c < 'a' && key[i-1] >= 'a' && i+1 < len(key) && key[i+1] >= 'a':
			out = append(out, ' ', c+toLower)
		default:
			out = append(out, c)
		}
	}
	return out
}

func isEmpty(node jsonedit.Node) bool {
	switch node.Kind() {
	case jsonedit.Array:
		for range node.Elements() {
			return false
		}
	case jsonedit.Object:
		for range node.Members() {
			return false
		}
	}
	return strings.TrimSpace(node.Text()) == ""
}
