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
	if err := admit(ctx, name, checkLocalPath); err != nil {
		return err
	}
	parent, _ := path.Split(name)
	open := func() (durable.OpenFolder, error) { return l.openParent(name) }
	folder, isJoined, err := durable.Join(ctx, durable.FolderName{Root: l.dir, Path: parent}, open)
	if err != nil {
		return err
	}
	if isJoined {
		return classify(name, unlink(folder.Root, folder.Dir, name, version))
	}

	if folder, err = open(); err != nil {
		return err
	}
	defer folder.Close()
	// A file that is gone already may have been deleted by a call that died before its sync.
	if err = unlink(folder.Root, folder.Dir, name, version); err == nil || errors.Is(err, fs.ErrNotExist) {
		err = cmp.Or(durable.Folder(folder.Dir), err)
	}
	return classify(name, err)
}

func (l *local) openParent(name string) (durable.OpenFolder, error) {
	root, err := l.openRoot()
	if err != nil {
		return durable.OpenFolder{}, classify(l.dir, err)
	}
	parent, _ := path.Split(name)
	dir, err := openFolder(root, parent)
	if err != nil {
		release(root)
		return durable.OpenFolder{}, classify(name, err)
	}
	return durable.OpenFolder{Root: root, Dir: dir}, nil
}

func unlink(root, dir *os.Root, name, version string) error {
	folder, base := path.Split(name)
	entry, err := dir.Lstat(base)
	if err != nil {
		return err
	}
	info := entry
	if !entry.Mode().IsRegular() {
		info, err = statFile(root, name)
	}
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
