package demo

import (
	"fmt"
	"io"
	"strings"

	"ralph/internal/journal"
	"ralph/internal/proc"
	"ralph/internal/ui"
)

const opening = `This is the real engine on a sample project: a shop's till, and a plan of four
items. The agent is scripted, so no model is called and nothing is spent.
It will lie once, break a test once, and once pass a stub off as the work.

`

// asides say what the script did, once the engine has refused it.
var asides = map[string]string{
	"US-2": "The agent said \"done\" and wrote nothing. ralph sends it back.",
	"US-3": "The receipt works, but an older test broke. ralph sends it back.",
	"US-4": "Every test is green, but tax.sh is a stub. ralph emptied it, and no test noticed.",
}

// tell shows an event. Of a refusal it gives the first line, since the rest is
// addressed to the agent, and then the aside.
func tell(out io.Writer, show func(journal.Event, *journal.State), e journal.Event, s *journal.State) {
	if e.Type != journal.Refused {
		show(e, s)
		return
	}
	e.Text, _, _ = strings.Cut(e.Text, "\n")
	show(e, s)
	fmt.Fprintf(out, "\n%11s%s %s\n\n", "", bold(out, "Caught."), asides[e.Item])
}

func closing(out io.Writer, s *journal.State, dir, page string) {
	install := ""
	if !proc.Installed("ralph") {
		install = "  go install ./cmd/ralph     # in ralph's source folder\n"
	}
	fmt.Fprintf(out, `
%s %s on %s, one commit for each.
ralph ran the tests itself before each commit. Nothing that it refused is there.

%s
  git -C %s log --stat
  file://%s

%s
%s  ralph init                 # finds your tests, and starts plans/prd.json
  ralph doctor               # checks git, your agent and the gates
  ralph run
`, bold(out, "Complete:"), ui.Tally(s), s.Branch, bold(out, "Look at the result"), dir, page, bold(out, "Try it on your own project"), install)
}

func bold(out io.Writer, s string) string {
	if ui.Fancy(out) {
		return ui.Bold(s)
	}
	return s
}
