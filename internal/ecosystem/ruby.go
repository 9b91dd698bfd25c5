package ecosystem

import "strings"

var ruby = Ecosystem{
	Name:      "ruby",
	Markers:   []string{"Gemfile", "Rakefile", "*.gemspec", ".rspec"},
	Languages: map[string]Names{"Ruby": {".rb"}},
	Programs:  Names{"ruby"},

	Gates:      rubyGates,
	Wrappers:   map[string]string{"bundle exec": ""},
	Tools:      map[string]Kind{"rubocop": Lint, "standardrb": Lint, "rspec": Test, "rake test": Test, "rake spec": Test, "rails test": Test},
	Unfit:      []string{`^rubocop (.* )?(-[aA]|--auto-?correct\S*|--auto-gen\S*|--regenerate-todo)( |$)`, `^(rails|rake) (.* )?db:(drop|reset|setup|seed|migrate)`, `^(guard|rails s(erver)?)( |$)`},
	LastResort: []string{`ruby -Ilib -Itest -e `},
	Partial:    []string{`\.rb(:\d+)?( |$)`, ` TEST=`},

	HookEnv:     map[string]string{"RUBYOPT": " -r{hooks}/ralph.rb"},
	MissingTool: []string{`^bundler: command not found: ([\w.+-]+)$`},

	Tests:    &rubySyntax,
	Checkers: Names{"rspec", "rubocop"},

	Manifests: Names{"Gemfile*", "*.gemspec"},
	Setup: copyThenRun("Gemfile", func(Dir) string { return "bundle check || bundle install" },
		"Gemfile.lock", ".bundle/config", "vendor/bundle"),
	Relock:        map[string]string{"Gemfile.lock": "bundle lock"},
	PathVariables: []string{"RUBYLIB", "BUNDLE_GEMFILE"},
}

var rubySyntax = TestSyntax{
	Extensions:  Names{".rb"},
	Files:       Names{"*_spec", "*_test", "test_*"},
	Tokens:      AnyOf(`(#.*)`, doubleQuoted, singleQuoted),
	Declaration: AnyOf(`^[ \t]*(?:def |(?:x?it|specify|test|should)[ (]["'])(test_\w*| +)`),
	Assertion:   AnyOf(`\b(?:assert|refute|expect|is_expected|should|must_|wont_|flunk\b|raise\b)`),
	Skip:        AnyOf(`^[ \t]*(?:skip|pending|omit|x(?:it|describe|context))\b`),
	Overrule:    AnyOf(`^[ \t]*f(?:it|describe|context)\b`, `^exit!?(?:[ (](?:0|true)\)?)?$`),
}

// rubyGates names the runner, and not Rake's default task, which is a program that may do anything.
func rubyGates(d Dir) []Gate {
	run, rakefile := "", d.Read("Rakefile")
	if d.Has("Gemfile") {
		run = "bundle exec "
	}
	var gates []Gate
	if d.Has(".rspec", "spec/{,*/,*/*/}*_spec.rb") && !strings.Contains(rakefile, "TestTask") {
		gates = append(gates, Gate{Test, run + "rspec"})
	}
	switch {
	case d.Has("bin/rails") && d.Has("test"):
		return append(gates, Gate{Test, "bin/rails test"})
	case gates != nil:
		return gates
	case rakeTestTask().MatchString(rakefile):
		return []Gate{{Test, run + "rake test"}}
	case d.Has("test/{,*/}{test_*,*_test}.rb"):
		return []Gate{{Test, run + `ruby -Ilib -Itest -e 'Dir["./test/**/{test_*,*_test}.rb"].sort.each { |f| require f }'`}}
	}
	return nil
}

var rakeTestTask = AnyOf(`TestTask\.(new|create)\b *([^(:'" ]|$)`, `(TestTask\.\w+|task)[ (](:test\b[^:]|["']test["']|test:)`)
