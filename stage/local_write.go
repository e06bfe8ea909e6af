package stage

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"path"
	"syscall"
	"time"

	"github.com/penstock/penstock/internal/durable"
)

const (
	// syncStep is how much is written before a sync starts beside the writing, so
	// that the one in Commit has little left to wait for.
	syncStep = 4 << 20
)

func (l *local) Create(ctx context.Context, name string, mode CreateMode) (Writer, error) {
	if err := admit(ctx, name, checkLocalPath); err != nil {
		return nil, err
	}
	dir, err := l.prepare(name, mode)
	if errors.Is(err, syscall.ENOTDIR) || errors.Is(err, errNotRegular) {
		return nil, &pathError{name, ErrInvalidPath, err}
	}
	if err != nil {
		return nil, classify(name, err)
	}
	d := &localDraft{path: name, mode: mode, now: l.now, dir: dir, temporary: durable.TemporaryName(time.Now())}
	if d.file, err = dir.OpenFile(d.temporary, os.O_WRONLY|os.O_CREATE|os.O_EXCL, l.fileMode()); err != nil {
		release(dir)
		return nil, classify(name, err)
	}
	return &draftWriter{ctx: ctx, path: name, draft: d}, nil
}

// prepare checks that a file may be created, and opens the folder for it.
func (l *local) prepare(name string, mode CreateMode) (*os.Root, error) {
	l.folders.Lock()
	defer l.folders.Unlock()
	root, err := l.openRoot()
	if errors.Is(err, fs.ErrNotExist) {
		if err = durable.MakeFolder(l.dir, l.rootMode()); err == nil {
			root, err = l.openRoot()
		}
	}
	if err != nil {
		return nil, classify(l.dir, err)
	}
	defer release(root)
	switch _, err := statFile(root, name); {
	case err == nil && mode == IfAbsent:
		return nil, &pathError{name, ErrExists, nil}
	case err != nil && !errors.Is(err, fs.ErrNotExist):
		return nil, err
	}
	dir, err := makeFolder(root, path.Dir(name))
	if err != nil {
		return nil, err
	}
	if err := l.syncAbove(root, path.Dir(name)); err != nil {
		release(dir)
		return nil, err
	}
	return dir, nil
}

// syncAbove syncs the way to a folder on its first use. Whoever made it may have
// died, or failed, before doing so.
func (l *local) syncAbove(root *os.Root, folder string) error {
	if l.synced[folder] {
		return nil
	}
	if folder == "." {
		if err := durable.Name(l.dir); err != nil {
			return err
		}
	} else {
		parent, err := openFolder(root, path.Dir(folder))
		if err != nil {
			return err
		}
		defer release(parent)
		if err := cmp.Or(durable.Folder(parent), l.syncAbove(root, path.Dir(folder))); err != nil {
			return err
		}
	}
	const mostRemembered = 1000
	if l.synced == nil || len(l.synced) == mostRemembered {
		l.synced = map[string]bool{}
	}
	l.synced[folder] = true
	return nil
}

func (l *local) rootMode() fs.FileMode {
	if l.rules.PrivateRoot {
		return 0o700
	}
	return 0o777
}

func (l *local) fileMode() fs.FileMode {
	if l.rules.PrivateFiles {
		return 0o600
	}
	return 0o666
}

// makeFolder opens a folder, durably making it and its parents if need be.
func makeFolder(root *os.Root, name string) (*os.Root, error) {
	dir, err := openFolder(root, name)
	if !errors.Is(err, fs.ErrNotExist) || name == "." {
		return dir, err
	}
	parent, err := makeFolder(root, path.Dir(name))
	if err != nil {
		return nil, err
	}
	defer release(parent)
	base := path.Base(name)
	if err := parent.Mkdir(base, 0o777); err != nil && !errors.Is(err, fs.ErrExist) {
		return nil, err
	}
	if err := durable.Folder(parent); err != nil {
		return nil, err
	}
	return openFolder(parent, base)
}

type localDraft struct {
	path string
	mode CreateMode
	now  func() time.Time

	dir       *os.Root
	file      *os.File
	temporary string     // the file's name in dir, or "" once that is gone
	unsynced  int        // bytes written since a sync last started
	syncing   chan error // gets the outcome of the sync under way, if there is one
}

func (d *localDraft) Write(p []byte) (int, error) {
	n, err := d.file.Write(p)
	if d.unsynced += n; err != nil || d.unsynced < syncStep || d.syncing != nil && len(d.syncing) == 0 {
		return n, err
	}
	if err := d.awaitSync(); err != nil {
		return n, err
	}
	outcome := make(chan error, 1)
	d.unsynced, d.syncing = 0, outcome
	go func() { outcome <- d.file.Sync() }()
	return n, nil
}

// awaitSync returns a failure that no later sync would report again.
func (d *localDraft) awaitSync() (err error) {
	if d.syncing != nil {
		err, d.syncing = <-d.syncing, nil
	}
	return err
}

func (d *localDraft) publish() (File, error) {
	if d.now != nil {
		if err := d.dir.Chtimes(d.temporary, time.Time{}, d.now()); err != nil {
			return File{}, err
		}
	}
	d.backdate()
	if err := cmp.Or(d.file.Sync(), d.awaitSync()); err != nil {
		return File{}, err
	}
	if err := d.endWriting(); err != nil {
		return File{}, err
	}
	if err := d.takeName(); err != nil {
		return File{}, err
	}
	// Taking the name moved the change time, so the stamp comes after it.
	now := time.Now()
	info, err := d.file.Stat()
	if err != nil {
		return File{}, err
	}
	if err := durable.Folder(d.dir); err != nil {
		return File{}, err
	}
	return describeLocal(d.path, info, now), nil
}

// backdate puts the modification time just before the change time, or else a
// file that takes its name within one tick of the clock would look InPlace.
func (d *localDraft) backdate() {
	info, err := d.file.Stat()
	if err != nil {
		return
	}
	if s := stampOf(info); s.size > 0 && s.changed != 0 && s.inPlace(time.Now()) {
		// If the file system refuses, the file merely has to settle.
		_ = d.dir.Chtimes(d.temporary, time.Time{}, time.Unix(0, s.changed).Add(-time.Microsecond))
	}
}

// endWriting keeps the file open for reading only, since a load that finds it
// under its name would else take it for unfinished.
func (d *localDraft) endWriting() error {
	readOnly, err := d.dir.Open(d.temporary)
	if err != nil {
		return err
	}
	written := d.file
	d.file = readOnly
	return written.Close()
}

func (d *localDraft) takeName() error {
	name := path.Base(d.path)
	if d.mode != IfAbsent {
		err := d.dir.Rename(d.temporary, name)
		if err == nil {
			d.temporary = ""
		}
		return err
	}
	// Unlike a rename, a link fails if the name is taken.
	err := d.dir.Link(d.temporary, name)
	if errors.Is(err, fs.ErrExist) {
		return &pathError{d.path, ErrExists, err}
	}
	if err != nil {
		return err
	}
	return d.dropTemporary()
}

func (d *localDraft) dropTemporary() error {
	if d.temporary == "" {
		return nil
	}
	err := d.dir.Remove(d.temporary)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	d.temporary = ""
	return nil
}

func (d *localDraft) release() error {
	defer release(d.dir)
	_ = d.awaitSync() // the file is either synced or unwanted
	release(d.file)
	return d.dropTemporary()
}
