package swarm

import (
	"path"
	"slices"
	"strings"
)

// allowed are the variables that every goal gets: who and where the user is, the
// way to the network, how they commit and sign, and where their toolchains are.
const allowed = `PATH HOME USER LOGNAME SHELL TMPDIR TERM TZ LANG LC_* XDG_*_HOME
HTTP_PROXY HTTPS_PROXY ALL_PROXY NO_PROXY http_proxy https_proxy all_proxy no_proxy SSL_CERT_FILE SSL_CERT_DIR NODE_EXTRA_CA_CERTS
GIT_AUTHOR_NAME GIT_AUTHOR_EMAIL GIT_COMMITTER_NAME GIT_COMMITTER_EMAIL GIT_CONFIG_GLOBAL GIT_CONFIG_SYSTEM GIT_CONFIG_NOSYSTEM GNUPGHOME SSH_AUTH_SOCK
GOROOT GOPATH GOCACHE GOMODCACHE GOPROXY GOTOOLCHAIN CARGO_HOME RUSTUP_HOME JAVA_HOME`

// environment returns those of environ that are allowed, or named by more. A name may end in *.
func environment(environ, more []string) []string {
	patterns := append(strings.Fields(allowed), more...)
	return slices.DeleteFunc(slices.Clone(environ), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return !slices.ContainsFunc(patterns, func(pattern string) bool {
			matches, _ := path.Match(pattern, name) // a bad pattern names nothing
			return matches
		})
	})
}
