package stage

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/fsnotify/fsnotify"
)

// rootCheckInterval is how often a watch makes sure of its root, since a change
// to a folder or link above that gives no notice.
const rootCheckInterval = time.Second

var errRootGone = errors.New("the watched folder was removed or replaced")

func (l *local) Watch(ctx context.Context, prefix string) (Subscription, error) {
	root, err := l.enter(ctx, prefix, checkPrefix)
	if err != nil {
		return nil, err
	}
	defer release(root)
	if leadsThroughLink(root, prefix) {
		return nil, fmt.Errorf("the prefix %q leads through a link, whose files give no event: %w", prefix, errors.ErrUnsupported)
	}
	w := &localWatch{eventQueue: newEventQueue(), backend: l, scope: walk{prefix: prefix}}
	if w.root, err = root.Stat("."); err != nil {
		return nil, classify(l.dir, err)
	}
	dir, err := filepath.EvalSymlinks(l.dir)
	if err != nil {
		return nil, classify(l.dir, err)
	}
	w.dir = strings.TrimSuffix(dir, string(filepath.Separator)) + string(filepath.Separator)
	if err := w.start(ctx); err != nil {
		return nil, err
	}
	ctx, w.stop = context.WithCancel(context.WithoutCancel(ctx))
	w.running.Go(func() { w.run(ctx) })
	return w, nil
}

// leadsThroughLink reports whether a listing of the prefix enters a link to a folder.
func leadsThroughLink(root *os.Root, prefix string) bool {
	if info, err := follow(root, filepath.Clean(prefix), root.Stat); err != nil || !info.IsDir() {
		prefix = filepath.Dir(prefix)
	}
	return hasLink(root, prefix)
}

// localWatch turns the system's notices about a tree of folders into events.
type localWatch struct {
	*eventQueue
	backend *local
	dir     string // the root without links, ending in a separator
	root    fs.FileInfo
	scope   walk // says which paths can match
	stop    context.CancelFunc
	running sync.WaitGroup

	// The rest belongs to run.
	notices *notices
	folders folderTree
	pending pendingFiles
}

func (w *localWatch) Close() error {
	w.stop()
	w.running.Wait()
	w.discard()
	return nil
}

// start watches the tree afresh, and announces none of what it holds.
func (w *localWatch) start(ctx context.Context) (err error) {
	if w.notices, err = openNotices(ctx); err != nil {
		return cannotWatch(w.backend.dir, err)
	}
	w.folders, w.pending = newFolderTree(), newPendingFiles()
	err = w.watchFolder(ctx, "", w.root, func(string) error { return nil })
	if err == nil {
		err = w.checkRoot()
	}
	if err != nil {
		release(w.notices)
	}
	return err
}

func (w *localWatch) run(ctx context.Context) {
	for {
		err := w.follow(ctx)
		release(w.notices)
		// The dropped notices may have been about folders, so no watch is to be trusted.
		if errors.Is(err, fsnotify.ErrEventOverflow) {
			err = w.start(ctx)
		}
		if ctx.Err() != nil {
			return
		}
		if err != nil {
			w.end(classify(w.backend.dir, err))
			return
		}
		w.lose() // only now would a listing leave no gap
	}
}

// follow announces files until something fails.
func (w *localWatch) follow(ctx context.Context) error {
	rootCheck := time.NewTicker(rootCheckInterval)
	defer rootCheck.Stop()
	for {
		var err error
		select {
		case <-ctx.Done():
			err = ctx.Err()
		case <-rootCheck.C:
			err = w.checkRoot()
		case <-w.notices.changed:
			_, err = w.handleNotices(ctx)
		case <-w.pending.alarm():
		}
		if err == nil {
			err = w.announceDue(ctx)
		}
		if err != nil {
			return err
		}
	}
}

func (w *localWatch) checkRoot() error {
	info, err := os.Stat(w.backend.dir)
	if isAbsent(err) || err == nil && !os.SameFile(info, w.root) {
		return w.rootGone()
	}
	return classify(w.backend.dir, err)
}

func (w *localWatch) rootGone() error { return &pathError{w.backend.dir, ErrNotFound, errRootGone} }

// catchUp handles the notices of all that has happened so far. Without a marker
// it can only handle those that have come.
func (w *localWatch) catchUp(ctx context.Context) error {
	if w.notices.marker == nil {
		_, err := w.handleNotices(ctx)
		return err
	}
	if err := w.notices.marker.send(); err != nil {
		return err
	}
	for {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-w.notices.changed:
		}
		if marked, err := w.handleNotices(ctx); marked || err != nil {
			return err
		}
	}
}

// handleNotices says whether the marker's notice was among those waiting.
func (w *localWatch) handleNotices(ctx context.Context) (marked bool, err error) {
	notices, err := w.notices.take()
	if err != nil {
		return false, err
	}
	for _, e := range notices {
		if err := ctx.Err(); err != nil {
			return false, err
		}
		if m := w.notices.marker; m != nil && e.Name == m.name {
			marked = true
		} else if err := w.handle(ctx, e); err != nil {
			return false, err
		}
	}
	return marked, nil
}

func (w *localWatch) handle(ctx context.Context, e fsnotify.Event) error {
	gone := e.Has(fsnotify.Remove | fsnotify.Rename)
	name := filepath.Clean(e.Name)
	if gone && name == filepath.Clean(w.dir) {
		return w.rootGone()
	}
	name, inside := strings.CutPrefix(name, w.dir)
	path := filepath.ToSlash(name)
	if !inside || !w.wants(path) || w.folders.parentOf(path) == nil {
		return nil
	}
	switch {
	case gone:
		w.pending.forget(path)
		if w.unwatchFolder(path + "/") {
			// The notice may be older than the watch that it has just ended.
			return w.examine(ctx, path, found)
		}
	case e.Has(fsnotify.Create) && wasRenamed(e):
		return w.examine(ctx, path, renamed)
	case e.Has(fsnotify.Create):
		return w.examine(ctx, path, created)
	case e.Has(fsnotify.Write) && w.scope.wantsFile(path):
		w.noteWrite(path)
	}
	return nil
}

func (w *localWatch) wants(path string) bool {
	return w.scope.wants(path) && checkLocalPath(path) == nil
}

// examine deals with whatever is at a new name by now.
func (w *localWatch) examine(ctx context.Context, path string, how origin) error {
	if s, _, ok := statLinkFree(w.dir, path); ok {
		w.noteArrival(path, s, how)
		return nil
	}
	root, err := w.backend.enter(ctx, path, checkLocalPath)
	if err != nil {
		return unlessAbsent(path, err)
	}
	info, err := root.Lstat(path)
	isLink := err == nil && info.Mode().Type() == fs.ModeSymlink
	if isLink {
		how = found // writes to the target are noticed under another name, or not at all
		info, err = statFile(root, path)
	}
	release(root)
	switch {
	case err != nil:
		return unlessAbsent(path, err)
	case info.Mode().IsRegular():
		w.noteArrival(path, stampOf(info), how)
	case info.IsDir() && w.scope.wantsFolder(path+"/"):
		return w.watchFolder(ctx, path+"/", info, func(file string) error { return w.examine(ctx, file, found) })
	}
	return nil
}

// isAbsent says whether an error means that a listing would leave the name out.
func isAbsent(err error) bool {
	class := classOf(err)
	return errors.Is(class, ErrNotFound) || errors.Is(class, ErrInvalidPath)
}

func unlessAbsent(path string, err error) error {
	if isAbsent(err) {
		return nil
	}
	return classify(path, err)
}
