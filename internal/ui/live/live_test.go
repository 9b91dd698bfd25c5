package live

import (
	"fmt"
	"strings"
	"syscall"
	"testing"
	"time"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"
	"golang.org/x/term"

	"ralph/internal/journal"
	"ralph/internal/ui/uitest"
	"ralph/internal/workflow"
)

const up, down, enter, ctrlC = "\x1b[A", "\x1b[B", "\r", "\x03"

func TestTheViewFollowsTheRun(t *testing.T) {
	t.Parallel()
	run := shop(t)
	screen := watch(t, run)
	uitest.Want(t, screen.shows("stop now"), "Checkout flow", "Running", "3/8", "about", "left", "iteration 9/50", "$3.92",
		"detected gates: go vet ./..., go test ./...", "agent 1", "US-006", "Bash: go test ./order/...", "agent 2", "US-007",
		"US-004", "blocked", "US-005", "held", "US-008", "open")

	run.EndTurn("US-006", 0.5)
	run.StartCheck("US-006")
	screen.shows("gates 1", "running the gates", "$4.42")
	run.Land("US-006", journal.Landing{Evidence: journal.Gated})
	screen.shows("4/8", "US-006  landed")
	run.Add(journal.Event{Type: journal.Waiting, Until: time.Now().Add(90*time.Minute + 59*time.Second), Text: "usage limit"})
	screen.shows("Waiting until", "going on in 1h30m  usage limit")
}

func TestTheViewFollowsTheWindow(t *testing.T) {
	t.Parallel()
	screen := watch(t, shop(t))
	screen.shows("stop now")
	for _, size := range [][2]int{{120, 40}, {50, 14}, {80, 24}} {
		screen.resize(size[0], size[1])
		screen.until(fmt.Sprint("the size ", size), func(screen string) bool {
			lines := strings.Split(screen, "\n")
			top := strings.TrimRight(lines[0], " ")
			return len(lines) == size[1] && strings.Contains(lines[size[1]-1], "note") &&
				strings.HasSuffix(top, "Running") && ansi.StringWidth(top) == size[0]-1 && strings.Contains(screen, "› ▸ US-006")
		})
	}
}

func TestKeysReachTheEngine(t *testing.T) {
	t.Parallel()
	run := shop(t)
	screen := watch(t, run)
	screen.shows("p pause")
	screen.asks("rap", "pause") // an item in hand can be neither retried nor accepted
	run.Add(journal.Event{Type: journal.Paused})
	screen.shows("Paused", "p resume")
	screen.asks("p", "resume")

	screen.press(up)
	screen.shows("› ! US-005", "a accept", "^C stop now")
	screen.press("a")
	screen.shows("the gates of US-005 are red")
	screen.asks(up+"r", "retry US-004")
	screen.asks("nkeep spaces \x1b[200~and\rpastes\x1b[201~!\x7f"+enter, "steer keep spaces and|pastes")
	screen.asks("s", "stop")
	run.Add(journal.Event{Type: journal.Stopping})
	uitest.Refuse(t, screen.shows("Stopping", "+ add  p resume  ^C"), "Running")
}

func TestAStoppedRunCanBeAnswered(t *testing.T) {
	t.Parallel()
	run := shop(t)
	run.Morning()
	run.End(journal.Stopped, journal.ItemsBlocked)
	screen := watch(t, run, "VIEW_VISIT=1")
	uitest.Refuse(t, screen.shows("Stopped", "To go on: ralph run plans/prd.json", "^C leave"), "pause")
	screen.shows("› ! US-004") // it opens on the question
	screen.press("v")
	screen.shows("Needs you", "│   A. Authorise at checkout", "Which do you want?")
	screen.press("qg" + down + down + down + "w")
	screen.shows("The provider can hold", "Which do you want?", "Answer:")
	screen.asks("A,\nplease"+enter, "answer US-004 A,|please")
	screen.shows("Done: answer US-004")
	screen.asks("gwexpire it"+enter, "revise US-001 expire it")
	screen.asks("+Gift cards"+enter, "add Gift cards")
	screen.asks("Gd", "unsteer Add no dependency")
	screen.asks(up+"d", "dismiss P1")
	screen.asks("a", "accept P1")
	screen.shows("a accept  d dismiss")

	// With the picked row gone, a second press meets no other.
	run.Add(journal.Event{Type: journal.Decided, Proposal: &journal.Proposal{ID: "P1"}})
	screen.until("no proposal", func(screen string) bool { return !strings.Contains(screen, "d dismiss") })
	screen.asks("adnlast"+enter, "steer last")
	screen.press(ctrlC)
	screen.shows("ended: <nil>")
}

func TestTypedTextIsNeverLost(t *testing.T) {
	t.Parallel()
	screen := watch(t, shop(t), "VIEW_DEAF=1")
	screen.shows("n note")
	screen.press("nmind the gap" + enter)
	screen.shows("the engine does not answer", "Note: mind the gap")
	must(t, screen.view.Process.Signal(syscall.SIGTERM))
	screen.shows("ralph steer 'mind the gap'", "ended: <nil>")
}

func TestAVisitorSeesTheEngineDie(t *testing.T) {
	t.Parallel()
	run := uitest.New(t, time.Now())
	run.Begin(uitest.Item("a", "A"))
	kill := run.Live()
	screen := watch(t, run, "VIEW_VISIT=1")
	screen.shows("Running")
	kill()
	screen.shows("Interrupted", "Nothing is running")
}

func TestALogOpensGrowsAndScrolls(t *testing.T) {
	t.Parallel()
	run := shop(t)
	screen := watch(t, run)
	screen.shows("› ▸ US-006")
	screen.press(down + enter)
	screen.shows("Work on US-007.", "esc back")
	for n := range 50 {
		run.Write(run.State.Item("US-007").Turn.Log, fmt.Sprintf("action %d.\n", n))
	}
	uitest.Refuse(t, screen.shows("action 49.", "action 30."), "Work on US-007.")
	screen.press("g")
	screen.shows("Work on US-007.")
	screen.press("q")
	screen.shows("Items")
}

func TestTheTerminalIsLeftAsItWas(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		env  []string
		end  func(*terminal)
		want string
	}{
		"the run ends":     {end: func(s *terminal) { must(s.tb, s.view.Process.Signal(syscall.SIGTERM)) }, want: "<nil>"},
		"Ctrl+C":           {end: func(s *terminal) { s.asks(ctrlC, "stop_now") }, want: "<nil>"},
		"Ctrl+C in a log":  {end: func(s *terminal) { s.asks(enter+ctrlC, "stop_now") }, want: "<nil>"},
		"Ctrl+C in a note": {end: func(s *terminal) { s.asks("n"+ctrlC, "stop_now") }, want: "<nil>"},
		"Ctrl+C unheard":   {env: []string{"VIEW_DEAF=1"}, end: func(s *terminal) { s.press(ctrlC) }, want: "the engine does not answer"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			screen := watch(t, shop(t), c.env...)
			screen.shows("stop now")
			raw, err := term.GetState(int(screen.pty.Fd()))
			must(t, err)
			c.end(screen)
			if got, want := strings.TrimSpace(screen.shows("ended: "+c.want)), "suits: true\nended: "+c.want; got != want {
				t.Errorf("the screen has %q, want %q", got, want)
			}
			if after, err := term.GetState(int(screen.pty.Fd())); err == nil && *after == *raw {
				t.Error("the terminal is still raw")
			}
		})
	}
}

func TestTheViewDoesNotSuitCIOrPlainTerminals(t *testing.T) {
	t.Parallel()
	for _, env := range []string{"CI=true", "NO_COLOR=1", "TERM=dumb"} {
		t.Run(env, func(t *testing.T) {
			t.Parallel()
			watch(t, uitest.New(t, time.Now()), env, "VIEW_RUN=missing").shows("suits: false", "ended: open the journal")
		})
	}
}

func TestEarlierInvocationsAreNotNews(t *testing.T) {
	t.Parallel()
	for _, killed := range []bool{true, false} {
		run := shop(t)
		run.Say(journal.Notice, "", "said yesterday")
		if !killed {
			run.End(journal.Stopped, journal.Stalled)
		}
		run.After(1).Start()
		run.Say(journal.Notice, "", "said today")
		uitest.Refuse(t, watch(t, run).shows("said today", "stop now"), "said yesterday", "stalled", "agent 1")
	}
}

func TestWhatIsSaidBeforeTheStartOutlivesAKill(t *testing.T) {
	t.Parallel()
	run := shop(t)
	run.Say(journal.Notice, "", "said yesterday")
	run.After(1).Say(journal.Abandoned, "", "")
	run.Say(journal.Notice, "", "committed the plan")
	run.Start()
	uitest.Refuse(t, watch(t, run).shows("committed the plan", "stop now"), "said yesterday")
}

func TestHostileTextStaysText(t *testing.T) {
	t.Parallel()
	run := uitest.New(t, time.Now())
	run.Begin(uitest.Item(uitest.Hostile, uitest.Hostile))
	run.Write(run.StartTurn(uitest.Hostile, 1, workflow.Implement).Log, "log "+uitest.Hostile+"\n")
	run.Say(journal.Activity, uitest.Hostile, uitest.Hostile)
	run.Say(journal.Refused, uitest.Hostile, uitest.Hostile)
	screen := watch(t, run)
	screen.shows("refused: <script>")
	screen.press(enter)
	screen.shows("log <script>")
	run.Note(uitest.Hostile, journal.Assumed, "why "+uitest.Hostile)
	run.Say(journal.Steered, "", "steers "+uitest.Hostile)
	screen.press("qgi")
	screen.shows("why <script>", "esc back")
	screen.press("qG")
	screen.shows("d remove")
	screen.mu.Lock()
	defer screen.mu.Unlock()
	uitest.Refuse(t, string(screen.raw), "owned", "\u202e")
}

func TestEveryScreenFitsEverySize(t *testing.T) {
	t.Parallel()
	run := shop(t)
	run.Morning()
	run.StartTurn("US-008", 1, workflow.Implement)
	run.Say(journal.Activity, "US-008", strings.Repeat("漢字 ", 80))
	var events []journal.Event
	must(t, journal.Read(run.Home.Dir(run.ID), func(e journal.Event) { events = append(events, e) }))
	for _, history := range [][]journal.Event{nil, events[:2], events} {
		m := newModel(run.Home, nil)
		m.Update(batch{history, true})
		log := &pager{}
		log.add(strings.Repeat("│ a long line of a log that goes on and on\n", 30), 200)
		for i, pager := range []*pager{nil, nil, log} {
			m.pager, m.chosen = pager, []string{"", "item US-004", ""}[i]
			for _, width := range []int{1, 2, 3, 10, 40, 80, 200} {
				for height := 1; height < 30; height++ {
					m.Update(tea.WindowSizeMsg{Width: width, Height: height})
					lines := strings.Split(m.View().Content, "\n")
					for _, line := range lines {
						if len(lines) != height || ansi.StringWidth(line) > width {
							t.Fatalf("at %dx%d there are %d lines, with %q", width, height, len(lines), line)
						}
					}
				}
			}
		}
	}
}

// BenchmarkIdle reports the view's share of a core while nothing happens in a
// run of 1,000 items, its start included. Each round is a second.
func BenchmarkIdle(b *testing.B) {
	run := uitest.New(b, time.Now())
	items := make([]journal.Outline, 1000)
	for i := range items {
		items[i] = uitest.Item(fmt.Sprint("T-", i), "Carry out a step")
	}
	run.Begin(items...)
	run.StartTurn("T-500", 1, workflow.Implement)
	screen, began := watch(b, run), time.Now()
	screen.shows("stop now")
	for b.Loop() {
		time.Sleep(time.Second)
	}
	screen.asks(ctrlC, "stop_now")
	must(b, screen.view.Wait())
	spent := screen.view.ProcessState.UserTime() + screen.view.ProcessState.SystemTime()
	b.ReportMetric(100*spent.Seconds()/time.Since(began).Seconds(), "%core")
}
