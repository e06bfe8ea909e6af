package lake

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/penstock/penstock/internal/durable"
)

// copiesAtOnce lets the syncs of small files overlap.
const copiesAtOnce = 8

// errNoSource tells a file that has gone from a destination that has.
var errNoSource = errors.New("the file to copy is missing")

// copyFile makes a synced copy with the same permissions and time. Load metadata goes by
// the time of a staged file. The lake replaces files and never writes into one, so the copy is of one version.
func copyFile(ctx context.Context, from, to string) (err error) {
	source, err := os.Open(from)
	if errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("%w: %s", errNoSource, from)
	}
	if err != nil {
		return err
	}
	defer source.Close() //nolint:errcheck // it was only read
	info, err := source.Stat()
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(to), fs.ModePerm); err != nil {
		return err
	}
	if err := os.Remove(to); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	target, err := os.OpenFile(to, os.O_WRONLY|os.O_CREATE|os.O_EXCL, info.Mode().Perm())
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, target.Close()) }()
	if err := copyContent(ctx, target, source); err != nil {
		return err
	}
	if err := os.Chtimes(to, time.Time{}, info.ModTime()); err != nil {
		return err
	}
	return target.Sync()
}

// copyContent goes a step at a time, so that it notices cancellation.
func copyContent(ctx context.Context, target, source *os.File) error {
	const step = 16 << 20
	for {
		if err := context.Cause(ctx); err != nil {
			return err
		}
		_, err := io.CopyN(target, source, step)
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
	}
}

// mirror is the copy of a folder whose files come and go. The folder may be missing.
type mirror struct {
	from, to string
	copied   map[string]fs.FileInfo // as listed before each copy, by relative path
}

func newMirror(from, to string) *mirror {
	return &mirror{from: from, to: to, copied: map[string]fs.FileInfo{}}
}

// update makes the copy equal to the folder.
func (m *mirror) update(ctx context.Context) error {
	listed, err := m.list(ctx)
	if err != nil {
		return err
	}
	for path, was := range m.copied {
		if now := listed[path]; now != nil && isSameVersion(was, now) {
			continue
		}
		if err := os.Remove(filepath.Join(m.to, path)); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		delete(m.copied, path)
	}
	return m.copyNew(ctx, listed)
}

// addNew adds the files that the copy lacks, and changes no other.
func (m *mirror) addNew(ctx context.Context) error {
	listed, err := m.list(ctx)
	if err != nil {
		return err
	}
	return m.copyNew(ctx, listed)
}

func isSameVersion(a, b fs.FileInfo) bool {
	return os.SameFile(a, b) && a.Size() == b.Size() && a.ModTime().Equal(b.ModTime())
}

func (m *mirror) copyNew(ctx context.Context, listed map[string]fs.FileInfo) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(copiesAtOnce)
	for path, info := range listed {
		if m.copied[path] != nil {
			continue
		}
		m.copied[path] = info
		group.Go(func() error {
			if err := copyFile(ctx, filepath.Join(m.from, path), filepath.Join(m.to, path)); !errors.Is(err, errNoSource) {
				return err
			}
			return nil // it has been removed since the listing
		})
	}
	return group.Wait()
}

// list returns the files that have been committed, by relative path.
func (m *mirror) list(ctx context.Context) (map[string]fs.FileInfo, error) {
	listed := map[string]fs.FileInfo{}
	add := func(path string, entry fs.DirEntry) error {
		if !entry.Type().IsRegular() || strings.HasPrefix(entry.Name(), durable.TemporaryPrefix) {
			return nil
		}
		info, err := entry.Info()
		if err != nil {
			return err
		}
		listed[strings.TrimPrefix(path, m.from)] = info
		return nil
	}
	// The final separator has the walk follow a folder that is a link.
	err := filepath.WalkDir(m.from+string(filepath.Separator), func(path string, entry fs.DirEntry, err error) error {
		if err == nil {
			err = add(path, entry)
		}
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		return context.Cause(ctx)
	})
	return listed, err
}
