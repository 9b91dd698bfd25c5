package engine

import (
	"context"
	"os"
	"path"
	"path/filepath"
	"slices"

	"ralph/internal/git"
	"ralph/internal/plan"
)

// A book is the plan file or one of its siblings. The engine keeps the books;
// everything else in a tree is code.
type book struct {
	path    string // from the root
	written bool   // by the engine, so an agent's edit is only a claim
	ignored bool   // by git
	onDisk  bool   // updated in the checkout, rather than by a commit
}

func (e *Engine) listBooks() error {
	p := e.plan
	e.books = nil
	add := func(name string, written bool) {
		if name != "" {
			e.books = append(e.books, book{path: e.InRoot(name), written: written})
		}
	}
	add(p.Path, true)
	add(p.Files.Progress, true)
	add(p.Files.Prompt, false)
	for _, name := range p.Files.Context {
		if path.Dir(name) == path.Dir(p.Path) && p.Policy.Pick != plan.TakeAll {
			add(name, false)
		}
	}
	if len(e.books) == 0 {
		return nil
	}
	var names []string
	for _, b := range e.books {
		names = append(names, b.path)
	}
	ignored, err := e.Repo.Ignored(context.TODO(), names...)
	for i, b := range e.books {
		// The siblings of an ignored plan are as private as it is.
		b.ignored = slices.Contains(ignored, b.path) || slices.Contains(ignored, e.InRoot(p.Path)) && !e.tracked(b.path)
		b.onDisk = b.ignored || !e.settings.Commit || p.Policy.Pick == plan.TakeAll
		e.books[i] = b
	}
	return err
}

// writtenBooks names the files that the engine writes, from the root.
func (e *Engine) writtenBooks() (names []string) {
	for _, name := range []string{e.plan.Path, e.plan.Files.Progress, e.plan.Files.Loop} {
		if name != "" {
			names = append(names, e.InRoot(name))
		}
	}
	return names
}

func (e *Engine) tracked(name string) bool {
	blob, _ := e.Repo.Resolve(context.TODO(), "HEAD:"+name) // an error will show again where it matters
	return blob != ""
}

func (e *Engine) book(name string) (book, bool) {
	i := slices.IndexFunc(e.books, func(b book) bool { return b.path == name })
	if i < 0 {
		return book{}, false
	}
	return e.books[i], true
}

// code returns the changes between two trees that are an agent's to make. That
// leaves out the books, and their deletion, as by `git clean`.
func (e *Engine) code(from, to git.ID) ([]git.Change, error) {
	changes, err := e.Repo.Diff(context.TODO(), from, to)
	return slices.DeleteFunc(changes, func(c git.Change) bool {
		b, isBook := e.book(c.Path)
		return isBook && (b.written || c.New.IsZero()) || e.plan.Files.Loop != "" && c.Path == e.InRoot(e.plan.Files.Loop)
	}), err
}

// withBooks returns tree with those books that keep accepts as source has them.
func (e *Engine) withBooks(tree, source git.ID, keep func(book) bool) (git.ID, error) {
	var changes []git.Change
	for _, b := range e.books {
		if !keep(b) {
			continue
		}
		entry, err := e.Repo.Lookup(context.TODO(), source, b.path)
		if err != nil {
			return "", err
		}
		changes = append(changes, git.Change{Path: b.path, New: entry})
	}
	return e.Repo.Edit(context.TODO(), tree, changes...)
}

func written(b book) bool { return b.written }

// read returns a file of the workdir as tree has it, or nil.
func (e *Engine) read(tree git.ID, name string) ([]byte, error) {
	if name == "" {
		return nil, nil
	}
	entry, err := e.Repo.Lookup(context.TODO(), tree, e.InRoot(name))
	if err != nil || entry.IsZero() {
		return nil, err
	}
	return e.Repo.Read(context.TODO(), entry.ID)
}

// inCheckout returns what the checkout holds at a path. It starts no process if that is likely.
func (e *Engine) inCheckout(name string, likely git.Entry) (git.Entry, error) {
	if _, err := os.Stat(filepath.Join(e.Repo.Root, name)); os.IsNotExist(err) {
		return git.Entry{}, nil
	} else if e.Repo.Holds(name, likely.ID) {
		return likely, nil
	}
	return e.Repo.HashFile(context.TODO(), name)
}
