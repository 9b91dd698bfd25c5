package e2e

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"ralph/internal/mockmodel"
	"ralph/internal/proc/proctest"
)

func TestRealAgentsWorkInEachMode(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"claude", "codex", "gemini", "opencode", "pi", "copilot"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			eachMode(t, func(t *testing.T, m proctest.Mode) {
				steps := []mockmodel.Step{{Shell: "touch 1.txt bad; echo EARLIER$((6*7))"}, promisesNext, {Shell: "rm bad; ralph gate"}, promisesNext}
				// Each means gets one home that is empty, and one in which the owner has used the CLI.
				used := m.Name == "mounts_root" || m.Name == "landlock_user"
				if used {
					steps = append([]mockmodel.Step{writesFile, promisesNext}, steps...)
				}
				p := withCLI(t, name, 1, mockmodel.Script(steps...))
				flags := append(p.flags, "--no-validate", "--max-attempts", "1")
				if used {
					p.sh("cp -a . ../earlier")
					earlier := *p.project
					earlier.dir = p.root + "/earlier"
					earlier.ralph(0, append(flags, "--no-sandbox")...)
				}
				before := filesBelow(t, p.home, "ralph-lanes")
				p.inMode(m, 0, flags...)
				requests := p.model.Requests()
				if heard := requests[len(requests)-1].Text; !strings.Contains(heard, "EARLIER42") {
					t.Errorf("the correction did not reach the same conversation:\n%s", heard)
				}
				wantSame(t, before, filesBelow(t, p.home, "ralph-lanes"))
			})
		})
	}
}

// realBuilds each fetch a dependency from a folder, $OUT/registry, into a cache of the user's.
var realBuilds = map[string]struct {
	files               files
	prepare, gate, uses string
}{
	"go": {
		files{"go.mod": "module app\n\ngo 1.22\n\nrequire example.com/dep v1.0.0\n", "a.go": "package main\n\nimport \"example.com/dep\"\n\nfunc main() { println(dep.N) }\n"},
		`cd $OUT; d=example.com/dep@v1.0.0; v=registry/example.com/dep/@v; mkdir -p $d $v; echo module example.com/dep | tee $d/go.mod >$v/v1.0.0.mod
		echo '{"Version": "v1.0.0"}' >$v/v1.0.0.info
		echo 'package dep; const N = 1' >$d/dep.go; python3 -c "import zipfile; z = zipfile.ZipFile('$v/v1.0.0.zip', 'w'); z.write('$d/go.mod'); z.write('$d/dep.go')"
		cd ../repo; GOFLAGS=-modcacherw GOMODCACHE=$OUT/modules HOME=$OUT go mod download example.com/dep`,
		"go run .", "go/pkg/mod/example.com/dep@v1.0.0",
	},
	"node": {
		files{".gitignore": "node_modules\n", "a.test.js": "require('assert').equal(require('dep'), 1)\n"},
		`cd $OUT; mkdir registry package; echo '{"name": "dep", "version": "1.0.0"}' >package/package.json; echo 'module.exports = 1' >package/index.js
		tar czf registry/dep.tgz package; echo '{"scripts": {"test": "node --test"}, "dependencies": {"dep": "file:'$OUT'/registry/dep.tgz"}}' >../repo/package.json`,
		"npm test", ".npm/_cacache",
	},
	"python": {
		files{".gitignore": ".venv\n", "requirements.txt": "dep\n", "test_a.py": "import dep, multiprocessing, unittest\nclass A(unittest.TestCase):\n def test_n(self): multiprocessing.Lock(); assert dep.N == 1\n"},
		`cd $OUT; d=dep-1.dist-info; mkdir registry $d; echo N = 1 >dep.py; printf 'Metadata-Version: 2.1\nName: dep\nVersion: 1\n' >$d/METADATA
		printf 'Wheel-Version: 1.0\nRoot-Is-Purelib: true\n' >$d/WHEEL; touch $d/RECORD; python3 -m zipfile -c registry/dep-1-py3-none-any.whl dep.py $d`,
		"python -m unittest", ".cache/pip",
	},
	"java": {
		files{
			".gitignore": "target\n", "src/main/java/A.java": `import java.io.File;
public class A { public static void main(String[] args) throws Exception {
	if (!File.createTempFile("app", "").delete() || !new File(System.getProperty("user.home"), ".app").mkdir()) System.exit(1); } }`,
			"pom.xml": `<project><modelVersion>4.0.0</modelVersion><groupId>a</groupId><artifactId>a</artifactId><version>1</version>
<properties><maven.compiler.source>8</maven.compiler.source><maven.compiler.target>8</maven.compiler.target></properties></project>`,
		},
		`mkdir ~/.m2; echo '<settings><mirrors><mirror><id>debian</id><mirrorOf>*</mirrorOf><url>file:///usr/share/maven-repo</url></mirror></mirrors></settings>' >~/.m2/settings.xml`,
		"mvn -q org.apache.maven.plugins:maven-compiler-plugin:$(ls /usr/share/maven-repo/org/apache/maven/plugins/maven-compiler-plugin | head -1):compile && java -cp target/classes A",
		".m2/repository/org/apache/maven/plugins",
	},
}

func TestRealBuildsWorkInEachModeFromAnEmptyHome(t *testing.T) {
	if os.Getenv("RALPH_TEST_TOOLCHAINS") == "" {
		t.Skip("set RALPH_TEST_TOOLCHAINS=1 where Go, Node, Python and Debian's Maven are installed")
	}
	t.Parallel()
	for _, name := range slices.Sorted(maps.Keys(realBuilds)) {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			eachMode(t, func(t *testing.T, m proctest.Mode) {
				build := realBuilds[name]
				p := newProject(t, files{"prd.json": storyPlan("A")})
				registry := p.root + "/out/registry"
				p.env = append(p.env, "GOCACHE=", "GOPROXY=file://"+registry, "GONOSUMDB=*", "npm_config_offline=true", "PIP_NO_INDEX=1", "PIP_FIND_LINKS="+registry)
				must(t, errors.Join(os.Mkdir(p.root+"/tools", 0o755), proctest.Link(p.root+"/tools", "java mvn which")))
				p.write(build.files)
				p.sh("(" + build.prepare + "); git add -A; git commit -qm project")
				p.env = append(p.env, "PATH="+bin+":"+p.root+"/tools")
				t.Cleanup(func() { p.sh("chmod -R u+w ~") })

				// Java takes the home folder from the system's record, so that gets the throw-away one too.
				accounts := fmt.Sprintf("root:x:0:0::%s/home:/bin/sh\nuser:x:4242:4242::%[1]s/home:/bin/sh\n", p.root)
				must(t, os.WriteFile(p.root+"/passwd", []byte(accounts), 0o644))
				p.inMode(m.WithFile("/etc/passwd", p.root+"/passwd"), 0, "run", "--no-validate", "--max-attempts", "1", "--gate", build.gate+" && touch $OUT/gated",
					"--agent-cmd", agent("{ "+build.gate+"; } >&2 && echo x >A.txt && next"))
				p.holds("[ -d ~/" + build.uses + " -a -e $OUT/gated -a ! -e ~/.app ]")
			})
		})
	}
}
