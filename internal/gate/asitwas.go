package gate

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"
	"testing/fstest"

	"github.com/tailscale/hujson"

	"ralph/internal/proc"
	"ralph/internal/text"
)

// AsItWas returns the files to lay over after to get the gate as it was in
// before; nil content removes a file. It is empty if nothing that the gate uses
// has changed.
func AsItWas(before, after fs.FS, dir, command string) (map[string][]byte, error) {
	t := follow(before, dir, command)
	o := &overlay{before: before, after: after, files: map[string][]byte{}}
	for _, name := range t.scripts {
		o.restore(name)
	}
	for _, name := range t.sourced {
		if escapes(after, name) > escapes(before, name) {
			o.restore(name)
		}
	}
	for _, c := range t.makes {
		o.makefile(c.dir, c.args[0], c.args[1:])
	}
	for _, c := range t.justs {
		if old := readJustfile(before, c.dir); old.essence(c.args) != readJustfile(after, c.dir).essence(c.args) {
			o.reinstate(c.dir, justfileNames, old.files)
		}
	}
	for _, folder := range slices.Sorted(maps.Keys(t.packages)) {
		if err := o.packageScripts(folder, t.packages[folder], folder == dir); err != nil {
			return nil, err
		}
		for at := folder; ; at = path.Dir(at) {
			if o.settings("npm", at); at == path.Dir(at) {
				break
			}
		}
	}
	for _, folder := range t.spanning {
		o.workspaces(folder)
	}
	for _, c := range t.calls {
		if t.first("settings", c.dir, c.args[0]) {
			o.settings(c.args[0], c.dir)
		}
		o.unshadow(c)
	}
	return o.files, nil
}

// escapes counts the places where a script ends the shell that sources it, with success.
func escapes(fsys fs.FS, name string) int {
	source, _ := read(fsys, name)
	return len(successfulExit().FindAllStringIndex(source, -1))
}

var successfulExit = text.Pattern(`(?m)^[^#\n]*\bexit( +0)? *($|[;}'"#\r])`)

// An overlay gathers what takes a gate back to how it was.
type overlay struct {
	before, after fs.FS
	files         map[string][]byte
}

// current returns a file as the overlay has it so far.
func (o *overlay) current(name string) (string, bool) {
	if data, laid := o.files[name]; laid {
		return string(data), data != nil
	}
	return read(o.after, name)
}

func (o *overlay) lay(name, content string) {
	if now, ok := o.current(name); !ok || now != content {
		o.files[name] = append([]byte{}, content...)
	}
}

// restore brings back a file's old content, with the sources that it has come to list since.
func (o *overlay) restore(name string) {
	old, _ := read(o.before, name)
	now, _ := read(o.after, name)
	o.lay(name, o.carry(path.Dir(name), old, now))
}

func (o *overlay) removeIfNew(name string) {
	if exists(o.after, name) && !exists(o.before, name) {
		o.files[name] = nil
	}
}

// unshadow removes new files that would run in place of an installed program.
func (o *overlay) unshadow(c call) {
	program := c.args[0]
	if c.module && slices.Contains(pythonTools, program) {
		for _, shadow := range []string{".py", "/__init__.py", "/__main__.py"} {
			o.removeIfNew(path.Join(c.dir, program+shadow))
		}
	}
	for dir := range strings.SplitSeq(c.search, ":") {
		if name, ok := resolve(c.dir, path.Join(dir, program)); ok && dir != "" && exists(o.after, name) && proc.Installed(program) {
			o.removeIfNew(name)
		}
	}
}

// reinstate restores a build tool's files, and removes new ones that it would choose instead.
func (o *overlay) reinstate(dir, choices string, files []string) {
	for name := range strings.FieldsSeq(choices) {
		o.removeIfNew(path.Join(dir, name))
	}
	for _, name := range files {
		o.restore(name)
	}
}

func (o *overlay) makefile(dir, name string, goals []string) {
	old, now := readMakefile(o.before, dir, name), readMakefile(o.after, dir, name)
	trial := &overlay{before: o.before, after: o.after, files: map[string][]byte{}}
	trial.reinstate(dir, makefileNames, old.files)
	for _, included := range now.files {
		trial.removeIfNew(included)
	}
	if len(trial.files) > 0 && readMakefile(trial, dir, name).essence(goals) != now.essence(goals) {
		maps.Copy(o.files, trial.files)
	}
	// A new file with a goal's name makes make think that there is nothing to do.
	for _, goal := range old.goals(goals) {
		if file := path.Join(dir, goal); exists(o.after, file) && !exists(o.before, file) && !slices.Contains(now.phony(), goal) {
			source, _ := o.current(old.files[0])
			o.lay(old.files[0], source+"\n.PHONY: "+goal+"\n")
		}
	}
}

// packageScripts restores the named scripts of a package.json, and nothing else in it.
func (o *overlay) packageScripts(dir string, names []string, required bool) error {
	file := path.Join(dir, "package.json")
	old, now := readManifest(o.before, dir).Scripts, readManifest(o.after, dir).Scripts
	names = slices.DeleteFunc(slices.Clone(names), func(name string) bool { return old[name] == now[name] })
	source, present := o.current(file)
	if len(names) == 0 || !present && !required { // a workspace may be removed or renamed
		return nil
	}
	document, err := hujson.Parse([]byte(strings.TrimPrefix(source, "\ufeff")))
	if _, isObject := document.Value.(*hujson.Object); err != nil || !isObject {
		o.restore(file)
		return nil //nolint:nilerr // a manifest that cannot be read goes back whole
	}
	type operation struct {
		Op    string `json:"op"`
		Path  string `json:"path"`
		Value any    `json:"value,omitempty"`
	}
	var patch []operation
	if now == nil {
		patch = append(patch, operation{"add", "/scripts", struct{}{}})
	}
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		pointer := "/scripts/" + strings.NewReplacer("~", "~0", "/", "~1").Replace(name)
		if script, had := old[name]; had {
			patch = append(patch, operation{"add", pointer, script})
		} else {
			patch = append(patch, operation{Op: "remove", Path: pointer})
		}
	}
	var encoded bytes.Buffer
	encoder := json.NewEncoder(&encoded)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(patch); err != nil {
		return fmt.Errorf("restore the scripts of %s: %w", file, err)
	}
	if document.Patch(encoded.Bytes()) == nil {
		document.Standardize()
		o.lay(file, string(document.Pack()))
	}
	// The edit is checked, since doubled keys and the like can defeat it.
	if got := readManifest(o, dir).Scripts; slices.ContainsFunc(names, func(name string) bool { return got[name] != old[name] }) {
		o.restore(file)
	}
	return nil
}

// workspaces restores the list of workspaces if it has lost one that still exists.
func (o *overlay) workspaces(dir string) {
	now := members(o.after, dir)
	if slices.ContainsFunc(members(o.before, dir), func(member string) bool {
		return !slices.Contains(now, member) && exists(o.after, path.Join(member, "package.json"))
	}) {
		o.revert(path.Join(dir, "package.json"), "workspaces")
		o.revert(path.Join(dir, "pnpm-workspace.yaml"), "packages")
	}
}

// Open makes the overlay a view of after with the files laid over it.
func (o *overlay) Open(name string) (fs.File, error) {
	data, laid := o.files[name]
	switch {
	case !laid:
		return o.after.Open(name)
	case data == nil:
		return nil, fs.ErrNotExist
	}
	return fstest.MapFS{name: {Data: data}}.Open(name)
}
