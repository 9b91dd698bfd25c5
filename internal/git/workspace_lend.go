package git

import (
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"
)

// borrowerBranch is the branch that a borrower starts on.
const borrowerBranch = "refs/heads/ralph-lane"

// lentSettings are those of the user's that decide how files are read, and who they are.
const lentSettings = `^(core\.(autocrlf|eol|filemode|symlinks|ignorecase|precomposeunicode|excludesfile|attributesfile)|filter\..*|user\.(name|email))$`

// A Lender makes git directories that borrow a repository's objects, and share
// nothing else with it: each has its own refs and config, and no remote. It
// writes them itself, since one is made for every item.
type Lender struct {
	repo  *Repo
	files map[string]string
}

// Lender reads what borrowers get: tags, the default branch and a few settings.
func (r *Repo) Lender(ctx context.Context) (*Lender, error) {
	settings, err := r.run(ctx, call{args: []string{"config", "-z", "--get-regexp", lentSettings}})
	if err != nil && !exited(err, 1) {
		return nil, err
	}
	refs := []string{"for-each-ref", "--format=%(objectname) %(refname)", "refs/tags"}
	if branch, err := r.DefaultBranch(ctx); err == nil && branch != "" {
		refs = append(refs, "refs/heads/"+branch)
	}
	packed, err := r.run(ctx, call{args: refs})
	if err != nil {
		return nil, err
	}
	files := map[string]string{
		"HEAD":                    "ref: " + borrowerBranch + "\n",
		"config":                  r.borrowerConfig(splitNUL(settings)),
		"packed-refs":             string(packed),
		"objects/info/alternates": filepath.Join(r.CommonDir, "objects") + "\n",
	}
	for _, name := range []string{"shallow", "info/exclude", "info/attributes"} {
		if data, err := os.ReadFile(filepath.Join(r.CommonDir, name)); err == nil {
			files[name] = string(data)
		}
	}
	return &Lender{r, files}, nil
}

func (r *Repo) borrowerConfig(settings []string) string {
	version := "0"
	if r.objectFormat != "sha1" {
		version = "1\n[extensions]\n\tobjectformat = " + r.objectFormat
	}
	config := "[core]\n\trepositoryformatversion = " + version + "\n"
	quote := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`).Replace
	own := []string{
		"user.name\nralph agent", "user.email\nagent@ralph.invalid", "commit.gpgsign\nfalse", "tag.gpgsign\nfalse",
		"gc.auto\n0", "maintenance.auto\nfalse", "core.fsmonitor\nfalse",
	}
	for _, setting := range append(own, settings...) {
		key, value, hasValue := strings.Cut(setting, "\n")
		dot := strings.LastIndexByte(key, '.')
		section, sub, hasSub := strings.Cut(key[:dot], ".")
		if hasSub {
			section += ` "` + quote(sub) + `"`
		}
		if !hasValue {
			value = "true"
		}
		config += fmt.Sprintf("[%s]\n\t%s = \"%s\"\n", section, key[dot+1:], quote(value))
	}
	return config
}

// Lend makes gitDir, on a branch at head (unborn if ""), with a copy of index
// and more ignore patterns.
func (l *Lender) Lend(gitDir string, head ID, index string, exclude []string) (err error) {
	for _, dir := range []string{"objects/info", "refs", "info"} {
		err = errors.Join(err, os.MkdirAll(filepath.Join(gitDir, dir), 0o755))
	}
	files := maps.Clone(l.files)
	files["info/exclude"] += "\n" + strings.Join(exclude, "\n") + "\n"
	if head != "" {
		files["packed-refs"] += string(head) + " " + borrowerBranch + "\n"
	}
	for name, content := range files {
		err = errors.Join(err, os.WriteFile(filepath.Join(gitDir, name), []byte(content), 0o644))
	}
	if err = errors.Join(err, copyIndex(index, filepath.Join(gitDir, "index"))); err != nil {
		return fmt.Errorf("make the git directory %s: %w", gitDir, err)
	}
	return nil
}

// BorrowerMessage returns the message of the commit that a borrower has made on
// top of base, or "". Its config is never read, and any of its files may be corrupt.
func (r *Repo) BorrowerMessage(ctx context.Context, gitDir string, base ID) string {
	read := func(name string) string {
		path := filepath.Join(gitDir, name)
		if info, err := os.Lstat(path); err != nil || !info.Mode().IsRegular() || info.Size() > 4096 {
			return ""
		}
		return readLine(path)
	}
	head := read("HEAD")
	if ref, ok := strings.CutPrefix(head, "ref: "); ok {
		head = read(ref)
	}
	if _, err := hex.DecodeString(head); err != nil || len(head) < 40 || ID(head) == base {
		return ""
	}
	// The borrower did not make a commit that the user's repository has.
	if _, err := r.ReadCommit(ctx, ID(head)); err == nil {
		return ""
	}
	env := []string{"GIT_ALTERNATE_OBJECT_DIRECTORIES=" + strconv.Quote(filepath.Join(gitDir, "objects"))}
	ctx, cancel := context.WithTimeout(ctx, 3*time.Second) // an object may be a named pipe
	defer cancel()
	out, _ := r.bind(call{args: []string{"cat-file", "commit", head}, env: env}).run(ctx)
	_, message, _ := strings.Cut(string(out[:min(len(out), 64<<10)]), "\n\n")
	return strings.TrimSpace(message)
}
