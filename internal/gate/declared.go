package gate

import (
	"bytes"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	mdtext "github.com/yuin/goldmark/text"
	"mvdan.cc/sh/v3/syntax"

	"ralph/internal/text"
)

var (
	forbidding = text.Pattern(`(?i)\b(never|don'?t|don’t|do not|avoid|instead of|not use|deprecated|optional|for example|e\.g\.|single|specific|one test)`)
	narrowing  = text.Pattern(`<|\[|\{|…|\$|(^| )\.\.\.( |$)|path/to|::| (-run|-bench|-fuzz|-k|-t|-g|-p|--grep|--filter|--test[NP]\w+|--help|--version|--list|--collect-only)([ =]|$)` +
		`|\.(py|go|rs|[cm]?[jt]sx?)( |$)| -- [^-]|^cargo test [^-]|^go (test|vet|build)( -\S+)*( \./[^.]| \.?$|$)|^make .*=`)
	taskKinds = []struct {
		kind kind
		name func() *regexp.Regexp
	}{
		{noKind, text.Pattern(`watch|fix|write|update|deploy|publish|release|install|setup|seed|docker|image|debug|bench|\b(dev|ui|serve|start|open|clean|live)\b`)},
		{e2e, text.Pattern(`e2e|integration`)},
		{typecheck, text.Pattern(`type-?check|check[:-]types|\b(tsc|types|mypy)\b`)},
		{lint, text.Pattern(`lint|\bvet\b|(format|fmt)[:_-]check|check[:_-](format|fmt)`)},
		{test, text.Pattern(`\b(tests?|checks?|verify|validate|ci|gates?)\b|run_?tests`)},
		{build, text.Pattern(`^build$`)},
	}
)

// declared returns the checks that the project's notes for agents name.
func declared(fsys fs.FS, dir string) []candidate {
	var found []candidate
	for _, name := range []string{"AGENTS.md", "CLAUDE.md", ".claude/CLAUDE.md"} {
		data, err := fs.ReadFile(fsys, path.Join(dir, name))
		if err != nil {
			continue
		}
		file, _ := text.Decode(data) // stray bytes in the prose do not spoil the commands
		for _, line := range codeLines(file.Text) {
			command, comment, _ := strings.Cut(strings.TrimPrefix(strings.TrimSpace(line), "$ "), " #")
			command = strings.TrimSpace(command)
			if k := kindOfCommand(fsys, dir, command); k != noKind && !forbidding().MatchString(comment) {
				found = append(found, candidate{kind: k, command: command})
			}
		}
	}
	return found
}

// codeLines returns a document's shell lines and code spans, less those that it advises against.
func codeLines(source []byte) []string {
	var lines []string
	document := goldmark.DefaultParser().Parse(mdtext.NewReader(source))
	_ = ast.Walk(document, func(node ast.Node, entering bool) (ast.WalkStatus, error) { // it returns no error of its own
		if !entering {
			return ast.WalkContinue, nil
		}
		switch n := node.(type) {
		case *ast.FencedCodeBlock:
			if language := string(n.Language(source)); language == "" || among(language, "sh bash shell zsh console") {
				lines = append(lines, blockLines(n, source)...)
			}
		case *ast.CodeBlock:
			lines = append(lines, blockLines(n, source)...)
		case *ast.CodeSpan:
			if span, ok := n.FirstChild().(*ast.Text); ok && n.ChildCount() == 1 {
				if !advisesAgainst(source[max(0, span.Segment.Start-200):span.Segment.Start]) {
					lines = append(lines, string(span.Segment.Value(source)))
				}
			}
		}
		return ast.WalkContinue, nil
	})
	return lines
}

// advisesAgainst reports whether the last sentence of lead forbids what follows, or makes it an example.
func advisesAgainst(lead []byte) bool {
	return forbidding().Match(lead[max(0, bytes.LastIndexAny(lead, "\n;"), bytes.LastIndex(lead, []byte(". "))):])
}

// blockLines returns the lines of a code block, each with the cd that came before it.
func blockLines(block ast.Node, source []byte) []string {
	if lead := block.PreviousSibling(); lead != nil && lead.Kind() != ast.KindFencedCodeBlock && advisesAgainst(bytes.TrimSpace(lead.Lines().Value(source))) {
		return nil
	}
	var lines []string
	cd, advised := "", true
	for _, raw := range logicalLines(string(block.Lines().Value(source))) {
		switch line := strings.TrimPrefix(joined(raw), "$ "); {
		case line == "" || line[0] == '#':
			advised = !forbidding().MatchString(line)
		case strings.HasPrefix(line, "cd ") && !strings.Contains(line, "&&"):
			cd = line + " && "
		case advised:
			lines = append(lines, cd+line)
		}
	}
	return lines
}

// kindOfCommand returns the kind of a command that checks the whole project and
// does nothing else, and noKind for any other.
func kindOfCommand(fsys fs.FS, dir, command string) kind {
	file, err := syntax.NewParser().Parse(strings.NewReader(command), "")
	if err != nil || len(file.Stmts) != 1 || strings.ContainsAny(command, "|;>`(") || strings.Contains(strings.ReplaceAll(command, "&&", ""), "&") {
		return noKind
	}
	weightiest := noKind
	for part := range strings.SplitSeq(command, "&&") {
		words := slices.DeleteFunc(strings.Fields(part), func(word string) bool { return assignment().MatchString(word) })
		if arg(words, 0) == "cd" {
			if dir = path.Join(dir, arg(words, 1)); len(words) != 2 || !exists(fsys, dir) {
				return noKind
			}
			continue
		}
		k := kindOfCall(fsys, dir, words)
		if k == noKind || narrowing().MatchString(strings.TrimSpace(part)) {
			return noKind
		}
		if weightiest != test || k == e2e {
			weightiest = max(weightiest, k)
		}
	}
	return weightiest
}

var assignment = text.Pattern(`^[A-Z_]+=`)

func kindOfCall(fsys fs.FS, dir string, words []string) kind {
	t := follow(fsys, dir, strings.Join(words, " "))
	if len(t.scripts)+len(t.packages)+len(t.makes)+len(t.justs) == 0 {
		// A program's bare name, such as `eslint` or `vitest`, is a mention, and may not be on PATH.
		if len(t.calls) != 1 || len(words) == 1 && words[0] != "pytest" || among(words[0], "tsc vue-tsc eslint biome prettier jest vitest mocha playwright cypress") {
			return noKind
		}
		return toolKinds[t.calls[0].tool()]
	}
	_, names := options(words[1:], "-C --prefix --dir --cwd -w --workspace")
	names = slices.DeleteFunc(names, func(name string) bool { return name == "run" })
	if strings.Contains(words[0], "/") {
		names = append([]string{path.Base(words[0])}, names...)
	}
	for _, row := range taskKinds {
		if row.name().MatchString(strings.Join(names, " ")) {
			if row.kind == test {
				return kindOfCalls(t.calls, test)
			}
			return row.kind
		}
	}
	return noKind
}
