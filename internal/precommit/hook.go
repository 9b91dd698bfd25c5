package precommit

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"ralph/internal/ecosystem"
	"ralph/internal/git"
	"ralph/internal/proc"
	"ralph/internal/text"
)

const hookName = "pre-commit"

// settings are the files, in any folder, that say what a hook checks.
var settings = ecosystem.Names{".pre-commit-config.y*ml", "lefthook*.yml", "lefthook*.yaml", "lefthook*.toml", "lefthook*.json", ".lefthook*", ".husky", ".huskyrc*", ".lintstagedrc*", "lint-staged.config.*"}

// A hook is how a project checks a commit.
type hook struct {
	name    string       // for people
	command string       // runs it in a lane, from the root
	byHand  string       // the command to show an agent, if it differs
	source  []string     // its files and folders in the tree
	carried []git.Change // its files outside the tree, such as those in .git/hooks
}

// madeOf reports whether the file p is part of the hook or of its settings.
func (h *hook) madeOf(p string) bool {
	return slices.ContainsFunc(strings.Split(p, "/"), settings.Match) ||
		slices.ContainsFunc(h.source, func(source string) bool { return strings.HasPrefix(p+"/", source+"/") })
}

// find returns the hook that git would run from dir, else the one that tree sets up, else nil.
func find(ctx context.Context, repo *git.Repo, dir string, tree git.ID) (*hook, error) {
	if dir == os.DevNull {
		return nil, nil
	}
	project := ecosystem.Dir{FS: repo.FS(ctx, tree), Path: "."}
	inTree := func(file string) string {
		if rel, err := filepath.Rel(repo.Root, proc.RealPath(file)); err == nil && filepath.IsLocal(rel) && rel != "." {
			if _, err := fs.Stat(project.FS, rel); err == nil {
				return rel
			}
		}
		return ""
	}
	// The hook that husky installs only calls the project's own script.
	husky, file := ".husky", filepath.Join(dir, hookName)
	if at := strings.TrimSuffix(dir, "/_"); filepath.Base(at) == husky {
		husky = cmp.Or(inTree(at), husky)
	} else if info, err := os.Stat(file); err == nil && info.Mode().IsRegular() && info.Mode()&0o100 != 0 {
		if rel := inTree(file); rel != "" {
			return &hook{name: rel, command: text.ShellWord("./" + rel), source: []string{rel, cmp.Or(inTree(dir), rel)}}, nil
		}
		carried, err := store(ctx, repo, dir)
		return &hook{name: strings.TrimPrefix(file, repo.Root+"/"), command: ".git/" + folder + "/hooks/" + hookName, byHand: text.ShellWord(file), carried: carried}, err
	}
	switch script := path.Join(husky, hookName); {
	case inTree(filepath.Join(repo.Root, script)) != "":
		// Scripts for husky 8 load a helper that only its installer writes.
		helper, run := text.ShellWord(husky+"/_/husky.sh"), `PATH="node_modules/.bin:$PATH" sh -e `+text.ShellWord(script)
		prepare := fmt.Sprintf("[ -e %s ] || { mkdir -p %s; : >%[1]s; }", helper, text.ShellWord(husky+"/_"))
		return &hook{name: script, command: prepare + `; [ "$HUSKY" = 0 ] || ` + run, byHand: run}, nil
	case project.Has(".pre-commit-config.yaml"):
		return &hook{name: "pre-commit", command: "pre-commit run"}, nil
	case project.Has("{,.,.config/}lefthook.{yml,yaml,toml,json}"):
		return &hook{name: "lefthook", command: `PATH="$PWD/node_modules/.bin:$PATH" lefthook run pre-commit`}, nil
	}
	return nil, nil
}

// store writes the files of a hooks folder as blobs, since a hook may call those beside it.
func store(ctx context.Context, repo *git.Repo, dir string) (files []git.Change, err error) {
	const countLimit, sizeLimit = 500, 32 << 20
	hooks := os.DirFS(dir)
	err = fs.WalkDir(hooks, ".", func(p string, _ fs.DirEntry, _ error) error {
		if path.Base(p) == ".git" || len(files) == countLimit {
			return fs.SkipDir
		}
		if info, err := fs.Stat(hooks, p); err != nil || !info.Mode().IsRegular() || info.Size() > sizeLimit || path.Ext(p) == ".sample" {
			return nil //nolint:nilerr // the hook reports what it lacks
		}
		data, _ := fs.ReadFile(hooks, p)
		file, err := carry(ctx, repo, "hooks/"+p, data)
		files = append(files, file)
		return err
	})
	return files, err
}

// carry returns the change that adds a file to the hook's folder in the tree.
func carry(ctx context.Context, repo *git.Repo, name string, data []byte) (git.Change, error) {
	id, err := repo.WriteBlob(ctx, data)
	return git.Change{Path: folder + "/" + name, New: git.Entry{Mode: git.Executable, ID: id}}, err
}
