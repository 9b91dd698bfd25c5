package sandbox

import (
	"bytes"
	"encoding/json"
	"os"
	"syscall"
)

// A login is a file of tokens and a command's copy of it. Renewing a token in one makes the other invalid, so the two
// are kept in sync. The file itself cannot be shared, because some programs replace it by a rename.
type login struct {
	original  string
	dir, name string // of the copy
	synced    []byte // the content at the last sync
}

// sync copies a change from one file to the other. If both changed, the user's file wins. Invalid JSON is skipped as
// half written. Errors are ignored: at worst the user logs in again. With last set, sync removes the copy.
func (l *login) sync(last bool) {
	root, err := os.OpenRoot(l.dir)
	if err != nil {
		return
	}
	defer root.Close()
	theirs, err := readSmall(l.original)
	ours, _ := readRegular(root.OpenFile(l.name, os.O_RDONLY|syscall.O_NONBLOCK, 0))
	switch {
	case err != nil: // the user has logged out
	case !bytes.Equal(theirs, l.synced):
		next := l.name + ".next"
		if json.Valid(theirs) && root.RemoveAll(next) == nil && root.WriteFile(next, theirs, 0o600) == nil && root.Rename(next, l.name) == nil {
			l.synced = theirs
		}
	case !bytes.Equal(ours, l.synced) && json.Valid(ours):
		if os.WriteFile(l.original, ours, 0o600) == nil {
			l.synced = ours
		}
	}
	if last {
		_ = root.Remove(l.name)
	}
}
