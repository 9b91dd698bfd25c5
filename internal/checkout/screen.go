package checkout

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"ralph/internal/git"
	"ralph/internal/journal"
	"ralph/internal/lane"
	"ralph/internal/rules"
	"ralph/internal/secret"
)

// A Screen takes out of a tree the files that no ref may hold: the owner's untracked
// ones, also where they are moved, and any with a secret. It is safe for concurrent use.
type Screen struct {
	repo *git.Repo

	mu      sync.Mutex
	noted   [2]git.ID // what Owners was last told
	secrets *lane.Secrets
	known   int                 // how many secrets there were when leaks was begun
	leaks   map[git.Change]bool // so that a file is read once
	edits   map[git.Change]bool // the owner's edits that have been read
}

// NewScreen returns a screen for the checkout. It reads nothing until it is used.
func NewScreen(repo *git.Repo) *Screen {
	return &Screen{repo: repo, leaks: map[git.Change]bool{}, edits: map[git.Change]bool{}}
}

// untrackedList holds the marks of the owner's files that no ref may hold. It is
// on disk, since work on such a file may be kept long after the file is gone.
func untrackedList(repo *git.Repo) string {
	return filepath.Join(string(journal.HomeIn(repo.GitDir)), "untracked")
}

// marks returns the two keys under which the list knows a changed file. The first is its path with the
// committed version, so it lapses with a commit there. The second is its content, so it follows a rename.
func marks(c git.Change) []string { return []string{string(c.Old.ID) + c.Path, string(c.New.ID)} }

func (s *Screen) untracked() map[string]bool {
	data, _ := os.ReadFile(untrackedList(s.repo)) // missing until there is one
	paths := map[string]bool{}
	for p := range strings.SplitSeq(string(data), "\x00") {
		paths[p] = true
	}
	return paths
}

// Owners takes tree as commit with the owner's uncommitted work, and notes the files that no ref
// may hold from then on: the new ones, and the edited ones that gain a secret.
func (s *Screen) Owners(ctx context.Context, commit, tree git.ID) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.noted == [2]git.ID{commit, tree} {
		return nil
	}
	err := s.note(ctx, commit, tree)
	if err == nil {
		s.noted = [2]git.ID{commit, tree}
	}
	return err
}

func (s *Screen) note(ctx context.Context, commit, tree git.ID) error {
	changes, err := s.changes(ctx, commit, tree)
	if err != nil || len(changes) == 0 {
		return err
	}
	known := s.untracked()
	var added []string
	for _, c := range changes {
		private := c.Old.IsZero()
		if !private && !s.edits[c] {
			if private, err = rules.EditAddsSecret(s.repo.Blobs(ctx), c); err != nil {
				return err
			}
			s.edits[c] = true
		}
		if private {
			added = append(added, slices.DeleteFunc(marks(c), func(mark string) bool { return known[mark] })...)
		}
	}
	if len(added) == 0 {
		return nil
	}
	file, err := os.OpenFile(untrackedList(s.repo), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err == nil {
		_, err = file.WriteString("\x00" + strings.Join(added, "\x00"))
		err = errors.Join(err, file.Close())
	}
	if err != nil {
		return fmt.Errorf("note your untracked files: %w", err)
	}
	return nil
}

// Public returns tree with each file that no ref may hold as the commit has it, and the paths of those files.
func (s *Screen) Public(ctx context.Context, commit, tree git.ID) (public git.ID, hidden []string, err error) {
	changes, err := s.changes(ctx, commit, tree)
	if err != nil || len(changes) == 0 {
		return tree, nil, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	secrets, err := s.current(ctx)
	if err != nil {
		return "", nil, err
	}
	untracked := s.untracked()
	var private []git.Change
	for _, c := range changes {
		owners := !c.New.IsZero() && slices.ContainsFunc(marks(c), func(mark string) bool { return untracked[mark] })
		if _, read := s.leaks[c]; !read && !owners {
			leaks, err := rules.AddsSecret(s.repo.Blobs(ctx), c, secrets)
			if err != nil {
				return "", nil, err
			}
			s.leaks[c] = leaks
		}
		if owners || s.leaks[c] {
			private = append(private, c)
		}
	}
	if len(private) == 0 {
		return tree, nil, nil
	}
	public, err = s.repo.Edit(ctx, tree, git.Undo(private)...)
	return public, git.Paths(private), err
}

// Redact returns a commit's message without its secrets.
func (s *Screen) Redact(ctx context.Context, message string) (string, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	secrets, err := s.current(ctx)
	return rules.Redact(message, secrets), err
}

func (s *Screen) current(ctx context.Context) ([]secret.Secret, error) {
	if s.secrets == nil {
		lanes, err := lane.NewCache(ctx, s.repo)
		if err != nil {
			return nil, err
		}
		s.secrets = lanes.Secrets(ctx, os.Environ())
	}
	all := s.secrets.All()
	if len(all) != s.known {
		s.known = len(all)
		clear(s.leaks)
	}
	return all, nil
}

func (s *Screen) changes(ctx context.Context, commit, tree git.ID) ([]git.Change, error) {
	if tree == "" || s.repo.GitDir == journal.PrivateGitDir(s.repo.Root) { // nobody pushes from that one
		return nil, nil
	}
	var base git.ID
	var err error
	if commit != "" { // one that has been pruned is as none
		if base, err = s.repo.Resolve(ctx, string(commit)+"^{tree}"); err != nil {
			return nil, err
		}
	}
	return s.repo.Diff(ctx, base, tree)
}
