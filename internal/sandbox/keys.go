package sandbox

import (
	"os"
	"path/filepath"
	"strings"

	"ralph/internal/text"
)

// Homes are the places, written as for [User], in which the user keeps settings and programs.
var Homes = []string{"~", "$ZDOTDIR", "$GIT_CONFIG_GLOBAL", "$XDG_CONFIG_HOME", "$XDG_DATA_HOME", "$CARGO_HOME", "$GRADLE_USER_HOME"}

// Keys are the places that hold logins of the user's.
var Keys = []string{
	"~/.ssh", "$SSH_AUTH_SOCK", "~/.gnupg", "$GNUPGHOME",
	"~/.git-credentials", "~/.git-credential-cache", "$XDG_CONFIG_HOME/git/credentials", "$XDG_CACHE_HOME/git",
	"$XDG_CONFIG_HOME/gh", "$GH_CONFIG_DIR", "$XDG_CONFIG_HOME/hub", "$XDG_CONFIG_HOME/glab-cli", "$GLAB_CONFIG_DIR",
	"$XDG_CONFIG_HOME/tea", "$XDG_CONFIG_HOME/github-copilot", "$XDG_CONFIG_HOME/ralph", "~/Library/Application Support/ralph",

	"~/.aws", "$AWS_SHARED_CREDENTIALS_FILE", "$AWS_WEB_IDENTITY_TOKEN_FILE", "~/.azure", "$AZURE_CONFIG_DIR",
	"$XDG_CONFIG_HOME/gcloud", "$CLOUDSDK_CONFIG", "$GOOGLE_APPLICATION_CREDENTIALS", "~/.boto", "~/.s3cfg", "~/.oci", "~/.fly",
	"$XDG_CONFIG_HOME/doctl", "$XDG_CONFIG_HOME/hcloud", "$XDG_CONFIG_HOME/rclone", "$XDG_CONFIG_HOME/netlify",
	"$XDG_CONFIG_HOME/.wrangler", "$XDG_DATA_HOME/com.vercel.cli", "$XDG_CONFIG_HOME/configstore",
	"~/.kube", "$KUBECONFIG", "~/.minikube", "$XDG_CONFIG_HOME/helm", "$XDG_CONFIG_HOME/containers/auth.json",
	"~/.terraform.d/credentials.tfrc.json", "~/.pulumi/credentials.json", "~/.vault-token", "~/.pgpass", "~/.my.cnf",
	"~/.pypirc", "~/.gem/credentials", "$XDG_DATA_HOME/gem/credentials", "$XDG_CACHE_HOME/huggingface/*token*",

	"~/.password-store", "$XDG_DATA_HOME/keyrings", "$XDG_DATA_HOME/kwalletd", "$XDG_CONFIG_HOME/op", "$XDG_CONFIG_HOME/Bitwarden CLI",
	"$XDG_CONFIG_HOME/sops", "~/.mozilla", "$XDG_CONFIG_HOME/google-chrome", "$XDG_CONFIG_HOME/chromium",
	"$XDG_CONFIG_HOME/BraveSoftware", "$XDG_CONFIG_HOME/microsoft-edge", "$XDG_CONFIG_HOME/vivaldi", "$XDG_CONFIG_HOME/mozilla",
	"~/snap/firefox", "~/snap/chromium", "~/snap/brave", "~/.var/app",
	"~/.bash_history", "~/.zsh_history", "$XDG_DATA_HOME/fish",
}

// PackageKeys are the logins that setup may need for private packages.
var PackageKeys = []string{
	"~/.netrc", "$NETRC", "$CARGO_HOME/credentials", "$CARGO_HOME/credentials.toml", "~/.m2/settings-security.xml",
	"$COMPOSER_HOME/auth.json", "$XDG_CONFIG_HOME/composer/auth.json", "$XDG_CONFIG_HOME/pypoetry/auth.toml",
	"$XDG_DATA_HOME/uv/credentials", "$HEX_HOME/hex.config", "$XDG_CONFIG_HOME/dart/pub-tokens.json", "~/.ivy2/.credentials",
}

// Settings are files that every build needs, and that may hold logins for packages too.
var Settings = []string{
	"~/.gitconfig", "$XDG_CONFIG_HOME/git/config", "~/.npmrc", "$NPM_CONFIG_USERCONFIG", "~/.yarnrc", "~/.yarnrc.yml", "~/.bunfig.toml", "$XDG_CONFIG_HOME/pnpm/rc",
	"$XDG_CONFIG_HOME/pip/pip.conf", "~/.pip/pip.conf", "$XDG_CONFIG_HOME/uv/uv.toml", "~/.bundle/config",
	"~/.m2/settings.xml", "$GRADLE_USER_HOME/gradle.properties", "~/.nuget/NuGet/NuGet.Config",
}

// DockerSettings say where the engine is, and hold logins for registries.
const DockerSettings = "$DOCKER_CONFIG/config.json"

// Services are the sockets in the session's folder that hand out keys, or start programs.
var Services = []string{"bus", "gcr", "gnupg", "keyring", "openssh_agent", "ssh-agent.socket", "systemd", "containers/auth.json"}

// CachedPrograms are what shells, editors and the user's own projects run from the cache folder.
var CachedPrograms = []string{
	"$XDG_CACHE_HOME/ralph", "$XDG_CACHE_HOME/pypoetry/virtualenvs", "$XDG_CACHE_HOME/*zsh*", "$XDG_CACHE_HOME/p10k*",
	"$XDG_CACHE_HOME/gitstatus", "$XDG_CACHE_HOME/prezto", "$XDG_CACHE_HOME/antidote", "$XDG_CACHE_HOME/zinit", "$XDG_CACHE_HOME/fish",
	"$XDG_CACHE_HOME/nushell", "$XDG_CACHE_HOME/starship", "$XDG_CACHE_HOME/oh-my-posh", "$XDG_CACHE_HOME/direnv", "$XDG_CACHE_HOME/nvim",
	"$XDG_CACHE_HOME/wal", "$XDG_CACHE_HOME/JetBrains",
}

// HookCaches hold the programs that the user's commit hooks run. Variable overrides Folder.
var HookCaches = []struct{ Folder, Variable string }{{"$XDG_CACHE_HOME/pre-commit", "PRE_COMMIT_HOME"}, {"$XDG_CACHE_HOME/prek", "PREK_HOME"}}

var includePath = text.Pattern(`(?im)^\s*path\s*=\s*"?([^"#;\n]*[^"#;\s])`)

// GitIncludes returns the files in the home folder that the user's git config includes, as places.
func (u User) GitIncludes() (places []string) {
	for _, file := range u.Paths("~/.gitconfig", "$XDG_CONFIG_HOME/git/config") {
		content, _ := os.ReadFile(file) // without it there are none
		for _, m := range includePath().FindAllStringSubmatch(string(content), -1) {
			path := m[1]
			if rest, ok := strings.CutPrefix(path, "~/"); ok {
				path = filepath.Join(u.Home, rest)
			} else if !filepath.IsAbs(path) {
				path = filepath.Join(filepath.Dir(file), path)
			}
			if rest, ok := strings.CutPrefix(path, u.Home+"/"); ok {
				places = append(places, "~/"+rest)
			}
		}
	}
	return places
}
