package lane

import (
	"context"
	"io"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"sync"

	"ralph/internal/ecosystem"
	"ralph/internal/git"
	"ralph/internal/secret"
	"ralph/internal/text"
)

var (
	// secretStores are the user's, also where git does not ignore them.
	secretStores = ecosystem.Names{
		".env*", "*.env", ".dev.vars", ".npmrc", ".netrc", ".pypirc", "*.tfvars", "credentials.json", "secrets.json", "secrets.toml", "secrets.yaml", "secrets.yml",
	}
	envTemplates = []string{".env.example", ".env.sample", ".env.template"}
	// localSettings are stores if they are there from the start. One that an agent writes in place may be the work.
	localSettings = text.Pattern(`(?i)(^|[/._-])local([._]settings)?\.(json|ya?ml|toml|ini|conf|properties)$`)
)

// Secrets follows the values that must reach no commit and no log: those of the
// environment, and of the user's uncommitted files that an agent gets. It is safe for concurrent use.
type Secrets struct {
	cache   *Cache
	given   func() []string // the files that were there at the first call
	tracked func(p string) bool

	mu     sync.Mutex
	files  map[string]bool   // by path in the checkout: whether it counts
	stamps map[string]string // of each file as it was last read, by its full path
	found  []secret.Secret
}

// Secrets returns the secrets of environ and of the checkout. It reads nothing until it is used.
func (c *Cache) Secrets(ctx context.Context, environ []string) *Secrets {
	ctx = context.WithoutCancel(ctx) // work is also judged and kept after a stop
	s := &Secrets{cache: c, files: map[string]bool{}, stamps: map[string]string{}, found: secret.InEnv(environ)}
	s.given = sync.OnceValue(func() []string {
		// An error in any of these also fails the first turn.
		local, _ := c.localFiles()
		briefing, _ := c.Briefing(ctx, "")
		untracked, _ := git.Untracked(ctx, c.repo)
		return slices.Concat(local, briefing, slices.DeleteFunc(untracked, func(p string) bool {
			return !isSecretStore(p) && (!localSettings().MatchString(p) || ecosystem.IsTestData(p))
		}))
	})
	s.tracked = func(p string) bool {
		blob, _ := c.repo.Resolve(ctx, "HEAD:"+p)
		return blob != ""
	}
	return s
}

func isSecretStore(p string) bool {
	return secretStores.Match(path.Base(p)) && !secret.IsPattern(p) && !ecosystem.IsTestData(p)
}

// All returns every secret seen so far. It reads the files that have changed
// since the last call; a value that a file no longer has stays a secret.
func (s *Secrets) All() []secret.Secret {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, p := range slices.Concat(s.given(), s.atTheTop(), s.copied()) {
		if _, known := s.files[p]; !known {
			s.files[p] = !s.tracked(p)
		}
	}
	for _, p := range slices.Sorted(maps.Keys(s.files)) {
		if s.files[p] && s.changed(filepath.Join(s.cache.repo.Root, p)) {
			s.read(p)
		}
	}
	return slices.Clip(s.found)
}

// EnvFiles returns the full paths of the checkout's .env files, committed or not.
func (s *Secrets) EnvFiles() (files []string) {
	for _, p := range slices.Concat(s.given(), s.atTheTop()) {
		if secret.IsEnvFile(p) {
			files = append(files, filepath.Join(s.cache.repo.Root, p))
		}
	}
	return files
}

// atTheTop lists the stores that are now in the root or the workdir.
func (s *Secrets) atTheTop() (files []string) {
	for _, dir := range slices.Compact([]string{"", s.cache.repo.Prefix}) {
		entries, _ := os.ReadDir(filepath.Join(s.cache.repo.Root, dir))
		for _, entry := range entries {
			if p := dir + entry.Name(); isSecretStore(p) {
				files = append(files, p)
			}
		}
	}
	return files
}

// copied lists what the lanes were given since the last call, such as the documents of a plan.
func (s *Secrets) copied() (files []string) {
	lanes, _ := os.ReadDir(stateDir(s.cache.dir, ""))
	for _, l := range lanes {
		if dir := stateDir(s.cache.dir, l.Name()); s.changed(filepath.Join(dir, recordFile)) {
			var r record
			r.load(dir)
			files = slices.AppendSeq(files, maps.Keys(r.Copied))
		}
	}
	return files
}

func (s *Secrets) changed(file string) bool {
	before := s.stamps[file]
	s.stamps[file] = stamp(file)
	return s.stamps[file] != before
}

// read adds the secrets of a file, but for those that a committed template beside it shows.
func (s *Secrets) read(p string) {
	root := s.cache.repo.Root
	found := secret.InFile(p, readHead(filepath.Join(root, p)))
	for _, name := range envTemplates {
		if template := path.Join(path.Dir(p), name); len(found) > 0 && s.tracked(template) {
			public := secret.InFile(template, readHead(filepath.Join(root, template)))
			found = slices.DeleteFunc(found, func(f secret.Secret) bool { return slices.Contains(public, f) })
		}
	}
	s.found = append(s.found, slices.DeleteFunc(found, func(f secret.Secret) bool { return slices.Contains(s.found, f) })...)
}

// readHead returns as much of a plain file as is read as text.
func readHead(file string) []byte {
	if info, err := os.Stat(file); err != nil || !info.Mode().IsRegular() {
		return nil
	}
	f, err := os.Open(file)
	if err != nil {
		return nil
	}
	defer f.Close()
	data, _ := io.ReadAll(io.LimitReader(f, textLimit))
	return data
}
