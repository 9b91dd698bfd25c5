package verify

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"

	"ralph/internal/ecosystem"
	"ralph/internal/gate"
	"ralph/internal/git"
	"ralph/internal/text"
)

// isInline reports whether a file of the product may hold tests.
func (ts trees) isInline(file string) bool {
	syntax := ecosystem.SyntaxOf(file)
	return syntax != nil && syntax.Inline && !ts.isTest(file)
}

// splice returns the source files as onto has them, with the named tests put back
// as from has them. With no names, it puts back all that may be lost.
func (ts trees) splice(ctx context.Context, from, onto git.ID, files, names []string) (parts []gate.Part, err error) {
	for _, file := range files {
		if ecosystem.SyntaxOf(file) == nil || ecosystem.IsTestData(ts.fromWorkdir(file)) {
			continue
		}
		var sources [2][]byte
		for i, tree := range []git.ID{from, onto} {
			entry, err := ts.repo.Lookup(ctx, tree, file)
			if err == nil {
				sources[i], err = ts.read(ctx, entry)
			}
			if err != nil {
				return nil, fmt.Errorf("read %s: %w", file, err)
			}
		}
		content := spliceTests(file, sources[0], sources[1], ts.isInline(file), func(t *test) bool {
			return names == nil && t.mayBeLost() || slices.ContainsFunc(names, func(name string) bool { return name == t.name || t.fit(name) > 0 })
		})
		parts = append(parts, gate.Part{Path: file, Content: append([]byte{}, content...)})
		if len(content) == 0 && !ts.isInline(file) {
			parts[len(parts)-1].Content = nil // neither tree has it
		}
	}
	return parts, nil
}

// An edit replaces a stretch of a file.
type edit struct {
	from, to int
	text     []byte
}

// spliceTests returns the source now, with the wanted tests of old in it. Where they
// have no place in it, or might not run there, it returns old, unless that holds product.
func spliceTests(file string, old, now []byte, inline bool, wanted func(*test) bool) []byte {
	syntax := ecosystem.SyntaxOf(file)
	before, after := outlineOf(file, syntax, old), outlineOf(file, syntax, now)
	pair(before.tests, after.tests)
	if !inline && (after.overrules > before.overrules || after.skips > before.skips) {
		return old
	}
	var edits []edit
	gone := len(now) == 0 && !inline
	for i, t := range before.tests {
		source := old[t.from:t.to]
		beside := func(other *test) bool { return other.now != nil && other.now.depth == t.depth }
		above, below := filter(before.tests[:i], beside), filter(before.tests[i+1:], beside)
		switch {
		case gone && !wanted(t):
			edits = append(edits, edit{t.from, t.to, nil})
		case gone || !wanted(t):
		case t.now != nil && t.now.name == t.name:
			edits = append(edits, edit{t.now.from, t.now.to, source})
		case len(above) > 0:
			at := above[len(above)-1].now.to
			edits = append(edits, edit{at, at, slices.Concat([]byte("\n\n"), source)})
		case len(below) > 0:
			edits = append(edits, edit{below[0].now.from, below[0].now.from, slices.Concat(source, []byte("\n\n"))})
		case t.depth == 0 || inline:
			edits = append(edits, edit{len(now), len(now), slices.Concat([]byte("\n"), source, []byte("\n"))})
		default:
			return old
		}
	}
	if gone {
		now = old
	}
	slices.SortStableFunc(edits, func(a, b edit) int { return cmp.Or(a.from-b.from, a.to-b.to) })
	var spliced bytes.Buffer
	done := 0
	for _, e := range edits {
		spliced.Write(now[done:e.from])
		spliced.Write(e.text)
		done = e.to
	}
	spliced.Write(now[done:])
	if inline {
		return spliced.Bytes() // what else the file has dropped may be product
	}
	return withNeeds(syntax, old, now, spliced.Bytes())
}

var definition = text.Pattern(`(?m)^(?:func|def|class|function|fn|type|var|let|const) (\w+)`)

// withNeeds returns spliced with the helpers and imports of old that its tests use, and that now has dropped.
func withNeeds(syntax *ecosystem.TestSyntax, old, now, spliced []byte) []byte {
	_, code := syntax.Blank(old)
	definitions := definition().FindAllSubmatchIndex(code, -1)
	for i := 0; i < len(definitions); i++ {
		m := definitions[i]
		word, block := regexp.MustCompile(`\b`+string(code[m[2]:m[3]])+`\b`), old[m[0]:blockEnd(code, m[0])]
		if word.Match(spliced) && !word.Match(now) && !bytes.Contains(spliced, block) {
			spliced, i = slices.Concat(spliced, []byte("\n"), block, []byte("\n")), -1 // it may use an earlier one
		}
	}
	if syntax.Reimport != nil {
		return syntax.Reimport(old, spliced)
	}
	return spliced
}
