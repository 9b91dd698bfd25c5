package tasks

import (
	"strings"

	"ralph/internal/format/markdown"
	"ralph/internal/text"
)

const (
	ownSign  = " ✅" // added to a heading that has no other place to say done
	tick     = `[✅✔✓☑]\x{FE0F}?`
	doneWord = `\**(?:done|completed?|finished|shipped|implemented|(?-i:FIXED|RESOLVED))\b`
	// A fixedWord may also describe, as in "fixed width". It says done only in capitals, behind a tick or as a whole Status.
	fixedWord   = `\**(?:fixed|resolved)\b`
	fixedStatus = fixedWord + `[ *.(:–—-]*(?:\d+[/.-]\d+[/.-]\d+)?[ *.)✅]*$`
)

var (
	// doneHeading matches what says, at either end of a heading, that its section is done.
	doneHeading = text.Pattern(`(?i)^` + tick + ` *|^~~|~~$|(?: *(?:` + tick + `(?: *(?:(?:` + doneWord + `|[\[–—-]? *` + fixedWord + `).*|\(.*\)|[\d/-]+))?|\[x\]|` +
		`[(\[](?:(?:` + tick + ` *)?` + doneWord + `|` + tick + ` *` + fixedWord + `)\PL*[)\]]| [–—-] ` + doneWord + `\PL*))+$`)
	codeSpan   = text.Pattern("`[^`]+`")
	doneStatus = text.Pattern(`(?i)^\PL*(?:` + doneWord + `|` + fixedStatus + `|x\])|^` + tick)
	// hedge matches what takes back a sign that a section is done.
	hedge = text.Pattern(`(?i)\b(partial(ly)?|partly|mostly|except|pending|in.progress)\b|^\PL*\b\d\d?%|` + doneWord + `\PL*\b\d\d?%`)
	// caveat matches what may take back a Status, or be a mere remark.
	caveat = text.Pattern(`(?i)\b(but|still|only)\b|[?❌]|~~`)
)

func saysDone(status string) bool {
	return doneStatus().MatchString(status) && !hedge().MatchString(status) && !caveat().MatchString(status)
}

// outsideCode returns a section's heading as it is written, with letters in place of its code spans.
func (l *layout) outsideCode(s *markdown.Section) string {
	return codeSpan().ReplaceAllStringFunc(l.Text(s.Heading.Prose), func(code string) string { return strings.Repeat("x", len(code)) })
}

// readSigns sets u.Signs to the places in a section that can say that it is done, and reports whether one
// does. The last is the place to write that: its Status, or else the end of its heading.
func (l *layout) readSigns(u *markdown.Unit, s *markdown.Section) (done bool) {
	heading := s.Heading.Prose
	for _, m := range doneHeading().FindAllStringIndex(l.outsideCode(s), -1) {
		if sign := l.Text(heading)[m[0]:m[1]]; hedge().MatchString(sign) {
			if !strings.HasSuffix(sign, ownSign) {
				continue
			}
			m[0] = m[1] - len(ownSign)
		}
		if done = done || m[0] == 0 || l.Text(heading)[m[0]:m[1]] != "~~"; done { // a heading is struck out from its start
			u.Signs = append(u.Signs, markdown.Span{Start: heading.Start + m[0], End: heading.Start + m[1]})
		}
	}
	if status, ok := l.statusOf(s); ok && isStatus().MatchString(status.Value) {
		u.Signs = append(u.Signs, status.First)
		return done || saysDone(status.Value)
	}
	u.Signs = append(u.Signs, markdown.Span{Start: heading.End, End: heading.End})
	return done
}

// maxLead is how many blocks into a section its Status may be.
const maxLead = 8

func (l *layout) statusOf(s *markdown.Section) (markdown.Field, bool) {
	return markdown.FindField(l.Fields(s.Own[:min(len(s.Own), maxLead)]...), "status")
}

// isStatus matches a Status that is the section's own, and not that of an HTTP reply or a field to be added.
var isStatus = text.Pattern(`(?i)^\PL*(?:` + fixedStatus + `|(?:` + doneWord + `|` + tick + ` *` + fixedWord +
	`|x\]|not.started|pending|to.?do|planned|open|ready|in.progress|blocked)[^|,/]*)?$`)

// sign makes a unit's signs say that it is done, or open. Where it has a box, that alone is ticked.
func (l *layout) sign(u markdown.Unit, done bool) {
	for i, span := range u.Signs {
		written, last := l.Text(span), i == len(u.Signs)-1
		switch isField := last && written != ""; {
		case isField && done != saysDone(written):
			written = map[bool]string{true: "Done", false: "Not started"}[done]
		case isField:
		case !done:
			written = ""
		case last && i == 0 && len(u.Boxes) == 0:
			written = ownSign
		}
		l.Replace(span, written)
	}
}
