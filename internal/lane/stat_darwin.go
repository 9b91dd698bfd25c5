package lane

import (
	"io/fs"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

func changed(info fs.FileInfo) time.Time {
	return time.Unix(info.Sys().(*syscall.Stat_t).Ctimespec.Unix())
}

func accessed(info fs.FileInfo) time.Time {
	return time.Unix(info.Sys().(*syscall.Stat_t).Atimespec.Unix())
}

// cloneFile shares blocks where the file system can.
func cloneFile(from, to string, mode fs.FileMode) error {
	if unix.Clonefile(from, to, 0) == nil {
		return nil
	}
	return copyFile(from, to, mode)
}
