package ecosystem

var elixir = Ecosystem{
	Name:      "elixir",
	Markers:   []string{"mix.exs"},
	Rooted:    true,
	Languages: map[string]Names{"Elixir": {".ex", ".exs"}, "Erlang": {".erl"}},
	Programs:  Names{"elixir", "rebar3"},

	Gates:   func(Dir) []Gate { return []Gate{{Test, "mix test"}} },
	Tools:   map[string]Kind{"mix format": Lint, "mix credo": Lint, "mix test": Test},
	Unfit:   []string{`^mix (format|test\.watch|phx\.server|hex\.publish|ecto\.(drop|reset)|deps\.update)( |$)`},
	Partial: []string{`\.exs(:\d+)?( |$)`, `^mix test .*--(only|failed|stale)`},

	Shimmed: []string{"mix"},

	Tests:    &elixirSyntax,
	Checkers: Names{"credo"},

	Manifests: Names{"mix.exs", "mix.lock"},
	Setup:     copyThenRun("mix.exs", func(Dir) string { return "(mix deps.get || mix deps.get --only test) && MIX_ENV=test mix deps.compile" }, "mix.lock", "deps"),
	Caches:    Names{"_build"},
}

var elixirSyntax = TestSyntax{
	Extensions:  Names{".exs"},
	Files:       Names{"*_test"},
	Tokens:      AnyOf(`(#.*)`, tripleQuoted, doubleQuoted),
	Declaration: AnyOf(`^[ \t]*(?:@tag .*\s+)*(?:test|property)[ (]"( *)"`),
	Assertion:   AnyOf(`\b(?:assert|refute|flunk\b|catch_|raise\b)`),
	Skip:        AnyOf(`@(?:module|describe)?tag :?skip\b`),
	Overrule:    AnyOf(`System\.halt\(0?\)`),
}
