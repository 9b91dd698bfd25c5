package e2e

import (
	"archive/zip"
	"errors"
	"os"
	"strings"
	"testing"
	"testing/fstest"

	"ralph/internal/proc/proctest"
)

// A locker is a package manager, with a project that can depend on the local packages alpha and beta.
type locker struct {
	tools, lock string
	start       files  // NAME in a path stands for each package
	prepare     string // writes the first lock file, if there is to be one
	add         string // the agent's command, which adds the package $n
	check       string // fails unless the lock file fits the manifest
}

var nodePackages = files{
	".gitignore":   "node_modules\n",
	"package.json": "{\n  \"name\": \"app\",\n  \"version\": \"1.0.0\"\n}\n",
	// The mark shows an install script that ran while the lock file was written.
	"pkgs/NAME/package.json": `{"name": "NAME", "version": "1.0.0", "scripts": {"install": "case $PWD in */tool-1/*) touch $OUT/script;; esac"}}`,
}

var lockers = map[string]locker{
	"npm": {lock: "package-lock.json", start: nodePackages, prepare: "npm install", add: "npm install ./pkgs/$n", check: "npm ci --dry-run --ignore-scripts"},
	"yarn": {tools: "yarn", lock: "yarn.lock", start: nodePackages, prepare: "yarn install --offline",
		add: "yarn add --offline file:./pkgs/$n", check: "yarn install --offline --frozen-lockfile --ignore-scripts"},
	"bun": {tools: "bun", lock: "bun.lock", start: nodePackages, add: "bun add ./pkgs/$n", check: "bun install --frozen-lockfile --ignore-scripts"},
	"go": {lock: "go.sum", start: files{"go.mod": "module app\n\ngo 1.26\n", "app.go": "package app\n"},
		add: `printf 'package app\n\nimport _ "example.com/%s"\n' $n > $n.go && go mod tidy`, check: "go mod tidy -diff"},
	"composer": {tools: "composer php", lock: "composer.lock", start: files{
		".gitignore":              "vendor\n",
		"composer.json":           `{"repositories": [{"type": "path", "url": "pkgs/*"}, {"packagist.org": false}]}`,
		"pkgs/NAME/composer.json": `{"name": "local/NAME", "version": "1.0.0"}`,
	}, prepare: "composer update", add: "composer require local/$n:1.0.0", check: "composer validate --no-check-publish"},
	"bundler": {tools: "bundle ruby", lock: "Gemfile.lock", start: files{
		"Gemfile":                "# frozen_string_literal: true\n",
		"pkgs/NAME/NAME.gemspec": `Gem::Specification.new("NAME", "1.0.0") { |s| s.summary = "A gem"; s.authors = ["Test"] }`,
	}, prepare: "bundle lock", add: `echo "gem '$n', path: 'pkgs/$n'" >> Gemfile && bundle lock`, check: "BUNDLE_FROZEN=true bundle install --local"},
}

// together holds an agent until both items have begun, and sets $n to its package.
const together = `n=$RALPH_ITEM; echo $n >> $OUT/turns; until [ $(wc -l < $OUT/turns) -ge 2 ]; do sleep 0.02; done
`

const twoPackages = `[{"id": "alpha", "title": "Use alpha", "passes": false}, {"id": "beta", "title": "Use beta", "passes": false}]`

func TestTwoNewDependenciesNeedNoSecondTurn(t *testing.T) {
	if os.Getenv("RALPH_TEST_TOOLCHAINS") == "" {
		t.Skip("needs npm, Yarn, bun, Composer and Bundler: set RALPH_TEST_TOOLCHAINS=1")
	}
	t.Parallel()
	for name, l := range lockers {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := newProject(t, files{"prd.json": twoPackages})
			must(t, errors.Join(os.Mkdir(p.root+"/tools", 0o755), proctest.Link(p.root+"/tools", l.tools)))
			p.env = append(p.env, "PATH="+bin+":"+p.root+"/tools", "GOPROXY=file://"+p.root+"/out/proxy", "GONOSUMDB=*", "GOFLAGS=-modcacherw",
				"npm_config_offline=true", "COMPOSER_ALLOW_SUPERUSER=1", "COMPOSER_DISABLE_NETWORK=1", "YARN_DISABLE_SELF_UPDATE_CHECK=true", "DO_NOT_TRACK=1")
			for _, pkg := range []string{"alpha", "beta"} {
				publishModule(t, p.root+"/out/proxy", "example.com/"+pkg)
				for path, text := range l.start {
					p.write(files{strings.ReplaceAll(path, "NAME", pkg): strings.ReplaceAll(text, "NAME", pkg)})
				}
			}
			p.sh(l.prepare + "\ngit add -A; git commit -qm project")
			out := p.ralph(0, "run", "-j", "2", "--no-validate", "--gate", "[ ! -e "+l.lock+" ] || "+l.check, "--agent-cmd", agent(together+"{ "+l.add+"; } >&2 && next"))
			if turns := p.sh("cat $OUT/turns"); len(strings.Fields(turns)) != 2 {
				t.Errorf("turns: %q\n%s", turns, out)
			}
			p.sh("grep -q alpha " + l.lock + "; grep -q beta " + l.lock + "; [ ! -e $OUT/script ]; " + l.check)
		})
	}
}

// publishModule puts version 1.0.0 of an empty module into a folder that GOPROXY can name.
func publishModule(t *testing.T, proxy, module string) {
	manifest := []byte("module " + module + "\n")
	var archive strings.Builder
	w := zip.NewWriter(&archive)
	for name, content := range map[string][]byte{"go.mod": manifest, "lib.go": []byte("package lib\n")} {
		file, err := w.Create(module + "@v1.0.0/" + name)
		must(t, err)
		_, err = file.Write(content)
		must(t, err)
	}
	must(t, w.Close())
	served := fstest.MapFS{
		"list": {Data: []byte("v1.0.0\n")}, "v1.0.0.info": {Data: []byte(`{"Version": "v1.0.0"}`)},
		"v1.0.0.mod": {Data: manifest}, "v1.0.0.zip": {Data: []byte(archive.String())},
	}
	must(t, os.CopyFS(proxy+"/"+module+"/@v", served))
}

// A stand-in for Cargo shows what is taken back from the tool, and what follows when it fails.
func TestOnlyTheLockFileIsTakenFromItsTool(t *testing.T) {
	t.Parallel()
	for name, tt := range map[string]struct{ tool, turns, says string }{
		"it works": {`sed 1d Cargo.toml > Cargo.lock; echo x >> Cargo.toml; echo x > stray; echo ran >> $OUT/runs`, "2", ""},
		"it fails": {`echo ran >> $OUT/runs; echo no network; exit 1`, "3", "Cargo.lock counts as a conflict, as `cargo update --workspace` failed"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := newProject(t, files{"prd.json": twoPackages, "app/Cargo.toml": "[dependencies]\n", "app/Cargo.lock": ""})
			p.write(files{"../tools/cargo": "#!/bin/sh\n" + tt.tool})
			p.env = append(p.env, "PATH="+p.root+"/tools:"+bin)
			out := p.ralph(0, "run", "-j", "2", "--no-validate", "--gate", "sed 1d app/Cargo.toml | cmp - app/Cargo.lock",
				"--agent-cmd", agent(together+`echo "$n = '1'" | tee -a app/Cargo.lock >> app/Cargo.toml; next`))
			if turns := p.sh("grep -c . $OUT/turns"); turns != tt.turns || !strings.Contains(strings.Join(strings.Fields(out), " "), tt.says) {
				t.Errorf("%s turns, want %s\n%s", turns, tt.turns, out)
			}
			p.sh(`[ "$(cat $OUT/runs)" = ran ]; [ $(grep -c . app/Cargo.lock) = 2 ]; [ ! -e app/stray ]`)
		})
	}
}
