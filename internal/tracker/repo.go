package tracker

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"slices"
	"strings"
	"time"

	"ralph/internal/config"
	"ralph/internal/git"
	"ralph/internal/proc"
	"ralph/internal/secret"
	"ralph/internal/text"
)

// The kinds of server. Forgejo is a Gitea.
const (
	GitHub = config.GitHub
	GitLab = config.GitLab
	Gitea  = config.Gitea
)

const giteaToken = secret.GiteaToken

// A service holds the fixed facts about one kind of server.
type service struct {
	names   []string // a host whose name contains one of these is of this kind
	public  string   // the default host of the CLI
	program string
	hosts   []string // the variables that name another host
	tokens  []string // the variables that hold a token
}

var services = map[string]service{
	GitHub: {[]string{"github"}, "github.com", "gh", []string{"GH_HOST"}, secret.GitHubTokens},
	GitLab: {[]string{"gitlab"}, "gitlab.com", "glab", []string{"GITLAB_HOST", "GITLAB_URI", "GL_HOST", "CI_SERVER_HOST"}, secret.GitLabTokens},
	Gitea:  {names: []string{"gitea", "forgejo", "codeberg"}, hosts: []string{"GITEA_SERVER_URL"}, tokens: []string{giteaToken}},
}

var kinds = []string{GitHub, GitLab, Gitea}

// named returns the server that the owner's environment names, or nil.
func (s service) named() *url.URL {
	for _, variable := range s.hosts {
		value := strings.TrimRight(os.Getenv(variable), "/")
		if !strings.Contains(value, "://") {
			value = "https://" + value
		}
		if u, err := url.Parse(value); err == nil && u.Host != "" {
			return u
		}
	}
	return nil
}

// A Repo says where a repository is.
type Repo struct {
	Kind   string
	Server url.URL // the start of its pages' addresses
	Path   string  // such as shop/web
}

func (r Repo) String() string { return r.Server.Host + r.Server.Path + "/" + r.Path }

// At returns another repository of the same server.
func (r Repo) At(path string) Repo {
	r.Path = path
	return r
}

// Public returns the public server of a kind, such as github.com, with no path. Gitea has none.
func Public(kind string) (Repo, bool) {
	host := services[kind].public
	return Repo{Kind: kind, Server: url.URL{Scheme: "https", Host: host}}, host != ""
}

// Address returns the host and the path of a remote, which are the same over SSH and HTTP, or "" for a folder.
func Address(remote string) string {
	if u, ok := parseRemote(remote); ok {
		return u.Hostname() + "/" + strings.ToLower(u.Path)
	}
	return ""
}

// Tokens returns the variables that may hold the login for the repository.
func (r Repo) Tokens() []string { return services[r.Kind].tokens }

// Unlisted returns how long after an issue's update a new comment may fail to change its update time. A poll would miss
// that comment.
func (r Repo) Unlisted() time.Duration {
	if r.Kind == GitLab {
		return 70 * time.Second // a minute, and some slack
	}
	return 0
}

// CredentialHelper returns the value of credential.helper with which git uses the tracker's login. It holds no secret.
func (r Repo) CredentialHelper() string {
	// The tools' own helpers serve neither plain HTTP nor every kind of login.
	host := "'" + r.Server.Hostname() + "'"
	token := map[string]string{GitHub: "$(gh auth token --hostname " + host + ")", GitLab: "$(glab config get token --host " + host + ")", Gitea: "$" + giteaToken}
	return `!f() { test "$1" != get || printf 'username=oauth2\npassword=%s\n' "` + token[r.Kind] + `"; }; f`
}

// RemoteOf returns the name and address of the remote that the owner pushes to. If git's config rewrites the address to
// a folder, it returns the address before rewriting.
func RemoteOf(ctx context.Context, repo *git.Repo) (name, address string, err error) {
	if name, address, err = repo.Remote(ctx); err != nil {
		return "", "", err
	}
	if expanded, err := repo.PushURL(ctx, name); err != nil || Address(expanded) != "" {
		return name, expanded, err
	}
	return name, address, nil
}

// parseRemote reads a remote's URL or user@host:path. It reports false for a folder.
func parseRemote(remote string) (*url.URL, bool) {
	if host, path, scp := strings.Cut(remote, ":"); scp && !strings.Contains(remote, "://") && !strings.Contains(host, "/") {
		remote = "ssh://" + host + "/" + path
	}
	u, err := url.Parse(remote)
	if err != nil || u.Hostname() == "" || u.Scheme == "file" {
		return nil, false
	}
	u.Host, u.Path = strings.ToLower(u.Host), strings.TrimSuffix(strings.Trim(u.Path, "/"), ".git")
	return u, true
}

func isWeb(u *url.URL) bool { return u.Scheme == "https" || u.Scheme == "http" }

var sshHostName = text.Pattern(`(?m)^hostname (\S+)$`)

// realHost resolves an alias from the owner's SSH config, and maps the hosts for SSH on port 443 to the main ones.
func realHost(ctx context.Context, u *url.URL) string {
	host := u.Hostname()
	if !isWeb(u) && !strings.HasPrefix(host, "-") {
		out, _ := proc.Output(ctx, proc.Command{Argv: []string{"ssh", "-G", host}}) // with no ssh there are no aliases
		if m := sshHostName().FindSubmatch(out); m != nil && (kindOf(string(m[1])) != "" || !strings.Contains(host, ".")) {
			host = string(m[1])
		}
	}
	if host == "ssh.github.com" || host == "altssh.gitlab.com" {
		_, host, _ = strings.Cut(host, ".")
	}
	return host
}

func kindOf(host string) string {
	for _, kind := range kinds {
		if slices.ContainsFunc(services[kind].names, func(name string) bool { return strings.Contains(host, name) }) {
			return kind
		}
	}
	return ""
}

var (
	hostName = text.Pattern(`^[\pL\d:][\pL\w.:-]*$`)
	repoPath = text.Pattern(`^\w[\w.+-]*(/[\w.+-]+)+$`)
)

// Locate returns the repository that a git remote points to. Its kind comes from the host's name, else from kind, else
// from the CLI or token that is available.
func Locate(ctx context.Context, remote, kind string) (Repo, error) {
	u, ok := parseRemote(remote)
	if !ok {
		return Repo{}, errors.New("the remote is a folder, and no repository on a server: point it at one with `git remote set-url`")
	}
	host := realHost(ctx, u)
	for _, choice := range []string{kindOf(host), kind, availableKind()} {
		if choice != "" {
			return locate(choice, u, host)
		}
	}
	return Repo{}, fmt.Errorf("ralph has no way to log in to %s, as neither gh nor glab is on PATH: "+
		"for GitHub install gh, for GitLab install glab, and for Gitea set %s and GITEA_SERVER_URL", host, giteaToken)
}

func availableKind() string {
	if os.Getenv(giteaToken) != "" {
		return Gitea
	}
	for _, kind := range []string{GitHub, GitLab} {
		if proc.Installed(services[kind].program) {
			return kind
		}
	}
	return ""
}

func locate(kind string, u *url.URL, host string) (Repo, error) {
	s := services[kind]
	r, named := Repo{Kind: kind, Server: url.URL{Scheme: "https", Host: host}, Path: u.Path}, s.named()
	switch {
	case isWeb(u):
		r.Server = url.URL{Scheme: u.Scheme, Host: u.Host}
	case named != nil && host != s.public: // an SSH address does not say where the web server is
		r.Server = *named
	}
	if parts := strings.Split(r.Path, "/"); isWeb(u) && kind == Gitea && len(parts) > 2 {
		r.Server.Path, r.Path = "/"+strings.Join(parts[:len(parts)-2], "/"), strings.Join(parts[len(parts)-2:], "/")
	} else if isWeb(u) && named != nil && named.Host == u.Host && strings.HasPrefix("/"+r.Path, named.Path+"/") {
		r.Server.Path, r.Path = named.Path, r.Path[len(named.Path):]
	}
	switch {
	case !hostName().MatchString(r.Server.Hostname()):
		return r, fmt.Errorf("%q is no host's name: mend the remote with `git remote set-url`", host)
	case !repoPath().MatchString(r.Path) || strings.Contains(r.Path+"/", "/../"):
		return r, fmt.Errorf("the remote names no repository on %s: its path should be like owner/name", host)
	// A clone can point to any server, so the token goes only to the one that the owner names.
	case kind == Gitea && named == nil:
		return r, fmt.Errorf("%s is not set, and %s goes only to the server that it names: set it to %s if the token is from there", s.hosts[0], giteaToken, &r.Server)
	case kind == Gitea && origin(named) != origin(&r.Server):
		return r, fmt.Errorf("%s is for %s, as %s says, and the remote is on %s", giteaToken, origin(named), s.hosts[0], origin(&r.Server))
	}
	return r, nil
}

// origin returns the scheme, host and port of an address, in one spelling.
func origin(u *url.URL) string {
	usual := map[string]string{"http": ":80", "https": ":443"}
	return u.Scheme + "://" + strings.TrimSuffix(strings.ToLower(u.Host), usual[u.Scheme])
}
