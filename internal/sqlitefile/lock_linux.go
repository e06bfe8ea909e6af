package sqlitefile

import "golang.org/x/sys/unix"

const setDescriptionLock = unix.F_OFD_SETLK
