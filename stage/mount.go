package stage

import (
	"context"
	"errors"
	"fmt"
	"strings"
)

// Mount returns an opener that serves an existing backend under a URL scheme.
// "scheme://" is the backend's root, and "scheme://a/b/" the part of it in the
// folder a/b, with or without the last slash. The path is taken as written,
// with no percent-decoding, and one that leaves the root is [ErrInvalidPath].
// A part can be watched if b is a [Watcher]. The backend is open already, so
// it stands in for whatever an [Access] would have reached.
func Mount(scheme string, b Backend) Opener {
	return &mount{scheme: strings.ToLower(scheme), backend: b}
}

type mount struct {
	scheme  string
	backend Backend
}

func (m *mount) Scheme() string { return m.scheme }

func (m *mount) Open(_ context.Context, url string, _ Access) (Backend, error) {
	scheme, folder, ok := strings.Cut(url, "://")
	if !ok || !strings.EqualFold(scheme, m.scheme) {
		// Another scheme's URL may hold a secret, so it is not shown.
		return nil, fmt.Errorf("%w: the URL does not start with %q", ErrInvalidPath, m.scheme+"://")
	}
	if folder == "" {
		return m.backend, nil
	}
	if err := CheckPath(folder); err != nil {
		return nil, fmt.Errorf("mount %q: %w", m.scheme, err)
	}
	return &subtree{whole: m.backend, folder: strings.TrimSuffix(folder, "/") + "/"}, nil
}

// subtree is the part of a backend in one folder.
type subtree struct {
	whole  Backend
	folder string // ends in "/"
}

func (s *subtree) List(ctx context.Context, prefix, token string) ([]File, string, error) {
	if err := checkPrefix(prefix); err != nil {
		return nil, "", err
	}
	files, next, err := s.whole.List(ctx, s.folder+prefix, token)
	if err != nil {
		return nil, "", err
	}
	page := make([]File, 0, len(files))
	for _, file := range files {
		if file.Path != s.folder { // the folder's own placeholder
			page = append(page, s.relative(file))
		}
	}
	return page, next, nil
}

func (s *subtree) Stat(ctx context.Context, path string) (File, error) {
	if err := CheckPath(path); err != nil {
		return File{}, err
	}
	file, err := s.whole.Stat(ctx, s.folder+path)
	return s.relative(file), err
}

func (s *subtree) Open(ctx context.Context, file File) (Reader, error) {
	if err := CheckPath(file.Path); err != nil {
		return nil, err
	}
	file.Path = s.folder + file.Path
	return s.whole.Open(ctx, file)
}

func (s *subtree) Create(ctx context.Context, path string, mode CreateMode) (Writer, error) {
	if err := CheckPath(path); err != nil {
		return nil, err
	}
	w, err := s.whole.Create(ctx, s.folder+path, mode)
	if err != nil {
		return nil, err
	}
	return &subtreeWriter{Writer: w, tree: s}, nil
}

func (s *subtree) Delete(ctx context.Context, path, version string) error {
	if err := CheckPath(path); err != nil {
		return err
	}
	return s.whole.Delete(ctx, s.folder+path, version)
}

func (s *subtree) Watch(ctx context.Context, prefix string) (Subscription, error) {
	whole, ok := s.whole.(Watcher)
	if !ok {
		return nil, fmt.Errorf("the mounted backend cannot be watched: %w", errors.ErrUnsupported)
	}
	if err := checkPrefix(prefix); err != nil {
		return nil, err
	}
	sub, err := whole.Watch(ctx, s.folder+prefix)
	if err != nil {
		return nil, err
	}
	return &subtreeWatch{Subscription: sub, folder: s.folder}, nil
}

func (s *subtree) relative(file File) File {
	file.Path = strings.TrimPrefix(file.Path, s.folder)
	if target, inside := strings.CutPrefix(file.Target, s.folder); inside {
		file.Target = target
	} else {
		file.Target = ""
	}
	return file
}

type subtreeWriter struct {
	Writer
	tree *subtree
}

func (w *subtreeWriter) Commit() (File, error) {
	file, err := w.Writer.Commit()
	return w.tree.relative(file), err
}

type subtreeWatch struct {
	Subscription
	folder string
}

func (w *subtreeWatch) Receive(ctx context.Context, wait bool) (Delivery, error) {
	d, err := w.Subscription.Receive(ctx, wait)
	whole := d.Events
	d.Events = make([]Event, 0, len(whole))
	for _, e := range whole {
		if e.Path = strings.TrimPrefix(e.Path, w.folder); e.Path != "" { // not the folder's own placeholder
			d.Events = append(d.Events, e)
		}
	}
	return d, err
}
