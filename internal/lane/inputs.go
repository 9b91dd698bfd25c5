package lane

import (
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"time"

	"ralph/internal/git"
)

// inputs are the parts of a tree that a setup read. Access times show them.
// What setup generated stays valid until one of them changes.
type inputs struct {
	Files   []string `json:"files,omitempty"`   // sorted
	Folders []string `json:"folders,omitempty"` // sorted; those that it listed
	Unknown bool     `json:"unknown,omitempty"` // the file system keeps no access times, and setup generated files: any change counts
	Watched bool     `json:"watched,omitempty"` // it keeps them, so Files is complete
}

// watchReads backdates every access time under root, so that a read shows even
// under relatime, and returns a function that tells what was read since.
func watchReads(root, scratch string) func() inputs {
	past := time.Unix(1, 0)
	var watched []string
	walk(root, func(rel string, info fs.FileInfo) bool {
		if info.Name() == ".git" {
			return false
		}
		if info.IsDir() || info.Mode().IsRegular() {
			watched = append(watched, rel)
		}
		return true
	})
	slices.Sort(watched)
	// A path that cannot be backdated counts as read.
	backdate := func(path string) { _ = os.Chtimes(path, past, time.Time{}) }
	for _, rel := range watched {
		backdate(filepath.Join(root, rel))
	}
	probe := filepath.Join(scratch, "probe")
	_ = os.WriteFile(probe, []byte{0}, 0o600)
	backdate(probe)
	_, _ = os.ReadFile(probe)
	info, err := os.Stat(probe)
	unknown := err != nil || accessed(info).Equal(past)

	return func() inputs {
		in := inputs{Unknown: unknown, Watched: !unknown}
		for _, rel := range watched {
			switch info, err := os.Lstat(filepath.Join(root, rel)); {
			case err != nil || accessed(info).Equal(past):
			case info.IsDir():
				in.Folders = append(in.Folders, rel)
			default:
				in.Files = append(in.Files, rel)
			}
		}
		return in
	}
}

// touchedBy reports whether c changes what was read.
func (in inputs) touchedBy(c git.Change, wasFolder func(string) bool) bool {
	if _, read := slices.BinarySearch(in.Files, c.Path); read || in.Unknown {
		return true
	}
	if c.New.Mode == git.Submodule {
		i, _ := slices.BinarySearch(in.Files, c.Path+"/")
		return i < len(in.Files) && keepSet{c.Path: true}.holds(in.Files[i])
	}
	if len(in.Folders) == 0 || c.Old.ID != "" && c.New.ID != "" {
		return false
	}
	// A file that came or went shows in the listing of the nearest folder that was there.
	dir := path.Dir(c.Path)
	for dir != "." && !wasFolder(dir) {
		dir = path.Dir(dir)
	}
	_, listed := slices.BinarySearch(in.Folders, dir)
	return listed
}
