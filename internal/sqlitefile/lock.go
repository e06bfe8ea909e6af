package sqlitefile

import (
	"errors"
	"io/fs"
	"os"
	"syscall"
)

// byteRange is the part of a file that a lock covers.
type byteRange struct{ start, length int64 }

// The ranges of the database. SQLite locks only the 512 bytes from 1 GiB on.
var (
	databaseInUse = byteRange{1<<30 + 2, 510} // SQLite's SHARED lock
	gate          = byteRange{1<<30 + 1024, 1}
	writerTurn    = byteRange{1<<30 + 1026, 1} // apart from gate, or the system would merge the two
)

// indexInUse is the range of the index that SQLite calls its dead man switch.
var indexInUse = byteRange{128, 1}

type lockMode int

const (
	unlocked lockMode = iota
	shared
	exclusive
)

// lockFile is a file that is open for the sake of its locks. The methods of a nil one do nothing.
type lockFile struct{ *os.File }

// openLockFile returns nil if this process can take no locks on the file.
func openLockFile(path string, flags int) (*lockFile, error) {
	if !hasDescriptionLocks {
		return nil, nil
	}
	file, err := os.OpenFile(path, os.O_RDWR|flags, 0o644) // the mode that SQLite would give it
	if errors.Is(err, fs.ErrPermission) || errors.Is(err, syscall.EROFS) {
		return nil, nil // SQLite can then only read, so there is no commit to lose
	}
	if err != nil {
		return nil, err
	}
	return &lockFile{file}, nil
}

// lock does not wait. It returns ErrBusy if another descriptor's lock is in the way.
func (f *lockFile) lock(bytes byteRange, mode lockMode) error {
	if f == nil {
		return nil
	}
	err := setLock(f.File, bytes, mode)
	switch {
	case err == nil:
		return nil
	case errors.Is(err, syscall.EAGAIN), errors.Is(err, syscall.EACCES):
		return ErrBusy
	case errors.Is(err, syscall.EINVAL), errors.Is(err, errors.ErrUnsupported):
		return nil // this kernel or file system has no such locks, and the guard works as on the BSDs
	default:
		return &fs.PathError{Op: "lock", Path: f.Name(), Err: err}
	}
}

func (f *lockFile) close() error {
	if f == nil {
		return nil
	}
	return f.Close()
}
