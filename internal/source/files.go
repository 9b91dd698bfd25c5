package source

import (
	"context"
	"fmt"
	"path"
	"slices"

	"ralph/internal/git"
	"ralph/internal/plan"
	"ralph/internal/rules"
)

// A File is the plan or one of its siblings. Everything else in a tree is code.
type File struct {
	Path    string // from the root
	Written bool   // by ralph, so an agent's edit of it is only a claim
	Ignored bool   // by git
	OnDisk  bool   // updated in the checkout, rather than by a commit
	Mirror  bool   // written for other tools, and no part of any tree that ralph makes
}

// Written selects the files that ralph writes.
func Written(f File) bool { return f.Written }

// OnDisk selects the files that no commit brings to the checkout.
func OnDisk(f File) bool { return f.OnDisk }

// Adopt makes p's files the plan files. No other call may be under way.
func (s *Source) Adopt(ctx context.Context, p *plan.Plan) error {
	if err := s.findLinks(p); err != nil {
		return err
	}
	p = s.followLinks(p)
	var files []File
	var names []string
	add := func(name string, f File) {
		if f.Path = s.checkout.InRoot(name); name != "" {
			files, names = append(files, f), append(names, f.Path)
		}
	}
	add(p.Path, File{Written: true})
	add(p.Files.Progress, File{Written: true})
	add(p.Files.Prompt, File{})
	add(p.Files.Loop, File{Mirror: true})
	onePass := p.Policy.Pick == plan.TakeAll
	for _, name := range p.Files.Context {
		if path.Dir(name) == path.Dir(p.Path) && !onePass {
			add(name, File{})
		}
	}
	if len(files) == 0 {
		s.files.Store(&files)
		return nil
	}
	ignored, err := s.checkout.Repo.Ignored(ctx, names...)
	if err != nil {
		return fmt.Errorf("ask whether git ignores the plan: %w", err)
	}
	for i := range files {
		f := &files[i]
		// The siblings of an ignored plan are as private as it is, unless they are tracked.
		if f.Ignored = slices.Contains(ignored, f.Path); !f.Ignored && slices.Contains(ignored, files[0].Path) {
			tracked, err := s.checkout.Tracks(ctx, f.Path)
			if err != nil {
				return err
			}
			f.Ignored = !tracked
		}
		f.OnDisk = f.Ignored || !s.commits || onePass
	}
	s.files.Store(&files)
	return nil
}

// Files returns the plan files, the mirror aside. The plan itself, if it has a file, comes first.
func (s *Source) Files() []File {
	return slices.DeleteFunc(slices.Clone(*s.files.Load()), func(f File) bool { return f.Mirror })
}

// File returns the plan file at a path from the root, if there is one.
func (s *Source) File(name string) (File, bool) {
	for _, f := range *s.files.Load() {
		if f.Path == name {
			return f, true
		}
	}
	return File{}, false
}

// Outputs names the files that ralph writes, from the root. No gate's result depends on them.
func (s *Source) Outputs() (names []string) {
	for _, f := range *s.files.Load() {
		if f.Written || f.Mirror {
			names = append(names, f.Path)
		}
	}
	return names
}

// Code returns the changes between two trees that are an agent's to make. That leaves
// out the files that ralph writes, and the deletion of any plan file, as by `git clean`.
func (s *Source) Code(ctx context.Context, from, to git.ID) ([]git.Change, error) {
	changes, err := s.checkout.Repo.Diff(ctx, from, to)
	return slices.DeleteFunc(changes, func(c git.Change) bool {
		f, ok := s.File(c.Path)
		return ok && (f.Written || f.Mirror || c.New.IsZero())
	}), err
}

// Copy returns tree with the plan files that wanted selects as from has them.
func (s *Source) Copy(ctx context.Context, tree, from git.ID, wanted func(File) bool) (git.ID, error) {
	var changes []git.Change
	for _, f := range s.Files() {
		if wanted(f) {
			entry, err := s.checkout.Repo.Lookup(ctx, from, f.Path)
			if err != nil {
				return "", err
			}
			changes = append(changes, git.Change{Path: f.Path, New: entry})
		}
	}
	return s.checkout.Repo.Edit(ctx, tree, changes...)
}

// Restore gives a plan file in the checkout the content that it has in the tree want,
// if it is missing there or still as in the tree stale. Anything else is the owner's edit.
func (s *Source) Restore(ctx context.Context, f File, stale, want git.ID) error {
	repo := s.checkout.Repo
	next, err := repo.Lookup(ctx, want, f.Path)
	if err != nil {
		return err
	}
	was, err := repo.Lookup(ctx, stale, f.Path)
	if err != nil || was == next {
		return err
	}
	now, err := s.checkout.Entry(ctx, f.Path, was)
	if err != nil || now != was && !now.IsZero() {
		return err
	}
	return repo.Revise(ctx, f.Path, was, next)
}

// Changed reports whether the code differs between two trees in more than white space.
func (s *Source) Changed(ctx context.Context, from, to git.ID) (bool, error) {
	changes, err := s.Code(ctx, from, to)
	if err != nil {
		return false, err
	}
	return rules.Substantive(rules.Diff{Changes: changes, Objects: s.checkout.Repo.Blobs(ctx)})
}
