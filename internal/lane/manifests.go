package lane

import "os"

// Manifests names the files in dir whose dependencies a lane gets without being
// told, and reports whether those put programs on the lane's PATH.
func Manifests(dir string) (names []string, addsPrograms bool) {
	entries, _ := os.ReadDir(dir) // a folder that cannot be read holds no project
	for _, entry := range entries {
		if e := ecosystemOf(entry.Name()); e != nil && named(e.roots, entry.Name()) {
			names, addsPrograms = append(names, entry.Name()), addsPrograms || e == &python
		}
	}
	return names, addsPrograms
}
