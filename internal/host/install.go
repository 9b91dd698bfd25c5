package host

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/google/renameio/v2"
	"github.com/tailscale/hujson"
	"github.com/tidwall/gjson"

	"ralph/internal/text"
)

// mark tells the files that install may replace and remove from the person's own.
const mark = "Written by `ralph install`, which will replace it. Delete this line to keep your edits."

// A Change is what became of one file.
type Change struct {
	Path string
	Verb string // such as "wrote"
}

// Install puts the stop hook and the commands in dir, one of the host's folders.
// It returns no change for a file that was right already.
func (h Host) Install(dir string) ([]Change, error) {
	return h.apply(dir, h.withHook, func(f file) []byte { return []byte(f.content) })
}

// Uninstall takes out of dir what Install put there.
func (h Host) Uninstall(dir string) ([]Change, error) {
	return h.apply(dir, h.withoutHook, func(file) []byte { return nil })
}

// apply edits the settings first, so that a file it cannot read leaves all as it was.
func (h Host) apply(dir string, edit func([]byte) ([]byte, error), content func(file) []byte) (changes []Change, err error) {
	update := func(name string, next func(old []byte) ([]byte, error)) error {
		path := filepath.Join(dir, name)
		verb, err := rewrite(dir, path, next)
		if err != nil {
			return fmt.Errorf("%s: %w", path, err)
		} else if verb != "" {
			changes = append(changes, Change{path, verb})
		}
		return nil
	}
	if h.settings != "" {
		if err := update(h.settings, edit); err != nil {
			return nil, err
		}
	}
	for _, f := range h.files() {
		err := update(f.path, func(old []byte) ([]byte, error) {
			if len(old) > 0 && !bytes.Contains(old, []byte(mark)) {
				return nil, errForeign
			}
			return content(f), nil
		})
		if err != nil {
			return changes, err
		}
	}
	return changes, nil
}

var errForeign = errors.New("the file is not ralph's")

// rewrite replaces a file at once, through a link and with its mode. With no
// content it removes the file, and the folders up to dir that this leaves empty.
func rewrite(dir, path string, next func(old []byte) ([]byte, error)) (verb string, err error) {
	old, err := os.ReadFile(path)
	if err != nil && !os.IsNotExist(err) {
		return "", err
	}
	data, err := next(old)
	switch {
	case errors.Is(err, errForeign):
		return "left your own", nil
	case err != nil || bytes.Equal(data, old):
		return "", err
	}
	if _, notLink := os.Readlink(path); notLink == nil {
		if path, err = filepath.EvalSymlinks(path); err != nil {
			return "", err
		} else if data == nil { // whoever made the link wants a file there
			data = []byte("{}\n")
		}
	}
	if data != nil {
		return "wrote", errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), renameio.WriteFile(path, data, 0o644))
	}
	err = os.Remove(path)
	for at := filepath.Dir(path); strings.HasPrefix(at, dir); at = filepath.Dir(at) {
		_ = syscall.Rmdir(at) // unless it holds something else
	}
	return "removed", err
}

// Rivals describes the other Ralph stop hooks and plugins that the host would
// load from dirs. Each would answer the same stops.
func (h Host) Rivals(dirs ...string) (rivals []string) {
	found := func(where, what string) {
		if strings.Contains(strings.ToLower(what), "ralph") && !isOurs(what) {
			rivals = append(rivals, where+": "+text.OneLine(what, 200))
		}
	}
	for _, dir := range slices.Compact(dirs) {
		if h.settings == "" {
			entries, _ := os.ReadDir(filepath.Join(dir, "extensions")) // none is as good as empty
			for _, entry := range entries {
				if entry.Name() != "ralph.js" {
					found(filepath.Join(dir, "extensions"), entry.Name())
				}
			}
		}
		for _, name := range []string{"hooks.json", "settings.json", "settings.local.json"} {
			path := filepath.Join(dir, name)
			data, _ := os.ReadFile(path) // what the host cannot read it does not load
			data, _ = hujson.Standardize(data)
			settings := gjson.ParseBytes(data)
			for _, name := range slices.Concat(settings.Get("hooks."+h.event+".#.command").Array(),
				settings.Get("hooks."+h.event+".#.hooks.#.command|@flatten").Array(), settings.Get("packages").Array()) {
				found(path, name.String())
			}
			for plugin, enabled := range settings.Get("enabledPlugins").ForEach {
				if enabled.Bool() {
					found(path, plugin.Str)
				}
			}
		}
	}
	return rivals
}
