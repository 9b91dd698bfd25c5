package gate

import (
	"cmp"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"
	"sync"

	"ralph/internal/ecosystem"
	"ralph/internal/plan"
)

// Warnings returns what the owner should know of the gates that were detected in dir.
func (d Detection) Warnings(fsys fs.FS, dir string) ([]string, error) {
	languages, err := Uncovered(fsys, dir, d.Gates, nil)
	switch {
	case len(d.Gates) == 0:
	case len(languages) > 0:
		return append(d.Notes, fmt.Sprintf("No gate runs %s, the project's main language: name one with --gate, or in ralph.toml.", languages[0])), err
	case !slices.ContainsFunc(d.Gates, runsTests):
		return append(d.Notes, "No gate runs tests: name the project's tests with --gate, or in ralph.toml."), err
	}
	return d.Notes, err
}

// Uncovered returns the languages of paths that no gate checks. With no paths it considers the main language of the
// project in dir. A gate that runs unknown programs, and is not a fast one, counts for every language.
func Uncovered(fsys fs.FS, dir string, gates []plan.Gate, paths []string) ([]string, error) {
	files := &checkedFS{FS: fsys}
	d := ecosystem.Dir{FS: files, Path: path.Clean(dir)}
	var languages []string
	if len(paths) == 0 {
		languages = append(languages, mainLanguage(d))
	}
	for _, name := range paths {
		languages = append(languages, languageOf(name))
	}
	slices.Sort(languages)
	languages = slices.DeleteFunc(slices.Compact(languages), func(language string) bool { return language == "" })
	for _, g := range gates {
		if len(languages) > 0 {
			x := expandCommand(d, g.Command)
			languages = slices.DeleteFunc(languages, func(language string) bool { return x.covers(language) || !g.Fast && x.opaque() })
		}
	}
	if files.err != nil {
		return nil, fmt.Errorf("read what the gates run: %w", files.err)
	}
	return languages, nil
}

// owners maps each known program to its ecosystem.
var owners = sync.OnceValue(func() map[string]*ecosystem.Ecosystem {
	owners := map[string]*ecosystem.Ecosystem{}
	for _, e := range ecosystem.All {
		for _, command := range slices.Concat(e.Programs, slices.Collect(maps.Keys(e.Tools)), slices.Collect(maps.Keys(e.Wrappers))) {
			owners[strings.Fields(command)[0]] = e
		}
	}
	return owners
})

func (p program) languages() map[string]ecosystem.Names {
	return cmp.Or(owners()[path.Base(p.file)], &ecosystem.Ecosystem{}).Languages
}

func (x *expansion) covers(language string) bool {
	return slices.ContainsFunc(slices.Concat(x.started, x.programs), func(p program) bool { return p.languages()[language] != nil })
}

// opaque reports whether x starts a program of the project's own, or no program of a known language.
func (x *expansion) opaque() bool {
	return !slices.ContainsFunc(slices.Concat(x.started, x.programs), func(p program) bool { return p.languages() != nil }) ||
		slices.ContainsFunc(x.programs, func(p program) bool {
			return strings.Contains(p.file, "/") && p.languages() == nil && languageOf(p.file) == ""
		})
}

var languageByExtension = sync.OnceValue(func() map[string]string {
	byExtension := map[string]string{}
	for _, e := range ecosystem.All {
		for language, extensions := range e.Languages {
			for _, extension := range extensions {
				byExtension[extension] = language
			}
		}
	}
	return byExtension
})

func languageOf(file string) string { return languageByExtension()[path.Ext(file)] }

// notSources are folders whose files say nothing of a project's language.
var notSources = append(ecosystem.Names{"build", "dist", "target", "deps", "public", "static", "assets", "script", "scripts"}, notProjects...)

// mainLanguage returns the most common language among the files nearest to d, or "". A language counts double if d has
// its project file, because a subproject in another language is often as large.
func mainLanguage(d ecosystem.Dir) string {
	return ecosystem.Remember(d, "language", func() (main string) {
		counts, most := countLanguages(d), 0
		for _, language := range slices.Sorted(maps.Keys(counts)) {
			weight := 2*counts[language] + 1 // the 1 wins a tie with a doubled language
			if slices.ContainsFunc(ecosystem.All, func(e *ecosystem.Ecosystem) bool { return e.Languages[language] != nil && d.Has(e.Markers...) }) {
				weight = 4 * counts[language]
			}
			if weight > most {
				main, most = language, weight
			}
		}
		return main
	})
}

func countLanguages(d ecosystem.Dir) map[string]int {
	const folderLimit = 300
	counts := map[string]int{}
	for i, folders := 0, []string{d.Path}; i < min(len(folders), folderLimit); i++ {
		entries, _ := fs.ReadDir(d.FS, folders[i]) // the FS notes its errors
		for _, entry := range entries {
			if entry.IsDir() && !notSources.Match(entry.Name()) {
				folders = append(folders, path.Join(folders[i], entry.Name()))
			} else if language := languageOf(entry.Name()); language != "" && !entry.IsDir() {
				counts[language]++
			}
		}
	}
	return counts
}
