package ecosystem

import (
	"path/filepath"
	"strings"
)

// A UserCache says where one ecosystem's tools keep things outside a project. Places
// are written as ~/path, $VARIABLE or $VARIABLE/path; one that ends in a slash is a folder.
type UserCache struct {
	Of        *Ecosystem // nil for tools of any project
	Downloads []string   // packages from a registry
	Builds    []string   // what is made from the project's own files
	Folders   []string   // where its tools make other things, and install programs
}

// UserCaches lists them. Beside these, all of the user's cache folder counts as downloads.
var UserCaches = []UserCache{
	{
		Downloads: []string{"$PRE_COMMIT_HOME/", "$PLAYWRIGHT_BROWSERS_PATH/", "$CYPRESS_CACHE_FOLDER/", "$XDG_STATE_HOME/mise/tracked-configs/", "~/.conan2/p/"},
		Builds: []string{
			"$CCACHE_DIR/", "~/.ccache/", "$XDG_CACHE_HOME/ccache/", "$SCCACHE_DIR/", "$XDG_CACHE_HOME/sccache/",
			"$XDG_CACHE_HOME/bazel/", "$ZIG_GLOBAL_CACHE_DIR/", "$XDG_CACHE_HOME/zig/", "$GOLANGCI_LINT_CACHE/", "$XDG_CACHE_HOME/golangci-lint/",
			"$XDG_CACHE_HOME/staticcheck/", "$TURBO_CACHE_DIR/", "$NX_CACHE_DIRECTORY/", "$MYPY_CACHE_DIR/", "$RUFF_CACHE_DIR/",
		},
		Folders: []string{"~/.local/bin", "$XDG_CONFIG_HOME", "$XDG_DATA_HOME", "$XDG_STATE_HOME"},
	},
	{
		Of:        &golang,
		Downloads: []string{"$GOMODCACHE/", "$GOPATH/pkg/mod/", "$GOPATH/pkg/sumdb/"},
		Builds:    []string{"$GOCACHE/", "$XDG_CACHE_HOME/go-build/", "~/Library/Caches/go-build/", "$GOTMPDIR/"},
		Folders:   []string{"$GOPATH/bin"},
	},
	{
		Of: &node,
		Downloads: []string{
			"~/.npm/", "$npm_config_cache/", "$NPM_CONFIG_CACHE/", "$YARN_CACHE_FOLDER/", "$YARN_GLOBAL_FOLDER/", "$COREPACK_HOME/",
			"$npm_config_store_dir/", "$BUN_INSTALL_CACHE_DIR/",
		},
		Builds: []string{"$NODE_COMPILE_CACHE/"},
	},
	{Downloads: []string{ // of the other package managers for Node
		"~/.yarn/berry/", "$XDG_DATA_HOME/yarn/berry/", "$PNPM_HOME/store/", "~/.pnpm-store/", "~/Library/pnpm/store/", "$XDG_STATE_HOME/pnpm/",
		"$BUN_INSTALL/install/cache/", "~/.node-gyp/",
	}},
	{Of: &deno, Builds: []string{"$DENO_DIR/", "$XDG_CACHE_HOME/deno/"}},
	{
		Of:        &python,
		Downloads: []string{"$PIP_CACHE_DIR/", "$XDG_CACHE_HOME/pip/", "$POETRY_CACHE_DIR/"},
		Builds:    []string{"$UV_CACHE_DIR/", "$XDG_CACHE_HOME/uv/", "$PYTHONPYCACHEPREFIX/"},
	},
	{Downloads: []string{"$XDG_DATA_HOME/virtualenv/"}},
	{
		Of:        &rust,
		Downloads: []string{"$CARGO_HOME/registry/", "$CARGO_HOME/git/", "$CARGO_HOME/.package-cache", "$CARGO_HOME/.package-cache-mutate"},
		Builds:    []string{"$CARGO_TARGET_DIR/"},
		Folders:   []string{"$CARGO_HOME/bin"},
	},
	{Of: &maven, Downloads: []string{"~/.m2/repository/", "~/.m2/wrapper/"}},
	{
		Of: &gradle,
		Builds: []string{
			"$GRADLE_USER_HOME/caches/", "$GRADLE_USER_HOME/wrapper/", "$GRADLE_USER_HOME/native/", "$GRADLE_USER_HOME/daemon/", "$GRADLE_USER_HOME/jdks/",
			"$GRADLE_USER_HOME/workers/", "$GRADLE_USER_HOME/notifications/", "$GRADLE_USER_HOME/.tmp/",
		},
	},
	{Downloads: []string{ // of other tools for the JVM
		"$GRADLE_USER_HOME/kotlin-profile/", "$GRADLE_USER_HOME/android/", "$GRADLE_USER_HOME/build-scan-data/", "$XDG_DATA_HOME/kotlin/",
		"~/.konan/", "~/.android/cache/", "~/.ivy2/cache/", "~/.sbt/boot/", "$COURSIER_CACHE/",
	}},
	{Of: &dotnet, Downloads: []string{"~/.nuget/packages/", "$NUGET_PACKAGES/", "$XDG_DATA_HOME/NuGet/"}, Folders: []string{"~/.dotnet"}},
	{Of: &ruby, Downloads: []string{"~/.bundle/cache/", "~/.gem/specs/", "$XDG_DATA_HOME/gem/specs/"}},
	{Of: &php, Downloads: []string{"$COMPOSER_CACHE_DIR/", "$XDG_CACHE_HOME/composer/"}},
	{Downloads: []string{"$COMPOSER_HOME/cache/"}},
	{Of: &elixir, Downloads: []string{"$HEX_HOME/packages/", "$HEX_HOME/cache.ets"}, Folders: []string{"~/.mix"}},
	{Of: &swift, Downloads: []string{"~/.swiftpm/cache/", "~/.swiftpm/security/"}},
	{Of: &dart, Downloads: []string{
		"$PUB_CACHE/hosted/", "$PUB_CACHE/hosted-hashes/", "$PUB_CACHE/git/", "$PUB_CACHE/active_roots/", "$PUB_CACHE/log/", "$PUB_CACHE/_temp/", "~/.dart-tool/",
	}},
}

// CacheSettings returns, as NAME=value, the caches that the user has moved in a file of
// settings and not by a variable. paths resolves places.
func CacheSettings(home string, paths func(places ...string) []string) (variables []string) {
	names := map[string]string{
		"GOPATH": "GOPATH", "GOCACHE": "GOCACHE", "GOMODCACHE": "GOMODCACHE", "GOTMPDIR": "GOTMPDIR",
		"cache": "npm_config_cache", "store-dir": "npm_config_store_dir",
	}
	for _, file := range paths("$XDG_CONFIG_HOME/go/env", "~/Library/Application Support/go/env", "$GOENV", "~/.npmrc", "$XDG_CONFIG_HOME/pnpm/rc") {
		for line := range strings.Lines(OnDisk(filepath.Dir(file), ".").Read(filepath.Base(file))) {
			key, value, _ := strings.Cut(line, "=")
			if name := names[strings.TrimSpace(key)]; name != "" {
				variables = append(variables, name+"="+strings.NewReplacer("~/", home+"/", "${HOME}", home).Replace(strings.Trim(value, " \t\r\n\"")))
			}
		}
	}
	return variables
}
