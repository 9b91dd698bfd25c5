package ecosystem

import (
	"bytes"
	"cmp"
	"path"
	"slices"
	"strings"

	"ralph/internal/text"
)

var nodeProduct = ProductSyntax{
	Functions: nodeFunctions,
	Tooling: Names{
		".*", "*.d.ts", "*.d.mts", "*.d.cts", "*.test-d.ts", "*.tst.ts", "*.min.js", "*.conf.js", "gulpfile.*", "Gruntfile.*", "*.stories.tsx", "*.stories.jsx",
		"*.config.js", "*.config.cjs", "*.config.mjs", "*.config.ts", "*.config.mts", "*.setup.js", "*.setup.ts",
	},
	Condition: AnyOf(`\bif \((.+)\)(?: *\{)?\s*$`, `\bif \((.+?)\) (?:return|throw|continue|break)\b`),
	Negation:  "!(%s)",
	Never:     "[].length > 0 && (%s)",
	UnderTest: AnyOf(`\b(?:JEST_WORKER_ID|NODE_TEST_CONTEXT)\b`, `\benv\.VITEST\w*`, `\bNODE_ENV *[!=]==? *["']test["']`, `\btypeof (?:global(?:This)?\.)?(?:jest|describe|it) *[!=]=`),
	Asserted:  AnyOf(`\bAssertionError\b`, `\bERR_ASSERTION\b`, `\bexpect\(.*\)\.`, `^\s*Error: expected `, `^# fail +[1-9]`, `^\s*operator: (?:\w*[eE]qual|ok|notOk|throws|match)`),
	Crashed:   AnyOf(`\w(?:Error|Exception)\b`),
	Frames:    func(message string) []Frame { return framesOf(nodeFrame(), message) },
}

var (
	nodeFrame = text.Pattern(`(?m)^\s*at (?:.*\()?(?:file://)?([^\s():]+):(\d+)`)
	// nodeBody matches the end of a function's parameters, up to its body.
	nodeBody = text.Pattern(`\)(?::[^;=(){}]*)?\s*(?:\{|=>)|[\w$]+\s*=>`)
	// These match the text before a function's parameters; their groups are its name.
	nodeNamed    = text.Pattern(`([\w$#]+)\s*\*?\s*(?:<[^()]*>)?\s*\z`)
	nodeAssigned = text.Pattern(`([\w$]+)(?:(?::[^=\n]*)?\s*=|\s*(:))\s*(?:async\b\s*)?(?:function\b\s*\*?\s*)?(?:<[^()]*>)?\z`)
	nodeKeywords = Names{"if", "for", "while", "switch", "catch", "with", "await"}
	nodeValue    = text.Pattern(`\breturn +[^;\s]`)
)

// nodeFunctions finds functions by their brackets. Of arrows whose body is an expression, it finds those with a name.
func nodeFunctions(_, code []byte, file string) (functions []Function) {
	typed, cast := strings.Contains(path.Ext(file), "t"), ""
	if typed {
		cast = " as never"
	}
	for _, m := range nodeBody().FindAllIndex(code, -1) {
		f, isArrow := Function{Span: Span{From: m[0]}}, code[m[1]-1] == '>'
		if code[m[0]] == ')' {
			f.From = opening(code, m[0])
		}
		before := code[bytes.LastIndexByte(code[:f.From], '\n')+1 : f.From]
		before = before[max(0, len(before)-200):]
		assigned := nodeAssigned().FindSubmatch(before)
		if assigned != nil {
			f.Name = string(assigned[1])
		} else if !isArrow {
			named := nodeNamed().FindSubmatch(before)
			if named == nil || nodeKeywords.Match(string(named[1])) || bytes.Contains(before, []byte("extends ")) && !bytes.Contains(before, []byte("<")) {
				continue
			}
			f.Name = strings.TrimPrefix(string(named[1]), "function")
		}
		if f.Body = m[1] - 1; isArrow {
			f.Body = len(code) - len(bytes.TrimLeft(code[m[1]:], " \t\r\n"))
		}
		// The condition keeps a type checker from taking the rest for dead code.
		const always = "[].length === 0"
		switch {
		case f.Body == len(code):
			continue
		case code[f.Body] == '{':
			f.To, f.Body = Closing(code, f.Body)+1, f.Body+1
			if f.Blanks = []string{" if (" + always + ") return;"}; nodeValue().Match(code[f.Body:f.To]) {
				f.Blanks = []string{" if (" + always + ") return undefined" + cast + ";", " if (" + always + ") return 1" + cast + ";"}
			}
		case assigned == nil || typed && (assigned[2] != nil || bytes.Contains(before, []byte("type "))):
			continue // a callback, or a type
		default:
			f.To = nextOutside(code, f.Body, ",;)]}\n")
			f.Blanks = []string{always + " ? undefined" + cast + " : ", always + " ? 1" + cast + " : "}
		}
		functions = append(functions, f)
	}
	slices.SortStableFunc(functions, func(a, b Function) int { return cmp.Compare(a.From, b.From) })
	return functions
}

var namesakeNumber = text.Pattern(` #\d+$`)

// nodeTitles returns a flag with a pattern for the tests' own titles. A title may hold a slash, so only its end is used.
func nodeTitles(flag string, tests []TestName) []string {
	titles := distinctOf(tests, func(t TestName) string {
		title := namesakeNumber().ReplaceAllString(t.Title, "")
		return title[strings.LastIndexByte(title, '/')+1:]
	})
	if titles == nil || titles[0] == "" {
		return nil
	}
	return []string{flag + "=" + anyName(titles) + "$"}
}

func selectJest(d, workdir Dir, _ []string, tests []TestName) Selection {
	return Selection{Args: slices.Concat(nodeTitles("--testNamePattern", tests), filesOf(d, workdir, tests))}
}

func selectMocha(_, _ Dir, _ []string, tests []TestName) Selection {
	return Selection{Args: nodeTitles("--grep", tests)}
}

// selectNode selects whole files, and only if the command names no files itself.
func selectNode(d, workdir Dir, args []string, tests []TestName) Selection {
	if slices.ContainsFunc(args[1:], func(arg string) bool { return !strings.HasPrefix(arg, "-") }) {
		return Selection{}
	}
	return Selection{Args: filesOf(d, workdir, tests)}
}
