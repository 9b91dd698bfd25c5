package proc

import (
	"os"
	"slices"
	"strings"

	"ralph/internal/secret"
)

// dropped lists the variables that no command inherits. They would point it at the user's repository or keys, or tell
// it that it runs inside another agent or turn.
var dropped = []string{
	"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY",
	"GIT_ALTERNATE_OBJECT_DIRECTORIES", "GIT_NAMESPACE", "GIT_PREFIX", "GIT_GRAFT_FILE", "GIT_SHALLOW_FILE",
	"GIT_IMPLICIT_WORK_TREE", "GIT_QUARANTINE_PATH", "GIT_CONFIG", "GIT_CONFIG_PARAMETERS",
	"SSH_AUTH_SOCK", "SSH_AGENT_PID", "SSH_ASKPASS", "GIT_ASKPASS", "SUDO_ASKPASS", "GPG_AGENT_INFO",
	"VSCODE_GIT_ASKPASS_*", "VSCODE_GIT_IPC_HANDLE",

	"CLAUDECODE", "CLAUDE_CODE_ENTRYPOINT", "CLAUDE_CODE_SSE_PORT", "CLAUDE_CODE_SESSION_ID",
	"CLAUDE_CODE_CHILD_SESSION", "CLAUDE_CODE_EXECPATH", "CLAUDE_PROJECT_DIR", "CLAUDE_ENV_FILE", "CLAUDE_PLUGIN_ROOT",
	"CODEX_SANDBOX*", "CODEX_THREAD_ID", "CODEX_CI", "GEMINI_CLI", "GEMINI_CLI_IDE_*", "GEMINI_CLI_NO_RELAUNCH",
	"OPENCODE", "OPENCODE_PID", "PI_CODING_AGENT", "CURSOR_AGENT", "COPILOT_CLI", "AI_AGENT",

	"RALPH_ROLE", "RALPH_ITEM", "RALPH_LANE", "RALPH_PLAN", "RALPH_ATTEMPT", markName,
}

// Scrub returns environ without secrets and without the variables in dropped. withheld holds the values of the secrets
// that it removed, for masking.
//
// keep lists exceptions. An exact name is always kept. A prefix that ends in * keeps secrets, but no variable in
// dropped.
func Scrub(environ, keep []string) (env []string, withheld []secret.Secret) {
	env = make([]string, 0, len(environ)) // never nil, which would inherit
	for _, entry := range environ {
		name, value, _ := strings.Cut(entry, "=")
		switch {
		case slices.Contains(keep, name):
			env = append(env, entry)
		case listed(dropped, name):
		case listed(keep, name) || isProxy(name) || !secret.Is(name, value):
			env = append(env, entry)
		default:
			withheld = append(withheld, secret.InEnv([]string{entry})...)
			if strings.HasPrefix(name, "GIT_CONFIG_VALUE_") {
				env = append(env, name+"=") // git refuses to start when one is missing
			}
		}
	}
	return env, withheld
}

// Withheld returns the sorted names of the variables that Scrub removes and a command may miss: the secrets, and
// SSH_AUTH_SOCK.
func Withheld(environ, keep []string) (names []string) {
	env, _ := Scrub(environ, keep)
	for _, entry := range environ {
		if name, _, _ := strings.Cut(entry, "="); !slices.Contains(env, entry) && (!listed(dropped, name) || name == "SSH_AUTH_SOCK") {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

// StandIns returns NAME=value pairs to add to the result of Scrub.
//
// A dotenv loader fills a missing variable from envFiles. If the file's value differs from the withheld one, a command
// could reach the wrong database, say. Such a variable is set to a value that cannot work instead.
func StandIns(environ, keep, envFiles []string) (pairs []string) {
	if len(envFiles) == 0 {
		return nil
	}
	withheld := Withheld(environ, keep)
	for _, file := range envFiles {
		if info, err := os.Stat(file); err != nil || !info.Mode().IsRegular() || !secret.IsEnvFile(file) {
			continue
		}
		content, _ := os.ReadFile(file) // if we cannot read it, no loader can
		values := secret.Variables(content)
		for _, name := range withheld {
			if value := values[name]; value != "" && value != Getenv(environ, name) {
				pairs = append(pairs, name+"="+secret.Withheld)
			}
		}
	}
	return pairs
}

func listed(patterns []string, name string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		prefix, wild := strings.CutSuffix(pattern, "*")
		return name == pattern || wild && strings.HasPrefix(name, prefix)
	})
}

// isProxy reports whether the variable names a proxy or a package index. A command needs those even when the URL holds
// a password.
func isProxy(name string) bool {
	name = strings.ToUpper(name)
	return strings.HasSuffix(name, "PROXY") ||
		listed([]string{"PIP_INDEX_URL", "PIP_EXTRA_INDEX_URL", "UV_INDEX", "UV_INDEX_URL", "UV_EXTRA_INDEX_URL", "UV_DEFAULT_INDEX", "NPM_CONFIG_REGISTRY"}, name)
}
