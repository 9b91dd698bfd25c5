package gate

import (
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"ralph/internal/plan"
)

// listedGo prints what go test would, with the outcome in the file that it is given. With no such file it crashes.
const listedGo = `#!/bin/sh
for unit; do :; done
outcome=$(cat $unit) || exit 2
printf '=== RUN   TestFine\n--- PASS: TestFine (0s)\n=== RUN   TestIt\n--- %s: TestIt (0s)\n' $outcome
[ $outcome = PASS ] && printf 'ok  \t%s\t0.1s\n' $unit && exit
printf 'FAIL\t%s\t0.1s\n' $unit
exit 1
`

func TestFailedTestsHideNoLaterStep(t *testing.T) {
	t.Parallel()
	need(t, "make")
	project := files{
		"bin/go": listedGo, "a": "FAIL", "b": "PASS", "c": "fine",
		"Makefile": "all: one two\n\tgrep fine c\none:\n\tgo test a\ntwo:\n\tgo test b\n",
		"all.sh":   "set -e\ngo test a\ngo test b\ngrep fine c\n",
		"unread":   "BEGIN { exit system(\"sh all.sh\") }\n",
	}
	for _, command := range list("go test a && go test b && grep fine c", "make", "sh all.sh", "awk -f unread") {
		t.Run(command, func(t *testing.T) {
			t.Parallel()
			with := func(change files) Result {
				j := job(t, project.with(change), command)
				j.Env[0] = "PATH=" + j.Dir + "/bin:" + j.Env[0][len("PATH="):]
				return run(t, j)
			}
			before := with(nil)
			wantResult(t, before, Red, &Tests{Passed: list("a::TestFine", "b::TestFine", "b::TestIt"), Failed: list("a::TestIt")})
			if before.StoppedShort() || Shortfall(before, before, nil) != "" {
				t.Errorf("with no change: %+v", before.Rest)
			}
			for _, c := range []struct {
				change files
				want   string
			}{
				{files{"b": "FAIL"}, "newly red: b::TestIt"},
				{files{"b": removed}, "a step after"},
				{files{"c": "spoilt"}, "a step after"},
				{files{"a": "PASS", "c": "spoilt"}, "a step after"},
			} {
				wantText(t, Shortfall(before, with(c.change), nil), c.want)
			}
		})
	}
}

func TestAGateGoesOnOnlyWhereThatIsSafeAndOfUse(t *testing.T) {
	t.Parallel()
	for command, want := range map[string]struct {
		runs  int
		short bool
	}{
		"go test a":                   {1, false},
		"ls && go test $(ls a) | cat": {1, false},
		"go test a && ./publish push": {1, true},
		"go test a && touch stamp":    {1, true},
		"go test a && false":          {2, true},
	} {
		j := job(t, files{"bin/go": "#!/bin/sh\necho run >>runs\n" + listedGo, "a": "FAIL"}, command)
		j.Env[0] = "PATH=" + j.Dir + "/bin:" + j.Env[0][len("PATH="):]
		got := run(t, j)
		if runs, _ := os.ReadFile(j.Dir + "/runs"); got.Status != Red || got.StoppedShort() != want.short || strings.Count(string(runs), "run") != want.runs {
			t.Errorf("%s: got %s with %+v after %q", command, got.Status, got.Rest, runs)
		}
	}
}

func TestProbeFailsWhereAToolIsMissing(t *testing.T) {
	t.Parallel()
	project := files{
		"web/package.json": `{"scripts": {"test": "own-runner", "lint": "own-linter"}}`, "node_modules/.bin/own-runner": "",
		"t.sh": "f() { :; }; f; [ a ]; $X", "bin/uv": "#!/bin/sh\nshift; PATH=env:$PATH exec \"$@\"", "env/own-checker": "",
		"bin/python9": "#!/bin/sh\n[ $3 = unittest ]",
	}
	for command, want := range map[string]string{
		"sh t.sh": "nothing", "no-such-tool": "missing",
		"cd web && npm test": "found", "cd web && npm run lint": "missing",
		"uv run own-checker": "found", "uv run own-linter": "missing",
		"python9 -m unittest": "found", "python9 -m pytest": "missing",
	} {
		probe, err := Probe(project.fs(), ".", []plan.Gate{{Command: command}}, func(name string) bool { return slices.Contains(list("sh", "npm"), name) })
		got := "nothing"
		if probe != "" {
			sh := exec.Command("sh", "-c", "PATH=$PWD/bin:$PATH; "+probe)
			sh.Dir = job(t, project, "").Dir
			got = map[bool]string{true: "found", false: "missing"}[sh.Run() == nil]
		}
		if err != nil || got != want {
			t.Errorf("%s: %s by %q, %v", command, got, probe, err)
		}
	}
}
