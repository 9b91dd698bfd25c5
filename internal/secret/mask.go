package secret

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"
)

// minLine is the length from which one line of a secret is masked by itself.
const minLine = 24

// Mask replaces each secret in s with the name of its variable.
func Mask(s string, secrets []Secret) string {
	m := NewMasker(secrets)
	masked, _ := m.Append(nil, []byte(s), true)
	return string(masked)
}

// A Masker replaces secrets in a stream. It holds every form that they may take in text, longest first.
type Masker []secretForm

type secretForm struct{ value, label []byte }

// NewMasker returns a Masker for the secrets.
func NewMasker(secrets []Secret) Masker {
	var m Masker
	add := func(name, value string) {
		if value != "" && !slices.ContainsFunc(m, func(d secretForm) bool { return string(d.value) == value }) {
			m = append(m, secretForm{[]byte(value), []byte("[masked " + name + "]")})
		}
	}
	for _, s := range secrets {
		add(s.Name, s.Value)
		quoted, _ := json.Marshal(s.Value) // as an agent's event stream has it
		add(s.Name, string(quoted[1:len(quoted)-1]))
		for line := range strings.Lines(s.Value) { // a key may be printed with each line indented
			if line = strings.TrimSpace(line); len(line) >= minLine && !strings.HasPrefix(line, "-----") {
				add(s.Name, line)
			}
		}
	}
	slices.SortStableFunc(m, func(a, b secretForm) int { return len(b.value) - len(a.value) })
	return m
}

// Append appends text to dst with its secrets replaced. Unless final is set, a suffix that may be the start of a secret
// is held back and returned as rest.
func (m Masker) Append(dst, text []byte, final bool) (masked, rest []byte) {
	next := make([]int, len(m)) // where each is next found; searched again only once passed
	for i := range next {
		next[i] = -1
	}
	for at := 0; ; {
		first, which := len(text), -1
		for i, d := range m {
			if next[i] < at {
				next[i] = at + d.index(text[at:], final)
			}
			if next[i] < first {
				first, which = next[i], i
			}
		}
		dst = append(dst, text[at:first]...)
		if which < 0 || first+len(m[which].value) > len(text) {
			return dst, text[first:]
		}
		dst = append(dst, m[which].label...)
		at = first + len(m[which].value)
	}
}

// index returns where the value first starts in text, or len(text). Unless final is set, a prefix of the value at the
// end of text counts too.
func (d secretForm) index(text []byte, final bool) int {
	if i := bytes.Index(text, d.value); i >= 0 {
		return i
	}
	for i := max(0, len(text)-len(d.value)+1); !final && i < len(text); i++ {
		if text[i] == d.value[0] && bytes.HasPrefix(d.value, text[i:]) {
			return i
		}
	}
	return len(text)
}
