package sandbox

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"slices"
)

// A Home gives a command stand-ins: private folders that replace the home folder and other "open" folders. A stand-in
// shows each entry of the real folder, with the access that the rules give. New files stay in the stand-in, where none
// of the user's shells reads them.
//
// With Mounts, a stand-in is mounted over the real folder. With other means it holds symbolic links, and HOME points to
// it.
type Home struct {
	Dir     string   // holds the stand-ins; one command at a time may use it
	Path    string   // the real home folder, or ""
	Account string   // the home folder in the system's user database, which Java uses
	Open    []string // the folders with stand-ins; those between Path and an open one are open too

	// Clear keeps new files that match a pattern in Lasting, unless they match one in Fleeting.
	Lasting, Fleeting []string
}

// Close takes away the stand-ins of dir and of the folders below it.
func (h *Home) Close(dir string) {
	h.Open = slices.DeleteFunc(h.Open, func(open string) bool { return Within(dir, open) })
}

// roots returns the open folders that exist and lie in no other.
func (h Home) roots() (roots []string) {
	for _, dir := range h.Open {
		if !slices.Contains(h.Open, filepath.Dir(dir)) && isDir(dir) {
			roots = append(roots, dir)
		}
	}
	slices.Sort(roots)
	return roots
}

// standIn returns the place in Dir of a path below one of the roots, or "".
func (h Home) standIn(roots []string, path string) string {
	for _, root := range slices.Backward(roots) {
		if !Within(root, path) {
			continue
		}
		if root == h.Path {
			return "home" + path[len(root):]
		}
		sum := sha256.Sum256([]byte(root))
		return fmt.Sprintf("home-%x%s", sum[:4], path[len(root):])
	}
	return ""
}

func isDir(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}
