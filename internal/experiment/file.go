package experiment

import (
	"bytes"
	"context"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/rogpeppe/go-internal/diff"

	"ralph/internal/ecosystem"
	"ralph/internal/git"
	"ralph/internal/text"
)

// maxSource bounds the size of a file that is read as text.
const maxSource = 1 << 20

// A file is a changed file of the product.
type file struct {
	git.Change
	name     string                   // from the workdir
	syntax   *ecosystem.ProductSyntax // nil if its functions cannot be found
	isText   bool
	isCode   bool // tests are expected to cover it
	old, now source
	hunks    []hunk // those that change more than comments, white space and tests
}

func newFile(c git.Change, name string) *file {
	return &file{Change: c, name: name, syntax: ecosystem.ProductOf(name), isText: true}
}

// A source is a version of a file. What its texts leave out is replaced by spaces, so an offset means the same in each.
type source struct {
	raw   []byte
	plain []byte // without comments, and without the tests in it
	code  []byte // plain, without the insides of strings
	exact []byte // plain, with the blanks in one-line strings marked, so that squeeze keeps them
}

// A hunk is a stretch of whole lines that took the place of another.
type hunk struct{ old, now ecosystem.Span }

func (h hunk) inserts() bool { return h.old.From == h.old.To }

// differs reports whether a file has changed in more than comments and white space.
func (f *file) differs() bool {
	return !f.isText || f.Old.Mode != f.New.Mode || squeeze(f.old.exact) != squeeze(f.now.exact)
}

// reindented reports whether lines have moved in a language where indentation is code.
func (f *file) reindented() bool { return path.Ext(f.name) == ".py" && len(f.hunks) > 0 }

func (f *file) line(at int) int { return text.Line(f.now.raw, at) }

// Read reads the changed files of the product.
func Read(ctx context.Context, c Change) (*Work, error) {
	w := &Work{Change: c}
	for _, change := range c.Product {
		f := newFile(change, c.fromWorkdir(change.Path))
		for entry, into := range map[*git.Entry]*source{&f.Old: &f.old, &f.New: &f.now} {
			raw, isText, err := c.readText(ctx, *entry)
			if err != nil {
				return nil, fmt.Errorf("read %s: %w", f.Path, err)
			}
			*into, f.isText = sourceOf(f.Path, raw), f.isText && isText
		}
		if f.isText {
			f.isCode, f.hunks = ecosystem.IsProductCode(f.name, f.now.raw), hunksOf(f.old, f.now)
		}
		w.files = append(w.files, f)
	}
	return w, nil
}

func (c Change) fromWorkdir(file string) string {
	return strings.TrimPrefix(file, path.Clean(c.Repo.Prefix)+"/")
}

// readText returns a file's content, if it is text of a modest size. What is absent is empty text.
func (c Change) readText(ctx context.Context, e git.Entry) (raw []byte, isText bool, err error) {
	if e.Mode != git.Regular && e.Mode != git.Executable {
		return nil, e.IsZero(), nil
	}
	if size, err := c.Repo.Size(ctx, e.ID); err != nil || size > maxSource {
		return nil, false, err
	}
	if raw, err = c.Repo.Read(ctx, e.ID); err != nil || bytes.IndexByte(raw, 0) >= 0 {
		return nil, false, err
	}
	return raw, true, nil
}

var (
	lineComment = text.Pattern(`(?m)^[ \t]*(#|//|--)( .*)?$`)
	word        = text.Pattern(`\w`)
)

func sourceOf(name string, raw []byte) source {
	s := source{raw: raw}
	if syntax := ecosystem.SyntaxOf(name); syntax != nil {
		s.plain, s.code = syntax.Blank(raw)
	} else if s.plain = raw; ecosystem.IsProductCode(path.Base(name), raw) {
		s.plain = lineComment().ReplaceAllFunc(raw, func(comment []byte) []byte { return bytes.Repeat([]byte(" "), len(comment)) })
	}
	if s.code == nil { // its strings cannot be told
		s.code, s.exact = s.plain, s.plain
		return s
	}
	if p := ecosystem.ProductOf(name); p != nil && p.InlineTests != nil {
		for _, span := range p.InlineTests(s.code) {
			for i := span.From; i < span.To; i++ {
				if raw[i] != '\n' {
					s.plain[i], s.code[i] = ' ', ' '
				}
			}
		}
	}
	s.exact = markBlanks(s.plain, s.code)
	return s
}

// blankedString matches a string in code. Text over several lines is left out, as a formatter may indent it anew.
var blankedString = text.Pattern("\" *\"|' *'|` *`")

// markBlanks returns plain with a control character for each space and tab in a string of one line.
func markBlanks(plain, code []byte) []byte {
	marked := slices.Clone(plain)
	for _, m := range blankedString().FindAllIndex(code, -1) {
		if inside := marked[m[0]:m[1]]; !bytes.Contains(inside, []byte("\n")) && !bytes.HasPrefix(inside, []byte(`"""`)) {
			copy(inside, blankMarks.Replace(string(inside)))
		}
	}
	return marked
}

var blankMarks = strings.NewReplacer(" ", "\x01", "\t", "\x02")

// squeeze returns text without its white space.
func squeeze(text []byte) string { return string(bytes.Join(bytes.Fields(text), nil)) }

// hunksOf returns the stretches in which two versions differ. Comments, blank lines and
// line breaks that only moved make no hunk; a change of indentation does.
func hunksOf(old, now source) (hunks []hunk) {
	oldText, oldLines := old.lines()
	newText, newLines := now.lines()
	var i, j, fromI, fromJ int
	flush := func() {
		h := hunk{spanOf(oldLines, fromI, i, len(old.raw)), spanOf(newLines, fromJ, j, len(now.raw))}
		was, is := old.exact[h.old.From:h.old.To], now.exact[h.now.From:h.now.To]
		if reindented := i-fromI == j-fromJ && i > fromI; reindented || squeeze(was) != squeeze(is) {
			hunks = append(hunks, h)
		}
	}
	for n, line := range bytes.Split(diff.Diff("", oldText, "", newText), []byte("\n")) {
		switch {
		case n < 3: // the header
		case bytes.HasPrefix(line, []byte("-")):
			i++
		case bytes.HasPrefix(line, []byte("+")):
			j++
		default:
			flush()
			var oldCount, newCount int
			if _, err := fmt.Sscanf(string(line), "@@ -%d,%d +%d,%d @@", &i, &oldCount, &j, &newCount); err == nil {
				i, j = i-min(1, oldCount), j-min(1, newCount)
			} else {
				i, j = i+1, j+1
			}
			fromI, fromJ = i, j
		}
	}
	return hunks
}

// lines returns the text to diff: the lines that hold more than comments, with single
// spaces between their words. spans says where each of them is in the source.
func (s source) lines() (joined []byte, spans []ecosystem.Span) {
	at := 0
	for line := range bytes.Lines(s.exact) {
		if fields := bytes.Fields(line); len(fields) > 0 {
			joined = append(joined, line[:bytes.Index(line, fields[0])]...)
			joined = append(append(joined, bytes.Join(fields, []byte(" "))...), '\n')
			spans = append(spans, ecosystem.Span{From: at, To: at + len(line)})
		}
		at += len(line)
	}
	return joined, spans
}

// spanOf returns the stretch of lines[from:to] in a file of the given size. If that is no line, it is empty, and lies before lines[from].
func spanOf(lines []ecosystem.Span, from, to, size int) ecosystem.Span {
	switch {
	case from < to:
		return ecosystem.Span{From: lines[from].From, To: lines[to-1].To}
	case from < len(lines):
		return ecosystem.Span{From: lines[from].From, To: lines[from].From}
	}
	return ecosystem.Span{From: size, To: size}
}

// addedLines returns the new lines of a file that hold code, each without the space around it.
func (f *file) addedLines() (lines []ecosystem.Span) {
	for _, h := range f.hunks {
		was, at := squeezedLines(f.old.exact[h.old.From:h.old.To]), h.now.From
		for line := range bytes.Lines(f.now.exact[h.now.From:h.now.To]) {
			span := ecosystem.Span{From: at + len(line) - len(bytes.TrimLeft(line, " \t")), To: at + len(bytes.TrimRight(line, " \t\r\n"))}
			if at += len(line); span.From < span.To && word().Match(f.now.code[span.From:span.To]) && !was[squeeze(line)] {
				lines = append(lines, span)
			}
		}
	}
	return lines
}

func squeezedLines(text []byte) map[string]bool {
	lines := map[string]bool{}
	for line := range bytes.Lines(text) {
		lines[squeeze(line)] = true
	}
	return lines
}

// maxWalked bounds a search of a tree.
const maxWalked = 20000

var foreignFolders = ecosystem.Names{".*", "node_modules", "vendor", "third_party"}

// sourcesLike returns the files of the workdir that are in the language of another, by their paths from the root.
func (c Change) sourcesLike(ctx context.Context, tree git.ID, other string) (files []string, err error) {
	walked, root, syntax := 0, path.Clean(c.Repo.Prefix), ecosystem.SyntaxOf(other)
	fsys := c.Repo.FS(ctx, tree)
	if _, err := fs.Stat(fsys, root); err != nil {
		return nil, context.Cause(ctx) // the work makes the workdir
	}
	err = fs.WalkDir(fsys, root, func(name string, d fs.DirEntry, err error) error {
		switch walked++; {
		case err != nil:
			return err
		case walked > maxWalked:
			return fs.SkipAll
		case d.IsDir() && name != root && foreignFolders.Match(d.Name()):
			return fs.SkipDir
		case d.Type().IsRegular() && (path.Ext(name) == path.Ext(other) || syntax != nil && ecosystem.SyntaxOf(name) == syntax):
			files = append(files, name)
		}
		return nil
	})
	if err != nil {
		return nil, fmt.Errorf("list the files of tree %s: %w", tree.Short(), err)
	}
	return slices.Clip(files), nil
}
