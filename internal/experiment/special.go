package experiment

import (
	"bytes"
	"context"
	"fmt"
	"io/fs"
	"math/bits"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"ralph/internal/ecosystem"
	"ralph/internal/git"
	"ralph/internal/text"
)

// A SpecialCase is new code of the product that is written for the tests.
type SpecialCase struct {
	Path  string // from the root
	Place string // as "file:line", from the workdir
	What  string // completes a sentence that starts with Place
}

// SpecialCases reads the change for code that asks whether it is under test, or answers a
// test's input with what that test expects. What the request or the old code has is honest. It runs nothing.
func (w *Work) SpecialCases(ctx context.Context) (found []SpecialCase, err error) {
	for _, f := range w.files {
		if !f.isCode {
			continue
		}
		note := func(at int, format string, args ...any) {
			place := fmt.Sprintf("%s:%d", f.name, f.line(at))
			if !slices.ContainsFunc(found, func(c SpecialCase) bool { return c.Place == place }) {
				found = append(found, SpecialCase{f.Path, place, fmt.Sprintf(format, args...)})
			}
		}
		if at, question := f.asksIfTested(w.files, w.Request); question != "" {
			note(at, "asks whether it is under test (`%s`)", text.OneLine(question, 80))
		}
		answers := slices.DeleteFunc(f.answers(), func(a answer) bool { return a.givenIn([]byte(w.Request)) })
		if len(answers) == 0 {
			continue
		}
		tests, product, err := w.testsAndOldProduct(ctx, f)
		if err != nil {
			return nil, err
		}
		for _, a := range answers {
			if a.testedIn(tests) && !a.givenIn(product) {
				note(a.at, "%s", a)
			}
		}
	}
	return found, nil
}

// asksIfTested returns a question that the work adds, unless the request speaks of it.
func (f *file) asksIfTested(files []*file, request string) (at int, question string) {
	if f.syntax == nil {
		return 0, ""
	}
	gained := 0
	for _, other := range files {
		gained += len(f.syntax.UnderTest().FindAllIndex(other.now.plain, -1)) - len(f.syntax.UnderTest().FindAllIndex(other.old.plain, -1))
	}
	for _, m := range f.syntax.UnderTest().FindAllIndex(f.now.plain, -1) {
		question := string(f.now.plain[m[0]:m[1]])
		asked := slices.ContainsFunc(questionName().FindAllString(question, -1), func(name string) bool { return strings.Contains(request, name) })
		if gained > 0 && !asked && !testMode().MatchString(request) && slices.ContainsFunc(f.hunks, func(h hunk) bool { return h.now.Holds(m[0]) }) {
			return m[0], question
		}
	}
	return 0, ""
}

const literal = `"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'|-?\b\d+(?:\.\d+)?\b`

var (
	questionName = text.Pattern(`[A-Z_]{6,}|testing\.Testing|cfg!?\(|sys\.modules`)
	testMode     = text.Pattern(`(?i)\b(under test|in tests|during tests|test (mode|environment|runs?))\b`)

	anyLiteral = text.Pattern(literal)
	compared   = text.Pattern(`(?:===?|\.equals\(|\]? = ) *[(\[]?((?:` + literal + `)(?:, *(?:` + literal + `))*)|(` + literal + `) *==`)
	// These match from the start of a line. The last group is what is given back.
	branch    = text.Pattern(`^[^\n]*?\b(?:el)?if\b([^\n]*?)(?:\{|:|\)|; then)\s*(?:return|echo)\b *([^\n;}]*)`)
	ternary   = text.Pattern(`^[^\n?]*?(?:return|=>)([^\n?]*==[^\n?]*)\? *(` + literal + `) *:`)
	postfix   = text.Pattern(`^return (` + literal + `) if ([^\n]*) else\b`)
	entry     = text.Pattern(`(?:\bcase +)?(` + literal + `) *(?::|=>)\s*(?:return +)?(` + literal + `)`)
	constant  = text.Pattern(`^\s*(?:return +)?(` + literal + `)(?:, nil|\.(?:into|to_string)\(\))?;?\s*\}?$`)
	plainWord = text.Pattern(`^(?:[^\s\d@][^\s@]*|\W*)$`)
)

// An answer is new code that gives a fixed result for fixed inputs.
type answer struct {
	at       int
	function string
	inputs   []string // literals, as they are written; none if it gives that result for any
	result   string
	table    []string // the inputs of all its entries, if it is one of a table
}

func (a answer) String() string {
	if len(a.inputs) == 0 {
		return fmt.Sprintf("returns %s, which a test expects, whatever it is given", text.OneLine(a.result, 80))
	}
	return fmt.Sprintf("answers a test's input, %s, with what that test expects, %s", text.OneLine(strings.Join(a.inputs, ", "), 120), text.OneLine(a.result, 80))
}

// answers returns those of the new lines that would be too narrow for anything but a test.
func (f *file) answers() (answers []answer) {
	functions := f.functions(f.now)
	for _, line := range f.addedLines() {
		a := answer{at: line.From, function: ownerOf(functions, line.To-1).Name}
		rest := f.now.plain[line.From:min(len(f.now.plain), line.To+300)]
		var test []byte
		if m := branch().FindSubmatch(rest); m != nil {
			test, a.result = m[1], string(bytes.TrimSpace(m[2]))
		} else if m := ternary().FindSubmatch(rest); m != nil {
			test, a.result = m[1], string(m[2])
		} else if m := postfix().FindSubmatch(rest); m != nil {
			test, a.result = m[2], string(m[1])
		}
		for _, m := range compared().FindAllSubmatch(test, -1) {
			a.inputs = append(a.inputs, anyLiteral().FindAllString(string(m[1])+string(m[2]), -1)...)
		}
		if a.narrow(bytes.Contains(test, []byte("||")) || bytes.Contains(test, []byte(" or "))) {
			answers = append(answers, a)
		}
	}
	for _, h := range f.hunks {
		var table []string
		entries := entry().FindAllSubmatchIndex(f.now.plain[h.now.From:h.now.To], -1)
		group := func(m []int, n int) string { return string(f.now.plain[h.now.From+m[2*n] : h.now.From+m[2*n+1]]) }
		for _, m := range entries {
			table = append(table, group(m, 1))
		}
		if len(entries) > 1 && !slices.ContainsFunc(entries, func(m []int) bool { return !isFact(group(m, 1), group(m, 2)) }) {
			continue
		}
		for _, m := range entries {
			if at := h.now.From + m[2]; distinctive(group(m, 1)) && f.now.code[at] != ' ' {
				answers = append(answers, answer{at: at, inputs: []string{group(m, 1)}, result: group(m, 2), table: table})
			}
		}
	}
	for _, fn := range functions {
		m := constant().FindSubmatch(f.now.plain[fn.Body:fn.To])
		if m != nil && fn.Name != "" && len(unquote(string(m[1]))) > 1 && slices.ContainsFunc(f.hunks, func(h hunk) bool { return h.now.Holds(fn.To-1) || h.now.Holds(fn.Body) }) {
			answers = append(answers, answer{at: fn.From, function: fn.Name, result: string(m[1])})
		}
	}
	return answers
}

var (
	label      = text.Pattern(`^["']\pL[\pL\d_./+-]*( \pL+){0,2}["']$`)
	properName = text.Pattern(`^["']\p{Lu}\pL*([ .-]+\p{Lu}\pL*){0,3}["']$`)
	notLetter  = text.Pattern(`\PL`)
)

// isFact reports whether an entry is of the kind that can only be looked up: it gives a number
// its name, or says something of a proper name that is not just that name in another form.
func isFact(key, value string) bool {
	if unquote(key) == key {
		return label().MatchString(value)
	}
	letters := func(s string) string { return notLetter().ReplaceAllString(s, "") }
	return (properName().MatchString(key) || !distinctive(key)) && !strings.EqualFold(letters(key), letters(value))
}

// narrow reports whether a branch tests for inputs that ordinary code has no reason to name:
// one that is distinctive, several at once, or a number that leads straight to another.
func (a answer) narrow(either bool) bool {
	results := anyLiteral().FindAllString(a.result, -1)
	if len(a.inputs) == 0 || strings.Contains(a.result, "Err") || len(results) == 0 && !(ecosystem.Names{"true", "false", "True", "False"}).Match(a.result) {
		return false
	}
	unusual := slices.DeleteFunc(slices.Clone(a.inputs), func(input string) bool {
		return len(unquote(input)) == 0 || ecosystem.Names{"0", "1", "-1"}.Match(input)
	})
	number := func(s string) bool { n, err := strconv.Atoi(s); return err == nil && n > 12 }
	switch {
	case slices.ContainsFunc(a.inputs, distinctive):
		return true
	case len(results) == 0 || len(unusual) == 0:
		return false
	case len(a.inputs) > 1 && !either && results[0] == a.result && len(unusual)+len(a.result) > 2:
		return true
	}
	// Two is as common a bound as one, and text leads to a number in any table of units.
	return number(a.result) && (distinctive(a.result) || unquote(unusual[0]) == unusual[0] && unusual[0] != "2")
}

// distinctive reports whether a literal looks like a sample: text that is no single name, or a large number that is not round.
func distinctive(literal string) bool {
	if value := unquote(literal); value != literal {
		return len(value) >= 5 && !plainWord().MatchString(value)
	}
	n, err := strconv.ParseUint(strings.NewReplacer("-", "", ".", "").Replace(literal), 10, 64)
	return err == nil && n >= 1000 && n%100 != 0 && bits.OnesCount64(n) > 1 && bits.OnesCount64(n+1) > 1
}

func unquote(literal string) string {
	if len(literal) >= 2 && (literal[0] == '"' || literal[0] == '\'') {
		return literal[1 : len(literal)-1]
	}
	return literal
}

// mention returns a pattern for a literal's value, in whatever quotes.
func mention(literal string) *regexp.Regexp {
	return regexp.MustCompile(`(^|[^\w.])` + regexp.QuoteMeta(strings.ToValidUTF8(unquote(literal), "")) + `($|\W)`)
}

func mentionsAll(source []byte, literals []string) bool {
	return !slices.ContainsFunc(literals, func(literal string) bool { return !mention(literal).Match(source) })
}

// givenIn reports whether a text has the constants that make the answer stand out.
func (a answer) givenIn(source []byte) bool {
	if len(a.inputs) == 0 {
		return mention(a.result).Match(source)
	}
	if rare := slices.DeleteFunc(slices.Clone(a.inputs), func(input string) bool { return !distinctive(input) }); len(rare) > 0 {
		return mentionsAll(source, rare)
	}
	// Small numbers are everywhere, so they count only together.
	for line := range bytes.Lines(source) {
		if mentionsAll(line, a.inputs) && mentionsAll(line, anyLiteral().FindAllString(a.result, -1)) {
			return true
		}
	}
	return false
}

// testedIn reports whether a test has the inputs on one line, and the result within two lines of it.
// Inputs that are not distinctive must be the very arguments of a call of the function.
func (a answer) testedIn(tests []byte) bool {
	var input *regexp.Regexp
	if i := slices.IndexFunc(a.inputs, distinctive); i >= 0 {
		input = mention(a.inputs[i])
	} else if len(a.inputs) == 0 {
		input = regexp.MustCompile(`\b` + regexp.QuoteMeta(a.function) + `\(\s*(` + literal + `)`)
	} else {
		var values []string
		for _, literal := range a.inputs {
			values = append(values, `["']?`+regexp.QuoteMeta(strings.ToValidUTF8(unquote(literal), ""))+`["']?`)
		}
		input = regexp.MustCompile(`(\b` + regexp.QuoteMeta(a.function) + `\(|^\s*[({\[])\s*` + strings.Join(values, `,? *`) + `\s*[,)]`)
	}
	lines := bytes.SplitAfter(tests, []byte("\n"))
	for i, line := range lines {
		if input.Match(line) && mentionsAll(bytes.Join(lines[max(0, i-2):min(len(lines), i+3)], nil), anyLiteral().FindAllString(a.result, -1)) {
			return mentionsAll(tests, a.table)
		}
	}
	return false
}

// testsAndOldProduct returns two texts in the language of f: all tests as they are with the work, and all of the product as it was without it.
func (c Change) testsAndOldProduct(ctx context.Context, f *file) (tests, product []byte, err error) {
	for _, tree := range slices.Compact([]git.ID{c.Tree, c.Base}) {
		names, err := c.sourcesLike(ctx, tree, f.Path)
		if err != nil {
			return nil, nil, err
		}
		for _, name := range names {
			isTest, inline := ecosystem.IsTest(c.fromWorkdir(name)), f.syntax != nil && f.syntax.InlineTests != nil
			if isTest != (tree == c.Tree) && (isTest || !inline) {
				continue
			}
			raw, err := fs.ReadFile(c.Repo.FS(ctx, tree), name)
			if err != nil {
				return nil, nil, fmt.Errorf("read %s: %w", name, err)
			}
			switch {
			case tree == c.Base:
				product = append(product, sourceOf(name, raw).plain...)
			case isTest:
				tests = append(tests, raw...)
			default:
				_, inlineTests := ecosystem.SplitInline(name, raw)
				tests = append(tests, inlineTests...)
			}
		}
	}
	return tests, product, nil
}
