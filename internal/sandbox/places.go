package sandbox

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// usualPlaces are the folders below the home folder that these variables can move.
var usualPlaces = map[string]string{
	"XDG_CONFIG_HOME": ".config", "XDG_CACHE_HOME": ".cache", "XDG_DATA_HOME": ".local/share", "XDG_STATE_HOME": ".local/state",
	"GOPATH": "go", "CARGO_HOME": ".cargo", "GRADLE_USER_HOME": ".gradle", "DOCKER_CONFIG": ".docker", "PUB_CACHE": ".pub-cache",
	"HEX_HOME": ".hex", "BUN_INSTALL": ".bun", "PNPM_HOME": ".local/share/pnpm", "COMPOSER_HOME": ".composer",
	"CLAUDE_CONFIG_DIR": ".claude", "CODEX_HOME": ".codex", "COPILOT_HOME": ".copilot", "PI_CODING_AGENT_DIR": ".pi/agent",
	"GEMINI_CLI_HOME": ".",
}

// A User is the person for whom commands run. Its methods take places, written as ~/path, $VARIABLE or $VARIABLE/path.
// A variable stands for each path in its value, and also for its default in usualPlaces.
type User struct {
	Home string // "" if there is none
	Env  map[string]string
}

// UserOf returns the user of an environment. Of a name given twice, the last value counts.
func UserOf(environ []string) User {
	u := User{Env: map[string]string{}}
	for _, entry := range environ {
		name, value, _ := strings.Cut(entry, "=")
		u.Env[name] = value
	}
	if home := filepath.Clean(u.Env["HOME"]); filepath.IsAbs(home) && home != "/" {
		u.Home = home
	}
	return u
}

// bases splits a place into the paths that its first element stands for, and the rest.
func (u User) bases(place string) (bases []string, rest string) {
	start, rest, _ := strings.Cut(place, "/")
	if usual, ok := usualPlaces[start[1:]]; u.Home != "" && (ok || start == "~") {
		bases = append(bases, filepath.Join(u.Home, usual))
	}
	for _, path := range filepath.SplitList(u.Env[start[1:]]) {
		// Skip a variable that names a shared folder, such as /tmp, the home folder or a folder above that.
		path = filepath.Clean(path)
		if filepath.IsAbs(path) && !Within(path, u.Home) && !slices.Contains(bases, path) && !slices.Contains(u.Temp(), path) {
			bases = append(bases, path)
		}
	}
	return bases, rest
}

// Paths returns the paths of places. A pattern in one stays as it is.
func (u User) Paths(places ...string) (paths []string) {
	for _, place := range places {
		bases, rest := u.bases(place)
		for _, base := range bases {
			paths = append(paths, filepath.Join(base, rest))
		}
	}
	return paths
}

// Put adds a rule for each place, or for what matches a pattern in it, and opens the folders above it.
func (u User) Put(p *Policy, access Access, places ...string) {
	for _, place := range places {
		bases, rest := u.bases(place)
		names := []string{rest}
		for _, base := range bases {
			if strings.Contains(rest, "*") {
				names, _ = fs.Glob(os.DirFS(base), rest)
			}
			for _, name := range names {
				p.Add(access, filepath.Join(base, name))
			}
			if dir := filepath.Dir(filepath.Join(base, rest)); rest != "" || Within(u.Home, dir) && isHidden(u.Home, base) {
				u.open(p, base, dir)
			}
		}
	}
}

// isHidden reports whether path lies in a dot folder directly below home, where tools keep their files.
func isHidden(home, path string) bool { return strings.HasPrefix(path, home+"/.") }

// Open gives the folders at the places stand-ins, in which commands can create private files.
func (u User) Open(p *Policy, places ...string) {
	for _, place := range places {
		bases, rest := u.bases(place)
		for _, base := range bases {
			u.open(p, base, filepath.Join(base, rest))
		}
	}
}

// open opens dir and the folders above it, up to the home folder or else to base.
func (u User) open(p *Policy, base, dir string) {
	if u.Home != "" && Within(u.Home, base) {
		base = u.Home
	}
	for ; Within(base, dir) && !slices.Contains(p.Home.Open, dir); dir = filepath.Dir(dir) {
		p.Home.Open = append(p.Home.Open, dir)
	}
}

// Temp returns the folders for temporary files.
func (u User) Temp() []string {
	dirs := []string{"/tmp", "/var/tmp", "/dev/shm"}
	if dir := filepath.Clean(u.Env["TMPDIR"]); filepath.IsAbs(dir) && !slices.Contains(dirs, dir) {
		if dirs = append(dirs, dir); strings.Contains(dir, "/var/folders/") && filepath.Base(dir) == "T" {
			dirs = append(dirs, filepath.Join(filepath.Dir(dir), "C")) // where the compilers of macOS keep their caches
		}
	}
	return dirs
}
