package lake

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/penstock/penstock/internal/wiring"
	"github.com/penstock/penstock/stage"
)

// DownloadStage opens a local folder for copies of staged files. Each copy is
// private, since the file that it was staged from may have been.
func (l *Lake) DownloadStage(dir string) (*stage.Stage, error) {
	url, err := CanonicalURL(dir)
	if err != nil {
		return nil, err
	}
	return l.localStage(url, url, wiring.LocalRules{PrivateRoot: true, PrivateFiles: true})
}

func (l *Lake) localStage(name, url string, rules wiring.LocalRules) (*stage.Stage, error) {
	rules.Unwatched = l.ownFolders(url)
	backend, err := l.fence(url, wiring.Of[stage.Stage]().Local(localFolder(url), rules))
	return newStage(name, url, backend, err)
}

// fence keeps a stage from reaching the lake's own files, which a COPY would
// otherwise load, and Purge delete.
func (l *Lake) fence(url string, backend stage.Backend) (stage.Backend, error) {
	if l.isOwn(url) {
		return nil, errors.New("its folder is the lake's own; use a folder beside or above the lake")
	}
	f := fenced{whole: backend, url: url, folders: l.ownFolders(url)}
	if len(f.folders) == 0 {
		return backend, nil
	}
	switch inner := backend.(type) {
	case stage.Watcher:
		return fencedWatcher{f, inner}, nil
	case stage.Remote:
		return fencedRemote{f, inner}, nil
	default:
		return f, nil
	}
}

// isOwn reports whether a URL is a folder of the lake, or lies among its files.
func (l *Lake) isOwn(url string) bool {
	return slices.ContainsFunc(l.own, func(own string) bool {
		path, ok := within(own, url)
		first, _, _ := strings.Cut(path, "/")
		return ok && (first == "." || first == dataFolder || first == stagesFolder)
	})
}

// ownFolders returns the paths of the lake's folders within the stage at a URL.
func (l *Lake) ownFolders(url string) (folders Folders) {
	for _, own := range l.own {
		if path, ok := within(url, own); ok {
			folders = append(folders, path+"/")
		}
	}
	return folders
}

// Hides returns a test of whether a path of the stage at a URL is behind its fence.
func (l *Lake) Hides(url string) func(path string) bool { return l.ownFolders(url).hold }

// within returns the path from one canonical URL to another, if it stays in the first.
func within(outer, inner string) (string, bool) {
	if localFolder(outer) == "" || localFolder(inner) == "" {
		path, ok := strings.CutPrefix(Family(inner), Family(outer))
		return cmp.Or(strings.TrimSuffix(path, "/"), "."), ok
	}
	path, err := filepath.Rel(withoutLinks(localFolder(outer)), withoutLinks(localFolder(inner)))
	return filepath.ToSlash(path), err == nil && filepath.IsLocal(path)
}

// withoutLinks resolves as much of a path as it can. The rest is missing, so that a
// write would make it there, or is out of reach, so that any use of it fails.
func withoutLinks(path string) string {
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	parent := filepath.Dir(path)
	if parent == path {
		return path
	}
	return filepath.Join(withoutLinks(parent), filepath.Base(path))
}

// fenced is a backend less the folders that hold the lake.
type fenced struct {
	whole   stage.Backend
	url     string
	folders Folders
}

func (f fenced) hides(path string) bool {
	return slices.ContainsFunc(f.folders, func(folder string) bool { return strings.HasPrefix(path, folder) })
}

// hidesFile also goes by where a link leads.
func (f fenced) hidesFile(file stage.File) bool { return f.hides(file.Path) || f.hides(file.Target) }

// hidesName is for a file that need not exist. Its folder may be a link into the lake.
func (f fenced) hidesName(name string) bool {
	if f.hides(name) {
		return true
	}
	folder, _ := path.Split(name)
	if folder == "" || !IsLocal(f.url) {
		return false
	}
	resolved, ok := within(f.url, f.url+folder)
	return ok && f.hides(resolved+"/")
}

func (f fenced) refuse(path string) error {
	return fmt.Errorf("%w: %q is in the lake's own folder", stage.ErrInvalidPath, path)
}

func (f fenced) List(ctx context.Context, prefix, token string) ([]stage.File, string, error) {
	page, next, err := f.whole.List(ctx, prefix, token)
	return slices.DeleteFunc(page, f.hidesFile), next, err
}

func (f fenced) Stat(ctx context.Context, path string) (stage.File, error) {
	if f.hides(path) {
		return stage.File{}, f.refuse(path)
	}
	file, err := f.whole.Stat(ctx, path)
	if err == nil && f.hidesFile(file) {
		return stage.File{}, f.refuse(path)
	}
	return file, err
}

func (f fenced) Open(ctx context.Context, file stage.File) (stage.Reader, error) {
	if f.hidesFile(file) {
		return nil, f.refuse(file.Path)
	}
	return f.whole.Open(ctx, file)
}

func (f fenced) Create(ctx context.Context, path string, mode stage.CreateMode) (stage.Writer, error) {
	if f.hidesName(path) {
		return nil, f.refuse(path)
	}
	return f.whole.Create(ctx, path, mode)
}

func (f fenced) Delete(ctx context.Context, path, version string) error {
	if f.hidesName(path) {
		return f.refuse(path)
	}
	return f.whole.Delete(ctx, path, version)
}

type fencedRemote struct {
	fenced
	remote stage.Remote
}

func (f fencedRemote) CloseIdleConnections() { f.remote.CloseIdleConnections() }

type fencedWatcher struct {
	fenced
	watcher stage.Watcher
}

func (f fencedWatcher) Watch(ctx context.Context, prefix string) (stage.Subscription, error) {
	subscription, err := f.watcher.Watch(ctx, prefix)
	if err != nil {
		return nil, err
	}
	return fencedEvents{subscription, f.fenced}, nil
}

type fencedEvents struct {
	stage.Subscription
	fence fenced
}

func (e fencedEvents) Receive(ctx context.Context, wait bool) (stage.Delivery, error) {
	for {
		d, err := e.Subscription.Receive(ctx, wait)
		d.Events = slices.DeleteFunc(d.Events, func(event stage.Event) bool { return e.fence.hides(event.Path) })
		if err != nil || len(d.Events) > 0 || d.Lost || !wait {
			return d, err
		}
	}
}
