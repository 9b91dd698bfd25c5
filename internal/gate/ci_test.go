package gate

import (
	"slices"
	"strings"
	"testing"

	"ralph/internal/plan"
)

const workflow = ".github/workflows/ci.yml"

func steps(lines ...string) string {
	return "on: push\njobs:\n  ci:\n    steps:\n      - " + strings.Join(lines, "\n      - ")
}

func TestWhatTheProjectRunsDecides(t *testing.T) {
	t.Parallel()
	python := files{"pyproject.toml": "dev = ['pytest']\n[tool.ruff]\n[tool.mypy]\n", "a.py": ""}
	node := files{"package.json": `{"scripts": {"test": "jest", "test:ci": "jest --ci", "test:types": "tsc --noEmit", "lint": "eslint .", "build": "vite build"}}`}
	packages := files{"packages/a/go.mod": "", "packages/ab/go.mod": "", "packages/ab_c/go.mod": ""}
	gem := files{"Gemfile": "", ".rspec": "", "lib/a.rb": ""}
	const pytest = "python3 -m pytest < pyproject.toml"
	for name, c := range map[string]struct {
		files files
		want  []string
	}{
		"settings that CI never uses": {python.with(files{workflow: steps("run: pytest")}), list(pytest)},
		"an action":                   {python.with(files{workflow: steps("run: pytest", "uses: astral-sh/ruff-action@v3")}), list("python3 -m ruff check . < pyproject.toml", pytest)},
		"tox":                         {python.with(files{"tox.ini": "[testenv]\ncommands =\n pytest\n mypy .\n[ruff]"}), list("python3 -m mypy . < pyproject.toml", pytest)},
		"nox":                         {python.with(files{"noxfile.py": `session.run("pytest")`}), list(pytest)},
		"CI's own arguments":          {python.with(files{workflow: steps("run: mypy --strict a && pytest")}), list("mypy --strict a < "+workflow, pytest)},
		"scripts":                     {node.with(files{workflow: steps("run: npm run test:types && npm run test:ci")}), list("npm run test:types < "+workflow, "npm run test:ci < package.json")},
		"a matrix": {node.with(files{workflow: steps("run: npm run ${{ matrix.s }}") + "\n    strategy: {matrix: {s: [lint, test]}}"}),
			list("npm run lint < package.json", "npm test < package.json")},
		"CI that cannot be followed": {node.with(files{workflow: steps("uses: a/b@v1")}),
			list("npm run lint < package.json", "npm test < package.json", "npm run build < package.json")},
		"gitlab": {files{"Cargo.toml": "", ".gitlab-ci.yml": "a:\n  script:\n    - cargo fmt --check\n    - cd x\n    - cargo clippy\n"},
			list("cargo fmt --check < .gitlab-ci.yml", "cargo test --no-fail-fast < Cargo.toml")},
		"another folder": {files{"api/go.mod": "", workflow: steps("{run: go vet ./..., working-directory: api}", "run: staticcheck $X")},
			list("cd api && go vet ./... < "+workflow, "cd api && go test ./... < api/go.mod")},
		"a nightly workflow":  {files{"go.mod": "", workflow: strings.Replace(steps("run: go vet ./..."), "push", "schedule", 1)}, list("go test ./... < go.mod")},
		"tests only CI knows": {files{"t/run_tests.sh": "./unit", workflow: steps("run: sh t/run_tests.sh")}, list("sh t/run_tests.sh < " + workflow)},
		"a sideline":          {python.with(files{"CMakeLists.txt": "enable_testing()", workflow: steps("run: pytest")}), list(pytest)},
		"mise":                {files{"go.mod": "", "mise.toml": "[tasks]\ntest.depends = ['test:*']\n'test:a' = 'gotestsum'\nlint.run = ['gofmt -w .']"}, list("mise run test < mise.toml")},
		"laravel": {files{"composer.json": `{"scripts": {"test": "@php artisan test"}}`, "phpunit.xml": "", "package.json": `{"scripts": {"build": "vite build"}}`},
			list("composer run test < composer.json", "npm run build < package.json")},
		"a task that kills": {files{"phpunit.xml": "", "Makefile": "test: stop\n\tphpunit\nstop:\n\tPID=$(shell pgrep node) && kill $$PID"}, list("phpunit < phpunit.xml")},
		"its own server":    {files{"Makefile": "test:\n\t./server & pid=$$!; ./unit; kill $$pid"}, list("make test < Makefile")},
		"two solutions":     {files{"My App.sln": "", "My App.Samples.sln": "", "b.csproj": ""}, list("dotnet test 'My App.sln' < My App.Samples.sln")},
		"multiplatform":     {files{"settings.gradle": "", "a/build.gradle.kts": `kotlin("multiplatform")`}, list("gradle --no-daemon --continue check < settings.gradle")},
		"swift":             {files{"Package.swift": ".testTarget("}, list("swift test < Package.swift")},
		"flutter packages":  {files{"packages/a/pubspec.yaml": "sdk: flutter", "packages/a/test/a_test.dart": ""}, list("cd packages/a && flutter test < packages/a/pubspec.yaml")},
		"examples in the notes": {files{"settings.gradle": "", "gradlew": "", "CLAUDE.md": "`./gradlew :core:test`, `./gradlew test -Pkeys=weak`\n" +
			"## Test filtering\n### By tag\n`./gradlew test -Dtag=a`"}, list("./gradlew --no-daemon --continue cleanTest test < settings.gradle")},
		"notes after the examples": {files{"go.mod": "", "AGENTS.md": "# A filter\n## Examples\n`go test -short ./...`\n## Checks\n`go test -race ./...`"},
			list("go test -race ./... < AGENTS.md")},
		"packages that CI lists": {packages.with(files{workflow: steps("{run: go test ./..., working-directory: '${{ matrix.p }}'}") + "\n    strategy: {matrix: {p: [packages/a, packages/ab_c]}}"}),
			list("cd packages/a && go test ./... < packages/a/go.mod", "cd packages/ab_c && go test ./... < packages/ab_c/go.mod")},
		"packages that CI tests at once": {packages.with(files{workflow: steps("run: melos run test", "run: cp packages/a/x packages/ab_c")}),
			list("cd packages/a && go test ./... < packages/a/go.mod", "cd packages/ab && go test ./... < packages/ab/go.mod", "cd packages/ab_c && go test ./... < packages/ab_c/go.mod")},
		"a runner of its own": {gem.with(files{"Makefile": "test:\n\tbundle exec cutest\nbuild:\n\tgem build", workflow: steps("run: bundle exec cutest -q")}),
			list("make test < Makefile")},
		"a runner that CI does not use": {gem.with(files{"Makefile": "test:\n\tbundle exec cutest", workflow: steps("run: bundle exec rspec")}),
			list("make test < Makefile", "bundle exec rspec < Gemfile")},
		"a test task that only lints": {gem.with(files{"Makefile": "test:\n\tbundle exec rubocop", workflow: steps("run: make test")}),
			list("make test < Makefile", "bundle exec rspec < Gemfile")},
		"a build before the tests": {node.with(files{workflow: steps("run: npm run build", "run: npm run lint", "run: npm test")}),
			list("npm run lint < package.json", "npm run build < package.json", "npm test < package.json")},
		"a build after the tests": {node.with(files{workflow: steps("run: npm test", "run: npm run build")}),
			list("npm test < package.json", "npm run build < package.json")},
		"a script for the test files":  {files{"Makefile": "test:\n\t./suite.py", "a.py": "", "tests/test_a.py": "class A(TestCase): pass"}, list("make test < Makefile")},
		"a script beside a set runner": {files{"Makefile": "test:\n\t./suite.py", "a.py": "", "pytest.ini": ""}, list("make test < Makefile", "python3 -m pytest < pytest.ini")},
		"multiplatform by a plugin":    {files{"settings.gradle": "", "a/src/commonTest/A.kt": ""}, list("gradle --no-daemon --continue check < settings.gradle")},
		"a Gemfile for docs":           {files{"go.mod": "", "Gemfile": "gem 'jekyll'"}, list("go test ./... < go.mod")},
	} {
		gates, err := Detect(c.files.fs(), ".")
		var got []string
		for _, g := range gates {
			got = append(got, g.Command+" < "+g.From)
		}
		if err != nil || !slices.Equal(got, c.want) {
			t.Errorf("%s: got %q, %v; want %q", name, got, err, c.want)
		}
	}
}

func TestDetectionMakesDoWithWhatIsInstalled(t *testing.T) {
	t.Parallel()
	golang := files{"go.mod": "", "a.go": "", "Makefile": "test:\n\tgo test -race ./...\nlint:\n\tgolangci-lint run"}
	python := files{"uv.lock": "", "pyproject.toml": "dev = ['pytest', 'ruff>=1']\n[tool.ruff]\n[tool.mypy]\n"}
	for name, c := range map[string]struct {
		files           files
		installed       string
		want            []string
		note, complaint string
	}{
		"a linter":  {golang, "go make", list("make test"), "golangci-lint is not installed, so `make lint` is left out.", ""},
		"make":      {golang, "go", list("go test ./..."), "make is not installed, so `make test` is left out.", ""},
		"the tests": {files{"mix.exs": ""}, "", list("mix test"), "", "mix is not installed"},
		"php":       {files{"phpunit.xml": "", "composer.json": `{"require-dev": {"phpunit/phpunit": "*"}}`}, "", list("vendor/bin/phpunit"), "", "php is not installed"},
		"mypy":      {python, "uv", list("uv run ruff check .", "uv run pytest"), "mypy is not installed", ""},
		"uv":        {python, "python3", list("python3 -m ruff check .", "python3 -m pytest"), "`uv run pytest` is run as `python3 -m pytest`", ""},
		"pnpm":      {files{"pnpm-lock.yaml": "", "package.json": `{"scripts": {"test": "jest"}}`}, "npm", list("npm test"), "pnpm is not installed", ""},
	} {
		installed := func(program string) bool { return slices.Contains(strings.Fields(c.installed), program) }
		got, err := DetectWith(c.files.fs(), ".", installed)
		if err != nil || !slices.Equal(plan.Commands(got.Gates), c.want) || !strings.Contains(strings.Join(got.Notes, " "), c.note) {
			t.Errorf("%s: got %+v, %v", name, got, err)
		}
		if err := CheckInstalled(c.files.fs(), ".", got.Gates, installed); (err != nil) != (c.complaint != "") || err != nil && !strings.Contains(err.Error(), c.complaint) {
			t.Errorf("%s: got the complaint %v", name, err)
		}
	}
}

func TestUncovered(t *testing.T) {
	t.Parallel()
	project := files{
		"package.json": `{"scripts": {"build": "vite build"}}`, "vite.config.js": "", "app/a.php": "", "app/b.php": "",
		"node_modules/a.js": "", "node_modules/b.js": "", "Makefile": "test:\n\tvendor/bin/phpunit\nown:\n\t./unit; go test",
	}
	for _, c := range []struct {
		command     string
		paths, want []string
	}{
		{"npm run build", nil, list("PHP")},
		{"make test", nil, nil},
		{"npm run build", list("a.ts", "README.md"), nil},
		{"make test", list("a.ts", "b.php", "c.py", "d.js"), list("JavaScript or TypeScript", "Python")},
		{"make own", list("a.c"), nil},
	} {
		if got, err := Uncovered(project.fs(), ".", []plan.Gate{{Command: c.command}}, c.paths); err != nil || !slices.Equal(got, c.want) {
			t.Errorf("%s on %q: got %q, %v", c.command, c.paths, got, err)
		}
	}
}

func TestWarnings(t *testing.T) {
	t.Parallel()
	python := files{"pytest.ini": "", "a.py": "", "b.py": "", "core/Cargo.toml": "", "core/a.rs": "", "core/b.rs": "", "core/c.rs": ""}
	for name, c := range map[string]struct {
		files files
		want  string
	}{
		"only a build":               {files{"Package.swift": "", "a.swift": ""}, "No gate runs tests"},
		"a part in another language": {python, ""},
		"helper scripts":             {files{"go.mod": "", "a.go": "", "scripts/a.py": "", "scripts/b.py": "", "scripts/c.py": ""}, ""},
		"mostly another language":    {python.with(files{"core/d.rs": ""}), "No gate runs Rust"},
	} {
		found, err := DetectWith(c.files.fs(), ".", nil)
		got, _ := found.Warnings(c.files.fs(), ".")
		if err != nil || (len(got) == 0) != (c.want == "") || !strings.HasPrefix(strings.Join(got, ""), c.want) {
			t.Errorf("%s: got %q, %v", name, got, err)
		}
	}
}
