package stage

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"
)

// folderTree is the folders that have a watch. Their paths end in "/", but for
// the root's, which is "".
type folderTree struct {
	byPath     map[string]*watchedFolder
	byIdentity map[int64]*watchedFolder
	// lastGap is when a watch last ended, which drops its unread notices.
	lastGap time.Time
}

type watchedFolder struct {
	path     string
	info     fs.FileInfo
	children map[string]struct{}
}

func newFolderTree() folderTree {
	return folderTree{byPath: map[string]*watchedFolder{}, byIdentity: map[int64]*watchedFolder{}}
}

// parentOf returns the folder that holds a file or folder, if it has a watch.
func (t *folderTree) parentOf(name string) *watchedFolder {
	if name == "" {
		return nil
	}
	parent, _ := path.Split(strings.TrimSuffix(name, "/"))
	return t.byPath[parent]
}

func (t *folderTree) add(folder string, info fs.FileInfo) {
	f := &watchedFolder{path: folder, info: info, children: map[string]struct{}{}}
	t.byPath[folder] = f
	if identity := stampOf(info).identity; identity != 0 {
		t.byIdentity[identity] = f
	}
	if parent := t.parentOf(folder); parent != nil {
		parent.children[folder] = struct{}{}
	}
}

func (t *folderTree) remove(f *watchedFolder) {
	delete(t.byPath, f.path)
	if identity := stampOf(f.info).identity; t.byIdentity[identity] == f {
		delete(t.byIdentity, identity)
	}
	if parent := t.parentOf(f.path); parent != nil {
		delete(parent.children, f.path)
	}
	t.lastGap = time.Now()
}

// watchFolder watches a folder and those in it. It reads each only once it has
// a watch, so every file either goes to each or gives a notice.
func (w *localWatch) watchFolder(ctx context.Context, folder string, info fs.FileInfo, each func(file string) error) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	// On macOS and the BSDs a watch opens every file in its folder, and to close
	// one of SQLite's would drop this process's locks on it.
	if slices.Contains(w.backend.rules.Unwatched, folder) {
		return nil
	}
	if known := w.folders.byPath[folder]; known != nil && os.SameFile(known.info, info) {
		return nil
	}
	w.unwatchFolder(folder)
	// A folder can have one watch only, and the notice of its move may be yet to come.
	if moved := w.folders.byIdentity[stampOf(info).identity]; moved != nil && moved.path != "" && os.SameFile(moved.info, info) {
		w.unwatchFolder(moved.path)
	}
	name := filepath.Join(w.dir, folder)
	if err := w.notifier.joinFolder(w.inbox, name); err != nil {
		if folder == "" {
			return cannotWatch(name, err)
		}
		return unlessRemoved(name, err)
	}
	w.folders.add(folder, info)

	entries, err := w.candidateEntries(folder)
	if err != nil {
		return unlessRemoved(name, err)
	}
	for _, entry := range entries {
		switch path := folder + entry.Name(); {
		case !w.wants(path):
		case !entry.IsDir():
			err = each(path)
		case w.scope.wantsFolder(path + "/"):
			if info, err = entry.Info(); err != nil {
				err = unlessRemoved(path, err)
			} else if info.IsDir() {
				err = w.watchFolder(ctx, path+"/", info, each)
			}
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// candidateEntries reads a folder, or looks up the one name in it that the prefix can lead to.
func (w *localWatch) candidateEntries(folder string) ([]fs.DirEntry, error) {
	name, isOnly := w.scope.onlyName(folder)
	if !isOnly {
		return os.ReadDir(filepath.Join(w.dir, folder))
	}
	info, err := os.Lstat(filepath.Join(w.dir, folder, name))
	if err != nil {
		return nil, err
	}
	return []fs.DirEntry{fs.FileInfoToDirEntry(info)}, nil
}

// unwatchFolder forgets a folder and those in it, and says if it had a watch.
func (w *localWatch) unwatchFolder(folder string) bool {
	f := w.folders.byPath[folder]
	if f == nil {
		return false
	}
	for child := range f.children {
		w.unwatchFolder(child)
	}
	w.notifier.leaveFolder(w.inbox, filepath.Join(w.dir, folder))
	w.folders.remove(f)
	return true
}

// unlessRemoved lets a folder vanish while it is being given a watch.
func unlessRemoved(folder string, err error) error {
	if errors.Is(classOf(err), ErrNotFound) {
		return nil
	}
	return cannotWatch(folder, err)
}

func cannotWatch(folder string, err error) error {
	class, reason := classOf(err), "cannot watch the folder"
	if errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EMFILE) {
		class, reason = ErrTransient, reason+", as a limit on watches or open files is reached"
	}
	return &pathError{folder, class, fmt.Errorf("%s: %w", reason, withoutPath(err))}
}
