package live

import (
	"strings"

	"ralph/internal/control"
	"ralph/internal/journal"
	"ralph/internal/text"
	"ralph/internal/ui"
)

// A draft is a request whose text is being typed.
type draft struct {
	verb   control.Verb
	prompt string
	item   *journal.Item // nil if it is about no item; not an id, which may change when the plan is edited
	text   []rune
}

// write adds what was typed or pasted. With no draft it does nothing.
func (d *draft) write(typed string) {
	if d != nil {
		d.text = append(d.text, []rune(text.Plain(strings.NewReplacer("\r\n", "\n", "\r", "\n", "\t", " ").Replace(typed)))...)
	}
}

func (d *draft) request() control.Request {
	r := control.Request{Verb: d.verb}
	if d.item != nil {
		r = ui.About(d.verb, d.item)
	}
	r.Text = strings.TrimSpace(string(d.text))
	return r
}
