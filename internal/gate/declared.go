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

	"ralph/internal/ecosystem"
	"ralph/internal/text"
)

var (
	forbidding = text.Pattern(`(?i)\b(never|don'?t|don’t|do not|avoid|instead of|not use|deprecated|optional|for example|e\.g\.|single|specific|one test)`)
	// partialHeading starts a section on how to run less than all.
	partialHeading = text.Pattern(`(?i)\b(filter|examples?\b|single|specific|individual|subset|selecti)`)
	partial        = ecosystem.AnyOf(append(ecosystem.Gather(func(e *ecosystem.Ecosystem) []string { return e.Partial }),
		`<|\[|\{|…|\$|(^| )\.\.\.( |$)|path/to|::| -- [^-]`, ` (-k|-t|-g|-p|--grep|--filter|--help|--version|--list)([ =]|$)`)...)
	assignment = text.Pattern(`^[A-Z_]+=`)
	offPath    = ecosystem.Gather(func(e *ecosystem.Ecosystem) ecosystem.Names { return e.OffPath })
	bareTools  = ecosystem.Gather(func(e *ecosystem.Ecosystem) ecosystem.Names { return e.Bare })

	// taskKinds gives a task's kind by its name. The first row that matches decides.
	taskKinds = []struct {
		kind ecosystem.Kind
		name func() *regexp.Regexp
	}{
		{0, text.Pattern(`watch|fix|write|update|deploy|publish|release|install|setup|seed|docker|image|debug|bench|\b(dev|ui|serve|start|open|clean|live)\b`)},
		{ecosystem.E2E, text.Pattern(`e2e|integration`)},
		{ecosystem.Typecheck, text.Pattern(`type-?check|check[:-]types|\b(tsc|types|mypy)\b`)},
		{ecosystem.Lint, text.Pattern(`lint|\bvet\b|(format|fmt)[:_-]check|check[:_-](format|fmt)`)},
		{ecosystem.Test, text.Pattern(`\b(tests?|checks?|verify|validate|ci|gates?)\b|run_?tests`)},
		{ecosystem.Build, text.Pattern(`^build$`)},
	}
)

// declared returns the checks that AGENTS.md or CLAUDE.md name.
func declared(d ecosystem.Dir) []candidate {
	var found []candidate
	for _, name := range []string{"AGENTS.md", "CLAUDE.md", ".claude/CLAUDE.md"} {
		file, _ := text.Decode([]byte(d.Read(name))) // stray bytes in the prose do not spoil the commands
		for _, line := range codeLines(file.Text) {
			command, comment, _ := strings.Cut(strings.TrimPrefix(strings.TrimSpace(line), "$ "), " #")
			command = strings.TrimSpace(command)
			if kind := kindOfLine(d, command); kind != 0 && !forbidding().MatchString(comment) {
				for _, command := range inItsProject(d, command) {
					found = append(found, newCandidate(d, ecosystem.Gate{Kind: kind, Command: command}, name))
				}
			}
		}
	}
	return found
}

// inItsProject returns a command for each subfolder with a project for its tool, if the tool would find none in d. Notes
// often name that folder only in their prose. Any other command is returned as it is.
func inItsProject(d ecosystem.Dir, command string) (moved []string) {
	x := expandCommand(d, command)
	if len(x.tasks) > 0 || len(x.programs) == 0 {
		return []string{command}
	}
	p := x.programs[0]
	e := owners()[p.file]
	namesPath := func(arg string) bool {
		arg = path.Clean(arg[strings.IndexByte(arg, '=')+1:])
		return arg != "." && arg != p.args[1] && d.Has(arg) // the subcommand test is not the folder test
	}
	if e == nil || !e.Rooted || p.dir.Path != d.Path || d.Closest(e.Markers...).Has(e.Markers...) || slices.ContainsFunc(p.args[1:], namesPath) {
		return []string{command}
	}
	entries, _ := fs.ReadDir(d.FS, d.Path) // the FS notes its errors
	for _, entry := range entries {
		if name := entry.Name(); entry.IsDir() && !notProjects.Match(name) && d.Sub(name).Has(e.Markers...) {
			moved = append(moved, "cd "+text.ShellWord(name)+" && "+command)
		}
	}
	if moved == nil { // the project may be yet to come
		return []string{command}
	}
	return moved
}

// codeLines returns a document's shell lines and code spans, except those that it advises against.
func codeLines(source []byte) []string {
	var lines []string
	skipBelow := 0 // the level of the heading whose section is passed over
	document := goldmark.DefaultParser().Parse(mdtext.NewReader(source))
	_ = ast.Walk(document, func(node ast.Node, entering bool) (ast.WalkStatus, error) { // it returns no error of its own
		if h, ok := node.(*ast.Heading); ok && entering && (skipBelow == 0 || h.Level <= skipBelow) {
			if skipBelow = 0; h.Level > 1 && partialHeading().Match(h.Lines().Value(source)) { // a title may hold any word
				skipBelow = h.Level
			}
		}
		if !entering || skipBelow > 0 {
			return ast.WalkContinue, nil
		}
		switch n := node.(type) {
		case *ast.FencedCodeBlock:
			if language := string(n.Language(source)); slices.Contains([]string{"", "sh", "bash", "shell", "zsh", "console"}, language) {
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
	for raw := range strings.Lines(strings.NewReplacer("\\\r\n", " ", "\\\n", " ").Replace(string(block.Lines().Value(source)))) {
		switch line := strings.TrimPrefix(strings.TrimSpace(raw), "$ "); {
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

// kindOfLine returns the kind of a command line that checks the whole project and
// does nothing else, and zero for any other.
func kindOfLine(d ecosystem.Dir, line string) (kind ecosystem.Kind) {
	if strings.ContainsAny(strings.ReplaceAll(line, "&&", ""), "|;>`(&$") || !readShell(line).parsed {
		return 0
	}
	for command := range strings.SplitSeq(line, "&&") {
		words := slices.DeleteFunc(strings.Fields(command), assignment().MatchString)
		if len(words) == 2 && words[0] == "cd" && d.Has(words[1]) {
			d = d.Sub(words[1])
			continue
		}
		k := kindOfCommand(d, words)
		if k == 0 || partial().MatchString(strings.TrimSpace(command)) {
			return 0
		}
		if kind != ecosystem.Test || k == ecosystem.E2E { // tests and then a build are a test gate
			kind = max(kind, k)
		}
	}
	return kind
}

// kindOfCommand classifies a command by the names of the tasks that it runs, or else by its program.
func kindOfCommand(d ecosystem.Dir, words []string) ecosystem.Kind {
	x := expandCommand(d, strings.Join(words, " "))
	if len(x.tasks) == 0 {
		if len(x.programs) != 1 || offPath.Match(words[0]) || len(words) == 1 && !bareTools.Match(words[0]) {
			return 0
		}
		_, kind := x.programs[0].tool()
		return kind
	}
	names := strings.Join(slices.Compact(x.tasks), " ")
	for _, row := range taskKinds {
		if !row.name().MatchString(names) {
			continue
		}
		if row.kind == ecosystem.Test {
			return x.checkKind()
		}
		return row.kind
	}
	// A task may be named after the one tool that it runs: phpstan, clippy.
	if len(x.programs) == 1 {
		if tool, kind := x.programs[0].tool(); slices.Contains(strings.Fields(tool), names) {
			return kind
		}
	}
	return 0
}
