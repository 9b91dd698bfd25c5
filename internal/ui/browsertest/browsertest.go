// Package browsertest drives the page in Chromium, for tests.
package browsertest

import (
	"context"
	"fmt"
	"os"
	"slices"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
)

// A Tab is one tab of a browser.
type Tab struct {
	t   *testing.T
	ctx context.Context
}

// Start starts a Chromium that can reach nothing but loopback. Without RALPH_TEST_BROWSER it skips the test.
func Start(t *testing.T) Tab {
	t.Helper()
	if os.Getenv("RALPH_TEST_BROWSER") == "" {
		t.Skip("set RALPH_TEST_BROWSER=1 to drive the page in Chromium")
	}
	ctx, stopWaiting := context.WithTimeout(context.Background(), 5*time.Minute)
	ctx, stopBrowser := chromedp.NewExecAllocator(ctx, slices.Concat(chromedp.DefaultExecAllocatorOptions[:], []chromedp.ExecAllocatorOption{
		chromedp.ExecPath("chromium"), chromedp.NoSandbox, chromedp.Flag("no-proxy-server", true), chromedp.WSURLReadTimeout(time.Minute),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"), chromedp.WindowSize(1180, 1200),
	})...)
	t.Cleanup(func() { stopBrowser(); stopWaiting() })
	return Tab{t, ctx}.Another()
}

// Another opens one more tab.
func (b Tab) Another() Tab {
	ctx, closeTab := chromedp.NewContext(b.ctx)
	b.t.Cleanup(closeTab)
	return Tab{b.t, ctx}
}

// Do takes steps that must succeed.
func (b Tab) Do(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	if err := chromedp.Do(b.ctx, steps...); err != nil {
		b.t.Fatal(err)
	}
}

// Open goes to an address.
func (b Tab) Open(address string) {
	b.t.Helper()
	b.Do(chromedp.Navigate(address))
}

// Until waits for an expression to be true in the page.
func (b Tab) Until(expression string) {
	b.t.Helper()
	poll := chromedp.Poll[bool](expression, chromedp.WithPollingInterval(100*time.Millisecond), chromedp.WithPollingTimeout(90*time.Second))
	if _, err := chromedp.Run(b.ctx, poll); err != nil {
		b.t.Fatalf("%s: %v\n%.4000s", expression, err, b.Text("body"))
	}
}

// Text returns what an element now shows.
func (b Tab) Text(selector string) string {
	b.t.Helper()
	shown, err := chromedp.Run(b.ctx, chromedp.Evaluate[string](fmt.Sprintf("document.querySelector(%q).innerText", selector)))
	if err != nil {
		b.t.Fatalf("%s: %v", selector, err)
	}
	return shown
}

// Shows waits for an element to show each text.
func (b Tab) Shows(selector string, texts ...string) {
	b.t.Helper()
	for _, text := range texts {
		b.Until(fmt.Sprintf("document.querySelector(%q)?.innerText.includes(%q)", selector, text))
	}
}

// Lacks waits until no element matches.
func (b Tab) Lacks(selector string) {
	b.t.Helper()
	b.Until(fmt.Sprintf("!document.querySelector(%q)", selector))
}

// Holds waits for a box to hold a text.
func (b Tab) Holds(selector, text string) {
	b.t.Helper()
	b.Until(fmt.Sprintf("document.querySelector(%q)?.value === %q", selector, text))
}

// Ready waits for an element that takes input, and that nothing covers.
func (b Tab) Ready(selector string) chromedp.CSS {
	b.t.Helper()
	b.Until(fmt.Sprintf(`(element => {
		element?.scrollIntoView({block: "center"});
		const box = element?.getBoundingClientRect();
		return !!box && element.contains(document.elementFromPoint(box.x + box.width / 2, box.y + box.height / 2));
	})(document.querySelector(%q))`, selector))
	return chromedp.CSS(selector)
}

// Click clicks an element with the mouse.
func (b Tab) Click(selector string) {
	b.t.Helper()
	b.Do(chromedp.Click(b.Ready(selector)))
}

// Type types into a box.
func (b Tab) Type(selector, text string) {
	b.t.Helper()
	b.Do(chromedp.SendKeys(b.Ready(selector), text))
}

// Form returns the selector of the form about an item or a proposal.
func Form(label string) string { return fmt.Sprintf("form[data-about=%q]", label) }

// Item returns the selector of an item's row.
func Item(label string) string { return fmt.Sprintf("details[data-about=%q]", label) }
