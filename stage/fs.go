package stage

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"time"
)

var errReadOnly = errors.New("the backend is read-only")

// FS returns a read-only backend over a file system, such as an [embed.FS], a
// zip archive or [os.DirFS]. Writes are [ErrDenied], and versions always Weak.
// Files are InPlace as those of [Local] are, unless they have no Modified time.
//
// Listings leave out symbolic links, special files, and names that are not
// UTF-8, which an [fs.FS] cannot open. A path through a link is
// [ErrInvalidPath], if fsys shows its links as an [fs.ReadLinkFS]. For a folder
// that others write to, use [Local], which also holds against a link made
// during a call.
//
// A file that cannot be read at an offset, as in a zip archive, is read in
// order, with its last 8 to 64 MiB kept. A read further back starts it over.
func FS(fsys fs.FS) Backend {
	return &fileSystem{fsys: fsys, pageSize: listPage}
}

type fileSystem struct {
	fsys     fs.FS
	pageSize int
}

func (b *fileSystem) List(ctx context.Context, prefix, token string) ([]File, string, error) {
	if err := admit(ctx, prefix, checkPrefix); err != nil {
		return nil, "", err
	}
	return (&walk{ctx: ctx, read: b.readFolder, prefix: prefix, pageSize: b.pageSize}).run(token)
}

func (b *fileSystem) readFolder(w *walk, folder string, _ nameList) (folderPart, error) {
	dir := path.Clean(folder)
	all, err := fs.ReadDir(b.fsys, dir)
	if err != nil {
		return folderPart{}, classify(dir, err)
	}
	var entries []File
	for _, entry := range all {
		name := folder + entry.Name()
		switch {
		case !w.wants(name) || checkFSPath(name) != nil:
		case entry.IsDir():
			entries = append(entries, File{Path: name + "/"})
		case entry.Type().IsRegular():
			info, err := entry.Info()
			if errors.Is(err, fs.ErrNotExist) {
				continue
			}
			if err != nil {
				return folderPart{}, classify(name, err)
			}
			entries = append(entries, describeFS(name, info))
		}
	}
	return folderPart{entries: entries, reread: len(all)}, nil
}

func (b *fileSystem) Stat(ctx context.Context, path string) (File, error) {
	if err := admit(ctx, path, checkFSPath); err != nil {
		return File{}, err
	}
	info, err := regular(b.statWithoutLinks(path))
	if err != nil {
		return File{}, classify(path, err)
	}
	return describeFS(path, info), nil
}

func (b *fileSystem) statWithoutLinks(path string) (info fs.FileInfo, err error) {
	links, ok := b.fsys.(fs.ReadLinkFS)
	if !ok {
		return fs.Stat(b.fsys, path)
	}
	for end := range len(path) + 1 {
		if end < len(path) && path[end] != '/' {
			continue
		}
		if info, err = links.Lstat(path[:end]); err != nil {
			return nil, err
		}
		if info.Mode().Type() == fs.ModeSymlink {
			return nil, invalidPath(path, "this backend follows no symbolic link")
		}
	}
	return info, nil
}

func (b *fileSystem) Open(ctx context.Context, file File) (Reader, error) {
	// Opening would follow a link, or wait on a pipe.
	if _, err := b.Stat(ctx, file.Path); err != nil {
		return nil, err
	}
	f, err := b.fsys.Open(file.Path)
	if err != nil {
		return nil, classify(file.Path, err)
	}
	if at, ok := f.(io.ReaderAt); ok {
		return pin(ctx, file, &rangedFile{File: f, ReaderAt: at})
	}
	return pin(ctx, file, newSequentialFile(ctx, b.fsys, file, f))
}

func (b *fileSystem) Create(ctx context.Context, path string, _ CreateMode) (Writer, error) {
	return nil, refuseWrite(ctx, path)
}

func (b *fileSystem) Delete(ctx context.Context, path, _ string) error {
	return refuseWrite(ctx, path)
}

func refuseWrite(ctx context.Context, path string) error {
	if err := admit(ctx, path, checkFSPath); err != nil {
		return err
	}
	return &pathError{path, ErrDenied, errReadOnly}
}

func checkFSPath(path string) error {
	if err := checkTreePath(path); err != nil {
		return err
	}
	if !fs.ValidPath(path) {
		return invalidPath(path, "it is not UTF-8")
	}
	return nil
}

func describeFS(path string, info fs.FileInfo) File {
	file := describeLocal(path, info, time.Now())
	file.Weak = true
	file.InPlace = file.InPlace && !file.Modified.IsZero()
	return file
}

type rangedFile struct {
	fs.File
	io.ReaderAt
}

func (f *rangedFile) KnownOpen() bool {
	local, ok := f.File.(*os.File)
	return ok && localFile{local}.KnownOpen()
}

// KnownClosed is of no use, since nothing is deleted here.
func (*rangedFile) KnownClosed() bool { return false }

func (f *rangedFile) version() (string, error) { return versionOf(f.File) }
