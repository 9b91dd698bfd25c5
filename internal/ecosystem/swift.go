package ecosystem

import "strings"

// Swift fetches its packages when it builds, so it needs no setup.
var swift = Ecosystem{
	Name:      "swift",
	Markers:   []string{"Package.swift"},
	Rooted:    true,
	Languages: map[string]Names{"Swift": {".swift"}, "C or C++": {".c", ".h"}},
	Programs:  Names{"xcodebuild"},

	Gates: func(d Dir) []Gate {
		if strings.Contains(readAll(d, "Package{,@*}.swift"), "testTarget") {
			return []Gate{{Test, "swift test"}}
		}
		return []Gate{{Build, "swift build"}}
	},
	Tools: map[string]Kind{"swiftlint": Lint, "swift test": Test, "swift build": Build},
	Unfit: []string{`^(swiftformat|swift[ -]format (.* )?(-i|--in-place))( |$)`},

	// XCTest on Linux and on macOS, then Swift Testing.
	ReadOutput: resultLines(`^(?:Test Case '(?:-\[)?(?P<unit>[\w.]+)[. ](?P<name>\w+)\]?'|\S+ +Test (?P<name>"[^"]*"|\w+\(\S*\))(?: with \d+ test cases?)?) `+
		`(?:(?P<passed>passed)|(?P<skipped>skipped)|failed)`, "swift"),

	Tests:    &swiftSyntax,
	Checkers: Names{"swiftlint"},

	Manifests: Names{"Package.swift", "Package.resolved"},
	Caches:    Names{".build"},
}

var swiftSyntax = TestSyntax{
	Extensions:  Names{".swift"},
	Files:       Names{"*Tests", "*Test"},
	Tokens:      AnyOf(cComment, tripleQuoted, doubleQuoted),
	Declaration: AnyOf(`(?:@Test\b[^{]*?\bfunc |\bfunc test)(\w+)`),
	Assertion:   AnyOf(`XCT(?:Assert|Fail|Unwrap)`, `#(?:expect|require)\b`, `\b(?:[aA]ssert|Issue\.record)`),
	Skip:        AnyOf(`\bXCTSkip`, `\.disabled\(`),
}
