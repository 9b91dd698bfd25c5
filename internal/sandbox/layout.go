package sandbox

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// A layout is a policy resolved for one command, with its stand-ins filled.
type layout struct {
	Home
	zones  zones
	roots  []string
	mounts []homeEntry
	logins []*login
}

// A homeEntry is an entry of an open folder, and its place in a stand-in.
type homeEntry struct {
	from, to string
	kind     fs.FileMode // the type of what is put there
	access   Access      // Read, or the kind of copy
}

// prepare resolves the policy and fills the stand-ins. With links set they get symbolic links, and otherwise empty
// mount points.
func (p Policy) prepare(links bool) (*layout, error) {
	p.Home.Open = slices.Compact(slices.Sorted(slices.Values(p.Home.Open)))
	l := &layout{Home: p.Home, roots: p.Home.roots()}
	if err := os.MkdirAll(l.Dir, 0o700); err != nil {
		return nil, err
	}
	root, err := os.OpenRoot(l.Dir)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	p.Rules = slices.Clip(p.Rules)
	for _, dir := range l.roots {
		if err := makeFolder(root, l.standIn(l.roots, dir)); err != nil {
			return nil, err
		}
		p.Add(Write, l.place(dir))
	}
	l.zones = p.zones()
	if err := l.fillStandIns(root, p.Rules, links); err != nil {
		return nil, fmt.Errorf("make a stand-in for the home folder: %w", err)
	}
	return l, nil
}

// place returns the absolute path of the stand-in for path.
func (l *layout) place(path string) string { return filepath.Join(l.Dir, l.standIn(l.roots, path)) }

func (l *layout) fillStandIns(root *os.Root, rules []Rule, links bool) error {
	// The last rule for a path decides, except that Read does not undo Redact.
	ruled := map[string]Access{}
	for _, r := range rules {
		if r.Access != Read || ruled[r.Path] != Redact {
			ruled[r.Path] = r.Access
		}
	}
	was := readManifest(root)
	now := manifest{Given: map[string]Access{}, Kept: was.Kept, Lasting: l.patterns(was.Lasting, l.Lasting), Fleeting: l.patterns(was.Fleeting, l.Fleeting)}
	var folders [][]homeEntry
	for _, dir := range l.Open {
		if name := l.standIn(l.roots, dir); name != "" {
			now.Open = append(now.Open, name)
			folders = append(folders, l.entries(dir, name, ruled, links))
		}
	}
	for _, entry := range slices.Concat(folders...) {
		now.Given[entry.to] = entry.access
	}
	for name, access := range was.Given {
		if now.Given[name] != access {
			_ = remove(root, name) // this fails if a command has replaced the folder, and then the entry is gone too
		}
	}
	if !now.equal(was) {
		if err := now.write(root); err != nil {
			return err
		}
	}
	for i, entries := range folders {
		if entries == nil {
			continue
		}
		if err := l.fill(root, now.Open[i], entries); err != nil {
			return err
		}
	}
	return nil
}

// patterns returns known plus the patterns in more, made relative to Dir.
func (l *layout) patterns(known, more []string) []string {
	known = slices.Clone(known)
	for _, pattern := range more {
		if name := l.standIn(l.roots, pattern); name != "" && !slices.Contains(known, name) {
			known = append(known, name)
		}
	}
	return known
}

// entries returns the entries for the stand-in of dir, or nil if dir cannot be read.
func (l *layout) entries(dir, standIn string, ruled map[string]Access, links bool) []homeEntry {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil
	}
	resolved, _ := filepath.EvalSymlinks(dir)
	found := []homeEntry{}
	for _, entry := range entries {
		name := filepath.Join(dir, entry.Name())
		e := homeEntry{from: filepath.Join(resolved, entry.Name()), to: path.Join(standIn, entry.Name()), access: Read}
		switch access := ruled[name]; {
		case slices.Contains(l.Open, name) && isDir(name):
			continue
		case access == Copy || access == Redact || access == Login:
			e.access = access
		case (access == Deny || l.zones.at(e.from) == Deny) && len(l.zones.below(e.from)) == 0:
			continue
		case links:
			e.kind = fs.ModeSymlink
		case entry.Type() == fs.ModeSymlink:
			// Copy the link: once the stand-in covers the folder, a link to the original would point at itself.
			target, _ := os.Readlink(e.from)
			if e.kind, e.from = fs.ModeSymlink, target; !filepath.IsAbs(target) {
				e.from = filepath.Join(resolved, target)
			}
		default:
			e.kind = entry.Type() & fs.ModeDir
		}
		found = append(found, e)
	}
	return found
}

// fill creates the entries in the stand-in called name, replacing whatever a command left under their names.
func (l *layout) fill(root *os.Root, name string, entries []homeEntry) error {
	if err := makeFolder(root, name); err != nil {
		return err
	}
	dir, err := root.OpenRoot(name)
	if err != nil {
		return err
	}
	defer dir.Close()
	present := map[string]fs.FileMode{}
	listed, _ := fs.ReadDir(dir.FS(), ".")
	for _, entry := range listed {
		present[entry.Name()] = entry.Type()
	}
	for _, entry := range entries {
		name := path.Base(entry.to)
		kind, there := present[name]
		good := there && kind == entry.kind && entry.access != Login
		if good && kind == fs.ModeSymlink {
			target, _ := dir.Readlink(name)
			good = target == entry.from
		}
		if !good {
			if there {
				err = errors.Join(err, remove(dir, name))
			}
			err = errors.Join(err, l.put(dir, name, entry))
		}
		if entry.access == Read && entry.kind != fs.ModeSymlink {
			l.mounts = append(l.mounts, entry)
		}
	}
	return err
}

func (l *layout) put(dir *os.Root, name string, entry homeEntry) error {
	switch {
	case entry.kind == fs.ModeSymlink:
		return dir.Symlink(entry.from, name)
	case entry.kind == fs.ModeDir:
		return dir.Mkdir(name, 0o700)
	case entry.access == Read:
		return dir.WriteFile(name, nil, 0o600)
	}
	data, err := readSmall(entry.from)
	switch {
	case err != nil:
		return nil //nolint:nilerr // the command could not have read it either
	case entry.access == Redact:
		data = redact(data)
	case entry.access == Login:
		l.logins = append(l.logins, &login{original: entry.from, dir: l.Dir, name: entry.to, synced: data})
	}
	return dir.WriteFile(name, data, 0o600)
}

// makeFolder makes name a folder with mode 0700, replacing whatever a command left there.
func makeFolder(root *os.Root, name string) error {
	info, err := root.Lstat(name)
	switch {
	case err == nil && info.IsDir() && info.Mode().Perm() == 0o700:
		return nil
	case err == nil && info.IsDir():
		return root.Chmod(name, 0o700)
	case err == nil:
		if err := root.Remove(name); err != nil {
			return err
		}
	}
	return root.MkdirAll(name, 0o700)
}

// redirect returns env with each open folder that a variable names replaced by its stand-in.
func (l *layout) redirect(env []string) (redirected []string) {
	for _, entry := range env {
		name, value, _ := strings.Cut(entry, "=")
		dirs := strings.Split(value, ":")
		for i, dir := range dirs {
			if dir = filepath.Clean(dir); name != "PWD" && slices.Contains(l.Open, dir) && l.standIn(l.roots, dir) != "" {
				dirs[i] = l.place(dir)
			}
		}
		redirected = append(redirected, name+"="+strings.Join(dirs, ":"))
	}
	if slices.Contains(l.roots, l.Account) {
		redirected = javaProperty(redirected, "user.home", l.place(l.Account))
	}
	return redirected
}

// javaProperty returns env with a property set for every JVM. The user's own options come later, and win.
func javaProperty(env []string, name, value string) []string {
	const variable = "JAVA_TOOL_OPTIONS"
	return append(env, strings.TrimSpace(fmt.Sprintf(`%s="-D%s=%s" %s`, variable, name, value, UserOf(env).Env[variable])))
}
