package source

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"

	"github.com/google/renameio/v2"

	"ralph/internal/git"
)

// outsideDir is where trees hold the files of a plan that lies outside the repository, from the workdir.
const outsideDir = ".ralph/outside"

// inTree returns the name that a plan file has in trees.
func inTree(name string) string {
	if filepath.IsAbs(name) {
		return path.Join(outsideDir, filepath.Base(name))
	}
	return name
}

// Locate returns where the owner keeps a plan file that has a name in trees.
func (s *Source) Locate(name string) string {
	if s.outside == "" || name == "" {
		return name
	}
	return filepath.Join(s.outside, path.Base(name))
}

// Entry returns what the owner's copy of a plan file holds. It starts no process if the file equals likely.
func (s *Source) Entry(ctx context.Context, f File, likely git.Entry) (git.Entry, error) {
	if s.outside == "" {
		return s.checkout.Entry(ctx, f.Path, likely)
	}
	data, err := os.ReadFile(s.Locate(f.Path))
	if errors.Is(err, fs.ErrNotExist) {
		return git.Entry{}, nil
	} else if err != nil {
		return git.Entry{}, err
	}
	blob, err := s.checkout.Repo.WriteBlob(ctx, data)
	return git.Entry{Mode: git.Regular, ID: blob}, err
}

// Restore gives the owner's copy of a plan file the content that it has in the tree want,
// if it is missing there or still as in the tree stale. Anything else is the owner's edit.
func (s *Source) Restore(ctx context.Context, f File, stale, want git.ID) error {
	repo := s.checkout.Repo
	next, err := repo.Lookup(ctx, want, f.Path)
	if err != nil {
		return err
	}
	was, err := repo.Lookup(ctx, stale, f.Path)
	if err != nil || was == next {
		return err
	}
	now, err := s.Entry(ctx, f, was)
	if err != nil || now != was && !now.IsZero() {
		return err
	}
	if s.outside == "" {
		return repo.Revise(ctx, f.Path, was, next)
	} else if next.IsZero() {
		return os.RemoveAll(s.Locate(f.Path))
	}
	data, err := repo.Read(ctx, next.ID)
	if err != nil {
		return err
	}
	return renameio.WriteFile(s.Locate(f.Path), data, 0o644, renameio.WithExistingPermissions())
}
