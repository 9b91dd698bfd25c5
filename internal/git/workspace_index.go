package git

import (
	"bytes"
	"context"
	"encoding/binary"
	"encoding/hex"
	"os"
)

// An IndexCopy is a workspace's index file as it was at one moment, and the tree that it held.
type IndexCopy struct {
	tree ID
	data []byte
}

// CopyIndex reads the index, which the caller knows to hold tree; "" if it does not know.
func (w *Workspace) CopyIndex(tree ID) IndexCopy {
	if tree == "" {
		return IndexCopy{}
	}
	data, _ := os.ReadFile(w.Index) // without it, Tree asks git
	return IndexCopy{tree, data}
}

// Tree stores the index as a tree. If only a few entries differ from before, it edits the tree
// of that time, which saves a process that would read and write the whole index.
func (w *Workspace) Tree(ctx context.Context, before IndexCopy) (ID, error) {
	if before.data != nil {
		now, _ := os.ReadFile(w.Index) // git will say what is wrong with it
		if changes, ok := fewIndexChanges(before.data, now, len(before.tree)/2); ok {
			return w.repo.Edit(ctx, before.tree, changes...)
		}
	}
	out, err := w.run(ctx, nil, "write-tree")
	if err != nil {
		return "", err
	}
	id := ID(bytes.TrimSpace(out))
	w.repo.packer.Load().note(id, "tree", 0)
	return id, nil
}

// fewIndexChanges returns the edits that lead from one index file to another, removals first.
// ok is false if there are more than a few, or if indexReader cannot read either file.
func fewIndexChanges(before, after []byte, hashSize int) (changes []Change, ok bool) {
	var written []Change
	was, now := newIndexReader(before, hashSize), newIndexReader(after, hashSize)
	for (was.path != nil || now.path != nil) && len(changes)+len(written) <= fewPaths {
		switch order := bytes.Compare(was.path, now.path); {
		case now.path == nil || was.path != nil && order < 0:
			changes = append(changes, Change{Path: string(was.path)})
			was.next()
		case was.path == nil || order > 0:
			written = append(written, now.change())
			now.next()
		default:
			if was.mode != now.mode || !bytes.Equal(was.hash, now.hash) {
				written = append(written, now.change())
			}
			was.next()
			now.next()
		}
	}
	changes = append(changes, written...)
	return changes, !was.failed && !now.failed && len(changes) <= fewPaths
}

// An indexReader steps through an index file of version 2, git's default, in which
// no entry is in conflict. See gitformat-index(5).
type indexReader struct {
	rest           []byte
	left, hashSize int
	failed         bool // the file is of another kind

	path, hash []byte // of the current entry; nil after the last
	mode       Mode
}

// newIndexReader returns a reader that is at the first entry.
func newIndexReader(data []byte, hashSize int) *indexReader {
	const signature, headerSize = "DIRC\x00\x00\x00\x02", 12
	if len(data) < headerSize || !bytes.HasPrefix(data, []byte(signature)) {
		return &indexReader{failed: true}
	}
	r := &indexReader{rest: data[headerSize:], left: int(binary.BigEndian.Uint32(data[len(signature):])), hashSize: hashSize}
	r.next()
	return r
}

// next moves to the next entry: 40 bytes of stat data with the mode among them,
// the hash, two bytes of flags, the path, and NULs up to a multiple of eight.
func (r *indexReader) next() {
	const modeAt, hashAt, stageAndExtended = 24, 40, 0x70
	if r.path, r.hash = nil, nil; r.left == 0 {
		return
	}
	flagsAt := hashAt + r.hashSize
	pathAt := flagsAt + 2
	length := bytes.IndexByte(r.rest[min(pathAt, len(r.rest)):], 0)
	size := (pathAt + length + 8) &^ 7
	if length <= 0 || size > len(r.rest) || r.rest[flagsAt]&stageAndExtended != 0 {
		r.failed, r.left = true, 0
		return
	}
	r.path, r.hash, r.mode = r.rest[pathAt:pathAt+length], r.rest[hashAt:flagsAt], Mode(binary.BigEndian.Uint32(r.rest[modeAt:]))
	r.rest, r.left = r.rest[size:], r.left-1
}

func (r *indexReader) change() Change {
	return Change{Path: string(r.path), New: Entry{r.mode, ID(hex.EncodeToString(r.hash))}}
}
