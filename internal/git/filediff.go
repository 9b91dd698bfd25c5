package git

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"strings"
)

// A Span is the change from one tree to another. "" is the empty tree.
type Span struct{ From, To ID }

// A FileDiff is one file's part of a unified diff.
type FileDiff struct {
	Path           string // the new one, if the file was renamed
	Added, Removed int    // lines, whether or not Patch has them
	Patch          string // whole lines, without the header that names the file
	Cut            bool   // Patch lacks its end
}

// spanBytes bounds the patches that are held of one span.
const spanBytes = 32 << 20

// EachDiff calls each with the index and the files of each span in turn, from one process,
// less some files. No patch is longer than limit bytes. A span whose trees are gone has no files.
func (r *Repo) EachDiff(ctx context.Context, spans []Span, limit int, without []string, each func(int, []FileDiff)) error {
	if len(spans) == 0 {
		return nil
	}
	var input strings.Builder
	for _, s := range spans {
		fmt.Fprintf(&input, "%s %s\n%s", cmp.Or(s.From, r.emptyTree()), cmp.Or(s.To, r.emptyTree()), spanEnd)
	}
	args := patchArgs("--stdin", "--")
	for _, path := range without {
		args = append(args, ":(exclude,literal)"+path)
	}
	out := diffSplitter{limit: limit, each: each}
	_, err := r.run(ctx, call{stdin: input.String(), stdout: &out, args: args, env: []string{"GIT_LITERAL_PATHSPECS=0"}})
	return err
}

// spanEnd names no object, so git echoes it, and no line of a diff starts as it does.
const spanEnd = "#\n"

// A diffSplitter cuts git's output into spans and files.
type diffSplitter struct {
	limit int
	each  func(int, []FileDiff)

	span   int
	files  []FileDiff
	held   int    // bytes of the span's patches
	patch  []byte // of the last file
	inHunk bool
	line   []byte
}

func (s *diffSplitter) Write(p []byte) (int, error) {
	const headerBytes = 16 << 10 // enough for two paths
	for piece := range bytes.Lines(p) {
		s.line = append(s.line, piece[:min(len(piece), s.limit+headerBytes-len(s.line))]...)
		if piece[len(piece)-1] == '\n' {
			s.take(string(s.line))
			s.line = s.line[:0]
		}
	}
	return len(p), nil
}

func (s *diffSplitter) take(line string) {
	switch paths, begins := strings.CutPrefix(line, "diff --git "); {
	case line == spanEnd:
		s.endFile()
		s.each(s.span, s.files)
		s.span, s.files, s.held = s.span+1, nil, 0
	case begins:
		s.endFile()
		// Unless the file was renamed, which a later line says, the header has its path twice.
		path := strings.Trim(paths[:(len(paths)-1)/2], `"`)
		s.files = append(s.files, FileDiff{Path: strings.TrimPrefix(path, "a/")})
	case len(s.files) > 0:
		s.add(&s.files[len(s.files)-1], line)
	}
}

func (s *diffSplitter) add(f *FileDiff, line string) {
	s.inHunk = s.inHunk || strings.HasPrefix(line, "@@")
	switch word, rest, _ := strings.Cut(line, " "); {
	case s.inHunk && line[0] == '+':
		f.Added++
	case s.inHunk && line[0] == '-':
		f.Removed++
	case s.inHunk:
	case word == "index", word == "---", word == "+++":
		return
	case word == "rename" && strings.HasPrefix(rest, "to "):
		f.Path = strings.Trim(rest[len("to "):], "\"\n")
	}
	if f.Cut = f.Cut || len(s.patch)+len(line) > s.limit || s.held > spanBytes; !f.Cut {
		s.patch = append(s.patch, line...)
	}
}

func (s *diffSplitter) endFile() {
	if len(s.files) > 0 {
		s.files[len(s.files)-1].Patch = string(s.patch)
	}
	s.held, s.patch, s.inHunk = s.held+len(s.patch), s.patch[:0], false
}
