package checkout

import (
	"context"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"

	"ralph/internal/git"
)

// IsEmpty reports whether a run in dir would start a project from nothing.
func IsEmpty(dir string) bool { return holdsNoProject(os.DirFS(dir)) }

// Unbuilt reports whether the checkout holds no project yet, and tree nothing but
// hidden files of ralph's. A run that starts there detects its gates as the project appears.
func (c *Checkout) Unbuilt(ctx context.Context, tree git.ID) (bool, error) {
	entries, err := fs.ReadDir(c.Repo.FS(ctx, tree), ".")
	return err == nil && (len(entries) == 0 || len(entries) == 1 && entries[0].Name() == ".ralph") && IsEmpty(c.Repo.Root), err
}

// Bare reports whether the workdir holds no more in tree than a README, a licence and the like.
func (c *Checkout) Bare(ctx context.Context, tree git.ID) bool {
	workdir, err := fs.Sub(c.Repo.FS(ctx, tree), c.InRoot("."))
	return err == nil && holdsNoProject(workdir)
}

// holdsNoProject reports whether a folder has nothing but plans, notes, licences and hidden files.
func holdsNoProject(dir fs.FS) bool {
	err := fs.WalkDir(dir, ".", func(name string, d fs.DirEntry, err error) error {
		hidden := name != "." && strings.HasPrefix(path.Base(name), ".")
		switch {
		case err != nil:
			return err
		case hidden && d.IsDir():
			return fs.SkipDir
		case hidden, d.IsDir(), slices.Contains([]string{".md", ".txt", ".rst"}, path.Ext(name)), isPaperwork(d.Name()),
			slices.Contains([]string{"ralph.toml", "prd.json", "feature_list.json"}, d.Name()):
			return nil
		}
		return fs.ErrExist
	})
	return err == nil
}

// isPaperwork recognises the likes of README and LICENSE-MIT.
func isPaperwork(name string) bool {
	stem, _, _ := strings.Cut(strings.ToUpper(name), "-")
	return slices.Contains([]string{"README", "LICENSE", "LICENCE", "UNLICENSE", "COPYING", "NOTICE", "AUTHORS", "CODEOWNERS"}, stem)
}
