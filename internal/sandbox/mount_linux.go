package sandbox

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"golang.org/x/sys/unix"
)

// A mounter builds the mount namespace of one command.
type mounter struct {
	*layout
	files []int          // to close at the end
	trees map[string]int // by path, what is mounted on each zone
	spare int            // an empty file system in memory, which ends with the namespace
}

// mount gives the calling thread a mount namespace in which all is read-only, each zone
// has a mount of its own, and the stand-ins lie over their folders.
func (l *layout) mount() error {
	if err := unix.Unshare(unix.CLONE_NEWNS); err != nil {
		return os.NewSyscallError("unshare", err)
	}
	if err := unix.Mount("", "/", "", unix.MS_REC|unix.MS_SLAVE, ""); err != nil {
		return os.NewSyscallError("mount", err)
	}
	m := &mounter{layout: l, trees: map[string]int{}}
	defer func() {
		for _, fd := range m.files {
			_ = unix.Close(fd)
		}
	}()
	for _, step := range []func() error{m.takeCopies, m.cover, m.mountZones, m.mountStandIns} {
		if err := step(); err != nil {
			return err
		}
	}
	return nil
}

func (m *mounter) open(dir int, path string, flags uint) (int, error) {
	fd, err := unix.OpenTree(dir, path, flags|unix.OPEN_TREE_CLOEXEC)
	if err != nil {
		return -1, fmt.Errorf("take the mount of %s: %w", path, err)
	}
	m.files = append(m.files, fd)
	return fd, nil
}

func (m *mounter) clone(path string) (int, error) {
	return m.open(unix.AT_FDCWD, path, unix.OPEN_TREE_CLONE|unix.AT_RECURSIVE)
}

func attach(tree int, path string) error {
	if err := unix.MoveMount(tree, "", unix.AT_FDCWD, path, unix.MOVE_MOUNT_F_EMPTY_PATH); err != nil {
		return fmt.Errorf("mount %s: %w", path, err)
	}
	return nil
}

func setAttr(tree int, flags uint, attr unix.MountAttr) error {
	return os.NewSyscallError("mount_setattr", unix.MountSetattr(tree, "", flags|unix.AT_EMPTY_PATH, &attr))
}

var readOnly = unix.MountAttr{Attr_set: unix.MOUNT_ATTR_RDONLY}

// takeCopies clones the mount of each zone. It runs before anything is made read-only.
func (m *mounter) takeCopies() (err error) {
	for _, z := range m.zones {
		var tree int
		switch {
		case z.access == Write:
			tree, err = m.clone(z.path)
		case z.access == Deny && z.mode.IsDir():
			tree, err = m.memory()
		case z.access == Deny: // a device that cannot be opened
			if tree, err = m.clone(os.DevNull); err == nil {
				err = setAttr(tree, 0, unix.MountAttr{Attr_set: unix.MOUNT_ATTR_RDONLY | unix.MOUNT_ATTR_NODEV})
			}
		default:
			if tree, err = m.clone(z.path); err == nil {
				err = setAttr(tree, unix.AT_RECURSIVE, readOnly)
			}
		}
		if err != nil {
			return err
		}
		m.trees[z.path] = tree
	}
	return nil
}

// memory returns a new, empty tmpfs.
func (m *mounter) memory() (int, error) {
	config, err := unix.Fsopen("tmpfs", unix.FSOPEN_CLOEXEC)
	if err != nil {
		return -1, os.NewSyscallError("fsopen", err)
	}
	defer func() { _ = unix.Close(config) }()
	if err := cmp.Or(unix.FsconfigSetString(config, "mode", "755"), unix.FsconfigCreate(config)); err != nil {
		return -1, os.NewSyscallError("fsconfig", err)
	}
	fd, err := unix.Fsmount(config, unix.FSMOUNT_CLOEXEC, 0)
	if err == nil {
		m.files = append(m.files, fd)
	}
	return fd, os.NewSyscallError("fsmount", err)
}

// cover makes the whole file system read-only.
//
// It also stops a command from moving a protected path by renaming a folder above it. A folder cannot be renamed while
// it is a mount point anywhere in the namespace, so clones of those folders are stacked out of sight, on Home.Dir.
// Mounted in their own places they would split the file system, and ordinary renames across them would fail.
func (m *mounter) cover() error {
	var pile []int
	for _, dir := range m.zones.renamable() {
		tree, err := m.clone(dir)
		if err != nil {
			return err
		}
		pile = append(pile, tree)
	}
	root, err := m.open(unix.AT_FDCWD, "/", 0)
	if err == nil {
		err = setAttr(root, unix.AT_RECURSIVE, readOnly)
	}
	if err != nil || pile == nil && !slices.ContainsFunc(m.zones, func(z zone) bool { return z.access == Draft }) {
		return err
	}
	if m.spare, err = m.memory(); err != nil {
		return err
	}
	for _, tree := range append(pile, m.spare) {
		err = cmp.Or(err, attach(tree, m.Dir))
	}
	return err
}

func (m *mounter) mountZones() (err error) {
	for i, z := range m.zones {
		if _, missing := os.Lstat(z.path); missing != nil { // it lies in a denied folder, which is empty
			makePlace(z)
		}
		if err := attach(m.trees[z.path], z.path); err != nil {
			return err
		}
		if z.access == Draft && z.mode.IsDir() {
			m.overlay(z, strconv.Itoa(i))
		}
	}
	for _, z := range m.zones {
		if z.access == Deny {
			err = cmp.Or(err, setAttr(m.trees[z.path], 0, readOnly))
		}
	}
	if m.spare != 0 {
		err = cmp.Or(err, setAttr(m.spare, 0, readOnly))
	}
	return err
}

// makePlace creates the mount point of a zone. If that fails, so does the mount.
func makePlace(z zone) {
	if z.mode.IsDir() {
		_ = os.MkdirAll(z.path, 0o755)
	} else if os.MkdirAll(filepath.Dir(z.path), 0o755) == nil {
		_ = os.WriteFile(z.path, nil, 0o600)
	}
}

// overlay lays a layer in memory over a zone. Where that fails, the zone stays read-only.
func (m *mounter) overlay(z zone, name string) {
	layer := fmt.Sprintf("/proc/self/fd/%d/%s", m.spare, name)
	if errors.Join(os.Mkdir(layer, 0o755), os.Mkdir(layer+".work", 0o700)) == nil {
		options := fmt.Sprintf("lowerdir=/proc/self/fd/%d,upperdir=%s,workdir=%[2]s.work,userxattr", m.trees[z.path], layer)
		_ = unix.Mount("overlay", z.path, "overlay", 0, options)
	}
}

// mountStandIns mounts each real entry, with the zones in it, on its place in a stand-in. It then moves each stand-in
// over its folder.
func (m *mounter) mountStandIns() error {
	standIns := make([]int, len(m.roots))
	for i, dir := range m.roots {
		tree, err := m.clone(m.place(dir))
		if err == nil {
			// The stand-in may lie inside one of the entries. Unbindable keeps it from being mounted into itself.
			err = cmp.Or(attach(tree, m.place(dir)), setAttr(tree, 0, unix.MountAttr{Propagation: unix.MS_UNBINDABLE}))
		}
		if err != nil {
			return err
		}
		standIns[i] = tree
	}
	for _, e := range m.mounts {
		_ = unix.Mount(e.from, filepath.Join(m.Dir, e.to), "", unix.MS_BIND|unix.MS_REC, "") // it may have just vanished
	}
	for i, dir := range m.roots {
		dir, err := filepath.EvalSymlinks(dir)
		if err := cmp.Or(err, setAttr(standIns[i], 0, unix.MountAttr{Propagation: unix.MS_PRIVATE}), attach(standIns[i], dir)); err != nil {
			return err
		}
	}
	return nil
}
