package proc

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

func TestOutputComesWithTheFailure(t *testing.T) {
	t.Parallel()
	out, err := Output(t.Context(), Command{Argv: Shell("echo out; echo why >&2; exit 3")})
	if exit, ok := errors.AsType[*ExitError](err); !ok || exit.Code != 3 || exit.Stderr != "why" || string(out) != "out\n" {
		t.Errorf("Output = %q, %#v", out, err)
	}
}

func TestAProgramIsFoundOnlyOnTheAbsolutePartOfItsOwnPath(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	if err := os.Symlink("/bin/sh", filepath.Join(dir, "tool")); err != nil {
		t.Fatal(err)
	}
	for path, want := range map[string]error{dir: nil, ".:": exec.ErrNotFound} {
		if err := Run(t.Context(), Command{Argv: []string{"tool"}, Dir: dir, Env: []string{"PATH=" + path}}); !errors.Is(err, want) {
			t.Errorf("with PATH=%s: %v, want %v", path, err, want)
		}
	}
}

func TestACancelledToolReportsTheCause(t *testing.T) {
	t.Parallel()
	cause := errors.New("enough")
	ctx, cancel := context.WithCancelCause(t.Context())
	if err := Run(ctx, Command{Argv: Shell("echo; exec sleep 600"), Stdout: &cancelOnLine{cancel: func() { cancel(cause) }}}); !errors.Is(err, cause) {
		t.Errorf("Run = %v", err)
	}
}

func TestPipeAnswersLineByLine(t *testing.T) {
	t.Parallel()
	p, err := Open(Command{Argv: []string{"cat"}})
	if err != nil {
		t.Fatal(err)
	}
	_, _ = fmt.Fprintln(p, "ping")
	if line, err := p.ReadString('\n'); line != "ping\n" || errors.Join(err, p.Close(), p.Close()) != nil {
		t.Errorf("read %q, %v; Close = %v", line, err, p.Close())
	}
}
