package live

import (
	"errors"
	"io"
	"slices"
	"strings"
	"time"

	tea "charm.land/bubbletea/v2"

	"ralph/internal/control"
	"ralph/internal/journal"
	"ralph/internal/ui"
)

const (
	// newsKept is more than any screen shows.
	newsKept = 100
	// flashTime is how long the result of a request stays on the screen.
	flashTime = 8 * time.Second
)

// A model is the run's state, and where the person is looking.
type model struct {
	home     journal.Home
	ask      ui.Ask
	visiting bool // the run is not this process's
	openLog  func(item string) *pager

	state      journal.State
	news       []ui.News // since the last invocation ended
	caughtUp   bool
	engineGone bool // the journal says that the run is live, but its engine is gone
	now        time.Time

	width, height int
	chosen        string // the key of the row picked with the arrows
	pager         *pager
	draft         *draft
	pending       []string // the requests under way, each as its command
	flash         outcome
	flashed       time.Time
	err           error
}

// An outcome is the answer to one of the owner's requests.
type outcome struct {
	request control.Request
	draft   *draft // the draft that the request came from, if any
	said    string
	err     error
}

type tick struct{}

func newModel(home journal.Home, ask ui.Ask) *model {
	return &model{home: home, ask: ask, now: time.Now()}
}

func (m *model) Init() tea.Cmd { return nextSecond() }

func nextSecond() tea.Cmd { return tea.Every(time.Second, func(time.Time) tea.Msg { return tick{} }) }

func (m *model) Update(msg tea.Msg) (tea.Model, tea.Cmd) {
	m.now = time.Now()
	defer m.renewPager()
	switch msg := msg.(type) {
	case tick:
		return m, tea.Batch(m.checkRun(), nextSecond())
	case tea.WindowSizeMsg:
		m.width, m.height = msg.Width, msg.Height
	case batch:
		m.fold(msg)
		return m, m.checkRun()
	case logText:
		msg.pager.add(msg.text, m.width)
	case tea.KeyPressMsg:
		return m, m.press(msg)
	case tea.PasteMsg:
		m.draft.write(msg.Content)
	case outcome:
		return m, m.showOutcome(msg)
	}
	return m, nil
}

// send returns a command that carries out a request in the background, or nil if the same request is under way.
func (m *model) send(r control.Request, from *draft) tea.Cmd {
	if slices.Contains(m.pending, ui.Command(r)) {
		return nil
	}
	m.pending = append(m.pending, ui.Command(r))
	return func() tea.Msg {
		said, err := m.ask(r)
		return outcome{r, from, said, err}
	}
}

// showOutcome shows the result of a request. If it was refused, its draft is reopened.
func (m *model) showOutcome(o outcome) tea.Cmd {
	m.pending = slices.DeleteFunc(m.pending, func(command string) bool { return command == ui.Command(o.request) })
	m.flash, m.flashed = o, m.now
	switch {
	case o.err != nil && o.request.Verb == control.StopNow && !m.visiting:
		m.err = o.err
		return tea.Quit
	case o.err != nil && m.draft == nil:
		m.draft = o.draft
	}
	return nil
}

// checkRun detects, for Visit, two changes that write no event to this run: its engine was killed, or a later run has
// begun. Requests would go to the later run, so the view ends.
func (m *model) checkRun() tea.Cmd {
	if !m.visiting || !m.caughtUp {
		return nil
	}
	if runs := m.home.Runs(); len(runs) > 0 && runs[0].ID != m.state.ID {
		m.err = errors.New("another run has begun: the same command shows it")
		return tea.Quit
	}
	if m.state.End.Status == journal.Running {
		_ = m.home.Watch(&m.state, func() error { return nil }) // it fails only if the callback does
		m.engineGone = m.state.End.Status != journal.Running
	}
	return nil
}

func (m *model) fold(b batch) {
	if m.engineGone { // the events may say otherwise
		m.state.End.Status, m.engineGone = journal.Running, false
	}
	for _, e := range b.events {
		afterKill := e.Type == journal.Started && m.state.End.Status == journal.Running
		m.state.Apply(e)
		if afterKill || e.Type == journal.Abandoned || e.Type == journal.Ended && !m.caughtUp {
			m.news = nil
		} else if news, ok := ui.Describe(e, &m.state); ok {
			m.news = append(m.news[max(len(m.news)-newsKept, 0):], news)
		}
	}
	m.caughtUp = m.caughtUp || b.caughtUp
}

// renewPager keeps a page that is made from the state up to date.
func (m *model) renewPager() {
	if p := m.pager; p != nil && p.render != nil {
		p.set(m.lines(p.render), m.pagerHeight())
	}
}

// lines returns what one of ui's views prints, in rows that fit the screen.
func (m *model) lines(render func(io.Writer)) []string {
	var out strings.Builder
	render(&out)
	return wrap(strings.Split(strings.Trim(out.String(), "\n"), "\n"), m.width)
}
