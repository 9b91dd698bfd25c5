package lane

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"ralph/internal/ecosystem"
	"ralph/internal/git"
)

// patchLimit bounds the patch of one submodule.
const patchLimit = 64 << 20

// A module is a submodule in a lane, served from the user's own copy of it. One
// that they have not initialised is an empty folder, as it is for them.
type module struct {
	checkout
	commit git.ID // "" if the user does not have it
	want   git.ID // that commit's tree
}

// An Edit is a change inside a submodule, which no snapshot can hold.
type Edit struct{ Path, Patch string }

func (c *checkout) module(p string) *module {
	if i := slices.IndexFunc(c.modules, func(m *module) bool { return m.prefix == c.prefix+p+"/" }); i >= 0 {
		return c.modules[i]
	}
	return nil
}

// findModules lists the submodules of the checkout's tree.
func (c *checkout) findModules(ctx context.Context) error {
	links, err := c.repo.Submodules(ctx, c.tree)
	if err != nil {
		return fmt.Errorf("list the submodules of %s: %w", c.dir(), err)
	}
	var modules []*module
	for _, link := range links {
		m, err := c.openModule(ctx, link.Path, link.New.ID)
		if err != nil {
			return err
		}
		modules = append(modules, m)
	}
	c.modules = modules
	return nil
}

func (c *checkout) openModule(ctx context.Context, p string, commit git.ID) (*module, error) {
	if m := c.module(p); m != nil && m.commit == commit {
		return m, nil
	}
	m := &module{checkout: checkout{source: c.source, cache: c.cache, root: c.root, prefix: c.prefix + p + "/"}}
	src, err := c.cache.submodule(ctx, c.prefix+p)
	if err != nil {
		return nil, err
	}
	if src != nil {
		if found, err := src.repo.ReadCommit(ctx, commit); err == nil {
			m.source, m.commit, m.want = src, commit, found.Tree
		}
	}
	if m.want == "" {
		if m.want, err = c.repo.Edit(ctx, ""); err != nil {
			return nil, err
		}
	}
	index := fmt.Sprintf("module-%.8x.index", sha256.Sum256([]byte(m.prefix)))
	m.Workspace = m.repo.Workspace(m.dir(), filepath.Join(filepath.Dir(c.Index), index))
	return m, nil
}

func (m *module) restore(ctx context.Context, keep keepSet) error {
	if !exists(filepath.Join(m.dir(), ".git")) {
		m.tidy = false
	}
	if err := m.reset(ctx, m.want, keep); err != nil {
		return err
	}
	if m.commit == "" {
		return remove(filepath.Join(m.dir(), ".git"))
	}
	return m.makeGitDir(m.commit, nil)
}

// edits finds what changed inside submodules, at any depth.
func (c *checkout) edits(ctx context.Context, keep keepSet) (edits []Edit, err error) {
	for _, p := range c.linked {
		if p = path.Clean(p); strings.Contains(ecosystem.OnDisk(c.dir(), ".").Read(".gitmodules"), "= "+p+"\n") {
			edits = append(edits, Edit{Path: c.prefix + p}) // a submodule that the agent added
		}
	}
	for _, m := range c.modules {
		if m.commit == "" && exists(filepath.Join(m.dir(), ".git")) {
			continue // the agent fetched it, and there is nothing to compare with
		}
		if !m.present() {
			edits = append(edits, Edit{Path: strings.TrimSuffix(m.prefix, "/")})
			c.tidy = false
			continue
		}
		tree, err := m.snapshot(ctx, keep, nil)
		if err != nil {
			return nil, err
		}
		if tree != m.want {
			patch, err := m.repo.Patch(ctx, m.want, tree, patchLimit)
			if err != nil {
				return nil, fmt.Errorf("diff submodule %s: %w", m.prefix, err)
			}
			edits = append(edits, Edit{strings.TrimSuffix(m.prefix, "/"), patch})
		}
		inner, err := m.edits(ctx, keep)
		if err != nil {
			return nil, err
		}
		edits = append(edits, inner...)
	}
	return edits, nil
}

// makeGitDir makes the checkout's own .git anew, with HEAD at head.
func (c *checkout) makeGitDir(head git.ID, exclude []string) error {
	lender, err := c.lender()
	if err != nil {
		return err
	}
	gitDir := filepath.Join(c.dir(), ".git")
	if err := errors.Join(remove(gitDir), lender.Lend(gitDir, head, c.Index, exclude)); err != nil {
		return fmt.Errorf("make %s: %w", gitDir, err)
	}
	return nil
}
