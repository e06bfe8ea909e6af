// Package durable makes the names in a local folder outlast a power loss. It also
// tells the files that would not: those not yet committed, and those in memory.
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

// File syncs what another part of the program has written to a file.
func File(path string) error {
	file, err := os.OpenFile(path, os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	return errors.Join(file.Sync(), file.Close())
}

// Tree syncs the names in a folder, and in each folder below it.
func Tree(dir string) error {
	return filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.IsDir() {
			return err
		}
		return syncOpened(os.Open(path))
	})
}

// MakeFolder makes a folder with those permissions, unless it exists. The folders
// above it get the usual permissions, so that one chmod can open it to other users.
func MakeFolder(path string, permissions fs.FileMode) error {
	if _, err := os.Stat(path); !errors.Is(err, fs.ErrNotExist) || path == filepath.Dir(path) {
		return err
	}
	if err := MakeFolder(filepath.Dir(path), fs.ModePerm); err != nil {
		return err
	}
	if err := os.Mkdir(path, permissions); err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	return Name(path)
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
