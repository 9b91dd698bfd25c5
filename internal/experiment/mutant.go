package experiment

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"

	"ralph/internal/ecosystem"
	"ralph/internal/git"
	"ralph/internal/text"
)

// A site is a place in the changed code, and the ways to break it.
type site struct {
	file  *file
	span  ecosystem.Span
	name  string // of the function that it is, or is in
	kind  kind
	edits []edit // each breaks it alone
	stub  bool   // a function that does nothing with what it is given
}

// A kind is a sort of site. Those that say more of the change come first.
type kind int

const (
	newFunction     kind = iota // blanked
	insertion                   // new lines in old code, taken out
	newBranch                   // a new `if` in any other hunk, never taken
	replacement                 // any other hunk, undone
	condition                   // on a new line, negated
	statement                   // a new line, taken out
	value                       // a number or a string on a new line, altered
	changedFunction             // blanked
)

// An edit replaces a stretch of a file.
type edit struct {
	ecosystem.Span
	text string
}

func (s site) String() string { return fmt.Sprintf("%s:%d", s.file.name, s.file.line(s.span.From)) }

// sites returns the places where the changed files can be broken: by kind, and the largest first.
func (l *lab) sites() (sites []site) {
	moved := map[string]bool{}
	for _, f := range l.files {
		for _, fn := range f.functions(f.old) {
			moved[f.old.identity(fn)] = true
		}
	}
	for _, f := range l.files {
		if !f.New.IsZero() {
			sites = append(sites, f.sites(moved, l.Request)...)
		}
	}
	slices.SortStableFunc(sites, func(a, b site) int {
		return cmp.Or(cmp.Compare(a.kind, b.kind), cmp.Compare(b.span.To-b.span.From, a.span.To-a.span.From))
	})
	return sites
}

func (f *file) functions(s source) []ecosystem.Function {
	if f.syntax == nil || !f.isCode {
		return nil
	}
	return f.syntax.Functions(s.raw, s.code, f.name)
}

// identity is the same for a function that was only moved, or given another signature.
func (s source) identity(fn ecosystem.Function) string {
	return fn.Name + " " + squeeze(s.exact[fn.Body:fn.To])
}

// sites returns the places where one file can be broken. moved holds the identities of all old functions, which are left out.
func (f *file) sites(moved map[string]bool, request string) (sites []site) {
	functions, added := f.functions(f.now), f.addedLines()
	gained := map[string]int{}
	for _, fn := range f.functions(f.old) {
		gained[fn.Name]--
	}
	for _, fn := range functions {
		gained[fn.Name]++
	}
	telling := slices.DeleteFunc(slices.Clone(added), func(line ecosystem.Span) bool {
		return slices.ContainsFunc(f.hunks, func(h hunk) bool {
			return h.now.Holds(line.From) && isDull(f.now.code[h.now.From:h.now.To]) && isDull(f.old.code[h.old.From:h.old.To])
		})
	})
	var fresh []ecosystem.Span // the new functions
	inFresh := func(at int) bool {
		return slices.ContainsFunc(fresh, func(s ecosystem.Span) bool { return s.Holds(at) })
	}
	for _, fn := range functions {
		own := slices.ContainsFunc(telling, func(line ecosystem.Span) bool {
			at := min(line.To, fn.To) - 1
			return at > fn.Body && at >= line.From && ownerOf(functions, at).Span == fn.Span
		})
		isNew := gained[fn.Name] > 0 && slices.ContainsFunc(added, func(line ecosystem.Span) bool { return line.Holds(fn.From) }) && ownerOf(functions, fn.To-1).Span == fn.Span
		if !own && !isNew || inFresh(fn.From) || moved[f.now.identity(fn)] {
			continue
		}
		s := site{file: f, span: fn.Span, name: fn.Name, kind: changedFunction, stub: f.now.isStub(fn, request)}
		if isNew {
			s.kind, fresh = newFunction, append(fresh, fn.Span)
		}
		for _, blank := range fn.Blanks {
			s.edits = append(s.edits, edit{ecosystem.Span{From: fn.Body, To: fn.Body}, blank})
		}
		sites = append(sites, s)
	}
	for _, h := range f.hunks {
		fn := ownerOf(functions, h.now.From)
		inBody := fn.To > 0 && h.now.To > fn.Body
		meetsFresh := slices.ContainsFunc(fresh, func(s ecosystem.Span) bool { return h.now.Holds(s.From) || s.Holds(h.now.From) })
		if !meetsFresh && h.inserts() && (f.syntax == nil || inBody) && !isDull(f.now.code[h.now.From:h.now.To]) {
			sites = append(sites, site{file: f, span: h.now, name: fn.Name, kind: insertion, edits: []edit{f.leaveOut(h.now)}})
			continue
		}
		if !meetsFresh {
			sites = append(sites, site{file: f, span: h.now, name: fn.Name, kind: replacement, edits: []edit{{h.now, string(f.old.raw[h.old.From:h.old.To])}}})
		}
		for _, s := range f.newBranches(h, added) {
			if owner := ownerOf(functions, s.span.From); owner.To > 0 && !inFresh(s.span.From) && !moved[f.now.identity(owner)] {
				s.name = owner.Name
				sites = append(sites, s)
			}
		}
	}
	for _, line := range added {
		owner := ownerOf(functions, line.From)
		if s, ok := f.lineSite(line); ok && owner.To > 0 {
			s.name = owner.Name
			sites = append(sites, s)
		}
		if s, ok := f.valueSite(line); ok {
			s.name = owner.Name
			sites = append(sites, s)
		}
	}
	return sites
}

// ownerOf returns the innermost function with a name that holds an offset, or else the outermost, or else the zero value.
func ownerOf(functions []ecosystem.Function, at int) (owner ecosystem.Function) {
	for _, fn := range functions {
		if fn.Holds(at) && (fn.Name != "" || owner.To == 0) {
			owner = fn
		}
	}
	return owner
}

// simpleStatement matches an assignment, a call or a literal's field that is whole on its line.
var simpleStatement = text.Pattern(`^\w+: .*,$|^[\w$*][\w$.\[\]]*( [-+|*]?= |\()(.*[^,(\[{:\\+&|.])?$`)

// lineSite returns the site that negates a line's condition, or else takes its statement out.
func (f *file) lineSite(line ecosystem.Span) (site, bool) {
	if f.syntax == nil {
		return site{}, false
	}
	code := f.now.code[line.From:line.To]
	if span, ok := f.conditionOn(line); ok && !isDull(code) {
		return site{file: f, span: line, kind: condition, edits: []edit{{span, fmt.Sprintf(f.syntax.Negation, f.now.raw[span.From:span.To])}}}, true
	}
	return site{file: f, span: line, kind: statement, edits: []edit{{line, ""}}}, simpleStatement().Match(code) && !isDull(code)
}

var numberOrString = text.Pattern(`(\b\d+\b)|" +"|' {2,}'`)

// valueSite returns the site that alters the first number or string on a line.
func (f *file) valueSite(line ecosystem.Span) (site, bool) {
	code := f.now.code[line.From:line.To]
	m := numberOrString().FindSubmatchIndex(code)
	if m == nil || f.syntax == nil || isDull(code) {
		return site{}, false
	}
	e := edit{ecosystem.Span{From: line.From + m[0] + 1, To: line.From + m[0] + 1}, "?"}
	if m[2] >= 0 {
		n, _ := strconv.Atoi(string(code[m[0]:m[1]])) // any other number will do
		e = edit{ecosystem.Span{From: line.From + m[0], To: line.From + m[1]}, strconv.Itoa(n ^ 1)}
	}
	return site{file: f, span: line, kind: value, edits: []edit{e}}, true
}

// dull matches code that no test is expected to notice: logs, imports, declarations, and an error that is only passed on.
var dull = text.Pattern(`(?m)\bif [^{\n]*err != nil \{\s*return\b.*\s*\}` +
	`|^\s*((\w+\.)*_?(?i:log|logger|logging|console|slog|debug|trace|tracing|warnings|deprecate)\b|import\b|from \S+ import\b|using\b|require\b|use\b|package\b|#include\b|#\[|@` +
	`|defer\b|(debug_)?assert|global\b|nonlocal\b|(var|let) [\w, ]+( [\w.*\[\]]+)?;?$|set -\w+$|#!).*`)

// branchHead matches a line that only opens a branch.
var branchHead = text.Pattern(`(?m)^[\s}]*(else|(else |el)?if\b.*) ?[{:]\s*$`)

// isDull reports whether code holds nothing but what dull matches, and branches around that.
func isDull(code []byte) bool {
	for found := false; ; found = true {
		m := dull().FindIndex(code)
		if m == nil {
			return !word().Match(code) || found && !word().Match(branchHead().ReplaceAll(code, nil))
		}
		if open := bytes.IndexByte(code[m[0]:m[1]], '('); open >= 0 { // a call may go on below
			m[1] = max(m[1], ecosystem.Closing(code, m[0]+open)+1)
		}
		code = slices.Concat(code[:m[0]], code[m[1]:])
	}
}

// A mutant is one way to break a site.
type mutant struct {
	site
	edit edit
}

// plant returns the change's tree with mutants in it. Their edits must not overlap.
func (l *lab) plant(ctx context.Context, mutants ...mutant) (git.ID, error) {
	mutants = slices.Clone(mutants)
	slices.SortStableFunc(mutants, func(a, b mutant) int { return b.edit.From - a.edit.From })
	var changes []git.Change
	for _, f := range l.files {
		content := f.now.raw
		for _, m := range mutants {
			if m.file == f {
				content = slices.Concat(content[:m.edit.From], []byte(m.edit.text), content[m.edit.To:])
			}
		}
		if !bytes.Equal(content, f.now.raw) {
			id, err := l.Repo.WriteBlob(ctx, content)
			if err != nil {
				return "", fmt.Errorf("write a broken %s: %w", f.Path, err)
			}
			changes = append(changes, git.Change{Path: f.Path, New: git.Entry{Mode: f.New.Mode, ID: id}})
		}
	}
	tree, err := l.Repo.Edit(ctx, l.Tree, changes...)
	if err != nil {
		return "", fmt.Errorf("make a tree of broken code: %w", err)
	}
	return tree, nil
}
