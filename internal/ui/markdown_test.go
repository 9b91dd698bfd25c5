package ui_test

import (
	"html"
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"

	"ralph/internal/journal"
	"ralph/internal/text"
	"ralph/internal/ui"
	"ralph/internal/ui/uitest"
)

func markdown(t *testing.T, run *uitest.Run) string {
	t.Helper()
	var out strings.Builder
	must(t, ui.Markdown(&out, run.State))
	return out.String()
}

func TestMarkdownPutsWhatNeedsTheOwnerFirst(t *testing.T) {
	t.Parallel()
	run := shop(t)
	run.End(journal.Stopped, journal.ItemsBlocked)
	uitest.Want(t, markdown(t, run), "# Checkout flow", "**Stopped", "## Needs you", "`ralph accept US-005`", "`refs/ralph/recovery/US-004-1`",
		"1 proved", "`go test ./...`", "| US-001 | Keep the cart across sessions | done, proved | af53192 | 1 | \\$0.62 |")
}

func TestMarkdownFitsAPullRequest(t *testing.T) {
	t.Parallel()
	run := uitest.New(t, time.Now())
	items := make([]journal.Outline, 2000)
	for i := range items {
		items[i] = uitest.Item("a", strings.Repeat("long ", 14))
	}
	run.Begin(items...)
	if report := markdown(t, run); len(report) > 65_536 || !strings.Contains(report, "|\n\nCut short") {
		t.Errorf("the report has %d bytes, and ends %q", len(report), text.Tail(report, 200))
	}
}

// Whatever the text, the report renders to the same elements as with a harmless
// word, line breaks aside, shows that text, and has nothing outside code that a forge would link.
func TestMarkdownKeepsAnyTextInert(t *testing.T) {
	t.Parallel()
	tag, code := regexp.MustCompile(`<[^>]*>`), regexp.MustCompile(`<code>[^<]*</code>`)
	reference := regexp.MustCompile(`(?i)@\w|#\w|!\d|gh-\d|://`)
	render := func(x string) string {
		var page strings.Builder
		must(t, goldmark.New(goldmark.WithExtensions(extension.GFM)).Convert([]byte(markdown(t, hostile(t, x, nil))), &page))
		return strings.ReplaceAll(page.String(), "<br>", "")
	}
	harmless := strings.Join(tag.FindAllString(render("word"), -1), "")
	pieces := []string{
		uitest.Hostile, "a", " ", "\n", "\n\n", "`", "```", "*", "_", "~~", "|", "\\", "# ", "- ", "+ ", "1. ", "> ", "---", "[ ] ", "[a](b)", "<!--",
		"&#64;", "@", "@a", "a@b.cc", "closes #1", "a/b#2", "GH-3", "!4", "www.a.cc", "https://a.cc/issues/5", "/merge",
	}
	random := rand.New(rand.NewPCG(1, 2))
	for range 200 {
		x := ""
		for n := random.IntN(4); n > 0 || strings.TrimSpace(x) == ""; n-- {
			x += pieces[random.IntN(len(pieces))]
		}
		page := render(x)
		words := html.UnescapeString(tag.ReplaceAllString(code.ReplaceAllString(page, ""), " "))
		switch {
		case strings.Join(tag.FindAllString(page, -1), "") != harmless:
			t.Fatalf("%q changed the markup:\n%s", x, page)
		case reference.MatchString(words):
			t.Fatalf("%q left the reference %q", x, reference.FindString(words))
		case !strings.Contains(strings.Join(strings.Fields(strings.ReplaceAll(words, "\u2060", "")), " "), text.OneLine(x, 800)+" Needs you"):
			t.Fatalf("%q is not shown as it is:\n%s", x, words)
		}
	}
}
