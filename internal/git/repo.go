package git

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"syscall"
)

// The oldest git with everything that this package uses.
const minMajor, minMinor = 2, 39

// ErrNoRepo means that a folder lies in no git checkout.
var ErrNoRepo = errors.New("not in a git repository")

// emptyTrees holds the ID of the empty tree in each object format.
var emptyTrees = map[string]ID{
	"sha1":   "4b825dc642cb6eb9a060e54bf8d69288fbee4904",
	"sha256": "6ef19b41225c5369f1c104d45d8d85efa9b057b53b14b4b9b939dd74decc5321",
}

// Repo is one checkout of a repository. Close it to end its git processes.
type Repo struct {
	Root      string // the top of the checkout
	GitDir    string // this checkout's git directory
	CommonDir string // objects, refs and config; GitDir, except in a linked worktree
	Prefix    string // the folder given to Open, from Root: "" or "sub/dir/"

	objectFormat string // a key of emptyTrees

	reader, refWriter, branchWriter coprocess

	trees    treeCache
	recent   recentObjects
	packer   atomic.Pointer[Packer]
	settings atomic.Pointer[config]
	staged   atomic.Pointer[stagedFiles]
}

// Open returns the checkout that holds dir, or ErrNoRepo.
func Open(ctx context.Context, dir string) (*Repo, error) { return open(ctx, dir) }

func open(ctx context.Context, dir string, env ...string) (*Repo, error) {
	if _, err := os.Stat(dir); err != nil {
		return nil, err
	}
	c := call{dir: dir, env: env, args: []string{
		"rev-parse", "--show-object-format", "--show-prefix",
		"--path-format=absolute", "--show-toplevel", "--git-dir", "--git-common-dir",
	}}
	out, version := c.traced(ctx)
	if version == "" {
		// Git's error is mixed with the trace, so ask again without one.
		var err error
		if version, err = Version(ctx); err != nil {
			return nil, err
		}
		if out, err = c.text(ctx); err != nil && checkVersion(version) == nil {
			if strings.Contains(err.Error(), "not a git repository (or any") {
				return nil, fmt.Errorf("%s: %w", dir, ErrNoRepo)
			}
			return nil, fmt.Errorf("open %s: %w", dir, err)
		}
	}
	if err := checkVersion(version); err != nil {
		return nil, err
	}
	// A folder's name may hold a newline, but only a new path has a slash after one.
	parts := strings.Split(out, "\n/")
	format, prefix, _ := strings.Cut(parts[0], "\n")
	if len(parts) != 4 || emptyTrees[format] == "" {
		return nil, fmt.Errorf("open %s: cannot read git's answer %q", dir, out)
	}
	return &Repo{Root: "/" + parts[1], GitDir: "/" + parts[2], CommonDir: "/" + parts[3], Prefix: prefix, objectFormat: format}, nil
}

// traced runs the call and takes git's version from its trace, which saves a
// second process. The version is "" if anything failed.
func (c call) traced(ctx context.Context) (out, version string) {
	var stderr strings.Builder
	c.env, c.stderr = append([]string{"GIT_TRACE2=1", "GIT_TRACE2_BRIEF=1"}, c.env...), &stderr
	out, err := c.text(ctx)
	if err != nil {
		return "", ""
	}
	_, _ = fmt.Sscanf(stderr.String(), "version %s", &version)
	return out, version
}

// Version returns the version of the git on PATH, such as "2.39.5".
func Version(ctx context.Context) (string, error) {
	out, err := call{args: []string{"version"}}.text(ctx)
	return strings.TrimPrefix(out, "git version "), err
}

func checkVersion(version string) error {
	var major, minor int
	_, _ = fmt.Sscanf(version, "%d.%d", &major, &minor)
	if major > minMajor || major == minMajor && minor >= minMinor {
		return nil
	}
	return fmt.Errorf("git %s is too old: install git %d.%d or later", version, minMajor, minMinor)
}

// Init makes dir a repository, on the branch main unless the user's configuration names another.
func Init(ctx context.Context, dir string) (*Repo, error) {
	if err := initialize(ctx, dir); err != nil {
		return nil, err
	}
	return open(ctx, dir)
}

// Private opens root with a git directory that lies elsewhere, and makes that
// if it is missing. Root gets no .git.
func Private(ctx context.Context, gitDir, root string) (*Repo, error) {
	gitDir, errGit := filepath.Abs(gitDir)
	root, errRoot := filepath.Abs(root)
	if err := errors.Join(errGit, errRoot, os.MkdirAll(gitDir, 0o700)); err != nil {
		return nil, fmt.Errorf("make a private repository: %w", err)
	}
	env := []string{"GIT_DIR=" + gitDir, "GIT_WORK_TREE=" + root}
	r, err := open(ctx, root, env...)
	if err != nil {
		if err = initialize(ctx, root, env...); err == nil {
			r, err = open(ctx, root, env...)
		}
	}
	if err != nil {
		return nil, err
	}
	if inside, ok := strings.CutPrefix(r.GitDir, r.Root+"/"); ok {
		err = r.Exclude(inside)
	}
	return r, err
}

func initialize(ctx context.Context, dir string, env ...string) error {
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return fmt.Errorf("make a repository: %w", err)
	}
	// Git holds this lock too, so that one which outlives us finishes before the next begins.
	var lock []*os.File
	if folder, err := os.Open(dir); err == nil {
		defer folder.Close()
		_ = syscall.Flock(int(folder.Fd()), syscall.LOCK_EX) // some network disks lock no folder
		lock = append(lock, folder)
	}
	branch, err := call{dir: dir, args: []string{"config", "--default=main", "--get", "init.defaultBranch"}}.text(ctx)
	if err == nil {
		_, err = call{dir: dir, env: env, inherit: lock, args: []string{"init", "--quiet", "--initial-branch=" + branch}}.run(ctx)
	}
	return err
}

// Locate finds the checkout that holds dir, and its git directory, without starting a process.
func Locate(dir string) (root, gitDir string, ok bool) {
	root, err := filepath.Abs(dir)
	if err == nil {
		root, err = filepath.EvalSymlinks(root)
	}
	if err != nil {
		return "", "", false
	}
	for {
		gitDir = filepath.Join(root, ".git")
		if target, linked := strings.CutPrefix(readLine(gitDir), "gitdir: "); linked {
			if gitDir = target; !filepath.IsAbs(target) {
				gitDir = filepath.Join(root, target)
			}
		}
		if gitDir, err = filepath.EvalSymlinks(gitDir); err == nil && present(filepath.Join(gitDir, "HEAD")) {
			return root, gitDir, true
		}
		if root == filepath.Dir(root) {
			return "", "", false
		}
		root = filepath.Dir(root)
	}
}

// Close ends the repository's long-lived git processes. A later call starts them again.
func (r *Repo) Close() error {
	var err error
	for _, c := range []*coprocess{&r.branchWriter, &r.refWriter, &r.reader} {
		err = errors.Join(err, c.close())
	}
	return err
}

// readLine returns a one-line file of git's, or "" if it cannot be read.
func readLine(path string) string {
	data, _ := os.ReadFile(path)
	return strings.TrimRight(string(data), "\r\n")
}

func present(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}
