package lane

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"time"

	"ralph/internal/ecosystem"
	"ralph/internal/git"
	"ralph/internal/proc"
)

// outputLimit bounds the output that a SetupError carries.
const outputLimit = 4000

// Setup says how a lane gets its dependencies.
type Setup struct {
	Command string // "": detected from the tree
	Keeper  *proc.Keeper
	Env     []string
	Secrets []proc.Secret
	Log     io.Writer
	Timeout time.Duration // zero: none
	// Retry runs a setup that failed again, even if nothing has changed since.
	Retry bool
}

// A SetupError is a setup command that failed.
type SetupError struct {
	Command string
	Exit    int
	Output  string // its end, masked
	Log     string // the file that holds all of it
}

func (e *SetupError) Error() string {
	return fmt.Sprintf("setup `%s` failed with exit status %d; mend it, or name a command that works with --setup", e.Command, e.Exit)
}

// ExitCode tells an ecosystem's installer that a command ran and failed.
func (e *SetupError) ExitCode() int { return e.Exit }

// provision runs setup unless what the last one left is still good for the tree.
func (l *Lane) provision(ctx context.Context, s Setup) error {
	if l.current(ctx, s) {
		l.stock.Tree = l.files.tree
		return nil
	}
	old := l.stock.product
	l.stock.product, l.failed = product{}, nil
	// Setup's output is told from the rest by starting with none. If we die half
	// way, the record claims none of it, and the next Reset removes it.
	if err := l.stock.save(l.State); err != nil {
		return err
	}
	projects, err := l.projects(ctx)
	if err != nil {
		return err
	}
	needed := s.Command != "" || len(projects) > 0
	if needed || len(old.Installed)+len(old.Made) > 0 {
		if err := l.files.clean(ctx, l.stock.keep()); err != nil {
			return err
		}
	}
	if needed {
		if err := l.install(ctx, s, projects); err != nil {
			l.stock.product = product{}
			return err
		}
	} else {
		l.stock.record(l.Dir, nil)
	}
	l.stock.Tree, l.stock.Command, l.stock.Workdir = l.files.tree, s.Command, l.files.repo.Prefix
	l.stock.Partial = l.stock.Partial || l.failed != nil
	return l.stock.save(l.State)
}

func (l *Lane) current(ctx context.Context, s Setup) bool {
	was, repo := &l.stock.product, l.files.repo
	if was.Tree == "" || was.Command != s.Command || was.Workdir != repo.Prefix || l.failed != nil && s.Retry {
		return false
	}
	wasFolder := func(dir string) bool {
		entry, err := repo.Lookup(ctx, was.Tree, dir)
		return err == nil && entry.Mode == git.Dir
	}
	changes, err := repo.Diff(ctx, was.Tree, l.files.tree)
	return err == nil && was.intact(l.Dir) && !slices.ContainsFunc(changes, func(c git.Change) bool {
		return ecosystem.IsManifest(c.Path) || was.Inputs.touchedBy(c, wasFolder)
	})
}

func (l *Lane) setupLog() string { return filepath.Join(l.State, "setup.log") }

// install runs setup in a clean lane, and records what it read and left.
func (l *Lane) install(ctx context.Context, s Setup, projects []*project) error {
	if err := errors.Join(os.RemoveAll(l.setupLog()), os.MkdirAll(l.Workdir(), 0o755)); err != nil {
		return err
	}
	log, err := proc.NewLog(l.setupLog(), s.Secrets)
	if err != nil {
		return err
	}
	defer log.Close()
	in := &installer{Lane: l, Setup: s, log: log}
	in.Log = io.MultiWriter(log, s.Log)
	l.stock.Borrowed = map[string]string{}

	reads := watchReads(l.Dir, l.State)
	err = in.all(ctx, projects)
	if failed, ok := errors.AsType[*SetupError](err); ok {
		l.failed = failed
	} else if err != nil {
		return err
	}
	l.stock.Inputs = reads()

	if err := l.files.refresh(ctx); err != nil {
		return err
	}
	left, err := l.files.survey(ctx)
	if err != nil {
		return err
	}
	l.stock.record(l.Dir, left.Untracked)
	if len(l.stock.Made) == 0 {
		// An installer lists folders to find manifests, which are watched anyway.
		l.stock.Inputs.Folders, l.stock.Inputs.Unknown = nil, false
	}
	if len(left.Changed) > 0 || len(left.Untracked) > 0 {
		// Tracked files that setup rewrote, and its bytecode, go.
		l.files.tidy = false
		if err := l.files.reset(ctx, l.files.tree, l.stock.keep()); err != nil {
			return err
		}
	}
	return l.lend()
}

func (c *checkout) refresh(ctx context.Context) error {
	err := c.Refresh(ctx)
	for _, m := range c.modules {
		err = errors.Join(err, m.refresh(ctx))
	}
	return err
}
