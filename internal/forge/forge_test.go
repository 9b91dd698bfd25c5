package forge

import (
	"context"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"ralph/internal/config"
)

func TestReportNeverCostsTheOwnersText(t *testing.T) {
	r := rand.New(rand.NewPCG(5, 9))
	lines := func(word string) string { return strings.Repeat(word+" é\n", r.IntN(1<<r.IntN(13))) }
	for round := range 300 {
		before, after := lines("above"), lines("below")
		body := withReport(before, lines("stale")) + after
		report := strings.Repeat(lines("fresh"), 4)
		got := withReport(body, report)
		switch {
		case !strings.HasPrefix(got, before) || !strings.HasSuffix(got, after):
			t.Fatalf("round %d: the owner's text changed", round)
		case strings.Contains(got, "stale") || strings.Count(got, reportStart) != 1:
			t.Fatalf("round %d: the old report is still there", round)
		case len(got) > max(65_536, len(before+after)+200):
			t.Fatalf("round %d: the body has %d bytes", round, len(got))
		case len(before+report+after) < 60_000 && !strings.Contains(got, report):
			t.Fatalf("round %d: a report that fits was cut", round)
		case withReport(got, report) != got:
			t.Fatalf("round %d: a second update changes the body", round)
		}
	}
}

func TestHostOf(t *testing.T) {
	for remote, want := range map[string]string{
		"git@GitHub.com:shop/gitlab.git":             "github.com",
		"ssh://git@gitlab.example:2222/shop/web.git": "gitlab.example",
		"https://me:pw@forge.example/github/web":     "forge.example",
		"../github/a:b.git":                          "",
	} {
		if got := hostOf(remote); got != want {
			t.Errorf("hostOf(%q) = %q, want %q", remote, got, want)
		}
	}
}

func TestIssueArguments(t *testing.T) {
	for ref, want := range map[string]string{
		"12": "12", "#12": "12", "shop/web.js#12": "12 --repo shop/web.js",
		"https://github.com/shop/web/issues/12":      "https://github.com/shop/web/issues/12",
		"https://forge.example/shop/web/-/issues/12": "https://forge.example/shop/web/-/issues/12",
		"https://other.example/shop/web/issues/12":   "", "other.example/shop/web#12": "", "other/shop/web#12": "",
		"--web": "", "-x/y#1": "", "CART-12": "",
	} {
		args, err := services[config.GitHub].issue(ref, "forge.example")
		if got := strings.Join(args, " "); got != want || (err != nil) != (want == "") {
			t.Errorf("issue(%q) = %q, %v; want %q", ref, got, err, want)
		}
	}
}

func TestOutboxDeliversInOrderBeforeFlushReturns(t *testing.T) {
	var got, want []string
	b := newOutbox(config.Duration{}, func(_ context.Context, m message) { got = append(got, m.Item) }, func(n int) { t.Errorf("%d missed", n) })
	flush := b.start(t.Context())
	for i := range 1000 {
		want = append(want, strconv.Itoa(i))
		b.post(message{Item: want[i]})
	}
	if flush(); !slices.Equal(got, want) {
		t.Errorf("delivered %q", got)
	}
}

func TestFlushGivesUpOnAHungDelivery(t *testing.T) {
	missed, hung := 0, make(chan struct{})
	b := newOutbox(config.Duration{Duration: time.Millisecond}, func(ctx context.Context, _ message) { close(hung); <-ctx.Done() }, func(n int) { missed = n })
	flush := b.start(t.Context())
	for range 5 {
		b.post(message{})
	}
	<-hung
	if flush(); missed != 4 {
		t.Errorf("missed = %d, want 4", missed)
	}
}
