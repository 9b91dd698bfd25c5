package git

import (
	"context"
	"io/fs"
	"slices"
	"strings"
)

// IgnoredFiles lists the checkout's ignored files, outside folders that are ignored whole.
func (r *Repo) IgnoredFiles(ctx context.Context) ([]string, error) {
	paths, err := r.IgnoredPaths(ctx)
	return slices.DeleteFunc(paths, func(path string) bool { return strings.HasSuffix(path, "/") }), err
}

// IgnoredPaths is IgnoredFiles with the folders that are ignored whole, each with a final slash.
func (r *Repo) IgnoredPaths(ctx context.Context) ([]string, error) {
	// Unlike ls-files, status tells an ignored folder from one that only holds ignored files.
	out, err := r.run(ctx, call{args: []string{"status", "--porcelain", "-z", "--no-renames", "--ignored=matching", "--untracked-files=all", "--ignore-submodules=all"}})
	var files []string
	for _, record := range splitNUL(out) {
		if path, ok := strings.CutPrefix(record, "!! "); ok {
			files = append(files, path)
		}
	}
	return files, err
}

// IgnoredMatching lists the checkout's ignored files that match the patterns in file.
func (r *Repo) IgnoredMatching(ctx context.Context, file string) ([]string, error) {
	out, err := r.run(ctx, call{args: []string{"ls-files", "-z", "--others", "--ignored", "--exclude-from=" + file}})
	if err != nil {
		return nil, err
	}
	return r.Ignored(ctx, slices.DeleteFunc(splitNUL(out), func(path string) bool { return strings.HasSuffix(path, "/") })...)
}

// Submodules lists the submodules that a tree's .gitmodules declares, each with its commit as New.
func (r *Repo) Submodules(ctx context.Context, tree ID) (links []Change, err error) {
	file, err := r.Lookup(ctx, tree, ".gitmodules")
	if err != nil || file.IsZero() {
		return nil, err
	}
	// A file that git cannot read declares none.
	out, _ := r.run(ctx, call{args: []string{"config", "-z", "--no-includes", "--blob", string(file.ID), "--get-regexp", `^submodule\..*\.path$`}})
	for _, record := range splitNUL(out) {
		_, path, _ := strings.Cut(record, "\n")
		if entry, err := r.Lookup(ctx, tree, path); err == nil && entry.Mode == Submodule && fs.ValidPath(path) {
			links = append(links, Change{Path: path, New: entry})
		}
	}
	return links, nil
}
