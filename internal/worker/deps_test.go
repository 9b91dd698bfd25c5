package worker_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"ralph/internal/gate"
	"ralph/internal/git/gittest"
	"ralph/internal/proc"
	"ralph/internal/worker"
)

// fakeTools puts programs on PATH that note how they were called, and exit with status.
func fakeTools(t *testing.T, status string, names ...string) (calls func() string) {
	t.Helper()
	bin, notes := gittest.Folder(t), gittest.Folder(t)
	for _, name := range names {
		bin.Write(name, "#!/bin/sh\necho \"$(git rev-parse --show-prefix):"+name+" $1 $2\" >>"+notes.Path("calls")+"\nexit "+status+"\n")
	}
	t.Setenv("PATH", bin.Dir+":"+os.Getenv("PATH"))
	return func() string {
		defer notes.Write("calls", "")
		data, _ := os.ReadFile(notes.Path("calls"))
		return strings.ReplaceAll(strings.TrimSpace(string(data)), "\n", "; ")
	}
}

func TestSetupIsDetected(t *testing.T) {
	t.Setenv("VIRTUAL_ENV", "")
	calls := fakeTools(t, "0", "npm", "pnpm", "yarn", "bun", "uv", "poetry", "python", "python3")
	const deps = `{"dependencies": {"left-pad": "1"}}`
	b := newFixture(t)
	for _, scene := range []struct {
		files []string
		want  string
	}{
		{[]string{"go.mod", "module m\n", "Cargo.toml", "[package]\n"}, ""},
		{[]string{"package.json", `{"scripts": {"test": "x"}, "dependencies": {}}`}, ""},
		{[]string{"package.json", "\ufeff" + deps}, ":npm install --no-package-lock"},
		{[]string{"package.json", deps, "package-lock.json", "{}"}, ":npm ci --prefer-offline"},
		{[]string{"package.json", deps, "yarn.lock", "#"}, ":yarn install --frozen-lockfile"},
		{[]string{"package.json", deps, "bun.lock", "{}"}, ":bun install --frozen-lockfile"},
		{[]string{"package.json", `{"packageManager": "npm@10", "workspaces": ["x"]}`, "yarn.lock", "#", "package-lock.json", "{}", "x/package.json", deps}, ":npm ci --prefer-offline"},
		{[]string{"package.json", "{}", "pnpm-workspace.yaml", "#", "pnpm-lock.yaml", "#", "packages/a/package.json", deps}, ":pnpm install --frozen-lockfile"},
		{[]string{"frontend/package.json", deps, "backend/pyproject.toml", "[project]", "backend/uv.lock", "#", "examples/package.json", deps, "a/b/package.json", deps}, "frontend/:npm install --no-package-lock; backend/:uv sync --frozen"},
		{[]string{"pyproject.toml", "[tool.poetry]", "poetry.lock", "#"}, ":python3 -B -; :poetry install --no-interaction"},
		{[]string{"requirements.txt", "flask", "docs/requirements.txt", "sphinx"}, ":python3 -B -; :python -c import pip; :python -m pip"},
		{[]string{"pyproject.toml", "[tool.pytest.ini_options]"}, ":python3 -B -"},
	} {
		b.wantGate(b.with(b.tree, scene.files...), gate.Green, "true")
		equal(t, "the setup of "+strings.Join(scene.files, " "), calls(), scene.want)
	}
}

func TestToolingThatCannotBeInstalledStopsNoGate(t *testing.T) {
	calls := fakeTools(t, "1", "npm")
	b := newFixture(t, "go.mod", "module m\n", "package.json", `{"devDependencies": {"prettier": "3"}}`)
	b.wantGate(b.tree, gate.Green, "true")
	b.wantGate(b.with(b.tree, "requirements.md", "Be quick.\n"), gate.Green, "true")
	equal(t, "the setup", calls(), ":npm install --no-package-lock")
	b.restart()
	b.wantGate(b.tree, gate.Green, "true")
	equal(t, "the next run's setup", calls(), ":npm install --no-package-lock")
}

func TestOfflineNodeModulesComeFromTheCheckout(t *testing.T) {
	calls := fakeTools(t, "1", "npm")
	user := gittest.New(t)
	user.Commit("Start", ".gitignore", "node_modules\n", "package-lock.json", "{}", "package.json", `{"workspaces": ["lib"], "dependencies": {"dep": "1"}}`,
		"lib/package.json", "{}", "lib/index.js", "old\n")
	user.Write("node_modules/dep/index.js", "dep\n", "lib/node_modules/inner/index.js", "inner\n", "node_modules/.cache/stale", "x\n",
		"node_modules/.bin/shim", "#!/bin/sh\ncat "+user.Path("lib/index.js")+"\n")
	b := fixtureOn(user, worker.Options{Access: worker.Access{Sandbox: true}})
	b.must(os.Symlink("../lib", user.Path("node_modules/relative")))
	b.must(os.Symlink(user.Path("lib"), user.Path("node_modules/absolute")))

	const read = "test ! -e node_modules/.cache && node_modules/.bin/shim && cat node_modules/*/index.js lib/node_modules/*/index.js"
	candidate := b.with(b.tree, "lib/index.js", "new\n", "lib/package.json", `{"scripts": {"test": "x"}}`)
	equal(t, "what the gate read", strings.Join(strings.Fields(b.wantGate(candidate, gate.Green, read).Output), " "), "new new dep new inner")
	equal(t, "the setup", calls(), ":npm ci --prefer-offline")
	b.wantGate(b.with(candidate, "lib/index.js", "newer\n"), gate.Green, read)
	equal(t, "the setup", calls(), "")
	b.wantGate(b.with(b.tree, "lib/package.json", `{"dependencies": {"more": "1"}}`), gate.SetupFailed, "true")
}

func TestPythonImportsTheLanesCode(t *testing.T) {
	if _, err := exec.LookPath("python3"); err != nil {
		t.Skip("python3 is not installed")
	}
	user := gittest.New(t)
	user.Commit("Start", ".gitignore", ".venv\n", "pyproject.toml", "[project]\nname = 'app'\n",
		"src/app.py", "import dep\ndef main(): print('old', dep.name)\n", "src/gone.py", "\n")
	if err := proc.Run(t.Context(), proc.Command{Argv: []string{"python3", "-m", "venv", "--without-pip", ".venv"}, Dir: user.Dir}); err != nil {
		t.Skip("python3 cannot make an environment: ", err)
	}
	sites, _ := filepath.Glob(user.Path(".venv/lib/*/site-packages"))
	(&gittest.Repo{T: t, Dir: sites[0]}).Write("dep.py", "name = 'dep'\n", "__editable__.app.pth", user.Path("src")+"\n",
		"app-1.dist-info/METADATA", "Name: app\n", "app-1.dist-info/entry_points.txt", "[console_scripts]\napp = app:main\n")
	user.Write(".venv/bin/legacy", "#!"+user.Path(".venv/bin/python")+"\nimport app; app.main()\n")
	t.Setenv("VIRTUAL_ENV", user.Path(".venv"))
	t.Setenv("PATH", user.Path(".venv/bin")+":"+os.Getenv("PATH"))
	b := fixtureOn(user, worker.Options{Access: worker.Access{Sandbox: true}})

	for _, word := range []string{"one", "two"} {
		// The same size and time as before would let stale bytecode pass for it.
		tree := b.with(b.tree, "src/app.py", "import dep\ndef main(): print('"+word+"', dep.name)\n", "src/gone.py", "")
		r := b.wantGate(tree, gate.Green, "touch -t 200101010000 src/app.py && app && legacy && ! python -c 'import gone' 2>/dev/null")
		equal(t, "the output", strings.TrimSpace(r.Output), word+" dep\n"+word+" dep")
	}
	b.wantDiff(b.tree, b.turn(b.tree, "rm .gitignore; app").Tree, "-.gitignore")
}

func TestAnotherLanguagesManifestCallsForSetupOnlyIfSetupReadIt(t *testing.T) {
	bin, notes := gittest.Folder(t), gittest.Folder(t)
	bin.Write("npm", "#!/bin/sh\nprintf . >>"+notes.Path("runs")+"\ncat addon/Cargo.toml\n")
	t.Setenv("PATH", bin.Dir+":"+os.Getenv("PATH"))
	b := newFixture(t, "package.json", `{"dependencies": {"left-pad": "1"}}`, "server/go.mod", "module m\n", "addon/Cargo.toml", "[package]\n")
	tree := b.tree
	for _, step := range []struct {
		files []string
		runs  int
	}{
		{nil, 1},
		{[]string{"server/go.mod", "module n\n"}, 1},
		{[]string{"addon/Cargo.toml", "[workspace]\n"}, 2},
		{[]string{"go.mod", "module top\n"}, 3}, // a new one may change what counts as tooling
		{[]string{"package.json", `{"dependencies": {"left-pad": "2"}}`}, 4},
	} {
		tree = b.with(tree, step.files...)
		b.wantGate(tree, gate.Green, "true")
		equal(t, "runs after a change of "+strings.Join(step.files, " "), len(notes.Read("runs")), step.runs)
	}
}
