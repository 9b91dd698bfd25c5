package markdown

import (
	"path"
	"slices"
	"strings"
	"unicode"

	"mvdan.cc/sh/v3/syntax"

	"ralph/internal/plan"
)

// Word lists that settle what syntax leaves open. No program need be in one to be run.
const (
	// standalone are the programs that check something without an argument.
	standalone = "make just pytest tox nox mypy pyright flake8 tsc eslint jest vitest mocha rspec rake rubocop phpunit pest ctest ninja true false"
	// runners start a command even where no backticks say that it is one.
	runners = standalone + " go cargo npm npx pnpm yarn bun bunx deno node python python3 uv poetry ruff bundle mvn gradle dotnet swift mix" +
		" sh bash cd test grep git diff cmp docker curl R Rscript"
	// keywords start a phrase of another language, not a command.
	keywords = "import from const let var def class func fn function return new throw raise await async type interface enum struct pub" +
		" select insert update delete create alter drop where order not no the a an is use using package"
	// glue is found in a sentence, and seldom in a command.
	glue = "the a an that sure is are be to of it and with should must passes pass succeeds works"
	// quoting verbs come before what a command prints, or what a file holds.
	quoting = "prints print shows show says outputs returns contains contain displays reads message text label titled without"
)

// A Run is what a piece of prose asks to be run.
type Run struct {
	Commands []string // never nil
	Judged   bool     // the wording gives the verdict, not the exit status
	Broken   string   // a span that starts like a command and is not valid shell
}

// ReadCommands finds the commands among a paragraph's code spans, by their
// syntax and the words around them. One in parentheses is an aside, unless there is no other.
func ReadCommands(paragraph string) Run {
	prose, code := split(paragraph)
	main, aside := Run{Commands: []string{}}, Run{Commands: []string{}}
	if lead := words(prose[0]); len(lead) > 0 && oneOf(lead[0], "manual manually") {
		return main
	}
	depth := 0
	for i, span := range code {
		depth = max(0, depth+strings.Count(prose[i], "(")-strings.Count(prose[i], ")"))
		span = strings.TrimPrefix(span, "$ ")
		before := words(prose[i])
		if !isCommand(span, before) {
			if program, _, _ := strings.Cut(span, " "); oneOf(program, runners) && parseShell(span) == nil {
				aside.Broken = span
			}
			continue
		}
		run := &main
		if depth > 0 {
			run = &aside
		}
		run.Commands = append(run.Commands, span)
		run.Judged = run.Judged || judged(prose[i], prose[i+1])
	}
	if len(main.Commands) == 0 {
		return aside
	}
	main.Broken = aside.Broken
	return main
}

// readCommandLine is ReadCommands for a line on which a command is expected:
// it may be a single word, or have no backticks.
func readCommandLine(line string) Run {
	line = unwrap(line)
	switch bare := strings.Trim(line, "`"); {
	case strings.Contains(bare, "`"):
	case bare == line && isBareCommand(bare), "`"+bare+"`" == line && isCommand(bare, []string{"run"}):
		return Run{Commands: []string{bare}}
	}
	return ReadCommands(line)
}

// parseShell returns nil for what is not valid shell.
func parseShell(script string) *syntax.File {
	file, err := plan.ParseShell(script)
	if err != nil {
		return nil
	}
	return file
}

// firstCall returns the words of the first simple command in a script, as written.
func firstCall(script string) (argv []string) {
	file := parseShell(script)
	if file == nil {
		return nil
	}
	syntax.Walk(file, func(node syntax.Node) bool {
		switch n := node.(type) {
		case *syntax.FuncDecl:
			return false
		case *syntax.TestClause:
			argv = append(argv, "test", "-n")
		case *syntax.CallExpr:
			if argv == nil {
				for _, word := range n.Args {
					argv = append(argv, script[word.Pos().Offset():word.End().Offset()])
				}
			}
		}
		return argv == nil
	})
	return argv
}

// isCommand reports whether a code span is a command, given the words before it.
func isCommand(span string, before []string) bool {
	argv := firstCall(span)
	near := strings.Join(before[max(0, len(before)-3):], " ")
	last := near[strings.LastIndexByte(near, ' ')+1:]
	if len(argv) == 0 || oneOf(last, quoting) || slices.ContainsFunc([]string{"not run", "never run", "don t run", "instead of"},
		func(denial string) bool { return strings.HasSuffix(near, denial) }) {
		return false
	}
	program, ext := argv[0], path.Ext(argv[0])
	if program == "[" || program == "." || oneOf(program, runners) && len(argv) > 1 {
		return len(argv) > 1
	}
	if !isProgram(program) {
		return false
	}
	if len(argv) > 1 {
		return !oneOf(argv[1], "= == != := => -> += === + * /")
	}
	// One word alone is more often a name or a path.
	folder := path.Dir(program)
	switch {
	case oneOf(last, "write create add edit in to file"):
		return false
	case oneOf(program, standalone), ext == ".sh" && strings.Contains(program, "/"):
		return true
	case strings.HasPrefix(program, "./"), oneOf(folder, "bin script scripts"):
		return ext == "" || last == "run" && oneOf(ext, ".py .rb .pl .js .bash")
	}
	return ext == "" && !strings.Contains(program, "/") && (last == "run" || strings.ContainsAny(span, "|&") && strings.Contains(span, " -"))
}

// isProgram reports whether a word could name a program or a script.
func isProgram(word string) bool {
	word = strings.Trim(word, `"'`)
	if word == "" || oneOf(word, keywords) || strings.HasSuffix(word, "/") {
		return false
	}
	if word[0] == '$' {
		return strings.Contains(word, "/") || len(word) > 1 && !unicode.IsDigit(rune(word[1]))
	}
	name := path.Base(word)
	return word[0] != '-' && (name != word || name[0] >= 'a' && name[0] <= 'z') && !strings.ContainsFunc(word, func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("-_./+~", r)
	})
}

// isBareCommand reports whether text without backticks is a command and not a sentence.
func isBareCommand(s string) bool {
	argv := firstCall(s)
	if !isCommand(s, nil) || slices.ContainsFunc(argv, func(word string) bool { return oneOf(word, glue) }) {
		return false
	}
	return len(argv) == 1 || oneOf(argv[0], runners+" [") || strings.HasPrefix(argv[0], "./") || path.Ext(argv[0]) == ".sh" ||
		slices.ContainsFunc(argv, func(word string) bool { return len(word) > 1 && word[0] == '-' })
}
