package lane

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path"

	"ralph/internal/git"
	"ralph/internal/proc"
	"ralph/internal/sandbox"
)

// Rewrite runs s.Command on a clean checkout of tree, with nothing installed, in the folder
// of file. It returns that file as the command left it. A command that fails gives a *SetupError.
func (l *Lane) Rewrite(ctx context.Context, tree git.ID, file string, s Setup) (git.Entry, error) {
	l.files.tidy = false
	if err := l.files.reset(ctx, tree, l.record.keep()); err != nil {
		return git.Entry{}, err
	}
	if err := errors.Join(l.copyLocalFiles(ctx, nil), l.makeGitDir(), l.clearBeside(), sandbox.Reset(l.StandIns), os.RemoveAll(l.setupLog())); err != nil {
		return git.Entry{}, err
	}
	log, err := proc.NewLog(l.setupLog(), s.Secrets)
	if err != nil {
		return git.Entry{}, fmt.Errorf("open the setup log: %w", err)
	}
	defer log.Close()
	in := &installer{Lane: l, Setup: s, log: log, dir: path.Dir(file)}
	in.Log = io.MultiWriter(log, s.Log)
	if err := in.Shell(ctx, s.Command); err != nil {
		return git.Entry{}, err
	}
	left, _, err := l.Snapshot(ctx)
	if err != nil {
		return git.Entry{}, err
	}
	return l.files.repo.Lookup(ctx, left, file)
}
