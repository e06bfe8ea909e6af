package pipe

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"

	"github.com/penstock/penstock/internal/ahead"
	"github.com/penstock/penstock/stage"
)

// destination is a stage as an unload writes to it. It creates files as the
// options say, and remembers them so that a failure can be undone.
type destination struct {
	stage.Backend
	stage   *stage.Stage
	options *Unload

	mu      sync.Mutex
	created []stage.File
	kept    []string // paths where deleting could lose more than this unload wrote
}

func newDestination(s *stage.Stage, u *Unload) *destination {
	return &destination{Backend: s.Backend(), stage: s, options: u}
}

// checkVacant refuses an unload whose files could replace, or mix with, files that are there.
func (d *destination) checkVacant(ctx context.Context) error {
	u := d.options
	if err := stage.CheckPath(u.stem()); err != nil {
		return err
	}
	switch {
	case u.Overwrite, u.isUnique():
		return nil
	case u.Single:
		return d.checkNoFile(ctx, u.stem())
	default:
		return d.checkNoFileUnder(ctx, u.Prefix)
	}
}

func (d *destination) checkNoFile(ctx context.Context, path string) error {
	_, err := d.stage.Stat(ctx, path)
	if errors.Is(err, stage.ErrNotFound) {
		return nil
	}
	if err != nil {
		return err
	}
	return d.pathTaken(path)
}

func (d *destination) checkNoFileUnder(ctx context.Context, prefix string) error {
	for file, err := range d.stage.List(ctx, prefix) {
		if err != nil {
			return err
		}
		return d.pathTaken(file.Path)
	}
	return nil
}

func (d *destination) pathTaken(path string) error {
	return fmt.Errorf("stage %q: %q: %w; choose another Prefix, or set Overwrite", d.stage.Name(), path, stage.ErrExists)
}

// Create overwrites if the unload does, whatever the mode.
func (d *destination) Create(ctx context.Context, path string, mode stage.CreateMode) (stage.Writer, error) {
	if d.options.Overwrite {
		mode = stage.Overwrite
	}
	w, err := d.Backend.Create(ctx, path, mode)
	if err != nil {
		return nil, err
	}
	return &unloadWriter{Writer: w, ctx: ctx, to: d, path: path}, nil
}

// Delete does nothing. Deleting is left to undo, which knows the files that may go.
func (*destination) Delete(context.Context, string, string) error { return nil }

// undo deletes the files that the unload added, unless they have been replaced since.
func (d *destination) undo(ctx context.Context) error {
	failures := make([]error, len(d.created))
	ahead.Each(d.Backend, ahead.Deleters, len(d.created), func(i int) {
		file := d.created[i]
		err := d.Backend.Delete(ctx, file.Path, file.Version)
		if err != nil && !errors.Is(err, stage.ErrNotFound) && !errors.Is(err, stage.ErrChanged) {
			failures[i] = fmt.Errorf("%q could not be removed: %w", file.Path, err)
		}
	})
	if len(d.kept) > 0 {
		failures = append(failures, fmt.Errorf("these files are whole and may hold rows of this unload, and were kept: %s", strings.Join(d.kept, ", ")))
	}
	return errors.Join(failures...)
}

// unloadWriter is a file that is being written.
type unloadWriter struct {
	stage.Writer
	ctx  context.Context
	to   *destination
	path string
	size int64
}

func (w *unloadWriter) Write(p []byte) (int, error) {
	w.size += int64(len(p))
	u := w.to.options
	if u.Single && u.MaxFileSize > 0 && w.size > u.MaxFileSize {
		return 0, fmt.Errorf("the file is over the MaxFileSize of %d bytes; raise that, or unset Single", u.MaxFileSize)
	}
	return w.Writer.Write(p)
}

func (w *unloadWriter) Commit() (stage.File, error) {
	if err := context.Cause(w.ctx); err != nil {
		return stage.File{}, err
	}
	replaces := w.to.options.Overwrite && w.mayExist()
	file, err := w.Writer.Commit()
	// A commit that reports failure may have happened, or the file may be another writer's.
	inDoubt := err != nil && !errors.Is(err, stage.ErrExists) && w.mayExist()

	w.to.mu.Lock()
	defer w.to.mu.Unlock()
	switch {
	case replaces || inDoubt:
		w.to.kept = append(w.to.kept, fmt.Sprintf("%q", w.path))
	case err == nil:
		w.to.created = append(w.to.created, file)
	}
	return file, err
}

func (w *unloadWriter) mayExist() bool {
	_, err := w.to.Stat(context.WithoutCancel(w.ctx), w.path)
	return !errors.Is(err, stage.ErrNotFound)
}
