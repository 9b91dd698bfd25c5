package git

import (
	"cmp"
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"ralph/internal/text"
)

// borrowerBranch is the branch that a borrower starts on.
const borrowerBranch = "refs/heads/ralph-lane"

// lentSettings are those of the user's that decide how files are read, and who they are.
var lentSettings = text.Pattern(`^(core\.(autocrlf|eol|filemode|symlinks|ignorecase|precomposeunicode|excludesfile|attributesfile)|filter\..*|diff\..*\.textconv|transcrypt\..*|user\.(name|email))$`)

// A Lender makes git directories that borrow a repository's objects, and share
// nothing else with it: each has its own refs and config, and no remote to push to. It
// writes them itself, since one is made for every item.
type Lender struct {
	repo  *Repo
	files map[string]string
	keys  map[string]lentFile
}

// Lender reads what borrowers get: tags, the default branch and a few settings.
func (r *Repo) Lender(ctx context.Context) (*Lender, error) {
	settings, err := r.config(ctx)
	if err != nil {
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
		"config":                  r.borrowerConfig(settings),
		"packed-refs":             string(packed),
		"objects/info/alternates": r.objectsDir() + "\n",
	}
	for _, name := range []string{"shallow", "info/exclude", "info/attributes"} {
		if data, err := os.ReadFile(filepath.Join(r.CommonDir, name)); err == nil {
			files[name] = string(data)
		}
	}
	return &Lender{r, files, r.filterFiles(settings.filters())}, nil
}

func (r *Repo) borrowerConfig(user config) string {
	version := "0"
	if r.objectFormat != "sha1" {
		version = "1\n[extensions]\n\tobjectformat = " + r.objectFormat
	}
	file := "[core]\n\trepositoryformatversion = " + version + "\n"
	quote := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`).Replace
	settings := config{
		"user.name": "ralph agent", "user.email": "agent@ralph.invalid", "commit.gpgsign": "false", "tag.gpgsign": "false",
		"gc.auto": "0", "maintenance.auto": "false", "core.fsmonitor": "false",
	}
	maps.Copy(settings, user.lent())
	for _, key := range slices.Sorted(maps.Keys(settings)) {
		dot := strings.LastIndexByte(key, '.')
		section, sub, hasSub := strings.Cut(key[:dot], ".")
		if hasSub {
			section += ` "` + quote(sub) + `"`
		}
		file += fmt.Sprintf("[%s]\n\t%s = \"%s\"\n", section, key[dot+1:], quote(settings[key]))
	}
	return file
}

// lent returns the user's settings that a borrower gets.
func (c config) lent() config {
	lent, filters := config{}, c.filters()
	for key, value := range c {
		section, _, _ := strings.Cut(key, ".")
		if lentSettings().MatchString(key) || slices.Contains(filters, section) {
			lent[key] = value
		}
		// A partial clone fetches missing objects when it needs them, and so must a borrower.
		if remote, ok := strings.CutSuffix(key, ".promisor"); ok && c.enabled(key) {
			as := remote + "-objects"
			lent[as+".url"], lent[as+".pushurl"], lent[as+".promisor"] = c[remote+".url"], os.DevNull, "true"
			lent[as+".partialclonefilter"] = cmp.Or(c[remote+".partialclonefilter"], "blob:none")
		}
	}
	return lent
}

// filters names the filters that may keep a key, as git-crypt does: in a folder
// of the git directory or a section of the config that has their name. Git LFS is left out, as its folder holds large files.
func (c config) filters() (names []string) {
	for key := range c {
		rest, isFilter := strings.CutPrefix(key, "filter.")
		if name, cleans := strings.CutSuffix(rest, ".clean"); isFilter && cleans && name != "lfs" {
			names = append(names, name)
		}
	}
	return names
}

type lentFile struct {
	data []byte
	mode fs.FileMode
}

// filterFiles reads the small files that filters keep in the git directory.
func (r *Repo) filterFiles(filters []string) map[string]lentFile {
	const sizeLimit, countLimit = 256 << 10, 64
	files, dir := map[string]lentFile{}, os.DirFS(r.CommonDir)
	for _, name := range filters {
		tops, _ := fs.Glob(dir, name+`[_.\-]*`)
		for _, top := range append(tops, name) {
			_ = fs.WalkDir(dir, top, func(path string, _ fs.DirEntry, _ error) error { // the filter reports what it lacks
				if len(files) == countLimit {
					return fs.SkipAll
				}
				if info, err := fs.Stat(dir, path); err == nil && info.Mode().IsRegular() && info.Size() <= sizeLimit {
					data, _ := fs.ReadFile(dir, path)
					files[path] = lentFile{data, info.Mode()}
				}
				return nil
			})
		}
	}
	return files
}

// Lend makes gitDir, on a branch at head (unborn if ""), with a copy of index
// and more ignore patterns.
func (l *Lender) Lend(gitDir string, head ID, index string, exclude []string) (err error) {
	for _, dir := range []string{"objects/info", "refs", "info"} {
		err = errors.Join(err, os.MkdirAll(filepath.Join(gitDir, dir), 0o755))
	}
	for name, key := range l.keys {
		path := filepath.Join(gitDir, name)
		err = errors.Join(err, os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, key.data, key.mode))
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
