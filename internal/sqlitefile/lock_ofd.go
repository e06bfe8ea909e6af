//go:build linux || darwin

package sqlitefile

import (
	"io"
	"os"

	"golang.org/x/sys/unix"
)

const hasDescriptionLocks = true

func setLock(file *os.File, bytes byteRange, mode lockMode) error {
	types := [...]int16{unlocked: unix.F_UNLCK, shared: unix.F_RDLCK, exclusive: unix.F_WRLCK}
	lock := unix.Flock_t{Type: types[mode], Whence: io.SeekStart, Start: bytes.start, Len: bytes.length}
	return unix.FcntlFlock(file.Fd(), setDescriptionLock, &lock)
}
