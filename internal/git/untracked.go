package git

import "context"

// Untracked lists the checkout's files that git neither tracks nor ignores.
func Untracked(ctx context.Context, r *Repo) ([]string, error) {
	out, err := r.run(ctx, call{args: []string{"ls-files", "-z", "--others", "--exclude-standard"}})
	return splitNUL(out), err
}
