package agent

import (
	"path/filepath"
	"slices"
	"strings"
	"unicode"
)

// State is what a CLI keeps outside the project. Places are written as for
// sandbox.User, and may hold patterns.
type State struct {
	Folders []string // hold all that follows, and the user's settings; no other program needs them
	Logins  []string // JSON files whose tokens it renews
	Saves   []string // settings that it rewrites as it runs
	Work    []string // sessions, logs and caches
	Memory  []string // what in Work it would load into a later conversation
	Keyring bool     // its login may be in the keyring of the desktop
}

// in returns the places of names, which are separated by spaces, in a folder.
func in(folder, names string) (places []string) {
	for name := range strings.FieldsSeq(names) {
		places = append(places, folder+"/"+name)
	}
	return places
}

// states returns the state of each CLI, by its program.
func states() map[string]State {
	const (
		claude, codex, gemini = "$CLAUDE_CONFIG_DIR", "$CODEX_HOME", "$GEMINI_CLI_HOME/.gemini"
		pi, copilot, cursor   = "$PI_CODING_AGENT_DIR", "$COPILOT_HOME", "~/.cursor"
		opencode              = "$XDG_DATA_HOME/opencode"
	)
	return map[string]State{
		"claude": {
			Folders: []string{claude, "~/.claude.json*"},
			Logins:  in(claude, ".credentials.json"),
			Saves:   append(in(claude, ".claude.json .config.json"), "~/.claude.json"),
			Work: append(in(claude, "projects sessions session-env shell-snapshots todos tasks plans file-history backups debug cache "+
				"statsig telemetry paste-cache agent-memory ide *.jsonl *cache.json *.lock"), "~/.claude.json.*", "$XDG_CACHE_HOME/claude*"),
			Memory: in(claude, "projects/*/memory agent-memory"),
		},
		"codex": {
			Folders: []string{codex},
			Logins:  in(codex, "auth.json .credentials.json"),
			Saves:   in(codex, "config.toml installation_id version.json models_cache.json"),
			Work:    in(codex, "sessions archived_sessions log tmp .tmp cache shell_snapshots memories sqlite *.sqlite* *.jsonl *lock*"),
			Memory:  in(codex, "memories memories*.sqlite*"),
			Keyring: true,
		},
		"gemini": {
			Folders: []string{gemini},
			Logins:  in(gemini, "oauth_creds.json mcp-oauth-tokens.json"),
			Saves:   in(gemini, "settings.json google_accounts.json state.json trustedFolders.json"),
			Work:    in(gemini, "tmp history projects.json*"),
			Memory:  in(gemini, "tmp/*/memory"),
			Keyring: true,
		},
		"opencode": {
			Folders: []string{opencode, "$XDG_CONFIG_HOME/opencode", "$XDG_STATE_HOME/opencode"},
			Logins:  in(opencode, "auth.json mcp-auth.json"),
			Saves:   slices.Concat(in("$XDG_CONFIG_HOME/opencode", "*.json *.jsonc *.lock .gitignore"), in("$XDG_STATE_HOME/opencode", "*.json")),
			Work:    append(in(opencode, "storage snapshot log tool-output repos *.db*"), "$XDG_STATE_HOME/opencode/locks", "$XDG_CACHE_HOME/opencode"),
		},
		"pi": {
			Folders: []string{pi},
			Logins:  in(pi, "auth.json"),
			Saves:   in(pi, "settings.json *-store.json"),
			Work:    in(pi, "sessions *.lock *.log"),
		},
		"copilot": {
			Folders: []string{copilot},
			Saves:   in(copilot, "config.json settings.json"),
			Work:    append(in(copilot, "session-state logs pkg *.db* *lock*"), "$XDG_CACHE_HOME/copilot"),
			Keyring: true,
		},
		"cursor-agent": {
			Folders: []string{cursor, "$XDG_CONFIG_HOME/cursor"},
			Logins:  in("$XDG_CONFIG_HOME/cursor", "auth.json"),
			Saves:   slices.Concat(in(cursor, "cli-config.json"), in("$XDG_CONFIG_HOME/cursor", "cli-config.json")),
			Work:    slices.Concat(in(cursor, "chats projects acp-sessions"), in("$XDG_CONFIG_HOME/cursor", "chats acp-sessions")),
			Keyring: true,
		},
	}
}

// States returns the state of the CLIs that s names or that its command starts, and that of all the others.
func (s Spec) States() (own, others []State) {
	a, _ := s.adapter()
	words := strings.FieldsFunc(s.Command+" "+s.Name+" "+a.program, func(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune(`:;|&("'`, r) })
	all := states()
	for _, known := range adapters() {
		if slices.ContainsFunc(words, func(word string) bool { return filepath.Base(word) == known.program }) {
			own = append(own, all[known.program])
		} else {
			others = append(others, all[known.program])
		}
	}
	return own, others
}
