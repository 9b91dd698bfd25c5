package planner

import (
	"context"
	"errors"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"ralph/internal/checkout"
	"ralph/internal/config"
	"ralph/internal/format"
	"ralph/internal/gate"
	"ralph/internal/git"
	"ralph/internal/plan"
	"ralph/internal/proc"
	"ralph/internal/text"
	"ralph/internal/usage"
	"ralph/internal/worker"
)

// A workspace is the owner's checkout as planning found it.
type workspace struct {
	*checkout.Checkout
	current  string // the branch that is checked out
	branch   string // the one that gets the plan
	head     git.ID
	base     git.ID      // head's tree
	start    git.ID      // base without the bundle that is to be replaced
	unbuilt  bool        // there is no project yet, so no gate can pass
	detected []plan.Gate // in base
	bare     bool        // files are committed, but no code

	found   map[string]git.Entry // the bundle's files on disk, by their paths from the root
	private []string             // those that git ignores
	guard   string               // a digest of the repository's config and hooks
	exposed bool                 // nothing keeps an agent from changing those
	landed  bool
}

// openWorkspace locks the checkout, and refuses one that is not fit to plan in.
func openWorkspace(ctx context.Context, o Options) (_ *workspace, err error) {
	w := &workspace{exposed: !o.Settings.Sandbox || proc.CanConfine() != nil}
	if w.Checkout, err = checkout.Open(ctx, o.Workdir, false, true); err != nil {
		return nil, err
	}
	for _, step := range []func(context.Context) error{
		func(ctx context.Context) error { return w.readHead(ctx, o.Settings.Installed(o.Workdir)) },
		w.checkClean,
		func(ctx context.Context) error { return w.checkSources(ctx, o) },
		func(ctx context.Context) error { return checkReplace(ctx, o) },
		func(ctx context.Context) error { return w.chooseBranch(ctx, o.Goal) },
		w.readBundle,
	} {
		if err := step(ctx); err != nil {
			return nil, errors.Join(err, w.Close())
		}
	}
	return w, nil
}

// close releases the lock. If the repository still has no commit, it may be removed now,
// so the lanes that borrow its objects are removed first.
func (w *workspace) close(ctx context.Context) (err error) {
	if w.head == "" && !w.landed {
		_, err = worker.Clean(ctx, w.Repo)
	}
	return errors.Join(err, w.Close())
}

func (w *workspace) readHead(ctx context.Context, installed func(string) bool) (err error) {
	if w.current, w.head, err = w.Repo.Head(ctx); err != nil {
		return err
	}
	if w.base, err = w.TreeOf(ctx, w.head); err != nil {
		return err
	}
	if w.unbuilt, err = w.Unbuilt(ctx, w.base); err != nil {
		return err
	}
	w.unbuilt = w.unbuilt && w.Repo.Prefix == ""
	w.bare = !w.unbuilt && w.Bare(ctx, w.base)
	found, err := gate.DetectWith(w.Repo.FS(ctx, w.base), w.InRoot("."), installed)
	if err != nil {
		return err
	}
	w.detected = found.Gates
	w.guard, err = w.Repo.GuardDigest()
	return err
}

// checkClean refuses uncommitted changes, which the agent would not see in its lane. It allows
// ralph.toml, which is read from disk; loop.md, which only mirrors a run; and notes in a folder with no project.
func (w *workspace) checkClean(ctx context.Context) error {
	dirty, err := w.Repo.Dirty(ctx)
	dirty = slices.DeleteFunc(dirty, func(name string) bool {
		return name == config.File || name == w.InRoot(config.File) || name == w.InRoot(loopFile) ||
			w.unbuilt && !slices.Contains(bundleFiles, name)
	})
	if err != nil || len(dirty) == 0 {
		return err
	}
	return usage.Errorf("the checkout has uncommitted changes (%s), and a plan starts from a clean one: commit or stash them", list(dirty))
}

func (w *workspace) checkSources(ctx context.Context, o Options) error {
	for _, source := range o.Sources {
		if !o.ProtectSources {
			break
		}
		if _, err := fs.Stat(w.Repo.FS(ctx, w.base), w.InRoot(source.Path)); err != nil || !filepath.IsLocal(source.Path) {
			return usage.Errorf("--protect-sources needs %s committed under %s, where agents can read it: commit it there, or drop the flag", source.Path, o.Workdir)
		}
	}
	return nil
}

// checkReplace keeps an unfinished bundle, unless the owner gives it up.
func checkReplace(ctx context.Context, o Options) error {
	old, err := format.Find(o.Workdir, ItemsFile)
	if o.Force || errors.Is(err, format.ErrNoPlan) {
		return nil
	} else if err != nil {
		return usage.Wrap(err)
	}
	if old.Plan.Err() == nil && !slices.ContainsFunc(old.Plan.Items, func(it plan.Item) bool { return !it.State.Settled() }) {
		return nil
	}
	if o.Ask != nil {
		answer, err := o.Ask(ctx, ItemsFile+" holds an unfinished plan. Replace it? [y/N]")
		if err != nil || slices.Contains([]string{"y", "yes"}, strings.ToLower(answer)) {
			return err
		}
	}
	return usage.Errorf("%s holds an unfinished plan: finish it with `ralph run`, or replace it with --force", ItemsFile)
}

func (w *workspace) chooseBranch(ctx context.Context, goal string) error {
	const topicWords = 6
	onDefault, err := w.OnDefaultBranch(ctx)
	if w.branch = w.current; err == nil && (onDefault || !strings.HasPrefix(w.current, "ralph/")) {
		words := strings.Fields(goal)
		w.branch, err = w.FreeBranch(ctx, strings.Join(words[:min(len(words), topicWords)], " "))
	}
	return err
}

// readBundle notes the bundle that is there, and makes the tree that the agent starts from.
func (w *workspace) readBundle(ctx context.Context) (err error) {
	if w.found, err = w.onDisk(ctx); err != nil {
		return err
	}
	if w.private, err = w.Repo.Ignored(ctx, w.inRoot(bundleFiles)...); err != nil {
		return err
	}
	// An empty file hides the old plan, and being tracked, lets a snapshot see one that git ignores.
	blank := map[string][]byte{}
	for _, name := range draftFiles {
		if at := w.InRoot(name); !w.found[at].IsZero() || slices.Contains(w.private, at) {
			blank[name] = nil
		}
	}
	w.start, err = w.Write(ctx, w.base, blank)
	return err
}

func (w *workspace) onDisk(ctx context.Context) (_ map[string]git.Entry, err error) {
	entries := map[string]git.Entry{}
	for _, name := range w.inRoot(bundleFiles) {
		if entries[name], err = w.Repo.HashFile(ctx, name); err != nil {
			return nil, err
		}
	}
	return entries, nil
}

func (w *workspace) inRoot(names []string) (paths []string) {
	for _, name := range names {
		paths = append(paths, w.InRoot(name))
	}
	return paths
}

// read returns a file of the workdir as tree has it, or nil if that is no plain file.
func (w *workspace) read(ctx context.Context, tree git.ID, name string) ([]byte, error) {
	entry, err := w.Repo.Lookup(ctx, tree, w.InRoot(name))
	if err != nil || entry.Mode != git.Regular && entry.Mode != git.Executable {
		return nil, err
	}
	return w.Repo.Read(ctx, entry.ID)
}

func list(names []string) string { return text.OneLine(strings.Join(names, ", "), 300) }
