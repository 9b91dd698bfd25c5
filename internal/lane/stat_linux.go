package lane

import (
	"io/fs"
	"syscall"
	"time"
)

func changed(info fs.FileInfo) time.Time  { return time.Unix(info.Sys().(*syscall.Stat_t).Ctim.Unix()) }
func accessed(info fs.FileInfo) time.Time { return time.Unix(info.Sys().(*syscall.Stat_t).Atim.Unix()) }

// cloneFile shares blocks where the file system can: io.Copy asks the kernel to.
func cloneFile(from, to string, mode fs.FileMode) error { return copyFile(from, to, mode) }
