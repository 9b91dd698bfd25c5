package gate

import (
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// TestJavaScriptRunners installs an old and a recent major version of each runner from npm.
// RALPH_TEST_NPM names other sets of packages to try, with commas between them.
func TestJavaScriptRunners(t *testing.T) {
	t.Parallel()
	if os.Getenv("RALPH_TEST_PROJECTS") == "" {
		t.Skip("installing takes several seconds: set RALPH_TEST_PROJECTS=1")
	}
	need(t, "node", "npm")
	sets := cmp.Or(os.Getenv("RALPH_TEST_NPM"), "jest@26 vitest@0.34 mocha@6 tape@4 nyc@14 c8@7 pnpm@8 yarn@1,jest@30 vitest@3 mocha@11 tape@5 nyc@17 c8@10 pnpm@9 yarn@1")
	for packages := range strings.SplitSeq(sets, ",") {
		t.Run(packages, func(t *testing.T) {
			t.Parallel()
			dir := t.TempDir()
			install := exec.Command("npm", append(list("install", "--prefix", dir, "--no-audit", "--no-fund", "--ignore-scripts"), strings.Fields(packages)...)...)
			if out, err := install.CombinedOutput(); err != nil {
				t.Fatalf("%v\n%s", err, out)
			}
			for name, c := range javaScriptCases() {
				t.Run(name, func(t *testing.T) {
					t.Parallel()
					j := job(t, c.files, "PATH=$PWD/node_modules/.bin:$PATH; "+c.command)
					if err := os.Symlink(filepath.Join(dir, "node_modules"), filepath.Join(j.Dir, "node_modules")); err != nil {
						t.Fatal(err)
					}
					got := run(t, j)
					status := Green
					if c.tests.red() {
						status = Red
					}
					wantResult(t, got, status, c.tests)
					wantText(t, got.Summary, c.summary...)
					if got.Exit != c.exit || !strings.Contains(got.Output, c.output) {
						t.Errorf("want exit %d and %q, got exit %d:\n%s", c.exit, c.output, got.Exit, got.Output)
					}
				})
			}
		})
	}
}

type javaScriptCase struct {
	files   files
	command string
	exit    int
	tests   *Tests
	output  string
	summary []string
}

func javaScriptCases() map[string]javaScriptCase {
	const a, b = "test/a.test.js", "test/b.test.js"
	mixed := `describe('sum', () => { it('adds', () => {}); it('adds', () => { throw new Error('got 3') }); it.skip('later', () => {}) })`
	results := Tests{Passed: list(a + "::sum/adds"), Failed: list(a + "::sum/adds #2"), Skipped: list(a + "::sum/later")}
	withBroken := results
	withBroken.Broken = list(b)
	passes := &Tests{Passed: list(a + "::ok")}
	const ok, unloadable = `it('ok', () => {})`, `throw new Error('cannot load')`
	const tape = `const test = require('tape'); test('ok', (t) => { t.equal(1, 1); t.end() });`

	cases := map[string]javaScriptCase{
		"tape": {files{a: tape + `test('sum', (t) => { t.test('adds', (t) => { t.equal(3, 4); t.end() }); t.end() }); test('later', { skip: true }, () => {})`}, "tape test/*.js", 1,
			&Tests{Passed: list(a+"::ok", a+"::sum"), Failed: results.Passed, Skipped: list(a + "::later")}, "not ok 2", list("expected: 4")},
		"tape, a crash": {files{a: tape + `test('bad', () => { throw new Error('no db') }); test('next', (t) => t.end())`}, "node " + a, 1,
			&Tests{Passed: passes.Passed, Failed: list(a + "::bad"), Broken: list("*")}, "", list("no db")},
		"jest, a broken file":   {files{a: mixed, b: unloadable}, "jest", 1, &withBroken, "", list("cannot load")},
		"vitest, a broken file": {files{a: mixed, b: unloadable}, "vitest run --globals", 1, &withBroken, "", list("cannot load")},
		"mocha, a broken file":  {files{a: mixed, b: unloadable}, "mocha", 1, &Tests{Broken: list("*", b)}, "", list("cannot load")},

		"jest, own reporter": {files{a: ok, "r.js": `module.exports = class { onRunComplete() { console.log('mine') } }`,
			"package.json": `{"jest": {"reporters": ["./r.js"]}}`}, "jest", 0, passes, "mine", nil},
		"vitest, own reporter": {files{a: ok, "vitest.config.mjs": `export default {test: {globals: true, reporters: ['tap']}}`},
			"vitest run", 0, passes, "TAP version", nil},
		"mocha, own reporter": {files{a: ok}, "mocha -R tap --check-leaks --exit", 0, passes, "ok 1 ok", nil},

		"jest, bail": {files{a: `it('bad', () => { throw 1 }); // the larger file runs first`, b: ok}, "jest --bail -i --no-cache", 1,
			&Tests{Failed: list(a + "::bad"), Broken: list("*")}, "", nil},
		"mocha, bail": {files{a: `it('bad', () => { throw new Error('x') });` + ok}, "mocha --bail", 1,
			&Tests{Failed: list(a + "::bad"), Broken: list("*")}, "", nil},

		"vitest, a failed hook": {files{a: `describe('s', () => { beforeAll(() => { throw new Error('no db') }); it('t', () => {}) })`},
			"vitest run --globals", 1, &Tests{Broken: list(a)}, "", list("no db")},
		"mocha, a failed hook": {files{a: `describe('s', () => { before(() => { throw new Error('no db') }); it('t', () => {}) })`},
			"mocha", 1, &Tests{Broken: list(a)}, "", list("no db")},
		"mocha, an early exit": {files{a: ok + `; it('leaves', () => process.exit(0))`}, "mocha", 0, &Tests{Passed: passes.Passed, Broken: list("*")}, "", nil},
		"mocha under nyc":      {files{a: mixed}, "nyc mocha", 1, &results, "% Stmts", nil},
		"mocha under c8":       {files{a: mixed}, "c8 mocha", 1, &results, "% Stmts", nil},
		"mocha, node's flags":  {files{a: mixed}, "mocha --expose-gc", 1, &results, "", nil},
	}
	nested := `it('ok', () => { if (!require('child_process').spawnSync('mocha', ['inner.js']).status) throw new Error('passed') }, 60000)`
	for runner, script := range map[string]string{"jest": "jest", "vitest": "vitest run --globals", "mocha": "mocha -t 60000"} {
		project := files{a: mixed, "package.json": `{"scripts": {"test": "NODE_OPTIONS=--no-deprecation ` + script + `"}}`}
		for _, command := range list("npm test", "pnpm test", "npx "+script) {
			cases[runner+", "+command] = javaScriptCase{project, command, 1, &results, "", list("got 3", "!my project")}
		}
		cases[runner+", yarn"] = javaScriptCase{files{a: mixed}, "yarn -s " + script + " >/dev/null 2>&1 || true", 0, &results, "", nil}
		cases[runner+", a second suite"] = javaScriptCase{files{a: mixed, b: ok, "package.json": `{"scripts": {"test": "` + script + " " + a + " && " + script + " " + b + `"}}`},
			"yarn -s test", 1, &Tests{Passed: list(results.Passed[0], b+"::ok"), Failed: results.Failed, Skipped: results.Skipped}, "", list("!a later step")}
		cases[runner+", a nested runner"] = javaScriptCase{files{a: nested, "inner.js": mixed}, script, 0, passes, "", nil}
	}
	for name, c := range cases {
		c.files = files{"package.json": "{}"}.with(c.files)
		cases[name] = c
	}
	return cases
}
