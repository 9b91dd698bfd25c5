package ecosystem

import (
	"path"
	"slices"
	"strings"

	"ralph/internal/text"
)

var rustProduct = ProductSyntax{
	Functions:   rustFunctions,
	InlineTests: rustInlineTests,
	Tooling:     Names{"build.rs"},
	Condition:   AnyOf(`\bif ([^{=]+(?:[!=<>]=[^{=]+)*) \{`),
	Negation:    "!(%s)",
	Never:       "false && (%s)",
	UnderTest:   AnyOf(`\bcfg!\((?:not\()?test\)`, `#\[cfg\(not\(test\)\)\]\s*(?:return\b|let\b|\{|(?:pub(?:\(\w+\))? )?fn\b)`),
	Asserted:    AnyOf(`\bassertion\b`, `did not panic`, `panicked at (?:\S+/)?tests/`),
	Crashed:     AnyOf(`\bpanicked at\b`, `overflowed its stack`),
	Frames:      func(message string) []Frame { return framesOf(rustAssertion(), message) },
}

var (
	// rustAssertion matches where an assertion failed. Other panics are not placed, as a test may well check by unwrap.
	rustAssertion = text.Pattern(`panicked at (\S+\.rs):(\d+):\d+:\s+assertion\b`)
	rustFn        = text.Pattern(`\bfn +(\w+)`)
	rustReturns   = text.Pattern(`(?s)^\s*->\s*(.*?)\s*(?:\bwhere\b.*)?$`)
	rustTestItem  = text.Pattern(`#\[(?:cfg\((?:all\()?test\b|(?:\w+::)*test\b)`)
	rustInteger   = text.Pattern(`^[iu](\d+|size)$`)
	rustText      = text.Pattern(`^(&('\w+ )?str|String)$`)
	rustWrapper   = text.Pattern(`^(?:\w+::)*(Option|\w*Result)\b`)
)

func rustFunctions(_, code []byte, _ string) (functions []Function) {
	for _, m := range rustFn().FindAllSubmatchIndex(code, -1) {
		open, name := nextOutside(code, m[1], "{;"), string(code[m[2]:m[3]])
		if open == len(code) || code[open] == ';' || name == "main" {
			continue
		}
		f := Function{Span: Span{m[0], Closing(code, open) + 1}, Name: name, Body: open + 1}
		parameters := Closing(code, nextOutside(code[:open], m[1], "("))
		for _, value := range rustValues(Captured(rustReturns(), string(code[min(parameters+1, open):open]))) {
			f.Blanks = append(f.Blanks, " if true { "+value+" }")
		}
		functions = append(functions, f)
	}
	return functions
}

// rustValues returns statements that end a function of a type. Where a value cannot be
// had for sure, the last is a panic, which at least shows whether the function is run.
func rustValues(kind string) []string {
	const panics = `panic!("blanked");`
	switch wrapper := Captured(rustWrapper(), kind); {
	case kind == "":
		return []string{"return;"}
	case kind == "bool":
		return []string{"return false;", "return true;"}
	case rustInteger().MatchString(kind):
		return []string{"return 0;", "return 1;"}
	case rustText().MatchString(kind):
		return []string{`return "".into();`, `return "?".into();`}
	case wrapper == "Option":
		return []string{"return None;", panics}
	case wrapper != "":
		return []string{"return Ok(Default::default());", panics}
	}
	return []string{"return Default::default();", panics}
}

// rustInlineTests returns the items that are marked as tests, or as built only for them.
func rustInlineTests(code []byte) (spans []Span) {
	for _, m := range rustTestItem().FindAllIndex(code, -1) {
		if len(spans) > 0 && spans[len(spans)-1].Holds(m[0]) || m[0] > 0 && code[m[0]-1] != '\n' {
			continue // an indented one is part of something else
		}
		end := nextOutside(code, m[0], "{;")
		if end < len(code) && code[end] == '{' {
			end = Closing(code, end)
		}
		if end+1 < len(code) && code[end+1] == ';' {
			end++
		}
		spans = append(spans, Span{m[0], min(end+1, len(code))})
	}
	return spans
}

// selectCargo names the tests, and the targets that hold them, so that no other is built.
func selectCargo(_, _ Dir, args []string, tests []TestName) (s Selection) {
	targets := distinctOf(tests, func(t TestName) string {
		switch name, file, _ := strings.Cut(t.Unit, " "); {
		case file == "doc":
			return "--doc"
		case path.Base(file) == "lib.rs":
			return "--lib"
		case path.Dir(file) == "tests" && path.Base(file) == name+".rs":
			return "--test=" + name
		}
		return "--tests"
	})
	chosen := slices.ContainsFunc(args, Names{"--lib", "--doc", "--test*", "--bin*", "--all-targets", "--example*"}.Match)
	if !slices.Contains(args, "--") {
		if !chosen && (len(targets) == 1 || !slices.Contains(targets, "--doc")) { // cargo takes --doc only alone
			s.Args = targets
		}
		s.Args = append(s.Args, "--")
	}
	s.Args = append(s.Args, distinctOf(tests, func(t TestName) string {
		name := namesakeNumber().ReplaceAllString(t.Title, "")
		return name[strings.LastIndexByte(name, ' ')+1:] // an example goes by its file and item
	})...)
	return s
}
