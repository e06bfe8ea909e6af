//go:build unix

package stage

import (
	"io/fs"
	"syscall"
)

// openWithoutWaiting makes it harmless to open a pipe or a terminal.
const openWithoutWaiting = syscall.O_NONBLOCK | syscall.O_NOCTTY

func systemStamp(info fs.FileInfo) (changed, identity int64) {
	stat, ok := info.Sys().(*syscall.Stat_t)
	if !ok {
		return 0, 0
	}
	return changeTime(stat), int64(stat.Ino)
}
