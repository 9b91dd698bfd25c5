package sandbox

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
)

// seatbeltProgram applies a profile. This file builds on every system, so that its
// text can be tested; it has never been run on macOS.
const seatbeltProgram = "/usr/bin/sandbox-exec"

// seatbelt changes c to start under a Seatbelt profile, in which the last matching rule decides. Paths are passed as
// parameters, so none needs quoting.
func (l *layout) seatbelt(c *Command) {
	argv := []string{seatbeltProgram}
	param := func(path string) string {
		name := fmt.Sprint("P", len(argv)/2)
		argv = append(argv, "-D", name+"="+path)
		return `(param "` + name + `")`
	}
	profile := []string{"(version 1)", "(allow default)", "(deny file-write*)", `(allow file-write* (subpath "/dev"))`}
	for _, z := range l.zones {
		read, write := "allow", "deny"
		switch z.access {
		case Deny:
			read = "deny"
		case Write:
			write = "allow"
		}
		at := "(subpath " + param(z.path) + ")"
		profile = append(profile, fmt.Sprintf("(%s file-read-data %s) (%s file-write* %[2]s)", read, at, write))
	}
	for _, dir := range l.zones.passages() {
		profile = append(profile, "(allow file-read-data (literal "+param(dir)+"))")
	}
	for _, dir := range l.zones.renamable() {
		profile = append(profile, "(deny file-write-unlink (literal "+param(dir)+"))")
	}
	c.Argv = slices.Concat(argv, []string{"-p", strings.Join(profile, "\n"), "--", c.Path}, c.Argv[1:])
	c.Path, c.Env = seatbeltProgram, l.redirect(c.Env)
}

// passages returns the denied folders above a zone that is not denied. They must stay listable, because tools list
// their parent folders.
func (all zones) passages() (dirs []string) {
	for _, z := range all {
		for dir := filepath.Dir(z.path); z.access != Deny && all.at(dir) == Deny && dir != "/"; dir = filepath.Dir(dir) {
			if !slices.Contains(dirs, dir) {
				dirs = append(dirs, dir)
			}
		}
	}
	return dirs
}
