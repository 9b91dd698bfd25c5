package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// Each project is installed by its own tools, offline, and ralph gets no setting. The agent
// first breaks the code that an existing test imports, which the owner's checkout still has whole.
func TestRunOnRealProjects(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		name, needs    string
		files          files
		install        string
		source, failed string
	}{{
		name: "a Go module", needs: "go version", install: "go mod init example.com/calc", source: "calc.go", failed: "TestAdd",
		files: files{
			"calc.go":      "package calc\n\nfunc Add(a, b int) int { return a + b }\n",
			"calc_test.go": "package calc\n\nimport \"testing\"\n\nfunc TestAdd(t *testing.T) {\n\tif Add(1, 2) != 3 {\n\t\tt.Fail()\n\t}\n}\n",
		},
	}, {
		name: "an npm workspace", needs: "npm --version", source: "packages/calc/index.js", failed: "adds",
		install: `mkdir $OUT/three; cd $OUT/three; echo '{"name": "three", "version": "1.0.0"}' > package.json; echo 'module.exports = 3' > index.js
			npm pack --pack-destination $OLDPWD; cd $OLDPWD; npm install --offline --no-audit ./three-1.0.0.tgz; echo REGION=north > .env.local`,
		files: files{
			".gitignore":                 "node_modules\n.env.local\n",
			"package.json":               `{"name": "root", "private": true, "workspaces": ["packages/*"], "scripts": {"test": "node --test packages/app/add.test.js"}}`,
			"packages/calc/package.json": `{"name": "calc", "version": "1.0.0"}`,
			"packages/calc/index.js":     "exports.add = (a, b) => a + b\n",
			"packages/app/package.json":  `{"name": "app", "version": "1.0.0", "dependencies": {"calc": "*"}}`,
			"packages/app/add.test.js": `const test = require('node:test'), assert = require('assert')
test('adds', () => assert.equal(require('calc').add(1, 2), require('three')))
test('has its settings', () => assert.match(require('fs').readFileSync('.env.local', 'utf8'), /north/))
`,
		},
	}, {
		name: "a Python package", needs: "python3 -c 'import ensurepip'", source: "src/calc/__init__.py", failed: "test_add",
		// The project's own backend needs nothing from a package index.
		install: `python3 -m venv .venv; .venv/bin/pip install --no-index --no-build-isolation -e .`,
		files: files{
			".gitignore":           ".venv\n__pycache__\n",
			"pyproject.toml":       "[project]\nname = \"calc\"\nversion = \"1\"\n[build-system]\nrequires = []\nbuild-backend = \"backend\"\nbackend-path = [\".\"]\n",
			"src/calc/__init__.py": "def add(a, b):\n    return a + b\n",
			"tests/test_calc.py":   "import unittest\nimport calc\n\nclass Calc(unittest.TestCase):\n    def test_add(self):\n        self.assertEqual(calc.add(1, 2), 3)\n",
			"backend.py": `import os, zipfile

def build_editable(folder, config_settings=None, metadata_directory=None):
    with zipfile.ZipFile(folder + "/calc-1-py3-none-any.whl", "w") as wheel:
        wheel.writestr("calc.pth", os.path.abspath("src") + "\n")
        wheel.writestr("calc-1.dist-info/METADATA", "Metadata-Version: 2.1\nName: calc\nVersion: 1\n")
        wheel.writestr("calc-1.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")
        wheel.writestr("calc-1.dist-info/RECORD", "")
    return "calc-1-py3-none-any.whl"
`,
		},
	}} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			if !strings.HasPrefix(c.needs, "go ") && os.Getenv("RALPH_TEST_PROJECTS") == "" {
				t.Skip("installing takes several seconds: set RALPH_TEST_PROJECTS=1")
			}
			c.files["prd.json"] = loopStories("A")["prd.json"]
			p := newProject(t, c.files)
			p.env = append(p.env, "npm_config_offline=true", "npm_config_update_notifier=false", "PIP_NO_INDEX=1", "PIP_DISABLE_PIP_VERSION_CHECK=1")
			if python, err := exec.Command("python3", "-c", "import sys; print(sys.executable)").Output(); err == nil { // a version manager's shim needs the real HOME
				must(t, os.Symlink(strings.TrimSpace(string(python)), filepath.Join(p.root, "home", "python3")))
				p.env = append(p.env, "PATH="+filepath.Join(p.root, "home")+":"+bin)
			}
			if err := p.command("sh", "-c", c.needs).Run(); err != nil {
				t.Skipf("%s: %v", c.needs, err)
			}
			p.sh(c.install + "\ngit add -A; git commit --allow-empty -qm install")
			s := loopScene{
				agent: `case $n in 1) edit 's/a + b/a - b/' ` + c.source + `;; 2) edit 's/a - b/b + a/' ` + c.source + `;; esac; say NEXT`,
				calls: "A.1 A.1 validate", items: "A:done:1:reviewed", says: "baseline gates green",
				after: `told 2 ` + c.failed + `; grep -F 'b + a' ` + c.source + `; test -z "$(git status --porcelain)"; test $(git diff --name-only main | wc -l) = 3`,
			}
			out := p.ralph(0, "run", "--agent-cmd", s.command())
			t.Log(out)
			s.verify(p, out)
		})
	}
}
