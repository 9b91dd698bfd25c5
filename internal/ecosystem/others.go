package ecosystem

// others holds the little that is known of languages whose projects are not detected.
var others = Ecosystem{
	Tools:         map[string]Kind{"deno test": Test, "dotnet test": Test, "mix test": Test, "swift test": Test},
	Checkers:      Names{"rspec", "rubocop", "phpunit"},
	Manifests:     Names{"Gemfile*", "composer.json", "composer.lock", "mix.exs", "mix.lock", "*.prisma"},
	PathVariables: []string{"RUBYLIB", "BUNDLE_GEMFILE", "PERL5LIB"},
}
