package jsonedit

import (
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/tailscale/hujson"
	"go.yaml.in/yaml/v3"

	"ralph/internal/text"
)

// ParseYAML reads YAML as the JSON that says the same. Its edits are written as YAML.
func ParseYAML(data []byte) (*Doc, error) {
	d, err := decode(data)
	if err != nil {
		return nil, err
	}
	return d, d.readYAML(placeholder().ReplaceAllString(d.source, "$1 $2"))
}

// placeholder matches a value such as {project-root}/docs, which BMAD writes and YAML
// refuses. It is read without its first brace, and stays in the file as it is.
var placeholder = text.Pattern(`(?m)^(\w+: +)\{([\w-]+\}/)`)

var frontmatter = text.Pattern(`(?s)\A(\s*---[ \t]*[\r\n].*?[\r\n])(?:---|\.\.\.)[ \t]*(?:[\r\n]|\z)`)

// ParseFrontmatter is ParseYAML for the top of a Markdown file.
func ParseFrontmatter(data []byte) (*Doc, error) {
	d, err := decode(data)
	if err != nil {
		return nil, err
	}
	m := frontmatter().FindStringSubmatch(d.source)
	if m == nil {
		return nil, &SyntaxError{1, "the file has no frontmatter: start it with its keys, between two lines of ---"}
	}
	return d, d.readYAML(m[1])
}

// A yamlSource is the part of a file that is YAML, which starts where the file does.
type yamlSource struct {
	text  string
	lines []int // where each starts, as YAML counts them
}

func (d *Doc) readYAML(source string) error {
	var root, second yaml.Node
	decoder := yaml.NewDecoder(strings.NewReader(source))
	err := decoder.Decode(&root)
	if err == nil {
		if err = decoder.Decode(&second); err == nil && second.Content[0].Tag != "!!null" {
			return &SyntaxError{second.Line, "a second YAML document starts here, and would not be run: join the two, or give each a file"}
		}
	}
	if err != nil && !errors.Is(err, io.EOF) {
		line, cause := SplitYAMLError(err)
		return &SyntaxError{line, "invalid YAML (" + cause + "): use plain spaces and no code fence, and quote a value that holds a colon or a bracket"}
	}
	d.yaml = &yamlSource{source, []int{0}}
	for i, r := range source {
		if strings.ContainsRune("\n\u0085\u2028\u2029", r) || r == '\r' && !strings.HasPrefix(source[i:], "\r\n") {
			d.yaml.lines = append(d.yaml.lines, i+utf8.RuneLen(r))
		}
	}
	if d.root.Value = hujson.Literal("null"); len(root.Content) > 0 {
		d.root, err = d.yaml.value(root.Content[0], 0)
		return err
	}
	return nil
}

// SplitYAMLError returns the line and the cause that an error of the YAML parser names. The line is 1 if it names none.
func SplitYAMLError(err error) (line int, cause string) {
	line, cause = 1, strings.TrimPrefix(err.Error(), "yaml: ")
	if _, err := fmt.Sscanf(cause, "line %d:", &line); err == nil {
		_, cause, _ = strings.Cut(cause, ": ")
	}
	return line, cause
}

// value converts a node. Its EndOffset is -1 unless it is a scalar that can be replaced.
func (y *yamlSource) value(n *yaml.Node, depth int) (hujson.Value, error) {
	v := hujson.Value{StartOffset: y.lines[min(n.Line, len(y.lines))-1], EndOffset: -1}
	for range n.Column - 1 {
		_, size := utf8.DecodeRuneInString(y.text[v.StartOffset:])
		v.StartOffset += size
	}
	if depth > maxDepth {
		return v, &SyntaxError{n.Line, fmt.Sprintf("the YAML is nested more than %d deep: flatten it", maxDepth)}
	}
	if n.Kind == yaml.AliasNode && n.Alias.Kind != yaml.ScalarNode {
		return v, &SyntaxError{n.Line, "*" + n.Value + " repeats another part of the file, where nothing can be marked done: write it out"}
	}
	children := make([]hujson.Value, len(n.Content))
	for i, child := range n.Content {
		var err error
		if children[i], err = y.value(child, depth+1); err != nil {
			return v, err
		}
	}
	switch rest := y.text[v.StartOffset:]; n.Kind {
	case yaml.SequenceNode:
		v.Value = &hujson.Array{Elements: children}
	case yaml.MappingNode:
		object := &hujson.Object{}
		for i := 0; i < len(children); i += 2 {
			object.Members = append(object.Members, hujson.ObjectMember{Name: children[i], Value: children[i+1]})
		}
		v.Value = object
	case yaml.AliasNode:
		v.Value, v.EndOffset = literal(n.Alias), v.StartOffset+len("*"+n.Value)
	default:
		v.Value = literal(n)
		for _, quote := range []string{`"`, `'`, ""} {
			if strings.HasPrefix(rest, quote+n.Value+quote) && (quote == "") == (n.Style == 0) {
				v.EndOffset = v.StartOffset + len(quote+n.Value+quote)
			}
		}
	}
	return v, nil
}

func literal(n *yaml.Node) hujson.Literal {
	switch word := strings.ToLower(n.Value); {
	case n.Style != 0:
	case n.Tag == "!!null":
		return hujson.Literal("null")
	case word == "true", word == "yes", word == "false", word == "no":
		return hujson.Bool(word == "true" || word == "yes")
	case n.Tag == "!!int" && hujson.Literal(word).IsValid():
		return hujson.Literal(word)
	}
	return hujson.String(n.Value)
}

// spell returns a JSON literal as YAML, in the quotes that old has.
func spell(json, old string) string {
	s, isString := strings.CutPrefix(json, `"`)
	switch s = strings.TrimSuffix(s, `"`); {
	case !isString || strings.HasPrefix(old, `"`) || !plain().MatchString(s) || reserved().MatchString(s):
		return unprintable().ReplaceAllStringFunc(json, func(c string) string { return strings.Trim(strconv.QuoteToASCII(c), `"`) })
	case strings.HasPrefix(old, "'"):
		return "'" + s + "'"
	}
	return s
}

var (
	plain    = text.Pattern(`^\pL([\pL\d _-]*[\pL\d])?$`)
	reserved = text.Pattern(`(?i)^(true|false|yes|no|on|off|y|n|null)$`)

	// unprintable matches what a JSON string may hold as it is, and YAML refuses or takes for a line end.
	unprintable = text.Pattern(`[\x7f-\x{9f}\x{2028}\x{2029}\x{feff}\x{fffe}\x{ffff}]`)
)

// QuoteYAML returns s as a YAML string on one line, in quotes only if it may need them.
func QuoteYAML(s string) string { return spell(Quote(s), "") }

func (n Node) replaceYAML(json string) {
	d, start, end := n.doc, n.value.StartOffset, n.value.EndOffset
	if end < 0 {
		d.err = fmt.Errorf("line %d: this value cannot be changed in place: write it as a plain word", n.Line())
		return
	}
	value := spell(json, d.source[start:end])
	if start == end {
		value = " " + value
	}
	d.splices = append(d.splices, splice{start, end, value})
}

// addYAML puts a member on a line of its own, below all that is indented as far as the first key.
func (n Node) addYAML(key, json string) {
	d, first := n.doc, n.members()[0].Name.StartOffset
	member, source := key+": "+spell(json, ""), d.yaml.text
	if n.value.StartOffset < first && source[n.value.StartOffset] == '{' {
		d.splices = append(d.splices, splice{first, first, member + ", "})
		return
	}
	indent := d.yaml.column(first)
	d.insert(d.yaml.blockEnd(first, indent), "\n"+strings.Repeat(" ", indent)+member)
}

func (y *yamlSource) column(at int) int { return at - strings.LastIndexByte(y.text[:at], '\n') - 1 }

// blockEnd returns the end of the block that starts on the line of the offset first: its last line that is indented by indent or more.
func (y *yamlSource) blockEnd(first, indent int) (end int) {
	at := first - y.column(first)
	for line := range strings.Lines(y.text[at:]) {
		words := strings.TrimLeft(line, " ")
		if inside := at <= first || len(line)-len(words) >= indent; inside && strings.TrimSpace(words) != "" {
			end = at + len(strings.TrimRight(line, "\r\n"))
		} else if strings.TrimSpace(words) != "" && words[0] != '#' {
			break
		}
		at += len(line)
	}
	return end
}
