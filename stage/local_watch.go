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

	"github.com/penstock/penstock/internal/wake"
)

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
	w := &localWatch{eventQueue: newEventQueue(), backend: l, shared: l.notifier.forWatch(), scope: walk{prefix: prefix}}
	if w.root, err = root.Stat("."); err != nil {
		return nil, classify(l.dir, err)
	}
	dir, err := filepath.EvalSymlinks(l.dir)
	if err != nil {
		return nil, classify(l.dir, err)
	}
	w.dir = strings.TrimSuffix(dir, string(filepath.Separator)) + string(filepath.Separator)
	running, cancel := context.WithCancel(context.WithoutCancel(ctx))
	w.cancel = cancel
	w.task = wake.NewTask(func() time.Duration { return w.step(running) })
	w.stepping.Lock()
	err = w.start(ctx)
	w.stepping.Unlock()
	if err != nil {
		release(w)
		return nil, err
	}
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
	task    *wake.Task
	cancel  context.CancelFunc

	stepping sync.Mutex // guards the rest
	shared   *sharedNotifier
	notifier *notifier // nil once the watch has stopped
	inbox    *inbox
	folders  folderTree
	pending  pendingFiles
}

func (w *localWatch) Close() error {
	w.cancel()
	w.task.Stop()
	w.stepping.Lock()
	defer w.stepping.Unlock()
	w.stop()
	w.discard()
	return nil
}

// start watches the tree afresh, and announces none of what it holds.
func (w *localWatch) start(ctx context.Context) error {
	err := w.watchTree(ctx)
	if errors.Is(err, errTwoNames) {
		// One notifier can tell of a folder under one name only, so this watch takes its own.
		w.stop()
		w.shared = &sharedNotifier{}
		err = w.watchTree(ctx)
	}
	if err != nil {
		w.stop()
	}
	return err
}

func (w *localWatch) watchTree(ctx context.Context) (err error) {
	w.folders, w.pending = newFolderTree(), newPendingFiles()
	w.inbox = &inbox{rootName: w.backend.dir, root: w.root, wants: w.wantsNotice, wake: w.task.Wake}
	w.notifier, err = w.shared.join(w.inbox)
	if err != nil {
		return cannotWatch(w.backend.dir, err)
	}
	// Notices that are on their way to other watches are from before this watch's time.
	if err := w.notifier.sync(); err != nil {
		return cannotWatch(w.backend.dir, err)
	}
	announceNone := func(string) error { return nil }
	if err := w.watchFolder(ctx, "", w.root, announceNone); err != nil {
		return err
	}
	return w.checkRoot()
}

func (w *localWatch) stop() {
	if w.notifier == nil {
		return
	}
	for folder := range w.folders.byPath {
		w.unwatchFolder(folder)
	}
	w.notifier.leave(w.inbox)
	w.notifier = nil
}

// step announces the files that are due, and returns how long it is until more are.
func (w *localWatch) step(ctx context.Context) (wait time.Duration) {
	w.stepping.Lock()
	defer w.stepping.Unlock()
	if w.notifier == nil {
		return wake.Never
	}
	err := w.handleNotices(ctx)
	if err == nil {
		err = w.announceDue(ctx)
	}
	if err != nil {
		w.recoverFrom(ctx, err)
		return wake.Never
	}
	return w.pending.untilDue()
}

// recoverFrom starts again if that can help, and else ends the subscription.
func (w *localWatch) recoverFrom(ctx context.Context, err error) {
	w.stop()
	// Dropped notices may have been about folders, so no watch is to be trusted.
	if errors.Is(err, fsnotify.ErrEventOverflow) || errors.Is(err, errTwoNames) {
		err = w.start(ctx)
	}
	switch {
	case ctx.Err() != nil:
	case err != nil:
		w.end(classify(w.backend.dir, err))
	default:
		w.lose() // only now would a listing leave no gap
	}
}

func (w *localWatch) checkRoot() error {
	info, err := os.Stat(w.backend.dir)
	if isAbsent(err) || (err == nil && !os.SameFile(info, w.root)) {
		return w.rootGone()
	}
	return classify(w.backend.dir, err)
}

func (w *localWatch) rootGone() error { return &pathError{w.backend.dir, ErrNotFound, errRootGone} }

// catchUp handles the notices of all that has happened so far.
func (w *localWatch) catchUp(ctx context.Context) error {
	if err := w.notifier.sync(); err != nil {
		return err
	}
	return w.handleNotices(ctx)
}

func (w *localWatch) handleNotices(ctx context.Context) error {
	notices, rootInDoubt, err := w.inbox.take()
	if err != nil {
		return err
	}
	for _, e := range notices {
		if err := ctx.Err(); err != nil {
			return err
		}
		if err := w.handle(ctx, e); err != nil {
			return err
		}
	}
	if rootInDoubt {
		return w.checkRoot()
	}
	return nil
}

// wantsNotice reports whether a name is the root's, or may matter to the prefix. Any goroutine may call it.
func (w *localWatch) wantsNotice(name string) bool {
	path, isInside := strings.CutPrefix(name, w.dir)
	return !isInside || path == "" || w.scope.wants(filepath.ToSlash(path))
}

func (w *localWatch) handle(ctx context.Context, e fsnotify.Event) error {
	gone := e.Has(fsnotify.Remove | fsnotify.Rename)
	if gone && e.Name == filepath.Clean(w.dir) {
		return w.rootGone()
	}
	name, inside := strings.CutPrefix(e.Name, w.dir)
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
