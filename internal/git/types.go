// Package git is the only place that builds git arguments. It reads objects and
// writes refs through long-lived git processes, writes loose objects itself, and moves
// the user's branch without ever overwriting their work.
//
// A local call whose context is done gets two more seconds, and then fails with the
// context's cause. So work can be saved after a stop. A call to a remote ends at once.
//
// A Repo is safe for concurrent use. No hook runs, and replace refs are not
// followed. Paths are slash-separated and start at the repository's root.
package git

// ID is the full hexadecimal name of an object, SHA-1 or SHA-256.
type ID string

// Short abbreviates the ID for people to read.
func (id ID) Short() string { return string(id[:min(len(id), 7)]) }

// Mode is the kind of a tree entry, with git's own numbering.
type Mode uint32

// The modes that a tree can hold.
const (
	Regular    Mode = 0o100644
	Executable Mode = 0o100755
	Symlink    Mode = 0o120000
	Submodule  Mode = 0o160000
	Dir        Mode = 0o040000
)

// Entry is what a tree holds at a path. The zero Entry means absent.
type Entry struct {
	Mode Mode
	ID   ID
}

// IsZero reports whether the entry is absent.
func (e Entry) IsZero() bool { return e == Entry{} }

// Change is one path that differs between two trees.
type Change struct {
	Path     string
	Old, New Entry
}

// Commit is a commit as git stores it.
type Commit struct {
	ID, Tree                ID
	Parents                 []ID
	Message, CommitterEmail string
}

// BlockedError says why a branch could not be moved. Nothing has changed.
type BlockedError struct{ Reason string }

func (e *BlockedError) Error() string { return e.Reason }
