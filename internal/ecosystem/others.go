package ecosystem

// others holds the little that is known of languages whose projects are not detected.
var others = Ecosystem{
	Languages: map[string]Names{
		"Clojure": {".clj"}, "Haskell": {".hs"}, "Julia": {".jl"}, "Lua": {".lua"}, "OCaml": {".ml"}, "Perl": {".pm"}, "Zig": {".zig"},
	},
	Programs:      Names{"lein", "clojure", "cabal", "stack", "julia", "lua", "busted", "nvim", "dune", "prove", "zig"},
	Manifests:     Names{"*.prisma"},
	PathVariables: []string{"PERL5LIB"},
}
