package ecosystem

import (
	"slices"
	"strings"

	"ralph/internal/text"
)

// .NET restores its packages when it builds, so it needs no setup.
var dotnet = Ecosystem{
	Name:      "dotnet",
	Markers:   []string{dotnetSolutions, dotnetProjects},
	Rooted:    true,
	Languages: map[string]Names{"C#": {".cs"}, "F#": {".fs"}},

	Gates: func(d Dir) []Gate {
		files := append(d.Glob(dotnetSolutions), d.Glob(dotnetProjects)...)
		if len(files) == 1 {
			return []Gate{{Test, "dotnet test"}}
		}
		// Among several files dotnet does not choose. The first solution with the shortest name is mostly the whole.
		if solutions := d.Glob(dotnetSolutions); solutions != nil {
			files = solutions
		}
		return []Gate{{Test, "dotnet test " + text.ShellWord(slices.MinFunc(files, func(a, b string) int { return strings.LastIndex(a, ".") - strings.LastIndex(b, ".") }))}}
	},
	Tools:   map[string]Kind{"dotnet format": Lint, "dotnet test": Test, "dotnet build": Build},
	Unfit:   []string{`^dotnet (format|nuget push|ef database)( |$)`},
	Partial: []string{`^dotnet .*--no-(build|restore)`},

	// MSBuild takes these variables for properties. A build server would outlive the gate.
	HookEnv: map[string]string{"VSTestLogger": ";trx", "VSTestResultsDirectory": "{events}", "MSBUILDDISABLENODEREUSE": "1"},

	Tests: &dotnetSyntax,

	Manifests: Names{"*.csproj", "*.fsproj", "Directory.Packages.props"},
}

const dotnetSolutions, dotnetProjects = "*.sln{,x}", "*.{cs,fs}proj"

var dotnetSyntax = TestSyntax{
	Extensions:  Names{".cs"},
	Files:       Names{"*Tests", "*Test"},
	Tokens:      AnyOf(cComment, tripleQuoted, doubleQuoted, singleQuoted),
	Declaration: AnyOf(`\[(?:Fact|Theory|Test|TestCase|TestMethod)\b[^;]*?\b(?:void|Task) (\w+)`),
	Assertion:   AnyOf(`Assert`, `\.(?:Should|Verify)`, `\bthrow\b`),
	Skip:        AnyOf(`[(,] *Skip *=`, `\[(?:Ignore|Explicit)\b`, `\bAssert\.(?:Ignore|Inconclusive|Skip)`),
	Overrule:    AnyOf(`Environment\.Exit\(0\)`),
}
