package forge

import (
	"context"
	"math/rand/v2"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"ralph/internal/config"
	"ralph/internal/tracker"
)

func TestReportNeverCostsTheOwnersText(t *testing.T) {
	r := rand.New(rand.NewPCG(5, 9))
	lines := func(word string) string { return strings.Repeat(word+" é\n", r.IntN(1<<r.IntN(13))) }
	for round := range 300 {
		before, after := lines("above"), lines("below")
		body := WithReport(before, lines("stale")) + after
		report := strings.Repeat(lines("fresh"), 4)
		got := WithReport(body, report)
		switch {
		case !strings.HasPrefix(got, before) || !strings.HasSuffix(got, after):
			t.Fatalf("round %d: the owner's text changed", round)
		case strings.Contains(got, "stale") || strings.Count(got, reportStart) != 1:
			t.Fatalf("round %d: the old report is still there", round)
		case len(got) > max(65_536, len(before+after)+200):
			t.Fatalf("round %d: the body has %d bytes", round, len(got))
		case len(before+report+after) < 60_000 && !strings.Contains(got, report):
			t.Fatalf("round %d: a report that fits was cut", round)
		case WithReport(got, report) != got:
			t.Fatalf("round %d: a second update changes the body", round)
		}
	}
}

func TestIssueReferences(t *testing.T) {
	home := tracker.Repo{Kind: tracker.GitHub, Server: url.URL{Scheme: "https", Host: "forge.example"}, Path: "me/web"}
	for ref, want := range map[string]string{
		"12": "forge.example/me/web", "#12": "forge.example/me/web", "shop/web.js#12": "forge.example/shop/web.js",
		"https://github.com/shop/web/issues/12":        "github.com/shop/web",
		"https://forge.example/shop/a/web/-/issues/12": "forge.example/shop/a/web",
		"https://other.example/shop/web/issues/12":     "", "other.example/shop/web#12": "", "other/shop/web#12": "",
		"https://forge.example/shop/../../issues/12": "", "shop/..#12": "",
		"--web": "", "-x/y#1": "", "CART-12": "",
	} {
		repo, number, err := issueAt(home, ref)
		if (err != nil) != (want == "") || err == nil && (repo.String() != want || number != 12) {
			t.Errorf("issueAt(%q) = %s, %d, %v; want %q", ref, repo, number, err, want)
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
