package git

import (
	"context"
	"fmt"
	"strings"
)

// PushBranch sends one branch, with its Git LFS objects, to the branch of that
// name on the owner's remote. It never forces, and refuses a default branch.
func (r *Repo) PushBranch(ctx context.Context, branch string) error {
	remote, _, err := r.Remote(ctx)
	if err != nil {
		return err
	}
	mainLine, err := r.IsMainLine(ctx, branch)
	if err != nil {
		return err
	}
	// A repository that was not cloned does not know its remote's default.
	heads, err := r.bind(call{args: []string{"ls-remote", "--symref", "--", remote, "HEAD"}}).runRemote(ctx)
	if err != nil {
		return err
	}
	ref := "refs/heads/" + branch
	if mainLine || strings.Contains(string(heads), "ref: "+ref+"\tHEAD\n") {
		return fmt.Errorf("%s is a default branch, which ralph never pushes: push it yourself, or run on another branch", branch)
	}
	if err := r.pushLFS(ctx, remote, ref); err != nil {
		return err
	}
	return r.Push(ctx, remote, ref+":"+ref)
}

// RemoteIsEmpty reports whether the owner's remote has no branch at all.
func (r *Repo) RemoteIsEmpty(ctx context.Context) (bool, error) {
	remote, _, err := r.Remote(ctx)
	if err != nil {
		return false, err
	}
	heads, err := r.bind(call{args: []string{"ls-remote", "--heads", "--", remote}}).runRemote(ctx)
	return err == nil && len(heads) == 0, err
}

// pushLFS does the work of the pre-push hook of Git LFS, as no hook is run.
func (r *Repo) pushLFS(ctx context.Context, remote, ref string) error {
	settings, err := r.readConfig(ctx)
	if err != nil || settings["filter.lfs.process"]+settings["filter.lfs.clean"] == "" {
		return err
	}
	uses := call{args: []string{"grep", "--quiet", "filter=lfs", ref, "--", ":(glob)**/.gitattributes"}, env: []string{"GIT_LITERAL_PATHSPECS=0"}}
	if _, err := r.run(ctx, uses); err != nil {
		return unlessNo(err)
	}
	_, err = r.bind(call{args: []string{"lfs", "push", remote, ref}}).runRemote(ctx)
	return err
}
