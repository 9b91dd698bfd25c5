package engine

import (
	"os"

	"ralph/internal/git"
)

// Unbuilt reports whether the checkout holds no project yet, and tree nothing but
// a bundle. A run that starts there detects its gates as the project appears.
func (c *Checkout) Unbuilt(tree git.ID) (bool, error) {
	empty, err := c.TreeOf("")
	return err == nil && (tree == empty || onlyBundle(c.Repo.FS(tree))) && holdsNoProject(os.DirFS(c.Repo.Root)), err
}
