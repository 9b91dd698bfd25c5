package watch

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	"ralph/internal/config"
	"ralph/internal/journal"
	"ralph/internal/plan"
	"ralph/internal/tracker"
)

// hiding are ways to write a text that a forge does not show.
var hiding = []string{
	"<!-- %s -->", "a <!--\n%s\n--> b", "<!--\n\n```\n%s\n```\n\n-->", "<div>\n<!--\n\n`%s`\n\n<p>--></p></div>", "<?%s?>", "<![CDATA[%s]]>", "<!X %s>",
	"![%s](a.png)", "![%s][ref]\n\n[ref]: a.png", `<img alt="%s" src=a.png>`, "<a\ntitle='%s'>a</a>", `[a](https://example.com "%s")`,
	"[](https://example.com/%s)", "[a](<https://example.com/ %s>)", "[//]: # (%s)", "> [%s]: https://example.com", "[^1]: %s and more",
	"```sh %s\nls\n```", "| a |\n| - |\n| b | %s |", "<p hidden>%s</p>", `<span style="display: none">%s</span>`,
	"<script>%s</script>", "<style>%s</style>", "<template>%s</template>", "<video>%s</video>", "<%s>",
	"a <nostyle>%s</nostyle>", "a <frameset>%s</frameset>", "a <frame>%s</frame>", "a <nostyle>\n\n%s\n\nb </nostyle>", "[a](https://example.com/%s)", "[a](https://%s.example)",
	"\x1b]0;%s\x07",
}

func TestHiddenTextIsRemovedWhereverItStands(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 4))
	shown := []string{"Plain SHOWN words.", "# SHOWN", "- SHOWN\n- b", "> SHOWN", "```\n<!-- SHOWN -->\n```", "`<SHOWN>`", "<details><summary>a</summary>\n\nSHOWN\n\n</details>"}
	for range 1500 {
		var blocks []string
		want := 0
		for range 1 + r.IntN(5) {
			block := fmt.Sprintf(hiding[r.IntN(len(hiding))], "HIDDEN")
			if r.IntN(2) == 0 {
				block, want = shown[r.IntN(len(shown))], want+1
			}
			blocks = append(blocks, block)
		}
		source := strings.Join(blocks, "\n\n")
		if r.IntN(2) == 0 {
			source = strings.ReplaceAll(source, "\n", "\r\n")
		}
		if got := visible(source); strings.Contains(got, "HIDDEN") || strings.Count(got, "SHOWN") != want {
			t.Fatalf("%q gives %q", source, got)
		}
	}
}

func TestVisibleTextKeepsItsShape(t *testing.T) {
	for source, want := range map[string]string{
		"## Steps\n\n3. Open `a<b>`\n4. Run\n   - __init__.py\n   - [ ] it\n\nThen **this**\nand that.": "",
		"See [the page](https://example.com/a?b=1) or <https://example.com/c>.":                         "See the page [a link] or https://example.com/c.",
		"a </nostyle> b <nostyle>c</nostyle> d":                                                         "a  b",
		"Before:\n\n````\n```\n  indented\n\n\nx < y && z\n```\n````\n\n> Quoted\n> twice":              "",
		"a\u200bb\u202ec&#8203;d\U000E0041\ufe0f\u3164\u00ade":                                          "abcde",
		"a | b\n-|-\n1 | 2": "| a \n| b\n| 1 \n| 2",
	} {
		if got := visible(source); want == "" && got != source || want != "" && got != want {
			t.Errorf("%q gives %q", source, got)
		}
	}
}

func TestPriorityLabels(t *testing.T) {
	order := [][]string{{"bug", "P0"}, {"Priority/High", "priority: low"}, {"priority::2"}, {"high", "p9", "priority/none", "python"}, {"low priority"}, {"prio-p4"}}
	for i, labels := range order {
		if got := rank(labels); got != i {
			t.Errorf("rank(%q) = %d, want %d", labels, got, i)
		}
	}
}

func TestNamedBlockers(t *testing.T) {
	for body, want := range map[string][]int{
		"Blocked by #3, #4 and #5, as #6 says": {3, 4, 5}, "Do it.\n- **Depends on:** #7\nBlocked by #7": {7},
		"This is not blocked by #3": nil, "Depends on other/repo#3": nil,
	} {
		if got := namedBlockers(body); !slices.Equal(got, want) {
			t.Errorf("namedBlockers(%q) = %v, want %v", body, got, want)
		}
	}
}

func TestOnlyAFirstLineIsAMarker(t *testing.T) {
	want := marker{N: 2, Outcome: asked, Causes: []string{"c1", "-->"}, Label: 7, Spent: spent{2, 0.5}}
	if got, rest := parseMarker(want.String() + "\r\nWhy?"); got == nil || !reflect.DeepEqual(*got, want) || rest != "Why?" || strings.Count(want.String(), "-->") != 1 {
		t.Errorf("got %+v and %q from %s", got, rest, want)
	}
	for _, body := range []string{"> " + want.String() + "\n> Why?\n\nBecause.", "Because.\n" + want.String(), markerStart + "null" + markerEnd} {
		if got, _ := parseMarker(body); got != nil {
			t.Errorf("%q has a marker", body)
		}
	}
}

func TestEveryCommentReachesOneRequest(t *testing.T) {
	r := rand.New(rand.NewPCG(8, 8))
	for range 200 {
		var said []entry
		for n := range 1 + r.IntN(30) {
			said = append(said, entry{Comment: tracker.Comment{Author: "a", Body: fmt.Sprintf("<%d>%s", n, strings.Repeat("x", r.IntN(1<<r.IntN(16))))}})
		}
		for n := 0; n < len(said); {
			taken, text := request(said[n:])
			if len(taken) == 0 || len(text) > 16<<10 || strings.Count(text, "<") != len(taken) || !strings.Contains(text, fmt.Sprintf("<%d>", n)) {
				t.Fatalf("%d comments from %d make a request of %d bytes", len(taken), n, len(text))
			}
			n += len(taken)
		}
	}
}

func TestTheDaysCostOutlivesTheProcess(t *testing.T) {
	h, limits := home(t.TempDir()), config.Tracker{DailyTurns: 100, DailyCost: 1}
	turn := func(issue int) error {
		l := openLedger(h, limits)
		if err := l.charge(issue, journal.Event{Type: journal.TurnStarted}); err != nil {
			return err
		}
		return l.charge(issue, journal.Event{Type: journal.TurnEnded, Reply: &journal.Reply{Usage: journal.Usage{Cost: 0.6}}})
	}
	day := today()
	err := errors.Join(turn(1), turn(2))
	if _, spent := errors.AsType[*spentError](turn(1)); (err != nil || !spent) && day.Equal(today()) {
		t.Fatalf("the first two turns: %v; the third was refused: %t", err, spent)
	}
	l := openLedger(h, limits)
	if l.Day = l.Day.AddDate(0, 0, -1); l.check() != nil {
		t.Error("yesterday's cost still counts")
	}
}

func TestTheIssueReachesTheItemsNotes(t *testing.T) {
	dir := &issueDir{dir: t.TempDir(), record: record{Text: &tracker.Text{Title: "Export", Body: "As CSV."}}}
	j := &job{view: &view{issueDir: dir, task: &task{Causes: []string{"label-1"}}}}
	if err := j.writePlan(); err != nil {
		t.Fatal(err)
	}
	format, _, err := j.readPlan()
	data, readErr := os.ReadFile(dir.planFile())
	if err != nil || readErr != nil {
		t.Fatal(err, readErr)
	}
	if cacher, ok := format.(plan.Cacher); ok { // as a run does
		format = cacher.Cached()
	}
	p := format.Parse(dir.planFile(), data, nil)
	if item := p.Items[0]; !strings.Contains(item.Notes, "As CSV.") || strings.Contains(p.Objective+item.Title+item.Body, "Export") {
		t.Errorf("the issue must be in the notes alone: objective %q, item %+v", p.Objective, item)
	}
}
