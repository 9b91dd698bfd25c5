package sandbox

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"unsafe"

	"golang.org/x/sys/unix"
)

// The first versions of Landlock that govern every kind of write, and signals.
const (
	landlockWrites  = 3
	landlockSignals = 6
)

// These rights leave out the listing of folders. Landlock could not grant that for the parent of a denied folder.
const (
	readRights = unix.LANDLOCK_ACCESS_FS_READ_FILE
	fileRights = readRights | unix.LANDLOCK_ACCESS_FS_WRITE_FILE | unix.LANDLOCK_ACCESS_FS_TRUNCATE
	allRights  = fileRights | unix.LANDLOCK_ACCESS_FS_REFER |
		unix.LANDLOCK_ACCESS_FS_REMOVE_DIR | unix.LANDLOCK_ACCESS_FS_REMOVE_FILE |
		unix.LANDLOCK_ACCESS_FS_MAKE_DIR | unix.LANDLOCK_ACCESS_FS_MAKE_REG | unix.LANDLOCK_ACCESS_FS_MAKE_SYM |
		unix.LANDLOCK_ACCESS_FS_MAKE_SOCK | unix.LANDLOCK_ACCESS_FS_MAKE_FIFO |
		unix.LANDLOCK_ACCESS_FS_MAKE_CHAR | unix.LANDLOCK_ACCESS_FS_MAKE_BLOCK
)

// devices are those of /dev that a command may write to.
var devices = []string{"null", "zero", "full", "random", "urandom", "tty", "ptmx", "pts", "fuse", "kvm", "dri", "kfd", "dxg", "nvidia*"}

// landlockVersion is 0 where there is none.
func landlockVersion() int {
	version, _, errno := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, 0, 0, unix.LANDLOCK_CREATE_RULESET_VERSION)
	if errno != 0 {
		return 0
	}
	return int(version)
}

// landlock keeps signals inside the sandbox where the kernel can, and enforces the zones,
// if there are any. It restricts the calling thread alone, so that the supervisor stays outside.
func landlock(all zones) error {
	var attr unix.LandlockRulesetAttr
	if landlockVersion() >= landlockSignals {
		attr.Scoped = unix.LANDLOCK_SCOPE_SIGNAL
	}
	if len(all) > 0 {
		attr.Handled_access_fs = allRights
	}
	if attr == (unix.LandlockRulesetAttr{}) {
		return nil
	}
	fd, _, errno := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, uintptr(unsafe.Pointer(&attr)), unsafe.Sizeof(attr), 0)
	if errno != 0 {
		return os.NewSyscallError("landlock_create_ruleset", errno)
	}
	defer func() { _ = unix.Close(int(fd)) }()
	if rules := (ruleset{fd, all}); len(all) > 0 {
		rules.grant("/", true, 0)
		for _, device := range devices {
			paths, _ := filepath.Glob("/dev/" + device)
			for _, path := range paths {
				rules.add(path, fileRights)
			}
		}
	}
	if _, _, errno := unix.Syscall(unix.SYS_LANDLOCK_RESTRICT_SELF, fd, 0, 0); errno != 0 {
		return os.NewSyscallError("landlock_restrict_self", errno)
	}
	return nil
}

func rights(access Access) uint64 {
	switch access {
	case Write:
		return allRights
	case Deny:
		return 0
	default:
		return readRights
	}
}

// throughout returns the rights that hold for path and for all below it.
func (all zones) throughout(path string) uint64 {
	common := rights(all.at(path))
	for _, z := range all {
		if Within(path, z.path) {
			common &= rights(z.access)
		}
	}
	return common
}

type ruleset struct {
	fd    uintptr
	zones zones
}

// grant adds the rules for path and all below it. have is the rights that it inherits. A Landlock rule covers a whole
// subtree, so a right that a deeper zone lacks is granted to the other entries one by one.
func (r ruleset) grant(path string, dir bool, have uint64) {
	common := r.zones.throughout(path)
	if common&^have != 0 && dir {
		r.add(path, common)
	} else if common&^have != 0 {
		r.add(path, common&fileRights)
	}
	if rights(r.zones.at(path)) != common {
		entries, _ := os.ReadDir(path)
		for _, entry := range entries {
			if entry.Type() != fs.ModeSymlink {
				r.grant(filepath.Join(path, entry.Name()), entry.IsDir(), common)
			}
		}
		if len(entries) > 0 {
			return
		}
	}
	// Go on with the outermost zones below path. This also works if path cannot be listed.
	below := r.zones.below(path)
	for i, z := range below {
		if !slices.ContainsFunc(below[:i], func(outer zone) bool { return Within(outer.path, z.path) }) {
			r.grant(z.path, z.mode.IsDir(), common)
		}
	}
}

// add adds a rule. A path that cannot be opened, perhaps because it has just vanished, gets no rights.
func (r ruleset) add(path string, rights uint64) {
	fd, err := unix.Open(path, unix.O_PATH|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0)
	if err != nil {
		return
	}
	defer func() { _ = unix.Close(fd) }()
	rule := unix.LandlockPathBeneathAttr{Allowed_access: rights, Parent_fd: int32(fd)}
	_, _, _ = unix.Syscall6(unix.SYS_LANDLOCK_ADD_RULE, r.fd, unix.LANDLOCK_RULE_PATH_BENEATH, uintptr(unsafe.Pointer(&rule)), 0, 0, 0)
}
