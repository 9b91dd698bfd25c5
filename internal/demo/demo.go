// Package demo shows a whole run: the real engine, on a sample project in a
// temporary folder, with a shell script in place of a model.
package demo

import (
	"context"
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"ralph/internal/journal"
	"ralph/internal/proc"
	"ralph/internal/ui"
)

//go:embed sample
var sample embed.FS

// Run makes the sample project, runs its plan, and tells the story on out. The
// project stays, for the user to look at; nothing outside its folder is read or written.
func Run(ctx context.Context, out io.Writer) (err error) {
	root, err := os.MkdirTemp("", "ralph-demo-")
	if err != nil {
		return fmt.Errorf("make a folder for the demo: %w", err)
	}
	d := demo{dir: filepath.Join(root, "till"), home: filepath.Join(root, "home")}
	defer func() {
		if _ = os.RemoveAll(d.home); err != nil { // it holds only the lanes
			_ = os.RemoveAll(root)
		}
	}()
	if d.ralph, err = os.Executable(); err != nil {
		return err
	}
	if err := d.create(ctx); err != nil {
		return fmt.Errorf("make the sample project: %w", err)
	}
	fmt.Fprint(out, opening)
	state, err := d.play(ctx, out)
	if err != nil {
		return fmt.Errorf("the demo's run failed: %w; `ralph doctor` may say why", err)
	}
	page := filepath.Join(root, "report.html")
	if err := proc.Run(ctx, d.command(d.ralph, "report", "--output", page)); err != nil {
		return err
	}
	closing(out, state, d.dir, page)
	return nil
}

type demo struct{ ralph, dir, home string }

// command runs in the sample project, with none of the user's settings or variables.
func (d demo) command(argv ...string) proc.Command {
	return proc.Command{Argv: argv, Dir: d.dir, Env: []string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + d.home, "TMPDIR=" + os.TempDir(), "GIT_CONFIG_NOSYSTEM=1",
	}}
}

func (d demo) create(ctx context.Context) error {
	files, err := fs.Sub(sample, "sample")
	if err != nil {
		return err
	}
	identity := []byte("[user]\n\tname = ralph demo\n\temail = demo@ralph.invalid\n[init]\n\tdefaultBranch = main\n")
	if err := errors.Join(os.CopyFS(d.dir, files), os.Mkdir(d.home, 0o700), os.WriteFile(filepath.Join(d.home, ".gitconfig"), identity, 0o600)); err != nil {
		return err
	}
	if !proc.Installed("git") {
		return errors.New("git is not on PATH: install git 2.39 or later")
	}
	return proc.Run(ctx, d.command(proc.Shell(`git init -q && git add -A && git commit -q -m "Start a till"`)...))
}

// play runs the plan, and prints its events as `ralph run` does, with the asides between them.
func (d demo) play(ctx context.Context, out io.Writer) (*journal.State, error) {
	events, sink := io.Pipe()
	run := d.command(d.ralph, "run", "--json", "--no-overlap") // so that it tells one story at a time
	run.Stdout = sink
	go func() { sink.CloseWithError(proc.Run(ctx, run)) }()
	defer func() { _, _ = io.Copy(io.Discard, events) }() // the run must have ended before its folder goes

	state, show := &journal.State{}, ui.Plain(out)
	for lines := json.NewDecoder(events); ; {
		var e journal.Event
		if err := lines.Decode(&e); errors.Is(err, io.EOF) {
			return state, nil
		} else if err != nil {
			return nil, err
		}
		state.Apply(e)
		tell(out, show, e, state)
	}
}
