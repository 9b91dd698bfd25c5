package host

import (
	"cmp"
	"embed"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// The folder plugin is a Claude Code plugin as it stands, and the source of
// every host's commands.
//
//go:embed plugin/skills pi.js
var embedded embed.FS

const hookCommand = "ralph hook stop"

// A Host is an interactive agent, and where it keeps its hooks and commands.
type Host struct {
	Name string
	Note string // what the person has yet to do

	dir               string // in a project
	userDir, variable string // below HOME, unless the variable names the folder
	settings          string // the file of hooks; with none, the hook is an extension
	event             string
	entry             any    // what install adds to that event's list of hooks
	command           string // the path of a command, with %s for its name
	arguments         string // what stands in a command for the words after it
}

// A handler is a hook as settings files have it.
type handler struct {
	Type    string `json:"type,omitempty"`
	Command string `json:"command"`
	Timeout int64  `json:"timeout"`
}

// knownHosts returns the hosts that ralph can be installed in.
func knownHosts() []Host {
	const skill, unexpanded = "skills/%s/SKILL.md", "whatever the person wrote beside this command."
	seconds := int64(Timeout.Seconds())
	group := func(timeout int64) any { return map[string][]handler{"hooks": {{"command", hookCommand, timeout}}} }
	return []Host{{
		Name: "claude", dir: ".claude", userDir: ".claude", variable: "CLAUDE_CONFIG_DIR", command: skill, arguments: "$ARGUMENTS",
		settings: "settings.json", event: stopEvent, entry: group(seconds),
		Note: "Start Claude Code again, and type /ralph setup.",
	}, {
		Name: "codex", dir: ".codex", userDir: ".codex", variable: "CODEX_HOME", command: skill, arguments: unexpanded,
		settings: "hooks.json", event: stopEvent, entry: group(seconds),
		Note: "Codex skips a hook in silence until you trust it: start Codex again, trust the hook, and type $ralph setup.",
	}, {
		Name: "gemini", dir: ".gemini", userDir: ".gemini", command: "commands/%s.toml", arguments: "{{args}}",
		settings: "settings.json", event: geminiEvent, entry: group(Timeout.Milliseconds()),
		Note: "Gemini CLI runs a project's hooks only in a trusted folder: start it again, trust the folder, and type /ralph setup.",
	}, {
		Name: "cursor", dir: ".cursor", userDir: ".cursor", command: skill, arguments: unexpanded,
		settings: "hooks.json", event: cursorEvent,
		entry: struct {
			handler
			LoopLimit *int `json:"loop_limit"` // null, or Cursor ends the loop after five steps
		}{handler: handler{Command: hookCommand, Timeout: seconds}},
		Note: "Start Cursor again, and type /ralph setup.",
	}, {
		Name: "pi", dir: ".pi", userDir: ".pi/agent", variable: "PI_CODING_AGENT_DIR", command: "prompts/%s.md", arguments: "$ARGUMENTS",
		Note: "Pi loads a project's extensions only once you trust the project: start it again, and type /ralph setup.",
	}}
}

// Names returns the names of the hosts.
func Names() (names []string) {
	for _, h := range knownHosts() {
		names = append(names, h.Name)
	}
	return names
}

// Named returns the host of that name.
func Named(name string) (Host, error) {
	for _, h := range knownHosts() {
		if h.Name == name {
			return h, nil
		}
	}
	return Host{}, fmt.Errorf("%q is no host: choose one of %s", name, strings.Join(Names(), ", "))
}

// ProjectDir returns the host's folder in the project at root.
func (h Host) ProjectDir(root string) string { return filepath.Join(root, h.dir) }

// UserDir returns the host's folder for all of the person's projects.
func (h Host) UserDir() (string, error) {
	home, err := os.UserHomeDir()
	return cmp.Or(os.Getenv(h.variable), filepath.Join(home, h.userDir)), err
}

// A file is one that install writes whole.
type file struct{ path, content string }

// files returns the host's commands, and its extension if it has no settings for hooks.
func (h Host) files() (files []file) {
	read := func(name string) string {
		data, _ := embedded.ReadFile(name) // embedded, so it is there
		return string(data)
	}
	skills, _ := embedded.ReadDir("plugin/skills")
	for _, skill := range skills {
		content := strings.ReplaceAll(read("plugin/skills/"+skill.Name()+"/SKILL.md"), "$ARGUMENTS", h.arguments)
		if filepath.Ext(h.command) == ".toml" {
			content = "# " + mark + "\n" + asTOML(content)
		} else {
			content += "\n<!-- " + mark + " -->\n"
		}
		files = append(files, file{fmt.Sprintf(h.command, skill.Name()), content})
	}
	if h.settings == "" {
		files = append(files, file{"extensions/ralph.js", read("pi.js") + "\n// " + mark + "\n"})
	}
	return files
}

// asTOML rewrites one of the embedded skills as a command of Gemini's.
func asTOML(skill string) string {
	head, body, _ := strings.Cut(skill, "\n---\n\n")
	_, description, _ := strings.Cut(head, "description: ")
	description, _, _ = strings.Cut(description, "\n")
	return fmt.Sprintf("description = %q\nprompt = '''\n%s'''\n", description, body)
}
