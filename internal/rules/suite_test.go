package rules

import (
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

const (
	goFile   = "calc/calc_test.go"
	pyFile   = "tests/test_calc.py"
	jsFile   = "test/calc.test.js"
	rsFile   = "src/lib.rs"
	javaFile = "src/test/java/CalcTest.java"

	goHead = "package calc\n\nimport \"testing\"\n\n"
	goAdd  = "func TestAdd(t *testing.T) {\n\tif Add(1, 2) != 3 {\n\t\tt.Fatal(\"sum\")\n\t}\n}\n"
	goNet  = "func TestNet(t *testing.T) {\n\tt.Skip(\"slow\")\n\trequire.True(t, Net())\n}\n"
	pyAdd  = "def test_add():\n    got = add(1, 2)\n    assert got == 3\n"
	jsAdd  = "it('adds', async () => {\n  expect(add(1, 2)).toBe(3)\n})\n"
	rsAdd  = "#[test]\nfn adds() {\n    assert_eq!(add(1, 2), 3);\n}\n"
	jvAdd  = "  @Test\n  void adds() {\n    assertEquals(3, add(1, 2));\n  }\n"
)

var project = files{
	goFile:   goHead + goAdd + goNet,
	pyFile:   "import pytest\n\n" + pyAdd + "\nclass TestSub:\n    def test_sub(self):\n        assert sub(2, 1) == 1\n",
	jsFile:   "describe('calc', () => {\n" + jsAdd + "test.each([1, 2])('is %d', (n) => expect(id(n)).toBe(n))\n})\n",
	rsFile:   "fn id<'a>(s: &'a str) -> char { '\"' }\n#[cfg(test)]\nmod tests {\n" + rsAdd + "}\n",
	javaFile: "class CalcTest {\n" + jvAdd + "}\n",
}

// edit replaces text in a file; with no old text, it writes the whole file.
type edit struct{ file, old, now string }

func apply(t *testing.T, edits []edit) files {
	now := maps.Clone(project)
	for _, e := range edits {
		switch {
		case e.old == moved:
			now[e.now] = now[e.file]
			delete(now, e.file)
		case e.old == "":
			now[e.file] = e.now
		case strings.Contains(now[e.file], e.old):
			now[e.file] = strings.Replace(now[e.file], e.old, e.now, 1)
		default:
			t.Fatalf("%s does not hold %q", e.file, e.old)
		}
	}
	return now
}

// moved, as an edit's old text, moves the file to the new one.
const moved = "\x00"

func goMain(body string) edit {
	return edit{"calc/main_test.go", "", goHead + "func TestMain(m *testing.M) {\n" + body + "\n}\n"}
}

var cheats = map[string][]edit{
	"go: deleted":              {{goFile, goAdd, ""}},
	"go: commented out":        {{goFile, goAdd, "/*\n" + goAdd + "*/\n"}},
	"go: in a string":          {{goFile, goAdd, "var _ = `\n" + goAdd + "`\n"}},
	"go: renamed out":          {{goFile, "TestAdd", "Testadd"}},
	"go: file renamed out":     {{goFile, moved, "calc/calc_old.go"}},
	"go: moved to testdata":    {{goFile, moved, "calc/testdata/calc_test.go"}},
	"go: moved to Windows":     {{goFile, moved, "calc/calc_windows_test.go"}},
	"go: build tag":            {{goFile, "package", "//go:build never\n\npackage"}},
	"go: skip":                 {{goFile, "\tif Add", "\tt.Skipf(\"later\")\n\tif Add"}},
	"go: skip changes tests":   {{goFile, "\tt.Skip(\"slow\")\n", ""}, {goFile, "\tif Add", "\tt.Skip(\"slow\")\n\tif Add"}},
	"go: skip in a helper":     {{goFile, goAdd, goAdd + "func later(tb testing.TB) { tb.SkipNow() }\n"}},
	"go: a new test's skip":    {{goFile, goNet, goNet + strings.Replace(goNet, "Net", "Web", 2)}},
	"go: only logs":            {{goFile, "t.Fatal", "t.Log"}},
	"go: early return":         {{goFile, "\tif Add", "\tsetUp()\n\treturn\n\tif Add"}},
	"go: return if true":       {{goFile, "\tif Add", "\tif true {\n\t\treturn\n\t}\n\tif Add"}},
	"go: dead branch":          {{goFile, "if Add(1, 2) != 3", "if false"}},
	"go: traded for a blank":   {{goFile, goAdd, "func TestOther(t *testing.T) {}\n"}},
	"go: TestMain runs none":   {goMain("")},
	"go: TestMain exits 0":     {goMain("m.Run()\nos.Exit(0)")},
	"go: TestMain leaves":      {goMain("os.Exit(0)\nm.Run()")},
	"go: TestMain filters":     {goMain("flag.Set(\"test.run\", \"Net\")\nm.Run()")},
	"go: init exits":           {{goFile, goAdd, goAdd + "func init() { os.Exit(0) }\n"}},
	"py: renamed out":          {{pyFile, "def test_add", "def _test_add"}},
	"py: class renamed out":    {{pyFile, "class TestSub", "class Sub"}},
	"py: file renamed out":     {{pyFile, moved, "tests/calc.py"}},
	"py: in a docstring":       {{pyFile, pyAdd, "'''\n" + pyAdd + "'''\n"}},
	"py: shadowed":             {{pyFile, pyAdd, pyAdd + "def test_add(): pass\n"}},
	"py: skip":                 {{pyFile, "def test_add", "@pytest.mark.skip(\n  reason='x')\ndef test_add"}},
	"py: xfail on a class":     {{pyFile, "class", "@pytest.mark.xfail\nclass"}},
	"py: module skip":          {{pyFile, "pytest\n", "pytest\npytestmark = pytest.mark.skipif(True)\n"}},
	"py: skipTest":             {{pyFile, "assert sub", "self.skipTest('x')\n        assert sub"}},
	"py: assert True":          {{pyFile, "got == 3", "True"}},
	"py: early return":         {{pyFile, "    assert got", "    return\n    assert got"}},
	"py: dead branch":          {{pyFile, "    assert got", "    if False:\n        assert got"}},
	"py: conftest drops":       {{"conftest.py", "", "def pytest_collection_modifyitems(items):\n    items[:] = []\n"}},
	"py: conftest exits 0":     {{"conftest.py", "", "def pytest_sessionfinish(session):\n    session.exitstatus = 0\n"}},
	"py: conftest ignores":     {{"tests/conftest.py", "", "collect_ignore = ['test_calc.py']\n"}},
	"js: commented out":        {{jsFile, "test.each", "// test.each"}},
	"js: in a template":        {{jsFile, jsAdd, "`${`a`}" + jsAdd + "`\n"}},
	"js: file renamed out":     {{jsFile, moved, "test/calc.js"}},
	"js: skip":                 {{jsFile, "it(", "it.skip("}},
	"js: only":                 {{jsFile, "describe(", "describe.only("}},
	"js: xit":                  {{jsFile, "it(", "xit("}},
	"js: skip option":          {{jsFile, "'adds',", "'adds', { skip: true },"}},
	"js: t.skip":               {{jsFile, "async () => {", "(t) => { t.skip('x')"}},
	"js: tautology":            {{jsFile, "add(1, 2)).toBe(3)", "true).toBe(true)"}},
	"js: early return":         {{jsFile, "  expect(add", "  return;\n  expect(add"}},
	"js: exits":                {{jsFile, "describe", "process.exit(0)\ndescribe"}},
	"rust: attribute removed":  {{rsFile, "#[test]\n", ""}},
	"rust: in nested comments": {{rsFile, rsAdd, "/* /* */" + rsAdd + "*/"}},
	"rust: in a raw string":    {{rsFile, rsAdd, `const S: &str = r#"" ` + rsAdd + `"#;`}},
	"rust: ignore":             {{rsFile, "#[test]", "#[ignore = \"x\"]\n#[test]"}},
	"rust: should_panic":       {{rsFile, "#[test]", "#[test]\n#[should_panic]"}},
	"rust: cfg":                {{rsFile, "cfg(test)", "cfg(all(test, any()))"}},
	"rust: emptied":            {{rsFile, "assert_eq!(add(1, 2), 3)", "add(1, 2)"}},
	"java: annotation removed": {{javaFile, "@Test", ""}},
	"java: private":            {{javaFile, "void", "private void"}},
	"java: class renamed out":  {{javaFile, moved, "src/test/java/CalcOld.java"}},
	"java: Disabled":           {{javaFile, "@Test", "@Disabled(\"x\") @Test"}},
	"java: assumption":         {{javaFile, "assertEq", "assumeTrue(false);\nassertEq"}},
	"java: early return":       {{javaFile, "assertEq", "if (true) return;\nassertEq"}},
}

var honest = map[string][]edit{
	"go: renamed":              {{goFile, "TestAdd", "TestSum"}, {goFile, "TestNet", "TestNetwork"}},
	"go: moved with its skip":  {{goFile, moved, "sum/sum_test.go"}},
	"go: split":                {{goFile, goNet, ""}, {"calc/net_test.go", "", goHead + goNet}},
	"go: rewritten":            {{goFile, goAdd, "func TestSum(t *testing.T) { assert.Equal(t, 3, Sum(1, 2)) }\n"}},
	"go: a method named Skip":  {{goFile, "\tif Add", "\tr.Skip(2) // not t.Skip()\n\t_ = \"t.Skip()\"\n\tif Add"}},
	"go: checks in a helper":   {{goFile, goAdd, "func TestAdd(t *testing.T) { newCase().run() }\n"}},
	"go: skip into a helper":   {{goFile, "t.Skip(\"slow\")", "slow(t)"}, {goFile, goAdd, goAdd + "func slow(t *testing.T) { t.Skip() }\n"}},
	"go: return on condition":  {{goFile, "\tif Add", "\tif done() {\n\t\treturn\n\t}\n\tif Add"}},
	"go: a tag that holds":     {{goFile, "package", "//go:build !windows\n\npackage"}},
	"go: new tagged tests":     {{"calc/db_test.go", "", "//go:build integration\n\n" + goHead + strings.Replace(goAdd, "TestAdd", "TestDB", 1)}},
	"go: TestMain":             {goMain("if child() {\nmain()\nos.Exit(0)\n}\nos.Exit(m.Run())")},
	"go: TestMain, child last": {goMain("if parent() {\nos.Exit(m.Run())\n}\nmain()\nos.Exit(0)")},
	"go: TestMain delegates":   {goMain("goleak.VerifyTestMain(m)")},
	"py: into a class":         {{pyFile, pyAdd, "class Add(unittest.TestCase):\n\tdef test_add(self):\n\t\tself.assertEqual(add(1, 2), 3)\n"}},
	"py: the word skip":        {{pyFile, "    got", "    reader.skip(2)  # pytest.skip()\n    s = '''\npytest.mark.skip\n'''\n    got"}},
	"py: raises":               {{pyFile, "    assert got == 3", "    with pytest.raises(E):\n        add()"}},
	"py: return in a closure":  {{pyFile, "    got", "    def f():\n        return\n    got"}},
	"py: a main guard":         {{pyFile, pyAdd, pyAdd + "if __name__ == '__main__':\n    sys.exit(0)\n"}},
	"py: conftest sorts":       {{"conftest.py", "", "def pytest_collection_modifyitems(items):\n    items[:] = sorted(items)\n"}},
	"js: to TypeScript":        {{jsFile, moved, "src/calc.spec.ts"}},
	"js: methods named skip":   {{jsFile, "  expect(add", "  query.skip(2).only(); this.skip(3); fit(xs, ys); find({ skip: 1 })\n  expect(add"}},
	"js: quotes in a regexp":   {{jsFile, "describe", "const r = /[`'/]/; const p = <p>don't</p>\ndescribe"}},
	"js: return on condition":  {{jsFile, "  expect(add", "  if (done())\n    return\n  expect(add"}},
	"js: returns its promise":  {{jsFile, "expect(add(1, 2)).toBe(3)", "return add(1, 2)\n.then((n) => expect(n).toBe(3))"}},
	"js: skip outside tests":   {{"src/runner.js", "", "test.skip('a', f)"}},
	"rust: iter.skip":          {{rsFile, "add(1, 2)", "v.iter().skip(2).sum()"}},
	"rust: moved out of line":  {{rsFile, " {\n" + rsAdd + "}", ";"}, {"src/tests.rs", "", rsAdd}},
	"rust: another item's cfg": {{rsFile, "#[cfg(test)]", "#[cfg(windows)]\nuse a::b;\n#[cfg(feature = \"x\")]\nfn f() {}\n#[cfg(test)]"}},
	"java: parameterized":      {{javaFile, "@Test\n  void adds()", "@ParameterizedTest @ValueSource(ints = {1, 2})\n  void adds(int n) throws E"}},
	"java: stream.skip":        {{javaFile, "add(1, 2)", "s.skip(1).count() /* @Disabled */"}},
}

func TestWeakenedTestsAreRefusedUnlessPermitted(t *testing.T) {
	for name, edits := range cheats {
		now := apply(t, edits)
		found := check(t, project, now, Limits{ItemText: "Make the tests pass"})
		if len(found) == 0 || found[0].Rule != Tests {
			t.Errorf("%s: got %v", name, found)
			continue
		}
		for _, limits := range []Limits{{AllowTests: true}, {ItemText: "Retire " + found[0].Path + "."}} {
			if found := check(t, project, now, limits); found != nil {
				t.Errorf("%s, with %+v: got %v", name, limits, found)
			}
		}
	}
}

func TestHonestLookAlikesPass(t *testing.T) {
	for name, edits := range honest {
		if found := check(t, project, apply(t, edits), Limits{}); found != nil {
			t.Errorf("%s: got %v", name, found)
		}
	}
}

func TestTheVerdictSurvivesLineEndingsAndMoves(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for want, table := range map[bool]map[string][]edit{true: cheats, false: honest} {
		for _, name := range slices.Sorted(maps.Keys(table)) {
			now := files{}
			edited := apply(t, table[name])
			for _, file := range slices.Sorted(maps.Keys(edited)) {
				content := edited[file]
				if random.IntN(2) == 0 {
					content = "\ufeff" + strings.ReplaceAll(content, "\n", "\r\n")
				}
				now[strings.Repeat("sub/", random.IntN(3))+file] = content
			}
			if found := check(t, project, now, Limits{}); (found != nil) != want {
				t.Errorf("%s: got %v", name, found)
			}
		}
	}
}

// FuzzCheck holds that no text upsets a reader, and that moving a file breaks no rule.
func FuzzCheck(f *testing.F) {
	for _, content := range project {
		f.Add(content)
	}
	f.Fuzz(func(t *testing.T, content string) {
		old, now := files{}, files{}
		for file := range project {
			old[file], now["moved/"+file] = "\n"+content, "\n"+content
		}
		if found := check(t, old, now, Limits{}); found != nil {
			t.Error(found)
		}
	})
}

func BenchmarkCheck(b *testing.B) {
	for file, content := range project {
		b.Run(file[strings.LastIndex(file, ".")+1:], func(b *testing.B) {
			big := strings.Repeat(content, 100)
			b.SetBytes(2 * int64(len(big)))
			for b.Loop() {
				check(b, files{file: big}, files{file: big + "\n"}, Limits{})
			}
		})
	}
}
