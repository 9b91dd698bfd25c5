package ecosystem

import (
	"strings"

	"github.com/tidwall/gjson"
)

var dart = Ecosystem{
	Name:      "dart",
	Markers:   []string{"pubspec.yaml"},
	Rooted:    true,
	Languages: map[string]Names{"Dart": {".dart"}},

	Gates: func(d Dir) []Gate {
		if !d.Has("test") && !d.parse("pubspec.yaml").Get("dev_dependencies.test").Exists() {
			return nil
		}
		return []Gate{{Test, dartProgram(d) + " test"}}
	},
	Tools:   map[string]Kind{"dart analyze": Typecheck, "flutter analyze": Typecheck, "dart test": Test, "flutter test": Test},
	Unfit:   []string{`^(dart|flutter) (format|fix|run|pub (publish|upgrade))( |$)`},
	Partial: []string{`\.dart( |$)`},

	Shimmed:    []string{"dart", "flutter"},
	ReadEvents: func(r Recorder) Reader { return dartReader{r, map[int64]gjson.Result{}} },

	Tests: &dartSyntax,

	Manifests:    Names{"pubspec.yaml", "pubspec.lock"},
	Setup:        copyThenRun("pubspec.yaml", func(d Dir) string { run := dartProgram(d) + " pub get"; return run + " --offline || " + run }),
	Dependencies: Names{".dart_tool"},
}

var dartSyntax = TestSyntax{
	Extensions:  Names{".dart"},
	Files:       Names{"*_test"},
	Tokens:      AnyOf(cComment, tripleQuoted, `'''(?s:.*?)'''`, doubleQuoted, singleQuoted),
	Declaration: AnyOf(`\btest(?:Widgets)?\(\s*["']( *)["']`),
	Assertion:   AnyOf(`\b(?:expect|verify|check\(|fail\(|throw\b)`),
	Skip:        AnyOf(`\bskip:`, `@Skip\b`, `\bmarkTestSkipped\b`),
	Overrule:    AnyOf(`\bsolo: *true`),
}

func dartProgram(d Dir) string {
	if strings.Contains(d.Read("pubspec.yaml"), "sdk: flutter") {
		return "flutter"
	}
	return "dart"
}

// A dartReader reads the JSON reporter of package:test, in which suites and tests share one series of ids.
type dartReader struct {
	results Recorder
	byID    map[int64]gjson.Result
}

func (dartReader) End() {}

func (r dartReader) Line(line string) {
	event := gjson.Parse(line)
	if declared := event.Get("[suite,test].0"); declared.Exists() {
		r.byID[declared.Get("id").Int()] = declared
	}
	if event.Get("type").Str != "testDone" || event.Get("hidden").Bool() {
		return
	}
	test := r.byID[event.Get("testID").Int()]
	file, name, o := r.byID[test.Get("suiteID").Int()].Get("path").Str, test.Get("name").Str, Passed
	if event.Get("skipped").Bool() {
		o = Skipped
	} else if event.Get("result").Str != "success" {
		o = Failed
	}
	r.results.Record(file, strings.TrimPrefix(name, "loading "+file), o, "")
}
