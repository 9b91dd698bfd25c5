package git

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
)

// index is the content of an index file.
type index struct {
	entries  map[string]Entry
	unmerged []string // a path appears once for each side
}

// readIndex reads the user's index: all of it, or only paths.
func (r *Repo) readIndex(ctx context.Context, paths ...string) (index, error) {
	return r.listIndex(ctx, nil, paths)
}

func (r *Repo) listIndex(ctx context.Context, env, paths []string) (index, error) {
	out, err := r.run(ctx, call{env: env, args: append([]string{"ls-files", "--stage", "-z", "--"}, paths...)})
	ix := index{entries: map[string]Entry{}}
	if err != nil {
		return ix, err
	}
	for _, line := range splitNUL(out) {
		fields, path, _ := strings.Cut(line, "\t")
		digits, fields, _ := strings.Cut(fields, " ")
		id, stage, _ := strings.Cut(fields, " ")
		mode, _ := strconv.ParseUint(digits, 8, 32)
		ix.entries[path] = Entry{Mode(mode), ID(id)}
		if stage != "0" {
			ix.unmerged = append(ix.unmerged, path)
		}
	}
	return ix, nil
}

// stage sets each Path to New in the index that env names, else the user's.
// The entries forget their files' sizes and times, so git compares content next.
func (r *Repo) stage(ctx context.Context, changes []Change, env ...string) error {
	if len(changes) == 0 {
		return nil
	}
	lines := make([]string, len(changes))
	for i, c := range changes {
		lines[i] = fmt.Sprintf("%o %s\t%s", c.New.Mode, cmp.Or(c.New.ID, r.zeroID()), c.Path)
	}
	_, err := r.run(ctx, call{args: indexArgs(env, "-z", "--index-info"), env: env, stdin: joinNUL(lines)})
	return err
}

// indexArgs returns the arguments of update-index. An index of our own is a plain, whole one.
func indexArgs(env []string, args ...string) []string {
	args = append([]string{"update-index"}, args...)
	if len(env) == 0 {
		return args
	}
	return append([]string{"-c", "core.splitIndex=false", "-c", "core.sparseCheckout=false", "-c", "core.safecrlf=false"}, args...)
}

// hashFiles stores the checkout's files at paths exactly as git add would, by
// adding them to a throw-away index that starts with the user's entries for them.
// Paths with no file are left out.
func (r *Repo) hashFiles(ctx context.Context, paths []string, users index) (map[string]Entry, error) {
	var files []string
	var seed []Change
	for _, path := range paths {
		info, err := r.lstatFile(path)
		if err != nil {
			return nil, err
		}
		if info != nil {
			files = append(files, path)
			seed = append(seed, Change{Path: path, New: users.entries[path]})
		}
	}
	if len(files) == 0 {
		return nil, nil
	}
	dir, err := os.MkdirTemp(r.objectsDir(), "tmp_index_")
	if err != nil {
		return nil, err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	env := []string{"GIT_INDEX_FILE=" + filepath.Join(dir, "index")}
	if err := r.stage(ctx, seed, env...); err != nil {
		return nil, err
	}
	if _, err := r.run(ctx, call{args: indexArgs(env, "--add", "--remove", "-z", "--stdin"), env: env, stdin: joinNUL(files)}); err != nil {
		return nil, err
	}
	ix, err := r.listIndex(ctx, env, nil)
	return ix.entries, err
}
