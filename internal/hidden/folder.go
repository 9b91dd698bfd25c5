package hidden

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"ralph/internal/ecosystem"
	"ralph/internal/gate"
	"ralph/internal/sandbox"
	"ralph/internal/usage"
)

// Folder returns the real path of a folder of hidden tests for the checkout at root, and a digest of its files. Its error is a usage error.
func Folder(dir, root string) (abs, sum string, err error) {
	if abs, err = filepath.Abs(dir); err == nil {
		abs, err = filepath.EvalSymlinks(abs)
	}
	if err == nil && (sandbox.Within(root, abs) || sandbox.Within(abs, root)) {
		return "", "", usage.Errorf("--hidden %s overlaps the repository, where every agent could read it: move it to a folder of its own outside", dir)
	}
	var all []file
	if err == nil {
		all, err = read(abs)
	}
	if err != nil {
		return "", "", usage.Errorf("--hidden %s cannot be read: %w", dir, err)
	} else if len(all) == 0 {
		return "", "", usage.Errorf("--hidden %s holds no file: put the tests there, at the paths that they would have in the project", dir)
	}
	digest := sha256.New()
	for _, f := range all {
		fmt.Fprintf(digest, "%q %x\n", f.name, sha256.Sum256(f.content))
	}
	return abs, hex.EncodeToString(digest.Sum(nil)), nil
}

type file struct {
	name    string // from the workdir
	content []byte
}

func read(dir string) (all []file, err error) {
	fsys := os.DirFS(dir)
	err = fs.WalkDir(fsys, ".", func(name string, d fs.DirEntry, err error) error {
		switch {
		case err != nil:
		case d.IsDir() && (d.Name() == ".git" || d.Name() == "__pycache__"):
			return fs.SkipDir
		case !d.IsDir():
			f := file{name: name}
			f.content, err = fs.ReadFile(fsys, name)
			all = append(all, f)
		}
		return err
	})
	return all, err
}

// holdsTests reports whether the file has tests of its own, and is no helper or data.
func (f file) holdsTests() bool {
	if syntax := ecosystem.SyntaxOf(f.name); syntax != nil {
		_, code := syntax.Blank(f.content)
		return !ecosystem.IsTestData(f.name) && syntax.Declaration().Match(code)
	}
	name := strings.ToLower(path.Base(f.name))
	return !ecosystem.IsTestData(f.name) && (ecosystem.NamedAsTest(f.name) || path.Ext(name) == ".sh" && strings.Contains(name, "test"))
}

// holds reports whether a test, by its name in a gate's results, may be one of the file's. Its unit
// decides where that is named after one of all the files, as two of them may use one name for a test.
func (f file) holds(test string, all []file) bool {
	unit, _ := gate.Split(test)
	names := func(f file) bool {
		return strings.Contains(unit, strings.TrimSuffix(path.Base(f.name), path.Ext(f.name)))
	}
	return names(f) || bytes.Contains(f.content, []byte(gate.Bare(test))) && !slices.ContainsFunc(all, func(other file) bool { return names(other) && other.holdsTests() })
}
