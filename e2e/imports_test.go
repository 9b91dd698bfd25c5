package e2e

import (
	"go/parser"
	gotoken "go/token"
	"io/fs"
	"os"
	"regexp"
	"strings"
	"testing"
)

// The table of packages in the architecture page is the order that imports keep.
func TestImportsPointDownTheArchitecture(t *testing.T) {
	t.Parallel()
	page, err := os.ReadFile("../docs/architecture.md")
	must(t, err)
	_, section, _ := strings.Cut(string(page), "\n## Packages\n")
	section, _, _ = strings.Cut(section, "\n## ")
	rank := map[string]int{}
	for _, cell := range regexp.MustCompile(`(?m)^\|[^|]+\|`).FindAllString(section, -1) {
		for _, name := range regexp.MustCompile("`(\\w+)`").FindAllStringSubmatch(cell, -1) {
			rank[name[1]] = len(rank) + 1
		}
	}
	must(t, fs.WalkDir(os.DirFS("../internal"), ".", func(name string, _ fs.DirEntry, err error) error {
		// A test, or a package for tests, may drive its subject with one from higher up.
		if err != nil || !strings.HasSuffix(name, ".go") || strings.HasSuffix(name, "_test.go") || strings.Contains(name, "test/") {
			return err
		}
		file, err := parser.ParseFile(gotoken.NewFileSet(), "../internal/"+name, nil, parser.ImportsOnly)
		must(t, err)
		from, _, _ := strings.Cut(name, "/")
		if rank[from] == 0 {
			t.Errorf("the page does not list %s", from)
		}
		for _, spec := range file.Imports {
			path, ours := strings.CutPrefix(strings.Trim(spec.Path.Value, `"`), "ralph/internal/")
			if to, _, _ := strings.Cut(path, "/"); ours && rank[to] < rank[from] {
				t.Errorf("%s imports %s, which is listed above it", name, to)
			}
		}
		return nil
	}))
}
