package agent

import (
	"context"
	"errors"
	"runtime"
	"strings"
	"testing"
)

// Lines of shell that print Claude Code's events.
const (
	sayInit   = `echo '{"type":"system","subtype":"init","session_id":"new"}';`
	sayResult = `printf '%s\n' '{"type":"result","result":"Done.\n<promise>NEXT</promise>"}';`
)

func TestCommandEndsByItsExitStatus(t *testing.T) {
	t.Parallel()
	for command, want := range map[string]Result{
		"cat; echo noise >&2":        {End: Finished, Text: "/the @prompt"},
		"echo 429 rate limit":        {End: Finished, Text: "429 rate limit\n"},
		"exit 75":                    {End: Overloaded, Detail: "status 75"},
		"no-such-program":            {End: Unavailable, Detail: "no-such-program"},
		"/dev/null":                  {End: Unavailable, Detail: "status 126"},
		"echo 401; echo no >&2; ! :": {End: Crashed, Text: "401\n", Detail: "status 1: no"},
	} {
		got := runSpec(t.Context(), t, Spec{Command: command}, Request{Prompt: "/the @prompt", Session: "id", FollowUp: "Again."})
		if got.End != want.End || got.Text != want.Text || !strings.Contains(got.Detail, want.Detail) || got.Usage.Priced {
			t.Errorf("%s: got %+v, want %+v", command, got, want)
		}
	}
}

func TestInterruptionKeepsWhatWasSaid(t *testing.T) {
	t.Parallel()
	ctx, cancel := context.WithCancelCause(t.Context())
	got := runSpec(ctx, t, Spec{Command: "echo half; exec sleep 600"}, Request{Pulse: func(string) { cancel(errors.New("enough")) }})
	if got.End != Interrupted || got.Text != "half\n" || got.Detail != "enough" {
		t.Errorf("got %+v", got)
	}
}

func TestInterruptedResumeDoesNotStartAfresh(t *testing.T) {
	t.Parallel()
	ctx, cancel := context.WithCancel(t.Context())
	var log strings.Builder
	r := Request{Session: "id", FollowUp: "Again.", Log: &log, Pulse: func(string) { cancel() }}
	if got := runFake(ctx, t, "claude", "echo starting; exec sleep 600", r); got.End != Interrupted || log.String() != "starting\n" {
		t.Errorf("got %+v after %q", got, &log)
	}
}

func TestFinalMessageWithNoExitEndsTheTurn(t *testing.T) {
	t.Parallel()
	script := `abort() { echo '{"type":"result","is_error":true}'; exit; }; trap abort TERM;` + sayInit + sayResult + "sleep 3600 & wait"
	if got := runFake(t.Context(), t, "claude", script, Request{}); got.End != Finished || got.Text != done {
		t.Errorf("got %+v", got)
	}
}

func TestOddOutputIsHarmless(t *testing.T) {
	t.Parallel()
	var log strings.Builder
	script := sayInit + `echo 'not JSON'; echo '{"type":"result","is_error":tr'; echo '[1]'; echo '{"type":"new"}';
		echo '{"type":"assistant","message":7}'; echo 'API Error: 429' >&2; printf '{"type":"result","result":"ok"}'`
	if got := runFake(t.Context(), t, "claude", script, Request{Log: &log}); got.End != Finished || got.Text != "ok" {
		t.Errorf("got %+v", got)
	}
	if s := log.String(); !strings.Contains(s, "not JSON\n") || !strings.Contains(s, "API Error: 429\n") || strings.Contains(s, `"new"`) {
		t.Errorf("log: %q", s)
	}
}

func TestProseIsNeverAFailure(t *testing.T) {
	t.Parallel()
	script := sayInit + `echo '{"type":"assistant","message":{"content":[{"type":"text","text":"429 usage limit"}]}}';
		echo '401 Unauthorized'; echo 'overloaded' >&2; exit 1`
	if got := runFake(t.Context(), t, "claude", script, Request{}); got.End != Crashed {
		t.Errorf("got %+v", got)
	}
}

func TestCLIThatCannotStartIsUnavailable(t *testing.T) {
	t.Parallel()
	r := Request{Env: []string{"MY_API_KEY=abcdefgh12345678"}}
	got := runFake(t.Context(), t, "pi", `echo "unknown option, with $MY_API_KEY" >&2; exit 2`, r)
	if got.End != Unavailable || !strings.Contains(got.Detail, "status 2: unknown option") || strings.Contains(got.Detail, "abcdefgh") {
		t.Errorf("got %+v", got)
	}
}

func TestLostSessionFallsBackToTheWholePrompt(t *testing.T) {
	t.Parallel()
	script := `case "$*" in *"--resume old"*) echo '{"type":"result","is_error":true,"errors":["No conversation"]}'; exit 1; esac;
		grep -q WHOLE || exit 1;` + sayInit + `echo '{"type":"result","total_cost_usd":3}'`
	got := runFake(t.Context(), t, "claude", script, Request{Prompt: "WHOLE", Session: "old", FollowUp: "Again.", Spent: Usage{Cost: 1}})
	if got.End != Finished || got.Session != "new" || got.Usage.Cost != 3 {
		t.Errorf("got %+v", got)
	}
}

func TestPromptIsNeverASlashCommand(t *testing.T) {
	t.Parallel()
	var log strings.Builder
	runFake(t.Context(), t, "pi", "cat", Request{Prompt: " /login now", Log: &log})
	if want := "Your task:\n /login now\n"; log.String() != want {
		t.Errorf("the CLI read %q, want %q", &log, want)
	}
}

func TestModelWithNoPriceHasUnknownCost(t *testing.T) {
	t.Parallel()
	script := `echo '{"type":"step_finish","part":{"reason":"stop","tokens":{"input":5},"cost":0}}'`
	checkUsage(t, runFake(t.Context(), t, "opencode", script, Request{}).Usage, Usage{Input: 5})
}

func TestEndlessRetriesAreEnded(t *testing.T) {
	t.Parallel()
	for _, tt := range []struct {
		cli, line string
		want      End
	}{
		{"opencode", `'{"type":"error","error":{"name":"ContextOverflowError"}}'`, Overflowed},
		{"opencode", `'level=ERROR message="stream error" small=false error.error="Overloaded"' >&2`, Overloaded},
		{"gemini", `'Attempt 1 failed with status 429. Retrying with backoff...' >&2`, Limited},
		{"copilot", `'{"type":"model.call_failure","data":{"source":"top_level","statusCode":429,"errorMessage":"insufficient_quota"}}'`, Unavailable},
	} {
		script := "for i in 1 2 3; do echo " + tt.line + "; done; exec sleep 3600"
		if got := runFake(t.Context(), t, tt.cli, script, Request{}); got.End != tt.want {
			t.Errorf("%s: got %+v, want %s", tt.line, got, tt.want)
		}
	}
}

// It is not parallel, since it counts the whole process's allocations.
func TestHugeLineTakesLittleMemory(t *testing.T) {
	const flood = `head -c 200000000 /dev/zero;`
	for name, run := range map[string]func() Result{
		"command": func() Result {
			return runSpec(t.Context(), t, Spec{Command: flood + `printf '\n<promise>NEXT</promise>'`}, Request{})
		},
		"event": func() Result {
			return runFake(t.Context(), t, "claude", sayInit+`printf '{"result":"'; yes 'some words' | tr -d '\n' | head -c 200000000;
				printf '%s\n' '\n<promise>NEXT</promise>","type":"result"}'`, Request{})
		},
		"noise": func() Result { return runFake(t.Context(), t, "claude", sayInit+flood+"echo;"+sayResult, Request{}) },
	} {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		got := run()
		runtime.ReadMemStats(&after)
		if got.End != Finished || Promise(got.Text) != Next || len(got.Text) > textLimit+len(cutMark) {
			t.Errorf("%s: %s with %d bytes of text and promise %q", name, got.End, len(got.Text), Promise(got.Text))
		}
		if allocated := after.TotalAlloc - before.TotalAlloc; allocated > 40<<20 {
			t.Errorf("%s: allocated %d MB", name, allocated>>20)
		}
	}
}
