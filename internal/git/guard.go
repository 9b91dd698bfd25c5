package git

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"ralph/internal/text"
)

// guardedSetting matches the settings, as key=value, that can run a program or send git elsewhere.
// Editors and `git push -u` write others.
var guardedSetting = text.Pattern(`(?s)^(?:(?:alias|include|includeif|filter|hook|url|credential|protocol|http|gpg|pager|sendemail|imap|tar|instaweb)\.` +
	`|core\.(?:fsmonitor|worktree|bare|attributesfile|excludesfile)=|init\.templatedir=|remote\..*\.(?:url|push|mirror|vcs)=|lfs\.(?:.*\.)?url=` +
	`|submodule\..*\.update=!|branch\..*\.(?:push)?remote=[^\n]*[/:]|(?:remote\.pushdefault|push\.default)=` +
	`|[^=]*(?:command|cmd|program|driver|textconv|external|editor|pager|askpass|helper|path|tool|browser|pushurl|proxy|pack|difffilter|hook|transferagent|\.args)=)`)

// guardedSettings holds the lines for GuardDigest by the content of a config file.
var guardedSettings sync.Map

// GuardDigest changes whenever the repository's hooks do, or a setting that can run a program or send
// git elsewhere. It has a line for each. It starts a process only for a config file that it has not seen.
func (r *Repo) GuardDigest() (string, error) {
	digest := []byte("guard\n")
	for _, path := range []string{filepath.Join(r.CommonDir, "config"), filepath.Join(r.GitDir, "config.worktree")} {
		data, _, err := readPlain(path)
		if err != nil {
			return "", err
		}
		lines, known := guardedSettings.Load(string(data))
		if !known {
			if lines, err = r.guardedLines(data); err != nil {
				return "", fmt.Errorf("read %s: %w", path, err)
			}
			guardedSettings.Store(string(data), lines)
		}
		digest = fmt.Append(digest, lines)
	}
	hooks, err := os.ReadDir(filepath.Join(r.CommonDir, "hooks"))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return "", err
	}
	for _, hook := range hooks {
		if strings.HasSuffix(hook.Name(), ".sample") {
			continue
		}
		data, mode, err := readPlain(filepath.Join(r.CommonDir, "hooks", hook.Name()))
		if err != nil {
			return "", err
		}
		digest = fmt.Appendf(digest, "%q\t%v %x\n", "hooks/"+hook.Name(), mode, sha256.Sum256(data))
	}
	return string(digest), nil
}

// readPlain returns nothing for what is no regular file: git cannot read or run it either.
func readPlain(path string) ([]byte, fs.FileMode, error) {
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() {
		return nil, 0, nil //nolint:nilerr // see above
	}
	data, err := os.ReadFile(path)
	return data, info.Mode(), err
}

func (r *Repo) guardedLines(config []byte) (lines string, err error) {
	if len(config) == 0 {
		return "", nil
	}
	out, err := r.run(context.Background(), call{args: []string{"config", "--file", "-", "--no-includes", "--list", "-z"}, stdin: string(config)})
	for _, setting := range splitNUL(out) {
		if key, value, _ := strings.Cut(setting, "\n"); guardedSetting().MatchString(key + "=" + value) {
			lines += fmt.Sprintf("%q\t%x\n", key, sha256.Sum256([]byte(value)))
		}
	}
	return lines, err
}

// GuardChanges names the hooks and settings in which two results of GuardDigest differ. A new remote is no change.
func GuardChanges(before, now string) (names []string) {
	was, is := strings.Split(before, "\n"), strings.Split(now, "\n")
	for _, line := range slices.Concat(was, is) {
		quoted, _, _ := strings.Cut(line, "\t")
		name := strings.Trim(quoted, `"`)
		newRemote := strings.HasPrefix(name, "remote.") && strings.HasSuffix(name, ".url") && !strings.Contains(before, quoted)
		if slices.Contains(was, line) != slices.Contains(is, line) && !newRemote && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}

// RemoteURLs returns the addresses of the repository's remotes, and those that are for pushing alone.
func (r *Repo) RemoteURLs(ctx context.Context) (urls, pushURLs []string, err error) {
	settings, err := r.config(ctx)
	for key, value := range settings {
		if strings.HasPrefix(key, "remote.") && strings.HasSuffix(key, ".url") {
			urls = append(urls, value)
		} else if strings.HasPrefix(key, "remote.") && strings.HasSuffix(key, ".pushurl") {
			pushURLs = append(pushURLs, value)
		}
	}
	slices.Sort(urls)
	slices.Sort(pushURLs)
	return urls, pushURLs, err
}

// Checkouts returns the folders of the repository's main checkout and linked worktrees. It starts no process.
func (r *Repo) Checkouts() (dirs []string) {
	if filepath.Base(r.CommonDir) == ".git" {
		dirs = append(dirs, filepath.Dir(r.CommonDir))
	}
	linked, _ := os.ReadDir(filepath.Join(r.CommonDir, "worktrees"))
	for _, entry := range linked {
		at := filepath.Join(r.CommonDir, "worktrees", entry.Name())
		if dotGit := readLine(filepath.Join(at, "gitdir")); filepath.IsAbs(dotGit) {
			dirs = append(dirs, filepath.Dir(dotGit))
		} else if dotGit != "" {
			dirs = append(dirs, filepath.Dir(filepath.Join(at, dotGit)))
		}
	}
	return dirs
}
