package git

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Push sends refspecs to remote, and nothing else. It never prompts.
func (r *Repo) Push(ctx context.Context, remote string, refspecs ...string) error {
	args := []string{"push", "--quiet", "--no-follow-tags", "--no-recurse-submodules", "--", remote}
	_, err := r.bind(call{args: append(args, refspecs...)}).runRemote(ctx)
	return err
}

// Fetch gets refspecs from remote, and nothing else. It never prompts.
func (r *Repo) Fetch(ctx context.Context, remote string, refspecs ...string) error {
	args := []string{"fetch", "--quiet", "--no-tags", "--no-prune", "--no-recurse-submodules", "--no-write-fetch-head", "--", remote}
	_, err := r.bind(call{args: append(args, refspecs...)}).runRemote(ctx)
	return err
}

// Remote returns where the owner publishes: the remote that git push would
// pick, else the only one.
func (r *Repo) Remote(ctx context.Context) (name, url string, err error) {
	settings, err := r.readConfig(ctx)
	if err != nil {
		return "", "", err
	}
	branch, err := r.branch(ctx)
	if err != nil {
		return "", "", err
	}
	var remotes []string
	for key := range settings {
		if rest, ok := strings.CutPrefix(key, "remote."); ok && strings.HasSuffix(rest, ".url") {
			remotes = append(remotes, strings.TrimSuffix(rest, ".url"))
		}
	}
	if len(remotes) == 0 {
		return "", "", errors.New("the repository has no remote: add one with `git remote add origin <url>`")
	}
	choices := []string{settings["branch."+branch+".pushremote"], settings["remote.pushdefault"], settings["branch."+branch+".remote"], "origin"}
	if len(remotes) == 1 {
		choices = remotes
	}
	for _, name := range choices {
		if slices.Contains(remotes, name) {
			return name, settings["remote."+name+".url"], nil
		}
	}
	return "", "", errors.New("the repository has several remotes: choose one with `git config remote.pushDefault <name>`")
}

// identityKeys start the settings that say who commits, and how they sign.
var identityKeys = []string{"user.", "author.", "committer.", "gpg.", "commit.gpgsign"}

// Clone makes an independent clone at HEAD in dir. It has no remote, and commits as this repository does.
func (r *Repo) Clone(ctx context.Context, dir string) (*Repo, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	settings, err := r.readConfig(ctx)
	if err != nil {
		return nil, err
	}
	args := []string{"clone", "--quiet", "--no-hardlinks", "--dissociate", "--no-reject-shallow", "--origin=origin"}
	for key, value := range settings {
		if slices.ContainsFunc(identityKeys, func(prefix string) bool { return strings.HasPrefix(key, prefix) }) {
			args = append(args, "--config", key+"="+value)
		}
	}
	if _, err := (call{args: append(args, "--", r.GitDir, dir)}).runRemote(ctx); err != nil {
		return nil, err
	}
	if _, err := (call{dir: dir, args: []string{"remote", "remove", "origin"}}).runRemote(ctx); err != nil {
		return nil, err
	}
	return Open(ctx, dir)
}

// CloneSubmodules gives clone, which has tree checked out, a copy of each of the
// submodules that this checkout has initialised, at any depth. It fetches nothing.
func (r *Repo) CloneSubmodules(ctx context.Context, clone *Repo, tree ID) error {
	links, err := r.Submodules(ctx, tree)
	for _, link := range links {
		if err != nil {
			break
		}
		err = cloneSubmodule(ctx, filepath.Join(r.Root, link.Path), filepath.Join(clone.Root, link.Path), link.New.ID)
	}
	return err
}

func cloneSubmodule(ctx context.Context, from, to string, commit ID) (err error) {
	if _, absent := os.Lstat(filepath.Join(from, ".git")); absent != nil {
		return nil //nolint:nilerr // it is an empty folder for the owner too
	}
	source, err := Open(ctx, from)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, source.Close()) }()
	wanted, err := source.ReadCommit(ctx, commit)
	if err != nil {
		return fmt.Errorf("submodule %s lacks commit %s: run `git submodule update`: %w", from, commit.Short(), err)
	}
	clone, err := source.Clone(ctx, to)
	if err != nil {
		return err
	}
	if _, err = clone.git(ctx, "switch", "--quiet", "--detach", string(commit)); err == nil {
		err = source.CloneSubmodules(ctx, clone, wanted.Tree)
	}
	return errors.Join(err, clone.Close())
}
