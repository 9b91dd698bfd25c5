package markdown

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"ralph/internal/plan"
	"ralph/internal/text"
)

const maxObjective = 4 << 10

// Documents are the requirements, design and spec that tools keep beside a list of tasks.
var Documents = []string{"proposal.md", "requirements.md", "bugfix.md", "spec.md", "design.md", "plan.md", "specs/*/spec.md"}

// Read parses a file for the plan p, and gives p its title and the problems that
// any Markdown plan can have. It returns nil if it cannot be read at all.
// Broken frontmatter and an unclosed fence are errors to a strict format: one
// that takes settings from the first, or appends to the file.
func Read(p *plan.Plan, f File, strict bool) *Doc {
	if p.Oversized(int64(len(f.Data))) {
		return nil
	}
	d, err := f.Doc()
	if err != nil {
		line := 0
		if bad, ok := errors.AsType[*text.EncodingError](err); ok {
			line = bad.Line
		}
		p.Errorf(line, "%v", err)
		return nil
	}
	p.Title, p.Branch = text.OneLine(d.title(p.Path), MaxTitle), d.Front.Value("branch")

	// A flaw that hides open boxes would let the run complete without them.
	report := func(hidden Span, line int, message string) {
		if strict || strings.Contains(d.Text(hidden), "[ ]") {
			p.Errorf(line, "%s", message)
		} else {
			p.Warnf(line, "%s", message)
		}
	}
	if d.Front.Flaw != "" {
		report(d.Front.Span, d.Front.FlawLine, d.Front.Flaw)
	}
	if b := d.Unclosed; b != nil {
		report(b.Span, d.Line(b.Start), "this code fence or HTML comment is never closed, so the rest of the file is not read: close it")
	}
	if key, ok := d.Front.Get("tasks"); ok && key.Start == key.End {
		p.Omit(key.Line, []string{`the frontmatter's "tasks"`}, "if they are work, write them as boxes")
	}
	return d
}

func (d *Doc) title(file string) string {
	if top := d.Find(func(s *Section) bool { return s.Level == 1 }); len(top) > 0 && top[0].Title != "" {
		return top[0].Title
	}
	return cmp.Or(d.Front.Value("title"), strings.TrimSuffix(path.Base(file), path.Ext(file)))
}

// Objective returns the start of what the body says before an offset. It leaves
// out the headings just above that, which speak of the first item and not of the whole.
func (d *Doc) Objective(before int) string {
	for _, s := range slices.Backward(d.Sections) {
		if s.Level > 1 && s.Start < before && s.Content <= before && strings.TrimSpace(d.Text(Span{s.Content, before})) == "" {
			before = s.Start
		}
	}
	return Head(d.Text(d.trim(Span{d.Body().Start, before})), maxObjective)
}

// Head returns about the first limit bytes of s, to the end of a line if one is near.
func Head(s string, limit int) string {
	if len(s) <= limit {
		return s
	}
	if end := strings.LastIndexByte(s[:limit], '\n'); end > limit/2 {
		limit = end
	}
	return text.Head(s, limit)
}

// Digest returns a hash of a span without its holes. Blank lines and white space at the ends of lines do not count.
func (d *Doc) Digest(span Span, holes []Span) string {
	kept := make([]byte, 0, span.End-span.Start+1)
	for line := range strings.Lines(d.Without(span, holes)) {
		if line = strings.TrimRight(line, " \t\n"); line != "" {
			kept = append(append(kept, line...), '\n')
		}
	}
	sum := sha256.Sum256(kept)
	return hex.EncodeToString(sum[:12])
}

// Frame returns a plan.Plan's Frame: the digests of the file without its holes. Each heading, and each
// block in groups, has a digest of its own, so that a new one can be told from a changed one.
func (d *Doc) Frame(holes []Span, groups ...*Block) string {
	var parts []string
	all := slices.Clone(holes)
	slices.SortFunc(holes, bySpan)
	for _, s := range d.Sections[1:] {
		groups = append(groups, s.Heading)
	}
	slices.SortFunc(groups, func(a, b *Block) int { return a.Start - b.Start })
	end := 0 // of the holes that start before or with a group
	for _, g := range groups {
		for len(holes) > 0 && holes[0].Start <= g.Start {
			end, holes = max(end, holes[0].End), holes[1:]
		}
		if end <= g.Start {
			inside, _ := slices.BinarySearchFunc(holes, g.End, func(s Span, at int) int { return s.Start - at })
			parts, all = append(parts, d.Digest(g.Span, holes[:inside])), append(all, g.Span)
		}
	}
	return strings.Join(append(parts, d.Digest(Span{End: d.Len()}, all)), " ")
}

// TableLine returns the line on which the first table starts, or 0.
func (d *Doc) TableLine() int {
	for _, b := range d.Body().Blocks {
		_, rest, _ := strings.Cut(d.Text(b.Prose), "\n")
		if rule, _, _ := strings.Cut(rest, "\n"); strings.Contains(rule, "|") && strings.Contains(rule, "-") && strings.Trim(rule, "|-: ") == "" {
			return d.Line(b.Start)
		}
	}
	return 0
}

// At returns the item or check at an index that an edit names, or an error if there is none.
func At[T any](list []T, i int) (T, error) {
	if i < 0 || i >= len(list) {
		var none T
		return none, fmt.Errorf("cannot edit box %d of a plan that has %d", i+1, len(list))
	}
	return list[i], nil
}
