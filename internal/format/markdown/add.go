package markdown

import (
	"errors"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"ralph/internal/plan"
	"ralph/internal/text"
)

// ErrUnread refuses a first item to a plan that seems to list its work in some
// other way. With one item it would run, and complete without that work.
var ErrUnread = errors.New("its work is not written as boxes: start each step with `- [ ]`")

// Literal returns a new item's title, in a code span if any of it would be read as an id, a tag or a field.
func Literal(title string) string {
	line := ReadLine(title)
	isID := line.Set || line.Label != "" && (strings.ContainsAny(line.Label[:1], digits) || strings.HasPrefix(strings.TrimLeftFunc(line.Label, isNoDigit), "0"))
	if first, _ := utf8.DecodeRuneInString(title); isID || strings.ContainsRune(separators+`：[*\`, first) || Inline(title) != title ||
		ReadTitle(title).Title != title || hasField("| "+title) && strings.ContainsAny(title, "|·") || strings.HasSuffix(" "+strings.TrimRight(title, "#"), " ") {
		return AsCode(title)
	}
	return title
}

func isNoDigit(r rune) bool { return r < '0' || r > '9' }

// AsCode returns a title as one code span, without the two characters that could break out of it.
func AsCode(title string) string {
	return "`" + strings.Join(strings.Fields(strings.NewReplacer("`", "", "·", " ").Replace(title)), " ") + "`"
}

// hasField reports whether a line may hold a field that means something to a run.
func hasField(line string) bool {
	return slices.ContainsFunc(strings.FieldsFunc(line, func(r rune) bool { return r == '|' || r == '·' }), func(part string) bool {
		name, _ := cutFieldName(part)
		return readers[name] != nil || name == "status"
	})
}

// Inert returns a new item's body as it is if it is only prose and bullets, and else in a fence.
func Inert(body string) string {
	for line := range strings.Lines(body) {
		words := strings.TrimPrefix(strings.TrimLeft(line, " "), "- ")
		first, _ := utf8.DecodeRuneInString(strings.TrimPrefix(words, "`"))
		if strings.TrimSpace(line) != "" && (!unicode.IsLetter(first) || hasField(words) || drawn().MatchString(line) || strings.Contains(line, "<task")) {
			return strings.TrimSuffix(Fence(body), "\n")
		}
	}
	return body
}

// Relabel returns the line of a new item with label and title, written like the line model, whose label is old.
func Relabel(model, old, label, title string) string {
	at := strings.Index(model, old)
	for rest := at; at > 0 && !strings.ContainsAny(old[:1], digits) && rest >= 0 && inWord(model, at, len(old)); { // the A of "PHASE A"
		if rest = strings.Index(model[at+1:], old); rest >= 0 {
			at += 1 + rest
		}
	}
	if old == "" || at < 0 {
		return title
	}
	lead := decoration().ReplaceAllString(model[:at], "") + label + strings.TrimRight(afterLabel().FindString(model[at+len(old):]), " ") + " "
	if strings.Count(lead, "**")%2 == 1 {
		return lead + title + "**"
	}
	return lead + title
}

func inWord(s string, at, size int) bool {
	before, _ := utf8.DecodeLastRuneInString(s[:at])
	after, _ := utf8.DecodeRuneInString(s[at+size:])
	return unicode.IsLetter(before) || unicode.IsLetter(after)
}

var (
	decoration = text.Pattern(`^[^\pL*\[]+`) // such as an emoji, which may tell the model's state
	afterLabel = text.Pattern(`^[\]*:：.)]*(?: +[-–—] )?`)
	bullet     = text.Pattern(`^([\s*+-]*?)(?:([-*+])|(\d+)([.)]))([ \t]+)\[$`)
	// counted matches the start of a box such as "Task 2: List", whose number is not its id.
	counted = text.Pattern(`^\**(?i:task|step|phase) (\d+(?:\.\d+)*)(?:\**[:.)]|\**\s[-–—]\s)`)
)

// AppendBox plans a box for a new item, whose title is Literal, below the last of
// units. It is written as that one is, with an id that none of all has.
func (d *Doc) AppendBox(units, all []Unit, item plan.AddItem) {
	model, line := d.NextLine(units, all, item.Title)
	d.AddBox(units[len(units)-1].Boxes[0], model, line, item.Body)
}

// NextLine returns the text of a new box after the last of units, and the box that it is modelled on.
// If the boxes have ids, the text starts with one that none of all has.
func (d *Doc) NextLine(units, all []Unit, title string) (model *Block, line string) {
	var labels []string
	var boxes []*Block
	last := units[len(units)-1]
	for _, u := range slices.Concat(all, []Unit{last}) {
		if m := counted().FindStringSubmatch(d.Text(u.Boxes[0].Prose)); u.Label == "" && m != nil && last.Label == "" {
			u.Label = m[1]
		}
		if u.Label != "" {
			labels, boxes = append(labels, u.Label), append(boxes, u.Boxes[0])
		}
	}
	label, i := plan.NextID(labels)
	if label == "" || 2*len(labels) <= len(all)+1 && boxes[len(boxes)-1] != last.Boxes[0] {
		return last.Boxes[0], title
	}
	return boxes[i], Relabel(d.Text(boxes[i].Prose), labels[i], label, title)
}

// AddBox plans an open box below another, with the bullet and indentation of model.
func (d *Doc) AddBox(below, model *Block, line, body string, fields ...string) {
	lead := "\n"
	if strings.HasSuffix(d.Text(Span{0, model.Start}), "\n\n") && slices.ContainsFunc(Boxes(d.Body().Blocks...), func(b *Block) bool { return b.End == model.Start }) {
		lead = "\n\n"
	}
	d.Below(below.Span, lead+NewBox(d.nextBullet(model), line, body, fields...))
}

// nextBullet returns what starts the entry after a box, up to its own box.
func (d *Doc) nextBullet(box *Block) string {
	m := bullet().FindStringSubmatch(d.Text(Span{d.lineStart(box.Mark.Start), box.Mark.Start}))
	if m == nil {
		return "- "
	}
	if n, err := strconv.Atoi(m[3]); err == nil {
		m[2] = strconv.Itoa(n+1) + m[4]
	}
	return blanked(m[1]) + m[2] + m[5]
}

// blanked returns white space as wide as s.
func blanked(s string) string {
	return strings.Map(func(r rune) rune {
		if r == '\t' {
			return r
		}
		return ' '
	}, s)
}

// NewBox returns the lines of an open box, without the last one's end.
func NewBox(bullet, line, body string, fields ...string) string {
	margin, box := blanked(bullet), bullet+"[ ] "+line
	if body = Inert(body); body != "" && !strings.Contains(body, "\n") {
		fields, body = append(slices.Clip(fields), strings.TrimPrefix(body, "- ")), ""
	}
	for _, field := range fields {
		box += "\n" + margin + "- " + field
	}
	if body != "" {
		box += "\n"
		for line := range strings.Lines(body) {
			if line != "\n" {
				box += "\n" + margin + strings.TrimSuffix(line, "\n")
			} else {
				box += "\n"
			}
		}
	}
	return box
}

// Below plans to add lines after the last line of span that has text. lines must start with a line end.
func (d *Doc) Below(span Span, lines string) {
	end := d.trim(Span{0, span.End}).End
	if strings.TrimSpace(d.Text(Span{0, span.End})) == "" {
		d.Insert(span.End, strings.TrimLeft(lines, "\n")+"\n")
		return
	}
	n := d.Line(end)
	if next := strings.TrimSpace(d.Text(d.line(n + 1))); n < len(d.lines) && next != "" && next[0] != '#' && markerSize(next) == 0 {
		lines += "\n" // or it would go on with the last of them
	}
	d.Insert(d.line(n).End, lines)
}

// StartList plans the first box of a section, below its own text.
func (d *Doc) StartList(s *Section, line, body string) {
	own := Span{s.Start, s.Content}
	if len(s.Own) > 0 {
		own.End = s.Own[len(s.Own)-1].End
	}
	d.Below(own, "\n\n"+NewBox("- ", line, body))
}

// StartSection plans a section with one box, before an offset at which another starts or the file ends.
func (d *Doc) StartSection(before int, heading, line, body string) {
	d.Below(Span{0, before}, "\n\n"+heading+"\n\n"+NewBox("- ", line, body))
}
