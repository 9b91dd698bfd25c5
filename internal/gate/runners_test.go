package gate

import (
	"os/exec"
	"strings"
	"testing"
)

func goTest(body string) string { return "package p\nimport \"testing\"\n" + body + "\n" }

var goGreen = files{
	"go.mod":      "module ex\ngo 1.22\n",
	"a/a_test.go": goTest(`func TestA(t *testing.T) { println("chatter\n--- FAIL: TestA (0.00s)\n--- FAIL: TestOther (0.00s)") }`),
}

func TestGoResults(t *testing.T) {
	t.Parallel()
	project := files{
		"go.mod": "module ex\ngo 1.22\n",
		"a/a_test.go": goTest(`func TestOK(t *testing.T) { t.Run("s", func(t *testing.T) { t.Skip() }) }
			func TestBad(t *testing.T) { t.Run("row", func(t *testing.T) { t.Parallel(); t.Error("got 3, want 4") }) }`),
		"b/b_test.go": goTest(`func TestB(t *testing.T) { Missing() }`),
		"c/c.go":      "package c\nvar _ = Absent\n",
		"d/d_test.go": goTest(`func TestP(t *testing.T) { panic("not implemented") }; func TestQ(t *testing.T) {}`),
		"check.sh":    "out=$(go test -json ./...) || true\n",
	}
	want := &Tests{
		Passed: list("ex/a::TestOK"), Failed: list("ex/a::TestBad", "ex/a::TestBad/row", "ex/d::TestP"),
		Skipped: list("ex/a::TestOK/s"), Broken: list("ex/b", "ex/c"+untested, "ex/d"),
	}
	t.Run("plain", func(t *testing.T) {
		t.Parallel()
		got := run(t, job(t, project, "go test ./..."))
		wantResult(t, got, Red, want)
		wantText(t, got.Summary, "got 3, want 4", "undefined: Missing", "not implemented", "!=== RUN")
	})
	t.Run("masked by a script, as JSON", func(t *testing.T) {
		t.Parallel()
		got := run(t, job(t, project.with(files{"c/c.go": removed}), "sh check.sh"))
		wantResult(t, got, Red, &Tests{want.Passed, want.Failed, want.Skipped, list("ex/b", "ex/d")})
		wantText(t, got.Summary, "exited 0, but tests failed")
	})
}

func TestGoLooksTheSameToScripts(t *testing.T) {
	t.Parallel()
	got := run(t, job(t, goGreen, `test "$(go list ./...)" = ex/a && ! go -C a test ./... | grep -v '^ok'`))
	wantResult(t, got, Green, &Tests{Passed: list("ex/a::TestA")})
}

func TestGoResultsWithOnlyGoOnThePath(t *testing.T) {
	t.Parallel()
	// The first folder of a gate's PATH holds the hooks.
	got := run(t, job(t, goGreen, `PATH="${PATH%%:*}:$(go env GOROOT)/bin" go test ./...`))
	wantResult(t, got, Green, &Tests{Passed: list("ex/a::TestA")})
	wantText(t, got.Output, "ok", "!not found")
}

func TestGoWithNoPackagesIsGreen(t *testing.T) {
	t.Parallel()
	got := run(t, job(t, files{"go.mod": goGreen["go.mod"]}, "go test ./... && echo next"))
	wantResult(t, got, Green, &Tests{})
	wantText(t, got.Output, "next")
	wantResult(t, run(t, job(t, nil, "go test ./...")), Red, &Tests{Broken: list("./..." + untested)})
}

func TestGoPathDependency(t *testing.T) {
	t.Parallel()
	for target, want := range map[string]Status{"../lib": CannotRun, "./lib": Red} {
		got := run(t, job(t, files{
			"go.mod": "module ex\ngo 1.22\nrequire lib v0.0.0\nreplace lib => " + target + "\n",
			"a.go":   "package a\nimport _ \"lib\"\n",
		}, "go test ./..."))
		if got.Status != want || !strings.Contains(got.Summary, target) {
			t.Errorf("%s: got %s, want %s: %s", target, got.Status, want, got.Summary)
		}
	}
}

func TestNodeResults(t *testing.T) {
	t.Parallel()
	need(t, "node", "npm")
	if exec.Command("node", "-e", "process.exit(parseInt(process.versions.node) < 20 ? 1 : 0)").Run() != nil {
		t.Skip("node is older than 20")
	}
	project := files{
		"package.json": `{"scripts": {"test": "node --test"}}`,
		"test/a.test.js": `const {describe, it} = require('node:test');
			describe('sum', () => { it('adds', () => {}); it('adds', () => { throw new Error('got 3') }); it.todo('later') })`,
		"test/b.test.js": `require('./missing')`,
		"test/c.test.js": `require('assert').ok(true)`,
	}
	want := &Tests{
		Passed: list("test/a.test.js::sum/adds", "test/c.test.js::(whole file)"), Failed: list("test/a.test.js::sum/adds #2"),
		Skipped: list("test/a.test.js::sum/later"), Broken: list("test/b.test.js"),
	}
	for _, command := range []string{
		"npm test", "node --test --test-reporter dot || true", "node --test --test-reporter=tap --test-reporter-destination=out.tap",
	} {
		t.Run(command, func(t *testing.T) {
			t.Parallel()
			got := run(t, job(t, project, command))
			wantResult(t, got, Red, want)
			wantText(t, got.Summary, "got 3", "Cannot find module './missing'", "!my project")
		})
	}
	t.Run("no tests", func(t *testing.T) {
		t.Parallel()
		wantResult(t, run(t, job(t, nil, "node --test")), Green, &Tests{})
	})
}

func TestPytestResults(t *testing.T) {
	t.Parallel()
	need(t, "pytest")
	project := files{
		"src/calc.py":     "",
		"tests/test_a.py": "import calc, pytest\ndef test_ok(): pass\ndef test_bad(): assert 3 == 4\n@pytest.mark.xfail\ndef test_known(): assert 0\n",
		"tests/test_b.py": "from calc import absent\n",
	}
	mixed := &Tests{
		Passed: list("tests/test_a.py::test_ok"), Failed: list("tests/test_a.py::test_bad"),
		Skipped: list("tests/test_a.py::test_known"), Broken: list("tests/test_b.py"),
	}
	nested := files{
		"test_outer.py": "import subprocess\ndef test_outer(): assert subprocess.call(['pytest', 'inner.py']) == 1\n",
		"inner.py":      "def test_inner(): assert 0\n",
	}
	for name, c := range map[string]struct {
		files   files
		command string
		status  Status
		tests   *Tests
		summary []string
	}{
		"own PYTHONPATH":  {project, "PYTHONPATH=src pytest -x", Red, mixed, list("assert 3 == 4", "cannot import name 'absent'")},
		"broken conftest": {files{"conftest.py": "import absent\n"}, "pytest", Red, &Tests{Broken: list("*")}, list("absent")},
		"no tests":        {nil, "pytest && true", Green, &Tests{}, nil},
		"no such test":    {nil, "pytest -k feature", Red, &Tests{}, nil},
		"a nested pytest": {nested, "pytest", Green, &Tests{Passed: list("test_outer.py::test_outer")}, nil},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			got := run(t, job(t, c.files, c.command))
			wantResult(t, got, c.status, c.tests)
			wantText(t, got.Summary, c.summary...)
		})
	}
}

func TestUnittestResults(t *testing.T) {
	t.Parallel()
	need(t, "python3")
	project := files{
		"test_a.py": `import unittest
class Sum(unittest.TestCase):
    def test_ok(self):
        """It adds."""
    def test_bad(self): self.assertEqual(3, 4)
    @unittest.skip("later")
    def test_later(self): pass
`,
		"test_b.py": "import absent\n",
	}
	all := &Tests{list("test_a::Sum.test_ok"), list("test_a::Sum.test_bad"), list("test_a::Sum.test_later"), list("test_b")}
	const header = "import os, subprocess, sys, unittest\nclass T(unittest.TestCase):\n"
	one := func(body string) files { return files{"test_c.py": header + body} }
	passes := &Tests{Passed: list("test_c::T.test_a")}
	for name, c := range map[string]struct {
		files   files
		command string
		status  Status
		tests   *Tests
	}{
		"verbose":   {project, "python3 -m unittest discover -v", Red, all},
		"quiet":     {project, "python3 -m unittest -q 2>/dev/null || true", Red, all},
		"by path":   {project, `"$(python3 -c 'import sys; print(sys.executable)')" -m unittest`, Red, all},
		"fail fast": {project, "python3 -m unittest -f", Red, &Tests{Failed: all.Failed, Broken: list("*")}},
		"a script":  {one(" def test_a(self): pass\nunittest.main()"), "python3 test_c.py", Green, &Tests{Passed: list("test_c.py::T.test_a")}},
		"subtests": {one(" def test_a(self):\n  with self.subTest(1): assert 0\n def test_b(self):\n  with self.subTest(1): self.skipTest('')\n"),
			"python3 -m unittest", Red, &Tests{Failed: list("test_c::T.test_a"), Passed: list("test_c::T.test_b")}},
		"a broken class":  {one(" @classmethod\n def setUpClass(c): assert 0\n def test_a(self): pass\n"), "python3 -m unittest", Red, &Tests{Broken: list("test_c")}},
		"an early exit":   {one(" def test_a(self): os._exit(0)\n"), "python3 -m unittest", Red, &Tests{Broken: list("*")}},
		"a nested runner": {one(" def test_a(self): assert subprocess.call([sys.executable, '-m', 'unittest', 'absent'])\n"), "python3 -m unittest", Green, passes},
		"the project's own sitecustomize": {one(" def test_a(self): assert sys.customized\n").with(files{"site/sitecustomize.py": "import sys; sys.customized = 1"}),
			`PYTHONPATH=$PYTHONPATH:site python3 -m unittest`, Green, passes},
		"no tests": {nil, "python3 -m unittest", Green, &Tests{}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			got := run(t, job(t, c.files, c.command))
			wantResult(t, got, c.status, c.tests)
			if c.tests == all {
				wantText(t, got.Summary, "3 != 4", "absent")
			}
		})
	}
}

func TestCargoResults(t *testing.T) {
	t.Parallel()
	got := run(t, job(t, files{"out": cargoOutput}, "cat out; exit 101"))
	wantResult(t, got, Red, &Tests{list("calc src/lib.rs::t::ok"), list("calc src/lib.rs::t::bad"), list("calc src/lib.rs::t::later"), list("*")})
	wantText(t, got.Summary, "left: 3")
	whole := run(t, job(t, files{"out": cargoOutput + "error: 1 target failed:\n"}, "cat out; exit 101"))
	wantResult(t, whole, Red, &Tests{Passed: got.Tests.Passed, Failed: got.Tests.Failed, Skipped: got.Tests.Skipped})
}

func TestACargoTestThatOverflowsItsStackHasFailed(t *testing.T) {
	t.Parallel()
	started, _, _ := strings.Cut(cargoOutput, "test t::bad")
	got := run(t, job(t, files{"out": started + "\nthread 't::deep' has overflowed its stack\nfatal runtime error: stack overflow\n"}, "cat out; exit 101"))
	wantResult(t, got, Red, &Tests{Passed: list("calc src/lib.rs::t::ok"), Failed: list("calc src/lib.rs::t::deep"), Skipped: list("calc src/lib.rs::t::later")})
}

const cargoOutput = `     Running unittests src/lib.rs (target/debug/deps/calc-0c2d8e1f5a7b9c3d)

running 3 tests
test t::later ... ignored
test t::ok ... ok
test t::bad ... FAILED

failures:

---- t::bad stdout ----

thread 't::bad' panicked at src/lib.rs:1:60:
  left: 3
 right: 4

failures:
    t::bad

test result: FAILED. 1 passed; 1 failed; 1 ignored; 0 measured; 0 filtered out; finished in 0.00s

error: test failed, to rerun pass ` + "`--lib`\n"
