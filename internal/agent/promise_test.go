package agent

import (
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestPromiseIsTheWholeLastLine(t *testing.T) {
	for _, tt := range []struct{ message, promise, prose string }{
		{"<promise>NEXT</promise>", Next, ""},
		{"Done.\r\n\r\n<promise>NEXT</promise>\r\n \r\n", Next, "Done."},
		{"Done.\n**<promise>COMPLETE</promise>**", Complete, "Done."},
		{"Done.\n> - `<promise> WAIT </promise>`\u00a0", Wait, "Done."},
		{"Done.\n## <promise>STOP</promise> ##", Stop, "Done."},
		{"Why.\n```xml\r\n<promise>BLOCKED</promise>\r\n```\r\n", Blocked, "Why."},
		{"<promise>NEXT</promise>\n<promise>BLOCKED</promise>", Blocked, "<promise>NEXT</promise>"},
		{"<promise>all *tests* pass</promise>", "all *tests* pass", ""},
	} {
		if promise, prose := Promise(tt.message), Prose(tt.message); promise != tt.promise || prose != tt.prose {
			t.Errorf("%q: promise %q after %q, want %q after %q", tt.message, promise, prose, tt.promise, tt.prose)
		}
	}
}

func TestAMentionIsNoPromise(t *testing.T) {
	for _, message := range []string{
		"",
		"```",
		"NEXT",
		"I will say <promise>NEXT</promise>",
		"<promise>NEXT</promise> is what I would say",
		"<promise>NEXT</promise>\nBut the tests fail.",
		"<promise>NEXT</promise> or <promise>BLOCKED</promise>",
		"\"<promise>NEXT</promise>\"",
		"~~<promise>NEXT</promise>~~",
		"<promise>\nNEXT\n</promise>",
		"<promise></promise>",
		"<promise>NEXT</promise>\n```sh",
	} {
		if promise, prose := Promise(message), Prose(message); promise != "" || prose != message {
			t.Errorf("%q: promise %q after %q, want none", message, promise, prose)
		}
	}
}

func TestOnlyTheLastLineDecidesAPromise(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		before := rapid.String().Draw(t, "before")
		mark := rapid.SampledFrom([]string{"", " ", "*", "**", "_", "`"}).Draw(t, "mark")
		message := before + "\n" + mark + "<promise>NEXT</promise>" + mark + rapid.StringMatching(`[ \t\r\n]*`).Draw(t, "after")
		if promise, prose := Promise(message), Prose(message); promise != Next || prose != strings.TrimSpace(before) {
			t.Fatalf("promise %q after %q", promise, prose)
		}
		if promise := Promise(message + rapid.StringMatching(`[a-z]+`).Draw(t, "word")); promise != "" {
			t.Fatalf("promise %q in spite of a word after it", promise)
		}
	})
}

func TestFindingsAsModelsWriteThem(t *testing.T) {
	ids := []string{"1", "10", "1.2", "US-001"}
	for message, want := range map[string][]Finding{
		"[blocking] US-001: no test":                                                 {{"US-001", "no test", true}},
		"- **[Blocking]** `us-001`: `f` is wrong":                                    {{"US-001", "`f` is wrong", true}},
		"2. **[blocking] US-001:** no test\r\n":                                      {{"US-001", "no test", true}},
		"[blocking] <10> — no test":                                                  {{"10", "no test", true}},
		"[blocking] Item #1.2: no test":                                              {{"1.2", "no test", true}},
		"[blocking] 1.3: no test":                                                    {{"", "1.3: no test", true}},
		"[blocking] US-0012: no test":                                                {{"", "US-0012: no test", true}},
		"### [BLOCKING] 1\n\nno test\nat all\n\nThanks.":                             {{"1", "no test at all", true}},
		"[non-blocking] 1: naming\n[blocking]: it panics\n<promise>REJECT</promise>": {{"1", "naming", false}, {"", "it panics", true}},
		"I have no [blocking] findings.":                                             nil,
	} {
		if got := Findings(message, ids); !slices.Equal(got, want) {
			t.Errorf("%q: got %+v, want %+v", message, got, want)
		}
	}
}
