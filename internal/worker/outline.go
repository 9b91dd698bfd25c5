package worker

import (
	"os"
	"slices"
	"strings"

	"ralph/internal/sandbox"
)

// An Outline is the policy of gates for a person to read. It lists what exists, with ~ for the home folder.
type Outline struct {
	Write   []string
	Deny    []string
	Setup   []string // the files whose logins only setup gets
	Missing []string // those of AllowPaths that do not exist
}

// Outline says what a allows on this machine, outside any one repository. It makes nothing.
func (a Access) Outline() (out Outline) {
	d := &drafter{owner: owner{User: userOf(os.Environ())}}
	d.allowed = a.allowed(d.Home)
	d.common(a.PassEnv)
	d.allow()
	for _, path := range d.allowed {
		if _, err := os.Stat(path); err != nil {
			out.Missing = append(out.Missing, path)
		}
	}
	packageKeys := d.Paths(sandbox.PackageKeys...)
	for _, r := range d.policy.Rules {
		list := &out.Write
		switch {
		case r.Access == sandbox.Redact && sandbox.HoldsLogin(r.Path) && !slices.Contains(d.Paths(sandbox.DockerSettings), r.Path),
			r.Access == sandbox.Deny && slices.Contains(packageKeys, r.Path):
			list = &out.Setup
		case r.Access == sandbox.Deny || r.Access == sandbox.Redact && sandbox.HoldsLogin(r.Path):
			list = &out.Deny
		case r.Access != sandbox.Write:
			continue
		}
		shown := r.Path
		if rest, ok := strings.CutPrefix(r.Path, d.Home+"/"); ok && d.Home != "" {
			shown = "~/" + rest
		}
		if _, err := os.Stat(r.Path); err == nil && !slices.ContainsFunc(*list, func(dir string) bool { return sandbox.Within(dir, shown) }) {
			*list = append(*list, shown)
		}
	}
	return out
}
