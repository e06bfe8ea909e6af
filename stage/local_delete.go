package stage

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"time"

	"github.com/penstock/penstock/internal/durable"
)

func (l *local) Delete(ctx context.Context, name, version string) error {
	root, err := l.enter(ctx, name, checkLocalPath)
	if err != nil {
		return err
	}
	defer release(root)
	return classify(name, deleteLocal(root, name, version))
}

func deleteLocal(root *os.Root, name, version string) error {
	folder, _ := path.Split(name)
	dir, err := openFolder(root, folder)
	if err != nil {
		return err
	}
	defer release(dir)
	// A file that is gone already may have been deleted by a call that died before its sync.
	if err = unlink(root, dir, name, version); err == nil || errors.Is(err, fs.ErrNotExist) {
		return cmp.Or(durable.Folder(dir), err)
	}
	return err
}

func unlink(root, dir *os.Root, name, version string) error {
	folder, base := path.Split(name)
	entry, err := dir.Lstat(base)
	if err != nil {
		return err
	}
	info, err := statFile(root, name)
	switch {
	case err != nil:
		return err
	case version == "":
		return dir.Remove(base)
	case version != stampOf(info).String():
		return &pathError{name, ErrChanged, nil}
	}

	// No system call unlinks on a condition. Moving the file aside first shows
	// whether a newer one took its place since the check, or a writer opened it,
	// while it can go back.
	aside := durable.TemporaryName(time.Now())
	if err := dir.Rename(base, aside); err != nil {
		return err
	}
	moved, err := dir.Lstat(aside)
	if err == nil && stampOf(moved).sameContent(stampOf(entry)) && !hasWriter(dir, aside, moved) {
		return dir.Remove(aside)
	}
	if err := dir.Link(aside, base); err != nil && !errors.Is(err, fs.ErrExist) {
		return &pathError{name, ErrChanged, fmt.Errorf("the new version is left at %q: %w", folder+aside, withoutPath(err))}
	}
	return &pathError{name, ErrChanged, dir.Remove(aside)}
}

// hasWriter reports whether a process is known to have a file open for writing.
// To delete a link takes nothing from the writer of its target.
func hasWriter(dir *os.Root, name string, info fs.FileInfo) bool {
	if !info.Mode().IsRegular() {
		return false
	}
	f, err := dir.OpenFile(name, os.O_RDONLY|openWithoutWaiting, 0)
	if err != nil {
		return false
	}
	defer release(f)
	return localFile{f}.KnownOpen()
}
