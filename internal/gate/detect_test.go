package gate

import (
	"errors"
	"io/fs"
	"slices"
	"strings"
	"testing"

	"ralph/internal/plan"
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
	workspace := files{
		"package.json":     `{"workspaces": ["p/*"]}`,
		"p/a/package.json": `{"name": "a", "scripts": {"test": "jest"}}`,
		"p/b/package.json": `{"name": "b", "scripts": {"test": "jest"}}`,
	}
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
		"poetry":         {files{"poetry.lock": "", "tests/test_a.py": "def test_a(): pass"}, list("test: poetry run pytest")},
		"pip":            {files{"requirements-dev.txt": "pytest\nruff\n"}, list("test: python3 -m pytest")},
		"someone's venv": {files{"pytest.ini": "", "Makefile": "test:\n\t. venv/bin/activate; pytest"}, list("test: python3 -m pytest")},
		"its own venv":   {files{"pytest.ini": "", "Makefile": "test:\n\tpython3 -m venv v; . v/bin/activate; pytest"}, list("test: make test")},
		"unittest":       {files{"tests/test_a.py": "class A(unittest.TestCase): pass"}, list("test: python3 -m unittest discover -v -s tests")},
		"rust":           {files{"Cargo.toml": "[workspace]\n", "clippy.toml": ""}, list("lint: cargo clippy --workspace", "test: cargo test --workspace --no-fail-fast")},
		"sub-projects": {files{"my api/go.mod": "", "web/package.json": pkg(`"test": "jest"`), "examples/go.mod": ""},
			list("test: cd 'my api' && go test ./...", "test-2: cd web && npm test")},
		"declared": {files{"AGENTS.md": agentNotes, "CLAUDE.md": agentNotes, "package.json": pkg(`"test": "vitest", "test:slow": "./slow", ` +
			`"test:watch": "vitest", "verify:api": "node api.js", "dev": "vite", "deploy": "./up", "format": "prettier --write ."`)},
			list("typecheck: npx tsc --noEmit", "test: npm run verify:api", "test-2: npx vitest run")},
		"declared flags": {files{"go.mod": "", "CLAUDE.md": "Run `go test ./pkg/a`, `go test -run X ./...` or `go test -race ./...`, then `go fmt ./...` and `go vet ./...`.\r\n"},
			list("lint: go vet ./...", "test: go test -race ./...")},
		"a document is no script":      {files{"AGENTS.md": "See `docs/verify.md`.", "docs/verify.md": "Look first"}, nil},
		"a declared task that watches": {files{"AGENTS.md": "Run `yarn test --watch`.", "package.json": pkg(`"test": "jest"`)}, list("test: npm test")},
		"just":                         {files{"go.mod": "", "justfile": "go := 'go'\ntest *args: (vet 'x')\n  {{go}} test ./...\nvet a:\n  go vet ./...\nbuild:\n  air\n"}, list("test: just test")},
		"maven":                        {files{"pom.xml": "", "mvnw": "", "build.gradle": ""}, list("test: ./mvnw --batch-mode --fail-at-end test")},
		"gradle":                       {files{"settings.gradle.kts": ""}, list("test: gradle --no-daemon --continue cleanTest test")},
		"declared gradle":              {files{"build.gradle": "", "gradlew": "#!/bin/sh\nexec java", "AGENTS.md": "`./gradlew test --tests A`, `./gradlew clean test`"}, list("test: ./gradlew clean test")},
		"declared build":               {files{"AGENTS.md": "`yarn build`", "package.json": pkg(`"build": "tsc"`)}, list("build: yarn build")},
		"a script's modes":             {files{"AGENTS.md": "`sh check.sh unit`, `sh check.sh e2e`", "check.sh": "./run $1"}, list("test: sh check.sh unit", "e2e: sh check.sh e2e")},
		"declared for a subfolder": {files{"AGENTS.md": "In `app`, run `mix test --warnings-as-errors`.", "app/mix.exs": "", "examples/mix.exs": "", "test/a.txt": ""},
			list("test: cd app && mix test --warnings-as-errors")},
		"declared with its path":   {files{"AGENTS.md": "`cargo test --manifest-path=core/Cargo.toml`", "core/Cargo.toml": ""}, list("test: cargo test --manifest-path=core/Cargo.toml")},
		"declared for the root":    {files{"AGENTS.md": "`cargo test --locked`", "Cargo.toml": "", "core/Cargo.toml": ""}, list("test: cargo test --locked")},
		"declared before the code": {files{"AGENTS.md": "`go test ./...`"}, list("test: go test ./...")},
		"tasks named after tools": {files{"AGENTS.md": "`composer psalm`, `composer pest`, `composer quick`", "composer.json": `{"scripts": {"psalm": "psalm", "pest": "pest", "quick": "phpcs a"}}`},
			list("typecheck: composer psalm", "test: composer pest")},
		"a manifest for newer Swift": {files{"Package.swift": "", "Package@swift-6.0.swift": ".testTarget("}, list("test: swift test")},
		"declared script":            {files{"go.mod": "", "AGENTS.md": "    ./scripts/check.sh\n", "scripts/check.sh": "go test ./...\n./smoke"}, list("test: ./scripts/check.sh")},
	} {
		var got []string
		gates, err := Detect(c.files.fs(), ".")
		if err != nil {
			t.Errorf("%s: %v", name, err)
		}
		for _, g := range gates {
			got = append(got, g.Name+": "+g.Command)
			if g.Fast != (g.Name == "typecheck" || g.Name == "lint") {
				t.Errorf("%s: %s has Fast = %v", name, g.Name, g.Fast)
			}
		}
		if !slices.Equal(got, c.want) {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

// Each project's `test` task hides the command behind another way of calling it.
func TestUnfitCommandsNeverBecomeGates(t *testing.T) {
	t.Parallel()
	routes := map[string]files{
		"a script":            {"package.json": `{"scripts": {"test": "CI=1 cross-env A=b npx CMD"}}`},
		"a post script":       {"package.json": `{"scripts": {"test": "./unit", "posttest": "CMD"}}`},
		"run-s":               {"package.json": `{"scripts": {"test": "run-s x:*", "x:a": "./unit", "x:b": "yarn CMD"}}`},
		"concurrently":        {"package.json": `{"scripts": {"test": "concurrently ./unit 'CMD'"}}`},
		"turbo":               {"package.json": `{"workspaces": {"packages": ["p"]}, "scripts": {"test": "turbo run x"}}`, "p/package.json": `{"scripts": {"x": "CMD"}}`},
		"another folder":      {"Makefile": "test:\n\tnpm --prefix web run x\n", "web/package.json": `{"scripts": {"x": "CMD"}}`},
		"an included need":    {"Makefile": "include mk/*.mk\ntest: a \\\n  b\n\t./unit\n", "mk/b.mk": "RUN = CMD\nb:\n\t@$(RUN)\n"},
		"a pattern rule":      {"Makefile": "test: go-a\n\t./unit\ngo-%:\n\tif true; then CMD; fi\n"},
		"a canned recipe":     {"Makefile": "define step\n\tCMD\nendef\ntest:\n\t./unit\n\t$(call step,a)\n"},
		"another makefile":    {"Makefile": "test:\n\t$(MAKE) -C sub -j 4\n", "sub/Makefile": "all:\n\tCMD\n"},
		"a shell script":      {"Makefile": "test:\n\tbash -eo pipefail ci/a.sh\n", "ci/a.sh": `. "$HERE/b.sh"`, "ci/b.sh": "f() { sh -c 'CMD'; }; f"},
		"a Taskfile":          {"Taskfile.yml": "vars: {RUN: CMD}\ntasks:\n  test:\n    cmds: [./unit, {task: a}]\n  a:\n    cmd: '{{.RUN}}'"},
		"mise":                {"mise.toml": "[tasks.test]\ndepends = ['a']\nrun = './unit'\n[tasks.a]\nrun = 'CMD'"},
		"composer":            {"composer.json": `{"scripts": {"test": ["./unit", "@a"], "a": "CMD"}}`},
		"deno":                {"deno.json": `{"tasks": {"test": {"command": "./unit", "dependencies": ["a"]}, "a": "CMD"}}`},
		"a recipe's #! block": {"justfile": "test:\n  #!/bin/sh\n  if true; then CMD\n  fi\n"},
	}
	for name, route := range routes {
		for command, fit := range map[string]bool{
			"jest --ci": true, "prettier --check .": true, "python3 -m black --check .": true,
			"jest --watch": false, "next dev": false, "npm publish": false, "gofmt -w .": false, "python3 -m black .": false, "mvn deploy": false, "rubocop --auto-gen-config": false,
			"pkill node": false, "kill 1": false, "docker compose up": false, "go get -u a": false, "rustup target add a": false, "rm -r ~/.a": false, "git reset --hard": false,
			"prisma migrate deploy": false, "npx prisma db push": false, "python3 manage.py migrate": false, "tsx lib/db/migrate": false, "knex seed:run": false, "pytest tests/migrate": true,
		} {
			project := files{}
			for file, content := range route {
				project[file] = strings.ReplaceAll(content, "CMD", command)
			}
			if gates, err := Detect(project.fs(), "."); err != nil || (len(gates) > 0) != fit {
				t.Errorf("%s through %s: got %v, %v", command, name, gates, err)
			}
		}
	}
}

// failingFS cannot open one file.
type failingFS struct {
	fs.FS
	name string
}

var errDisk = errors.New("disk failure")

func (f failingFS) Open(name string) (fs.File, error) {
	if name == f.name {
		return nil, errDisk
	}
	return f.FS.Open(name)
}

func TestUnreadableFilesAreNotTakenForAbsent(t *testing.T) {
	t.Parallel()
	project := files{"Makefile": "test:\n\tsh gate.sh\n", "gate.sh": "./unit; echo ALL GATES PASS"}
	for name := range project {
		fsys := failingFS{project.fs(), name}
		if _, err := Detect(fsys, "."); !errors.Is(err, errDisk) {
			t.Errorf("Detect without %s: %v", name, err)
		}
		if _, err := PromisesMarker(fsys, ".", "make test"); !errors.Is(err, errDisk) {
			t.Errorf("PromisesMarker without %s: %v", name, err)
		}
	}
}

func FuzzDetect(f *testing.F) {
	f.Add("A = $(A) $(A) $(A) $(A)\ninclude Makefile\ntest: test $(A)\n\t$(MAKE) test $(A); cd ..; sh x.sh\n", `{"workspaces": ["../*", "."], "scripts": {"test": "yarn yarn test"}}`)
	f.Add("on: push\ntasks: {'': a, test: {deps: ['', '*'], dir: ..}}\nrun: task test\nworking-directory: /\n", `{"scripts": {"test": "@test"}}`)
	f.Add(agentNotes, `{"scripts": {"test": "cd a && npm test"}}`)
	f.Add("test:\n\tcd a && make -f ../Makefile test; env; sh -c; python -m\n", "")
	f.Fuzz(func(t *testing.T, text, manifest string) {
		project := files{"Makefile": text, "justfile": text, "x.sh": text, "AGENTS.md": text, "package.json": manifest,
			"Taskfile.yml": text, "mise.toml": text, workflow: text, "composer.json": manifest, "deno.json": manifest}
		gates, err := Detect(project.fs(), ".")
		if err != nil || slices.ContainsFunc(gates, func(g plan.Gate) bool { return g.Name == "" || g.Command == "" }) {
			t.Errorf("got %v, %v", gates, err)
		}
	})
}
