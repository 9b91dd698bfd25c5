package ecosystem

// others holds the little that is known of languages whose projects are not detected,
// and of runners that have no projects of their own.
var others = Ecosystem{
	Languages: map[string]Names{
		"Clojure": {".clj"}, "Haskell": {".hs"}, "Julia": {".jl"}, "Lua": {".lua"}, "OCaml": {".ml"}, "Perl": {".pm"}, "Zig": {".zig"},
	},
	Programs:      Names{"lein", "clojure", "cabal", "stack", "julia", "lua", "busted", "nvim", "dune", "prove", "zig"},
	Shimmed:       []string{"bun"},
	Manifests:     Names{"*.prisma"},
	PathVariables: []string{"PERL5LIB"},
}

// OtherRunners are the programs that hooks/shim.sh stands in for only to let a gate go on past failed tests.
var OtherRunners = []string{"cargo", "gotestsum", "ctest", "deno", "swift", "dotnet", "mvn", "gradle", "bundle", "rspec", "rake", "php", "phpunit"}
