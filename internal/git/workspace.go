package git

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
)

// checkoutWorkers is how many processes write the files of one checkout. Handing files to them adds a
// quarter to the work, and several lanes are filled at once, so each gets only a share of the cores.
var checkoutWorkers = max(runtime.NumCPU()/4, 1)

// ParallelCheckouts returns how many checkouts into empty folders keep every core busy.
func ParallelCheckouts() int { return runtime.NumCPU() / checkoutWorkers }

// workspaceSettings make git look at every file itself, and keep the index one plain file.
var workspaceSettings = []string{
	"-c", "core.sparseCheckout=false", "-c", "index.sparse=false", "-c", "core.splitIndex=false",
	"-c", "core.untrackedCache=false", "-c", "core.ignoreStat=false", "-c", "core.trustctime=true",
	"-c", "core.checkStat=default", "-c", "core.safecrlf=false", "-c", "checkout.workers=" + strconv.Itoa(checkoutWorkers),
}

// fewPaths is the most changes that are handled one by one. Beyond it, a pass over the whole tree is quicker.
const fewPaths = 32

// A Workspace is a folder and an index, worked through the repository's git
// directory: its filters, line endings and ignore rules apply, and a .git in the
// folder is never read. A call that met a locked file or folder returns what it
// has, and an error that wraps [fs.ErrPermission].
type Workspace struct {
	Index string

	repo     *Repo
	dir      string
	settings []string
}

// Workspace pairs dir with an index file, which need not exist yet.
// Outside the checkout, names that differ in case are different files: see DropRespelled.
func (r *Repo) Workspace(dir, index string) *Workspace {
	w := &Workspace{Index: index, repo: r, dir: dir}
	if dir != r.Root {
		w.settings = []string{"-c", "core.ignoreCase=false"}
	}
	return w
}

func (w *Workspace) run(ctx context.Context, stdin []string, args ...string) ([]byte, error) {
	var stderr strings.Builder
	out, err := w.repo.run(ctx, call{
		args: slices.Concat(workspaceSettings, w.settings, args), dir: w.dir, env: []string{"GIT_INDEX_FILE=" + w.Index},
		stdin: joinNUL(stdin), stderr: &stderr,
	})
	// Git often only warns, and goes on as if the files were not there.
	if said := stderr.String(); strings.Contains(said, "Permission denied") {
		err = fmt.Errorf("git %s: %s: %w", args[0], strings.TrimSpace(said), fs.ErrPermission)
	}
	return out, err
}

// Checkout brings the index and its files to the tree to, over anything in the
// way. If from is not "", they are known to be at from, and no other file is looked at.
func (w *Workspace) Checkout(ctx context.Context, from, to ID) error {
	to = cmp.Or(to, emptyTrees[w.repo.objectFormat])
	args := []string{"read-tree", "--reset", "-u", string(to)}
	var paths []string
	if from != "" {
		args = slices.Insert(args, 3, string(from))
		if paths = w.fewFiles(ctx, from, to); len(paths) > 0 {
			args = []string{"restore", "--source=" + string(to), "--staged", "--worktree", "--pathspec-from-file=-", "--pathspec-file-nul"}
		}
	}
	_, err := w.run(ctx, paths, args...)
	return err
}

// fewFiles returns the paths at which two trees differ, if those are a few plain
// files. Restoring them by name is then several times as fast as merging the trees.
func (w *Workspace) fewFiles(ctx context.Context, from, to ID) (paths []string) {
	changes, err := w.repo.Diff(ctx, from, to)
	if err != nil || len(changes) > fewPaths {
		return nil
	}
	for _, c := range changes {
		holds := func(other Change) bool {
			return strings.HasPrefix(other.Path, c.Path+"/") || other.Path != c.Path && strings.EqualFold(other.Path, c.Path)
		}
		if c.Old.Mode == Submodule || c.New.Mode == Submodule || strings.HasSuffix(c.Path, ".gitattributes") || slices.ContainsFunc(changes, holds) {
			return nil
		}
		paths = append(paths, c.Path)
	}
	return paths
}

// A Survey is how a folder differs from its index.
type Survey struct {
	Changed   []string // or deleted
	Untracked []string // a folder that git did not enter ends in a slash
}

// Changes lists the changed files and the new ones that are not ignored, outside
// the folders in skip. It enters no nested repository.
func (w *Workspace) Changes(ctx context.Context, skip []string) (Survey, error) {
	args := []string{"--exclude-standard"}
	for _, pattern := range Literally(skip) {
		args = append(args, "--exclude="+pattern)
	}
	return w.survey(ctx, args...)
}

// Everything lists the changed files and all that is untracked, ignored or not.
// It enters no folder that holds nothing tracked.
func (w *Workspace) Everything(ctx context.Context) (Survey, error) {
	return w.survey(ctx, "--directory")
}

func (w *Workspace) survey(ctx context.Context, args ...string) (s Survey, err error) {
	out, err := w.run(ctx, nil, append([]string{"ls-files", "-z", "-t", "--modified", "--others"}, args...)...)
	for _, record := range splitNUL(out) {
		if path, untracked := strings.CutPrefix(record, "? "); untracked {
			s.Untracked = append(s.Untracked, path)
		} else {
			s.Changed = append(s.Changed, record[2:])
		}
	}
	return s, err
}

// Tracks reports whether the index holds anything in dir.
func (w *Workspace) Tracks(ctx context.Context, dir string) (bool, error) {
	out, err := w.run(ctx, nil, "ls-files", "--", dir)
	return len(out) > 0, err
}

// Enter has git treat nested repositories as plain folders, by giving each an
// entry in the index. The next survey reports that entry as deleted.
func (w *Workspace) Enter(ctx context.Context, dirs []string) error {
	var entries []string
	for _, dir := range dirs {
		entries = append(entries, fmt.Sprintf("100644 %s\t%s.ralph-entered", emptyTrees[w.repo.objectFormat], dir))
	}
	_, err := w.run(ctx, entries, "update-index", "-z", "--index-info")
	return err
}

// Stage updates the index entry of each path from the folder, or removes it.
func (w *Workspace) Stage(ctx context.Context, paths []string) error {
	_, err := w.run(ctx, paths, "update-index", "--add", "--remove", "--replace", "-z", "--stdin")
	return err
}

// DropIgnored takes out of the index the ignored files that the tree keep does not have.
func (w *Workspace) DropIgnored(ctx context.Context, keep ID) error {
	out, err := w.run(ctx, nil, "ls-files", "-z", "--cached", "--ignored", "--exclude-standard")
	paths := slices.DeleteFunc(splitNUL(out), func(path string) bool {
		entry, err := w.repo.Lookup(ctx, keep, path)
		return err != nil || !entry.IsZero()
	})
	if err == nil && len(paths) > 0 {
		_, err = w.run(ctx, paths, "update-index", "--force-remove", "-z", "--stdin")
	}
	return err
}

// DropRespelled takes out of the index each name that differs only in case from
// one of paths, and leads to the same file. Where the file system folds case, git
// does not see that such a name is gone.
func (w *Workspace) DropRespelled(ctx context.Context, paths []string) error {
	if c, err := w.repo.config(ctx); err != nil || !c.enabled("core.ignorecase") || len(paths) == 0 {
		return err
	}
	spelling := map[string]string{}
	for _, path := range paths {
		spelling[strings.ToLower(path)] = path
	}
	out, err := w.run(ctx, nil, "ls-files", "-z")
	stale := slices.DeleteFunc(splitNUL(out), func(old string) bool {
		path, ok := spelling[strings.ToLower(old)]
		return !ok || path == old || !sameFile(filepath.Join(w.dir, old), filepath.Join(w.dir, path))
	})
	if err == nil && len(stale) > 0 {
		_, err = w.run(ctx, stale, "update-index", "--force-remove", "-z", "--stdin")
	}
	return err
}

func sameFile(a, b string) bool {
	infoA, errA := os.Lstat(a)
	infoB, errB := os.Lstat(b)
	return errA == nil && errB == nil && os.SameFile(infoA, infoB)
}

// Refresh notes the new times of files whose content is unchanged.
func (w *Workspace) Refresh(ctx context.Context) error {
	_, err := w.run(ctx, nil, "update-index", "-q", "--ignore-submodules", "--refresh")
	return err
}

// Seed starts the index as a copy of the user's, less the flags that hide a
// file's changes. A file that a sparse checkout leaves out stays as it is.
func (w *Workspace) Seed(ctx context.Context) error {
	err := copyIndex(filepath.Join(w.repo.GitDir, "index"), w.Index)
	if errors.Is(err, fs.ErrNotExist) {
		return os.RemoveAll(w.Index)
	} else if err != nil {
		return fmt.Errorf("copy the index: %w", err)
	}
	out, err := w.run(ctx, nil, "ls-files", "-z", "-v")
	hidden := map[string][]string{}
	for _, record := range splitNUL(out) {
		tag, path := record[0], record[2:]
		if tag >= 'a' {
			hidden["--no-assume-unchanged"] = append(hidden["--no-assume-unchanged"], path)
		}
		if (tag == 'S' || tag == 's') && present(filepath.Join(w.dir, path)) {
			hidden["--no-skip-worktree"] = append(hidden["--no-skip-worktree"], path)
		}
	}
	for flag, paths := range hidden {
		_, failed := w.run(ctx, paths, "update-index", flag, "-z", "--stdin")
		err = errors.Join(err, failed)
	}
	return err
}

// copyIndex keeps the file's time: git reads again any file that is not older than its index.
func copyIndex(from, to string) error {
	info, err := os.Stat(from)
	if err != nil {
		return err
	}
	data, err := os.ReadFile(from)
	if err != nil {
		return err
	}
	return errors.Join(os.WriteFile(to, data, 0o644), os.Chtimes(to, info.ModTime(), info.ModTime()))
}

// Literally returns, for each path, the ignore pattern that matches it alone.
func Literally(paths []string) (patterns []string) {
	escaper := strings.NewReplacer(`\`, `\\`, `*`, `\*`, `?`, `\?`, `[`, `\[`, ` `, `\ `, "\n", "?")
	for _, path := range paths {
		patterns = append(patterns, "/"+escaper.Replace(path))
	}
	return patterns
}
