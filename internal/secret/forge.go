package secret

import "slices"

// GiteaToken is the variable that holds the owner's login for Gitea.
const GiteaToken = "GITEA_TOKEN"

// The variables from which gh and glab take the owner's login.
var (
	GitHubTokens = []string{"GH_TOKEN", "GITHUB_TOKEN", "GH_ENTERPRISE_TOKEN", "GITHUB_ENTERPRISE_TOKEN"}
	GitLabTokens = []string{"GITLAB_TOKEN", "GITLAB_ACCESS_TOKEN", "OAUTH_TOKEN"}
)

// IsForgeToken reports whether a variable holds a login with which ralph itself pushes and opens pull requests.
func IsForgeToken(name string) bool {
	return name == GiteaToken || slices.Contains(GitHubTokens, name) || slices.Contains(GitLabTokens, name)
}
