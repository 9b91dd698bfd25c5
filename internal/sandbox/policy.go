// Package sandbox says what a command may read and write, and has the system enforce it.
//
// A [Policy] lists what is allowed. All else can be read, and not written. It is enforced
// by a mount namespace, by Landlock where user namespaces are forbidden, and by
// Seatbelt on macOS; [Probe] finds out which of them works. The network stays open.
//
// Tools create files in the home folder, and no rule could tell those from a new shell
// start-up file. So a command gets a stand-in for that folder: see [Home].
package sandbox

import (
	"slices"
	"strings"
)

// Access is what a command may do with a path, and all that lies below it.
type Access string

// The kinds of access. The last three are for files in an open folder of a [Home].
const (
	Read  Access = "read"
	Write Access = "write"
	Deny  Access = "deny" // unreadable; in an open folder the entry is absent, and a command may create its own
	// Draft is Write whose changes end with the command. Without [System.Drafts] it is Read.
	Draft Access = "draft"

	Copy   Access = "copy"   // the command gets a copy to change
	Redact Access = "redact" // like Copy, with passwords and tokens removed
	Login  Access = "login"  // a copy of a JSON file, kept in sync with the original as tokens are renewed
)

// A Rule gives access to an absolute path. One whose path does not exist has no effect.
type Rule struct {
	Access Access
	Path   string
}

// A Policy confines a command. Where rules nest the deeper one decides, and for one
// path the later. Links are resolved anew for each command. The zero value confines nothing.
type Policy struct {
	Rules []Rule
	Home  Home
	Env   []string // NAME=value pairs that the command gets
}

// Confines reports whether the policy restricts anything.
func (p Policy) Confines() bool { return len(p.Rules) > 0 }

// Add adds a rule for each of the paths.
func (p *Policy) Add(access Access, paths ...string) {
	for _, path := range paths {
		p.Rules = append(p.Rules, Rule{access, path})
	}
}

// Grant gives access to path itself and all below it, whatever the rules so far say.
func (p *Policy) Grant(access Access, path string) {
	p.Rules = slices.DeleteFunc(p.Rules, func(r Rule) bool { return Within(path, r.Path) })
	p.Home.Close(path)
	p.Add(access, path)
}

// Within reports whether the clean path is dir, or lies below it.
func Within(dir, path string) bool {
	rest, ok := strings.CutPrefix(path, dir)
	return ok && (rest == "" || rest[0] == '/' || dir == "/")
}
