package ecosystem

import (
	"encoding/json"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/pelletier/go-toml/v2"
	"github.com/tailscale/hujson"
	"github.com/tidwall/gjson"
	"go.yaml.in/yaml/v3"
)

// A Dir is a folder of a repository. To its methods, what cannot be read is
// absent: a caller that must tell the two apart passes an FS that notes its errors.
type Dir struct {
	FS   fs.FS // rooted at the repository's root
	Path string
}

// OnDisk returns the folder dir of the checkout at root.
func OnDisk(root, dir string) Dir { return Dir{os.DirFS(root), path.Clean(dir)} }

// Sub returns the folder at a path from d.
func (d Dir) Sub(name string) Dir { return Dir{d.FS, path.Join(d.Path, name)} }

var globEscaper = strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`, "]", `\]`, "{", `\{`, "}", `\}`)

// Glob returns the paths, from d, that match a pattern. A bad pattern matches nothing.
func (d Dir) Glob(pattern string) []string {
	names, _ := doublestar.Glob(d.FS, path.Join(globEscaper.Replace(d.Path), pattern))
	up := strings.Repeat("../", strings.Count(d.Path, "/")+1)
	for i, name := range names {
		if inside, ok := strings.CutPrefix(name, d.Path+"/"); ok || d.Path == "." {
			names[i] = inside
		} else {
			names[i] = up + name
		}
	}
	return names
}

// Has reports whether anything matches one of the patterns.
func (d Dir) Has(patterns ...string) bool { return d.First(patterns...) != "" }

// First returns the first path that matches one of the patterns, or "".
func (d Dir) First(patterns ...string) string {
	for _, pattern := range patterns {
		if names := d.Glob(pattern); len(names) > 0 {
			return names[0]
		}
	}
	return ""
}

// Read returns the text of a regular file, without a byte order mark, or "".
func (d Dir) Read(name string) string {
	name = path.Join(d.Path, name)
	if info, err := fs.Stat(d.FS, name); err != nil || !info.Mode().IsRegular() {
		return ""
	}
	data, _ := fs.ReadFile(d.FS, name)
	return strings.TrimPrefix(string(data), "\ufeff")
}

// A Memo is an FS that does not change while it is read, and so can cache answers about its folders.
type Memo interface {
	Keep(question, name string, answer func() any) any
}

// Remember returns the answer to a question about d. If its FS is a Memo, all who ask share one answer, and must not change it.
func Remember[T any](d Dir, question string, answer func() T) T {
	if memo, ok := d.FS.(Memo); ok {
		kept, _ := memo.Keep(question, d.Path, func() any { return answer() }).(T)
		return kept
	}
	return answer()
}

// parse reads a JSON, TOML or YAML file. A broken one is left for the project's own tools to report.
func (d Dir) parse(name string) gjson.Result {
	return Remember(d, "parse "+name, func() gjson.Result { return toJSON(path.Ext(name), []byte(d.Read(name))) })
}

func toJSON(extension string, data []byte) gjson.Result {
	var doc any
	switch extension {
	case ".toml":
		_ = toml.Unmarshal(data, &doc)
		data, _ = json.Marshal(doc)
	case ".yml", ".yaml":
		_ = yaml.Unmarshal(data, &doc)
		data, _ = json.Marshal(doc)
	case ".jsonc":
		data, _ = hujson.Standardize(data)
	}
	return gjson.ParseBytes(data)
}

// Closest returns d or the nearest folder above it that has one of the patterns, and else d.
func (d Dir) Closest(patterns ...string) Dir {
	for at := d; fs.ValidPath(at.Path); at = at.Sub("..") {
		if at.Has(patterns...) {
			return at
		}
	}
	return d
}

// chdir follows the flags among args that name another folder, and returns the other arguments.
func (d Dir) chdir(args []string, flags ...string) (_ Dir, rest []string) {
	for i := 0; i < len(args); i++ {
		switch flag, value, joined := strings.Cut(args[i], "="); {
		case !slices.Contains(flags, flag):
			rest = append(rest, args[i])
		case joined:
			d = d.Sub(value)
		case i+1 < len(args):
			i++
			d = d.Sub(args[i])
		}
	}
	return d, rest
}
