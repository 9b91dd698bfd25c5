package jsonedit

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tailscale/hujson"
)

// A splice replaces source[start:end].
type splice struct {
	start, end int
	text       string
}

// Quote returns s as a JSON string, escaping no more than it must.
func Quote(s string) string { return string(hujson.String(s)) }

// Replace puts a JSON literal in the value's place. A value may be replaced once.
func (n Node) Replace(literal string) {
	if n.doc.yaml != nil {
		n.replaceYAML(literal)
		return
	}
	n.doc.splices = append(n.doc.splices, splice{n.value.StartOffset, n.value.EndOffset, strings.ReplaceAll(literal, "\n", n.doc.file.Newline())})
}

// Set gives an object that has members a value for a key.
func (n Node) Set(key, literal string) {
	if old := n.Get(key); old.Exists() {
		old.Replace(literal)
	} else {
		n.Add(key, literal)
	}
}

// Add appends a member to an object that has some, laid out like its last one.
// A comment on that one's line stays with it, and a trailing comma stays last.
func (n Node) Add(key, literal string) {
	if n.doc.yaml != nil {
		n.addYAML(key, literal)
		return
	}
	members := n.members()
	last := &members[len(members)-1]
	colon := n.doc.colon(last)
	lead := margin(last.Name.BeforeExtra)
	if !strings.Contains(lead, "\n") && len(members) == 1 && strings.HasSuffix(colon, " ") {
		lead = " "
	}
	n.addAfter(&last.Value, n.value.Value.(*hujson.Object).AfterExtra, lead, Quote(key)+colon+literal)
}

// margin returns the white space before a value, from the last line end on.
func margin(before hujson.Extra) string {
	lead := string(before)
	lead = lead[len(strings.TrimRight(lead, " \t\r\n")):]
	return lead[max(strings.LastIndexByte(lead, '\n'), 0):]
}

// colon returns what stands between a member's key and its value.
func (d *Doc) colon(m *hujson.ObjectMember) string {
	if colon := d.source[m.Name.EndOffset:m.Value.StartOffset]; strings.Trim(colon, " \t") == ":" {
		return colon
	}
	return ": "
}

// addAfter puts child behind the last value of an object or an array, whose
// closing bracket follows tail. lead is the child's margin.
func (n Node) addAfter(last *hujson.Value, tail hujson.Extra, lead, child string) {
	d, at := n.doc, last.EndOffset
	if line, _, ends := strings.Cut(string(tail), "\n"); strings.Contains(lead, "\n") && ends && hujson.Extra(line+"\n").IsValid() {
		at = n.value.EndOffset - len("}") - len(tail) + len(strings.TrimSuffix(line, "\r"))
	}
	switch child = lead + child; {
	case at == last.EndOffset:
		child = "," + child
	case last.AfterExtra != nil: // a trailing comma
		child += ","
	case d.added[n]:
		child = "," + child
	default:
		d.insert(last.EndOffset, ",")
	}
	d.insert(at, child)
	if d.added == nil {
		d.added = map[Node]bool{}
	}
	d.added[n] = true
}

// insert adds text, with the file's own line ends.
func (d *Doc) insert(at int, text string) {
	d.splices = append(d.splices, splice{at, at, strings.ReplaceAll(text, "\n", d.file.Newline())})
}

// Bytes returns the edited file, in the encoding that it came in.
func (d *Doc) Bytes() ([]byte, error) {
	if d.err != nil {
		return nil, d.err
	}
	slices.SortStableFunc(d.splices, func(a, b splice) int { return cmp.Compare(a.start, b.start) })
	out := make([]byte, 0, len(d.source)+64*len(d.splices))
	from := 0
	for _, s := range d.splices {
		out = append(append(out, d.source[from:s.start]...), s.text...)
		from = s.end
	}
	return d.file.Encode(append(out, d.source[from:]...))
}
