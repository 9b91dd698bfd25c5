package engine

import (
	"io/fs"
	"os"

	"ralph/internal/git"
)

// Unbuilt reports whether the checkout holds no project yet, and tree nothing but
// a bundle. A run that starts there detects its gates as the project appears.
func (c *Checkout) Unbuilt(tree git.ID) (bool, error) {
	empty, err := c.TreeOf("")
	return err == nil && (tree == empty || onlyBundle(c.Repo.FS(tree))) && holdsNoProject(os.DirFS(c.Repo.Root)), err
}

// Bare reports whether the workdir holds no more in tree than a README, a licence and the like.
func (c *Checkout) Bare(tree git.ID) bool {
	workdir, err := fs.Sub(c.Repo.FS(tree), c.InRoot("."))
	return err == nil && holdsNoProject(workdir)
}
