package markdown

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"ralph/internal/plan"
	"ralph/internal/text"
)

var (
	// lead matches what may stand before a box on its line.
	lead = text.Pattern(`^(?:[\s>#*+•–—_-]|\d+[.)]|<\w+>)*`)
	// drawn matches an open box that Markdown does not know.
	drawn = text.Pattern(strings.Join([]string{
		`^[\s>*+-]*[☐□⬜🔲⏳]`,
		`^\s*(#.*|\|(.*\|)?\s*)(\[ \]|[☐⬜🔲])`,                // in a heading or a cell
		`^\s*([-*+] )?\**(\pL+ )?[\w.]{1,8}[.:)*]* \[ \] \S`, // after a label
		`^\s*[-*+] .* \[ \]\s*$`,                             // after its text
		`^\s*[-*+] (\\\[ \\?\]|\x60\[ \]\x60|［\s?］)`,         // escaped, as code, or wide
		`^\s*[-*+] (TODO:|<input type=.?checkbox.?\s*/?>|\[(?i:in.progress)[^\]]*\] )`,
	}, "|"))
	// unfinished matches what people write in brackets in place of a mark.
	unfinished = text.Pattern(`(?i)^([a-oq-z]|\.+|\d+/\d+|wip|to.?do|doing|pending|open|blocked|waiting|partial|skip(ped)?|deferred|in.(progress|review))$`)
	// opener matches the start of a fence or a comment. Inside one, it shows that one was left open.
	opener = text.Pattern("(?m)^\\s*(```+|~~~+)\\s*\\w|<!--")
)

// Account warns of every unfinished entry that the run will not do. It reads the lines themselves, to find
// boxes that Markdown misses. The boxes of open units count as run, and so do others. fix says how to make a box an item.
func (d *Doc) Account(p *plan.Plan, units []Unit, others []*Block, fix string) {
	d.account(p, units, others, nil, fix)
}

// AccountOutside is Account for a plan whose items are spans of any text, in order.
func (d *Doc) AccountOutside(p *plan.Plan, items []Span, fix string) {
	d.account(p, nil, nil, items, fix)
}

func (d *Doc) account(p *plan.Plan, units []Unit, others []*Block, items []Span, fix string) {
	const accounted, optional = "-", "a star marks a task as optional: to run one, remove its star"
	why := make([]string, len(d.lines)+1) // by line
	explain := func(cause string, boxes ...*Block) {
		for _, b := range boxes {
			switch line := d.Line(b.Mark.Start); {
			case b.Ticked:
				why[line] = accounted
			case b.Optional:
				why[line] = optional
			default:
				why[line] = cause
			}
		}
	}
	explain("a box outside the items is not work: "+fix, Boxes(d.Body().Blocks...)...)
	for _, s := range d.Sections[1:] {
		if s.Heading.Box {
			explain("a heading's box is not work here: "+fix, s.Heading)
		}
	}
	for _, u := range units {
		switch {
		case u.Done:
			explain("an open box in an item that is done: to run it, clear the item's own mark", u.Boxes...)
		case u.Skipped:
			explain(optional, u.Boxes...)
		default:
			explain(accounted, u.Boxes...)
		}
	}
	explain(accounted, others...)

	fenced, doubtful := d.fenced()
	var causes []string
	entries, first := map[string][]string{}, map[string]int{}
	for n := d.Line(d.Body().Start); n <= len(d.lines); n++ {
		span, cause := d.line(n), why[n]
		if cause == "" {
			switch inFence := covers(fenced, span.Start); {
			case inFence && !doubtful, !d.looksOpen(n, why):
			case inFence:
				cause = "this is in a code fence or a comment, and one of those seems not to be closed: close it"
			default:
				cause = "Markdown does not read this as a box: start it with `- [ ] `, in line with the other boxes and below a blank line"
			}
		}
		if cause == "" || cause == accounted || covers(items, span.Start) {
			continue
		}
		if first[cause] == 0 {
			causes, first[cause] = append(causes, cause), n
		}
		entries[cause] = append(entries[cause], d.Entry(span.Start))
	}
	for _, cause := range causes {
		p.Omit(first[cause], entries[cause], cause)
	}
}

// Entry names the entry whose line holds an offset, for a message.
func (d *Doc) Entry(at int) string {
	line := d.Text(d.line(d.Line(at)))
	line = strings.TrimPrefix(lead().ReplaceAllString(Inline(line), ""), "[ ]")
	return fmt.Sprintf("%q (line %d)", text.OneLine(strings.TrimLeft(line, `\* `), 60), d.Line(at))
}

// looksOpen reports whether a line that is no box was meant as an open one.
// known is not empty for the lines that are boxes.
func (d *Doc) looksOpen(n int, known []string) bool {
	line := strings.TrimRight(d.Text(d.line(n)), "\n")
	if !strings.ContainsAny(line, "[［<☐□⬜🔲⏳") && !strings.Contains(line, "TODO:") {
		return false
	}
	before := lead().FindString(line)
	mark, ok := cutBrackets(line[len(before):])
	switch listed := strings.TrimSpace(before) != ""; {
	case !ok:
		return drawn().MatchString(line)
	case isMark(mark):
		return !isTick(mark) && (listed || mark == " ")
	case !listed || oneOf(strings.ToLower(mark), "done complete completed"):
		return false
	}
	beside := func(other int) bool {
		return other <= len(d.lines) && known[other] != "" && strings.HasPrefix(d.Text(d.line(other)), before+"[")
	}
	return unfinished().MatchString(mark) || beside(n-1) || beside(n+1)
}

// fenced returns the code fences and comments, and whether any seems to have been left open.
func (d *Doc) fenced() (spans []Span, doubtful bool) {
	Walk(d.Body().Blocks, func(b *Block) bool {
		if b.fenced {
			spans = append(spans, b.Span)
			outer, inner, _ := strings.Cut(d.Text(b.Span), "\n")
			for _, m := range opener().FindAllStringSubmatch(inner, -1) {
				sign := cmp.Or(m[1], m[0])
				doubtful = doubtful || strings.Contains(outer, sign) && !strings.Contains(outer, sign+sign[:1])
			}
			// No example of a box is written in a programming language.
			doubtful = doubtful || b.Language != "" && !oneOf(b.Language, "md markdown text txt") && strings.Contains(b.Code, "\n- [ ] ")
		}
		return true
	})
	return spans, doubtful || d.Unclosed != nil
}

// Hidden returns the offsets of the lines that look like headings and match, but that Markdown does not
// read as headings. It passes over the examples in fences, unless a fence was left open.
func (d *Doc) Hidden(match func(line string) bool) (starts []int) {
	fenced, doubtful := d.fenced()
	for n := d.Line(d.Body().Start); n <= len(d.lines); n++ {
		span := d.line(n)
		line := strings.TrimLeft(d.Text(span), " \t")
		if strings.HasPrefix(line, "##") && d.SectionAt(span.Start).Start != span.Start && (doubtful || !covers(fenced, span.Start)) && match(line) {
			starts = append(starts, span.Start)
		}
	}
	return starts
}

// covers reports whether any of some spans, which are in order, holds an offset.
func covers(spans []Span, at int) bool {
	i, _ := slices.BinarySearchFunc(spans, at+1, func(s Span, at int) int { return s.Start - at })
	return i > 0 && spans[i-1].Holds(at)
}

// checks matches a heading or a label over boxes that judge work, or come before it.
var checks = text.Pattern(`(?i)acceptance|criteri|^\PL*(\pL+ )?(verification|validation|verify)( (checklist|steps|plan))?\PL*$|` +
	`definition of done|done when|test plan|(test|testing|review|qa|final|completion|quality) checklist|prerequisites|検証|验收|^\PL*before `)

// IsCheck reports whether an outer box is listed as a check of work, and not as
// work: by the label above its list, or by its heading.
func (d *Doc) IsCheck(box *Block) bool {
	s := d.SectionAt(box.Start)
	if i, _ := slices.BinarySearchFunc(s.labels, box.Start, func(b *Block, at int) int { return b.Start - at }); i > 0 {
		prose := d.Text(s.labels[i-1].Prose)
		if label := prose[strings.LastIndexByte(prose, '\n')+1:]; len(label) < 60 && checks().MatchString(label) {
			return true
		}
	}
	return s.IsCheck()
}

// IsCheck reports whether a section's heading, or one above it, says that it checks work.
func (s *Section) IsCheck() bool {
	for ; s.Level > 1 && !strings.ContainsAny(s.Name(), digits); s = s.Parent { // "Phase 3: Verification" is work
		if checks().MatchString(s.Title) {
			return true
		}
	}
	return s.Level > 1 && checks().MatchString(s.Name())
}
