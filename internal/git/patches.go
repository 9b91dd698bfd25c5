package git

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"strings"
)

// cutNote ends a patch that was longer than its limit.
const cutNote = "[the rest of the diff is left out]\n"

// patchArgs asks for a diff that reads the same whatever the user's settings.
func patchArgs(more ...string) []string {
	return append([]string{
		"-c", "core.quotePath=false", "diff-tree", "-r", "--patch", "--find-renames",
		"--no-color", "--no-ext-diff", "--no-textconv",
	}, more...)
}

// Patch describes the change between two trees for a reader: a stat, then the
// unified diff. A patch longer than limit bytes is cut, and says so.
func (r *Repo) Patch(ctx context.Context, from, to ID, limit int) (string, error) {
	out := head{room: max(limit, 0) + 1}
	args := patchArgs("--stat=120", string(cmp.Or(from, r.emptyTree())), string(cmp.Or(to, r.emptyTree())), "--")
	_, err := r.run(ctx, call{stdout: &out, args: args})
	if err != nil || len(out.data) <= limit || limit < len(cutNote) {
		return string(out.data[:min(len(out.data), max(limit, 0))]), err
	}
	lines := out.data[:limit-len(cutNote)]
	return string(lines[:bytes.LastIndexByte(lines, '\n')+1]) + cutNote, nil
}

// head keeps the first bytes written to it and drops the rest.
type head struct {
	data []byte
	room int
}

func (h *head) Write(p []byte) (int, error) {
	h.data = append(h.data, p[:min(len(p), h.room-len(h.data))]...)
	return len(p), nil
}

// A Span is the change from one tree to another. "" is the empty tree.
type Span struct{ From, To ID }

// Patches returns the unified diff of each span, from one process, less some files. A diff longer
// than limit bytes ends at a line before that, with a note. One whose trees are
// gone is empty. With an error, it returns the diffs that were complete.
func (r *Repo) Patches(ctx context.Context, spans []Span, limit int, without ...string) ([]string, error) {
	if len(spans) == 0 {
		return nil, nil
	}
	var input strings.Builder
	for _, s := range spans {
		fmt.Fprintf(&input, "%s %s\n%s", cmp.Or(s.From, r.emptyTree()), cmp.Or(s.To, r.emptyTree()), patchEnd)
	}
	out := patchSplitter{limit: limit}
	args := patchArgs("--stdin", "--")
	for _, path := range without {
		args = append(args, ":(exclude,literal)"+path)
	}
	_, err := r.run(ctx, call{stdin: input.String(), stdout: &out, args: args, env: []string{"GIT_LITERAL_PATHSPECS=0"}})
	return append(out.patches, make([]string, len(spans))...)[:len(spans)], err
}

// patchEnd names no object, so git echoes it, and no line of a diff starts as it does.
const patchEnd = "#\n"

// A patchSplitter cuts git's output into patches, and holds no more of one than its limit.
type patchSplitter struct {
	limit   int
	patches []string
	patch   []byte
	header  bool // the line that repeats the two trees is behind us
	midLine bool
	ending  bool // the line is patchEnd
}

func (s *patchSplitter) Write(p []byte) (int, error) {
	for piece := range bytes.Lines(p) {
		if !s.midLine {
			s.ending = piece[0] == patchEnd[0]
		}
		s.midLine = piece[len(piece)-1] != '\n'
		switch {
		case s.ending && !s.midLine:
			s.finish()
		case s.ending:
		case s.header:
			s.patch = append(s.patch, piece[:min(len(piece), max(s.limit+1-len(s.patch), 0))]...)
		default:
			s.header = !s.midLine
		}
	}
	return len(p), nil
}

func (s *patchSplitter) finish() {
	patch := string(s.patch)
	if len(patch) > s.limit {
		patch = patch[:strings.LastIndexByte(patch[:s.limit], '\n')+1] + cutNote
	}
	s.patches, s.patch, s.header = append(s.patches, patch), s.patch[:0], false
}
