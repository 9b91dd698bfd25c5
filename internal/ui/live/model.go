package live

import (
	"slices"
	"time"

	tea "charm.land/bubbletea/v2"

	"ralph/internal/journal"
	"ralph/internal/plan"
	"ralph/internal/ui"
)

const (
	// newsKept is more than any screen shows.
	newsKept = 100
	// flashTime is how long the answer to a key stays.
	flashTime = 5 * time.Second
)

// A model is the run's state, and where the person is looking.
type model struct {
	controls ui.Controls
	openLog  func(item string) *pager

	state    journal.State
	news     []ui.News // since the last invocation ended
	caughtUp bool
	now      time.Time

	width, height int
	chosen        string  // the key of the item picked with the arrows
	pager         *pager  // the log that is open
	note          *[]rune // the note being typed
	flash         outcome
	flashed       time.Time
	stopping      string // what was asked, until the run ends
	err           error
}

// An outcome is the answer to one of the owner's requests.
type outcome struct {
	said     string
	stopping bool
	fatal    bool // the view must end if the request failed
	err      error
}

type tick struct{}

func newModel(c ui.Controls) *model { return &model{controls: c, now: time.Now()} }

func (m *model) Init() tea.Cmd { return nextSecond() }

func nextSecond() tea.Cmd { return tea.Every(time.Second, func(time.Time) tea.Msg { return tick{} }) }

func (m *model) Update(msg tea.Msg) (tea.Model, tea.Cmd) {
	m.now = time.Now()
	switch msg := msg.(type) {
	case tick:
		return m, nextSecond()
	case tea.WindowSizeMsg:
		m.width, m.height = msg.Width, msg.Height
	case batch:
		m.fold(msg)
	case logText:
		msg.pager.add(msg.text, m.width)
	case tea.KeyPressMsg:
		return m, m.press(msg)
	case tea.PasteMsg:
		m.write(msg.Content)
	case outcome:
		switch {
		case msg.err != nil && msg.fatal:
			m.err = msg.err
			return m, tea.Quit
		case msg.err == nil && msg.stopping:
			m.stopping = msg.said
		default:
			m.flash, m.flashed = msg, m.now
		}
	}
	return m, nil
}

func (m *model) fold(b batch) {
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

// rows returns the items that can be picked: the plan as a whole is one once it has a history.
func (m *model) rows() []*journal.Item {
	if m.state.Final.Since.IsZero() && len(m.state.Items) > 0 {
		return m.state.Items
	}
	return m.state.All()
}

// selected returns the row picked with the arrows. Until one is, it follows the work.
func (m *model) selected(rows []*journal.Item) int {
	for _, wanted := range []func(*journal.Item) bool{
		func(it *journal.Item) bool { return rowKey(it) == m.chosen },
		func(it *journal.Item) bool { return ui.Working(&m.state, it) },
		func(it *journal.Item) bool { return it.State == plan.Open },
	} {
		if i := slices.IndexFunc(rows, wanted); i >= 0 {
			return i
		}
	}
	return len(rows) - 1
}

// rowKey is never empty, not even for the plan as a whole.
func rowKey(it *journal.Item) string { return "/" + it.Key }
