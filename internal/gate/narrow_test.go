package gate

import (
	"testing"
	"testing/fstest"
)

func TestNarrowSelectsTestsWhereItCanReachTheRunner(t *testing.T) {
	t.Parallel()
	project := fstest.MapFS{}
	for name, content := range map[string]string{
		"go.mod": "module example.com/m\n", "sum/sum_test.go": "x", "tests/test_a.py": "x", "a.test.js": "x", "Makefile": "test:\n\tgo test ./...\n",
		"package.json": `{"scripts": {"test": "eslint . && jest --ci", "old": "mocha 'test/*.js'", "outer": "npm run old", "piped": "jest | tee log"}}`,
	} {
		project[name] = &fstest.MapFile{Data: []byte(content)}
	}
	const goTest, pyTest, jsTest = "example.com/m/sum::TestAdd/row", "tests/test_a.py::Sums::test_add[1-2]", "a.test.js::sums/adds (twice) #2"
	for _, c := range []struct{ command, test, want string }{
		{"go test -race ./...", goTest, `go test -race ./sum '-vet=off' '-run=^(TestAdd)$'`},
		{"make test", goTest, `export GOFLAGS="${GOFLAGS-} "'-run=^(TestAdd)$'; make test`},
		{"uv run pytest -q", pyTest, "uv run pytest -q tests/test_a.py -k test_add"},
		{"python3 -m pytest", pyTest, "python3 -m pytest tests/test_a.py -k test_add"},
		{"pytest > log", pyTest, `export PYTEST_ADDOPTS="${PYTEST_ADDOPTS-} "'-k "test_add"'; pytest > log`},
		{"python -m unittest discover", "test_a::Sums.test_add", "python -m unittest discover -k test_add"},
		{"npm test", jsTest, `npm test -- '--testNamePattern=(adds \(twice\))$' a.test.js`},
		{"pnpm run old", jsTest, `pnpm run old '--grep=(adds \(twice\))$'`},
		{"npm run outer", jsTest, "npm run outer"},
		{"npm run piped", jsTest, "npm run piped"},
		{"node --test", jsTest, "node --test a.test.js"},
		{"cargo test --workspace", "m src/lib.rs::tests::adds", "cargo test --workspace --lib -- tests::adds"},
		{"pytest && go test ./...", pyTest, "pytest && go test ./..."},
		{"./check", pyTest, "./check"},
	} {
		if got, err := Narrow(project, ".", c.command, []string{c.test}); got != c.want || err != nil {
			t.Errorf("%s:\n got %s (%v)\nwant %s", c.command, got, err, c.want)
		}
	}
}
