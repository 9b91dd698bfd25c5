// Package rules judges a candidate by its diff alone, before any gate runs.
//
// Only what the diff adds counts, and the diff is read as a whole, so a secret that only moves is not new. A file over
// 16 MB is read only for secrets.
package rules

import (
	"bytes"
	"fmt"
	"io"
	"slices"

	"ralph/internal/git"
	"ralph/internal/secret"
)

// The rules that a Violation can name.
const (
	Scope     = "scope"
	Protected = "protected"
	Secret    = "secret"
	Submodule = "submodule"
	Conflict  = "conflict"
	Junk      = "junk"
)

// readLimit is the size of the largest file that is read whole.
const readLimit = 16 << 20

// Diff is what a candidate changes, with paths from the repository's root.
type Diff struct {
	Changes []git.Change
	Objects Objects
}

// Objects reads blobs, as git.Blobs does.
type Objects interface {
	Read(git.ID) ([]byte, error)
	Size(git.ID) (int64, error)
	Copy(io.Writer, git.ID) error
}

// Limits is what an item may do.
type Limits struct {
	// Allowed and Protected hold files, folders or globs. With no Allowed, all is in scope.
	Allowed, Protected []string
	Secrets            []secret.Secret
}

// Violation is a broken rule. It never holds a secret's value.
type Violation struct {
	Rule    string `json:"rule"`
	Path    string `json:"path"`
	Message string `json:"message"` // what is wrong; the owner reads it too
	Advice  string `json:"advice"`  // what the agent is to do about the file
}

// Check returns every rule that the diff breaks.
func Check(d Diff, limits Limits) ([]Violation, error) {
	var (
		found []Violation
		leaks leaks
	)
	for _, c := range d.Changes {
		found = append(found, checkPath(c, limits)...)
	}
	for _, side := range []side{after, before} {
		for _, c := range d.Changes {
			if side == before && len(leaks.found) == 0 {
				continue
			}
			inside, err := d.leaksOf(c, side, limits)
			if err != nil {
				return nil, err
			}
			if side == after {
				leaks.add(c, inside, limits)
			} else {
				leaks.excuse(c, inside, limits)
			}
		}
	}
	found = append(found, leaks.violations()...)
	for i, v := range found {
		found[i].Path, found[i].Message = secret.Mask(v.Path, limits.Secrets), secret.Mask(v.Message, limits.Secrets)
	}
	return found, nil
}

// AddsSecret reports whether one change, taken alone, breaks the rule on secrets.
func AddsSecret(objects Objects, c git.Change, secrets []secret.Secret) (bool, error) {
	found, err := Check(Diff{[]git.Change{c}, objects}, Limits{Secrets: secrets})
	return slices.ContainsFunc(found, func(v Violation) bool { return v.Rule == Secret }), err
}

// EditAddsSecret reports whether an edit adds a value that merely looks like a secret. Such a guess is too weak to
// refuse the work, but enough to keep the file out of a ref.
func EditAddsSecret(objects Objects, c git.Change) (bool, error) {
	const head = 1 << 20
	d := Diff{Objects: objects}
	now, _, err := d.read(c, after)
	found := secret.InFile(c.Path, now[:min(len(now), head)])
	if err != nil || len(found) == 0 {
		return false, err
	}
	was, _, err := d.read(c, before)
	return slices.ContainsFunc(found, func(s secret.Secret) bool { return !bytes.Contains(was, []byte(s.Value)) }), err
}

// side is one end of a diff.
type side int

const (
	before side = iota
	after
)

func (s side) of(c git.Change) git.Entry { return [...]git.Entry{before: c.Old, after: c.New}[s] }

// read returns the content of one side of a change. ok is false if that side is no blob, or is over readLimit.
func (d Diff) read(c git.Change, s side) (content []byte, ok bool, err error) {
	entry := s.of(c)
	if entry.ID == "" || entry.Mode == git.Submodule {
		return nil, false, nil
	}
	size, err := d.Objects.Size(entry.ID)
	if ok = err == nil && size <= readLimit; ok {
		content, err = d.Objects.Read(entry.ID)
	}
	if err != nil {
		return nil, false, fmt.Errorf("read %s: %w", c.Path, err)
	}
	return content, ok, nil
}

func violation(rule, path, fault, advice string) Violation {
	return Violation{Rule: rule, Path: path, Message: path + " " + fault + ".", Advice: advice}
}
