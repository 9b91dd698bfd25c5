package rules

import (
	"bytes"

	"ralph/internal/git"
)

// Substantive reports whether the diff is more than blank lines, line endings and
// the amount of white space within or after a line. Indentation counts, and so
// does a file that is added, removed or given another mode.
func Substantive(d Diff) (bool, error) {
	for _, c := range d.Changes {
		if c.Old.Mode != c.New.Mode || c.New.Mode == git.Symlink {
			return true, nil
		}
		var texts [2][]byte
		for _, s := range []side{before, after} {
			content, ok, err := d.read(c, s)
			if !ok || isBinary(content) {
				return err == nil, err
			}
			texts[s] = squeeze(content)
		}
		if !bytes.Equal(texts[before], texts[after]) {
			return true, nil
		}
	}
	return false, nil
}

func squeeze(text []byte) []byte {
	out := make([]byte, 0, len(text))
	for line := range bytes.Lines(text) {
		if len(bytes.TrimSpace(line)) == 0 {
			continue
		}
		out = append(out, line[:indentation(line)]...)
		for word := range bytes.FieldsSeq(line) {
			out = append(append(out, word...), ' ')
		}
		out = append(out, '\n')
	}
	return out
}

func indentation(line []byte) int { return len(line) - len(bytes.TrimLeft(line, " \t")) }

func isBinary(content []byte) bool { return bytes.IndexByte(content, 0) >= 0 }
