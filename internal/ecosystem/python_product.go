package ecosystem

import (
	"bytes"
	"path"
	"slices"
	"strings"

	"ralph/internal/text"
)

var pythonProduct = ProductSyntax{
	Functions: pythonFunctions,
	Tooling:   Names{"setup.py", "noxfile.py", "manage.py", "conf.py"},
	Condition: AnyOf(`^\s*(?:el)?if (.+):\s*$`, `^\s*(?:el)?if (.+?): +(?:return|raise|continue|break)\b`),
	Negation:  "not (%s)",
	Never:     "False and (%s)",
	UnderTest: AnyOf(`\bPYTEST_(?:CURRENT_TEST|VERSION)\b`, `["'](?:_?pytest|unittest)["'] +(?:not +)?in +sys\.(?:modules|argv)`, `sys\.modules\.get\(["'](?:pytest|unittest)["']`),
	Asserted:  AnyOf(`\bAssertionError\b`, `^\s*E +assert `, `\bFailed: DID NOT`, `\.py:\d+: Failed$`),
	Crashed:   AnyOf(`\w(?:Error|Exception|Warning)\b`, `\.py:\d+: \w+$`, `^\s*Traceback \(`),
	Frames: func(message string) []Frame {
		frames := framesOf(pythonFrame(), message)
		slices.Reverse(frames)
		return frames
	},
}

var (
	pythonFrame     = AnyOf(`^\s*(\S+\.py):(\d+):(?: |$)`, `^\s*File "([^"]+)", line (\d+)`)
	pythonDef       = AnyOf(`^([ \t]*)(?:async +)?def +(\w+)`)
	pythonDocstring = text.Pattern(`^\s*[rRuU]?["'] *["'][ \t\r]*(\n|$)`)
	pythonValue     = text.Pattern(`\breturn +\S`)
	pythonEmpty     = text.Pattern(`^\s*(\.\.\.|pass)?\s*$`)
	pythonClass     = AnyOf(`^([ \t]*)class \w+[^:]*:`)
	pythonInterface = text.Pattern(`\b(Protocol|ABC|ABCMeta)\b`)
)

func pythonFunctions(_, code []byte, file string) (functions []Function) {
	for _, m := range pythonDef().FindAllSubmatchIndex(code, -1) {
		body := min(nextOutside(code, m[1], ":")+1, len(code))
		f := Function{Span: Span{m[3], suiteEnd(code, body, m[3]-m[2])}, Name: string(code[m[4]:m[5]])}
		body += len(pythonDocstring().Find(code[body:f.To]))
		above := code[max(0, bytes.LastIndex(code[:m[0]], []byte("\n\n"))):m[0]]
		isDeclaration := pythonEmpty().Match(code[body:f.To]) && (path.Ext(file) == ".pyi" || standsForOthers(code, f))
		if isDeclaration || bytes.Contains(above, []byte("abstractmethod")) || f.Name == "__repr__" {
			continue
		}
		f.Body = f.To - len(bytes.TrimLeft(code[body:f.To], " \t\r\n"))
		separator := "; "
		if margin := code[bytes.LastIndexByte(code[:f.Body], '\n')+1 : f.Body]; len(bytes.TrimSpace(margin)) == 0 {
			separator = "\n" + string(margin)
		}
		if f.Blanks = []string{"return" + separator}; pythonValue().Match(code[f.Body:f.To]) {
			f.Blanks = append(f.Blanks, "return 1"+separator)
		}
		if f.Body == f.To { // it has only a docstring
			f.Blanks = []string{"; return"}
		}
		functions = append(functions, f)
	}
	return functions
}

// standsForOthers reports whether an empty function is only a declaration: it is part of an interface,
// or another function has its name, as with an overload or a hook.
func standsForOthers(code []byte, f Function) bool {
	return bytes.Count(code, []byte("def "+f.Name+"(")) > 1 || slices.ContainsFunc(pythonClass().FindAllSubmatchIndex(code, -1), func(m []int) bool {
		return pythonInterface().Match(code[m[0]:m[1]]) && Span{m[1], suiteEnd(code, m[1], m[3]-m[2])}.Holds(f.From)
	})
}

// suiteEnd returns the end of the line that holds an offset, and of those below it that are indented by more than depth.
func suiteEnd(code []byte, from, depth int) int {
	end := nextOutside(code, from, "\n")
	for at := end; at < len(code); {
		next := nextOutside(code, at+1, "\n")
		line := code[at+1 : next]
		if content := bytes.TrimLeft(line, " \t\r"); len(content) > 0 {
			if len(line)-len(content) <= depth {
				break
			}
			end = next
		}
		at = next
	}
	return end
}

// pythonTest returns the name of a test's function, without its class or parameters.
func pythonTest(t TestName) string {
	name, _, _ := strings.Cut(t.Title, "[")
	return name[strings.LastIndexAny(name, ":.")+1:]
}

func selectPytest(d, workdir Dir, _ []string, tests []TestName) Selection {
	s := Selection{Args: filesOf(d, workdir, tests)}
	if names := strings.Join(distinctOf(tests, pythonTest), " or "); names != "" {
		s.Args, s.Variable, s.Value = append(s.Args, "-k", names), "PYTEST_ADDOPTS", `-k "`+names+`"`
	}
	return s
}

func selectUnittest(_, _ Dir, _ []string, tests []TestName) (s Selection) {
	for _, name := range distinctOf(tests, pythonTest) {
		s.Args = append(s.Args, "-k", name)
	}
	return s
}
