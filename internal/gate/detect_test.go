package gate

import (
	"slices"
	"strings"
	"testing"
)

var agentNotes = strings.ReplaceAll(`# Notes
We test with 'vitest' and lint with 'eslint'. Never run 'npm run test:slow'. Run 'npm run verify:api' before you commit.

'''bash
npm install
npm run dev            # the server
npm run deploy
npm run format
npm run test:watch
npm test -- <file>
npx vitest run src/a.test.ts
npm run absent-test
$ npx vitest run       # all tests
'''

| 'npx tsc --noEmit' | types |
`, "'", "`")

func TestDetect(t *testing.T) {
	t.Parallel()
	pkg := func(scripts string) string { return `{"scripts": {` + scripts + `}}` }
	for name, c := range map[string]struct {
		files files
		want  []string
	}{
		"empty": {nil, nil},
		"go":    {files{"go.mod": ""}, list("test: go test ./...")},
		"make wraps go": {files{"go.mod": "", "Makefile": "GO ?= go\ntest:\n\t$(GO) test -race ./...\nlint:\n\tgo vet ./...\ncheck: lint test\n"},
			list("lint: make lint", "test: make test")},
		"make formats first": {files{"go.mod": "", "Makefile": "test: fmt\n\tgo test ./...\nfmt:\n\tgofmt -w .\n"}, list("test: go test ./...")},
		"check does more":    {files{"Makefile": "test:\n\t./unit\ncheck: test\n\t./more\n"}, list("test: make check")},
		"npm": {files{"package.json": pkg(`"e2e": "playwright test", "build": "tsc", "test": "jest", "lint": "eslint .", "typecheck": "tsc --noEmit"`)},
			list("typecheck: npm run typecheck", "lint: npm run lint", "test: npm test", "build: npm run build", "e2e: npm run e2e")},
		"placeholders": {files{"package.json": pkg(`"test": "echo \"Error: no test specified\" && exit 1", "lint": "echo todo"`)}, nil},
		"watchers and writers": {files{"yarn.lock": "", "package.json": pkg(`"test": "jest --watch", "test:ci": "jest", "lint": "eslint --fix ."`)},
			list("test: yarn run test:ci")},
		"bun":                     {files{"bun.lock": "", "package.json": "\ufeff" + pkg(`"test": "bun test"`)}, list("test: bun run test")},
		"npm workspaces":          {workspace, list("test: npm test --workspaces --if-present")},
		"pnpm workspaces":         {workspace.with(files{"package.json": "{}", "pnpm-workspace.yaml": "packages:\n  - p/*\n"}), list("test: pnpm -r run test")},
		"yarn workspaces":         {workspace.with(files{"yarn.lock": ""}), list("test: yarn workspace a run test && yarn workspace b run test")},
		"a placeholder workspace": {workspace.with(files{"p/b/package.json": pkg(`"test": "echo no test specified; exit 1"`)}), list("test: npm -w a run test")},
		"uv": {files{"uv.lock": "", "pyproject.toml": "dev = ['pytest']\n[tool.ruff]\n[tool.mypy]\nfiles = 'a'\n"},
			list("typecheck: uv run mypy", "lint: uv run ruff check .", "test: uv run pytest")},
		"poetry":   {files{"poetry.lock": "", "tests/test_a.py": "def test_a(): pass"}, list("test: poetry run pytest")},
		"pip":      {files{"requirements-dev.txt": "pytest\nruff\n"}, list("test: python3 -m pytest")},
		"unittest": {files{"tests/test_a.py": "class A(unittest.TestCase): pass"}, list("test: python3 -m unittest discover -v -s tests")},
		"rust":     {files{"Cargo.toml": "[workspace]\n", "clippy.toml": ""}, list("lint: cargo clippy --workspace", "test: cargo test --workspace")},
		"sub-projects": {files{"my api/go.mod": "", "web/package.json": pkg(`"test": "jest"`), "examples/go.mod": ""},
			list("test: cd 'my api' && go test ./...", "test-2: cd web && npm test")},
		"declared": {files{"AGENTS.md": agentNotes, "CLAUDE.md": agentNotes, "package.json": pkg(`"test": "vitest", "test:slow": "./slow", ` +
			`"test:watch": "vitest", "verify:api": "node api.js", "dev": "vite", "deploy": "./up", "format": "prettier --write ."`)},
			list("typecheck: npx tsc --noEmit", "test: npm run verify:api", "test-2: npx vitest run")},
		"declared flags": {files{"go.mod": "", "CLAUDE.md": "Run `go test ./pkg/a`, `go test -run X ./...` or `go test -race ./...`, then `go fmt ./...` and `go vet ./...`.\r\n"},
			list("lint: go vet ./...", "test: go test -race ./...")},
		"declared script": {files{"go.mod": "", "AGENTS.md": "    ./scripts/check.sh\n", "scripts/check.sh": "go test ./...\n./smoke"}, list("test: ./scripts/check.sh")},
	} {
		var got []string
		for _, g := range Detect(c.files.fs(), ".") {
			got = append(got, g.Name+": "+g.Command)
			if g.Fast != among(g.Name, "typecheck lint") {
				t.Errorf("%s: %s has Fast = %v", name, g.Name, g.Fast)
			}
		}
		if !slices.Equal(got, c.want) {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}
