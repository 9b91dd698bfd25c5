package jsonedit

import (
	"strings"

	"github.com/tailscale/hujson"
)

// A Member is a key, and its value as a JSON literal on one line.
type Member struct{ Key, Literal string }

// Append adds an object to an array, or under key to an object, laid out like the last one there.
func (n Node) Append(key string, members []Member) {
	d := n.doc
	if d.yaml != nil {
		n.appendYAML(key, members)
		return
	}
	var last, first *hujson.Value // of the last child: its value, and its key if it has one
	var tail hujson.Extra
	switch v := n.value.Value.(type) {
	case *hujson.Array:
		if tail = v.AfterExtra; len(v.Elements) > 0 {
			last = &v.Elements[len(v.Elements)-1]
			first = last
		}
	case *hujson.Object:
		if tail = v.AfterExtra; len(v.Members) > 0 {
			last, first = &v.Members[len(v.Members)-1].Value, &v.Members[len(v.Members)-1].Name
		}
	}
	l := layout{colon: ":", comma: ","}
	if last != nil {
		l = Node{d, last}.layout()
	}
	name := ""
	if n.Kind() == Object {
		name = Quote(key) + ": "
	}
	switch isLines := d.lines && n.value == &d.root; {
	case isLines && (d.source == "" || strings.HasSuffix(d.source, "\n")):
		d.insert(len(d.source), l.object(members)+"\n")
	case isLines:
		d.insert(len(d.source), "\n"+l.object(members))
	case last != nil:
		n.addAfter(last, tail, margin(first.BeforeExtra), name+l.object(members))
	default:
		outer, step := d.indentAt(n.value.StartOffset), "  "
		if top := d.Root().members(); len(top) > 0 && len(margin(top[0].Name.BeforeExtra)) > 1 {
			step = strings.TrimPrefix(margin(top[0].Name.BeforeExtra), "\n")
		}
		own := "\n" + outer + step
		child := own + name + layout{own + step, ": ", "," + own + step, own}.object(members)
		at := n.value.EndOffset - len("]") - len(tail) + len(strings.TrimRight(string(tail), " \t\r\n"))
		if !strings.Contains(d.source[at:n.value.EndOffset], "\n") {
			child += "\n" + outer
		}
		d.insert(at, child)
	}
}

// indentAt returns the indentation of the line that holds an offset.
func (d *Doc) indentAt(at int) string {
	line := d.source[strings.LastIndexByte(d.source[:at], '\n')+1 : at]
	return line[:len(line)-len(strings.TrimLeft(line, " \t"))]
}

// A layout is what stands between the parts of an object.
type layout struct{ open, colon, comma, close string }

func (n Node) layout() layout {
	members := n.members()
	if len(members) == 0 {
		return layout{colon: ": ", comma: ", "}
	}
	l := layout{open: margin(members[0].Name.BeforeExtra), colon: n.doc.colon(&members[0]), close: margin(n.value.Value.(*hujson.Object).AfterExtra)}
	switch {
	case len(members) > 1:
		l.comma = "," + margin(members[1].Name.BeforeExtra)
	case l.open != "":
		l.comma = "," + l.open
	default:
		l.comma = strings.Replace(l.colon, ":", ",", 1)
	}
	return l
}

func (l layout) object(members []Member) string {
	parts := make([]string, len(members))
	for i, m := range members {
		parts[i] = Quote(m.Key) + l.colon + m.Literal
	}
	return "{" + l.open + strings.Join(parts, l.comma) + l.close + "}"
}

// appendYAML is Append for YAML. It also turns a value that is "[]", or left out, into a block list.
func (n Node) appendYAML(key string, members []Member) {
	d, y, start := n.doc, n.doc.yaml, n.value.StartOffset
	var last Node
	var lastKey string
	for element := range n.Elements() {
		last = element
	}
	for name, value := range n.Members() {
		lastKey, last = name, value
	}
	parts := make([]string, len(members))
	for i, m := range members {
		old := ""
		if was := last.Get(m.Key); was.Exists() {
			old = y.text[was.value.StartOffset:]
		}
		parts[i] = QuoteYAML(m.Key) + ": " + spell(m.Literal, old)
	}
	flow := "{" + strings.Join(parts, ", ") + "}"
	block := func(indent int) string { return strings.Join(parts, "\n"+strings.Repeat(" ", indent)) }
	before := strings.TrimRight(y.text[:start], " ")
	switch isEmpty := strings.HasPrefix(y.text[start:], "[]"); {
	case (isEmpty || n.Kind() == Null) && strings.HasSuffix(before, ":") && !strings.Contains(before[len(before)-y.column(len(before)):], "{"):
		end := max(n.value.EndOffset, len(before))
		if isEmpty {
			end = start + len("[]")
		}
		indent := len(d.indentAt(start)) + 2
		d.splices = append(d.splices, splice{len(before), end, ""})
		d.insert(y.blockEnd(start, indent), "\n"+strings.Repeat(" ", indent)+"- "+block(indent+2))
	case y.text[start] == '[', y.text[start] == '{':
		if n.Kind() == Object {
			flow = QuoteYAML(key) + ": " + flow
		}
		at := len(strings.TrimRight(y.text[:y.flowEnd(start)], " \t\r\n"))
		if !strings.ContainsAny(y.text[at-1:at], "[{,") {
			flow = ", " + flow
		}
		d.insert(at, flow)
	case n.Kind() == Object:
		indent := y.column(start)
		inner := max(y.column(last.value.StartOffset), indent+2)
		n.AddLines(lastKey, QuoteYAML(key)+":\n"+strings.Repeat(" ", inner-indent)+block(inner-indent))
	default:
		at := last.value.StartOffset
		dash := max(strings.LastIndexByte(y.text[:at], '-'), start)
		indent := y.column(dash)
		lead := "\n" + strings.Repeat(" ", indent) + "-" + strings.Repeat(" ", max(y.column(at)-indent-1, 1))
		if above := strings.TrimRight(y.text[:dash], " "); dash > start && (strings.HasSuffix(above, "\n\n") || strings.HasSuffix(above, "\n\r\n")) {
			lead = "\n" + lead
		}
		if y.text[at] != '{' {
			flow = block(len(strings.TrimLeft(lead, "\n")))
		}
		d.insert(y.blockEnd(dash, indent+1), lead+flow)
	}
}

// flowEnd returns where the bracket closes that opens at an offset.
func (y *yamlSource) flowEnd(start int) int {
	depth := 0
	for i := start; i < len(y.text); i++ {
		switch c := y.text[i]; {
		case c == '[' || c == '{':
			depth++
		case c == ']' || c == '}':
			if depth--; depth == 0 {
				return i
			}
		case (c == '"' || c == '\'') && strings.ContainsAny(y.text[i-1:i], " \t\n[{,:'"):
			for i++; i < len(y.text) && y.text[i] != c; i++ {
				if c == '"' && y.text[i] == '\\' {
					i++
				}
			}
		}
	}
	return len(y.text)
}

// AddLines puts lines of YAML in a block mapping, below the member that has a key and indented as it is.
func (n Node) AddLines(below, lines string) {
	y, key := n.doc.yaml, 0
	for _, m := range n.members() {
		if (Node{n.doc, &m.Name}).Text() == below {
			key = m.Name.StartOffset
		}
	}
	lead := "\n" + strings.Repeat(" ", y.column(key))
	n.doc.insert(y.blockEnd(key, y.column(key)+1), lead+strings.ReplaceAll(lines, "\n", lead))
}
