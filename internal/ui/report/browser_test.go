package report

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"ralph/internal/journal"
	"ralph/internal/plan"
	"ralph/internal/ui/uitest"
)

type browser struct {
	t   *testing.T
	ctx context.Context
}

// newBrowser starts a Chromium that can reach nothing but loopback.
func newBrowser(t *testing.T) browser {
	t.Helper()
	if os.Getenv("RALPH_TEST_BROWSER") == "" {
		t.Skip("set RALPH_TEST_BROWSER=1 to drive the page in Chromium")
	}
	path, err := exec.LookPath("chromium")
	if err != nil {
		t.Skip("chromium is not on PATH")
	}
	ctx, stopWaiting := context.WithTimeout(context.Background(), time.Minute)
	ctx, stopBrowser := chromedp.NewExecAllocator(ctx, slices.Concat(chromedp.DefaultExecAllocatorOptions[:], []chromedp.ExecAllocatorOption{
		chromedp.ExecPath(path), chromedp.NoSandbox, chromedp.Flag("no-proxy-server", true),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"),
	})...)
	ctx, closeTab := chromedp.NewContext(ctx)
	t.Cleanup(func() { closeTab(); stopBrowser(); stopWaiting() })
	return browser{t, ctx}
}

func (b browser) do(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	if err := chromedp.Do(b.ctx, steps...); err != nil {
		b.t.Fatal(err)
	}
}

// until waits for an expression to be true in the page.
func (b browser) until(expression string) {
	b.t.Helper()
	if _, err := chromedp.Run(b.ctx, chromedp.Poll[bool](expression)); err != nil {
		page, _ := chromedp.Run(b.ctx, chromedp.Evaluate[string]("document.body.innerText"))
		b.t.Fatalf("%s: %v\n%s", expression, err, page)
	}
}

func (b browser) shows(selector, text string) {
	b.t.Helper()
	b.until(fmt.Sprintf("document.querySelector(%q)?.innerText.includes(%q)", selector, text))
}

func TestBrowserWatchesARunAndRetriesAnItem(t *testing.T) {
	t.Parallel()
	b := newBrowser(t)
	run, repo := shop(t)
	kill := run.Live()
	address, asked := serve(t, run, repo)
	click := func(selector, want string) {
		t.Helper()
		b.do(chromedp.Click(chromedp.CSS(selector)))
		select {
		case got := <-asked:
			if got != want {
				t.Fatalf("%s asked for %q, want %q", selector, got, want)
			}
		case <-b.ctx.Done():
			t.Fatalf("%s asked for nothing", selector)
		}
	}

	b.do(chromedp.Navigate(address))
	b.shows(".figures", "3 of 8")
	b.until(`getComputedStyle(document.querySelector(".figures")).display === "grid"`) // the policy lets the style in
	b.do(chromedp.Click(chromedp.CSS("#item-1 summary")), chromedp.SendKeys(chromedp.CSS("input"), "mind the taxes"))
	b.shows("#item-1 .diff", "s.restore(session)")

	// The run advances, and what the reader opened and typed stays.
	run.EndTurn("US-006", 0.5)
	run.Land("US-006", journal.Landing{Evidence: journal.Gated})
	run.Say(journal.Activity, "US-007", uitest.Hostile)
	b.shows(".figures", "4 of 8")
	b.shows("#now", "<script>alert(1)</script>")
	b.shows("#item-1 .diff", "s.restore(session)")
	click("[data-do=steer]", "steer mind the taxes")

	click("[data-do=retry][value=US-004]", "retry US-004")
	run.Add(journal.Event{Type: journal.Marked, Item: "US-004", State: plan.Open})
	b.until(`!document.querySelector("#needs").innerText.includes("US-004")`)
	b.do(chromedp.Click(chromedp.CSS("[data-do=accept]")))
	b.shows("#toast", "the gates of US-005 are red")

	b.do(chromedp.EmulateViewport(360, 740))
	b.until("innerWidth === 360 && document.documentElement.scrollWidth <= 360")
	click("[data-do=stop-now]", "stop true")
	kill()
	b.shows("#headline", "Interrupted")
}
