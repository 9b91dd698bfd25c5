package source

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"ralph/internal/git"
	"ralph/internal/plan"
	"ralph/internal/rules"
)

// A File is the plan or one of its siblings. Everything else in a tree is code.
type File struct {
	Path    string // from the root
	Written bool   // ralph writes it, so an agent's edit of it is only a claim
	Ignored bool   // git ignores it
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
	s.commitsPlan = s.commits && p.Policy.Pick != plan.SinglePass
	s.files.Store(new([]File))
	written := append([]string{p.Path, p.Files.Progress}, p.Files.Items...)
	if strings.HasPrefix(cmp.Or(p.Files.Items...), p.Path+"/") {
		s.folder, s.ext, written = s.Path(), path.Ext(p.Files.Items[0]), append(slices.Clone(p.Files.Items), p.Files.Progress)
	}
	siblings := []string{p.Files.Prompt}
	for _, name := range p.Files.Context {
		if path.Dir(name) == path.Dir(p.Path) && p.Policy.Pick != plan.SinglePass {
			siblings = append(siblings, name)
		}
	}
	return s.add(ctx, slices.Concat(s.named(File{Written: true}, written...), s.named(File{}, siblings...), s.named(File{Mirror: true}, p.Files.Loop)))
}

// Discover adds the files that the owner has put in a plan that is a folder. One call may be under way at a time.
func (s *Source) Discover(ctx context.Context) error {
	if s.folder == "" {
		return nil
	}
	names, err := fs.Glob(os.DirFS(filepath.Join(s.checkout.Repo.Root, s.checkout.Repo.Prefix)), plan.Literal(s.path)+"/*"+s.ext)
	if err != nil {
		return err
	}
	return s.add(ctx, s.named(File{Written: true}, names...))
}

// named returns a file like f for each name from the workdir, but for those that are known already.
func (s *Source) named(f File, names ...string) (files []File) {
	known := map[string]bool{}
	for _, f := range *s.files.Load() {
		known[f.Path] = true
	}
	for _, name := range names {
		if f.Path = s.checkout.InRoot(inTree(name)); name != "" && !known[f.Path] {
			files = append(files, f)
		}
	}
	return files
}

// add finds out how git treats new plan files, and makes them known.
func (s *Source) add(ctx context.Context, added []File) error {
	if len(added) == 0 {
		return nil
	}
	files := slices.Concat(*s.files.Load(), added)
	var names []string
	for _, f := range files {
		names = append(names, f.Path)
	}
	ignored, err := s.checkout.Repo.Ignored(ctx, names...)
	if err != nil {
		return fmt.Errorf("ask whether git ignores the plan: %w", err)
	}
	for i := range files {
		f := &files[i]
		// The siblings of an ignored plan are as private as it is, unless they are tracked.
		if f.Ignored = s.outside != "" || slices.Contains(ignored, f.Path); !f.Ignored && files[0].Ignored {
			tracked, err := s.checkout.Tracks(ctx, f.Path)
			if err != nil {
				return err
			}
			f.Ignored = !tracked
		}
		f.OnDisk = f.Ignored || !s.commitsPlan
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
	inFolder := s.folder != "" && path.Dir(name) == s.folder && path.Ext(name) == s.ext
	return File{Path: name, Written: inFolder}, inFolder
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

// Copy returns tree with the plan files that wanted selects replaced by their versions in the tree from.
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

// Changed reports whether the code differs between two trees in more than white space.
func (s *Source) Changed(ctx context.Context, from, to git.ID) (bool, error) {
	changes, err := s.Code(ctx, from, to)
	if err != nil {
		return false, err
	}
	return rules.Substantive(rules.Diff{Changes: changes, Objects: s.checkout.Repo.Blobs(ctx)})
}
