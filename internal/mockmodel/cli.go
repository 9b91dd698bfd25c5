package mockmodel

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"ralph/internal/proc/proctest"
)

// A CLI is a real agent, set up to talk to a Server and to nothing else.
type CLI struct {
	Model string   // the one to ask for
	Home  string   // a throw-away HOME that holds its settings
	Bin   string   // the one folder on PATH: the agent, node, git and basic tools
	Env   []string // the whole environment, with a dummy key and telemetry off
}

// A setup points one CLI at the server, for which $URL stands.
type setup struct {
	model          string
	env            []string
	file, settings string // a file below HOME, and its content
}

func setups() map[string]setup {
	return map[string]setup{
		"claude": {model: "sonnet", env: []string{
			"ANTHROPIC_BASE_URL=$URL", "ANTHROPIC_API_KEY=dummy",
			"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1", "DISABLE_TELEMETRY=1", "DISABLE_AUTOUPDATER=1",
		}},
		"codex": {model: "mock-model", env: []string{"OPENAI_API_KEY=dummy"}, file: ".codex/config.toml", settings: `
model_provider = "mock"
check_for_update_on_startup = false
analytics.enabled = false
features.plugins = false
model_providers.mock = { name = "mock", base_url = "$URL/v1", env_key = "OPENAI_API_KEY", wire_api = "responses" }
`},
		"gemini": {
			model: "gemini-2.5-pro", env: []string{"GOOGLE_GEMINI_BASE_URL=$URL", "GEMINI_API_KEY=dummy"},
			file: ".gemini/settings.json", settings: `{
"security": {"auth": {"selectedType": "gemini-api-key"}},
"privacy": {"usageStatisticsEnabled": false},
"general": {"enableAutoUpdate": false, "enableAutoUpdateNotification": false}}`,
		},
		"opencode": {
			model: "anthropic/claude-sonnet-4-5", env: []string{
				"OPENCODE_DISABLE_AUTOUPDATE=1", "OPENCODE_DISABLE_MODELS_FETCH=1", "OPENCODE_DISABLE_LSP_DOWNLOAD=1",
				"OPENCODE_DISABLE_DEFAULT_PLUGINS=1", "npm_config_offline=true",
			},
			file: ".config/opencode/opencode.json", settings: `{
"share": "disabled", "enabled_providers": ["anthropic"], "model": "anthropic/claude-sonnet-4-5",
"provider": {"anthropic": {"options": {"baseURL": "$URL/v1", "apiKey": "dummy"}}}}`,
		},
		"pi": {
			model: "anthropic/claude-sonnet-4-6", env: []string{"PI_OFFLINE=1", "PI_TELEMETRY=0"},
			file: ".pi/agent/models.json", settings: `{"providers": {"anthropic": {"baseUrl": "$URL", "apiKey": "dummy"}}}`,
		},
		"copilot": {model: "gpt-4.1", env: []string{
			"COPILOT_PROVIDER_BASE_URL=$URL/v1", "COPILOT_PROVIDER_API_KEY=dummy", "COPILOT_MODEL=gpt-4.1",
			"COPILOT_OFFLINE=true", "COPILOT_AUTO_UPDATE=false",
		}},
	}
}

// tools are linked into Bin, if the machine has them.
const tools = "bash sh env git cat chmod cp cut date dirname basename find grep head id ls mkdir mv nohup pgrep ps " +
	"readlink rm sed setsid sleep sort tail tar touch tr uname wc which xargs"

// CLI sets up claude, codex, gemini, opencode, pi or copilot, from the folder
// that RALPH_TEST_AGENTS names. Without that it skips the test.
func (s *Server) CLI(t testing.TB, name string) CLI {
	t.Helper()
	agents := os.Getenv("RALPH_TEST_AGENTS")
	if agents == "" {
		t.Skip("no real agents: run .ci/install-agents DIR, and set RALPH_TEST_AGENTS to the absolute path of DIR")
	}
	setup, ok := setups()[name]
	if !ok {
		t.Fatalf("no setup for agent %q", name)
	}
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatalf("set up %s: %v", name, err)
		}
	}

	cli := CLI{Model: setup.model, Home: t.TempDir(), Bin: t.TempDir()}
	for _, program := range []string{name, "node"} {
		path, err := exec.LookPath(filepath.Join(agents, "bin", program))
		must(err)
		must(os.Symlink(path, filepath.Join(cli.Bin, program)))
	}
	must(proctest.Link(cli.Bin, tools))
	cli.Env = []string{"PATH=" + cli.Bin, "HOME=" + cli.Home, "SHELL=" + filepath.Join(cli.Bin, "bash"), "GIT_CONFIG_NOSYSTEM=1"}
	for _, entry := range setup.env {
		cli.Env = append(cli.Env, strings.ReplaceAll(entry, "$URL", s.URL))
	}
	if setup.file != "" {
		path := filepath.Join(cli.Home, setup.file)
		must(os.MkdirAll(filepath.Dir(path), 0o755))
		must(os.WriteFile(path, []byte(strings.ReplaceAll(setup.settings, "$URL", s.URL)), 0o644))
	}
	return cli
}
