package git

import (
	"bytes"
	"cmp"
	"context"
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
