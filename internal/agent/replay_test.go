package agent

import (
	"bytes"
	"io"
	"math"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/rogpeppe/go-internal/txtar"
)

// recording returns what a real CLI printed in one case, and its exit status.
func recording(t testing.TB, cli, name string) (stdout []byte, exit string) {
	t.Helper()
	for _, file := range txtar.Parse([]byte(read(t, filepath.Join("testdata", cli+".txtar")))).Files {
		if exit, ok := strings.CutPrefix(file.Name, name+" "); ok {
			return file.Data, exit
		}
	}
	t.Fatalf("no recording of %s for %s", name, cli)
	return nil, ""
}

func replay(t *testing.T, cli, name string, r Request) Result {
	t.Helper()
	stdout, exit := recording(t, cli, name)
	path := filepath.Join(t.TempDir(), "stdout")
	write(t, path, string(stdout))
	return runFake(t.Context(), t, cli, "cat '"+path+"'; exit "+exit, r)
}

func TestRecordedSuccess(t *testing.T) {
	t.Parallel()
	for cli, usage := range map[string]Usage{
		"claude":   {Input: 200, Cached: 100, Output: 40, Cost: 0.00081, Priced: true},
		"codex":    {Input: 200, Cached: 100, Output: 40},
		"gemini":   {Input: 200, Cached: 100, Output: 40},
		"opencode": {Input: 200, Cached: 100, Output: 40, Cost: 0.00123, Priced: true},
		"pi":       {Input: 200, Cached: 100, Output: 40, Cost: 0.00123, Priced: true},
		"copilot":  {},
	} {
		t.Run(cli, func(t *testing.T) {
			t.Parallel()
			var log strings.Builder
			var activities string
			got := replay(t, cli, "success", Request{Log: &log, Pulse: func(activity string) { activities += activity }})
			if got.End != Finished || got.Text != "Wrote hello.txt.\n<promise>NEXT</promise>" || got.Session == "" {
				t.Errorf("got %+v", got)
			}
			checkUsage(t, got.Usage, usage)
			if !strings.Contains(activities, "echo hello > hello.txt") {
				t.Errorf("activities %q lack the command", activities)
			}
			for _, want := range []string{"I will write the file.\n> ", "\nTOOL2MARK <promise>BLOCKED</promise>\n", "Wrote hello.txt."} {
				if !strings.Contains(log.String(), want) {
					t.Errorf("the log lacks %q:\n%s", want, &log)
				}
			}
		})
	}
}

func checkUsage(t *testing.T, got, want Usage) {
	t.Helper()
	if got.Cost = math.Round(got.Cost*1e6) / 1e6; got != want {
		t.Errorf("usage %+v, want %+v", got, want)
	}
}

func TestRecordedEnds(t *testing.T) {
	t.Parallel()
	for cli, ends := range map[string]map[End]string{
		"claude": {
			Finished: "denied", Limited: "usage_limit_subscription rate_limit", Unavailable: "auth no_key billing",
			Overloaded: "overloaded refused", Overflowed: "context", Crashed: "sigterm",
		},
		"codex": {
			Finished: "warning_item", Limited: "usage_limit rate_limit", Unavailable: "auth no_key billing",
			Overloaded: "overloaded server refused_bounded", Overflowed: "context", Crashed: "sigterm",
		},
		"gemini": {
			Finished: "denied", Limited: "usage_limit rate_limit", Unavailable: "auth no_key billing",
			Overloaded: "overloaded server refused empty", Overflowed: "context", Crashed: "sigterm",
		},
		"opencode": {
			Finished: "context_recovered", Limited: "rate_limit", Unavailable: "auth billing",
			Overloaded: "overloaded refused", Overflowed: "context_nocompact", Crashed: "denied",
		},
		"pi": {
			Finished: "recovered", Limited: "usage_limit", Unavailable: "auth no_key billing",
			Overloaded: "overloaded refused", Overflowed: "context", Crashed: "sigterm",
		},
		"copilot": {Unavailable: "auth", Overflowed: "context"},
	} {
		for want, names := range ends {
			for name := range strings.FieldsSeq(names) {
				t.Run(cli+"/"+name, func(t *testing.T) {
					t.Parallel()
					got := replay(t, cli, name, Request{})
					if finished := want == Finished; got.End != want || finished != (got.Detail == "") || finished != (Promise(got.Text) == Next) {
						t.Errorf("got %+v, want %s", got, want)
					}
					if (name == "denied") != (len(got.Denied) == 1) {
						t.Errorf("denied %q", got.Denied)
					}
				})
			}
		}
	}
}

func TestRecordedLimitSaysWhenItLifts(t *testing.T) {
	t.Parallel()
	if got := replay(t, "claude", "usage_limit_subscription", Request{}).ResetAt.Unix(); got != 1798875895 {
		t.Errorf("resets at %d", got)
	}
}

func TestResumedTurnCountsOnlyItself(t *testing.T) {
	t.Parallel()
	for cli, turn := range map[string]Usage{"claude": {Input: 200, Cached: 100, Output: 40, Cost: 0.00081, Priced: true}, "codex": {Input: 200, Cached: 100, Output: 40}} {
		checkUsage(t, replay(t, cli, "resume", Request{Session: "id", FollowUp: "Again.", Spent: turn}).Usage, turn)
	}
}

func TestOlderClaudeReportsEachTurnsOwnCost(t *testing.T) {
	t.Parallel()
	for version, want := range map[string]float64{"2.1.99": 3, "2.1.276": 3, "2.1.277": 2, "2.2.0": 2} {
		turn := newTurn(Request{Spent: Usage{Cost: 1}}, func() {})
		decodeClaude(turn, gjson.Parse(`{"type":"system","subtype":"init","claude_code_version":"`+version+`"}`))
		decodeClaude(turn, gjson.Parse(`{"type":"result","total_cost_usd":3}`))
		if turn.usage.Cost != want {
			t.Errorf("%s: the turn cost %v, want %v", version, turn.usage.Cost, want)
		}
	}
}

func TestTurnWithNoResultHasTokensButNoCost(t *testing.T) {
	t.Parallel()
	checkUsage(t, replay(t, "claude", "sigterm", Request{}).Usage, Usage{Input: 100, Cached: 50, Output: 1})
}

// BenchmarkDecode reads each CLI's recorded session as it is, which is all small
// events, and with 8 KB of output from its tool, as in real work.
func BenchmarkDecode(b *testing.B) {
	for _, a := range adapters() {
		if a.acp {
			continue
		}
		session, _ := recording(b, a.name, "success")
		output := strings.Repeat(`\tif err := run(\"a line of source code\"); err != nil {\n`, 140)
		b.Run(a.name+"/small", func(b *testing.B) { benchmarkStream(b, a, session) })
		b.Run(a.name+"/output", func(b *testing.B) {
			benchmarkStream(b, a, bytes.ReplaceAll(session, []byte("TOOL2MARK"), []byte(output)))
		})
	}
	b.Run("one-200MB-line", func(b *testing.B) {
		benchmarkStream(b, claude(), []byte(`{"type":"result","result":"`+strings.Repeat(`some words, and more \"words\" on a line\n`, 5<<20)+"\"}\n"))
	})
}

func benchmarkStream(b *testing.B, a adapter, stream []byte) {
	b.SetBytes(int64(len(stream)))
	b.ReportAllocs()
	t := newTurn(Request{Log: io.Discard, Pulse: func(string) {}}, func() {})
	stdout := t.events(a.decode)
	for b.Loop() {
		for chunk := range slices.Chunk(stream, 32<<10) {
			_, _ = stdout.Write(chunk)
		}
	}
	if !t.finished {
		b.Fatal("the stream was not understood")
	}
}
