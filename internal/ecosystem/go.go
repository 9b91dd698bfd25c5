package ecosystem

import (
	"bytes"
	"cmp"
	"regexp"
	"slices"
)

var golang = Ecosystem{
	Name:      "go",
	Markers:   []string{"go.mod"},
	Rooted:    true,
	Languages: map[string]Names{"Go": {".go"}},

	// go vet is left out: go test builds every package and runs vet's surest checks,
	// and a vet gate could not be worked down while tests do not compile yet.
	Gates:   func(Dir) []Gate { return []Gate{{Test, "go test ./..."}} },
	Tools:   map[string]Kind{"go vet": Lint, "golangci-lint run": Lint, "staticcheck": Lint, "go test": Test, "gotestsum": Test, "go build": Build},
	Unfit:   []string{`^(air|go get|go install|go mod tidy)( |$)`, `^(gofmt|gofumpt|goimports) (.* )?-w( |$)`},
	Partial: []string{` -(run|bench|fuzz)([ =]|$)`, `\.go( |$)`, `^go (test|vet|build)( -\S+)*( \./[^.]| \.?$|$)`},

	Shimmed:     []string{"go"},
	ReadEvents:  newGoReader,
	MissingPath: pathIn(`replacement directory (\S+) does not exist`, `reading (\S+)/go\.mod: open `, `cannot load module (\S+) listed in go\.work`),

	Manifests:     Names{"go.mod", "go.sum", "go.work"},
	Relock:        map[string]string{"go.sum": "go mod tidy"},
	Checksums:     Names{"go.sum"},
	PathVariables: []string{"GOWORK"},

	Tests:    &goSyntax,
	Select:   map[string]SelectFunc{"go test": selectGo},
	Checkers: Names{"golangci", "staticcheck"},
}

var goSyntax = TestSyntax{
	Extensions:  Names{".go"},
	Files:       Names{"*_test.go"},
	Directives:  Names{"//go:*", "// Output:*", "// Unordered output:*"},
	Tokens:      AnyOf(cComment, "`[^`]*`", doubleQuoted, singleQuoted),
	Declaration: AnyOf(`^func (?:\([^)\n]*\) )?((?:Test|Fuzz|Example)(?:[^\p{Ll}(\s]\w*)?)\((?:\)|\w* ?\*\w*\.?[TF]\b)`),
	// Whatever is handed t may fail the test.
	Assertion: AnyOf(`\.(?:Fatalf?|Errorf|Fail|FailNow)\(`, `\.Error\([^)]`, `\b(?:assert|require|Require|Assert|Expect|panic)\b`, `[(,]\s*[tf]\s*[,)]`, `// (?:Unordered o|O)utput:`),
	Skip:      AnyOf(`\b(?:t|tb|f|T\(\))\.Skip`, `go:build .*`),
	Overrule:  AnyOf(`\.Run\(\)[;\s]*os\.Exit\(0\)`),
	Reimport:  goReimport,
	Product:   &goProduct,
}

var (
	goImport        = AnyOf(`^(?:import |\t)((?:(\w+) )?"(?:[^"\n]*/)??(\w+)(?:[./]v\d+)?")$`)
	goPackageClause = AnyOf(`^package \w+`)
)

func goReimport(old, now []byte) []byte {
	for _, m := range goImport().FindAllSubmatch(old, -1) {
		used := regexp.MustCompile(`\b` + cmp.Or(string(m[2]), string(m[3])) + `\.[A-Z]`)
		if at := goPackageClause().FindIndex(now); at != nil && used.Match(now) && !bytes.Contains(now, m[1]) {
			now = slices.Concat(now[:at[1]], []byte("\nimport "), m[1], now[at[1]:])
		}
	}
	return now
}
