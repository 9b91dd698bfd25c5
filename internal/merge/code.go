package merge

import (
	"cmp"
	"slices"
	"strings"

	"ralph/internal/ecosystem"
	"ralph/internal/text"
)

var (
	// A preface belongs to the statement after it, and a sequel to the one before.
	preface = text.Pattern(`^(?:@[\w.:]+(?:\(.*)?$|#\[|\[[A-Z].*\]$|/\*|\*|//|# )`)
	sequel  = text.Pattern(`^(?:[)\]}]|\.\w+\(|\?|&&|\|\||(?:end|else|elif|elsif|except|catch|finally|rescue|ensure|where)\b)`)
	// leaves matches a statement after which another would never run.
	leaves   = text.Pattern(`^(?:return|raise|throw|break|continue|goto|exit|panic)\b`)
	imported = text.Pattern(`^(?:(?:import|package|using|namespace|require|require_relative|(?:pub(?:\(\w+\))? )?(?:use|mod))\b|from \S+ import |#include|export .* from |(?:[\w.]+ )?"[^" ]+"$|.* = require\()`)
	// declares captures the name that a statement gives to something.
	declares = ecosystem.AnyOf(
		`^func \((?:\w+ )?\*?(\w+)[^)]*\) (\w+)`, `^export (default)\b`, `^case (.+?)\s*(?::|=>|->)`, `^([^(]+?|[\w:]+\([^"']*\)) =>(?: |$)`,
		`^(?:[a-z]+(?:\(\w+\))? )*?(?:func|function\*?|def|fn|fun|class|struct|enum|type|interface|trait|const|let|var|val|module|#define) (?:mut )?([\w.$?!]+)`,
		`^(?:[\w<>\[\],.*&]+ )*?([\w.$@]+(?:\[[^\]]+\])?|"[^"]*"|'[^']*')\??\s*(?::=|=(?:[^=>]|$)|:(?:[^:]|$))`,
		`^(?:[\w<>\[\],.*&]+ )*([\w$]+)\([^"'(]*\)[^=(]*\{$`, `^([\w$]+|"[^"]*"|'[^']*'),$`,
	)
	routine      = text.Pattern(`^(?:[a-z]+ )*(?:def|fn|fun|func|function|class) \w`)
	pythonImport = text.Pattern(`^from \S+ import ([\w, ]+)`)
	numbered     = text.Pattern(`[^=!<>]= *(\d+|0x[[:xdigit:]]+)[,;]?$`)
	word         = text.Pattern(`\w`)
)

// A statement is a declaration, a call or a list's entry, with the blank lines, comments and decorators before it.
type statement struct {
	lines []string
	head  string // its first line of code, trimmed
}

// source is the style of a programming language. syntax may be nil.
type source struct{ syntax *ecosystem.TestSyntax }

func (c source) style() style {
	return style{join: c.join, names: definitions, whole: func(lines []string) bool {
		_, _, ok := c.statements(lines)
		return ok
	}}
}

// definitions names each import, function and type by the blocks around it, and all else that a file declares at its top level.
func definitions(lines []string) (names []string) {
	var within nesting
	for _, line := range lines {
		head := strings.TrimSpace(line)
		if head == "" || head == "{" || sequel().MatchString(head) {
			continue
		}
		if indent(line) == 0 || routine().MatchString(head) {
			head = cmp.Or(declared(head), head)
		}
		if full := within.enter(indent(line), head); head != strings.TrimSpace(line) || imported().MatchString(head) && !strings.HasSuffix(head, "{") {
			names = append(names, full)
		}
	}
	return names
}

// declared returns the name that a statement gives to something, or "".
func declared(head string) string {
	if m := declares().FindStringSubmatch(head); m != nil {
		return strings.Trim(strings.Join(m[1:], ""), `"'`)
	}
	return ""
}

// statements cuts lines into whole statements of one depth, and the blank lines after them.
func (c source) statements(lines []string) (all []statement, rest []string, ok bool) {
	code := strings.Join(lines, "")
	if c.syntax != nil {
		_, blanked := c.syntax.Blank([]byte(code))
		code = string(blanked)
	}
	margin, depth, inString, decorated := -1, 0, false, false
	for _, line := range lines {
		bare, head := code[:len(line)], strings.TrimSpace(line)
		code = code[len(line):]
		if margin < 0 && isText(bare) {
			margin = indent(line)
		}
		inside := depth > 0 || inString
		switch {
		case !inside && isBlank(bare):
			rest = append(rest, line)
		case !inside && indent(line) < margin:
			return nil, nil, false
		case !inside && indent(line) == margin && preface().MatchString(head), inside && decorated:
			rest, decorated = append(rest, line), true
		case inside || indent(line) > margin || sequel().MatchString(head) || head == "{" && len(all) > 0 && strings.HasSuffix(all[len(all)-1].head, ")"):
			if len(all) == 0 {
				return nil, nil, false
			}
			last := &all[len(all)-1]
			last.lines, rest = append(append(last.lines, rest...), line), nil
		default:
			all, rest, decorated = append(all, statement{append(rest, line), head}), nil, false
		}
		for _, r := range bare {
			if strings.ContainsRune("([{", r) {
				depth++
			} else if strings.ContainsRune(")]}", r) {
				if depth--; depth < 0 {
					return nil, nil, false
				}
			}
		}
		inString = !strings.HasSuffix(bare, "\n")
	}
	return all, rest, depth == 0 && len(all) > 0 && !slices.ContainsFunc(rest, isText)
}

// join keeps each side's statements whole. Imports stay ahead of the rest.
func (c source) join(at place, ours, theirs []string) ([]string, bool) {
	a, ourEnd, okA := c.statements(ours)
	b, theirEnd, okB := c.statements(theirs)
	if !okA || !okB || a[0].margin() != b[0].margin() || slices.ContainsFunc(slices.Concat(a, b), statement.leaves) {
		return nil, false
	}
	taken := map[string]statement{}
	for _, s := range a {
		for _, name := range s.names() {
			taken[name] = s
		}
	}
	var added []statement
	for _, s := range b {
		i := slices.IndexFunc(s.names(), func(name string) bool { return taken[name].head != "" })
		if i < 0 {
			added = append(added, s)
		} else if !s.repeats(taken[s.names()[i]]) {
			return nil, false
		}
	}
	if len(added) == 0 {
		return slices.Clone(ours), true
	}
	i, j := countImports(a), countImports(added)
	imports, code := joinEntries(at, flatten(a[:i]), flatten(added[:j]), true), flatten(added[j:])
	switch {
	case len(code) == 0:
		return slices.Concat(imports, flatten(a[i:]), ourEnd), true
	case i == 0 && j == 0 && len(ourEnd)+len(theirEnd) == 0:
		return joinEntries(at, ours, code, false), true
	}
	return slices.Concat(imports, flatten(a[i:]), ourEnd[min(len(ourEnd), leadingBlanks(code)):], code, theirEnd), true
}

func (s statement) margin() int {
	return indent(s.lines[slices.IndexFunc(s.lines, func(line string) bool { return sameText(line, s.head) })])
}

func (s statement) leaves() bool { return leaves().MatchString(s.head) }

// names returns what the other side must not use too: the name that the statement
// declares and the number that it gives, or else its first line.
func (s statement) names() (names []string) {
	if m := pythonImport().FindStringSubmatch(s.head); m != nil {
		for name := range strings.SplitSeq(m[1], ",") {
			if words := strings.Fields(name); len(words) > 0 {
				names = append(names, words[len(words)-1])
			}
		}
	} else if name := declared(s.head); name != "" {
		names = append(names, name)
	}
	if m := numbered().FindStringSubmatch(s.head); m != nil {
		names = append(names, "="+m[1])
	}
	if len(names) == 0 && word().MatchString(s.head) {
		return []string{s.head}
	}
	return names
}

// repeats reports whether s says again what other does, and saying it once is the same.
func (s statement) repeats(other statement) bool {
	return slices.Equal(trimBlanks(s.lines), trimBlanks(other.lines)) && (imported().MatchString(s.head) || declares().MatchString(s.head))
}

func countImports(all []statement) (n int) {
	for n < len(all) && imported().MatchString(all[n].head) {
		n++
	}
	return n
}

func flatten(all []statement) (lines []string) {
	for _, s := range all {
		lines = append(lines, s.lines...)
	}
	return lines
}
