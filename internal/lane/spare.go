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

	"ralph/internal/git"
)

// spareLimit bounds the files that SpareIgnored takes.
const spareLimit = 5000

// compiled are the extensions of what compilers leave beside the source.
var compiled = strings.Fields(`a class dll dylib exe o obj pyc so test`)

// SpareIgnored gives dir a spare of each ignored file of the checkout that no tool would make
// again, and reports whether it had room for all. A spare is a hard link where it can be, so
// it costs no space, and outlives the file's removal but not an edit.
func SpareIgnored(ctx context.Context, repo *git.Repo, dir string) (all bool, err error) {
	tops, err := repo.IgnoredPaths(ctx)
	if err != nil {
		return false, fmt.Errorf("list the checkout's ignored files: %w", err)
	}
	// Single files come first, so that one large folder cannot crowd them out.
	slices.SortStableFunc(tops, func(a, b string) int { return strings.Count(a[len(a)-1:], "/") - strings.Count(b[len(b)-1:], "/") })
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
			case !info.Mode().IsRegular(), !isEnvFile(p) && (slices.Contains(compiled, ext) || ext != "local" && slices.Contains(byproducts, ext)):
				return true
			}
			taken++
			if err = errors.Join(err, os.MkdirAll(filepath.Dir(to), 0o700)); os.Link(from, to) != nil && !exists(to) && info.Size() <= textLimit {
				_ = cloneFile(from, to, info.Mode()) // one that is gone or cannot be read has no spare
			}
			return true
		})
	}
	return taken <= spareLimit, err
}

func madeByTools(dir string) bool {
	name := filepath.Base(dir)
	return holdsDependencies(dir) || cacheFolders.Match(name) || bytecodeFolders.Match(name) || outputFolders.Match(name) ||
		exists(filepath.Join(dir, "CACHEDIR.TAG")) || exists(filepath.Join(dir, ".git"))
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
		case isEnvFile(p) && os.MkdirAll(filepath.Dir(file), 0o777) == nil && cloneFile(spare, file, info.Mode()) == nil:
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
