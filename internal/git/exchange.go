package git

import (
	"context"
	"strings"
)

// RemoteURL returns the address of the remote that is called name in dir, as it
// is configured, or "" if there is none.
func RemoteURL(ctx context.Context, dir, name string) string {
	url, _ := call{dir: dir, args: []string{"config", "--get", "remote." + name + ".url"}}.text(ctx)
	return url
}

// RemoteRefs asks remote for the refs below folder, which ends in a slash. It
// uses the settings that hold in dir, and never prompts.
func RemoteRefs(ctx context.Context, dir, remote, folder string) (map[string]ID, error) {
	out, err := call{dir: dir, args: []string{"ls-remote", "--refs", "--", remote, folder + "*"}}.runRemote(ctx)
	refs := map[string]ID{}
	for line := range strings.SplitSeq(string(out), "\n") {
		if id, name, ok := strings.Cut(line, "\t"); ok && strings.HasPrefix(name, folder) {
			refs[name] = ID(id)
		}
	}
	return refs, err
}

// InitFor is Init for a repository that can hold the object id: SHA-1 or SHA-256.
func InitFor(ctx context.Context, dir string, id ID) (*Repo, error) {
	var env []string
	for format, empty := range emptyTrees {
		if len(empty) == len(id) {
			env = append(env, "GIT_DEFAULT_HASH="+format)
		}
	}
	if err := initialize(ctx, dir, env...); err != nil {
		return nil, err
	}
	return open(ctx, dir)
}
