package agent

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// A cloud is a provider whose login gives access to far more than models. So an agent gets
// that login only when it is set up to use that cloud.
type cloud struct {
	variables []string // a prefix ends in *
	paths     []string // in the home folder
}

var (
	aws    = cloud{[]string{"AWS_*"}, []string{".aws"}}
	google = cloud{[]string{"GOOGLE_APPLICATION_CREDENTIALS", "CLOUDSDK_*"}, []string{".config/gcloud"}}
	azure  = cloud{[]string{"AZURE_CLIENT_*", "AZURE_FEDERATED_TOKEN_FILE", "AZURE_PASSWORD", "AZURE_CONFIG_DIR"}, []string{".azure"}}
)

// providerKeys are the logins of a CLI that works with many providers.
func providerKeys() []string {
	return []string{
		"ANTHROPIC_*", "OPENAI_*", "AZURE_OPENAI_*", "AZURE_API_KEY", "GEMINI_API_KEY", "GOOGLE_GENERATIVE_AI_API_KEY",
		"AWS_BEARER_TOKEN_BEDROCK", "OPENROUTER_API_KEY", "OPENCODE_API_KEY", "XAI_API_KEY", "GROQ_API_KEY",
		"MISTRAL_API_KEY", "DEEPSEEK_API_KEY", "CEREBRAS_API_KEY", "AI_GATEWAY_API_KEY",
	}
}

// Login lists the variables that hold the agent's own login, for proc.Scrub. That
// depends on this machine's environment, and on the user's settings for the CLI.
func (s Spec) Login() []string {
	a, _ := s.adapter()
	names := a.login
	for _, c := range s.clouds() {
		names = slices.Concat(names, c.variables)
	}
	return names
}

// Logins lists the login variables of all the agents.
func Logins(agents []Spec) (names []string) {
	for _, s := range agents {
		names = append(names, s.Login()...)
	}
	return names
}

// LoginPaths lists the files and folders, outside the CLI's own, that its login needs.
func (s Spec) LoginPaths() (paths []string) {
	for _, c := range s.clouds() {
		for _, path := range c.paths {
			paths = append(paths, filepath.Join(os.Getenv("HOME"), path))
		}
	}
	login := s.Login()
	for _, name := range []string{
		"CLAUDE_CODE_CLIENT_CERT", "CLAUDE_CODE_CLIENT_KEY", "AWS_SHARED_CREDENTIALS_FILE", "AWS_CONFIG_FILE", "AWS_WEB_IDENTITY_TOKEN_FILE",
		"GOOGLE_APPLICATION_CREDENTIALS", "CLOUDSDK_CONFIG", "AZURE_CLIENT_CERTIFICATE_PATH", "AZURE_FEDERATED_TOKEN_FILE", "AZURE_CONFIG_DIR",
	} {
		kept := slices.ContainsFunc(login, func(pattern string) bool { ok, _ := filepath.Match(pattern, name); return ok })
		if path := os.Getenv(name); kept && filepath.IsAbs(path) {
			paths = append(paths, path)
		}
	}
	return paths
}

func (s Spec) clouds() []cloud {
	if a, _ := s.adapter(); a.clouds != nil {
		return a.clouds(s)
	}
	return nil
}

// startedBy returns the known CLI that command starts, or the zero adapter.
func startedBy(command string) adapter {
	program := filepath.Base(strings.Fields(command)[0])
	for _, a := range adapters() {
		if a.program == program {
			return a
		}
	}
	return adapter{}
}

// The functions below read only the user's own settings. An agent can edit a project's.

func claudeClouds(Spec) (clouds []cloud) {
	env := readJSON(filepath.Join(claudeHome(os.Environ()), "settings.json")).Get("env")
	for _, c := range []struct {
		cloud    cloud
		switches []string
	}{{aws, []string{"BEDROCK", "MANTLE", "ANTHROPIC_AWS"}}, {google, []string{"VERTEX", "ANTHROPIC_GOOGLE_CLOUD"}}, {azure, []string{"FOUNDRY"}}} {
		on := func(name string) bool { return isOn(os.Getenv(name)) || isOn(env.Get(name).String()) }
		// With SKIP_…_AUTH a gateway signs in for it.
		if slices.ContainsFunc(c.switches, func(name string) bool { return on("CLAUDE_CODE_USE_"+name) && !on("CLAUDE_CODE_SKIP_"+name+"_AUTH") }) {
			clouds = append(clouds, c.cloud)
		}
	}
	return clouds
}

// codexClouds also returns the variables in which the chosen provider, such as a gateway, expects its key.
func codexClouds(Spec) []cloud {
	config := readCodexConfig(os.Environ())
	provider := config.Providers[config.Provider]
	own := cloud{variables: []string{provider.Key}}
	for _, name := range provider.Headers {
		own.variables = append(own.variables, name)
	}
	own.variables = slices.DeleteFunc(own.variables, func(name string) bool { return name == "" || strings.Contains(name, "*") })
	return append(cloudsOf(config.Provider), own)
}

func geminiClouds(Spec) []cloud {
	auth := readJSON(filepath.Join(geminiHome(os.Environ()), "settings.json")).Get("security.auth.selectedType").Str
	if auth == "vertex-ai" || isOn(os.Getenv("GOOGLE_GENAI_USE_VERTEXAI")) {
		return []cloud{google}
	}
	return nil
}

func opencodeClouds(s Spec) []cloud {
	dir := filepath.Join(folder(os.Environ(), "XDG_CONFIG_HOME", ".config"), "opencode")
	for _, file := range []string{os.Getenv("OPENCODE_CONFIG"), filepath.Join(dir, "opencode.jsonc"), filepath.Join(dir, "opencode.json")} {
		if s.Model == "" {
			s.Model = readJSON(file).Get("model").Str
		}
	}
	return cloudsOf(s.Model)
}

func piClouds(s Spec) []cloud {
	if strings.Contains(s.Model, "/") {
		return cloudsOf(s.Model)
	}
	settings := readJSON(filepath.Join(folder(os.Environ(), "PI_CODING_AGENT_DIR", ".pi/agent"), "settings.json"))
	return cloudsOf(settings.Get("defaultProvider").Str)
}

// cloudsOf returns the cloud of a provider, or of a model written provider/model.
func cloudsOf(model string) []cloud {
	switch {
	case strings.HasPrefix(model, "amazon-bedrock"):
		return []cloud{aws}
	case strings.HasPrefix(model, "google-vertex"):
		return []cloud{google}
	}
	return nil
}

func isOn(value string) bool {
	return slices.Contains([]string{"1", "true", "yes", "on"}, strings.ToLower(value))
}
