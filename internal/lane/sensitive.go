package lane

import (
	"bytes"
	"context"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"ralph/internal/ecosystem"
)

// sensitiveNames are files that hold keys or tokens, in lower case.
var sensitiveNames = ecosystem.Names{
	".env*", "*.env", "*.pem", "*.key", "*.p12", "*.pfx", "*.token", "id_rsa", "id_ecdsa", "id_ed25519",
	".netrc", ".npmrc", ".pypirc", "credentials*", "secrets*", ".secrets*", "token", "token.*", "tokens.*",
}

// TouchedSensitive names the files that no snapshot shows, and that were changed
// since Reset all the same: the local files that the lane was given, and new
// ignored ones that by their names hold secrets. Call it after Snapshot.
func (l *Lane) TouchedSensitive(ctx context.Context) (touched []string, err error) {
	local, _ := l.files.cache.localFiles() // an error here has failed Reset
	touched = slices.DeleteFunc(l.editedCopies(), func(p string) bool { return !slices.Contains(local, p) })
	s, err := l.files.survey(ctx)
	keep := l.record.keep()
	for _, p := range s.Untracked {
		if !keep.holds(p) && sensitiveNames.Match(strings.ToLower(path.Base(p))) {
			touched = append(touched, p)
		}
	}
	slices.Sort(touched)
	return touched, err
}

// editedCopies names the files that the lane was given, and that have been changed in it.
func (l *Lane) editedCopies() (edited []string) {
	for p, stamps := range l.record.Copied {
		from, to := filepath.Join(l.files.repo.Root, p), filepath.Join(l.Dir, p)
		if !strings.HasSuffix(stamps, " "+stamp(to)) && !sameContent(from, to) {
			edited = append(edited, p)
		}
	}
	return edited
}

func sameContent(a, b string) bool {
	infoA, errA := os.Stat(a)
	infoB, errB := os.Stat(b)
	if errA != nil || errB != nil || !infoB.Mode().IsRegular() || infoA.Size() != infoB.Size() {
		return false
	}
	x, errA := os.ReadFile(a)
	y, errB := os.ReadFile(b)
	return errA == nil && errB == nil && bytes.Equal(x, y)
}
