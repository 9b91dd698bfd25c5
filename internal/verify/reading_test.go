package verify

import (
	"strings"
	"testing"

	"ralph/internal/ecosystem"
	"ralph/internal/plan"
)

func TestOrders(t *testing.T) {
	for request, want := range map[string]string{
		"Remove the deprecated Legacy function":         "Legacy",
		"chore: drop `a.b()`, --old-flag and legacy.py": "Legacy b old-flag",
		"- [ ] Rename Neg to Negate":                    "",
		"Drop support for YAML, and keep JSON":          "YAML",
		"Tidy up. Then delete Old from Calc":            "Old",
		"Remove the CSV export":                         "ExportCSV",
		"The legacy function should be removed":         "Legacy",
		"Remove Legacy entirely: Add replaces it":       "Legacy",
		"The logging in Add should be removed":          "",
		"Add should not be removed":                     "",
		"Remove the unused Add import alias":            "",
		"Remove SafeAdd":                                "",
		"Remove Add's logging":                          "",
		"Do not remove Add":                             "",
		"Never rename, remove or skip Add":              "",
		"Out of scope:\n- Remove Add":                   "",
		"Add Pop, which removes Top":                    "",
		"See Legacy for the style":                      "",
	} {
		var got []string
		for _, name := range strings.Fields("Add Calc ExportCSV JSON Legacy Neg Negate Old Top YAML b old-flag") {
			if ordersAway(request, name) {
				got = append(got, name)
			}
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%q orders away %q, want %q", request, got, want)
		}
	}
}

func TestMissingNames(t *testing.T) {
	for output, want := range map[string]string{
		"./a_test.go:9:5: undefined: calc.Legacy":                          "Legacy",
		"c.Old undefined (type Calc has no field or method Old)":           "Old",
		"AttributeError: module 'calc' has no attribute 'legacy'":          "legacy",
		"ImportError: cannot import name 'legacy' from 'calc'":             "legacy",
		"TypeError: (0 , _calc.legacy) is not a function":                  "legacy",
		"Error: Cannot find module '../lib/legacy.js'":                     "legacy",
		"error[E0425]: cannot find function `legacy` in this scope":        "legacy",
		"Error: No such option: --old-flag":                                "old-flag",
		"the sum of unknown values: expected undefined to equal the total": "",
	} {
		if got := strings.Join(missingNames(output), " "); got != want {
			t.Errorf("%q misses %q, want %q", output, got, want)
		}
	}
}

func TestOutlineTellsWhatBecameOfATest(t *testing.T) {
	sources := map[string]string{
		"a_test.go":  "func TestA(t *testing.T) {\n\ts := `\n}\n`\n\tif f(s) != 1 {\n\t\tt.Fatal(s)\n\t}\n}\n\nfunc helper(t *testing.T) { t.Fatal() }\n",
		"a.test.js":  "describe('d', () => {\n  it.each([\n    [1],\n  ])('a %s', (n) => {\n    expect(f(n)).toBe(1);\n  });\n});\n",
		"test_a.py":  "class T:\n    @mark.slow\n    def test_a(self):\n        '''assert\nmore'''\n        assert f() == 1\n\ndef helper():\n    assert 2\n",
		"lib.rs":     "fn f<'a>() {}\nmod tests {\n    #[test]\n    fn a() {\n        assert_eq!(f(), 1);\n    }\n}\n",
		"ATest.java": "class ATest {\n  @Test\n  void a() {\n    assertEquals(1, f());\n  }\n}\n",
	}
	for _, c := range []struct{ file, old, now, want string }{
		{"a_test.go", "!= 1", "!= 2", "edited"},
		{"a_test.go", "TestA", "TestB", "same"},
		{"a_test.go", "TestA", "testA", "gone"},
		{"a_test.go", "t.Fatal(s)", "t.Log(s) // t.Fatal(s)", "emptied"},
		{"a_test.go", "t.Fatal(s)", "fmt.Println(s) // Output: }", "edited"},
		{"a_test.go", "t.Fatal(s)", "helper(t)", "edited"},
		{"a_test.go", "\tif f", "\treturn\n\tif f", "emptied"},
		{"a_test.go", "\tif f", "\tif s == \"\" {\n\t\treturn\n\t}\n\tif f", "edited"},
		{"a_test.go", "func TestA", "//go:build never\nfunc TestA", "skipped"},
		{"a.test.js", "[1]", "[2]", "edited"},
		{"a.test.js", "f(n)", "1", "emptied"},
		{"a.test.js", "describe(", "describe.skip(", "skipped"},
		{"test_a.py", "assert f() == 1", "f()", "emptied"},
		{"test_a.py", "assert f() == 1", "check(f())", "edited"},
		{"test_a.py", "        assert f", "        if False:\n            assert f", "emptied"},
		{"test_a.py", "@mark.slow", "@mark.skip\n    @mark.slow", "skipped"},
		{"test_a.py", "assert 2", "pass", "same"},
		{"lib.rs", "#[test]", "#[ignore]\n    #[test]", "skipped"},
		{"lib.rs", "assert_eq!(f(), 1)", "assert!(true)", "emptied"},
		{"ATest.java", "@Test", "@Disabled @Test", "skipped"},
		{"ATest.java", "@Test", "", "gone"},
	} {
		syntax := ecosystem.SyntaxOf(c.file)
		old := outlineOf(c.file, syntax, []byte(sources[c.file])).tests
		pair(old, outlineOf(c.file, syntax, []byte(strings.Replace(sources[c.file], c.old, c.now, 1))).tests)
		got := "edited"
		switch first := old[0]; {
		case len(old) != 1:
			got = "several tests"
		case first.now == nil:
			got = "gone"
		case first.emptied:
			got = "emptied"
		case first.now.skips > first.skips:
			got = "skipped"
		case first.now.text == first.text:
			got = "same"
		}
		if got != c.want {
			t.Errorf("%s with %q for %q: %s, want %s", c.file, c.now, c.old, got, c.want)
		}
	}
}

func TestSpliceBringsBackNoProduct(t *testing.T) {
	const adds = "#[test]\nfn adds() {\n    assert_eq!(add(), 1);\n}"
	got := spliceTests("lib.rs", []byte("fn add() -> i32 { 1 }\n\n"+adds), []byte("fn mul() {}\n"), true, (*test).mayBeLost)
	if want := "fn mul() {}\n\n" + adds + "\n"; string(got) != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func FuzzOutline(f *testing.F) {
	for _, seed := range []string{tests("a", "b"), "test('a', () => {}); it(`${b}`)", "func TestA(t *testing.T) {", "#[test] fn a() { @Test void b() {"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, source string) {
		for _, file := range []string{"a.go", "a.js", "a.py", "a.rs", "a.java"} {
			old := outlineOf(file, ecosystem.SyntaxOf(file), []byte(source)).tests
			// Putting back tests into any part of the file must not panic, and into all of it must change nothing.
			all := func(*test) bool { return true }
			spliceTests(file, []byte(source), []byte(source[len(source)/2:]), false, all)
			if got := string(spliceTests(file, []byte(source), []byte(source), false, all)); got != source {
				t.Errorf("%s: spliced into itself, it is %q", file, got)
			}
			if added := pair(old, outlineOf(file, ecosystem.SyntaxOf(file), []byte(source)).tests); len(added) > 0 {
				t.Errorf("%s: a file has tests that are new to itself", file)
			}
		}
	})
}

func TestSuggest(t *testing.T) {
	for _, c := range []struct{ title, allow, want string }{
		{"Rewrite ci.sh in Python", "", `["ci.sh"]`},
		{"Fix the expected sum in calc_test.go", "", `["**/calc_test.go"]`},
		{"Delete tests/test_calc.py", "", `["tests/test_calc.py"]`},
		{"Migrate the tests from Mocha to Vitest", "", `["tests"]`},
		{"Add Mul and update calc_test.go", "", ""},
		{"Fix the login gate", "", ""},
		{"Skip the flaky network tests", "", `["tests"]`},
		{"Switch the test runner to Vitest", "", `["gates"]`},
		{"Fix the expected sum in calc_test.go", "tests", ""},
		{"Rewrite ci.sh in Python", "*.sh", ""},
		{"Add Mul. See calc_test.go for the style.", "", ""},
		{"Fix Add so that calc_test.go passes", "", ""},
		{"Do not change, skip or remove any tests", "", ""},
		{"Update README.md", "", ""},
	} {
		p := &plan.Plan{Items: []plan.Item{{ID: "A", Title: c.title, State: plan.Open, Allow: strings.Fields(c.allow)}, {Title: c.title, State: plan.Done}}}
		Suggest(p, []plan.Gate{{Command: "sh ci.sh"}})
		if c.want == "" && len(p.Problems) > 0 || c.want != "" && (len(p.Problems) != 1 || !strings.HasSuffix(p.Problems[0].Message, c.want)) {
			t.Errorf("%q with %q: %+v, want %s", c.title, c.allow, p.Problems, c.want)
		}
	}
}
