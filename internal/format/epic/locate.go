package epic

import (
	"io/fs"
	"path"
	"slices"
	"strings"

	"ralph/internal/format/markdown"
)

// Where epics are kept, and what their files are called.
var (
	folders   = []string{"docs/work", "docs/work/*", "docs/work/*/*", "work/*", "work/*/*", "specs/*"}
	fileNames = []string{"tasks.md", "backlog.md"}
)

// Locate returns the epics that go by a slug or an id, in any letter case, or
// all of them for "". A slug is the folder's name, with or without its number.
func Locate(fsys fs.FS, slugOrID string) (paths []string) {
	for _, folder := range folders {
		files, _ := fs.Glob(fsys, folder+"/*.[mM][dD]") // the pattern is valid
		for _, file := range files {
			if slices.Contains(fileNames, strings.ToLower(path.Base(file))) && goesBy(fsys, file, slugOrID) {
				paths = append(paths, file)
			}
		}
	}
	return paths
}

func goesBy(fsys fs.FS, file, wanted string) bool {
	is := func(name string) bool { return wanted != "" && strings.EqualFold(name, wanted) }
	if slug := path.Base(path.Dir(file)); is(slug) || is(strings.TrimLeft(slug, "0123456789-_")) {
		return true
	}
	data, err := fs.ReadFile(fsys, file)
	if err != nil {
		return false
	}
	d, err := markdown.Parse(data)
	return err == nil && recognize(d) &&
		(wanted == "" || is(d.Front.Value("epic")) || is(d.Front.Value("work_package")) || is(epicID(d, file, findTasks(d))))
}
