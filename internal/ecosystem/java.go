package ecosystem

import "strings"

// Maven and Gradle keep dependencies in the home folder and write JUnit XML, so they need no setup and no hook.

var jvmLanguages = map[string]Names{"Java": {".java"}, "Kotlin": {".kt"}, "Scala": {".scala"}, "Groovy": {".groovy"}}

var maven = Ecosystem{
	Name:      "maven",
	Markers:   []string{"pom.xml"},
	Rooted:    true,
	Languages: jvmLanguages,
	Programs:  Names{"java", "sbt"},

	Gates: func(d Dir) []Gate {
		return []Gate{{Test, wrapperOr(d, "mvnw", "mvn") + " --batch-mode --fail-at-end test"}}
	},
	Tools:   map[string]Kind{"mvn test": Test, "mvnw test": Test, "mvn verify": Test, "mvnw verify": Test},
	Unfit:   []string{`^mvnw? (.* )?(deploy|release:\w+|[\w-]+:(run|dev|apply|format))( |$)`},
	Partial: []string{` -D(it\.)?test=`, ` -DskipTests`, `mvnw? (.* )?-pl `},

	Reports: []string{"target/{surefire,failsafe}-reports/*.xml"},

	Manifests: Names{"pom.xml"},

	Tests: &javaSyntax,
}

var javaSyntax = TestSyntax{
	Extensions:  Names{".java"},
	Files:       Names{"*Test", "*Tests"},
	Tokens:      AnyOf(cComment, tripleQuoted, doubleQuoted, singleQuoted),
	Declaration: AnyOf(`@(?:[\w.]+\.)?(?:Test|ParameterizedTest|RepeatedTest)\b[^;]*?\bvoid (\w+)`),
	Assertion:   AnyOf(`\b(?:assert|verify|expect|andExpect|fail\b|throw\b)`),
	Skip:        AnyOf(`@(?:[\w.]+\.)?(?:Disabled|Ignore\b|Enabled(?:If|On|For|In))`, `\bassume(?:True|False|That)\(`, `\benabled *= *false`),
	Overrule:    AnyOf(`System\.exit\(0\)`),
}

var gradle = Ecosystem{
	Name:      "gradle",
	Markers:   []string{"{build,settings}.gradle{,.kts}"},
	Rooted:    true,
	Languages: jvmLanguages,

	Gates: func(d Dir) []Gate {
		if d.Has(maven.Markers...) {
			return nil // both builds run the same tests
		}
		tasks := "cleanTest test"
		if strings.Contains(readAll(d, "{,*/}build.gradle{,.kts}"), "multiplatform") || d.Has("{,*/}src/commonTest") {
			tasks = "check" // each platform has a test task of its own
		}
		// Without cleanTest, tests that are up to date write no report. A daemon
		// that the user started would run the tests outside the lane's confinement.
		return []Gate{{Test, wrapperOr(d, "gradlew", "gradle") + " --no-daemon --continue " + tasks}}
	},
	Tools:   map[string]Kind{"gradle test": Test, "gradlew test": Test, "gradle check": Test, "gradlew check": Test},
	Unfit:   []string{`^gradlew? (.* )?(--continuous|-t|run|bootRun|publish\w*|\w+Apply|\w+Format)( |$)`},
	Partial: []string{` --tests[ =]`, `gradlew? (.* )?(-P\S+=|:?[\w-]+:\w)`},

	Reports: []string{"build/test-results/**/*.xml"},

	Manifests: Names{"build.gradle*", "settings.gradle*"},
	Caches:    Names{".gradle"},
}

// wrapperOr prefers the project's own wrapper script, which pins the tool's version.
func wrapperOr(d Dir, wrapper, program string) string {
	if d.Has(wrapper) {
		return "./" + wrapper
	}
	return program
}
