package planner

import (
	"context"
	"errors"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"ralph/internal/config"
	"ralph/internal/engine"
	"ralph/internal/format"
	"ralph/internal/git"
	"ralph/internal/plan"
	"ralph/internal/proc"
	"ralph/internal/text"
	"ralph/internal/worker"
)

// A workspace is the owner's checkout as planning found it.
type workspace struct {
	*engine.Checkout
	current string // the branch that is checked out
	branch  string // the one that gets the plan
	head    git.ID
	base    git.ID // head's tree
	start   git.ID // base without the bundle that is to be replaced
	unbuilt bool   // there is no project yet, so no gate can pass
	bare    bool   // files are committed, but no code

	found   map[string]git.Entry // the bundle's files on disk, by their paths from the root
	private []string             // those that git ignores
	guard   string               // of the repository's config and hooks
	exposed bool                 // nothing keeps an agent from changing those
	landed  bool
}

// openWorkspace locks the checkout, and refuses one that is not fit to plan in.
func openWorkspace(ctx context.Context, o Options) (_ *workspace, err error) {
	w := &workspace{exposed: !o.Settings.Sandbox || proc.CanConfine() != nil}
	if w.Checkout, err = engine.OpenCheckout(o.Workdir, false, true); err != nil {
		return nil, err
	}
	for _, step := range []func() error{
		w.readHead,
		w.checkClean,
		func() error { return w.checkSources(o) },
		func() error { return checkReplace(ctx, o) },
		func() error { return w.chooseBranch(o.Goal) },
		w.readBundle,
	} {
		if err := step(); err != nil {
			return nil, errors.Join(err, w.Close())
		}
	}
	return w, nil
}

// close gives up the lock. Lanes that borrowed from a repository with no commit go too, as it may.
func (w *workspace) close() (err error) {
	if w.head == "" && !w.landed {
		_, err = worker.Clean(context.TODO(), w.Repo)
	}
	return errors.Join(err, w.Close())
}

func (w *workspace) readHead() (err error) {
	if w.current, w.head, err = w.Repo.Head(context.TODO()); err != nil {
		return err
	}
	if w.base, err = w.TreeOf(w.head); err != nil {
		return err
	}
	if w.unbuilt, err = w.Unbuilt(w.base); err != nil {
		return err
	}
	w.unbuilt = w.unbuilt && w.Repo.Prefix == ""
	w.bare = !w.unbuilt && w.Bare(w.base)
	w.guard, err = w.Repo.GuardDigest()
	return err
}

// checkClean refuses work that the planner would not see. Settings are read from
// disk, loop.md is nobody's work, and the notes in an empty folder come by --from.
func (w *workspace) checkClean() error {
	dirty, err := w.Repo.Dirty(context.TODO())
	dirty = slices.DeleteFunc(dirty, func(name string) bool {
		return name == config.File || name == w.InRoot(config.File) || name == w.InRoot(loopFile) ||
			w.unbuilt && !slices.Contains(bundleFiles, name)
	})
	if err != nil || len(dirty) == 0 {
		return err
	}
	return engine.Usagef("the checkout has uncommitted changes (%s), and a plan starts from a clean one: commit or stash them", list(dirty))
}

func (w *workspace) checkSources(o Options) error {
	for _, source := range o.Sources {
		if !o.ProtectSources {
			break
		}
		if _, err := fs.Stat(w.Repo.FS(context.TODO(), w.base), w.InRoot(source.Path)); err != nil || !filepath.IsLocal(source.Path) {
			return engine.Usagef("--protect-sources needs %s committed under %s, where agents can read it: commit it there, or drop the flag", source.Path, o.Workdir)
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
		return &engine.UsageError{Err: err}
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
	return engine.Usagef("%s holds an unfinished plan: finish it with `ralph run`, or replace it with --force", ItemsFile)
}

func (w *workspace) chooseBranch(goal string) error {
	const topicWords = 6
	onDefault, err := w.OnDefaultBranch()
	if w.branch = w.current; err == nil && (onDefault || !strings.HasPrefix(w.current, "ralph/")) {
		words := strings.Fields(goal)
		w.branch, err = w.FreeBranch(strings.Join(words[:min(len(words), topicWords)], " "))
	}
	return err
}

// readBundle notes the bundle that is there, and makes the tree that the agent starts from.
func (w *workspace) readBundle() (err error) {
	if w.found, err = w.onDisk(); err != nil {
		return err
	}
	if w.private, err = w.Repo.Ignored(context.TODO(), w.inRoot(bundleFiles)...); err != nil {
		return err
	}
	// An empty file hides the old plan, and being tracked, lets a snapshot see one that git ignores.
	blank := map[string][]byte{}
	for _, name := range draftFiles {
		if at := w.InRoot(name); !w.found[at].IsZero() || slices.Contains(w.private, at) {
			blank[name] = nil
		}
	}
	w.start, err = w.write(w.base, blank)
	return err
}

func (w *workspace) onDisk() (_ map[string]git.Entry, err error) {
	entries := map[string]git.Entry{}
	for _, name := range w.inRoot(bundleFiles) {
		if entries[name], err = w.Repo.HashFile(context.TODO(), name); err != nil {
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
func (w *workspace) read(tree git.ID, name string) ([]byte, error) {
	entry, err := w.Repo.Lookup(context.TODO(), tree, w.InRoot(name))
	if err != nil || entry.Mode != git.Regular && entry.Mode != git.Executable {
		return nil, err
	}
	return w.Repo.Read(context.TODO(), entry.ID)
}

// write returns tree with these files of the workdir.
func (w *workspace) write(tree git.ID, files map[string][]byte) (git.ID, error) {
	var changes []git.Change
	for name, content := range files {
		blob, err := w.Repo.WriteBlob(context.TODO(), content)
		if err != nil {
			return "", err
		}
		changes = append(changes, git.Change{Path: w.InRoot(name), New: git.Entry{Mode: git.Regular, ID: blob}})
	}
	return w.Repo.Edit(context.TODO(), tree, changes...)
}

func list(names []string) string { return text.OneLine(strings.Join(names, ", "), 300) }
