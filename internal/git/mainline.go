package git

import (
	"context"
	"maps"
	"slices"
	"strings"
)

const remoteRefs = "refs/remotes/"

// mainLineNames are what projects call a branch that others start from and go back to, the likeliest first.
var mainLineNames = []string{"main", "master", "trunk", "mainline", "develop", "development", "devel", "dev", "default", "stable", "production"}

// DefaultBranch returns the branch that a remote's HEAD names, else the first
// with the name of a main line that is here or at origin, else "".
func (r *Repo) DefaultBranch(ctx context.Context) (string, error) {
	name, _, err := r.defaultBranch(ctx)
	return name, err
}

// defaultBranch also reports whether the answer is a remote's, and so no guess.
func (r *Repo) defaultBranch(ctx context.Context) (name string, told bool, err error) {
	settings, err := r.config(ctx)
	if err != nil {
		return "", false, err
	}
	for _, remote := range settings.remotesFromOrigin() {
		folder := remoteRefs + remote + "/"
		if ref, err := r.git(ctx, "symbolic-ref", "--quiet", folder+"HEAD"); !exited(err, 1) {
			return strings.TrimPrefix(ref, folder), true, err
		}
	}
	current, err := r.branch(ctx)
	if err != nil {
		return "", false, err
	}
	for _, folder := range []string{branchRefs, remoteRefs + "origin/"} {
		for _, name := range settings.mainLineNames() {
			if tip, err := r.Resolve(ctx, folder+name); err != nil || tip != "" || name == current {
				return name, false, err
			}
		}
	}
	return "", false, nil
}

// remotesFromOrigin names origin, whether or not it is configured, and then the other remotes.
func (c config) remotesFromOrigin() []string {
	names := []string{"origin"}
	for _, key := range slices.Sorted(maps.Keys(c)) {
		rest, isRemote := strings.CutPrefix(key, "remote.")
		if name, ok := strings.CutSuffix(rest, ".url"); isRemote && ok && name != "origin" && validRef(name) {
			names = append(names, name)
		}
	}
	return names
}

func (c config) mainLineNames() []string {
	if own := c["init.defaultbranch"]; ValidBranch(own) {
		return slices.Insert(slices.Clone(mainLineNames), 2, own)
	}
	return mainLineNames
}

// IsMainLine reports whether branch is the default one, or is named as a main line is.
// A project may have several, such as main and develop.
func (r *Repo) IsMainLine(ctx context.Context, branch string) (bool, error) {
	settings, err := r.config(ctx)
	if err != nil || branch == "" || slices.Contains(settings.mainLineNames(), branch) {
		return err == nil && branch != "", err
	}
	name, err := r.DefaultBranch(ctx)
	return name == branch, err
}

// MayBeMainLine judges a branch of any name by its past, where no remote says which is the
// default. The branch that the repository began with may be the main line. If no branch is
// named like one, so may any that is not known to be a fork of another.
func (r *Repo) MayBeMainLine(ctx context.Context, branch string) (bool, error) {
	name, told, err := r.defaultBranch(ctx)
	if err != nil || told {
		return err == nil && name == branch, err
	}
	log, err := r.git(ctx, "reflog", "show", "--no-show-signature", "--format=%gs", branchRefs+branch, "--")
	if err != nil {
		return false, err
	}
	birth := log[strings.LastIndexByte(log, '\n')+1:]
	if first := strings.HasPrefix(birth, "commit (initial)") || strings.HasPrefix(birth, "clone:") || birth == "initial pull"; first || name != "" {
		return first, nil
	}
	branches, err := r.Refs(ctx, branchRefs)
	maps.DeleteFunc(branches, func(ref string, _ ID) bool { return strings.HasPrefix(ref, branchRefs+"ralph/") })
	forked := strings.HasPrefix(birth, "branch: Created from") && !strings.HasSuffix(birth, "/"+branch)
	return !forked || len(branches) == 1, err
}
