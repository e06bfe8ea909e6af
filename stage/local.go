package stage

import (
	"context"
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/penstock/penstock/internal/wiring"
)

// Local returns a backend over a local folder, which it does not touch until it
// is used and does not hold open between calls. Writing makes missing folders,
// dir included, and nothing removes them; listing a dir that does not exist is
// [ErrNotFound]. If now is not nil, it gives the Modified time of files written.
//
// No path or symbolic link leaves dir: one that tries is [ErrInvalidPath]. A
// link to a file inside dir is a file of its own name, and deleting or
// overwriting it spares its target. Listings leave out links that escape, dangle
// or lead to a folder, pipes, sockets and devices, and a lost+found in dir.
//
// A version is a stamp of the file's size, times and inode, so a change of its
// permissions or a restore from backup makes a new one. It is Weak for about two
// seconds after a change. Every read checks it again.
//
// A file is written under a name that starts with ".penstock-tmp-", which is
// reserved and never listed. A crash can leave such files, and they may be
// deleted while nothing writes. [IfAbsent] needs a file system with hard links.
//
// A file is InPlace unless its times show that its last change was no write, but
// a rename, link or chmod. An empty file always is, and so is any on Windows.
//
// It is a [Watcher] of a dir that exists; folders in it may come and go. A file
// that is renamed or linked into place is announced at once, as Complete. Writes
// in place are announced every 100 ms, the last included, and not as Complete.
// The limits are these:
//   - A file that was written and renamed from outside the watched folders within
//     one tick of the clock has the times of one written in place. Linux calls it
//     Complete after 25 ms without a write, unless its size is a multiple of 4096.
//     Other systems do not call it Complete.
//   - A file that is in a new folder before that has a watch is Complete only if
//     it is not InPlace. For such a file, and for any outside Linux, a chmod
//     between two writes can pass for a rename.
//   - A link is announced when it is made, not when its target changes.
//   - Writes through a memory map, or by another host, give no event.
//   - Each folder takes an inotify watch on Linux, and each file a descriptor on
//     macOS and BSD. Receive fails if they run out, or dir is removed or replaced.
func Local(dir string, now func() time.Time) Backend {
	// A later change of the working directory must not move the stage.
	if abs, err := filepath.Abs(dir); err == nil && dir != "" {
		dir = abs
	}
	return &local{dir: dir, now: now, pageSize: listPage}
}

type local struct {
	dir      string
	now      func() time.Time
	pageSize int

	// folders keeps a writer out of a new folder until its maker has synced it.
	folders sync.Mutex
	synced  map[string]bool // the folders whose own names are known to be
}

func (l *local) List(ctx context.Context, prefix, token string) ([]File, string, error) {
	root, err := l.enter(ctx, prefix, checkPrefix)
	if err != nil {
		return nil, "", err
	}
	defer release(root)
	read := func(w *walk, folder string) ([]File, int, error) {
		entries, names, err := l.readFolder(root, w, folder)
		return entries, names, classify(filepath.Join(l.dir, folder), err)
	}
	return (&walk{ctx: ctx, read: read, prefix: prefix, after: token, pageSize: l.pageSize}).run()
}

func (l *local) readFolder(root *os.Root, w *walk, folder string) ([]File, int, error) {
	dir, err := openFolder(root, folder)
	if err != nil {
		return nil, 0, err
	}
	defer release(dir)
	names, err := candidateNames(dir, w, folder)
	if err != nil {
		return nil, 0, err
	}
	read := len(names)
	names = slices.DeleteFunc(names, func(name string) bool { return !w.wants(folder+name) || checkLocalPath(name) != nil })
	entries := make([]File, len(names))
	now := time.Now()
	const namesWorthAThread = 512
	var threads errgroup.Group
	threads.SetLimit(runtime.GOMAXPROCS(0))
	for from := 0; from < len(names); from += namesWorthAThread {
		threads.Go(func() (err error) {
			for i := from; i < min(from+namesWorthAThread, len(names)) && err == nil; i++ {
				entries[i], err = l.entry(w.ctx, root, dir, folder, names[i], now)
			}
			return err
		})
	}
	if err := threads.Wait(); err != nil {
		return nil, 0, err
	}
	return slices.DeleteFunc(entries, func(f File) bool { return f.Path == "" }), read, nil
}

// entry describes a name in a folder. It has no Path unless that is a folder or a regular file.
func (l *local) entry(ctx context.Context, root, dir *os.Root, folder, name string, now time.Time) (File, error) {
	if err := ctx.Err(); err != nil {
		return File{}, err
	}
	path := folder + name
	info, err := dir.Lstat(name)
	if err == nil && info.Mode().Type() == fs.ModeSymlink {
		info, err = statFile(root, path)
	}
	switch {
	case err != nil && !isAbsent(err):
		return File{}, classify(path, err)
	case err == nil && info.IsDir():
		return File{Path: path + "/"}, nil
	case err == nil && info.Mode().IsRegular():
		return l.describe(ctx, path, stampOf(info), info.ModTime(), now), nil
	}
	return File{}, nil
}

func candidateNames(dir *os.Root, w *walk, folder string) ([]string, error) {
	if name, ok := w.onlyName(folder); ok {
		return []string{name}, nil
	}
	f, err := dir.Open(".")
	if err != nil {
		return nil, err
	}
	defer release(f)
	return f.Readdirnames(-1)
}

func (l *local) Stat(ctx context.Context, path string) (File, error) {
	now := time.Now()
	s, modified, err := l.stat(ctx, path)
	if err != nil {
		return File{}, err
	}
	return l.describe(ctx, path, s, modified, now), nil
}

// describe looks twice at a file that may be in the middle of a write.
func (l *local) describe(ctx context.Context, path string, s stamp, modified, now time.Time) File {
	file := s.describe(path, modified, now)
	if s.mayBeTorn(now) {
		again, _, err := l.stat(ctx, path)
		file.InPlace = err != nil || !again.sameContent(s)
	}
	return file
}

func (l *local) stat(ctx context.Context, path string) (s stamp, modified time.Time, err error) {
	if l.dir != "" && admit(ctx, path, checkLocalPath) == nil {
		if s, modified, ok := statLinkFree(l.dir, path); ok {
			return s, modified, nil
		}
	}
	root, err := l.enter(ctx, path, checkLocalPath)
	if err != nil {
		return s, modified, err
	}
	defer release(root)
	info, err := statFile(root, path)
	if err != nil {
		return s, modified, classify(path, err)
	}
	return stampOf(info), info.ModTime(), nil
}

func (l *local) Open(ctx context.Context, file File) (Reader, error) {
	if l.dir != "" && admit(ctx, file.Path, checkLocalPath) == nil {
		if src, ok := openLinkFree(l.dir, file.Path); ok {
			return pin(ctx, file, src)
		}
	}
	root, err := l.enter(ctx, file.Path, checkLocalPath)
	if err != nil {
		return nil, err
	}
	defer release(root)
	f, err := follow(root, file.Path, func(name string) (*os.File, error) {
		return root.OpenFile(name, os.O_RDONLY|openWithoutWaiting, 0)
	})
	if err != nil {
		// Each kind of special file fails to open in its own way.
		if _, statErr := statFile(root, file.Path); errors.Is(statErr, errNotRegular) {
			err = statErr
		}
		return nil, classify(file.Path, err)
	}
	return pin(ctx, file, localFile{f})
}

type localFile struct{ *os.File }

func (f localFile) version() (string, error) { return versionOf(f.File) }

// enter admits a call and opens the root for it.
func (l *local) enter(ctx context.Context, path string, check func(string) error) (*os.Root, error) {
	if err := admit(ctx, path, check); err != nil {
		return nil, err
	}
	root, err := l.openRoot()
	return root, classify(l.dir, err)
}

func (l *local) openRoot() (*os.Root, error) {
	if l.dir == "" {
		return nil, invalidPath("", "no folder was given")
	}
	// With the separator, a root that is a pipe fails instead of blocking.
	return os.OpenRoot(l.dir + string(filepath.Separator))
}

func checkLocalPath(name string) error {
	if err := checkTreePath(name); err != nil {
		return err
	}
	if !filepath.IsLocal(name) || filepath.ToSlash(name) != name {
		return invalidPath(name, "it is no plain file name on this system")
	}
	for part := range strings.SplitSeq(name, "/") {
		if strings.HasPrefix(part, wiring.TemporaryPrefix) {
			return invalidPath(name, "names that start with "+wiring.TemporaryPrefix+" are reserved")
		}
	}
	return nil
}

func statFile(root *os.Root, name string) (fs.FileInfo, error) {
	return regular(follow(root, name, root.Stat))
}

func temporaryName() string { return wiring.TemporaryPrefix + rand.Text() }
