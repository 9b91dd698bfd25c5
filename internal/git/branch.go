package git

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"
)

// Head returns the checked-out branch, "" if HEAD is detached, and its commit,
// "" if it has none yet. Ordinarily it only reads two files.
func (r *Repo) Head(ctx context.Context) (branch string, commit ID, err error) {
	if branch, err = r.branch(ctx); err != nil {
		return "", "", err
	}
	if branch == "" {
		commit, err = r.Resolve(ctx, "HEAD")
	} else {
		commit, err = r.tip(ctx, branch)
	}
	return branch, commit, err
}

func (r *Repo) branch(ctx context.Context) (string, error) {
	name, ok := strings.CutPrefix(readLine(filepath.Join(r.GitDir, "HEAD")), "ref: "+branchRefs)
	if ok && validRef(name) { // with reftable, the file names an invalid branch
		return name, nil
	}
	ref, err := r.git(ctx, "symbolic-ref", "--quiet", "HEAD")
	return strings.TrimPrefix(ref, branchRefs), unlessNo(err)
}

func (r *Repo) tip(ctx context.Context, branch string) (ID, error) {
	if id := ID(readLine(filepath.Join(r.CommonDir, branchRefs, branch))); r.isID(id) {
		return id, nil
	}
	return r.Resolve(ctx, branchRefs+branch)
}

// Switch checks out branch, making it at HEAD if it is missing. It never overwrites an edit.
func (r *Repo) Switch(ctx context.Context, branch string) error {
	if err := checkBranch(branch); err != nil {
		return err
	}
	if current, err := r.branch(ctx); err != nil || current == branch {
		return err
	}
	tip, err := r.tip(ctx, branch)
	if err != nil {
		return err
	}
	args := []string{"switch", "--quiet", "--no-guess", "--no-overwrite-ignore"}
	if tip == "" {
		args = append(args, "--no-track", "--create")
	}
	if _, err := r.git(ctx, append(args, branch)...); err != nil {
		return fmt.Errorf("switch to %s: %w", branch, err)
	}
	return nil
}

func checkBranch(name string) error {
	if !ValidBranch(name) {
		return fmt.Errorf("%q is not a valid branch name", name)
	}
	return nil
}
