package ecosystem

import (
	"go/ast"
	"go/parser"
	"go/token"
	"path"
	"slices"
	"strings"
)

var goProduct = ProductSyntax{
	Functions: goFunctions,
	Tooling:   Names{"magefile.go", "tools.go"},
	Condition: AnyOf(`\bif (?:[^;{]*; )?([^;{]+) \{`),
	Negation:  "!(%s)",
	Never:     "false && (%s)",
	Skip:      "if false {\n%s}\n",
	UnderTest: AnyOf(`\btesting\.Testing\(\)`, `Lookup\("test\.\w+"\)`, `\bos\.Args\b.*"(?:\.test|-test\.\w*)"`),
	Asserted:  AnyOf(`Error Trace:`),
	Crashed:   AnyOf(`^\s*(?:panic|fatal error): `, `^\s*goroutine \d+ \[`, `\.go:\d+ \+0x`),
}

func goFunctions(source, _ []byte, _ string) (functions []Function) {
	file, err := parser.ParseFile(token.NewFileSet(), "", source, parser.SkipObjectResolution)
	if err != nil {
		return nil
	}
	offset := func(p token.Pos) int { return int(p - file.FileStart) }
	add := func(name string, whole ast.Node, kind *ast.FuncType, body *ast.BlockStmt) {
		var zeros, others []string
		for _, result := range fieldTypes(kind.Results) {
			zero, other := goValues(string(source[offset(result.Pos()):offset(result.End())]))
			zeros, others = append(zeros, zero), append(others, other)
		}
		f := Function{Span: Span{offset(whole.Pos()), offset(whole.End())}, Name: name, Body: offset(body.Lbrace) + 1}
		for _, values := range slices.Compact([]string{strings.Join(zeros, ", "), strings.Join(others, ", ")}) {
			f.Blanks = append(f.Blanks, " if true { return "+values+" };") // the rest stays, so every import is still used
		}
		functions = append(functions, f)
	}
	ast.Inspect(file, func(node ast.Node) bool {
		switch n := node.(type) {
		case *ast.FuncDecl:
			marker := n.Recv != nil && n.Body != nil && len(n.Body.List) == 0
			if n.Body != nil && !marker && n.Name.Name != "main" {
				add(n.Name.Name, n, n.Type, n.Body)
			}
			return false
		case *ast.FuncLit:
			add("", n, n.Type, n.Body)
			return false
		}
		return true
	})
	return functions
}

// fieldTypes returns a type for each name in a list.
func fieldTypes(list *ast.FieldList) (types []ast.Expr) {
	if list != nil {
		for _, field := range list.List {
			types = append(types, slices.Repeat([]ast.Expr{field.Type}, max(1, len(field.Names)))...)
		}
	}
	return types
}

var goNumber = AnyOf(`^(?:u?int\d*|float\d+|byte|rune|time\.Duration)$`)

// goValues returns the zero value of a type, and another if one is easily had.
func goValues(kind string) (zero, other string) {
	switch {
	case kind == "bool":
		return "false", "true"
	case kind == "string":
		return `""`, `"?"`
	case kind == "error":
		return "nil", "struct{ error }{}"
	case goNumber().MatchString(kind):
		return "0", "1"
	case kind[0] == '*':
		return "nil", "new(" + kind[1:] + ")"
	case Names{"[]*", "map[*", "func(*", "any", "interface{*"}.Match(kind):
		return "nil", "nil"
	}
	return "*new(" + kind + ")", "*new(" + kind + ")"
}

var goModule = AnyOf(`^module\s+"?([^\s"]+)`)

func selectGo(d, _ Dir, args []string, tests []TestName) (s Selection) {
	names := distinctOf(tests, func(t TestName) string {
		top, _, _ := strings.Cut(t.Title, "/")
		return top
	})
	if s.Args = []string{"-vet=off"}; names != nil {
		s.Variable, s.Value = "GOFLAGS", "-run=^"+anyName(names)+"$"
		s.Args = append(s.Args, s.Value)
	}
	if slices.Contains(args, "-args") {
		s.Args = nil
	}
	module := Captured(goModule(), d.Read("go.mod"))
	s.With = distinctOf(tests, func(t TestName) string { return "." + strings.TrimPrefix(t.Unit, module) })
	if s.With != nil && !slices.ContainsFunc(s.With, func(dir string) bool { return !d.Has(path.Join(dir, "*_test.go")) }) {
		s.Replace = "./..."
	}
	return s
}
