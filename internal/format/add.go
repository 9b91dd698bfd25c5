package format

import (
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"syscall"

	"github.com/google/renameio/v2"

	"ralph/internal/format/markdown"
	"ralph/internal/plan"
)

// Add appends an item to the plan as it is on disk now, and returns that item.
// Each file is replaced in one step, and keeps its mode. s.Plan stays as it was.
func (s Source) Add(item plan.AddItem) (plan.Item, error) {
	if s.Format == nil {
		_, _, _, err := plan.Add(nil, s.Plan, nil, nil, item)
		return plan.Item{}, err
	}
	workdir, file := os.DirFS(s.Workdir), s.onDisk(s.Plan.Path)
	if path.IsAbs(s.Plan.Path) {
		workdir = disk{}
	}
	if folder, err := os.Open(filepath.Dir(file)); err == nil { // two additions take turns
		defer folder.Close()
		_ = syscall.Flock(int(folder.Fd()), syscall.LOCK_EX) // some network disks lock no folder
	}
	var data []byte
	if info, err := fs.Stat(workdir, s.Plan.Path); err != nil || !info.IsDir() {
		var size int64
		if data, size, err = read(file); err != nil {
			return plan.Item{}, err
		}
		if unread := (&plan.Plan{Path: s.Plan.Path}); unread.Oversized(size) {
			return plan.Item{}, unread.Err()
		}
	}
	p := s.Format.Parse(s.Plan.Path, data, workdir)
	changed, _, added, err := plan.Add(s.Format, p, workdir, data, item)
	if err != nil {
		return plan.Item{}, err
	}
	if edited, ok := changed[p.Path]; ok && len(p.Items) > 0 && formatName(file, edited) != formatName(file, data) {
		return plan.Item{}, fmt.Errorf("cannot add to %s, as it would be taken for another kind of plan: word the item otherwise, or write it into the plan by hand", p.Path)
	}
	for _, name := range slices.Sorted(maps.Keys(changed)) {
		target := s.onDisk(name)
		if err := renameio.WriteFile(target, changed[name], 0o644, renameio.WithExistingPermissions(), renameio.WithTempDir(filepath.Dir(target))); err != nil {
			return plan.Item{}, fmt.Errorf("add to the plan: %w", err)
		}
	}
	return added, nil
}

// onDisk returns the file that one of the plan's paths leads to.
func (s Source) onDisk(name string) string {
	if !path.IsAbs(name) {
		name = filepath.Join(s.Workdir, name)
	}
	return resolved(name)
}

// formatName returns a name for the format that identify chooses, so that two choices can be compared.
func formatName(file string, data []byte) string {
	return fmt.Sprintf("%T", identify(file, markdown.NewFile(data)))
}
