package markdown

import (
	"cmp"
	"fmt"
	"strings"

	"go.yaml.in/yaml/v3"

	"ralph/internal/format/jsonedit"
)

// Frontmatter is the YAML between two lines of "---" at the top of a file.
type Frontmatter struct {
	Span       // with those lines; empty when there is none
	Inner Span // without them
	// Flaw says why it cannot be read, and how to mend it.
	Flaw     string
	FlawLine int

	keys   map[string]Key
	indent string
}

// A Key is one of the frontmatter's top-level keys.
type Key struct {
	Value string // empty for null, a list or a map
	Line  int
	// Span runs from the name to the end of the value. It is empty unless the
	// value is a scalar that shares its line with its name and nothing else.
	Span
	value Span
	style yaml.Style
}

// Get returns a key by its name in lower case.
func (f *Frontmatter) Get(name string) (Key, bool) {
	key, ok := f.keys[name]
	return key, ok
}

// Value returns a key's value, or "".
func (f *Frontmatter) Value(name string) string { return f.keys[name].Value }

func (d *Doc) readFrontmatter() {
	first := d.Line(d.trim(Span{0, d.Len()}).Start)
	trimmed := func(n int) string { return strings.TrimRight(d.Text(d.line(n)), " \t") }
	if trimmed(first) != "---" || first == len(d.lines) {
		return
	}
	keyed := false
	for n := first + 1; n <= len(d.lines); n++ {
		line := trimmed(n)
		if line == "---" || line == "..." {
			d.Front.Span = Span{0, min(d.line(n).End+1, d.Len())}
			d.Front.Inner = Span{d.lines[first], d.lines[n-1]}
			d.readKeys(first)
			return
		}
		if line = strings.TrimSpace(line); !keyed && line != "" && line[0] != '#' {
			name, _, colon := strings.Cut(line, ":")
			if keyed = colon && !strings.ContainsAny(name, " *"); !keyed {
				return // the "---" was a rule
			}
		}
	}
	if keyed {
		d.Front.Flaw, d.Front.FlawLine = "the frontmatter is never closed: end it with a line of ---", first
	}
}

// readKeys parses the YAML, which starts below line first.
func (d *Doc) readKeys(first int) {
	f := &d.Front
	var root yaml.Node
	if err := yaml.Unmarshal([]byte(d.Text(f.Inner)), &root); err != nil {
		line, cause := jsonedit.SplitYAMLError(err)
		f.Flaw = fmt.Sprintf("the frontmatter is not valid YAML (%s): write `key: value` lines, and quote a value that holds a colon or a bracket", cause)
		f.FlawLine = first + line
		return
	}
	if len(root.Content) == 0 {
		return
	}
	mapping := root.Content[0]
	if mapping.Kind != yaml.MappingNode || mapping.Style == yaml.FlowStyle {
		f.Flaw, f.FlawLine = "the frontmatter is not a list of keys: write one `key: value` on each line, with a space after the colon", first+mapping.Line
		return
	}
	f.keys, f.indent = map[string]Key{}, strings.Repeat(" ", mapping.Column-1)
	for i := 0; i < len(mapping.Content); i += 2 {
		name, value := mapping.Content[i], mapping.Content[i+1]
		lower := strings.ToLower(name.Value)
		if _, twice := f.keys[lower]; twice {
			f.Flaw, f.FlawLine = fmt.Sprintf("the frontmatter sets %q twice: remove one", name.Value), first+name.Line
		}
		f.keys[lower] = d.key(first+name.Line, name, value)
	}
}

func (d *Doc) key(n int, name, value *yaml.Node) Key {
	key := Key{Line: n, style: value.Style}
	if value.Kind != yaml.ScalarNode {
		return key
	}
	if value.Tag != "!!null" {
		key.Value = strings.TrimSpace(value.Value)
	}
	// The value can be spliced if its line alone says the same.
	line := d.trim(d.line(n))
	var alone map[string]yaml.Node
	if line.End > d.Front.Inner.End || yaml.Unmarshal([]byte(d.Text(line)), &alone) != nil {
		return key
	}
	if got, ok := alone[name.Value]; !ok || got.Value != value.Value || value.Anchor != "" {
		return key
	}
	line.End = line.Start + len(strings.TrimSuffix(d.Text(line), strings.TrimSpace(cmp.Or(value.LineComment, name.LineComment))))
	key.Span = d.trim(line)
	key.value = d.trim(Span{key.Start + strings.IndexByte(d.Text(key.Span), ':') + 1, key.End})
	return key
}

// A Setting is a value for a key: a string, an int, or nil for null.
type Setting struct {
	Name  string
	Value any
}

// Set plans to give keys their values, in one call for each document. It adds
// the keys that are missing, and the frontmatter itself if need be. A missing
// key is null already.
func (d *Doc) Set(settings ...Setting) error {
	f := &d.Front
	if f.Flaw != "" {
		return fmt.Errorf("line %d: %s", f.FlawLine, f.Flaw)
	}
	var added strings.Builder
	for _, s := range settings {
		key, exists := f.keys[s.Name]
		if s.Value == nil && key.Value == "" || fmt.Sprint(s.Value) == key.Value {
			continue
		}
		value, err := scalar(s.Value, key.style)
		switch {
		case err != nil:
			return fmt.Errorf("set %s: %w", s.Name, err)
		case !exists:
			fmt.Fprintf(&added, "%s%s: %s\n", f.indent, s.Name, value)
		case key.Start == key.End:
			return fmt.Errorf("line %d: %s must be a plain value on one line", key.Line, s.Name)
		case key.value.Start == key.value.End:
			d.Replace(key.value, " "+value)
		default:
			d.Replace(key.value, value)
		}
	}
	if f.End > 0 {
		d.Insert(f.Inner.End, added.String())
	} else if added.Len() > 0 {
		d.Insert(0, "---\n"+added.String()+"---\n\n")
	}
	return nil
}

// scalar writes a value on one line. A string keeps the quotes that its key had.
func scalar(value any, style yaml.Style) (string, error) {
	if s, ok := value.(string); ok {
		if style &= yaml.SingleQuotedStyle | yaml.DoubleQuotedStyle; strings.ContainsFunc(s, func(r rune) bool { return r < ' ' || r > '~' }) {
			style = yaml.DoubleQuotedStyle
		}
		value = &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: s, Style: style}
	}
	out, err := yaml.Marshal(value)
	return strings.TrimSpace(string(out)), err
}
