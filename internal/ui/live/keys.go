package live

import (
	"errors"
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"

	"ralph/internal/plan"
	"ralph/internal/text"
	"ralph/internal/ui"
)

// A binding is a key that does something as things stand. One with no help is not advertised.
type binding struct {
	keys        []string
	label, help string
	do          func() tea.Cmd
}

// bindings is the one table behind both the keys and the line that lists them.
func (m *model) bindings() []binding {
	var keys []binding
	switch {
	case m.note != nil:
		keys = m.noteKeys()
	case m.pager != nil:
		keys = m.pagerKeys()
	default:
		keys = slices.Concat(m.listKeys(), m.requestKeys())
	}
	return append(keys, binding{[]string{"ctrl+c"}, "^C", "stop now", m.interrupt})
}

func (m *model) press(key tea.KeyPressMsg) tea.Cmd {
	for _, b := range m.bindings() {
		if slices.Contains(b.keys, key.String()) {
			return b.do()
		}
	}
	m.write(key.Text)
	return nil
}

// local makes a binding's action of a change to the view alone.
func local(change func()) func() tea.Cmd {
	return func() tea.Cmd { change(); return nil }
}

// request makes a binding's action of a call to the engine, which may take its time.
func request(answer outcome, call func() error) func() tea.Cmd {
	return func() tea.Cmd {
		return func() tea.Msg { answer.err = call(); return answer }
	}
}

func (m *model) interrupt() tea.Cmd {
	return request(outcome{said: "Stopping now", stopping: true, fatal: true}, func() error {
		if m.controls.Stop == nil {
			return errors.New("interrupted")
		}
		return m.controls.Stop(true)
	})()
}

// motionKeys are the keys that move through a list, by lines towards its end.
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
	it := rows[at]
	return append(m.motionKeys("item", func(by int) { m.chosen = rowKey(rows[min(max(at+by, 0), len(rows)-1)]) }),
		binding{keys: []string{"esc"}, do: local(func() { m.chosen = "" })},
		binding{[]string{"enter", "l"}, "⏎", "log", local(func() {
			m.pager = m.openLog(it.ID)
			m.pager.title = ui.Bold(ui.Label(it.ID)) + "  " + ui.Title(it)
		})})
}

func (m *model) requestKeys() []binding {
	rows, c, paused := m.rows(), m.controls, m.state.Paused
	it := rows[m.selected(rows)]
	id, pause := it.ID, "pause"
	if paused {
		pause = "resume"
	}
	var keys []binding
	offer := func(offered bool, key, help string, do func() tea.Cmd) {
		if offered {
			keys = append(keys, binding{[]string{key}, key, help, do})
		}
	}
	offer(c.Retry != nil && (it.State == plan.Blocked || it.State == plan.Held), "r", "retry",
		request(outcome{said: "Asked to retry " + ui.Label(id)}, func() error { return c.Retry(id) }))
	offer(c.Accept != nil && it.State == plan.Held, "a", "accept",
		request(outcome{said: "Asked to accept " + ui.Label(id)}, func() error { return c.Accept(id) }))
	offer(c.Steer != nil, "n", "note", local(func() { m.note = new([]rune) }))
	offer(c.Pause != nil, "p", pause, request(outcome{}, func() error { return c.Pause(!paused) }))
	offer(c.Stop != nil, "s", "stop",
		request(outcome{said: "Stopping after the current items", stopping: true}, func() error { return c.Stop(false) }))
	return keys
}

func (m *model) pagerKeys() []binding {
	return append(m.motionKeys("scroll", func(by int) { m.pager.scroll(by, m.pagerHeight()) }),
		binding{[]string{"esc", "q", "enter", "l"}, "esc", "back", local(func() {
			m.pager.close()
			m.pager = nil
		})})
}

func (m *model) noteKeys() []binding {
	send := func() tea.Cmd {
		note := strings.TrimSpace(string(*m.note))
		if m.note = nil; note == "" {
			return nil
		}
		return request(outcome{}, func() error { return m.controls.Steer(note) })()
	}
	return []binding{
		{[]string{"enter"}, "⏎", "add it to later prompts", send},
		{[]string{"esc"}, "esc", "cancel", local(func() { m.note = nil })},
		{keys: []string{"backspace"}, do: local(func() { *m.note = (*m.note)[:max(len(*m.note)-1, 0)] })},
	}
}

// write adds what was typed or pasted to the note, if one is open.
func (m *model) write(typed string) {
	if m.note != nil {
		oneLine := strings.NewReplacer("\r", " ", "\n", " ", "\t", " ").Replace(typed)
		*m.note = append(*m.note, []rune(text.Plain(oneLine))...)
	}
}
