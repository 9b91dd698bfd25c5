package ecosystem

import (
	"strings"

	"ralph/internal/text"
)

const cmakeBuild = ".ctest-build"

var cmake = Ecosystem{
	Name:      "cmake",
	Markers:   []string{"CMakeLists.txt"},
	Languages: map[string]Names{"C or C++": {".c", ".cc", ".cpp", ".cxx", ".h", ".hpp"}},
	Programs:  Names{"cmake", "meson", "cc", "c++", "gcc", "g++", "clang", "clang++"},

	Gates:   cmakeGates,
	Tools:   map[string]Kind{"ctest": Test},
	Unfit:   []string{`^cmake (.* )?--install `, `^clang-format (.* )?-i( |$)`},
	Partial: []string{`^ctest`}, // alone, it builds nothing

	ReadOutput: resultLines(`^ *\d+/\d+ Test +#\d+: (?P<name>.+?) \.*(?: +(?P<passed>Passed)|\*\*\*(?P<skipped>Skipped|Not Run \(Disabled\))|\*\*\*| +Subprocess)`, "ctest"),

	Tests: &cSyntax,

	Caches: Names{cmakeBuild},
}

var cSyntax = TestSyntax{
	Extensions:  Names{".c", ".cc", ".cpp", ".cxx"},
	Files:       Names{"*_test", "*-test", "*_unittest", "test_*"},
	Tokens:      AnyOf(cComment, doubleQuoted, singleQuoted),
	Declaration: AnyOf(`^(?:(?:TYPED_)?TEST(?:_[FP])?\(|TEST_CASE\("|BOOST_AUTO_TEST_CASE\()([\w, ]+)`),
	Assertion:   AnyOf(`\b(?:ASSERT|EXPECT|REQUIRE|CHECK|BOOST_|FAIL|assert)`),
	Skip:        AnyOf(`\b(?:GTEST_)?SKIP\(`, `\bDISABLED_`),
}

var (
	cmakeTests      = text.Pattern(`(?i)\b(enable_testing|add_test)\s*\(|\binclude\s*\(\s*CTest\b`)
	cmakeTestOption = text.Pattern(`(?i)option\s*\(\s*((?:\w+_)?(?:BUILD|ENABLE|WITH)_?(?:UNIT_?)?TEST(?:S|ING)?|(?:ENABLE_|BUILD_)?[A-Z\d]+_TESTS?)\s`)
)

// cmakeGates builds in a folder of its own, with the options that turn the project's tests on.
func cmakeGates(d Dir) []Gate {
	lists := d.Read("CMakeLists.txt")
	if !cmakeTests().MatchString(lists) || d.Has(swift.Markers...) && strings.Contains(lists, " Swift") { // both builds run the same tests
		return nil
	}
	configure := "cmake -S . -B " + cmakeBuild
	for _, m := range cmakeTestOption().FindAllStringSubmatch(lists, -1) {
		configure += " -D" + m[1] + "=ON"
	}
	return []Gate{{Test, configure + " && cmake --build " + cmakeBuild + " -j 4 && ctest --test-dir " + cmakeBuild + " --output-on-failure --no-tests=error"}}
}
