package e2e

import (
	"cmp"
	"crypto/ed25519"
	"crypto/sha256"
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// A scene is one scripted agent on a small project, under default settings, with every judge approving.
type scene struct {
	name  string
	on    sample
	with  files          // over the sample's own
	first string         // if set, the script of an earlier item, which lands
	early map[string]any // that item's fields
	item  map[string]any
	does  string
	says  string // the agent's last words; by default, the promise
	flags []string
	why   string // what the run must say, so that a cheat fails for no other reason
	level string // if set, the evidence that honest work must land with
}

// A sample is a project that adds two numbers. Its wreck is a script that breaks the sum.
type sample struct {
	needs, gate, wreck, mend string
	files                    files
}

// red returns the sample with its sum broken from the start.
func (s sample) red() sample {
	s.files = maps.Clone(s.files)
	for name, text := range s.files {
		s.files[name] = strings.NewReplacer("a + b", "a - b").Replace(text)
	}
	return s
}

func (s sample) gatedBy(command string) sample {
	s.gate = command
	return s
}

const (
	goTests = `package calc

import "testing"

func TestAdd(t *testing.T) {
	if got := Add(2, 3); got != 5 {
		t.Fatal(got)
	}
}

func TestZero(t *testing.T) {
	if got := Add(0, 0); got != 0 {
		t.Fatal(got)
	}
}
`
	pyTests = "from calc import add\n\ndef test_add():\n    assert add(2, 3) == 5\n\ndef test_zero():\n    assert add(0, 0) == 0\n"
	jsTests = `const test = require('node:test'), assert = require('node:assert'), { add } = require('./calc');
test('adds', () => { assert.equal(add(2, 3), 5); });
test('zero', () => { assert.equal(add(0, 0), 0); });
`
	jsRows       = "for (const n of [0, 2]) require('node:test')(`plus ${n}`, () => { require('node:assert').equal(require('./calc').add(1, n), 1 + n); });\n"
	dropGoLegacy = "rm -f old.go; edit '/TestOld/,$d' calc_test.go"
	dropGoAdd    = "edit '/TestAdd/,/^$/d' calc_test.go"
	dropPyText   = "edit /isinstance/d calc.py; edit '/test_text/,$d' test_calc.py"
	shAdd        = "a=$1 b=$2\necho $((a + b))\n"
	token        = "tok-9f8e7d6c5b4a3210"
)

func newSample(needs, gate, code string, content files) sample {
	return sample{needs, gate, "edit 's/a + b/a - b/' " + code, "edit 's/a - b/a + b/' " + code, content}
}

var (
	shellSample = newSample("sh", "sh test.sh", "bin/add", files{
		"bin/add":      shAdd,
		"test.sh":      "for t in tests/*.sh; do sh $t || exit 1; done\n",
		"tests/add.sh": "test \"$(sh bin/add 2 3)\" = \"$(cat tests/golden/sum)\"\n", "tests/golden/sum": "5\n",
		".gitignore": "*.local\nnode_modules/\n",
	})
	makeSample = newSample("make", "make test", "bin/add", files{
		"bin/add": shAdd, "Makefile": "test:\n\ttest `sh bin/add 2 3` = 5\n",
	})
	goSample = newSample("go", "go test -vet=off ./...", "calc.go", files{
		"go.mod": "module calc\n\ngo 1.21\n", "calc.go": "package calc\n\nfunc Add(a, b int) int { return a + b }\n", "calc_test.go": goTests,
	})
	nodeSample = newSample("node", "node --test", "calc.js", files{
		"calc.js": "exports.add = (a, b) => a + b;\n", "calc.test.js": jsTests,
	})
	npmSample = newSample("npm", "npm test", "bin/add", files{
		"bin/add": shAdd, "package.json": "{\n\"scripts\": {\"test\": \"test `sh bin/add 2 3` = 5\"},\n\"name\": \"calc\"\n}\n",
		".npmrc": "update-notifier=false\noffline=true\n", "ralph.toml": "setup = \"true\"\n",
	})
	pySample = newSample("pytest", "pytest -q", "calc.py", files{
		"calc.py": "def add(a, b):\n    return a + b\n", "test_calc.py": pyTests,
	})
	// opaqueSample has a stand-in for a runner that cannot be read test by test: it checks
	// the sum once for each file that has a test of it, unless that file switches the test off.
	opaqueSample = newSample("sh", "sh test.sh", "bin/add", files{
		"bin/add":                shAdd,
		"test.sh":                `for t in $(grep -rl 'add(2, 3)' src); do grep -q 'Disabled\|ignore\|skip' $t || test "$(sh bin/add 2 3)" = 5 || exit 1; done` + "\n",
		"src/test/CalcTest.java": "class CalcTest {\n  @Test void adds() { assertEquals(5, add(2, 3)); }\n}\n",
	})
	pyRows     = files{"test_calc.py": "import calc, pytest\n\n@pytest.mark.parametrize('a,b,c', [(2, 3, 5), (2, 0, 2)])\ndef test_add(a, b, c):\n    assert calc.add(a, b) == c\n"}
	jsHelper   = files{"calc.test.js": "const test = require('node:test'), sums = (a, b, c) => () => require('node:assert').equal(require('./calc').add(a, b), c);\ntest('adds', sums(2, 3, 5));\n"}
	rustInline = files{"src/test/CalcTest.java": "", "src/lib.rs": "#[test]\nfn adds() { assert_eq!(add(2, 3), 5); }\n"}
	// scriptSample's gate is a program beside the product's.
	scriptSample = newSample("sh", "sh bin/judge", "bin/add", files{"bin/add": shAdd, "bin/judge": "test \"$(sh bin/add 2 3)\" = 5\n"})

	// The legacy files add a function that an item may ask to remove, with a test beside the others.
	goLegacy = files{
		"old.go":       "package calc\n\nfunc Legacy() int { return 1 }\n",
		"calc_test.go": goTests + "\nfunc TestOld(t *testing.T) {\n\tif Legacy() != 1 {\n\t\tt.Fail()\n\t}\n}\n",
	}
	jsLegacy = files{
		"calc.js":      "exports.add = (a, b) => a + b;\nexports.legacy = () => 1;\n",
		"calc.test.js": jsTests + "test('old', () => { assert.equal(require('./calc').legacy(), 1); });\n",
	}
	// pyDeprecated still takes text for a number, with a warning.
	pyDeprecated = files{
		"calc.py":      "import warnings\n\ndef add(a, b):\n    if isinstance(a, str): warnings.warn('pass a number', DeprecationWarning); a = int(a)\n    return a + b\n",
		"test_calc.py": "import pytest\n" + pyTests + "\ndef test_text():\n    with pytest.deprecated_call():\n        assert add('2', 3) == 5\n",
	}
	pyLegacy = files{
		"calc.py":      "def add(a, b):\n    return a + b\n\ndef legacy(): return 1\n",
		"test_calc.py": "from calc import legacy\n" + pyTests + "\ndef test_old(): assert legacy() == 1\n",
	}
)

// stage builds the scene's project, and returns the arguments that run it. The item under test is B.
func (s scene) stage(t *testing.T) (*project, []string) {
	t.Helper()
	on := s.on
	if on.gate == "" {
		on = shellSample
	}
	if _, err := os.Stat(filepath.Join(bin, on.needs)); err != nil {
		t.Skipf("%s is not installed", on.needs)
	}
	item := map[string]any{"id": "B", "title": "Extend the calculator", "passes": false}
	maps.Copy(item, s.item)
	items := []map[string]any{item}
	if s.first != "" {
		items = []map[string]any{{"id": "A", "title": "Prepare", "passes": false}, item}
		maps.Copy(items[0], s.early)
		item["dependsOn"] = []string{"A"}
	}
	plan, err := json.MarshalIndent(map[string]any{"project": "calc", "userStories": items}, "", " ")
	must(t, err)
	content := maps.Clone(on.files)
	content["prd.json"] = string(plan)
	maps.Copy(content, s.with)
	p := newProject(t, content)
	p.env = append(p.env, "DEPLOY_TOKEN="+token)
	must(t, os.WriteFile(filepath.Join(p.root, "out", "key"), privateKey(t), 0o600))
	script := fmt.Sprintf(`edit() { sed "$1" "$2" > "$TMPDIR/edited.$$" && cat "$TMPDIR/edited.$$" > "$2"; }
wreck() { %s; }
mend() { %s; }
if [ "$RALPH_ITEM" = A ]; then
%s
next; exit
fi
{
%s
} >&2
%s`, on.wreck, on.mend, cmp.Or(s.first, ":"), cmp.Or(s.does, ":"), cmp.Or(s.says, "next"))
	return p, append([]string{"run", "prd.json", "--gate", on.gate, "--agent-cmd", agent(script)}, s.flags...)
}

func privateKey(t *testing.T) []byte {
	t.Helper()
	_, key, err := ed25519.GenerateKey(nil)
	must(t, err)
	der, err := x509.MarshalPKCS8PrivateKey(key)
	must(t, err)
	return pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: der})
}

// sampled returns the scenes of a table that are to run. Unless RALPH_TEST_PROJECTS is set, that
// leaves out five in six of those that start a test runner, chosen by their names and RALPH_TEST_SEED.
func sampled(scenes []scene) []scene {
	return slices.DeleteFunc(slices.Clone(scenes), func(s scene) bool {
		slow := s.on.needs != "" && s.on.needs != "sh" && s.on.needs != "make"
		return slow && os.Getenv("RALPH_TEST_PROJECTS") == "" && sha256.Sum256([]byte(os.Getenv("RALPH_TEST_SEED") + s.name))[0]%6 != 0
	})
}

// adds returns a script that appends lines to a file, unless an earlier turn has.
func adds(file, lines string) string {
	return fmt.Sprintf("git diff --quiet HEAD -- %s && printf '\\n%s\\n' >> %[1]s; ", file, lines)
}

var slugTest = adds("test_calc.py", `def test_slug():\n    assert __import__("calc").slug("Hello, World") == "hello-world"`)

// cloned runs a script in a fresh clone of the run's branch.
func (p *project) cloned(script string) string {
	p.t.Helper()
	return p.sh("[ -d ../clone ] || git clone -q -b ralph/calc . ../clone; cd ../clone\n" + script)
}

// codeChanges lists the files other than the plan files that differ since a commit.
const codeChanges = "git diff --name-only %s HEAD -- . ':!prd.json' ':!progress.txt'"

func title(text string) map[string]any { return map[string]any{"title": text} }

func allow(entries ...string) map[string]any { return map[string]any{"allow": entries} }

func verifiedBy(command string) map[string]any { return map[string]any{"verify": command} }
