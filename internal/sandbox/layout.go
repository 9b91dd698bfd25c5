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

// A layout is a policy made ready for one command.
type layout struct {
	Home
	zones  zones
	roots  []string
	loans  []loan
	logins []*login
}

// A loan is an entry of an open folder, and its place in Home.Dir.
type loan struct {
	from, to string
	kind     fs.FileMode // the type of what is put there
	access   Access      // as in ledger.Given
}

// lay resolves the policy and fills the stand-ins: with links, or else with places to mount on.
func (p Policy) lay(links bool) (*layout, error) {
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
	if err := l.furnish(root, p.Rules, links); err != nil {
		return nil, fmt.Errorf("make a stand-in for the home folder: %w", err)
	}
	return l, nil
}

// place returns the absolute path of the stand-in for path.
func (l *layout) place(path string) string { return filepath.Join(l.Dir, l.standIn(l.roots, path)) }

func (l *layout) furnish(root *os.Root, rules []Rule, links bool) error {
	// The last rule decides, but a file that is to be copied stays so under a later Read.
	ruled := map[string]Access{}
	for _, r := range rules {
		if r.Access != Read || ruled[r.Path] != Redact {
			ruled[r.Path] = r.Access
		}
	}
	was := readLedger(root)
	now := ledger{Given: map[string]Access{}, Kept: was.Kept, Lasting: l.patterns(was.Lasting, l.Lasting), Fleeting: l.patterns(was.Fleeting, l.Fleeting)}
	var folders [][]loan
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
			_ = remove(root, name) // it fails where a command has replaced the folder, and the entry with it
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

// patterns adds more, by their places in Dir, to those that are known.
func (l *layout) patterns(known, more []string) []string {
	known = slices.Clone(known)
	for _, pattern := range more {
		if name := l.standIn(l.roots, pattern); name != "" && !slices.Contains(known, name) {
			known = append(known, name)
		}
	}
	return known
}

// entries returns what the stand-in for dir gets, or nil if there is no such folder.
func (l *layout) entries(dir, standIn string, ruled map[string]Access, links bool) []loan {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil
	}
	resolved, _ := filepath.EvalSymlinks(dir)
	loans := []loan{}
	for _, entry := range entries {
		name := filepath.Join(dir, entry.Name())
		lent := loan{from: filepath.Join(resolved, entry.Name()), to: path.Join(standIn, entry.Name()), access: Read}
		switch access := ruled[name]; {
		case slices.Contains(l.Open, name) && isDir(name):
			continue
		case access == Copy || access == Redact || access == Login:
			lent.access = access
		case (access == Deny || l.zones.at(lent.from) == Deny) && len(l.zones.below(lent.from)) == 0:
			continue
		case links:
			lent.kind = fs.ModeSymlink
		case entry.Type() == fs.ModeSymlink:
			// It is made anew, as to point at itself would lead nowhere once the stand-in is mounted.
			target, _ := os.Readlink(lent.from)
			if lent.kind, lent.from = fs.ModeSymlink, target; !filepath.IsAbs(target) {
				lent.from = filepath.Join(resolved, target)
			}
		default:
			lent.kind = entry.Type() & fs.ModeDir
		}
		loans = append(loans, lent)
	}
	return loans
}

// fill puts the entries in one stand-in, in place of whatever a command left under their names.
func (l *layout) fill(root *os.Root, name string, entries []loan) error {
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
			l.loans = append(l.loans, entry)
		}
	}
	return err
}

func (l *layout) put(dir *os.Root, name string, entry loan) error {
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
		l.logins = append(l.logins, &login{original: entry.from, dir: l.Dir, name: entry.to, agreed: data})
	}
	return dir.WriteFile(name, data, 0o600)
}

// makeFolder makes name a folder that we may use, whatever a command has left there.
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

// redirect returns env with every variable that names an open folder turned to its stand-in.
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
	return append(env, strings.TrimSpace(fmt.Sprintf(`%s="-D%s=%s" %s`, variable, name, value, getenv(env, variable))))
}

func getenv(env []string, name string) string {
	for _, entry := range slices.Backward(env) {
		if value, ok := strings.CutPrefix(entry, name+"="); ok {
			return value
		}
	}
	return ""
}
