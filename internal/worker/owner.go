package worker

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"os/user"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"ralph/internal/ecosystem"
	"ralph/internal/git"
	"ralph/internal/proc"
	"ralph/internal/sandbox"
)

// An owner is what policies need to know of the user and their machine. It is found once.
type owner struct {
	sandbox.User
	sandbox.System
	account        string   // the home folder on the system's record
	java           bool     // the project is built on a JVM, which goes by that folder
	yarn           bool     // the project uses yarn
	programs       []string // the folders of programs that could be written otherwise
	protected      []string // checkouts, git directories and remotes
	allowed        []string
	hidden         []string // the hidden tests, and the history of their own repository
	includes       []string // the places of the files that the user's git settings take in
	urls, pushURLs []string // of the remotes
}

func (l *Local) confined() bool { return l.opts.Sandbox && proc.CanConfine() == nil }

// findOwner also makes the caches that the project's tools will want, so that the lanes share them.
func (l *Local) findOwner(ctx context.Context) (o owner, err error) {
	if !l.confined() {
		return o, nil
	}
	repo := l.opts.Repo
	o.System, _ = proc.Enforcer()
	o.User = userOf(l.environ)
	if o.urls, o.pushURLs, err = repo.RemoteURLs(ctx); err != nil {
		return o, fmt.Errorf("find the repository's remotes: %w", err)
	}
	o.protected = slices.Concat([]string{repo.Root, repo.GitDir, repo.CommonDir}, repo.Checkouts(), l.opts.Protect)
	for _, url := range slices.Concat(o.urls, o.pushURLs) {
		if path := strings.TrimPrefix(url, "file://"); filepath.IsAbs(path) {
			o.protected = append(o.protected, path, path+".git")
		} else if !strings.Contains(path, ":") {
			o.protected = append(o.protected, filepath.Join(repo.Root, path))
		}
	}
	o.allowed, o.includes = l.opts.allowed(o.Home), o.GitIncludes()
	if l.opts.Hidden != "" && l.CanHide() == nil {
		o.hidden = []string{l.opts.Hidden, proc.RealPath(l.opts.Hidden)}
		if _, gitDir, ok := git.Locate(l.opts.Hidden); ok && !sandbox.Within(gitDir, repo.CommonDir) {
			o.hidden = append(o.hidden, gitDir)
		}
	}

	has := func(markers ...string) bool {
		return ecosystem.OnDisk(repo.Root, ".").Has(markers...) || ecosystem.OnDisk(repo.Root, repo.Prefix).Has(markers...)
	}
	var caches []string
	for _, cache := range ecosystem.UserCaches {
		used := cache.Of != nil && has(cache.Of.Markers...)
		o.java = o.java || used && (cache.Of.Name == "maven" || cache.Of.Name == "gradle")
		for _, place := range slices.Concat(cache.Downloads, cache.Builds) {
			caches = append(caches, o.Paths(place)...)
			if named := place[0] == '$' && strings.Index(place, "/") == len(place)-1; used || named {
				o.make(place)
			}
		}
	}
	if o.Env["XDG_CACHE_HOME"] != "" {
		o.make("$XDG_CACHE_HOME/")
	}
	o.yarn, o.programs = has("yarn.lock", "*/yarn.lock", ".yarnrc{,.yml}"), o.findPrograms(caches)
	if account, err := user.LookupId(strconv.Itoa(os.Geteuid())); err == nil && filepath.IsAbs(account.HomeDir) {
		o.account = filepath.Clean(account.HomeDir)
	}
	return o, nil
}

// userOf returns the user of an environment, to which it adds the caches that files of settings name.
func userOf(environ []string) sandbox.User {
	u := sandbox.UserOf(environ)
	return sandbox.UserOf(slices.Concat(ecosystem.CacheSettings(u.Home, u.Paths), environ))
}

// allowed returns AllowPaths as absolute paths.
func (a Access) allowed(home string) (paths []string) {
	for _, path := range a.AllowPaths {
		if rest, ok := strings.CutPrefix(path+"/", "~/"); ok {
			path = home + "/" + rest
		}
		if path, err := filepath.Abs(path); err == nil {
			paths = append(paths, path)
		}
	}
	return paths
}

// inUse returns the path that tools use for a place: that which its variable names, else the usual one.
func (o owner) inUse(place string) string {
	paths := o.Paths(place)
	if len(paths) == 0 {
		return ""
	}
	return paths[min(1, len(paths)-1)]
}

// make makes a cache. Where it cannot, each lane gets its own, or the tool says what it lacks.
func (o owner) make(place string) {
	path := o.inUse(place)
	switch {
	case path == "" || strings.HasPrefix(place, "~/Library/") && runtime.GOOS != "darwin":
	case strings.HasSuffix(place, "/"):
		_ = os.MkdirAll(path, 0o755)
	case os.MkdirAll(filepath.Dir(path), 0o755) == nil:
		if file, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL, 0o644); err == nil {
			_ = file.Close()
		}
	}
}

// findPrograms returns the programs that need a rule to keep them read-only: the folders on PATH, those that
// their links lead to, and our own binary, if they lie in a writable folder other than a tool's cache.
func (o owner) findPrograms(caches []string) (paths []string) {
	writable := slices.Concat(o.Temp(), o.Paths(cacheFolders...))
	for i, dir := range writable {
		writable[i] = proc.RealPath(dir)
	}
	in := func(dirs []string, path string) bool {
		return slices.ContainsFunc(dirs, func(dir string) bool { return sandbox.Within(dir, path) })
	}
	// What is in a dot folder may be an agent's, which is otherwise closed.
	exposed := func(path string) bool {
		return in(writable, path) || o.Home != "" && strings.HasPrefix(path, o.Home+"/.")
	}
	add := func(path string) {
		if exposed(path) && !in(caches, path) && !slices.Contains(writable, path) && !slices.Contains(paths, path) {
			paths = append(paths, path)
			// An installation has its libraries beside its programs.
			if top := filepath.Dir(path); filepath.Base(path) == "bin" && !slices.Contains(writable, top) && ecosystem.OnDisk(top, ".").Has("lib") {
				paths = append(paths, top)
			}
		}
	}
	self, _ := os.Executable()
	add(proc.RealPath(self))
	for _, dir := range filepath.SplitList(o.Env["PATH"]) {
		if dir = proc.RealPath(filepath.Clean(dir)); !filepath.IsAbs(dir) || !exposed(dir) && !sandbox.Within(o.Home, dir) {
			continue
		}
		add(dir)
		entries, _ := os.ReadDir(dir)
		for _, entry := range entries {
			if entry.Type() != fs.ModeSymlink {
				continue
			}
			target := proc.RealPath(filepath.Join(dir, entry.Name()))
			if add(target); filepath.Base(filepath.Dir(target)) == "bin" {
				add(filepath.Dir(target))
			}
		}
	}
	return paths
}
