package lane

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"ralph/internal/ecosystem"
	"ralph/internal/proc"
	"ralph/internal/text"
)

// An installer is one run of setup. It implements ecosystem.Installer.
type installer struct {
	*Lane
	Setup
	log *proc.Log
	dir string // where commands run, from the lane's root
}

// all installs each project, and then runs the configured command. With one, a project
// gets only a copy of what the user has installed, and none if the command makes its own.
func (in *installer) all(ctx context.Context, projects []*project) error {
	words := strings.Fields(in.Command)
	for _, p := range projects {
		if slices.ContainsFunc(words, p.Setup.OwnInstall.Match) {
			continue
		}
		in.dir, p.CopyOnly = p.Dir, in.Command != ""
		err := p.Setup.Install(ctx, in, &p.Project)
		in.activate(p)
		if _, failed := errors.AsType[*SetupError](err); failed && (p.optional || p.CopyOnly) {
			in.record.Partial = true
			in.Logf("going on without the dependencies of %s", p.Dir)
		} else if err != nil {
			return err
		}
	}
	if in.Command == "" {
		return nil
	}
	in.dir = in.files.repo.Prefix
	err := in.Shell(ctx, in.Command)
	for _, p := range projects {
		in.activate(p)
	}
	return err
}

// activate turns on, for later commands, whatever is now installed in a project's folder.
func (in *installer) activate(p *project) {
	for _, e := range ecosystem.All {
		if e.Environment != nil {
			in.Export(e.Environment(filepath.Join(in.Dir, p.Dir))...)
		}
	}
}

func (in *installer) Export(vars ...string) {
	for _, pair := range vars {
		if !slices.Contains(in.record.Env, pair) {
			in.record.Env = append(in.record.Env, pair)
		}
	}
}

func (in *installer) Getenv(name string) string { return proc.Getenv(in.Env, name) }

func (in *installer) Watch(path string) { in.record.Watched[path] = stamp(path) }

func (in *installer) Logf(format string, args ...any) {
	fmt.Fprintf(in.Log, "ralph: "+format+"\n", args...)
}

func (in *installer) Shell(ctx context.Context, script string, vars ...string) error {
	return in.run(ctx, script, proc.Command{Argv: proc.Shell(script), Env: extend(in.Environ(in.Env), vars)})
}

func (in *installer) Exec(ctx context.Context, label, stdin string, argv ...string) error {
	return in.run(ctx, label, proc.Command{Argv: argv, Env: in.Env, Stdin: strings.NewReader(stdin)})
}

func (in *installer) run(ctx context.Context, label string, c proc.Command) error {
	c.Dir, c.Stdout, c.Stderr = filepath.Join(in.Dir, in.dir), in.Log, in.Log
	in.Logf("setup in %s: %s", c.Dir, label)
	limited, cancel := proc.WithTimeout(ctx, in.Timeout, context.DeadlineExceeded)
	defer cancel()
	code, err := in.Supervisor.Run(limited, c)
	if err != nil && ctx.Err() == nil && limited.Err() != nil {
		in.Logf("setup timed out after %s", in.Timeout)
		code, err = 124, nil
	}
	if err := errors.Join(err, in.Supervisor.Sweep()); err != nil {
		return fmt.Errorf("run setup `%s`: %w", label, err)
	}
	if code == 0 {
		return nil
	}
	return &SetupError{Command: label, Exit: code, Output: text.Tail(in.log.Tail(), outputLimit), Log: in.setupLog()}
}
