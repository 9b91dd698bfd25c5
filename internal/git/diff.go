package git

import (
	"bytes"
	"cmp"
	"strings"
)

// Diff lists the files that differ between two trees, sorted by path.
// It reads only the folders that differ. "" is the empty tree.
func (r *Repo) Diff(from, to ID) ([]Change, error) { return r.appendDiff(nil, "", from, to) }

func (r *Repo) appendDiff(changes []Change, dir string, from, to ID) ([]Change, error) {
	if from == to {
		return changes, nil
	}
	before, errFrom := r.readTree(from)
	after, errTo := r.readTree(to)
	err := cmp.Or(errFrom, errTo)
	for err == nil && len(before)+len(after) > 0 {
		var order int
		switch {
		case len(after) == 0:
			order = -1
		case len(before) == 0:
			order = 1
		case before[0] == after[0]:
			before, after = before[1:], after[1:]
			continue
		default:
			order = strings.Compare(before[0].key(), after[0].key())
		}
		var c Change
		if order <= 0 {
			c.Path, c.Old, before = dir+before[0].key(), before[0].entry(), before[1:]
		}
		if order >= 0 {
			c.Path, c.New, after = dir+after[0].key(), after[0].entry(), after[1:]
		}
		if strings.HasSuffix(c.Path, "/") {
			changes, err = r.appendDiff(changes, c.Path, c.Old.ID, c.New.ID)
		} else if c.Old != c.New {
			changes = append(changes, c)
		}
	}
	return changes, err
}

// Patch describes the change between two trees for a reader: a stat, then the
// unified diff. A patch longer than limit bytes is cut, and says so.
func (r *Repo) Patch(from, to ID, limit int) (string, error) {
	const note = "[the rest of the diff is left out]\n"
	out := head{room: max(limit, 0) + 1}
	_, err := r.run(call{stdout: &out, args: []string{
		"-c", "core.quotePath=false", "diff-tree", "-r", "--stat=120", "--patch", "--find-renames",
		"--no-color", "--no-ext-diff", "--no-textconv",
		string(cmp.Or(from, r.emptyTree())), string(cmp.Or(to, r.emptyTree())), "--",
	}})
	if err != nil || len(out.data) <= limit || limit < len(note) {
		return string(out.data[:min(len(out.data), max(limit, 0))]), err
	}
	lines := out.data[:limit-len(note)]
	return string(lines[:bytes.LastIndexByte(lines, '\n')+1]) + note, nil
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
