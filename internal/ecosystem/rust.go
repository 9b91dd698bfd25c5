package ecosystem

import "strings"

var rust = Ecosystem{
	Name:      "rust",
	Markers:   []string{"Cargo.toml"},
	Rooted:    true,
	Languages: map[string]Names{"Rust": {".rs"}},

	Gates:   rustGates,
	Tools:   map[string]Kind{"cargo check": Typecheck, "cargo clippy": Lint, "cargo fmt": Lint, "cargo test": Test, "cargo nextest": Test, "cargo build": Build},
	Unfit:   []string{`^cargo install `, `^rustup (install|update|default|(component|target|toolchain) (add|install))( |$)`},
	Partial: []string{`\.rs( |$)`, `^cargo test [^-]`},

	ReadOutput:  func(r Recorder) Reader { return &cargoReader{results: r} },
	Reports:     []string{"target/nextest/*/junit.xml"},
	MissingTool: []string{"^error: no such (?:sub)?command: `([\\w-]+)`", `^error: '(cargo-[\w-]+)' is not installed`},
	MissingPath: pathIn("failed to read `([^`]+)/Cargo\\.toml`"),

	Manifests:  Names{"Cargo.toml", "Cargo.lock"},
	Relock:     map[string]string{"Cargo.lock": "cargo update --workspace"},
	BuildCache: cargoCache,

	Tests:  &rustSyntax,
	Select: map[string]SelectFunc{"cargo test": selectCargo},
	Selectors: []Selector{
		{Names{"cargo"}, Names{"Cargo.toml"}, "autotests|doctest|test|harness|default-members"},
		{Names{"cargo"}, Names{"config.toml", "config"}, "runner"},
	},
}

var rustSyntax = TestSyntax{
	Extensions:  Names{".rs"},
	Files:       Names{"tests"},
	Inline:      true,
	Tokens:      AnyOf(cComment, `r#"(?s:.*?)"#`, `"(?:\\(?s:.)|[^"\\])*"`, `'(?:\\.|[^'\\\n])'`),
	Declaration: AnyOf(`#\[(?:\w+::)*(?:test|rstest|test_case|quickcheck)\b[^{;]*?\bfn (\w+)`),
	Assertion:   AnyOf(`assert`, `\b(?:panic|unreachable)!`, `should_panic`, `\.(?:unwrap|expect)(?:_err)?\(`, `\)\?`),
	Skip:        AnyOf(`#\[(?:cfg_attr\([^\]]*)?ignore\b`, `#!?\[cfg\((?:any\(\)|not\(test\)|all\(test, .*)`),
	Product:     &rustProduct,
}

func rustGates(d Dir) []Gate {
	manifest, scope := d.Read("Cargo.toml"), ""
	if strings.Contains(manifest, "[workspace]") {
		scope = " --workspace"
	}
	gates := []Gate{{Test, "cargo test" + scope + " --no-fail-fast"}} // or an old red test would hide the later targets
	if strings.Contains(manifest, "lints.clippy]") || d.Has("{,.}clippy.toml") {
		gates = append(gates, Gate{Lint, "cargo clippy" + scope})
	}
	return gates
}

// cargoCache names what Cargo checks against the sources before each use, and so
// may stay. The programs that it built are not among them: a gate could run a stale one.
func cargoCache(dir string) []string {
	target := OnDisk(dir, ".")
	if !strings.HasSuffix(dir, "/target") || !target.Has(".rustc_info.json") {
		return nil
	}
	return target.Glob("{.rustc_info.json,CACHEDIR.TAG,{debug,release}/{.fingerprint,build,deps,incremental}}")
}
