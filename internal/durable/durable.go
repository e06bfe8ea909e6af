// Package durable makes the names in a local folder outlast a power loss.
package durable

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"syscall"
)

// Folder syncs the names that a folder has.
func Folder(dir *os.Root) error { return syncOpened(dir.Open(".")) }

// Name syncs the folder that has a path's name. One that may not be read is left
// alone, since this process did not make it.
func Name(path string) error {
	parent, err := os.Open(filepath.Dir(path))
	if errors.Is(err, fs.ErrPermission) {
		return nil
	}
	return syncOpened(parent, err)
}

func syncOpened(dir *os.File, err error) error {
	if err != nil {
		return err
	}
	defer dir.Close() //nolint:errcheck // it was opened for reading
	if runtime.GOOS == "windows" {
		return nil // a folder opened for reading cannot be flushed
	}
	if err := dir.Sync(); !errors.Is(err, syscall.EINVAL) && !errors.Is(err, errors.ErrUnsupported) {
		return err
	}
	return nil // some network, user-space and read-only file systems have no such call
}
