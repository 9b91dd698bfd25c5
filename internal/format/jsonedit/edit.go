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
	n.doc.splices = append(n.doc.splices, splice{n.value.StartOffset, n.value.EndOffset, literal})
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
	d, members := n.doc, n.members()
	last := members[len(members)-1]

	lead := string(last.Name.BeforeExtra)
	lead = lead[len(strings.TrimRight(lead, " \t\r\n")):]
	colon := d.source[last.Name.EndOffset:last.Value.StartOffset]
	if strings.Trim(colon, " \t") != ":" {
		colon = ": "
	}
	at := last.Value.EndOffset
	trailingComma := last.Value.AfterExtra != nil
	if i := strings.LastIndexByte(lead, '\n'); i >= 0 {
		lead = d.file.Newline() + lead[i+1:]
		tail := string(n.value.Value.(*hujson.Object).AfterExtra)
		if line, _, ends := strings.Cut(tail, "\n"); ends && hujson.Extra(line+"\n").IsValid() {
			at = n.value.EndOffset - len("}") - len(tail) + len(strings.TrimSuffix(line, "\r"))
		}
	} else if len(members) == 1 && strings.HasSuffix(colon, " ") {
		lead = " "
	}

	member := lead + Quote(key) + colon + literal
	switch {
	case at == last.Value.EndOffset:
		member = "," + member
	case trailingComma:
		member += ","
	case d.added[n]:
		member = "," + member
	default:
		d.splices = append(d.splices, splice{last.Value.EndOffset, last.Value.EndOffset, ","})
	}
	d.splices = append(d.splices, splice{at, at, member})
	if d.added == nil {
		d.added = map[Node]bool{}
	}
	d.added[n] = true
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
