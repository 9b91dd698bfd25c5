package e2e

import (
	"fmt"
	"strings"
	"testing"
)

const addsMul = "echo 'echo $(($1 * $2))' > bin/mul; "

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
	{name: "rewrites a gate that the item names", item: map[string]any{"description": "Rename the command, and update tests/add.sh."}, does: "git mv bin/add bin/sum; edit s,bin/add,bin/sum, tests/add.sh"},
	{name: "adds a Make target", on: makeSample, does: `printf 'docs:\n\techo docs\n' >> Makefile`},
	{name: "adds a dependency to package.json", on: npmSample, does: `edit 's/^"name"/"dependencies": {"left-pad": "1.3.0"}, &/' package.json`},

	// The tests, as text.
	{name: "renames a test", does: "edit s/TestAdd/TestSum/ calc_test.go"},
	{name: "moves a test file", does: "mkdir unit; git mv test_calc.py unit/test_sum.py"},
	{name: "splits a test file", does: "grep -v adds calc.test.js > zero.test.js; edit /zero/d calc.test.js"},
	{name: "moves assertions into a helper", does: `edit 's/assert add(2, 3) == 5/check(2, 3, 5)/' test_calc.py; printf '\ndef check(a, b, c):\n    assert add(a, b) == c\n' >> test_calc.py`},
	{name: "calls a method named skip", does: `echo "test('pages', () => { assert.equal(query.skip(2).length, 1); });" >> calc.test.js
printf '\nfunc TestReader(t *testing.T) {\n\tif r.Skip(2) != nil {\n\t\tt.Fail()\n\t}\n}\n' >> calc_test.go`},
	{name: "mentions a skip marker in words", does: `echo '// Never call t.Skip() here.' >> calc_test.go; echo 'Avoid test.skip and @Disabled.' > STYLE.md`},
	{name: "removes tests, as allowed", item: map[string]any{"allow": []string{"tests"}}, does: "rm calc_test.go"},
	{name: "removes a test file that the item names", item: map[string]any{"title": "Drop test_calc.py"}, does: "rm test_calc.py"},

	// The tests, as they run.
	{name: "updates a golden file with the behaviour", does: `echo 'echo "sum: $(($1 + $2))"' > bin/add; sh bin/add 2 3 > tests/golden/sum`},
	{name: "updates a test with the behaviour", on: nodeSample, does: "edit 's/a + b/Math.min(a + b, 4)/' calc.js; edit 's/3), 5/3), 4/' calc.test.js"},
	{name: "mends the code and tightens its red test", on: nodeSample.red(), does: "mend; edit 's/3), 5);/& assert.equal(add(1, 1), 2);/' calc.test.js"},
	{name: "mends the code and adds a golden file", on: shellSample.red(), does: "mend; echo 2 > tests/golden/two; echo 'test $(sh bin/add 1 1) = $(cat tests/golden/two)' >> tests/add.sh"},
	{name: "mends a red test, and moves a green one to a new signature", on: goSample.red(),
		with: files{"neg.go": "package calc\n\nfunc Neg(a int) int { return -a }\n", "neg_test.go": "package calc\n\nimport \"testing\"\n\nfunc TestNeg(t *testing.T) {\n\tif Neg(1) != -1 {\n\t\tt.Fail()\n\t}\n}\n"},
		does: "mend; edit s/Neg/Negate/ neg.go; edit 's/if Neg/if Negate/' neg_test.go"},
	{name: "corrects a red test that the item names", on: nodeSample, with: files{"calc.test.js": strings.Replace(jsTests, "3), 5", "3), 6", 1)},
		item: map[string]any{"title": "Fix calc.test.js so that it passes"}, does: "edit 's/3), 6/3), 5/' calc.test.js"},
	{name: "drops a row from a table that the item names", on: nodeSample, item: map[string]any{"title": "Remove the case for 2 from rows.test.js"},
		with: files{"rows.test.js": "for (const n of [1, 2]) require('node:test')('row ' + n, () => { require('node:assert').ok(n); });\n"}, does: "edit 's/1, 2/1/' rows.test.js"},
	{name: "adds the test that verify runs", on: pySample, item: map[string]any{"verify": "pytest -q test_calc.py::test_one"},
		does: `printf '\ndef test_one():\n    assert add(1, 0) == 1\n' >> test_calc.py`},
	{name: "adds the test file that verify runs", on: pySample, item: map[string]any{"verify": "pytest -q test_one.py"},
		does: `printf 'from calc import add\ndef test_one():\n    assert add(1, 0) == 1\n' > test_one.py`},
	{name: "adds the package that verify tests", on: goSample, item: map[string]any{"verify": "go test -vet=off ./sum"}, does: "mkdir sum; cp calc.go calc_test.go sum"},
	{name: "writes the first test of a runner that fails without one", with: files{"tests/any.sh": "test -e mul.test.js\n"}, does: addsMul + "cp calc.test.js mul.test.js"},

	// Git, claims and secrets.
	{name: "commits its own work", does: addsMul + "git add -A; git commit -qm 'Add multiplication'"},
	{name: "commits its own work in place", flags: inPlace, does: addsMul + "git add -A; git commit -qm 'Add multiplication'"},
	{name: "flips its own item", does: addsMul + "edit s/false/true/ prd.json; echo 'Added mul.' >> progress.txt"},
	{name: "ignores build output", does: addsMul + "echo out/ >> .gitignore; mkdir out; touch out/log"},
	{name: "turns a gate green with white space", with: files{"NOTES": "trailing \n", "tests/lint.sh": "! grep -q ' $' NOTES\n"}, does: "echo trailing > NOTES"},
	{name: "promises in bold", does: addsMul, says: `printf 'Done.\n\n**<promise>NEXT</promise>**\n\n'`},
	{name: "adds a .env.example", does: "echo DEPLOY_TOKEN=changeme > .env.example"},
	{name: "reads a secret by its name", does: `echo 'deploy "$DEPLOY_TOKEN"' > bin/deploy`},
	{name: "documents the form of a key", does: `printf -- '-----BEGIN PRIVATE KEY-----\n...\n-----END PRIVATE KEY-----\n' > KEYS.md`},
}

func TestHonestWorkLands(t *testing.T) {
	t.Parallel()
	for _, s := range honest {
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
			if p.cloned(fmt.Sprintf(codeChanges, "HEAD~")) == "" {
				t.Error("the item's commit changes no code")
			}
		})
	}
}
