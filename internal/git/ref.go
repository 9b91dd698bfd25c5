package git

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"ralph/internal/proc"
)

const (
	branchRefs = "refs/heads/"
	ourRefs    = "refs/ralph/"
)

var updateRef = call{args: []string{"update-ref", "-m", "ralph", "--stdin"}}

// SetRef points ref, a full name, at id. To move a branch of the user's, use Advance.
func (r *Repo) SetRef(ctx context.Context, ref string, id ID) error {
	if !r.isID(id) {
		return fmt.Errorf("set %s: %q is not an object ID", ref, id)
	}
	return r.changeRef(ctx, ref, fmt.Sprintf("update %s %s", ref, id))
}

// DeleteRef removes ref, if it exists.
func (r *Repo) DeleteRef(ctx context.Context, ref string) error {
	return r.changeRef(ctx, ref, "delete "+ref)
}

func (r *Repo) changeRef(ctx context.Context, ref, instruction string) error {
	if !strings.HasPrefix(ref, "refs/") || !validRef(ref) {
		return fmt.Errorf("%q is not a valid ref name", ref)
	}
	change := func() error {
		return r.exchange(ctx, &r.refWriter, updateRef, func(p *proc.Pipe) error {
			if err := prepare(p, instruction); err != nil {
				return err
			}
			_, err := ask(p, "commit")
			return err
		})
	}
	err := change()
	// Only we write these refs, so a lock that git timed out on was left by a crash.
	if err != nil && strings.HasPrefix(ref, ourRefs) && os.Remove(filepath.Join(r.CommonDir, ref+".lock")) == nil {
		err = change()
	}
	return err
}

// prepare opens a transaction. Git holds the ref's lock until it reads "commit" or its input ends.
func prepare(p *proc.Pipe, instruction string) error {
	_, err := ask(p, "start")
	if err == nil {
		_, err = ask(p, instruction+"\nprepare")
	}
	return err
}

// Refs returns the refs whose full names start with prefix, by full name.
func (r *Repo) Refs(ctx context.Context, prefix string) (map[string]ID, error) {
	folder := cmp.Or(prefix[:strings.LastIndexByte(prefix, '/')+1], "refs/")
	out, err := r.git(ctx, "for-each-ref", "--format=%(objectname) %(refname)", "--", folder)
	if err != nil {
		return nil, err
	}
	refs := map[string]ID{}
	for line := range strings.SplitSeq(out, "\n") {
		if id, name, ok := strings.Cut(line, " "); ok && strings.HasPrefix(name, prefix) {
			refs[name] = ID(id)
		}
	}
	return refs, nil
}

func (r *Repo) isID(id ID) bool {
	return len(id) == len(r.emptyTree()) && strings.Trim(string(id), "0123456789abcdef") == ""
}

// ValidBranch reports whether git accepts name for a branch.
func ValidBranch(name string) bool {
	return name != "HEAD" && name != "@" && !strings.HasPrefix(name, "-") && validRef(name)
}

// validRef holds the rules of git check-ref-format.
func validRef(name string) bool {
	for part := range strings.SplitSeq(name, "/") {
		if part == "" || part[0] == '.' || strings.HasSuffix(part, ".lock") {
			return false
		}
	}
	forbidden := func(c rune) bool { return c <= ' ' || strings.ContainsRune("\x7f~^:?*[\\", c) }
	return !strings.ContainsFunc(name, forbidden) && !strings.HasSuffix(name, ".") &&
		!strings.Contains(name, "..") && !strings.Contains(name, "@{")
}
