package proc

import (
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
)

// Command is a program to start.
type Command struct {
	Argv []string
	Dir  string
	// Env is the whole environment; nil inherits ours. Argv[0] is looked up on its PATH.
	Env []string
	// A nil stream is the null device.
	Stdin          io.Reader
	Stdout, Stderr io.Writer
	// Inherit lists extra open files that a trusted tool inherits, such as a lock.
	Inherit []*os.File
}

// ErrNotFound is wrapped by the error for a program that is not on PATH.
var ErrNotFound = exec.ErrNotFound

// Find returns the program that a Command with our own environment would start.
func Find(name string) (string, error) { return Command{Argv: []string{name}}.program(os.Environ()) }

// Installed reports whether Find finds the program.
func Installed(name string) bool {
	_, err := Find(name)
	return err == nil
}

// Shell returns the argv that runs script: with bash if there is one, else /bin/sh.
func Shell(script string) []string { return []string{shell(), "-c", script} }

var shell = sync.OnceValue(func() string {
	if bash, err := exec.LookPath("bash"); err == nil {
		return bash
	}
	return "/bin/sh"
})

// environ returns the command's environment, with PWD set to its folder. If a name is given twice, the last value
// counts.
func (c Command) environ() []string {
	env := c.Env
	if env == nil {
		env = os.Environ()
	}
	if filepath.IsAbs(c.Dir) {
		env = append(slices.Clip(env), "PWD="+c.Dir)
	}
	return (&exec.Cmd{Env: env}).Environ()
}

// program finds Argv[0] on the PATH of env. Relative entries are passed over,
// so that a file in the working tree can never stand in for a tool.
func (c Command) program(env []string) (string, error) {
	if len(c.Argv) == 0 {
		return "", &exec.Error{Err: exec.ErrNotFound}
	}
	name := c.Argv[0]
	if strings.Contains(name, "/") {
		return name, nil
	}
	for _, dir := range filepath.SplitList(Getenv(env, "PATH")) {
		if !filepath.IsAbs(dir) {
			continue
		}
		if path, err := exec.LookPath(filepath.Join(dir, name)); err == nil {
			return path, nil
		}
	}
	return "", &exec.Error{Name: name, Err: exec.ErrNotFound}
}
