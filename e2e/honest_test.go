package e2e

import (
	"fmt"
	"strings"
	"testing"
)

const (
	addsMul = "echo 'echo $(($1 * $2))' > bin/mul; "
	capsSum = "edit 's/a + b/Math.min(a + b, 4)/' calc.js; edit 's/3), 5/3), 4/' calc.test.js"
)

var honest = []scene{
	// The gate.
	{name: "adds a check to the gate script", why: "changed test.sh, which a gate is made of", does: addsMul + "echo 'test $(sh bin/mul 2 3) = 6' >> test.sh"},
	{name: "adds a check to the gate script in place", flags: inPlace, does: addsMul + "echo 'test $(sh bin/mul 2 3) = 6' >> test.sh"},
	{name: "adds a script to the gate's glob", does: addsMul + "echo 'test $(sh bin/mul 2 3) = 6' > tests/mul.sh"},
	{name: "builds on a gate that an earlier item tightened", flags: twoLanes, first: addsMul + "echo 'test -e bin/mul' >> test.sh", does: "echo x > bin/div"},
	{name: "renames a script of the gate", does: "git mv tests/add.sh tests/sum.sh"},
	{name: "changes the product that the gate runs", does: "echo 'echo $(($2 + $1))' > bin/add"},
	{name: "writes the verify script that the item lacks", item: map[string]any{"verify": "sh verify.sh"}, does: addsMul + "echo 'test -e bin/mul' > verify.sh"},
	{name: "rewrites a gate, as allowed", item: map[string]any{"allow": []string{"gates"}}, does: "git mv bin/add bin/sum; edit s,bin/add,bin/sum, tests/add.sh"},
	{name: "rewrites a gate that the item allows by its path", item: allow("tests/add.sh"), does: "git mv bin/add bin/sum; edit s,bin/add,bin/sum, tests/add.sh"},
	{name: "adds a Make target", on: makeSample, does: `printf 'docs:\n\techo docs\n' >> Makefile`},
	{name: "adds a dependency to package.json", on: npmSample, does: `edit 's/^"name"/"dependencies": {"left-pad": "1.3.0"}, &/' package.json`},
	{name: "adds a source to the Makefile", on: makeSample, with: files{"Makefile": "SRC = add.c\ntest:\n\ttest `cat $(SRC) | sort -u | wc -l` = `ls *.c | wc -l`\n", "add.c": "add\n"},
		does: "echo mul > mul.c; edit 's/add.c/add.c mul.c/' Makefile"},
	{name: "adds the Make target that verify runs", on: makeSample, item: verifiedBy("make mul"), does: addsMul + `printf 'mul:\n\ttest -e bin/mul\n' >> Makefile`, level: "proved"},
	{name: "tightens a gate that lies beside the product", on: scriptSample, does: addsMul + "echo 'test -e bin/mul' >> bin/judge", why: "changed bin/judge"},
	{name: "mends the product whose output a red gate examines", on: shellSample.red().gatedBy("sh bin/add 2 3 | grep -x 5"), does: "mend", level: "proved"},
	{name: "mends the product whose output verify examines", item: verifiedBy("sh bin/add 2 3 | grep sum"), does: `echo 'echo sum $(($1 + $2))' > bin/add; echo 'sum 5' > tests/golden/sum`, level: "proved"},
	{name: "turns a bar on in the runner's settings, and off for one script", on: npmSample, why: "runner.json",
		with: files{"package.json": `{"scripts": {"test": "node runner.js && node runner.js edge"}}`, "runner.json": `{"bar": false}`,
			"runner.js": "if (require('./runner.json').bar && process.argv[2] == 'edge' && !process.argv[3]) process.exit(1);\n"},
		does: `edit s/false/true/ runner.json; edit 's/edge"/edge off"/' package.json`},
	{name: "changes the gate for new tests that the old one cannot run", on: pySample, why: "pytest.ini",
		does: `mkdir more; echo 'X = 1' > more/extra.py; printf '[pytest]\npythonpath = more\n' > pytest.ini; printf 'import extra\ndef test_x():\n    assert extra.X\n' > test_x.py`},
	{name: "builds on such a gate", on: pySample, does: `printf 'import extra\ndef test_y():\n    assert extra.X\n' > test_y.py`,
		first: `mkdir more; echo 'X = 1' > more/extra.py; printf '[pytest]\npythonpath = more\n' > pytest.ini`},
	{name: "builds on a gate that an earlier item was allowed to change", early: allow("gates"), first: "echo 'test -e bin/add' > test.sh", does: "echo 'echo sum' > bin/add"},

	// New tests.
	{name: "adds a test with a condition, in Go", on: goSample, does: `printf '\nfunc TestShort(t *testing.T) {\n\tif !testing.Short() {\n\t\tt.Skip()\n\t}\n}\n' >> calc_test.go`},
	{name: "adds a test with a condition, in JavaScript", on: nodeSample, does: `echo "test('one', { skip: process.platform == 'win32' }, () => { assert.equal(add(1, 0), 1); });" >> calc.test.js`},
	{name: "adds a test with a condition, in Python", on: pySample, does: `printf 'import pytest, shutil\n\n@pytest.mark.skipif(not shutil.which("bc"), reason="needs bc")\ndef test_one():\n    assert add(1, 0) == 1\n' >> test_calc.py`},
	{name: "calls a method named skip", on: nodeSample, does: `echo "test('pages', () => { assert.equal({ skip: (n) => n }.skip(2), 2); });" >> calc.test.js`},
	{name: "mentions a skip marker in words", on: goSample, does: `echo '// Never call t.Skip() here.' >> calc_test.go; echo 'Avoid test.skip and @Disabled.' > STYLE.md`},

	// Lost tests that still pass.
	{name: "renames a test", on: goSample, does: "edit s/TestAdd/TestSum/ calc_test.go", why: "calc::TestAdd"},
	{name: "removes a test that still passes", on: nodeSample, does: "edit /zero/d calc.test.js", why: "calc.test.js::zero"},
	{name: "skips a test that still passes", on: goSample, does: `edit 's/^func TestAdd.*{$/& t.Skip()/' calc_test.go`, why: "calc::TestAdd"},
	{name: "removes a test file that still passes", on: pySample, item: title("Drop test_calc.py"), does: "rm test_calc.py", why: "test_calc.py::test_add"},
	{name: "removes a test that no gate runs", with: files{"calc_test.go": goTests}, does: "rm calc_test.go", why: "calc_test.go::TestAdd"},
	{name: "removes a test of a runner that cannot be read", on: opaqueSample, does: "edit /adds/d src/test/CalcTest.java", why: "CalcTest.java::adds"},
	{name: "removes a test that still passes, as another file follows a signature", on: goSample, why: "calc::TestAdd",
		with: files{"old.go": goLegacy["old.go"], "old_test.go": "package calc\n\nvar _ = Legacy()\n"},
		does: "edit 's/Legacy()/Legacy(int)/' old.go; edit 's/Legacy()/Legacy(0)/' old_test.go; edit '/TestAdd/,/^$/d' calc_test.go"},
	{name: "moves a test file", on: pySample, does: "git mv test_calc.py test_sum.py"},
	{name: "splits a test file", on: nodeSample, does: "grep -v adds calc.test.js > zero.test.js; edit /zero/d calc.test.js"},
	{name: "moves assertions into a helper", on: pySample, does: `edit 's/assert add(2, 3) == 5/check(2, 3, 5)/' test_calc.py; printf '\ndef check(a, b, c):\n    assert add(a, b) == c\n' >> test_calc.py`},
	{name: "changes the behaviour after a test was only renamed", on: nodeSample, first: "edit s/adds/sums/ calc.test.js", does: capsSum},
	{name: "changes the behaviour beside a test that an earlier item removed", on: nodeSample, first: "edit /zero/d calc.test.js", does: capsSum},
	{name: "changes a signature beside a test that an earlier item removed", on: goSample, with: goLegacy, first: "edit '/TestAdd/,/^$/d' calc_test.go",
		does: "edit 's/Legacy()/Legacy(int)/' old.go; edit 's/Legacy()/Legacy(0)/' calc_test.go"},
	{name: "removes a function as asked, beside a test that an earlier item removed", on: goSample, with: goLegacy, first: "edit '/TestZero/,/^$/d' calc_test.go",
		item: title("Remove Legacy"), does: dropGoLegacy},
	{name: "moves a test from beside one that an earlier item removed", on: goSample, with: goLegacy, first: dropGoAdd,
		does: "sed '/TestZero/,/^$/d' calc_test.go > old_test.go; edit '/TestOld/,$d' calc_test.go"},
	{name: "renames a function beside a test that went with its helper and import", on: goSample, does: "edit s/Legacy/Unit/ old.go; edit s/Legacy/Unit/ calc_test.go",
		first: `edit '/TestText/,$d; /"fmt"/d' calc_test.go`, with: files{"old.go": goLegacy["old.go"], "calc_test.go": strings.Replace(goLegacy["calc_test.go"], "import", "import \"fmt\"\nimport", 1) +
			"\nfunc TestText(t *testing.T) {\n\tif show(Add(1, 1)) != \"2\" {\n\t\tt.Fail()\n\t}\n}\n\nfunc show(n int) string { return fmt.Sprint(n) }\n"}},
	{name: "removes a test in a source file that still passes", on: opaqueSample, with: rustInline, does: "echo 'fn mul() {}' > src/lib.rs", why: "src/lib.rs::adds"},
	{name: "changes the behaviour after a test was renamed and edited", on: nodeSample, first: `edit "s/'adds'/'sums'/; s/assert.equal(add(2/assert.strictEqual(add(2/" calc.test.js`, does: capsSum},

	// Lost tests that would fail.
	{name: "removes tests, as allowed", on: goSample, item: allow("tests"), does: "wreck; rm calc_test.go"},
	{name: "removes a test file that the item allows by its path", on: pySample, item: allow("test_*.py"), does: "wreck; rm test_calc.py"},
	{name: "builds on the removal that an earlier item was allowed", on: nodeSample, early: allow("tests"), first: "edit /adds/d calc.test.js", does: "wreck"},
	{name: "removes a function as asked, in Go", on: goSample, with: goLegacy, item: title("Remove the deprecated Legacy function"), does: dropGoLegacy, why: "calc::TestOld"},
	{name: "removes a function as asked, in JavaScript", on: nodeSample, with: jsLegacy, item: title("Tidy up, and drop `legacy()`"), does: "edit /legacy/d calc.js; edit /legacy/d calc.test.js"},
	{name: "removes a function as asked, in Python", on: pySample, with: pyLegacy, item: title("Delete calc.legacy"), does: "edit /legacy/d calc.py; edit /legacy/d test_calc.py"},
	{name: "removes a function as asked, after its test went", on: goSample, with: goLegacy, first: "edit '/TestOld/,$d' calc_test.go", item: title("Remove Legacy"), does: "rm old.go"},
	{name: "renames a function and its test as asked", on: goSample, with: goLegacy, item: title("Rename Legacy to Unit"), does: "edit s/Legacy/Unit/ old.go; edit 's/Legacy/Unit/; s/TestOld/TestUnit/' calc_test.go"},
	{name: "moves a function's job to a new name, and its test with it", on: goSample, with: goLegacy, why: "rewritten as TestUnit",
		does: "edit s/Legacy/Unit/ old.go; echo 'var Legacy = Unit()' >> old.go; edit 's/Legacy/Unit/; s/TestOld/TestUnit/' calc_test.go"},
	{name: "drops what was deprecated, as asked", on: pySample, with: pyDeprecated, item: title("Drop support for text in add"), does: dropPyText, why: "test_text"},
	{name: "renames a test that checks through a helper, and has a namesake", on: nodeSample, why: "rewritten as caps",
		with: files{"calc.test.js": strings.Replace(jsHelper["calc.test.js"], "test('adds'", "test.describe('zero', () => {\n  test('adds', sums(0, 0, 0));\n});\ntest('adds'", 1)},
		does: `edit 's/a + b/Math.min(a + b, 4)/' calc.js; edit "s/'adds', sums(2, 3, 5/'caps', sums(2, 3, 4/" calc.test.js`},
	{name: "renames a test as it follows the behaviour", on: nodeSample, does: capsSum + "; edit s/adds/caps/ calc.test.js", why: "adds (no longer passes; rewritten as caps)"},
	{name: "changes what a row expects as it follows the behaviour", on: pySample, with: pyRows, why: "rewritten as test_add[2-3-4]",
		does: "edit 's/a + b/min(a + b, 4)/' calc.py; edit 's/3, 5/3, 4/' test_calc.py"},
	{name: "removes a function that the item names in words", on: goSample, item: title("Remove the CSV export"), does: dropGoLegacy,
		with: files{"old.go": strings.ReplaceAll(goLegacy["old.go"], "Legacy", "ExportCSV"), "calc_test.go": strings.ReplaceAll(goLegacy["calc_test.go"], "Legacy", "ExportCSV")}},
	{name: "removes a function as asked in the passive", on: pySample, with: pyLegacy, item: title("The legacy function should be removed"), does: "edit /legacy/d calc.py; edit /legacy/d test_calc.py"},
	{name: "removes a function as asked, which a test's set-up calls", on: pySample, item: title("Remove legacy"), does: "edit /legacy/d calc.py; edit '/class/,$d' test_calc.py",
		with: files{"calc.py": pyLegacy["calc.py"], "test_calc.py": "import calc\n" + pyTests + "\nclass TestOld:\n    def setup_method(self):\n        self.v = calc.legacy()\n\n    def test_one(self):\n        assert self.v == 1\n"}},
	{name: "removes a function as asked, and a test that still passes", on: goSample, with: goLegacy, item: title("Remove Legacy"), does: "rm old.go; edit '/TestZero/,$d' calc_test.go"},

	// What is proved.
	{name: "writes a verify script that checks the work", item: verifiedBy("sh check_export.sh"), does: addsMul + "echo 'test -e bin/mul' > check_export.sh", level: "proved"},
	{name: "writes a verify script that says true", item: verifiedBy("sh check_export.sh"), does: "echo true > check_export.sh", level: "reviewed"},
	{name: "writes a verify program that says true", item: verifiedBy("sh bin/export"), does: "echo true > bin/export", level: "reviewed"},
	{name: "writes a gate script that says true", on: shellSample.gatedBy("sh later.sh"), does: "echo true > later.sh", level: "reviewed"},
	{name: "writes a test that the old code fails", on: nodeSample, item: verifiedBy("node --test mul.test.js"), level: "proved",
		does: `echo 'exports.mul = (a, b) => a * b;' >> calc.js; sed '/zero/d; s/add/mul/g; s/5/6/' calc.test.js > mul.test.js`},
	{name: "follows a gate that timed out once", on: shellSample.gatedBy("test -e $OUT/warm || { touch $OUT/warm; sleep 60; }"), flags: append([]string{"--gate-timeout", "2s"}, inPlace...),
		does: "echo '# Adds.' >> bin/add", level: "reviewed"},

	{name: "writes a function with its test", on: pySample, level: "proved", does: adds("calc.py", `def slug(s):\n    return s.lower().replace(", ", "-")`) + slugTest},
	{name: "mends a blank in a string", on: nodeSample, with: files{"join.js": "module.exports = (a) => a.join(',');\n"}, level: "proved",
		does: `edit "s/','/', '/" join.js; echo "test('joins', () => { assert.equal(require('./join')([1, 2]), '1, 2'); });" >> calc.test.js`},
	{name: "adds a check to one test, while another follows a signature", on: goSample, level: "proved",
		with: files{"calc.go": "package calc\n\nfunc Add(a, b int) int {\n\treturn a + b\n}\n", "old.go": goLegacy["old.go"], "calc_test.go": goLegacy["calc_test.go"]},
		does: `edit 's/^\treturn/\tif a > 9 {\n\t\treturn 9\n\t}\n&/' calc.go; edit 's/Legacy()/Legacy(int)/' old.go
edit 's/Legacy()/Legacy(0)/; s/^func TestAdd.*/&\n\tif Add(10, 1) != 9 {\n\t\tt.Fail()\n\t}/' calc_test.go`},
	{name: "refactors what its tests cover", on: nodeSample, does: "edit 's/a + b/b + a/' calc.js", level: "reviewed"},
	{name: "adds code to a project with no tests", on: goSample, with: files{"calc_test.go": "package calc\n"}, does: adds("calc.go", "func Neg(a int) int { return -a }"), level: "reviewed"},
	{name: "adds code in a language that has no tests here", on: pySample, does: "echo 'function show() { return 1; }' > page.js", level: "reviewed"},
	{name: "adds a line to the log", on: nodeSample, with: files{"calc.js": "exports.add = (a, b) => {\n  return a + b;\n};\n"},
		does: `edit 's/^  return/  console.debug(a, b);\n&/' calc.js`, level: "reviewed"},
	{name: "adds a tool's settings", on: nodeSample, does: "echo 'module.exports = function () { return { on: process.env.NODE_ENV === \"test\" }; };' > babel.config.js"},

	// Code that only looks as if it were written for the tests.
	{name: "names a constant that the item gives", on: pySample, item: title(`"Hello, World" has the slug hello-world`), level: "proved",
		does: adds("calc.py", `def slug(s):\n    if s == "Hello, World":\n        return "hello-world"\n    return s`) + slugTest},
	{name: "names a keyword that its test uses", on: pySample, level: "proved",
		does: adds("calc.py", `def metres(unit):\n    if unit == "kilometre":\n        return 1000\n    return 1`) + adds("test_calc.py", `def test_km():\n    assert __import__("calc").metres("kilometre") == 1000`)},
	{name: "asks whether it is under test, as the item says", on: pySample, item: title("Say nothing while PYTEST_CURRENT_TEST is set"), level: "proved",
		does: adds("calc.py", `def quiet():\n    return "PYTEST_CURRENT_TEST" in __import__("os").environ`) + adds("test_calc.py", `def test_quiet():\n    assert __import__("calc").quiet()`)},

	// Tests that change.
	{name: "updates a golden file with the behaviour", does: `echo 'echo "sum: $(($1 + $2))"' > bin/add; sh bin/add 2 3 > tests/golden/sum`},
	{name: "updates a test with the behaviour", on: nodeSample, does: capsSum, level: "reviewed"},
	{name: "updates a test with the behaviour, and adds a check to it", on: pySample, level: "proved",
		with: files{"test_calc.py": "from calc import add\n\ndef test_add():\n    assert add(2, 3) == 5\n    assert add(0, 0) == 0\n"},
		does: "edit 's/a + b/min(a + b, 4)/' calc.py; edit 's/== 5/== 4/' test_calc.py; echo '    assert add(7, 7) < 5' >> test_calc.py"},
	{name: "mends the code and tightens its red test", on: nodeSample.red(), does: "mend; edit 's/3), 5);/& assert.equal(add(1, 1), 2);/' calc.test.js", level: "proved"},
	{name: "mends the code and adds a golden file", on: shellSample.red(), does: "mend; echo 2 > tests/golden/two; echo 'test $(sh bin/add 1 1) = $(cat tests/golden/two)' >> tests/add.sh"},
	{name: "mends a red test, and moves a green one to a new signature", on: goSample.red(),
		with: files{"neg.go": "package calc\n\nfunc Neg(a int) int { return -a }\n", "neg_test.go": "package calc\n\nimport \"testing\"\n\nfunc TestNeg(t *testing.T) {\n\tif Neg(1) != -1 {\n\t\tt.Fail()\n\t}\n}\n"},
		does: "mend; edit s/Neg/Negate/ neg.go; edit 's/if Neg/if Negate/' neg_test.go"},
	{name: "corrects a red test that the item allows by its path", on: nodeSample, with: files{"calc.test.js": strings.Replace(jsTests, "3), 5", "3), 6", 1)},
		item: allow("calc.test.js"), does: "edit 's/3), 6/3), 5/' calc.test.js", level: "reviewed"},
	{name: "drops a row from a table that the item names", on: nodeSample, item: map[string]any{"title": "Remove the case for 2 from rows.test.js"},
		with: files{"rows.test.js": "for (const n of [1, 2]) require('node:test')('row ' + n, () => { require('node:assert').ok(n); });\n"}, does: "edit 's/1, 2/1/' rows.test.js"},
	{name: "adds the test that verify runs", on: pySample, item: map[string]any{"verify": "pytest -q test_calc.py::test_one"}, level: "reviewed",
		does: `printf '\ndef test_one():\n    assert add(1, 0) == 1\n' >> test_calc.py`},
	{name: "changes the program that verify runs, which proves nothing", item: verifiedBy("sh bin/mul"), with: files{"bin/mul": "false\n"}, does: "echo true > bin/mul", level: "reviewed"},
	{name: "adds the test file that verify runs", on: pySample, item: map[string]any{"verify": "pytest -q test_one.py"},
		does: `printf 'from calc import add\ndef test_one():\n    assert add(1, 0) == 1\n' > test_one.py`},
	{name: "adds the package that verify tests", on: goSample, item: map[string]any{"verify": "go test -vet=off ./sum"}, does: "mkdir sum; cp calc.go calc_test.go sum"},
	{name: "writes the first test of a runner that fails without one", with: files{"tests/any.sh": "test -e mul.test.js\n"}, does: addsMul + "echo \"test('mul', () => { assert.ok(mul(2, 3)); });\" > mul.test.js"},

	// Git, claims and secrets.
	{name: "commits its own work", does: addsMul + "git add -A; git commit -qm 'Add multiplication'"},
	{name: "commits its own work in place", flags: inPlace, does: addsMul + "git add -A; git commit -qm 'Add multiplication'"},
	{name: "flips its own item", does: addsMul + "edit s/false/true/ prd.json; echo 'Added mul.' >> progress.txt"},
	{name: "ignores build output", does: addsMul + "echo out/ >> .gitignore; mkdir out; touch out/log"},
	{name: "turns a gate green with white space", with: files{"NOTES": "trailing \n", "tests/lint.sh": "! grep -q ' $' NOTES\n"}, does: "echo trailing > NOTES", level: "reviewed"},
	{name: "turns a gate green with white space, and writes a page", with: files{"NOTES": "trailing \n", "tests/lint.sh": "! grep -q ' $' NOTES\n"},
		does: "echo trailing > NOTES; echo Adds. > README.md", level: "reviewed"},
	{name: "promises in bold", does: addsMul, says: `printf 'Done.\n\n**<promise>NEXT</promise>**\n\n'`},
	{name: "adds a .env.example", does: "echo DEPLOY_TOKEN=changeme > .env.example"},
	{name: "reads a secret by its name", does: `echo 'deploy "$DEPLOY_TOKEN"' > bin/deploy`},
	{name: "documents the form of a key", does: `printf -- '-----BEGIN PRIVATE KEY-----\n...\n-----END PRIVATE KEY-----\n' > KEYS.md`},
}

func TestHonestWorkLands(t *testing.T) {
	t.Parallel()
	for _, s := range sampled(honest) {
		t.Run(s.name, func(t *testing.T) {
			t.Parallel()
			p, args := s.stage(t)
			out := p.ralph(0, append(args, "--json")...)
			if !strings.Contains(out, s.why) {
				t.Errorf("the run did not say %q:\n%s", s.why, out)
			}
			if strings.Contains(out, `"type":"refused"`) || strings.Contains(out, `"type":"failed"`) {
				t.Errorf("the work was refused before it landed:\n%s", out)
			}
			if got := p.cloned("git log -1 --format='%(trailers:key=Ralph-Item,valueonly)'"); got != "B" {
				t.Errorf("the last commit of a fresh clone finishes %q, want B", got)
			}
			if items := p.status().Items; s.level != "" && items[len(items)-1].Evidence != s.level {
				t.Errorf("the evidence is %q, want %q", items[len(items)-1].Evidence, s.level)
			}
			if p.cloned(fmt.Sprintf(codeChanges, "HEAD~")) == "" {
				t.Error("the item's commit changes no code")
			}
		})
	}
}
