package lake

import (
	"context"
	"errors"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"github.com/penstock/penstock/internal/datafile"
	"github.com/penstock/penstock/internal/durable"
	"github.com/penstock/penstock/stage"
)

// EachUnreferenced visits the stored files that are suspect, and that the catalog lacks.
func (l *Lake) EachUnreferenced(ctx context.Context, suspect func(path string) bool, visit func(path string) error) error {
	for token, more := "", true; more; more = token != "" {
		page, next, err := l.Data.List(ctx, "", token)
		if token == "" && errors.Is(err, stage.ErrNotFound) {
			return nil // the lake has not stored a file yet
		}
		if err != nil {
			return err
		}
		token = next
		var paths []string
		for _, file := range page {
			if !strings.HasSuffix(file.Path, "/") && suspect(file.Path) {
				paths = append(paths, file.Path)
			}
		}
		owners := make([]string, len(paths))
		for i, path := range paths {
			owners[i] = datafile.OwnerOf(path)
		}
		referenced, err := l.Catalog.Referenced(ctx, owners)
		if err != nil {
			return err
		}
		slices.Sort(referenced)
		for _, path := range paths {
			if _, found := slices.BinarySearch(referenced, datafile.OwnerOf(path)); found {
				continue
			}
			if err := visit(path); err != nil {
				return err
			}
		}
	}
	return nil
}

// EachUnfinished visits the temporary files in the lake's folder, which no listing shows.
func (l *Lake) EachUnfinished(ctx context.Context, visit func(path string, info fs.FileInfo) error) (err error) {
	if l.Dir() == "" {
		return nil
	}
	walk := func(path string, entry fs.DirEntry, err error) error {
		var info fs.FileInfo
		if err == nil && strings.HasPrefix(entry.Name(), durable.TemporaryPrefix) {
			if info, err = entry.Info(); err == nil {
				err = visit(path, info)
			}
		}
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		return context.Cause(ctx)
	}
	for _, folder := range []string{dataFolder, stagesFolder} {
		err = errors.Join(err, filepath.WalkDir(filepath.Join(l.Dir(), folder), walk))
	}
	return err
}
