package lane

import (
	"context"
	"io"
	"os"
	"path/filepath"

	"ralph/internal/git"
)

// scripts are the files of a tree that start with #! and are not stored as executable.
type scripts struct {
	tree  git.ID
	paths map[string]bool
}

// enableScripts makes scripts executable if git keeps no modes here. In such a
// checkout, as on a Windows drive, they run whatever mode they are stored with.
func (c *checkout) enableScripts(ctx context.Context) error {
	if keeps, err := c.repo.KeepsModes(ctx); keeps || err != nil {
		return err
	}
	changes, err := c.repo.Diff(ctx, c.scripts.tree, c.tree)
	if err != nil {
		return err
	}
	if c.scripts.tree = c.tree; c.scripts.paths == nil {
		c.scripts.paths = map[string]bool{}
	}
	for _, change := range changes {
		delete(c.scripts.paths, change.Path)
		if change.New.Mode == git.Regular && isScript(filepath.Join(c.dir(), change.Path)) {
			c.scripts.paths[change.Path] = true
		}
	}
	for p := range c.scripts.paths {
		full := filepath.Join(c.dir(), p)
		if info, err := os.Lstat(full); err == nil && info.Mode().IsRegular() && info.Mode()&0o100 == 0 {
			if err := os.Chmod(full, info.Mode()|0o111); err != nil {
				return err
			}
		}
	}
	return nil
}

func isScript(file string) bool {
	f, err := os.Open(file)
	if err != nil {
		return false
	}
	defer f.Close()
	start, _ := io.ReadAll(io.LimitReader(f, 2))
	return string(start) == "#!"
}
