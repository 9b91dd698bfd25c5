package ecosystem

import (
	"context"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// fakeInstaller lists what it is asked to do. Offline, every script fails.
type fakeInstaller struct {
	offline bool
	did     []string
}

type exitError struct{}

func (exitError) Error() string { return "exit status 1" }
func (exitError) ExitCode() int { return 1 }

func (f *fakeInstaller) Shell(_ context.Context, script string, _ ...string) error {
	if f.did = append(f.did, script); f.offline {
		return exitError{}
	}
	return nil
}

func (f *fakeInstaller) Exec(_ context.Context, label, _ string, _ ...string) error {
	f.did = append(f.did, label)
	return nil
}

func (f *fakeInstaller) Copy(_ context.Context, path string) error {
	if path == "node_modules" {
		f.did = append(f.did, "copy")
	}
	return nil
}

func (f *fakeInstaller) Export(vars ...string) { f.did = append(f.did, vars...) }
func (*fakeInstaller) Getenv(string) string    { return "" }
func (*fakeInstaller) Watch(string)            {}
func (*fakeInstaller) Logf(string, ...any)     {}

func TestInstall(t *testing.T) {
	const needsA, needsB = `{"dependencies": {"a": "1"}}`, `{"dependencies": {"b": "1"}}`
	locked := files{"package.json": needsA, "package-lock.json": ""}
	installed := files{"node_modules/a/index.js": ""}
	uv := files{"pyproject.toml": "[project.optional-dependencies]\ntest = ['pytest']", "uv.lock": ""}
	venv := files{"venv/pyvenv.cfg": ""}
	for name, c := range map[string]struct {
		ecosystem         *Ecosystem
		lane, userChanges files
		offline, fails    bool
		want              []string // a part of each step
	}{
		"a lockfile":           {&node, locked, installed, false, false, []string{"npm ci"}},
		"offline":              {&node, locked, installed, true, false, []string{"npm ci", "copy"}},
		"offline, other needs": {&node, locked, files{"node_modules/b": "", "package.json": needsB}, true, true, []string{"npm ci"}},
		"no lockfile":          {&node, files{"package.json": needsA}, installed, false, false, []string{"copy"}},
		"nothing to install":   {&node, files{"package.json": `{"dependencies": {}}`}, nil, false, false, nil},
		"a declared manager": {&node, files{"package.json": `{"packageManager": "pnpm@9", "dependencies": {"a": "1"}}`, "yarn.lock": ""},
			nil, false, false, []string{"pnpm install --no-lockfile"}},
		"pip":                 {&python, files{"requirements.txt": "a"}, nil, false, false, []string{"make .venv from python3", "pip install -r requirements.txt"}},
		"the user's venv":     {&python, files{"requirements.txt": "a"}, venv, false, false, []string{"make venv from /"}},
		"uv":                  {&python, uv, nil, false, false, []string{"uv sync --frozen --inexact --all-packages --extra test"}},
		"composer":            {&php, files{"composer.json": "{}", "phpunit.xml": ""}, nil, false, false, []string{"composer install"}},
		"bundler offline":     {&ruby, files{"Gemfile": "", ".rspec": ""}, nil, true, true, []string{"bundle install"}},
		"a Gemfile for tools": {&ruby, files{"Gemfile": ""}, nil, false, false, nil},
		"uv offline":          {&python, uv, venv, true, false, []string{"make .venv from /", "uv sync", "UV_NO_SYNC=1"}},
	} {
		root, user := t.TempDir(), maps.Clone(c.lane)
		maps.Copy(user, c.userChanges)
		p := &Project{
			Ecosystem: c.ecosystem, Lane: filepath.Join(root, "lane"), Checkout: filepath.Join(root, "user"),
			Dir: ".", Members: []string{"."}, Files: slices.Sorted(maps.Keys(c.lane)),
		}
		for dir, content := range map[string]files{p.Lane: c.lane, p.Checkout: user} {
			if err := os.CopyFS(dir, content.dir(".").FS); err != nil {
				t.Fatal(err)
			}
		}
		in := &fakeInstaller{offline: c.offline}
		err := c.ecosystem.Setup.Install(t.Context(), in, p)
		if (err != nil) != c.fails || !slices.EqualFunc(in.did, c.want, strings.Contains) {
			t.Errorf("%s: did %q with error %v, want %q", name, in.did, err, c.want)
		}
	}
}
