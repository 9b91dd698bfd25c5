package proc

import (
	"cmp"
	"io/fs"
	"os"
	"path/filepath"
	"unsafe"

	"golang.org/x/sys/unix"

	"ralph/internal/ecosystem"
)

// The first versions of Landlock that govern every kind of write, and signals.
const (
	landlockWrites  = 3
	landlockSignals = 6
)

const (
	fileRights = unix.LANDLOCK_ACCESS_FS_WRITE_FILE | unix.LANDLOCK_ACCESS_FS_TRUNCATE
	dirRights  = fileRights | unix.LANDLOCK_ACCESS_FS_REFER |
		unix.LANDLOCK_ACCESS_FS_REMOVE_DIR | unix.LANDLOCK_ACCESS_FS_REMOVE_FILE |
		unix.LANDLOCK_ACCESS_FS_MAKE_DIR | unix.LANDLOCK_ACCESS_FS_MAKE_REG | unix.LANDLOCK_ACCESS_FS_MAKE_SYM |
		unix.LANDLOCK_ACCESS_FS_MAKE_SOCK | unix.LANDLOCK_ACCESS_FS_MAKE_FIFO |
		unix.LANDLOCK_ACCESS_FS_MAKE_CHAR | unix.LANDLOCK_ACCESS_FS_MAKE_BLOCK
)

// landlockVersion is 0 where there is none.
func landlockVersion() int {
	version, _, errno := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, 0, 0, unix.LANDLOCK_CREATE_RULESET_VERSION)
	if errno != 0 {
		return 0
	}
	return int(version)
}

// landlockRules keeps signals inside the sandbox where the kernel can, and writes
// out of the denied zones, if it has any.
type landlockRules struct {
	version int
	zones   zones
}

// enforce restricts the calling thread alone, so that the supervisor stays outside.
func (r landlockRules) enforce() error {
	var attr unix.LandlockRulesetAttr
	if r.version >= landlockSignals {
		attr.Scoped = unix.LANDLOCK_SCOPE_SIGNAL
	}
	if len(r.zones) > 0 {
		attr.Handled_access_fs = dirRights
	}
	if attr == (unix.LandlockRulesetAttr{}) {
		return nil
	}
	ruleset, _, errno := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, uintptr(unsafe.Pointer(&attr)), unsafe.Sizeof(attr), 0)
	if errno != 0 {
		return os.NewSyscallError("landlock_create_ruleset", errno)
	}
	defer func() { _ = unix.Close(int(ruleset)) }()
	if len(r.zones) > 0 {
		r.grant(ruleset, "/", true)
	}
	for _, z := range r.zones {
		if !z.denied && z.info != nil {
			r.grant(ruleset, z.path, z.info.IsDir())
		}
	}
	if _, _, errno := unix.Syscall(unix.SYS_LANDLOCK_RESTRICT_SELF, ruleset, 0, 0); errno != 0 {
		return os.NewSyscallError("landlock_restrict_self", errno)
	}
	return nil
}

// grant makes path writable. A rule covers all that lies below it, so a folder on
// the way to a denied path gets none, and its entries are granted one by one.
// What cannot be granted, having just vanished perhaps, stays read-only.
func (r landlockRules) grant(ruleset uintptr, path string, dir bool) {
	if r.zones.denies(path) {
		return
	}
	if r.zones.split(path) {
		entries, _ := os.ReadDir(path)
		for _, entry := range entries {
			if entry.Type() != fs.ModeSymlink {
				r.grant(ruleset, filepath.Join(path, entry.Name()), entry.IsDir())
			}
		}
		return
	}
	fd, err := unix.Open(path, unix.O_PATH|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0)
	if err != nil {
		return
	}
	defer func() { _ = unix.Close(fd) }()
	rule := unix.LandlockPathBeneathAttr{Allowed_access: fileRights, Parent_fd: int32(fd)}
	if dir {
		rule.Allowed_access = dirRights
	}
	_, _, _ = unix.Syscall6(unix.SYS_LANDLOCK_ADD_RULE, ruleset, unix.LANDLOCK_RULE_PATH_BENEATH, uintptr(unsafe.Pointer(&rule)), 0, 0, 0)
}

// toolHomes returns, for each program, the folders that it makes in the home folder on first use.
func toolHomes() map[string][]string {
	homes := map[string][]string{
		"sh": {".cache", ".local"}, "claude": {".claude"}, "codex": {".codex"}, "gemini": {".gemini"}, "pi": {".pi"},
		"copilot": {".copilot"}, "cursor-agent": {".cursor"}, "opencode": {".config/opencode"},
	}
	for _, e := range ecosystem.All {
		for program, dirs := range e.Homes {
			homes[program] = append(homes[program], dirs...)
		}
	}
	return homes
}

// makeRoom makes up for Landlock letting nothing new be made directly in a folder
// that holds a denied path. Such a temporary folder gives way to a private one
// inside it, and such a home gets the folders of the installed tools beforehand.
func (s *sandbox) makeRoom(l *launch, all zones) error {
	if home := Getenv(l.Env, "HOME"); filepath.IsAbs(home) && all.split(RealPath(filepath.Clean(home))) {
		for program, dirs := range toolHomes() {
			if _, err := (Command{Argv: []string{program}}).program(l.Env); err != nil {
				continue
			}
			for _, dir := range dirs {
				_ = os.MkdirAll(filepath.Join(home, dir), 0o700) // the tool reports what it lacks
			}
		}
	}
	temp := cmp.Or(Getenv(l.Env, "TMPDIR"), "/tmp")
	if !all.split(RealPath(filepath.Clean(temp))) {
		return nil
	}
	if _, err := os.Stat(s.temp); err != nil {
		if s.temp, err = os.MkdirTemp(temp, "ralph"); err != nil {
			return err
		}
	}
	l.Env = append(l.Env, "TMPDIR="+s.temp)
	return nil
}
