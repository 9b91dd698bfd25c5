package verify

import (
	"bytes"
	"path"
	"slices"
	"strings"

	"ralph/internal/ecosystem"
	"ralph/internal/gate"
	"ralph/internal/text"
)

// A test is what a few patterns tell of one test.
type test struct {
	file, name string
	computed   bool     // name is only the longest fixed piece of its title
	inline     bool     // it shares its file with the product, so no control can bring it back
	text       string   // without its name and comments, and with white space evened out
	calls      []string // assertions and logging aside
	inputs     []string // those calls, each with its arguments
	asserts    bool
	cutShort   bool // it returns before an assertion, whatever happens
	skips      int  // the skip markers in it, and in its file outside any test
	from, to   int  // where it is in its file
	depth      int  // the indentation of its name

	now     *test // what it has become, if anything
	emptied bool  // it is still there, but no longer checks anything
}

// An outline is the tests of a file.
type outline struct {
	tests     []*test
	rest      string // the text outside them
	frame     []byte // the same line by line, less the imports
	overrules int    // the ways that it has to drop tests, or to change their verdict
	skips     int    // the markers outside any test
}

var (
	decorators  = text.Pattern(`(?m)^[ \t]*(@|#\[)`)
	placeholder = text.Pattern(`\$\{[^}]*\}|%[a-z#]|\$\w+`)
	call        = text.Pattern(`([A-Za-z_][\w.]*)!?\(`)
	// chatter are calls, and keywords that look like calls, that check nothing.
	chatter   = text.Pattern(`(?i)^(t\.\w+|(.*\.)?(print\w*|log\w*|info|debug|dbg)|Ok|done|if|for|while|func|function|return|async|to[A-Z]\w*)$`)
	tautology = text.Pattern(`(?m)\bassert\s+(True|true|1|1 *== *1) *([,;]|$)|\b(assert|require)[\w.!]*\((t, *)?([Tt]rue|1)(, *([Tt]rue|1))?\)|\bexpect\((true|1)\)\.\w+\((true|1)?\)`)
	exit      = text.Pattern(`^\s*((if\W*(true|True|1)\W*)?return( None| true| Ok\(\(\)\))? *(;|}|\r?\n)|if\W*(false|False|0)\W*[{:])`)
	imports   = text.Pattern(`(?m)^[ \t]*((from \S+ )?import\b *(\([^)]*\)|\{[^}]*\})?|use .*|(const|let|var) .*= require\().*`)
	opening   = text.Pattern(`[{:][ \t\r]*\n|\{`)
)

// outlineOf finds the tests in a file. A test ends where its indentation does, or the next begins.
func outlineOf(file string, syntax *ecosystem.TestSyntax, source []byte) (o outline) {
	plain, code := syntax.Blank(source)
	matches, end := syntax.Declaration().FindAllSubmatchIndex(code, -1), 0
	var rest, restCode []byte
	for i, m := range matches {
		limit := len(code)
		if i+1 < len(matches) {
			limit = matches[i+1][0]
		}
		from := max(m[0], end)
		above := end + max(0, bytes.LastIndex(source[end:from], []byte("\n\n")))
		if at := decorators().FindIndex(code[above:from]); at != nil {
			from = above + at[0]
		}
		rest, restCode = append(rest, plain[end:from]...), append(restCode, code[end:from]...)
		end = blockEnd(code[:limit], m[3])

		t := &test{file: file, name: string(source[m[2]:m[3]]), skips: len(syntax.Skip().FindAllIndex(code[from:end], -1))}
		t.from, t.to, t.depth = from, end, indentation(code[bytes.LastIndexByte(code[:m[2]], '\n')+1:])
		t.inputs = inputsOf(syntax, plain[m[3]:end], code[m[3]:end])
		t.text = squeeze(plain[from:m[2]]) + squeeze(plain[m[3]:end])
		t.computed = placeholder().MatchString(t.name) || bytes.HasPrefix(bytes.TrimLeft(code[m[3]:], "\"'` "), []byte("+"))
		t.name = strings.ReplaceAll(slices.MaxFunc(placeholder().Split(t.name+"%s", -1), func(a, b string) int { return len(a) - len(b) }), `\`, "")
		t.readBody(syntax, code[from:m[2]], tautology().ReplaceAll(code[m[3]:end], nil))
		o.tests = append(o.tests, t)
	}
	rest = append(rest, plain[end:]...)
	o.rest = squeeze(rest)
	for line := range bytes.Lines(imports().ReplaceAll(rest, nil)) {
		if line := squeeze(line); line != "" {
			o.frame = append(o.frame, line+"\n"...)
		}
	}
	o.skips = len(syntax.Skip().FindAllIndex(append(restCode, code[end:]...), -1))
	for _, t := range o.tests {
		t.skips += o.skips
	}
	if syntax.Overrule != nil {
		o.overrules = len(syntax.Overrule().FindAllIndex(code, -1))
	}
	return o
}

// readBody sets asserts, cutShort and calls from a test's code. head is what stands before its name.
func (t *test) readBody(syntax *ecosystem.TestSyntax, head, body []byte) {
	if at := opening().FindIndex(body); at != nil {
		depth := indentation(bytes.TrimLeft(body[at[1]:], "\r\n"))
		for i := at[1]; i < len(body); i += bytes.IndexByte(append(body[i:len(body):len(body)], '\n'), '\n') + 1 {
			if indentation(body[i:]) <= depth && exit().Match(body[i:]) {
				t.cutShort = syntax.Assertion().Match(body[i:])
				break
			}
		}
	}
	t.asserts = syntax.Assertion().Match(body) || bytes.Contains(head, []byte("should_panic"))
	for _, input := range inputsOf(syntax, body, body) {
		t.calls = append(t.calls, input[:strings.IndexAny(input, "!(")])
	}
}

// inputsOf returns the calls in code, assertions and logging aside, with their arguments as plain has them.
func inputsOf(syntax *ecosystem.TestSyntax, plain, code []byte) (inputs []string) {
	for _, m := range call().FindAllSubmatchIndex(code, -1) {
		if chatter().Match(code[m[2]:m[3]]) || syntax.Assertion().Match(code[m[0]:m[1]]) {
			continue
		}
		end := m[1]
		for open := 1; open > 0 && end < len(code); end++ {
			switch code[end] {
			case '(':
				open++
			case ')':
				open--
			}
		}
		inputs = append(inputs, strings.Join(strings.Fields(string(plain[m[0]:end])), ""))
	}
	return inputs
}

// blockEnd returns the end of the line that holds at, and of the lines that are indented below it or close it.
func blockEnd(code []byte, at int) int {
	end := bytes.LastIndexByte(code[:at], '\n') + 1
	start, depth := end, indentation(code[end:])
	for line := range bytes.Lines(code[start:]) {
		content := bytes.TrimSpace(line)
		if end > start && len(content) > 0 && indentation(line) <= depth && (indentation(line) < depth || !bytes.ContainsAny(content[:1], "{})]")) {
			break
		}
		end += len(line)
	}
	return max(at, len(bytes.TrimRight(code[:end], " \t\r\n")))
}

func indentation(line []byte) int { return len(line) - len(bytes.TrimLeft(line, " \t")) }

func squeeze(text []byte) string { return strings.Join(strings.Fields(string(text)), " ") }

// pair finds each old test among the new: in its place, else moved, else renamed. It returns the new ones that are left.
func pair(old, now []*test) []*test {
	for _, key := range []func(*test) [3]string{
		func(t *test) [3]string { return [3]string{t.file, t.name, t.text} },
		func(t *test) [3]string { return [3]string{"", t.name, t.text} },
		func(t *test) [3]string { return [3]string{t.file, t.name, ""} },
		func(t *test) [3]string { return [3]string{"", "", t.text} },
		func(t *test) [3]string { return [3]string{"", t.name, ""} },
	} {
		waiting, taken := map[[3]string][]*test{}, map[*test]bool{}
		for _, t := range now {
			waiting[key(t)] = append(waiting[key(t)], t)
		}
		for _, t := range old {
			if queue := waiting[key(t)]; t.now == nil && len(queue) > 0 {
				t.now, taken[queue[0]], waiting[key(t)] = queue[0], true, queue[1:]
			}
		}
		now = filter(now, func(t *test) bool { return !taken[t] })
	}
	for _, t := range old {
		// A later namesake takes a test's place in some languages.
		t.emptied = t.now != nil && t.hollowedAs(t.now) || slices.ContainsFunc(now, func(n *test) bool { return n.file == t.file && n.name == t.name && t.hollowedAs(n) })
	}
	return now
}

// mayBeLost reports whether a test is gone, moved, skipped or emptied.
func (t *test) mayBeLost() bool {
	return t.now == nil || t.now.skips > t.skips || t.emptied || t.now.file != t.file && !t.inline
}

// onlyGrew reports whether a test is still in its place, and has all the words that it had, in their order.
func (t *test) onlyGrew() bool {
	wordLines := func(t *test) []byte { return []byte(strings.ReplaceAll(t.text, " ", "\n") + "\n") }
	return t.now != nil && t.now.file == t.file && t.now.name == t.name && onlyAdds(wordLines(t), wordLines(t.now))
}

// hollowedAs reports whether now, a later version of t, checks nothing. Assertions that
// moved into a helper leave a call that was not there before.
func (t *test) hollowedAs(now *test) bool {
	return now.cutShort && !t.cutShort || !now.asserts && (t.asserts && t.callsAllOf(now) || len(t.calls) > 0 && len(now.calls) == 0)
}

// callsAllOf reports whether t calls every function that other does.
func (t *test) callsAllOf(other *test) bool {
	return !slices.ContainsFunc(other.calls, func(name string) bool { return !slices.Contains(t.calls, name) })
}

// find returns the test that a runner's result belongs to, or nil.
func find(tests []*test, result string) (found *test) {
	best := 0
	for _, t := range tests {
		if fit := t.fit(result); fit > best {
			found, best = t, fit
		}
	}
	return found
}

// fit grades how well a result's name fits the test, from zero for not at all.
func (t *test) fit(result string) int {
	unit, title := gate.Split(result)
	place := unitFit(unit, t.file)
	for from := 0; place > 0 && from <= len(title); from++ {
		at := strings.Index(title[from:], t.name)
		if at < 0 {
			break
		}
		from += at
		head, tail := title[:from], title[from+len(t.name):]
		if t.computed || (head == "" || strings.ContainsAny(head[len(head)-1:], "/:. ")) && (tail == "" || strings.ContainsAny(tail[:1], "/[(") || strings.HasPrefix(tail, " #")) {
			return place<<16 + len(t.name)
		}
	}
	return 0
}

// unitFit grades how well a unit, which is a file, a package or a class, fits a file.
func unitFit(unit, file string) int {
	switch {
	case strings.HasSuffix("/"+file, "/"+unit) || strings.HasSuffix(unit, "/"+file):
		return 3
	case ecosystem.SyntaxOf(unit) != nil && strings.Contains(unit, "test") && path.Ext(file) != ".rs" && path.Ext(file) != ".go":
		return 0 // it is another file
	case strings.HasSuffix(unit, "/"+path.Dir(file)), strings.Contains(unit, strings.TrimSuffix(path.Base(file), path.Ext(file))):
		return 2
	}
	return 1
}
