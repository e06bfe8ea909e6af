package laketest

import (
	"context"
	"errors"

	"github.com/penstock/penstock/stage"
)

const weakVersion = "weak"

// Storage is a backend whose files change in place under their readers, as
// local ones do. Set its fields only while no load runs.
type Storage struct {
	stage.Backend
	// Weak gives every file the same weak version, whatever its content.
	Weak bool
	// InPlace says of every file that its writer may not have finished.
	InPlace bool
	// Before is called ahead of each "list", "stat", "open", "read", "delete" and
	// "watch", which fails with its error.
	Before func(op, path string, offset int64) error
}

func (s *Storage) before(op, path string, offset int64) error {
	if s.Before == nil {
		return nil
	}
	return s.Before(op, path, offset)
}

func (s *Storage) describe(file stage.File) stage.File {
	file.InPlace = file.InPlace || s.InPlace
	if s.Weak {
		file.Version, file.Weak = weakVersion, true
	}
	return file
}

// List implements stage.Backend.
func (s *Storage) List(ctx context.Context, prefix, token string) ([]stage.File, string, error) {
	if err := s.before("list", prefix, 0); err != nil {
		return nil, "", err
	}
	page, next, err := s.Backend.List(ctx, prefix, token)
	for i := range page {
		page[i] = s.describe(page[i])
	}
	return page, next, err
}

// Stat implements stage.Backend.
func (s *Storage) Stat(ctx context.Context, path string) (stage.File, error) {
	if err := s.before("stat", path, 0); err != nil {
		return stage.File{}, err
	}
	file, err := s.Backend.Stat(ctx, path)
	return s.describe(file), err
}

// Open implements stage.Backend.
func (s *Storage) Open(ctx context.Context, file stage.File) (stage.Reader, error) {
	if err := s.before("open", file.Path, 0); err != nil {
		return nil, err
	}
	return reader{ctx, s, file}, nil
}

// Delete implements stage.Backend.
func (s *Storage) Delete(ctx context.Context, path, version string) error {
	if err := s.before("delete", path, 0); err != nil {
		return err
	}
	if version == weakVersion {
		version = ""
	}
	return s.Backend.Delete(ctx, path, version)
}

// Watch implements stage.Watcher.
func (s *Storage) Watch(ctx context.Context, prefix string) (stage.Subscription, error) {
	if err := s.before("watch", prefix, 0); err != nil {
		return nil, err
	}
	watcher, ok := s.Backend.(stage.Watcher)
	if !ok {
		return nil, errors.ErrUnsupported
	}
	return watcher.Watch(ctx, prefix)
}

type reader struct {
	ctx     context.Context
	storage *Storage
	file    stage.File
}

func (r reader) ReadAt(p []byte, offset int64) (int, error) {
	file := r.file
	err := r.storage.before("read", file.Path, offset)
	if err == nil && file.Weak {
		file, err = r.storage.Backend.Stat(r.ctx, file.Path)
	}
	if err != nil {
		return 0, err
	}
	source, err := r.storage.Backend.Open(r.ctx, file)
	if err != nil {
		return 0, err
	}
	n, err := source.ReadAt(p, offset)
	if closing := source.Close(); closing != nil {
		err = errors.Join(err, closing)
	}
	return n, err
}

func (reader) Close() error { return nil }
