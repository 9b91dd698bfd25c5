package gate

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"ralph/internal/ecosystem"
	"ralph/internal/secret"
)

func TestMissingPrograms(t *testing.T) {
	t.Parallel()
	project := files{
		"Makefile":     "direct:\n\tno-such-tool\nshell:\n\ttrue && no-such-tool\nscript:\n\t./later.sh\n",
		"package.json": `{"scripts": {"test": "no-such-tool run"}}`,
	}
	for command, want := range map[string]Status{
		"no-such-tool --check":              CannotRun,
		"env no-such-tool":                  CannotRun,
		"make direct":                       CannotRun,
		"make shell":                        CannotRun,
		"npm test":                          CannotRun,
		"python3 -I -S -m pytest":           CannotRun,
		"python3 -m my_app":                 Red,
		"./later.sh":                        Red,
		"bash later.sh":                     Red,
		"make script":                       Red,
		"sh -c 'kill -KILL $$'":             TimedOut,
		"make absent":                       Red,
		"echo 'sh: 1: x: not found'; false": Red,
	} {
		t.Run(command, func(t *testing.T) {
			t.Parallel()
			if program := strings.Fields(command)[0]; slices.Contains(list("make", "npm", "python3", "bash"), program) {
				need(t, program)
			}
			got := run(t, job(t, project, command))
			wantResult(t, got, want, nil)
			if want == CannotRun {
				wantText(t, got.Summary, "is not installed", "--setup")
			}
		})
	}
}

const junitReport = `<?xml version="1.0" encoding="ISO-8859-1"?><testsuites><testsuite name="s">
<testcase classname="Calc" name="caf` + "\xe9" + `"/><testcase classname="Calc" name="later"><skipped/></testcase>
<testcase classname="Calc" name="flaky"><failure message="got 3">at Calc.java:7</failure></testcase>%s</testsuite></testsuites>`

func TestJUnitReports(t *testing.T) {
	t.Parallel()
	red := fmt.Sprintf(junitReport, "")
	project := files{"red": red, "retried": fmt.Sprintf(junitReport, `<testcase classname="Calc" name="flaky"/>`), "junit.xml": red}
	failing := &Tests{Passed: list("Calc::café"), Failed: list("Calc::flaky"), Skipped: list("Calc::later")}
	for _, c := range []struct {
		name, command, glob string
		status              Status
		tests               *Tests
	}{
		{"committed", "true", "", Green, nil},
		{"committed and named", "true", "junit.xml", Green, nil},
		{"torn", "head -c 150 red >junit.xml", "", Green, nil},
		{"no report", "echo '<testsuiteList/>' >junit.xml", "", Green, nil},
		{"masked", "cp red new && mv new junit.xml", "", Red, failing},
		{"maven module", "mkdir -p m/target/surefire-reports && cp red m/target/surefire-reports/T.xml; false", "", Red, failing},
		{"named", "mkdir -p out/x && cp red out/x/r.xml; false", "./out/**/*.xml", Red, failing},
		{"retried", "cp retried junit.xml", "", Green, &Tests{Passed: list("Calc::café", "Calc::flaky"), Skipped: failing.Skipped}},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			j := job(t, project, c.command)
			j.Gate.JUnit = c.glob
			got := run(t, j)
			wantResult(t, got, c.status, c.tests)
			if c.status == Red {
				wantText(t, got.Summary, "Calc::flaky", "got 3", "Calc.java:7")
			}
		})
	}
}

func TestMarker(t *testing.T) {
	t.Parallel()
	for command, want := range map[string]bool{
		`printf '\033[32mALL GATES PASS\033[0m\r\n\n'`: true,
		"echo ALL GATES PASS; echo or not":             false,
		"echo NOT ALL GATES PASS":                      false,
	} {
		if got := run(t, job(t, nil, command)).Marker; got != want {
			t.Errorf("%s: Marker = %v", command, got)
		}
	}
	project := files{
		"gate.sh": `sh "$(dirname "$0")/ci/last.sh"`, "ci/last.sh": `echo "ALL GATES PASS"`,
		"ci/check.py": `print("ALL GATES PASS")`, "README.md": "ALL GATES PASS",
	}.fs()
	for command, want := range map[string]bool{"./gate.sh": true, "python3 ci/check.py": true, "go test ./...": false, "wc README.md": false} {
		if got, err := PromisesMarker(project, ".", command); got != want || err != nil {
			t.Errorf("PromisesMarker(%s) = %v, %v", command, got, err)
		}
	}
}

func TestTimeoutIsRedAndCancellationAnError(t *testing.T) {
	t.Parallel()
	j := job(t, nil, "exec sleep 600")
	j.Timeout = 20 * time.Millisecond
	got := run(t, j)
	wantResult(t, got, TimedOut, nil)
	wantText(t, got.Summary, "Timed out after 20ms")

	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := Run(ctx, supervisor(t), j); !errors.Is(err, context.Canceled) {
		t.Errorf("err = %v, want the cancellation", err)
	}
}

func TestResultsAreMasked(t *testing.T) {
	t.Parallel()
	j := job(t, files{"r": `<testsuite><testcase name="uses hunter2-hunter2"><error>hunter2-hunter2</error></testcase></testsuite>`}, "tee junit.xml <r")
	j.Secrets = []secret.Secret{{Name: "TOKEN", Value: "hunter2-hunter2"}}
	got := run(t, j)
	wantText(t, fmt.Sprint(got, got.Tests), "uses", "!hunter2")
}

func TestOutputIsStreamed(t *testing.T) { // not parallel: it counts allocations
	j := job(t, nil, "head -c 50000000 /dev/zero | tr '\\0' x; echo; echo the end; false")
	j.Log = nil
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	got := run(t, j)
	runtime.ReadMemStats(&after)
	if allocated := after.TotalAlloc - before.TotalAlloc; allocated > 10<<20 {
		t.Errorf("allocated %d bytes for 50 MB of output", allocated)
	}
	if len(got.Output) > outputLimit || len(got.Summary) > summaryLimit {
		t.Errorf("output has %d bytes and summary %d", len(got.Output), len(got.Summary))
	}
	wantText(t, got.Summary, "the end")
}

func FuzzResults(f *testing.F) {
	f.Add(cargoOutput)
	f.Add(junitReport)
	f.Add("=== RUN   TestA\n    a_test.go:1: x\n--- FAIL: TestA (0.00s)\nFAIL\tex\t0.1s\nuntested\tex\n")
	f.Add(`{"Time":"","Action":"output","Package":"p","Output":"=== RUN   TestA\n"}`)
	f.Add(`{"file":"/w/a.py","name":"t","outcome":"failed","message":"é"}`)
	f.Fuzz(func(t *testing.T, output string) {
		results := newTally("/w")
		lines := &lineWriter{readers: []ecosystem.Reader{eventReader{results}}}
		for _, e := range ecosystem.All {
			for _, reader := range []func(ecosystem.Recorder) ecosystem.Reader{e.ReadEvents, e.ReadOutput} {
				if reader != nil {
					lines.readers = append(lines.readers, reader(results))
				}
			}
		}
		_, _ = lines.Write([]byte(output))
		lines.end()
		_ = results.readJUnit(strings.NewReader(output))
		summary := summarize("Exit status 1.", results, results.tests(false), strings.Repeat(output, 20))
		if len(summary) > summaryLimit || utf8.ValidString(output) && !utf8.ValidString(summary) {
			t.Errorf("summary of %d bytes: %q", len(summary), summary)
		}
	})
}
