package gate

import (
	"io/fs"
	"path"
	"slices"
	"strings"

	"ralph/internal/text"
)

const sourceTypes = ".c .cc .cpp .cxx .m .s .S .h .hpp .f90 .java .go .rs .ml .zig"

// carry returns old, a script or makefile, with the changes of now that do no
// more than list new sources and libraries: without those, an old recipe could
// not build the new code.
func (o *overlay) carry(dir, old, now string) string {
	if old == now {
		return old
	}
	lines := logicalLines(old)
	at := map[string][]int{}
	for i, line := range lines {
		key := o.skeleton(dir, line)
		at[key] = append(at[key], i)
	}
	last, newRule := 0, false
	for _, line := range logicalLines(now) {
		key := o.skeleton(dir, line)
		target, _, isRule := strings.Cut(line, ":")
		newRule = newRule && line[0] == '\t' || isRule && line[0] != '\t' && o.listed(dir, target) && !strings.HasPrefix(target, "-")
		switch places := at[key]; {
		case len(lines) == 0:
		case newRule && len(places) == 0 || newRule && line[0] == '\t':
			lines = append(lines, "\n"+line)
		case len(places) > 0:
			last, at[key] = places[0], places[1:]
			if joined(line) != joined(lines[last]) && (isAssignment(line) || compiles(lines[last])) {
				lines[last] = strings.TrimSuffix(line, "\n") + "\n"
			}
		case isAssignment(line) && (strings.HasSuffix(key, "+=") || strings.HasPrefix(key, "LDLIBS") && strings.HasSuffix(key, "=")):
			lines[last] += strings.TrimSuffix(line, "\n") + "\n"
		}
	}
	return strings.Join(lines, "")
}

func isAssignment(line string) bool { return makeAssignment().MatchString(joined(line)) }

// compiles reports whether a line names a source or an output.
func compiles(line string) bool {
	return slices.ContainsFunc(strings.Fields(line), func(word string) bool {
		return word == "-o" || among(path.Ext(word), sourceTypes+" .o")
	})
}

// skeleton returns a line without the words that carry lets through.
func (o *overlay) skeleton(dir, line string) string {
	words := slices.DeleteFunc(strings.Fields(joined(line)), func(word string) bool { return o.listed(dir, word) })
	if line[0] == '\t' {
		return "\t" + strings.Join(words, " ")
	}
	return strings.Join(words, " ")
}

var linkerFlag = text.Pattern(`^(-l[\w+]+|-pthread)$`)

// listed reports whether word names a library, a source that is new, or one
// that is gone and was no test; an object stands for its source.
func (o *overlay) listed(dir, word string) bool {
	ext := path.Ext(word)
	if !among(ext, sourceTypes+" .o") {
		return strings.HasPrefix(word, "-") && linkerFlag().MatchString(word)
	}
	found := func(fsys fs.FS) bool {
		for _, folder := range []string{path.Dir(word), ".", "src"} {
			for candidate := range strings.FieldsSeq(sourceTypes) {
				stem := path.Join(dir, folder, strings.TrimSuffix(path.Base(word), ext))
				if (candidate == ext || ext == ".o") && exists(fsys, stem+candidate) {
					return true
				}
			}
		}
		return false
	}
	was, is := found(o.before), found(o.after)
	return is && !was || was && !is && !strings.Contains(strings.ToLower(word), "test")
}
