package crash

import (
	"context"
	"sync"

	"github.com/penstock/penstock/stage"
)

// faultyStorage passes each call through an injector, and counts the open files.
type faultyStorage struct {
	backend stage.Backend
	in      *injector
}

func (s faultyStorage) List(ctx context.Context, prefix, token string) (page []stage.File, next string, err error) {
	err = s.in.call(request, "list "+prefix, func() (err error) {
		page, next, err = s.backend.List(ctx, prefix, token)
		return err
	})
	return page, next, err
}

func (s faultyStorage) Stat(ctx context.Context, path string) (stage.File, error) {
	return result(s.in, request, "stat "+path, func() (stage.File, error) { return s.backend.Stat(ctx, path) })
}

func (s faultyStorage) Delete(ctx context.Context, path, version string) error {
	return s.in.call(change, "delete "+path, func() error { return s.backend.Delete(ctx, path, version) })
}

func (s faultyStorage) Open(ctx context.Context, file stage.File) (stage.Reader, error) {
	r, err := result(s.in, request, "open "+file.Path, func() (stage.Reader, error) { return s.backend.Open(ctx, file) })
	if err != nil {
		return nil, err
	}
	return faultyReader{r, s.hold(file.Path)}, nil
}

func (s faultyStorage) Create(ctx context.Context, path string, mode stage.CreateMode) (stage.Writer, error) {
	w, err := result(s.in, request, "create "+path, func() (stage.Writer, error) { return s.backend.Create(ctx, path, mode) })
	if err != nil {
		return nil, err
	}
	return faultyWriter{w, s.hold(path)}, nil
}

type handle struct {
	in      *injector
	path    string
	release func()
}

func (s faultyStorage) hold(path string) handle {
	s.in.handles.Add(1)
	return handle{s.in, path, sync.OnceFunc(func() { s.in.handles.Add(-1) })}
}

type faultyReader struct {
	reader stage.Reader
	handle
}

func (r faultyReader) ReadAt(p []byte, offset int64) (int, error) {
	return result(r.in, request, "read "+r.path, func() (int, error) { return r.reader.ReadAt(p, offset) })
}

func (r faultyReader) Close() error {
	r.release()
	return r.reader.Close()
}

type faultyWriter struct {
	writer stage.Writer
	handle
}

func (w faultyWriter) Write(p []byte) (int, error) {
	return result(w.in, request, "write "+w.path, func() (int, error) { return w.writer.Write(p) })
}

func (w faultyWriter) Commit() (stage.File, error) {
	defer w.Abort() //nolint:errcheck // a commit ends the writer, even one that is not made
	return result(w.in, change, "commit "+w.path, w.writer.Commit)
}

func (w faultyWriter) Abort() error {
	w.release()
	return w.writer.Abort()
}
