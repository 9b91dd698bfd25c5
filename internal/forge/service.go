package forge

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"os"
	"slices"
	"strconv"
	"strings"

	"ralph/internal/config"
	"ralph/internal/git"
	"ralph/internal/proc"
	"ralph/internal/runs"
)

// A service is a forge, as its own command-line tool reaches it. The tool finds
// the repository and the login.
type service struct {
	program, host string
	// The fixed words of each call, and the flag that names a request's branch.
	list, create, edit, note []string
	branchFlag               string
	// The flags that give a request's text, and a comment's.
	bodyFlag, noteFlag string
	decode             func([]byte) ([]request, error)
}

// A request is a pull request, or a merge request.
type request struct {
	Number int    `json:"number"`
	URL    string `json:"url"`
	State  string `json:"state"`
	Body   string `json:"body"`
	Head   git.ID `json:"headRefOid"`
	Fork   bool   `json:"isCrossRepository"`
}

var services = map[string]*service{
	config.GitHub: {
		program: "gh", host: "github.com", branchFlag: "--head", bodyFlag: "--body", noteFlag: "--body",
		list:   []string{"pr", "list", "--state", "all", "--json", "number,url,state,body,headRefOid,isCrossRepository"},
		create: []string{"pr", "create", "--draft"}, edit: []string{"pr", "edit"}, note: []string{"issue", "comment"},
		decode: func(data []byte) (list []request, err error) {
			err = json.Unmarshal(data, &list)
			return list, err
		},
	},
	config.GitLab: {
		program: "glab", host: "gitlab.com", branchFlag: "--source-branch", bodyFlag: "--description", noteFlag: "--message",
		list:   []string{"mr", "list", "--all", "--output", "json"},
		create: []string{"mr", "create", "--draft", "--yes"}, edit: []string{"mr", "update"}, note: []string{"issue", "note"},
		decode: decodeGitLab,
	},
}

func decodeGitLab(data []byte) (list []request, err error) {
	var merges []struct {
		IID         int    `json:"iid"`
		URL         string `json:"web_url"`
		State       string `json:"state"`
		Description string `json:"description"`
		SHA         git.ID `json:"sha"`
		Source      int    `json:"source_project_id"`
		Target      int    `json:"target_project_id"`
	}
	err = json.Unmarshal(data, &merges)
	for _, m := range merges {
		list = append(list, request{m.IID, m.URL, m.State, m.Description, m.SHA, m.Source != m.Target})
	}
	return list, err
}

// serviceFor returns the forge that the run's remote is on: by its host's name,
// else as the tracker's kind has it, else the one whose tool is installed.
func serviceFor(ctx context.Context, o runs.Options, trackerKind string) (*service, error) {
	if !o.Settings.Commit {
		return nil, errors.New("a run that commits nothing has nothing to push: drop --commit=false")
	}
	remote, err := remoteOf(ctx, o.Workdir)
	if err != nil {
		return nil, err
	}
	kinds := []string{config.GitHub, config.GitLab}
	if i := slices.IndexFunc(kinds, func(kind string) bool { return strings.Contains(hostOf(remote), kind) }); i >= 0 {
		return services[kinds[i]], services[kinds[i]].installed()
	}
	for _, kind := range slices.Insert(kinds, 0, trackerKind) {
		if s := services[kind]; s != nil && s.installed() == nil {
			return s, nil
		}
	}
	return nil, errors.New("neither gh nor glab is on PATH: install the one for your forge, and log in with it")
}

func remoteOf(ctx context.Context, workdir string) (address string, err error) {
	repo, err := git.Open(ctx, workdir)
	if err != nil {
		return "", err
	}
	_, address, err = repo.Remote(ctx)
	return address, errors.Join(err, repo.Close())
}

// hostOf returns the host of a remote's URL or user@host:path, or "" for a folder.
func hostOf(remote string) string {
	if host, _, scp := strings.Cut(remote, ":"); scp && !strings.Contains(remote, "://") && !strings.Contains(host, "/") {
		remote = "ssh://" + host
	}
	u, err := url.Parse(remote)
	if err != nil {
		return ""
	}
	return strings.ToLower(u.Hostname())
}

func (s *service) installed() error {
	if !proc.Installed(s.program) {
		return fmt.Errorf("%s is not on PATH: install it, and run `%[1]s auth login`", s.program)
	}
	return nil
}

func (s *service) call(ctx context.Context, dir string, words []string, args ...string) ([]byte, error) {
	env := append(os.Environ(), "NO_COLOR=1", "CLICOLOR_FORCE=0", "GH_FORCE_TTY=")
	return proc.Output(ctx, proc.Command{Argv: slices.Concat([]string{s.program}, words, args), Dir: dir, Env: env})
}

// requests returns those that were ever made from a branch of this repository.
func (s *service) requests(ctx context.Context, dir, branch string) ([]request, error) {
	out, err := s.call(ctx, dir, s.list, s.branchFlag, branch)
	if err != nil || len(strings.TrimSpace(string(out))) == 0 {
		return nil, err
	}
	list, err := s.decode(out)
	if err != nil {
		return nil, fmt.Errorf("read the list that %s gave: %w", s.program, err)
	}
	return slices.DeleteFunc(list, func(r request) bool { return r.Fork }), nil
}

// open makes a draft, and returns its address: the last that the tool prints.
func (s *service) open(ctx context.Context, dir, branch, title, body string) (string, error) {
	out, err := s.call(ctx, dir, s.create, s.branchFlag, branch, "--title", title, s.bodyFlag, body)
	if err != nil {
		return "", err
	}
	for _, word := range slices.Backward(strings.Fields(string(out))) {
		if strings.Contains(word, "://") {
			return word, nil
		}
	}
	return "", fmt.Errorf("%s did not say where the draft is", s.program)
}

func (s *service) update(ctx context.Context, dir string, r request, body string) error {
	_, err := s.call(ctx, dir, s.edit, strconv.Itoa(r.Number), s.bodyFlag, body)
	return err
}
