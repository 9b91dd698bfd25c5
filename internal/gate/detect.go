package gate

import (
	"cmp"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"ralph/internal/plan"
	"ralph/internal/text"
)

// A kind is a sort of check. Gates run in the order of their kinds.
type kind int

const (
	noKind kind = iota
	typecheck
	lint
	test
	build
	e2e
)

func (k kind) String() string { return [...]string{"", "typecheck", "lint", "test", "build", "e2e"}[k] }

// A candidate is a command that may become a gate.
type candidate struct {
	kind    kind
	command string
	calls   []call
}

// Detect returns a project's gates in the order type check, lint, test, build,
// e2e. If dir has none, it returns those of the folders in it. It runs nothing.
func Detect(fsys fs.FS, dir string) []plan.Gate {
	found := detect(fsys, dir)
	if len(found) == 0 {
		found = detectBelow(fsys, dir)
	}
	slices.SortStableFunc(found, func(a, b candidate) int { return cmp.Compare(a.kind, b.kind) })
	var gates []plan.Gate
	seen := map[kind]int{}
	for _, c := range found {
		name := c.kind.String()
		if seen[c.kind]++; seen[c.kind] > 1 {
			name = fmt.Sprintf("%s-%d", name, seen[c.kind])
		}
		gates = append(gates, plan.Gate{Name: name, Command: c.command, Fast: c.kind <= lint})
	}
	return gates
}

func detectBelow(fsys fs.FS, dir string) []candidate {
	var found []candidate
	entries, _ := fs.ReadDir(fsys, dir) // a folder that cannot be read holds no project
	for _, entry := range entries {
		name := entry.Name()
		quoted, err := syntax.Quote(name, syntax.LangPOSIX)
		if err != nil || !entry.IsDir() || strings.ContainsAny(name[:1], "._-") ||
			among(name, "node_modules vendor third_party testdata fixtures example examples docs doc venv test tests") {
			continue
		}
		for _, c := range detect(fsys, path.Join(dir, name)) {
			c.command = "cd " + quoted + " && " + c.command
			found = append(found, c)
		}
	}
	return found
}

// detect asks every source, the project's own word first, and keeps each check once.
func detect(fsys fs.FS, dir string) []candidate {
	var kept []candidate
	for _, source := range []func(fs.FS, string) []candidate{declared, makeGates, nodeGates, goGates, pythonGates, rustGates} {
		for _, c := range source(fsys, dir) {
			c.calls = follow(fsys, dir, c.command).calls
			if len(c.calls) > 0 && !slices.ContainsFunc(c.calls, call.unfit) && !c.coveredBy(kept) {
				kept = append(kept, c)
			}
		}
	}
	// A later command may run all that an earlier one does, and more.
	for i := 0; i < len(kept); i++ {
		if others := slices.Delete(slices.Clone(kept), i, i+1); kept[i].coveredBy(others) {
			kept, i = others, i-1
		}
	}
	return kept
}

// coveredBy reports whether others run every program that c does. End-to-end
// tests share their runner with unit tests, so for them the arguments count too.
func (c candidate) coveredBy(others []candidate) bool {
	return !slices.ContainsFunc(c.calls, func(mine call) bool {
		return !slices.ContainsFunc(others, func(other candidate) bool {
			return slices.ContainsFunc(other.calls, func(theirs call) bool {
				alike := mine.tool() == theirs.tool() && toolKinds[mine.tool()] != noKind &&
					(c.kind == e2e) == (other.kind == e2e) && (c.kind == build) == (other.kind == build)
				return mine.dir == theirs.dir && (alike || slices.Equal(mine.args, theirs.args))
			})
		})
	})
}

// toolKinds holds the programs that are known to be checks.
var toolKinds = map[string]kind{
	"tsc": typecheck, "vue-tsc": typecheck, "mypy": typecheck, "pyright": typecheck, "cargo check": typecheck,
	"go vet": lint, "golangci-lint run": lint, "staticcheck": lint, "eslint": lint, "biome": lint, "prettier": lint,
	"ruff check": lint, "ruff format": lint, "flake8": lint, "pylint": lint, "black": lint, "cargo clippy": lint, "cargo fmt": lint,
	"go test": test, "gotestsum": test, "node --test": test, "jest": test, "vitest": test, "mocha": test, "bun test": test, "deno test": test,
	"pytest": test, "unittest": test, "cargo test": test, "cargo nextest": test, "dotnet test": test, "mix test": test, "swift test": test,
	"mvn test": test, "mvnw test": test, "mvn verify": test, "mvnw verify": test, "gradle test": test, "gradlew test": test,
	"gradle check": test, "gradlew check": test, "go build": build, "cargo build": build, "playwright test": e2e, "cypress run": e2e,
}

// tool returns the program, with its subcommand if that names a check.
func (c call) tool() string {
	for _, word := range []string{operand(c.args[1:]), arg(c.args, 1)} {
		if name := c.args[0] + " " + word; toolKinds[name] != noKind {
			return name
		}
	}
	return c.args[0]
}

var (
	unfitCall = text.Pattern(` --(watch(All)?(=true)?|fix|write|ui|update-?[sS]napshots?|inspect-brk|pdb|looponfail)( |$)` +
		`|^(nodemon|ptw|watchexec|air|sudo|ssh|scp|kubectl|terraform|vercel|netlify|twine|open|xdg-open)( |$)` +
		`|^(tsc|vitest|mocha|gofmt|gofumpt|goimports) (.* )?-w( |$)|^(jest|vitest) (.* )?-u( |$)` +
		`|^\S+ (watch|dev|serve|open|deploy|publish|push|release|fmt)( |$)|^(black|isort|ruff format)( |$)`)
	onlyChecks = text.Pattern(` (--check|--check-only|--diff)( |$)`)
)

// unfit reports whether a call watches, serves, publishes or rewrites files.
func (c call) unfit() bool {
	line := strings.Join(c.args, " ")
	return unfitCall().MatchString(line) && !onlyChecks().MatchString(line)
}
