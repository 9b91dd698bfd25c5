// Package rules judges a candidate by its diff alone, before any gate runs.
//
// Only what the diff adds is held against it, and the diff is read as a whole, so
// that files and tests may be renamed, moved and split. Tests are read as text, in
// Go, Python, JavaScript, TypeScript, Rust and Java: an assertion that is merely
// made weaker, or a runner configured to run less, is for the gates and the
// reviewer to find. The content of a file over 16 MB is not read.
package rules

import (
	"fmt"

	"ralph/internal/git"
	"ralph/internal/proc"
)

// The rules that a Violation can name.
const (
	Scope     = "scope"
	Protected = "protected"
	Secret    = "secret"
	Tests     = "tests"
	Submodule = "submodule"
	Conflict  = "conflict"
)

// readLimit is the size of the largest file whose content is read.
const readLimit = 16 << 20

// Diff is what a candidate changes, with paths from the repository's root.
type Diff struct {
	Changes []git.Change
	Objects interface {
		Read(git.ID) ([]byte, error)
		Size(git.ID) (int64, error)
	}
}

// Limits is what an item may do.
type Limits struct {
	// Allowed and Protected hold files, folders or globs. With no Allowed, all is in scope.
	Allowed, Protected []string
	Secrets            []proc.Secret
	AllowTests         bool
	// ItemText permits weakening the test files that it names.
	ItemText string
}

// Violation is a broken rule. It never holds a secret's value.
type Violation struct {
	Rule    string `json:"rule"`
	Path    string `json:"path"`
	Message string `json:"message"` // to the agent: what is wrong, and what to do
}

// Check returns every rule that the diff breaks.
func Check(d Diff, limits Limits) ([]Violation, error) {
	var (
		found  []Violation
		leaks  leaks
		suites suites
	)
	for _, c := range d.Changes {
		found = append(found, checkPath(c, limits)...)
	}
	for _, side := range []side{after, before} {
		for _, c := range d.Changes {
			lang := languageOf(c.Path)
			if limits.AllowTests {
				lang = nil
			}
			if side == before && lang == nil && len(leaks.found) == 0 {
				continue
			}
			content, _, err := d.read(c, side)
			if err != nil {
				return nil, err
			}
			if side == after {
				leaks.add(c, content, limits)
			} else {
				leaks.excuse(c, content, limits)
			}
			if lang != nil && len(content) > 0 {
				suites[side].add(lang.read(c.Path, content))
			}
		}
	}
	found = append(found, leaks.violations()...)
	found = append(found, suites.compare(limits.ItemText)...)
	for i, v := range found {
		found[i].Path, found[i].Message = proc.Mask(v.Path, limits.Secrets), proc.Mask(v.Message, limits.Secrets)
	}
	return found, nil
}

// side is one end of a diff.
type side int

const (
	before side = iota
	after
)

// read returns one side of a change; ok is false where that is no blob, or too large a one.
func (d Diff) read(c git.Change, s side) (content []byte, ok bool, err error) {
	entry := [...]git.Entry{before: c.Old, after: c.New}[s]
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

func violation(rule, path, format string, args ...any) Violation {
	return Violation{Rule: rule, Path: path, Message: path + " " + fmt.Sprintf(format, args...)}
}
