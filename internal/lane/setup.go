package lane

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"ralph/internal/ecosystem"
	"ralph/internal/git"
	"ralph/internal/proc"
	"ralph/internal/sandbox"
	"ralph/internal/secret"
)

// HookFolder takes a commit hook to a lane, in a tree. It is no part of the project, so setup never depends on it.
const HookFolder = ".ralph-hook"

// outputLimit bounds the output that a SetupError carries.
const outputLimit = 4000

// Setup says how a lane gets its dependencies.
type Setup struct {
	Command    string // "": detected from the tree
	Supervisor *proc.Supervisor
	Env        []string
	Secrets    []secret.Secret
	Log        io.Writer
	Timeout    time.Duration // zero: none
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
	if l.upToDate(ctx, s) {
		l.record.Tree = l.files.tree
		return nil
	}
	old := l.record.setupResult
	l.record.setupResult, l.failed = setupResult{}, nil
	// Setup starts in a clean lane, so all that is untracked afterwards is its output.
	// The record is emptied first: after a crash, the next Reset then removes what was half made.
	if err := errors.Join(l.record.save(l.State), l.clearBeside(), sandbox.Reset(l.StandIns)); err != nil {
		return err
	}
	projects, err := l.projects(ctx)
	if err != nil {
		return err
	}
	needed := s.Command != "" || len(projects) > 0
	if needed || len(old.Installed)+len(old.Generated) > 0 {
		if err := l.files.clean(ctx, l.record.keep()); err != nil {
			return fmt.Errorf("clean the lane for setup: %w", err)
		}
	}
	if needed {
		if err := l.install(ctx, s, projects); err != nil {
			l.record.setupResult = setupResult{}
			return err
		}
	} else {
		l.record.addOutput(l.Dir, nil)
	}
	l.record.Tree, l.record.Command, l.record.Workdir = l.files.tree, s.Command, l.files.repo.Prefix
	l.record.Partial, l.record.Beside = l.record.Partial || l.failed != nil, l.beside()
	return l.record.save(l.State)
}

// upToDate reports whether the last setup's output is still valid for the lane's tree.
func (l *Lane) upToDate(ctx context.Context, s Setup) bool {
	was, repo := &l.record.setupResult, l.files.repo
	if was.Tree == "" || was.Command != s.Command || was.Workdir != repo.Prefix || l.failed != nil && s.Retry {
		return false
	}
	wasFolder := func(dir string) bool {
		entry, err := repo.Lookup(ctx, was.Tree, dir)
		return err == nil && entry.Mode == git.Dir
	}
	changes, err := repo.Diff(ctx, was.Tree, l.files.tree)
	return err == nil && was.intact(l.Dir) && !slices.ContainsFunc(changes, func(c git.Change) bool {
		return !strings.HasPrefix(c.Path, HookFolder+"/") && (was.dependsOnManifest(c) || was.Inputs.touchedBy(c, wasFolder))
	})
}

// dependsOnManifest reports whether c is a change of a manifest that calls for a new setup, even if
// the last one did not read that file. An edit of go.mod, say, does not call for a new `npm ci`.
func (p *setupResult) dependsOnManifest(c git.Change) bool {
	onlyIfRead := p.Command == "" && p.Inputs.Watched && !c.Old.IsZero() && !c.New.IsZero()
	return slices.ContainsFunc(ecosystem.All, func(e *ecosystem.Ecosystem) bool {
		_, isManifest := e.ManifestDir(c.Path)
		return isManifest && (e.Setup != nil || !onlyIfRead)
	})
}

func (l *Lane) setupLog() string { return filepath.Join(l.State, "setup.log") }

// install runs setup in a clean lane, and records what it read and left.
func (l *Lane) install(ctx context.Context, s Setup, projects []*project) error {
	if err := errors.Join(os.RemoveAll(l.setupLog()), os.MkdirAll(l.Workdir(), 0o755)); err != nil {
		return fmt.Errorf("prepare setup: %w", err)
	}
	log, err := proc.NewLog(l.setupLog(), s.Secrets)
	if err != nil {
		return fmt.Errorf("open the setup log: %w", err)
	}
	defer log.Close()
	in := &installer{Lane: l, Setup: s, log: log}
	in.Log = io.MultiWriter(log, s.Log)
	l.record.Watched = map[string]string{}

	reads := watchReads(l.Dir, l.State)
	err = in.all(ctx, projects)
	if failed, ok := errors.AsType[*SetupError](err); ok {
		l.failed = failed
	} else if err != nil {
		return err
	}
	l.record.Inputs = reads()
	if err := sandbox.Keep(l.StandIns); err != nil {
		return err
	}

	if err := l.files.refresh(ctx); err != nil {
		return fmt.Errorf("refresh the index after setup: %w", err)
	}
	left, err := l.files.survey(ctx)
	if err != nil {
		return fmt.Errorf("list what setup left: %w", err)
	}
	l.record.addOutput(l.Dir, left.Untracked)
	if len(l.record.Generated) == 0 {
		// An installer lists folders to find manifests, which are watched anyway.
		l.record.Inputs.Folders, l.record.Inputs.Unknown = nil, false
	}
	if len(left.Changed) > 0 || len(left.Untracked) > 0 {
		// Put back the tracked files that setup rewrote, and remove its bytecode.
		l.files.tidy = false
		if err := l.files.reset(ctx, l.files.tree, l.record.keep()); err != nil {
			return err
		}
	}
	return l.makeGitDir()
}

func (c *checkout) refresh(ctx context.Context) error {
	err := c.Refresh(ctx)
	for _, m := range c.modules {
		err = errors.Join(err, m.refresh(ctx))
	}
	return err
}
