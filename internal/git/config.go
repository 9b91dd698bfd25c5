package git

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// config holds the last value of each of git's settings, with section and key in lower case.
type config map[string]string

func (c config) enabled(key string) bool {
	return !slices.Contains([]string{"", "false", "no", "off", "0"}, strings.ToLower(c[key]))
}

// config returns the settings as they were last read.
func (r *Repo) config(ctx context.Context) (config, error) {
	if c := r.settings.Load(); c != nil {
		return *c, nil
	}
	return r.readConfig(ctx)
}

func (r *Repo) readConfig(ctx context.Context) (config, error) {
	out, err := r.run(ctx, call{args: []string{"config", "--list", "-z"}})
	if err != nil {
		return nil, err
	}
	c := config{"core.filemode": "true"}
	for _, setting := range splitNUL(out) {
		key, value, ok := strings.Cut(setting, "\n")
		if !ok {
			value = "true"
		}
		c[key] = value
	}
	r.settings.Store(&c)
	return c, nil
}

// KeepsModes reports whether git reads from a file's mode that it is executable.
func (r *Repo) KeepsModes(ctx context.Context) (bool, error) {
	c, err := r.config(ctx)
	return c.enabled("core.filemode"), err
}

// HooksDir returns the folder in which the user's own git looks for hooks.
func (r *Repo) HooksDir(ctx context.Context) (string, error) {
	out, err := r.run(ctx, call{args: []string{"config", "-z", "--show-scope", "--type=path", "--get-all", "core.hooksPath"}})
	dir := filepath.Join(r.CommonDir, "hooks")
	for fields := strings.Split(string(out), "\x00"); len(fields) > 1; fields = fields[2:] {
		if fields[0] != "command" { // which is ours
			dir = cmp.Or(fields[1], os.DevNull)
		}
	}
	if !filepath.IsAbs(dir) {
		dir = filepath.Join(r.Root, dir)
	}
	return filepath.Clean(dir), unlessNo(err)
}
