package experiment

import (
	"bytes"
	"fmt"
	"slices"

	"ralph/internal/ecosystem"
	"ralph/internal/text"
)

// leaveOut returns the edit that keeps added lines from running. Where it can, it keeps them
// in the file, so that an import or a variable that only they use is still used.
func (f *file) leaveOut(lines ecosystem.Span) edit {
	if f.syntax == nil || f.syntax.Skip == "" || !balanced(f.now.code[lines.From:lines.To]) {
		return edit{lines, ""}
	}
	skipped := fmt.Sprintf(f.syntax.Skip, f.now.raw[lines.From:lines.To])
	if len(f.functions(sourceOf(f.Path, slices.Concat(f.now.raw[:lines.From], []byte(skipped), f.now.raw[lines.To:])))) == 0 {
		return edit{lines, ""} // it does not parse, so they are no statements
	}
	return edit{lines, skipped}
}

// balanced reports whether code closes no bracket that it did not open.
func balanced(code []byte) bool {
	return ecosystem.Closing(slices.Concat([]byte("{"), code, []byte("} ")), 0) == len(code)+1
}

var ifWord = text.Pattern(`\b(el)?if\b`)

// newBranches returns the outermost branches of a hunk that has gained some, but for those on a condition that the old file has.
func (f *file) newBranches(h hunk, added []ecosystem.Span) (sites []site) {
	if f.syntax == nil || len(ifWord().FindAll(f.now.code[h.now.From:h.now.To], -1)) <= len(ifWord().FindAll(f.old.code[h.old.From:h.old.To], -1)) {
		return nil
	}
	old, done := squeezedLines(f.old.plain), 0
	for _, line := range added {
		if !h.now.Holds(line.From) || line.From < done || old[squeeze(f.now.plain[line.From:line.To])] {
			continue
		}
		span, ok := f.conditionOn(line)
		if !ok {
			continue
		}
		done = blockEnd(f.now.code, line)
		if !isDull(f.now.code[line.From:done]) {
			never := edit{span, fmt.Sprintf(f.syntax.Never, f.now.raw[span.From:span.To])}
			sites = append(sites, site{file: f, span: ecosystem.Span{From: line.From, To: done}, kind: newBranch, edits: []edit{never}})
		}
	}
	return sites
}

// conditionOn returns the condition on which a line branches.
func (f *file) conditionOn(line ecosystem.Span) (ecosystem.Span, bool) {
	m := f.syntax.Condition().FindSubmatchIndex(f.now.code[line.From:line.To])
	if m == nil {
		return ecosystem.Span{}, false
	}
	m = slices.DeleteFunc(m[2:], func(at int) bool { return at < 0 })
	return ecosystem.Span{From: line.From + m[0], To: line.From + m[1]}, true
}

// blockEnd returns the end of the block that a line opens, by its brace or else by indentation.
func blockEnd(code []byte, line ecosystem.Span) int {
	if code[line.To-1] == '{' {
		return ecosystem.Closing(code, line.To-1) + 1
	}
	depth, end := line.From-(bytes.LastIndexByte(code[:line.From], '\n')+1), line.To
	for below := range bytes.Lines(code[line.To:]) {
		if content := bytes.TrimLeft(below, " \t\r\n"); len(content) > 0 && len(below)-len(content) <= depth {
			break
		}
		end += len(below)
	}
	return end
}
