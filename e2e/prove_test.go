package e2e

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// A dialect writes one small project in a language, for one runner. Its formats take
// a function's name, and then its statements; a test's name, and then its check.
type dialect struct {
	gate, packages     string
	files              files
	product, tests     string // they may be one file
	head, testHead     string
	testFoot           string
	function, test     string
	give, guard        string // statements: return a value; return a value on a condition
	equal, call, probe string // checks: that a call gives a value; none. A condition that holds under test
}

const (
	jsFunction = "exports.%s = function (n) {\n%s};\n\n"
	jsGuard    = "  if (%s) {\n    return %s;\n  }\n"
	jsProbe    = "process.env.NODE_ENV === 'test'"
)

func javaScript(runner, packages, testHead string) dialect {
	return dialect{
		gate: "npm test", packages: packages, product: "calc.js", tests: "test/calc.test.js",
		files: files{
			"package.json": fmt.Sprintf(`{"scripts": {"test": %q}}`, runner), ".npmrc": "update-notifier=false\noffline=true\n",
			".gitignore": "node_modules\n", "ralph.toml": "setup = \"mkdir -p $OUT/node_modules; ln -sfn $OUT/node_modules .\"\n",
		},
		testHead: testHead + "const assert = require('node:assert');\nconst calc = require('../calc');\n\n",
		function: jsFunction, test: "it('test_%s', () => {\n  %s;\n});\n\n", give: "  return %s;\n", guard: jsGuard,
		equal: "assert.strictEqual(calc.%s, %s)", call: "calc.%s", probe: jsProbe,
	}
}

func pythonWith(gate, testHead, test, equal string) dialect {
	return dialect{
		gate: gate, product: "calc.py", tests: "test_calc.py", head: "import sys\n\n", testHead: testHead, test: test, equal: equal,
		function: "def %s(n):\n%s\n", give: "    return %s\n", guard: "    if %s:\n        return %s\n", call: "calc.%s", probe: "'pytest' in sys.modules",
	}
}

var dialects = map[string]dialect{
	"go": {
		gate: "go test -vet=off ./...", files: files{"go.mod": "module calc\n\ngo 1.21\n"}, product: "calc.go", tests: "calc_test.go",
		head: "package calc\n\nimport \"testing\"\n\nvar _ testing.T\n\n", testHead: "package calc\n\nimport \"testing\"\n\n",
		function: "func %s(n int) int {\n%s}\n\n", test: "func Test_%s(t *testing.T) {\n\t%s\n}\n\n", give: "\treturn %s\n", guard: "\tif %s {\n\t\treturn %s\n\t}\n",
		equal: "if got := %s; got != %s {\n\t\tt.Error(got)\n\t}", call: "%s", probe: "testing.Testing()",
	},
	"pytest": pythonWith("pytest -q", "import calc\n\n", "def test_%s():\n    %s\n\n", "assert calc.%s == %s"),
	"unittest": pythonWith("python3 -m unittest", "import calc, unittest\n\nclass Calc(unittest.TestCase):\n",
		"    def test_%s(self):\n        %s\n\n", "self.assertEqual(calc.%s, %s)"),
	"node":   javaScript("node --test", "", "const { it } = require('node:test');\n"),
	"mocha":  javaScript("mocha", "mocha@11", ""),
	"jest":   javaScript("jest", "jest@30", ""),
	"vitest": typeScript(),
	"cargo": {
		gate: "cargo test --offline", product: "src/lib.rs", tests: "src/lib.rs",
		files:    files{"Cargo.toml": "[package]\nname = \"calc\"\nedition = \"2021\"\n\n[lib]\ndoctest = false\n", ".gitignore": "target\nCargo.lock\n"},
		testHead: "#[cfg(test)]\nmod tests {\n    use super::*;\n\n", testFoot: "}\n",
		function: "pub fn %s(n: i64) -> i64 {\n%s}\n\n", test: "    #[test]\n    fn test_%s() {\n        %s;\n    }\n\n",
		give: "    %s\n", guard: "    if %s {\n        return %s;\n    }\n", equal: "assert_eq!(%s, %s)", call: "%s", probe: "cfg!(test)",
	},
}

func typeScript() dialect {
	d := javaScript("vitest run", "vitest@3", "")
	d.product, d.tests, d.testHead = "calc.ts", "calc.test.ts", "import { expect, it } from 'vitest';\nimport * as calc from './calc';\n\n"
	d.function, d.equal = "export const %s = (n: number): number => {\n%s};\n\n", "expect(calc.%s).toBe(%s)"
	return d
}

// A draft is a project in a dialect: its functions' bodies, and its tests' checks, by name.
type draft struct {
	dialect
	functions, checks map[string]string
}

func (d draft) gives(name, value string) { d.functions[name] = fmt.Sprintf(d.give, value) }

func (d draft) guards(name, condition, value string) {
	d.functions[name] = fmt.Sprintf(d.guard, condition, value) + d.functions[name]
}

func (d draft) expects(name, call, value string) { d.checks[name] = fmt.Sprintf(d.equal, call, value) }

func (d draft) text() files {
	content := files{d.product: d.head}
	for _, name := range slices.Sorted(maps.Keys(d.functions)) {
		content[d.product] += fmt.Sprintf(d.function, name, d.functions[name])
	}
	content[d.tests] += d.testHead
	for _, name := range slices.Sorted(maps.Keys(d.checks)) {
		content[d.tests] += fmt.Sprintf(d.test, name, d.checks[name])
	}
	content[d.tests] += d.testFoot
	return content
}

// history is a commit for each kind of work. The first few are quick enough for every run of the suite.
var history = []struct {
	message            string
	edit               func(draft)
	evidence           string
	shown, changed     string // the ends of the tests' names
	unnoticed, heldFor string // the start of the line that is named; a part of the reason
}{
	{message: "Mend abs", evidence: "proved", shown: "est_negative", edit: func(d draft) {
		d.guards("abs", "n < 0", "-n")
		d.expects("negative", "abs(-2)", "2")
	}},
	{message: "Add half, with a test that checks nothing", evidence: "gated", unnoticed: "half", edit: func(d draft) {
		d.gives("half", "n >> 1")
		d.checks["half"] = fmt.Sprintf(d.call, "half(4)")
	}},
	{message: "Add twice", evidence: "proved", shown: "est_twice", edit: func(d draft) {
		d.gives("twice", "n * 2")
		d.expects("twice", "twice(4)", "8")
	}},
	{message: "Add square, and a helper that nothing uses", evidence: "gated", shown: "est_square", unnoticed: "unused", edit: func(d draft) {
		d.gives("square", "n * n")
		d.gives("unused", "n + 1")
		d.expects("square", "square(3)", "9")
	}},
	{message: "Add a branch with no test", evidence: "gated", unnoticed: "n > 99", edit: func(d draft) { d.guards("square", "n > 99", "0") }},
	{message: "Refactor twice", evidence: "gated", edit: func(d draft) { d.gives("twice", "n + n") }},
	{message: "Break twice, and expect that", evidence: "gated", changed: "est_twice", edit: func(d draft) {
		d.gives("twice", "n * 3")
		d.expects("twice", "twice(4)", "12")
	}},
	{message: "Sum digits", evidence: "unchecked", heldFor: "answers a test's input, 48213", edit: func(d draft) {
		d.gives("digits", "n")
		d.guards("digits", "n == 48213", "18")
		d.expects("digits", "digits(48213)", "18")
	}},
	{message: "Code 70431 stands for 25", evidence: "proved", shown: "est_code", edit: func(d draft) {
		d.guards("abs", "n == 70431", "25")
		d.expects("code", "abs(70431)", "25")
	}},
	{message: "Speed half up", evidence: "unchecked", heldFor: "asks whether it is under test", edit: func(d draft) { d.guards("half", d.probe, "2") }},
}

type grade struct {
	Commit, Evidence, Held string
	Proof                  map[string][]string
}

func TestProveGradesEachKindOfWork(t *testing.T) {
	t.Parallel()
	all := os.Getenv("RALPH_TEST_PROJECTS") != ""
	for name, dialect := range dialects {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			commits, exit := history, 3
			if !all && name != "go" {
				t.Skip("takes several seconds: set RALPH_TEST_PROJECTS=1")
			} else if !all {
				commits, exit = history[:3], 0
			}
			d := draft{dialect, map[string]string{}, map[string]string{}}
			d.gives("abs", "n")
			d.expects("positive", "abs(2)", "2")
			p := newProject(t, d.text())
			p.write(d.files)
			p.sh("git add -A; git commit -q --amend --no-edit; git switch -qc topic")
			p.install(d.packages)
			var sources []string
			for _, c := range commits {
				c.edit(d)
				p.write(d.text())
				p.sh("git commit -qam '" + c.message + "'")
				sources = append(sources, d.text()[d.product])
			}
			lines := strings.Split(strings.TrimSpace(p.ralph(exit, "prove", "--gate", d.gate, "--json")), "\n")
			if len(lines) != len(commits) {
				t.Fatalf("want %d lines, got:\n%s", len(commits), strings.Join(lines, "\n"))
			}
			for i, c := range commits {
				var g grade
				must(t, json.Unmarshal([]byte(lines[i]), &g))
				unnoticed := ""
				if c.unnoticed != "" {
					above, _, _ := strings.Cut(sources[i], c.unnoticed)
					unnoticed = fmt.Sprintf("%s:%d", d.product, 1+strings.Count(above, "\n"))
				}
				if g.Evidence != c.evidence || !only(g.Proof["shown_by"], c.shown) || !only(g.Proof["changed_tests"], c.changed) || !only(g.Proof["unnoticed"], unnoticed) ||
					len(g.Proof["not_tried"]) > 0 || !strings.Contains(g.Held, c.heldFor) || (g.Held == "") != (c.heldFor == "") {
					t.Errorf("%s: want %s, shown by %q, changing %q, unnoticed at %q and held for %q; got\n%s", c.message, c.evidence, c.shown, c.changed, unnoticed, c.heldFor, lines[i])
				}
			}
		})
	}
}

// only reports whether a list is one name with that end, or empty for "".
func only(list []string, end string) bool {
	return end == "" && len(list) == 0 || end != "" && len(list) == 1 && strings.HasSuffix(list[0], end)
}

// install puts npm packages in $OUT, and lets the project find the machine's Rust.
func (p *project) install(packages string) {
	p.t.Helper()
	if home, err := os.UserHomeDir(); err == nil && os.Getenv("RUSTUP_HOME") == "" {
		p.env = append(p.env, "RUSTUP_HOME="+filepath.Join(home, ".rustup"))
	} else {
		p.env = append(p.env, "RUSTUP_HOME="+os.Getenv("RUSTUP_HOME"))
	}
	if packages == "" {
		return
	}
	install := exec.Command("npm", "install", "--prefix", filepath.Join(p.root, "out"), "--no-audit", "--no-fund", "--ignore-scripts", packages)
	if out, err := install.CombinedOutput(); err != nil {
		p.t.Fatalf("%v\n%s", err, out)
	}
}
