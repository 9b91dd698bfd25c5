// Package jsonedit reads JSON, with comments and trailing commas, or the same
// values as JSON Lines or YAML, and changes single ones while every other byte stays.
package jsonedit

import (
	"iter"
	"strings"

	"github.com/tailscale/hujson"

	"ralph/internal/text"
)

// A Doc is a parsed file, and the edits made to it so far. Its nodes always
// show the file as it was parsed.
type Doc struct {
	file    text.File
	source  string // file.Text; strings without escapes are slices of it
	root    hujson.Value
	splices []splice
	added   map[Node]bool // the objects that got a new member
	yaml    *yamlSource   // nil for JSON
	lines   bool          // the root is an array of the file's lines
	err     error         // of an edit that could not be made

	lineOffset, newlines int // where Line last counted to
}

// Parse reads a file's bytes. Its error is a *SyntaxError.
func Parse(data []byte) (*Doc, error) {
	d, err := decode(data)
	if err == nil {
		d.root, err = parse(d.source)
	}
	return d, err
}

func decode(data []byte) (*Doc, error) {
	file, err := text.Decode(data)
	if err != nil {
		return nil, encodingError(err)
	}
	return &Doc{file: file, source: string(file.Text)}, nil
}

func parse(source string) (hujson.Value, error) {
	if err := checkDepth(source); err != nil {
		return hujson.Value{}, err
	}
	input := source
	if lastLine := source[strings.LastIndexByte(source, '\n')+1:]; strings.Contains(lastLine, "//") {
		input += "\n" // hujson wants a line comment to end
	}
	value, err := hujson.Parse([]byte(input))
	if err != nil {
		return value, explain(source, err)
	}
	return value, nil
}

// Source returns the file's text, decoded.
func (d *Doc) Source() string { return d.source }

// Root returns the top-level value.
func (d *Doc) Root() Node { return Node{d, &d.root} }

// A Kind is the type of a JSON value.
type Kind = hujson.Kind

// The kinds. Absent is that of the zero Node.
const (
	Absent Kind = 0
	Null   Kind = 'n'
	False  Kind = 'f'
	True   Kind = 't'
	String Kind = '"'
	Number Kind = '0'
	Object Kind = '{'
	Array  Kind = '['
)

// A Node is a value in a Doc. The zero Node is a value that is absent.
type Node struct {
	doc   *Doc
	value *hujson.Value
}

// Kind returns the value's type.
func (n Node) Kind() Kind {
	if n.value == nil {
		return Absent
	}
	return n.value.Value.Kind()
}

// Exists reports whether the value is in the file, if only as null.
func (n Node) Exists() bool { return n.value != nil }

// IsBool reports whether the value is true or false.
func (n Node) IsBool() bool { return n.Kind() == True || n.Kind() == False }

// IsNested reports whether the value is an object or an array.
func (n Node) IsNested() bool { return n.Kind() == Object || n.Kind() == Array }

// Text returns a string's content, a number or a boolean as it is written, and
// "" for anything else.
func (n Node) Text() string {
	switch n.Kind() {
	case String:
		if raw := n.raw(); strings.IndexByte(raw, '\\') < 0 {
			return raw[1 : len(raw)-1]
		}
		return hujson.Literal(n.raw()).String()
	case Number, True, False:
		return n.raw()
	}
	return ""
}

func (n Node) raw() string {
	if n.doc.yaml != nil {
		return string(n.value.Value.(hujson.Literal))
	}
	return n.doc.source[n.value.StartOffset:n.value.EndOffset]
}

// Get returns an object's value for a key. Of a doubled key the last counts.
func (n Node) Get(name string) (found Node) {
	for key, value := range n.Members() {
		if key == name {
			found = value
		}
	}
	return found
}

// Span returns the offsets in a JSON file's Source at which the value starts and ends.
func (n Node) Span() (start, end int) { return n.value.StartOffset, n.value.EndOffset }

// Line returns the line on which the value starts. It counts on from the last
// call, so asking in file order reads the file once.
func (n Node) Line() int {
	d, offset := n.doc, n.value.StartOffset
	if offset >= d.lineOffset {
		d.newlines += strings.Count(d.source[d.lineOffset:offset], "\n")
	} else {
		d.newlines -= strings.Count(d.source[offset:d.lineOffset], "\n")
	}
	d.lineOffset = offset
	return d.newlines + 1
}

// Members yields an object's keys and values in file order, and nothing for any other kind.
func (n Node) Members() iter.Seq2[string, Node] {
	return func(yield func(string, Node) bool) {
		members := n.members()
		for i := range members {
			if !yield(Node{n.doc, &members[i].Name}.Text(), Node{n.doc, &members[i].Value}) {
				return
			}
		}
	}
}

func (n Node) members() []hujson.ObjectMember {
	if n.value != nil {
		if object, ok := n.value.Value.(*hujson.Object); ok {
			return object.Members
		}
	}
	return nil
}

// Elements yields an array's values. Any other value but null is a list of one,
// since people leave out the brackets.
func (n Node) Elements() iter.Seq[Node] {
	return func(yield func(Node) bool) {
		if n.Kind() == Absent || n.Kind() == Null {
			return
		}
		array, ok := n.value.Value.(*hujson.Array)
		if !ok {
			yield(n)
			return
		}
		for i := range array.Elements {
			if !yield(Node{n.doc, &array.Elements[i]}) {
				return
			}
		}
	}
}
