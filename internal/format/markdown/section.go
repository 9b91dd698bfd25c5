package markdown

import (
	"slices"
	"strings"
	"unicode"
)

// A Section is a heading and all that follows it, up to the next heading of its level or above.
type Section struct {
	Span
	Level   int
	Title   string
	Heading *Block   // nil for the body
	Content int      // where the text below the heading starts
	Own     []*Block // the blocks before its first subsection
	Blocks  []*Block // those of its subsections too
	Parent  *Section

	labels []*Block // its own paragraphs
}

func (d *Doc) outline(body Span, blocks []*Block) {
	current := &Section{Span: body, Content: body.Start}
	d.Sections = []*Section{current}
	for _, b := range blocks {
		if b.Kind != heading {
			current.Own = append(current.Own, b)
			if b.Kind == Paragraph {
				current.labels = append(current.labels, b)
			}
			for s := current; s != nil; s = s.Parent {
				s.Blocks = append(s.Blocks, b)
			}
			continue
		}
		for ; current.Level >= b.level; current = current.Parent {
			current.End = b.Start
		}
		current = &Section{Span: Span{b.Start, body.End}, Level: b.level, Title: Inline(d.Text(b.Prose)), Heading: b, Content: b.End, Parent: current}
		d.Sections = append(d.Sections, current)
	}
}

// Body returns the section that holds all but the frontmatter.
func (d *Doc) Body() *Section { return d.Sections[0] }

// Name returns the heading's words in lower case, without numbering, emoji or
// a remark after them: "## 3. ✅ Fix Plan (draft)" is named "fix plan".
func (s *Section) Name() string {
	title := strings.TrimLeftFunc(s.Title, func(r rune) bool { return !unicode.IsLetter(r) })
	for _, remark := range []string{"(", ":", "—", "–", " - ", " -- "} {
		title, _, _ = strings.Cut(title, remark)
	}
	return strings.Join(words(title), " ")
}

// Find returns the outermost sections that match.
func (d *Doc) Find(match func(*Section) bool) (found []*Section) {
	end := 0
	for _, s := range d.Sections[1:] {
		if s.Start >= end && match(s) {
			found, end = append(found, s), s.End
		}
	}
	return found
}

// Named returns the outermost sections down to a level that have one of the names.
func (d *Doc) Named(level int, names ...string) []*Section {
	return d.Find(func(s *Section) bool { return s.Level <= level && slices.Contains(names, s.Name()) })
}

// Task reads a heading such as "Task 7a: Title". The label is empty for any other.
func (s *Section) Task() (label, title string) {
	word, rest, _ := strings.Cut(strings.TrimLeftFunc(s.Title, func(r rune) bool { return !unicode.IsLetter(r) }), " ")
	if s.Level < 2 || !strings.EqualFold(word, "task") && !strings.EqualFold(word, "iteration") {
		return "", ""
	}
	label, title = cutID(strings.TrimPrefix(rest, "#"))
	return label, strings.TrimLeft(title, separators)
}

// SectionAt returns the innermost section that holds an offset in the body.
func (d *Doc) SectionAt(at int) *Section {
	i, _ := slices.BinarySearchFunc(d.Sections, at+1, func(s *Section, at int) int { return s.Start - at })
	return d.Sections[i-1]
}

// Outside returns the blocks of some sections that lie in none of the excluded ones.
func Outside(excluded []*Section, sections ...*Section) (blocks []*Block) {
	for _, s := range sections {
		for _, b := range s.Blocks {
			for len(excluded) > 0 && excluded[0].End <= b.Start {
				excluded = excluded[1:]
			}
			if len(excluded) == 0 || b.Start < excluded[0].Start {
				blocks = append(blocks, b)
			}
		}
	}
	return blocks
}
