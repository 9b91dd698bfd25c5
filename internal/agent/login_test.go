package agent

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"ralph/internal/proc"
)

func TestACloudsLoginGoesOnlyToAnAgentThatUsesIt(t *testing.T) {
	keys := []string{"AWS_SECRET_ACCESS_KEY", "GOOGLE_APPLICATION_CREDENTIALS", "AZURE_CLIENT_SECRET", "CLAUDE_CODE_CLIENT_KEY_PASSPHRASE", "GATEWAY_TOKEN"}
	const mTLS = "CLAUDE_CODE_CLIENT_KEY_PASSPHRASE"
	for name, c := range map[string]struct {
		spec           Spec
		on             string
		file, settings string
		want, path     string
	}{
		"claude":              {spec: Spec{Name: "claude"}, want: mTLS},
		"bedrock":             {spec: Spec{Name: "claude"}, on: "CLAUDE_CODE_USE_BEDROCK", want: keys[0] + " " + mTLS, path: ".aws"},
		"vertex":              {spec: Spec{Name: "claude"}, on: "CLAUDE_CODE_USE_VERTEX", want: keys[1] + " " + mTLS, path: ".config/gcloud"},
		"foundry":             {spec: Spec{Name: "claude"}, on: "CLAUDE_CODE_USE_FOUNDRY", want: keys[2] + " " + mTLS, path: ".azure"},
		"bedrock by settings": {spec: Spec{Name: "claude"}, file: ".claude/settings.json", settings: `{"env":{"CLAUDE_CODE_USE_BEDROCK":"1"}}`, want: keys[0] + " " + mTLS, path: ".aws"},
		"bedrock's gateway":   {spec: Spec{Name: "claude"}, on: "CLAUDE_CODE_USE_BEDROCK CLAUDE_CODE_SKIP_BEDROCK_AUTH", want: mTLS},
		"another's switch":    {spec: Spec{Name: "codex"}, on: "CLAUDE_CODE_USE_BEDROCK"},
		"codex's gateway":     {spec: Spec{Name: "codex"}, file: ".codex/config.toml", settings: "model_provider = 'g'\n[model_providers.g]\nenv_key = 'GATEWAY_TOKEN'", want: keys[4]},
		"opencode":            {spec: Spec{Name: "opencode", Model: "amazon-bedrock/x"}, want: keys[0], path: ".aws"},
		"opencode by ACP":     {spec: Spec{Name: "acp:opencode acp"}, file: ".config/opencode/opencode.jsonc", settings: "{// mine\n\"model\": \"google-vertex/x\"}", want: keys[1], path: ".config/gcloud"},
		"pi":                  {spec: Spec{Name: "pi"}, file: ".pi/agent/settings.json", settings: `{"defaultProvider":"amazon-bedrock"}`, want: keys[0], path: ".aws"},
	} {
		t.Run(name, func(t *testing.T) {
			home := t.TempDir()
			t.Setenv("HOME", home)
			for _, variable := range strings.Fields(`CLAUDE_CONFIG_DIR CODEX_HOME XDG_CONFIG_HOME OPENCODE_CONFIG PI_CODING_AGENT_DIR CLAUDE_CODE_USE_BEDROCK
				CLAUDE_CODE_USE_VERTEX CLAUDE_CODE_USE_FOUNDRY CLAUDE_CODE_SKIP_BEDROCK_AUTH CLAUDE_CODE_SKIP_VERTEX_AUTH CLAUDE_CODE_SKIP_FOUNDRY_AUTH`) {
				t.Setenv(variable, map[bool]string{true: "1"}[strings.Contains(c.on, variable)])
			}
			if c.file != "" {
				write(t, filepath.Join(home, c.file), c.settings)
			}
			kept := slices.DeleteFunc(slices.Clone(keys), func(key string) bool {
				return len(proc.Withheld([]string{key + "=madeUp0123456789"}, c.spec.Login())) > 0
			})
			if got := strings.Join(kept, " "); got != c.want {
				t.Errorf("it keeps %q, want %q", got, c.want)
			}
			for _, path := range []string{".aws", ".config/gcloud", ".azure"} {
				if got := slices.Contains(c.spec.LoginPaths(), filepath.Join(home, path)); got != (path == c.path) {
					t.Errorf("it needs %s: %v", path, got)
				}
			}
		})
	}
}
