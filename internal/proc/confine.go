package proc

import (
	"os"
	"path/filepath"
)

// Confinement forbids writes below Deny, except below Allow. Where they nest the
// deeper path decides. Paths are absolute, and are resolved anew for each
// command. A denied path that ends in a slash is a folder, and is made if it is
// missing, so that a command cannot make it. The zero value confines nothing.
type Confinement struct{ Deny, Allow []string }

// PrivatePaths lists what, if written, would run code or grant access in the
// user's name after the run: SSH's files, and the start-up files of shells and git.
func PrivatePaths(home string) []string {
	if !filepath.IsAbs(home) {
		return nil
	}
	var paths []string
	add := func(dir string, names ...string) {
		for _, name := range names {
			paths = append(paths, filepath.Clean(dir)+"/"+name)
		}
	}
	add(home, ".ssh/", ".gitconfig", ".git-credentials", ".profile", ".pam_environment",
		".bashrc", ".bash_profile", ".bash_login", ".bash_logout", ".bash_aliases", ".bashrc.d",
		".cshrc", ".tcshrc", ".login", ".kshrc")
	for _, dir := range withVariable(home, "ZDOTDIR") {
		add(dir, ".zshenv", ".zprofile", ".zshrc", ".zlogin", ".zlogout")
	}
	for _, dir := range withVariable(filepath.Join(home, ".config"), "XDG_CONFIG_HOME") {
		add(dir, "git/", "ralph/", "fish", "systemd", "autostart", "environment.d")
	}
	return paths
}

// withVariable returns dir, and the folder that the variable puts in its place.
func withVariable(dir, name string) []string {
	if other := os.Getenv(name); filepath.IsAbs(other) && other != dir {
		return []string{dir, other}
	}
	return []string{dir}
}
