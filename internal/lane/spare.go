package lane

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"ralph/internal/ecosystem"
	"ralph/internal/git"
)

// spareLimit bounds the files that SpareIgnored takes.
const spareLimit = 5000

var (
	// compiled are the extensions of what compilers leave beside the source.
	compiled = strings.Fields(`a class dll dylib exe o obj pyc so test`)
	// People use these too, though they are among the byproducts and the outputFolders.
	ownExtensions = strings.Fields(`bak local orig`)
	ownFolders    = ecosystem.Names{"_*", "output", "tmp", "temp", "var", "*report", "*reports", "*-results", "site"}
)

// SpareIgnored gives dir a spare of each ignored file of the checkout that no tool would make
// again, and reports whether it had room for all. A spare is a hard link where it can be, so
// it costs no space, and outlives the file's removal but not an edit.
func SpareIgnored(ctx context.Context, repo *git.Repo, dir string) (all bool, err error) {
	tops, err := repo.IgnoredPaths(ctx)
	if err != nil {
		return false, fmt.Errorf("list the checkout's ignored files: %w", err)
	}
	slices.SortStableFunc(tops, func(a, b string) int { return spareRank(repo.Root, a) - spareRank(repo.Root, b) })
	taken := 0
	for _, top := range tops {
		walk(filepath.Join(repo.Root, top), func(rel string, info fs.FileInfo) bool {
			p := path.Join(top, rel)
			from, to := filepath.Join(repo.Root, p), filepath.Join(dir, p)
			ext := strings.TrimPrefix(path.Ext(p), ".")
			switch {
			case taken > spareLimit:
				return false
			case info.IsDir():
				return !madeByTools(from)
			case info.Mode()&^fs.ModeSymlink&fs.ModeType != 0:
				return true
			case !isEnvFile(p) && !slices.Contains(ownExtensions, ext) && (slices.Contains(compiled, ext) || slices.Contains(byproducts, ext)):
				return true
			}
			taken++
			if err = errors.Join(err, os.MkdirAll(filepath.Dir(to), 0o700)); (isLink(from) || os.Link(from, to) != nil) && !exists(to) && info.Size() <= textLimit {
				_ = duplicate(from, to, info) // one that is gone or cannot be read has no spare
			}
			return true
		})
	}
	return taken <= spareLimit, err
}

// spareRank puts single files first and clones and what may be output last, so that no large folder crowds out the rest.
func spareRank(root, top string) int {
	switch {
	case !strings.HasSuffix(top, "/"):
		return 0
	case !ownFolders.Match(path.Base(top)) && !exists(filepath.Join(root, top, ".git")):
		return 1
	}
	return 2
}

// duplicate copies a file, or a link as such.
func duplicate(from, to string, info fs.FileInfo) error {
	if target, err := os.Readlink(from); err == nil {
		return os.Symlink(target, to)
	}
	return cloneFile(from, to, info.Mode())
}

func madeByTools(dir string) bool {
	name := filepath.Base(dir)
	output := outputFolders.Match(name) && !ownFolders.Match(name) || name == "_build" || name == "_site"
	return output || holdsDependencies(dir) || cacheFolders.Match(name) || bytecodeFolders.Match(name) ||
		exists(filepath.Join(dir, "CACHEDIR.TAG")) || isWorktree(dir)
}

// isWorktree reports whether dir is a linked worktree, in which others come and go during a turn.
func isWorktree(dir string) bool {
	dotGit := filepath.Join(dir, ".git")
	return exists(dotGit) && !isDir(dotGit)
}

// ReturnSpares empties dir of the spares whose files the checkout at root still has. Of the others,
// it puts .env files back. The rest stay, since a removal may have been meant, as of a database's journal.
func ReturnSpares(root, dir string) (restored, kept []string, err error) {
	walk(dir, func(p string, info fs.FileInfo) bool {
		spare, file := filepath.Join(dir, p), filepath.Join(root, p)
		switch {
		case info.IsDir():
			return true
		case exists(file):
		case isEnvFile(p) && os.MkdirAll(filepath.Dir(file), 0o777) == nil && duplicate(spare, file, info) == nil:
			restored = append(restored, p)
		default:
			kept = append(kept, p)
			return true
		}
		err = errors.Join(err, os.Remove(spare))
		return true
	})
	return restored, kept, err
}
