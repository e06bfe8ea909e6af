package stage

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"strings"
)

const (
	// getBuffer is large because each read of a cloud backend is a request.
	getBuffer = 4 << 20
	// getAttempts bounds how often Get starts over on a file that is replaced
	// between finding its version and opening it.
	getAttempts = 3
)

// Stage is a named place that holds files to load. It is safe for concurrent
// use, and has nothing to close.
type Stage struct {
	accessor
	name    string
	url     string
	backend Backend
	// listsLinks makes List yield the links that lead to no file of the stage too,
	// each under a path that ends in "/".
	listsLinks bool
}

// New returns a stage over a backend. The URL identifies the backend's root,
// such as "file:///data/in/" or "s3://bucket/orders/", and is kept as given.
func New(name, url string, b Backend) *Stage {
	return &Stage{name: name, url: url, backend: b}
}

// Name returns the stage's name.
func (s *Stage) Name() string { return s.name }

// URL returns the identity of the stage's root.
func (s *Stage) URL() string { return s.url }

// Backend returns the stage's storage, for ranged reads and streaming writes.
func (s *Stage) Backend() Backend { return s.backend }

// Put stores all of r at path, replacing the file that is there. If r fails or
// the context ends first, no file is changed.
func (s *Stage) Put(ctx context.Context, path string, r io.Reader) (File, error) {
	file, err := s.put(ctx, path, r, Overwrite)
	return file, s.wrap("put", path, err)
}

// PutIfAbsent is like Put, but returns [ErrExists] if the path is taken.
func (s *Stage) PutIfAbsent(ctx context.Context, path string, r io.Reader) (File, error) {
	file, err := s.put(ctx, path, r, IfAbsent)
	return file, s.wrap("put", path, err)
}

func (s *Stage) put(ctx context.Context, path string, r io.Reader, mode CreateMode) (File, error) {
	if err := admit(ctx, path, checkFilePath); err != nil {
		return File{}, err
	}
	w, err := s.backend.Create(ctx, path, mode)
	if err != nil {
		return File{}, err
	}
	defer w.Abort() //nolint:errcheck // The failure that led here is the one to report.
	if _, err := io.Copy(w, r); err != nil {
		return File{}, err
	}
	return w.Commit()
}

// Get reads the current version of a file. If that version goes away before
// the end, a read may fail, but never returns the bytes of another. The context
// covers the reads too.
func (s *Stage) Get(ctx context.Context, path string) (io.ReadCloser, error) {
	for attempt := 1; ; attempt++ {
		file, err := s.stat(ctx, path)
		if err != nil {
			return nil, s.wrap("get", path, err)
		}
		r, err := s.backend.Open(ctx, file)
		if err == nil {
			buffered := bufio.NewReaderSize(io.NewSectionReader(r, 0, file.Size), int(min(file.Size, getBuffer)))
			return &download{stage: s, path: path, buffered: buffered, source: r}, nil
		}
		if !errors.Is(err, ErrChanged) || attempt == getAttempts {
			return nil, s.wrap("get", path, err)
		}
	}
}

type download struct {
	stage    *Stage
	path     string
	buffered *bufio.Reader
	source   Reader
}

func (d *download) Read(p []byte) (int, error) {
	n, err := d.buffered.Read(p)
	if err == io.EOF {
		return n, err
	}
	return n, d.stage.wrap("get", d.path, err)
}

func (d *download) Close() error { return d.stage.wrap("get", d.path, d.source.Close()) }

// Stat describes the current version of a file.
func (s *Stage) Stat(ctx context.Context, path string) (File, error) {
	file, err := s.stat(ctx, path)
	return file, s.wrap("stat", path, err)
}

func (s *Stage) stat(ctx context.Context, path string) (File, error) {
	if err := admit(ctx, path, checkFilePath); err != nil {
		return File{}, err
	}
	return s.backend.Stat(ctx, path)
}

// Remove deletes a file, and returns [ErrNotFound] if there is none.
func (s *Stage) Remove(ctx context.Context, path string) error {
	if err := admit(ctx, path, checkFilePath); err != nil {
		return s.wrap("remove", path, err)
	}
	return s.wrap("remove", path, s.backend.Delete(ctx, path, ""))
}

// List yields the files whose path starts with prefix, in byte order of their
// paths. The prefix is plain text: "orders" selects "orders_archive/x" too.
// Folder placeholders, whose paths end in "/", are left out. An error ends the
// sequence.
func (s *Stage) List(ctx context.Context, prefix string) iter.Seq2[File, error] {
	return func(yield func(File, error) bool) {
		for token := ""; ; {
			page, next, err := s.page(ctx, prefix, token)
			if err != nil {
				yield(File{}, s.wrap("list", prefix, err))
				return
			}
			for _, file := range page {
				if s.isListed(file) && !yield(file, nil) {
					return
				}
			}
			if next == "" {
				return
			}
			token = next
		}
	}
}

func (s *Stage) isListed(file File) bool {
	isLink := file.Target != ""
	return !isPlaceholder(file.Path) || (isLink && s.listsLinks)
}

func (s *Stage) page(ctx context.Context, prefix, token string) ([]File, string, error) {
	if err := admit(ctx, prefix, checkPrefix); err != nil {
		return nil, "", err
	}
	return s.backend.List(ctx, prefix, token)
}

// wrap names the stage, the operation and, unless err does already, the path.
func (s *Stage) wrap(op, path string, err error) error {
	if err == nil {
		return nil
	}
	if e, ok := errors.AsType[*pathError](err); ok && e.path == path {
		return fmt.Errorf("stage %q: %s %w", s.name, op, err)
	}
	return fmt.Errorf("stage %q: %s %q: %w", s.name, op, path, err)
}

func isPlaceholder(path string) bool { return strings.HasSuffix(path, "/") }

func checkFilePath(path string) error {
	if isPlaceholder(path) {
		return invalidPath(path, "it names a folder")
	}
	return CheckPath(path)
}
