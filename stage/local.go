package stage

import (
	"context"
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

	"github.com/penstock/penstock/internal/durable"
	"github.com/penstock/penstock/internal/localfile"
)

// Local returns a backend over a local folder, which it does not touch until it
// is used and does not hold open between calls. Writing makes missing folders,
// dir included, and nothing removes them; listing a dir that does not exist is
// [ErrNotFound]. If now is not nil, it gives the Modified time of files written.
//
// No path or symbolic link leaves dir: one that tries is [ErrInvalidPath]. A
// link to a file inside dir is a file with a Target, and deleting or overwriting
// it spares that target. A listing enters a link to a folder only if the prefix
// names the link, and such a prefix cannot be watched. Any other link is listed
// as a folder placeholder with a Target, which [Stage.List] leaves out. Listings
// leave out pipes, sockets and devices, and a lost+found in dir.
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
//   - Each folder takes an inotify watch on Linux, which all watches of the backend
//     share, and each file a descriptor on macOS and BSD. Receive fails if they
//     run out, or dir is removed or replaced.
func Local(dir string, now func() time.Time) Backend { return newLocal(dir, now) }

func newLocal(dir string, now func() time.Time) *local {
	// A later change of the working directory must not move the stage.
	if abs, err := filepath.Abs(dir); err == nil && dir != "" {
		dir = abs
	}
	return &local{dir: dir, now: now, pageSize: listPage, notifier: &sharedNotifier{}}
}

type local struct {
	dir      string
	now      func() time.Time
	pageSize int
	rules    localfile.Rules
	notifier *sharedNotifier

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
	read := func(w *walk, folder string, names nameList) (folderPart, error) {
		part, err := l.readFolder(root, w, folder, names)
		return part, classify(filepath.Join(l.dir, folder), err)
	}
	return (&walk{ctx: ctx, read: read, prefix: prefix, pageSize: l.pageSize}).run(token)
}

func (l *local) readFolder(root *os.Root, w *walk, folder string, names nameList) (folderPart, error) {
	dir, err := openFolder(root, folder)
	if err != nil {
		return folderPart{}, err
	}
	defer release(dir)
	isUnwanted := func(name string) bool { return !w.wants(folder + name) }
	if names == "" {
		all, err := candidateNames(dir, w, folder)
		if err != nil {
			return folderPart{}, err
		}
		names = newNameList(slices.DeleteFunc(all, isUnwanted))
	}
	// One file more than fits shows that the page is not the last.
	first, later := names.cut(w.room() + 1)
	listing := folderListing{local: l, walk: w, root: root, dir: dir, path: folder, target: targetOf(root, folder), now: time.Now()}
	entries, err := listing.entries(slices.DeleteFunc(first, isUnwanted))
	return folderPart{entries: entries, names: names, later: later}, err
}

// folderListing is a folder that is being listed.
type folderListing struct {
	*local
	walk      *walk
	root, dir *os.Root
	opened    *os.File // dir again, or nil
	path      string
	target    string // the path without links, if it has any
	now       time.Time
}

// entries describes the folders, regular files and links among the names.
func (f *folderListing) entries(names []string) ([]File, error) {
	entries := make([]File, len(names))
	// A folder that may not be read can still be asked for a name, through dir.
	if opened, err := f.dir.Open("."); err == nil {
		defer release(opened)
		f.opened = opened
	}
	const namesWorthAThread = 512
	var threads errgroup.Group
	threads.SetLimit(runtime.GOMAXPROCS(0))
	for from := 0; from < len(names); from += namesWorthAThread {
		threads.Go(func() (err error) {
			for i := from; i < min(from+namesWorthAThread, len(names)) && err == nil; i++ {
				entries[i], err = f.entry(names[i])
			}
			return err
		})
	}
	if err := threads.Wait(); err != nil {
		return nil, err
	}
	return slices.DeleteFunc(entries, func(f File) bool { return f.Path == "" }), nil
}

// entry describes a name in the folder. It has no Path unless that is a folder, a regular file or a link.
func (f *folderListing) entry(name string) (File, error) {
	ctx := f.walk.ctx
	if err := ctx.Err(); err != nil {
		return File{}, err
	}
	if !isLocalPath(name) {
		return File{}, nil
	}
	// A name is part of a long list, which a file that is kept must not hold in memory.
	path := f.path + name
	if f.path == "" {
		path = strings.Clone(name)
	}
	if f.opened != nil {
		if s, modified, ok := statInFolder(f.opened, name); ok {
			return f.regularFile(path, s, modified), nil
		}
	}
	info, err := f.dir.Lstat(name)
	switch {
	case err != nil:
		return File{}, unlessAbsent(path, err)
	case info.Mode().Type() == fs.ModeSymlink:
		return f.link(path)
	case info.IsDir():
		return File{Path: path + "/"}, nil
	case !info.Mode().IsRegular():
		return File{}, nil
	}
	return f.regularFile(path, stampOf(info), info.ModTime()), nil
}

func (f *folderListing) regularFile(path string, s stamp, modified time.Time) File {
	file := f.describe(f.walk.ctx, path, s, modified, f.now)
	if f.target != "" {
		file.Target = filepath.ToSlash(filepath.Join(f.target, path[len(f.path):]))
	}
	return file
}

func (f *folderListing) link(path string) (File, error) {
	info, err := follow(f.root, path, f.root.Stat)
	switch {
	case err != nil && !isAbsent(err):
		return File{}, classify(path, err)
	case err == nil && info.Mode().IsRegular():
		file := f.describe(f.walk.ctx, path, stampOf(info), info.ModTime(), f.now)
		file.Target = targetOf(f.root, path)
		return file, nil
	case err == nil && info.IsDir() && f.walk.names(path):
		return File{Path: path + "/"}, nil
	default:
		return File{Path: path + "/", Target: path}, nil
	}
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
	found, err := l.stat(ctx, path)
	if err != nil {
		return File{}, err
	}
	file := l.describe(ctx, path, found.stamp, found.modified, now)
	file.Target = found.target
	return file, nil
}

// describe looks twice at a file that may be in the middle of a write.
func (l *local) describe(ctx context.Context, path string, s stamp, modified, now time.Time) File {
	file := s.describe(path, modified, now)
	if s.mayBeTorn(now) {
		again, err := l.stat(ctx, path)
		file.InPlace = err != nil || !again.sameContent(s)
	}
	return file
}

// status is what a stat finds of a regular file.
type status struct {
	stamp
	modified time.Time
	target   string
}

func (l *local) stat(ctx context.Context, path string) (status, error) {
	if l.dir != "" && admit(ctx, path, checkLocalPath) == nil {
		if s, modified, ok := statLinkFree(l.dir, path); ok {
			return status{stamp: s, modified: modified}, nil
		}
	}
	root, err := l.enter(ctx, path, checkLocalPath)
	if err != nil {
		return status{}, err
	}
	defer release(root)
	info, err := statFile(root, path)
	if err != nil {
		return status{}, classify(path, err)
	}
	return status{stampOf(info), info.ModTime(), targetOf(root, path)}, nil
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

func (f localFile) KnownOpen() bool { return f.ask(localfile.Descriptor.KnownOpen) }

func (f localFile) KnownClosed() bool { return f.ask(localfile.Descriptor.KnownClosed) }

func (f localFile) ask(question func(localfile.Descriptor) bool) (answer bool) {
	raw, err := f.SyscallConn()
	if err != nil {
		return false
	}
	err = raw.Control(func(fd uintptr) { answer = question(localfile.Descriptor(fd)) })
	return err == nil && answer
}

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

func isLocalPath(name string) bool { return checkLocalPath(name) == nil }

func checkLocalPath(name string) error {
	if err := checkTreePath(name); err != nil {
		return err
	}
	if !filepath.IsLocal(name) || filepath.ToSlash(name) != name {
		return invalidPath(name, "it is no plain file name on this system")
	}
	for part := range strings.SplitSeq(name, "/") {
		if strings.HasPrefix(part, durable.TemporaryPrefix) {
			return invalidPath(name, "names that start with "+durable.TemporaryPrefix+" are reserved")
		}
	}
	return nil
}

func statFile(root *os.Root, name string) (fs.FileInfo, error) {
	return regular(follow(root, name, root.Stat))
}
