package agent

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/tailscale/hujson"
	"github.com/tidwall/gjson"

	"ralph/internal/proc"
)

// This file carries over those of the user's settings that our flags would
// replace, or that a CLI ties to the checkout's path and so misses in a lane.

// folder returns the folder that a variable names, or else the usual one in the home folder.
func folder(env []string, variable, usual string) string {
	return cmp.Or(proc.Getenv(env, variable), filepath.Join(proc.Getenv(env, "HOME"), usual))
}

func claudeHome(env []string) string { return folder(env, "CLAUDE_CONFIG_DIR", ".claude") }

func geminiHome(env []string) string {
	return filepath.Join(folder(env, "GEMINI_CLI_HOME", ""), ".gemini")
}

// readSettings returns nothing for a file that is missing or is no plain file. The CLI reports a broken one.
func readSettings(file string) []byte {
	if info, err := os.Stat(file); err != nil || !info.Mode().IsRegular() {
		return nil
	}
	data, _ := os.ReadFile(file)
	return data
}

// readJSON reads settings that may have comments.
func readJSON(file string) gjson.Result {
	data, _ := hujson.Standardize([]byte(strings.TrimPrefix(string(readSettings(file)), "\ufeff")))
	return gjson.ParseBytes(data)
}

func stringsOf(list gjson.Result) (all []string) {
	for _, entry := range list.Array() {
		all = append(all, entry.Str)
	}
	return all
}

// claudeLaneSettings returns the permissions that hold in the checkout and not in a
// lane, or "". One kind is rules on a path in the checkout. The other is the MCP
// tools that the project allows, which count only in a folder that the user trusts.
func claudeLaneSettings(r Request) string {
	if r.Checkout == "" {
		return ""
	}
	state := readJSON(filepath.Join(folder(r.Env, "CLAUDE_CONFIG_DIR", ""), ".claude.json")).Get("projects." + gjson.Escape(r.Checkout))
	workdir := r.Checkout + strings.TrimPrefix(r.Dir, r.Root)
	fromHome, _ := filepath.Rel(proc.Getenv(r.Env, "HOME"), r.Checkout)
	repoint := strings.NewReplacer("(/"+r.Checkout+"/", "(/"+r.Root+"/", "(~/"+fromHome+"/", "(/"+r.Root+"/")
	rules := map[string][]string{}
	for _, file := range []string{
		filepath.Join(claudeHome(r.Env), "settings.json"), filepath.Join(workdir, ".claude/settings.json"), filepath.Join(workdir, ".claude/settings.local.json"),
	} {
		permissions := readJSON(file).Get("permissions")
		for _, kind := range []string{"deny", "ask"} {
			for _, rule := range stringsOf(permissions.Get(kind)) {
				if moved := repoint.Replace(rule); moved != rule {
					rules[kind] = append(rules[kind], moved)
				}
			}
		}
		for _, rule := range stringsOf(permissions.Get("allow")) {
			if strings.HasPrefix(rule, "mcp__") && state.Get("hasTrustDialogAccepted").Bool() {
				rules["allow"] = append(rules["allow"], rule)
			}
		}
	}
	for _, server := range stringsOf(state.Get("[disabledMcpServers,disabledMcpjsonServers].@flatten")) {
		rules["deny"] = append(rules["deny"], "mcp__"+server)
	}
	if len(rules) == 0 {
		return ""
	}
	settings, _ := json.Marshal(map[string]any{"permissions": rules})
	return string(settings)
}

type codexConfig struct {
	Provider  string `toml:"model_provider"`
	Providers map[string]struct {
		Key     string            `toml:"env_key"`
		Headers map[string]string `toml:"env_http_headers"`
	} `toml:"model_providers"`
	Projects map[string]struct {
		Trust string `toml:"trust_level"`
	} `toml:"projects"`
}

func readCodexConfig(env []string) (c codexConfig) {
	_ = toml.Unmarshal(readSettings(filepath.Join(folder(env, "CODEX_HOME", ".codex"), "config.toml")), &c) // Codex reports a broken file
	return c
}

// codexLaneTrust returns the setting that gives a lane the checkout's trust, or "".
// Codex reads a project's own config and rules only where it is trusted.
func codexLaneTrust(r Request) string {
	if r.Checkout == "" {
		return ""
	}
	projects := readCodexConfig(r.Env).Projects
	trust := cmp.Or(projects[r.Checkout+strings.TrimPrefix(r.Dir, r.Root)].Trust, projects[r.Checkout].Trust)
	if trust == "" {
		return ""
	}
	// One table, since Codex would split a dotted key at each dot of the path.
	return fmt.Sprintf("projects={%q={trust_level=%q}}", r.Root, trust)
}

// geminiPolicies returns the policies that Gemini CLI would read if it got no --policy.
func geminiPolicies(r Request) (paths []string) {
	for _, dir := range []string{geminiHome(r.Env), filepath.Join(r.Dir, ".gemini")} {
		for _, path := range stringsOf(readJSON(filepath.Join(dir, "settings.json")).Get("policyPaths")) {
			paths = append(paths, os.Expand(path, func(name string) string { return proc.Getenv(r.Env, name) }))
		}
	}
	if len(paths) == 0 {
		return []string{filepath.Join(geminiHome(r.Env), "policies")}
	}
	return paths
}

// opencodePermissions returns the user's OPENCODE_PERMISSION with more tools denied. The last rule that fits counts.
func opencodePermissions(r Request, denied []string) string {
	var rules []string
	if own := gjson.Parse(proc.Getenv(r.Env, "OPENCODE_PERMISSION")); own.IsObject() {
		own.ForEach(func(tool, rule gjson.Result) bool {
			if !slices.Contains(denied, tool.Str) {
				rules = append(rules, tool.Raw+":"+rule.Raw)
			}
			return true
		})
	}
	for _, tool := range denied {
		rules = append(rules, `"`+tool+`":"deny"`)
	}
	return "{" + strings.Join(rules, ",") + "}"
}
