package proc

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"golang.org/x/sys/unix"
)

// mountZones gives the calling thread a mount namespace in which each denied zone
// is covered by a read-only copy of itself, and each allowed one by a plain copy.
func mountZones(all zones) error {
	if err := unix.Unshare(unix.CLONE_NEWNS); err != nil {
		return os.NewSyscallError("unshare", err)
	}
	if err := unix.Mount("", "/", "", unix.MS_REC|unix.MS_SLAVE, ""); err != nil {
		return os.NewSyscallError("mount", err)
	}
	all = slices.DeleteFunc(slices.Clone(all), func(z zone) bool { return z.info == nil })
	binds := pins(all)
	for _, z := range all {
		binds = append(binds, bind{from: z.path, to: z.path, readOnly: z.denied})
	}
	// All copies are taken first, while nothing is covered yet.
	copies := make([]int, 0, len(binds))
	defer func() {
		for _, fd := range copies {
			_ = unix.Close(fd)
		}
	}()
	for _, b := range binds {
		fd, err := unix.OpenTree(unix.AT_FDCWD, b.from, unix.OPEN_TREE_CLONE|unix.OPEN_TREE_CLOEXEC|unix.AT_RECURSIVE|unix.AT_SYMLINK_NOFOLLOW)
		if err != nil {
			return fmt.Errorf("copy the mount of %s: %w", b.from, err)
		}
		copies = append(copies, fd)
	}
	for i, b := range binds {
		if err := b.attach(copies[i]); err != nil {
			return fmt.Errorf("mount %s: %w", b.from, err)
		}
	}
	return nil
}

type bind struct {
	from, to string
	readOnly bool
}

func (b bind) attach(tree int) error {
	if b.readOnly {
		if err := unix.MountSetattr(tree, "", unix.AT_EMPTY_PATH|unix.AT_RECURSIVE, &unix.MountAttr{Attr_set: unix.MOUNT_ATTR_RDONLY}); err != nil {
			return err
		}
	}
	return unix.MoveMount(tree, "", unix.AT_FDCWD, b.to, unix.MOVE_MOUNT_F_EMPTY_PATH)
}

// pins keeps a denied path from being carried off with a folder above it. A
// folder cannot be renamed while it is a mount point anywhere in the namespace.
// So the folders are piled up, each mounted on the last, out of sight under the
// first denied folder: in their own places they would split the file system, and
// renames across them would fail.
func pins(all zones) []bind {
	pile := slices.IndexFunc(all, func(z zone) bool { return z.denied && z.info.IsDir() })
	if pile < 0 {
		return nil
	}
	var binds []bind
	for _, z := range all {
		for dir := filepath.Dir(z.path); z.denied && dir != "/"; dir = filepath.Dir(dir) {
			if b := (bind{from: dir, to: all[pile].path}); !slices.Contains(binds, b) {
				binds = append(binds, b)
			}
		}
	}
	return binds
}
