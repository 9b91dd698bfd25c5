package sandbox

import (
	"bytes"
	"encoding/json"
	"os"
	"syscall"
)

// A login is a file of tokens, and a command's copy of it. A token that is renewed
// in one of them is void in the other, so each follows the other. No rule could
// share the file itself: some programs replace it, and some write it in place.
type login struct {
	original  string
	dir, name string // of the copy
	agreed    []byte // what both last held
}

// sync passes a change on; of two, the user's. What is not JSON is taken to be half
// written. A failure costs no more than a new login.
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
	case !bytes.Equal(theirs, l.agreed):
		next := l.name + ".next"
		if json.Valid(theirs) && root.RemoveAll(next) == nil && root.WriteFile(next, theirs, 0o600) == nil && root.Rename(next, l.name) == nil {
			l.agreed = theirs
		}
	case !bytes.Equal(ours, l.agreed) && json.Valid(ours):
		if os.WriteFile(l.original, ours, 0o600) == nil {
			l.agreed = ours
		}
	}
	if last {
		_ = root.Remove(l.name)
	}
}
