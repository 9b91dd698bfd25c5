// Package gittest makes real git repositories for tests, out of reach of the
// developer's own configuration. It does not import package git, so a test can
// hold that package against the real program.
package gittest

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"ralph/internal/proc"
)

// Config is the global git configuration that Main installs.
const Config = `[user]
	name = Test
	email = test@example.invalid
[init]
	defaultBranch = main
[maintenance]
	auto = false
`

// Main runs a package's tests under a private HOME and git configuration, and
// exits. Call it from TestMain; it calls proc.Init first.
func Main(m *testing.M) {
	proc.Init()
	home, err := os.MkdirTemp("", "ralph-home-")
	if err == nil {
		err = isolate(home)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "make a private home:", err)
		os.Exit(1)
	}
	code := m.Run()
	_ = os.RemoveAll(home)
	os.Exit(code)
}

func isolate(home string) error {
	for _, variable := range os.Environ() {
		name, _, _ := strings.Cut(variable, "=")
		if strings.HasPrefix(name, "GIT_") || strings.HasPrefix(name, "XDG_") || name == "EMAIL" {
			_ = os.Unsetenv(name)
		}
	}
	_ = os.Setenv("HOME", home)
	_ = os.Setenv("GIT_CONFIG_NOSYSTEM", "1")
	return os.WriteFile(filepath.Join(home, ".gitconfig"), []byte(Config), 0o600)
}

// Repo is a checkout that fails the test when anything goes wrong in it.
type Repo struct {
	T   testing.TB
	Dir string // absolute, with symlinks resolved
}

// Folder returns an empty folder that is not a repository yet.
func Folder(t testing.TB) *Repo {
	t.Helper()
	dir, err := filepath.EvalSymlinks(t.TempDir())
	r := &Repo{T: t, Dir: dir}
	r.must(err)
	return r
}

// New returns a repository with no commit, on the branch main. initArgs go to git init.
func New(t testing.TB, initArgs ...string) *Repo {
	t.Helper()
	r := Folder(t)
	r.Git(append([]string{"init", "--quiet", "--template="}, initArgs...)...)
	return r
}

// Path returns the absolute form of a slash-separated path in the checkout.
func (r *Repo) Path(path string) string { return filepath.Join(r.Dir, path) }

// Write writes files, given as path, content, path, content, ...
// One that starts with #! is made executable.
func (r *Repo) Write(files ...string) {
	r.T.Helper()
	for i := 0; i < len(files); i += 2 {
		path, content, perm := r.Path(files[i]), files[i+1], os.FileMode(0o644)
		if strings.HasPrefix(content, "#!") {
			perm = 0o755
		}
		r.must(os.MkdirAll(filepath.Dir(path), 0o755))
		r.must(os.WriteFile(path, []byte(content), perm))
	}
}

// Read returns the content of a file in the checkout.
func (r *Repo) Read(path string) string {
	r.T.Helper()
	data, err := os.ReadFile(r.Path(path))
	r.must(err)
	return string(data)
}

// Commit writes files as Write does, commits the whole checkout and returns the commit's ID.
func (r *Repo) Commit(message string, files ...string) string {
	r.T.Helper()
	r.Write(files...)
	r.Git("add", "--all")
	r.Git("commit", "--quiet", "--allow-empty", "--message", message)
	return r.Git("rev-parse", "HEAD")
}

// Git runs git in the checkout and returns its output without the last newline.
func (r *Repo) Git(args ...string) string {
	r.T.Helper()
	out, err := r.Try("", args...)
	r.must(err)
	return out
}

// Try is Git with standard input, for a command that may fail.
func (r *Repo) Try(stdin string, args ...string) (string, error) {
	out, err := proc.Output(r.T.Context(), proc.Command{
		Argv:  append([]string{"git"}, args...),
		Dir:   r.Dir,
		Stdin: strings.NewReader(stdin),
	})
	return string(bytes.TrimSuffix(out, []byte("\n"))), err
}

func (r *Repo) must(err error) {
	r.T.Helper()
	if err != nil {
		r.T.Fatal(err)
	}
}
