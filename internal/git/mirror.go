package git

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// FetchURLs returns the address that each remote is fetched from, as git expands it.
func (r *Repo) FetchURLs(ctx context.Context) (urls []string, err error) {
	out, err := r.git(ctx, "remote", "--verbose")
	for line := range strings.SplitSeq(out, "\n") {
		if _, rest, _ := strings.Cut(line, "\t"); strings.Contains(rest, " (fetch)") {
			urls = append(urls, rest[:strings.LastIndex(rest, " (fetch)")])
		}
	}
	return urls, err
}

// PushURL returns the address that a remote is pushed to, as git expands it.
func (r *Repo) PushURL(ctx context.Context, remote string) (string, error) {
	return r.git(ctx, "remote", "get-url", "--push", "--", remote)
}

// A Link is what another repository needs to reach a remote, and to commit, as the owner does. It holds no secret.
type Link struct {
	URL      string
	settings [][2]string
}

// Link returns the way to a remote. Over HTTP the credential helper takes the place of the owner's logins.
func (r *Repo) Link(ctx context.Context, remote, helper string) (l Link, err error) {
	settings, err := r.config(ctx)
	if err != nil {
		return l, err
	}
	if l.URL, err = r.PushURL(ctx, remote); err != nil {
		return l, err
	}
	for _, key := range slices.Sorted(maps.Keys(settings)) {
		tls := strings.HasPrefix(key, "http.") && strings.Contains(key[strings.LastIndexByte(key, '.'):], ".ssl")
		if tls || key == "core.sshcommand" || slices.ContainsFunc(identityKeys, func(prefix string) bool { return strings.HasPrefix(key, prefix) }) {
			l.settings = append(l.settings, [2]string{key, settings[key]})
		}
	}
	if u, err := url.Parse(l.URL); err == nil && strings.HasPrefix(u.Scheme, "http") {
		u.User = nil
		key := "credential." + u.Scheme + "://" + u.Host + ".helper"
		l.URL, l.settings = u.String(), append(l.settings, [2]string{key, ""}, [2]string{key, helper}) // the empty one drops all others
	}
	return l, nil
}

// apply makes the link the remote origin of the repository in gitDir, in a file of its own that is replaced whole.
func (l Link) apply(gitDir string) error {
	var file strings.Builder
	quote := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`).Replace
	for _, s := range append([][2]string{{"remote.origin.url", l.URL}}, l.settings...) {
		first, last := strings.IndexByte(s[0], '.'), strings.LastIndexByte(s[0], '.')
		section := s[0][:first]
		if last > first {
			section += ` "` + quote(s[0][first+1:last]) + `"`
		}
		fmt.Fprintf(&file, "[%s]\n\t%s = \"%s\"\n", section, s[0][last+1:], quote(s[1]))
	}
	return os.WriteFile(filepath.Join(gitDir, "link"), []byte(file.String()), 0o600)
}

// Connect makes the link this repository's remote origin, in place of any earlier one.
func (r *Repo) Connect(ctx context.Context, l Link) error {
	err := l.apply(r.GitDir)
	if err == nil {
		_, err = r.git(ctx, "config", "include.path", "link")
	}
	r.settings.Store(nil)
	return err
}

// Mirror makes this repository's branches that match the globs, and its tags, those of origin. HEAD must be on none of them.
func (r *Repo) Mirror(ctx context.Context, branches ...string) error {
	args := []string{"fetch", "--quiet", "--prune", "--no-tags", "--no-recurse-submodules", "--no-write-fetch-head", "--update-head-ok", "origin", "+refs/tags/*:refs/tags/*"}
	for _, glob := range branches {
		args = append(args, "+"+branchRefs+glob+":"+branchRefs+glob)
	}
	_, err := r.bind(call{args: args}).runRemote(ctx)
	return err
}

// CanPush asks origin whether a commit could be pushed to a branch, and sends nothing.
func (r *Repo) CanPush(ctx context.Context, commit ID, branch string) error {
	_, err := r.bind(call{args: []string{"push", "--dry-run", "--quiet", "--no-follow-tags", "--no-recurse-submodules", "origin", string(commit) + ":" + branchRefs + branch}}).runRemote(ctx)
	return err
}

// Compact packs the repository if it has grown untidy.
func (r *Repo) Compact(ctx context.Context) error {
	_, err := r.git(ctx, "-c", "gc.auto=2000", "-c", "gc.autoDetach=false", "gc", "--auto", "--quiet")
	return err
}

// Copy makes a repository in dir with this one's objects, as hard links, and no files. It is made
// in draft, so that it appears whole or not at all.
func (r *Repo) Copy(ctx context.Context, dir, draft string) error {
	if err := errors.Join(os.RemoveAll(draft), os.MkdirAll(filepath.Dir(dir), 0o700)); err != nil {
		return err
	}
	_, err := call{args: []string{"clone", "--quiet", "--local", "--no-checkout", "--origin=origin", "--", r.GitDir, draft}}.runRemote(ctx)
	if err == nil {
		_, err = call{dir: draft, args: []string{"config", "--unset", "remote.origin.url"}}.run(ctx)
	}
	if err != nil {
		return err
	}
	return os.Rename(draft, dir)
}

// SetDefaultBranch records which of origin's branches is its default.
func (r *Repo) SetDefaultBranch(ctx context.Context, branch string) error {
	_, err := r.git(ctx, "symbolic-ref", "refs/remotes/origin/HEAD", "refs/remotes/origin/"+branch)
	return err
}

// Force checks out a commit, over any edit, as branch, and with its submodules. It is for repositories of ralph's own.
func (r *Repo) Force(ctx context.Context, branch string, commit ID) error {
	if err := checkBranch(branch); err != nil {
		return err
	}
	_, err := r.bind(call{args: []string{"checkout", "--quiet", "--force", "--no-track", "-B", branch, string(commit), "--"}}).runRemote(ctx)
	if err == nil && present(filepath.Join(r.Root, ".gitmodules")) {
		_, err = call{dir: r.Root, args: []string{"-c", "include.path=" + filepath.Join(r.GitDir, "link"), "submodule", "--quiet", "update", "--init", "--recursive", "--force"}}.runRemote(ctx)
	}
	return err
}

// Show checks out a commit, over any edit, on no branch. Files of Git LFS stay pointers.
func (r *Repo) Show(ctx context.Context, commit ID) error {
	_, err := r.run(ctx, call{args: []string{"checkout", "--quiet", "--force", "--detach", string(commit), "--"}, env: []string{"GIT_LFS_SKIP_SMUDGE=1"}})
	return err
}

// Conflicts returns the paths in which two commits cannot be merged.
func (r *Repo) Conflicts(ctx context.Context, a, b ID) ([]string, error) {
	out, err := r.run(ctx, call{args: []string{"merge-tree", "--write-tree", "--name-only", "--no-messages", "-z", string(a), string(b)}})
	if fields := splitNUL(out); exited(err, 1) && len(fields) > 1 {
		return fields[1:], nil
	}
	return nil, err
}

// MergeBase returns the latest commit that both contain.
func (r *Repo) MergeBase(ctx context.Context, a, b ID) (ID, error) {
	id, err := r.git(ctx, "merge-base", string(a), string(b))
	if exited(err, 1) {
		err = errors.New("the two branches have no commit in common")
	}
	return ID(id), err
}

// CommitMerge is Commit with two parents.
func (r *Repo) CommitMerge(ctx context.Context, tree, first, second ID, message string) (ID, error) {
	return r.commit(ctx, tree, message, first, second)
}
