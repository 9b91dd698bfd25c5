package e2e

import (
	"os"
	"path/filepath"
	"runtime"
	"testing"
)

func TestIgnoredWorkIsToldToTheAgentAndKept(t *testing.T) {
	t.Parallel()
	const work = `mkdir -p src/lib dist; echo work >src/lib/util.js; echo built >dist/app.js; echo x >A.txt; echo >>"$OUT/turns"
`
	for name, c := range map[string]struct{ told, check string }{
		"it makes an exception": {"echo '!src/lib/' >>.gitignore", "is work git show HEAD:src/lib/util.js"},
		"it does nothing":       {":", "is '' git ls-files src\nis work git show $(git for-each-ref --format='%(refname)' refs/ralph/recovery):src/lib/util.js"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := newProject(t, files{"prd.json": storyPlan("A"), ".gitignore": "lib/\ndist/\n"})
			out := p.ralph(0, "run", "--gate", "true", "--agent-cmd", agent(work+`case $prompt in *'sees them: src/lib/util.js.'*) `+c.told+`;; esac; next`))
			says(t, out, "src/lib/util.js", "refs/ralph/recovery/ignored-")
			p.ralph(0, "clean")
			p.holds(c.check + "\n[ $(wc -l <\"$OUT/turns\") = 2 ]")
		})
	}
}

func needsPython(t *testing.T) {
	t.Helper()
	if _, err := os.Stat(filepath.Join(bin, "python3")); err != nil {
		t.Skip("needs python3")
	}
}

func TestPythonImportsTheCandidateAndNoInstalledCopy(t *testing.T) {
	t.Parallel()
	needsPython(t)
	p := newProject(t, files{
		"prd.json": storyPlan("A"), ".gitignore": ".venv\n", "pyproject.toml": "[project]\nname = \"shout\"\nversion = \"1\"\n", "src/shout.py": "loud = True\n",
	})
	p.sh(`python3 -m venv --without-pip --system-site-packages .venv
user=$(.venv/bin/python -m site --user-site); mkdir -p "$user"; cp src/shout.py "$user"
echo "$PWD/src" >"$(echo .venv/lib/*/site-packages)/shout.pth"`)
	out := p.ralph(3, "run", "--max-attempts", "1", "--gate", "python -c 'import shout; assert shout.loud'", "--agent-cmd", agent("echo 'loud = False' >src/shout.py; next"))
	says(t, out, "assert shout.loud'` failed")
}

func TestGatesDoNotUseTheAgentsDaemon(t *testing.T) {
	t.Parallel()
	if needsPython(t); runtime.GOOS != "linux" {
		t.Skip("only confinement ties a daemon to a lane")
	}
	const build = `import os, socket, subprocess, sys, time
s = socket.socket(socket.AF_UNIX)
path = os.path.expanduser("~/.cache/d")
if sys.argv[1:]:
    if os.path.exists(path): os.remove(path)
    s.bind(path); s.listen()
    while True: s.accept()[0].send(os.getcwd().encode())
if s.connect_ex(path):
    subprocess.Popen([sys.executable, __file__, "serve"], start_new_session=True, stdin=-3, stdout=-3, stderr=-3)
    while s.connect_ex(path): time.sleep(0.02)
sys.exit(s.recv(4096).decode() != os.getcwd())
`
	p := newProject(t, files{"prd.json": storyPlan("A"), "build.py": build})
	if len(p.root) > 85 {
		t.Skip("the temporary folder is too long for a socket")
	}
	p.sh("mkdir ~/.cache")
	p.ralph(0, "run", "--gate", "test ! -e A.txt || python3 build.py", "--agent-cmd",
		agent(`echo x >A.txt; python3 build.py; sleep 600 & ralph gate >"$OUT/asked"; kill $! && next`))
	p.holds(`grep -q 'All gates pass' "$OUT/asked"`)
}
