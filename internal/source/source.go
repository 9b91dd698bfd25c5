// Package source is where a run's items come from. It reads the plan out of a git
// tree, tells an agent's claims from its code, and records what has happened to
// the items, each by its stable key. Nothing above it knows a plan's format.
package source

import (
	"context"
	"fmt"
	"io/fs"
	"path/filepath"
	"sync/atomic"

	"ralph/internal/checkout"
	"ralph/internal/git"
	"ralph/internal/plan"
	"ralph/internal/text"
)

// A Source reads and edits one plan, in any tree. It is safe for concurrent use.
type Source struct {
	checkout    *checkout.Checkout
	format      plan.Format
	path        string            // of the plan, from the workdir
	outside     string            // the folder of a plan that lies outside the repository
	links       map[string]string // where the plan's linked siblings lead
	commits     bool
	commitsPlan bool // each change of the plan files is committed as it is made

	folder string // from the root, if the plan is a folder of files
	ext    string // of those files
	files  atomic.Pointer[[]File]
}

// New returns the source of p, which format reads; a plan with no file has no
// format. commits says whether the run commits its plan files. Adopt must follow.
func New(c *checkout.Checkout, format plan.Format, p *plan.Plan, commits bool) (*Source, error) {
	if format == nil {
		format = constant{p}
	} else if cacher, ok := format.(plan.Cacher); ok {
		format = cacher.Cached()
	}
	s := &Source{checkout: c, format: format, path: p.Path, links: map[string]string{}, commits: commits}
	if filepath.IsAbs(p.Path) {
		s.outside, s.path = filepath.Dir(p.Path), inTree(p.Path)
	}
	return s, s.findLinks(p)
}

// constant is the format of a plan that has no file, and so never changes.
type constant struct{ *plan.Plan }

func (c constant) Parse(string, []byte, fs.FS) *plan.Plan          { return c.Plan }
func (constant) Apply(data []byte, _ ...plan.Edit) ([]byte, error) { return data, nil }

// Load returns the plan as tree has it. The error is git's: the plan has its own.
func (s *Source) Load(ctx context.Context, tree git.ID) (*plan.Plan, error) {
	data, err := s.read(ctx, tree, s.path)
	if err != nil {
		return nil, err
	}
	workdir, err := s.workdir(ctx, tree)
	if err != nil {
		return nil, fmt.Errorf("read %s: %w", s.path, err)
	}
	return s.followLinks(s.format.Parse(s.path, data, workdir)), nil
}

// Path returns where trees hold the plan, from the root.
func (s *Source) Path() string { return s.checkout.InRoot(s.path) }

func (s *Source) workdir(ctx context.Context, tree git.ID) (fs.FS, error) {
	return fs.Sub(s.checkout.Repo.FS(ctx, tree), s.checkout.InRoot("."))
}

// Text returns a sibling of the plan as tree has it, or "" if there is none.
func (s *Source) Text(ctx context.Context, tree git.ID, name string) (string, error) {
	data, err := s.read(ctx, tree, name)
	return text.Lossy(data), err
}

// read returns a file of the workdir as tree has it, or nil.
func (s *Source) read(ctx context.Context, tree git.ID, name string) (data []byte, err error) {
	if name == "" {
		return nil, nil
	}
	entry, err := s.checkout.Repo.Lookup(ctx, tree, s.checkout.InRoot(name))
	if err == nil && !entry.IsZero() && entry.Mode != git.Dir {
		data, err = s.checkout.Repo.Read(ctx, entry.ID)
	}
	if err != nil {
		return nil, fmt.Errorf("read %s: %w", name, err)
	}
	return data, nil
}
