package live

import (
	"errors"
	"io"
	"slices"

	tea "charm.land/bubbletea/v2"

	"ralph/internal/control"
	"ralph/internal/journal"
	"ralph/internal/plan"
	"ralph/internal/ui"
)

// A binding is a key and its action in the current state. One with no help is not listed.
type binding struct {
	keys        []string
	label, help string
	do          func() tea.Cmd
}

// bindings returns the active keys, for both dispatch and the help lines. near holds the keys for the picked row or
// open page, and run those for the run.
func (m *model) bindings() (near, run []binding) {
	switch {
	case m.draft != nil:
		near = m.draftKeys()
	case m.pager != nil:
		near = m.pagerKeys()
	default:
		near, run = m.listKeys(), m.runKeys()
	}
	if m.visiting {
		return near, append(run, binding{[]string{"ctrl+c"}, "^C", "leave", func() tea.Cmd { return tea.Quit }})
	}
	return near, append(run, binding{[]string{"ctrl+c"}, "^C", "stop now", m.request(control.Request{Verb: control.StopNow})})
}

func (m *model) press(pressed tea.KeyPressMsg) tea.Cmd {
	for _, b := range slices.Concat(m.bindings()) {
		if slices.Contains(b.keys, pressed.String()) {
			return b.do()
		}
	}
	m.draft.write(pressed.Text)
	return nil
}

func key(name, help string, do func() tea.Cmd) binding {
	return binding{[]string{name}, name, help, do}
}

// local returns an action that changes only the view.
func local(change func()) func() tea.Cmd {
	return func() tea.Cmd { change(); return nil }
}

// request returns an action that sends r.
func (m *model) request(r control.Request) func() tea.Cmd {
	return func() tea.Cmd { return m.send(r, nil) }
}

// compose returns an action that opens a draft, for a request that needs text.
func (m *model) compose(verb control.Verb, prompt string, it *journal.Item) func() tea.Cmd {
	return local(func() {
		if m.draft = (&draft{verb: verb, prompt: prompt, item: it}); it != nil {
			m.openPage(ui.Label(it.ID), m.detail(row{item: it}))
		}
	})
}

func (m *model) openPage(title string, render func(io.Writer)) {
	m.pager = &pager{title: ui.Bold(title), render: render, close: func() {}}
}

func (m *model) closePager() {
	if m.pager != nil {
		m.pager.close()
	}
	m.pager = nil
}

// motionKeys returns the keys that scroll. move gets a number of lines, which is positive towards the end.
func (m *model) motionKeys(help string, move func(by int)) []binding {
	const far = 1 << 24
	by := func(n int) func() tea.Cmd { return local(func() { move(n) }) }
	return []binding{
		{[]string{"up", "k"}, "↑↓", help, by(-1)},
		{keys: []string{"down", "j"}, do: by(1)},
		{keys: []string{"pgup", "b"}, do: by(-m.height / 2)},
		{keys: []string{"pgdown", "space"}, do: by(m.height / 2)},
		{keys: []string{"home", "g"}, do: by(-far)},
		{keys: []string{"end", "G"}, do: by(far)},
	}
}

func (m *model) listKeys() []binding {
	rows := m.rows()
	at := m.selected(rows)
	r := rows[at]
	keys := append(m.motionKeys("pick", func(by int) { m.chosen = rows[min(max(at+by, 0), len(rows)-1)].key() }),
		binding{keys: []string{"esc"}, do: local(func() { m.chosen = "" })},
		key("i", "read", local(func() { m.openPage(m.account(r).Label, m.detail(r)) })))
	if it := r.item; it != nil {
		keys = append(keys, binding{[]string{"enter", "l"}, "⏎", "log", local(func() {
			m.pager = m.openLog(it.ID)
			m.pager.title = ui.Bold(ui.Label(it.ID)) + "  " + ui.Title(it)
		})})
	}
	if r.key() != m.chosen { // the cursor follows the work, so a key could hit a row that the owner has not read
		return keys
	}
	return append(keys, m.rowKeys(r)...)
}

func (m *model) rowKeys(r row) []binding {
	on := func(verb control.Verb, id string) func() tea.Cmd {
		return m.request(control.Request{Verb: verb, Items: []string{id}})
	}
	it := r.item
	switch {
	case r.proposal != nil:
		return []binding{key("a", "accept", on(control.Accept, r.proposal.ID)), key("d", "dismiss", on(control.Dismiss, r.proposal.ID))}
	case it == nil:
		return []binding{key("d", "remove", m.request(control.Request{Verb: control.Unsteer, Text: r.note}))}
	case it.State == plan.Done && it.ID != "":
		return []binding{key("w", "ask for a change", m.compose(control.Revise, "Change", it))}
	case !ui.NeedsOwner(it):
		return nil
	}
	keys := []binding{key("w", "answer", m.compose(control.Answer, "Answer", it)), key("r", "retry", m.request(ui.About(control.Retry, it)))}
	if it.State == plan.Held {
		keys = append(keys, key("a", "accept", on(control.Accept, it.ID)))
	}
	return keys
}

func (m *model) runKeys() []binding {
	s := &m.state
	keys := []binding{
		key("v", "briefing", local(func() { m.openPage("Briefing", func(w io.Writer) { ui.Status(w, m.home, s) }) })),
		key("n", "note", m.compose(control.Steer, "Note", nil)),
	}
	if s.Path != "" {
		keys = append(keys, key("+", "add", m.compose(control.Add, "New item", nil)))
	}
	if s.End.Status != journal.Running {
		return keys
	}
	if s.Paused {
		keys = append(keys, key("p", "resume", m.request(control.Request{Verb: control.Resume})))
	} else if !s.Stopping {
		keys = append(keys, key("p", "pause", m.request(control.Request{Verb: control.Pause})))
	}
	if !s.Stopping {
		keys = append(keys, key("s", "stop", m.request(control.Request{Verb: control.Stop})))
	}
	return keys
}

func (m *model) pagerKeys() []binding {
	return append(m.motionKeys("scroll", m.scroll), binding{[]string{"esc", "q", "enter", "l"}, "esc", "back", local(m.closePager)})
}

func (m *model) scroll(by int) {
	if m.pager != nil {
		m.pager.scroll(by, m.pagerHeight())
	}
}

func (m *model) draftKeys() []binding {
	d := m.draft
	leave := func() {
		m.draft = nil
		m.closePager()
	}
	send := func() tea.Cmd {
		if leave(); d.request().Text == "" {
			return nil
		}
		if d.item != nil && m.state.Keyed(d.item.Key) != d.item {
			return m.showOutcome(outcome{draft: d, err: errors.New("the item has left the plan")})
		}
		return m.send(d.request(), d)
	}
	return []binding{
		{[]string{"enter"}, "⏎", "send", send},
		{[]string{"ctrl+j", "alt+enter"}, "^J", "new line", local(func() { d.write("\n") })},
		{[]string{"esc"}, "esc", "cancel", local(leave)},
		{keys: []string{"backspace"}, do: local(func() { d.text = d.text[:max(len(d.text)-1, 0)] })},
		{keys: []string{"up"}, do: local(func() { m.scroll(-1) })},
		{keys: []string{"down"}, do: local(func() { m.scroll(1) })},
	}
}
