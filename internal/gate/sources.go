package gate

import (
	"io/fs"
	"path"
	"slices"
	"strings"

	"ralph/internal/text"
)

var (
	sourceTypes    = []string{".c", ".cc", ".cpp", ".cxx", ".m", ".s", ".S", ".h", ".hpp", ".f90", ".java", ".go", ".rs", ".ml", ".zig"}
	makeAssignment = text.Pattern(`^(?:(?:export|override)\s+)*[^\s:=#+?!]+\s*(:*=|[+?!]=)`)
)

func isSource(word string) bool {
	return path.Ext(word) == ".o" || slices.Contains(sourceTypes, path.Ext(word))
}

// keepNewSources returns old, a script or makefile, with those changes from now that only list new sources and
// libraries. Without them the old recipe could not build the new code.
func (c comparison) keepNewSources(dir, old, now string) string {
	if old == now {
		return old
	}
	lines := logicalLines(old)
	at := map[string][]int{}
	for i, line := range lines {
		key := c.skeleton(dir, line)
		at[key] = append(at[key], i)
	}
	last, newRule := 0, false
	for _, line := range logicalLines(now) {
		key := c.skeleton(dir, line)
		target, _, isRule := strings.Cut(line, ":")
		newRule = newRule && line[0] == '\t' || isRule && line[0] != '\t' && c.listed(dir, target) && !strings.HasPrefix(target, "-")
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
		return word == "-o" || isSource(word)
	})
}

// skeleton returns a line without the words that keepNewSources allows to change.
func (c comparison) skeleton(dir, line string) string {
	words := slices.DeleteFunc(strings.Fields(joined(line)), func(word string) bool { return c.listed(dir, word) })
	if line[0] == '\t' {
		return "\t" + strings.Join(words, " ")
	}
	return strings.Join(words, " ")
}

var linkerFlag = text.Pattern(`^(-l[\w+]+|-pthread)$`)

// listed reports whether word names a library, a new source file, or a removed source file that was no test. An object
// file stands for its source.
func (c comparison) listed(dir, word string) bool {
	ext := path.Ext(word)
	if !isSource(word) {
		return strings.HasPrefix(word, "-") && linkerFlag().MatchString(word)
	}
	found := func(fsys fs.FS) bool {
		for _, folder := range []string{path.Dir(word), ".", "src"} {
			for _, candidate := range sourceTypes {
				stem := path.Join(dir, folder, strings.TrimSuffix(path.Base(word), ext))
				if (candidate == ext || ext == ".o") && present(fsys, stem+candidate) {
					return true
				}
			}
		}
		return false
	}
	was, is := found(c.before.FS), found(c.after.FS)
	return is && !was || was && !is && !strings.Contains(strings.ToLower(word), "test")
}

// logicalLines splits source at the line ends that no backslash escapes, and keeps every byte.
func logicalLines(source string) []string {
	var lines []string
	start, end := 0, 0
	for line := range strings.Lines(source) {
		if end += len(line); end == len(source) || !strings.HasSuffix(strings.TrimRight(line, "\r\n"), `\`) {
			lines, start = append(lines, source[start:end]), end
		}
	}
	return lines
}

func joined(line string) string {
	return strings.TrimSpace(strings.ReplaceAll(strings.ReplaceAll(line, "\\\r\n", " "), "\\\n", " "))
}
