package lake

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"path"
	"strings"
	"sync"
	"time"

	"github.com/penstock/penstock/internal/budget"
	"github.com/penstock/penstock/internal/catalog"
	"github.com/penstock/penstock/internal/datafile"
)

// Writer is the name under which data files are written and committed. A sweep
// revokes a writer that has been silent for the grace period, and then deletes
// its uncommitted files. A process takes a new name now and then, so that its
// leftovers are swept too.
type Writer struct {
	lake  *Lake
	id    string
	since time.Time
	pace  time.Duration // how often it shows that it is alive, and how long it is used

	mu      sync.Mutex
	touched time.Time
}

// Writer returns the writer for a new piece of work. Each table has its own,
// since a commit locks its writer.
func (l *Lake) Writer(ctx context.Context, table catalog.Table) (*Writer, error) {
	l.writerMu.Lock()
	defer l.writerMu.Unlock()
	now := l.Now()
	isOld := func(_ string, w *Writer) bool { return now.Sub(w.since).Abs() > w.pace }
	if w := l.writers[table.ID]; w != nil && !isOld(table.ID, w) {
		return w, nil
	}
	settings, err := l.Catalog.Settings(ctx)
	if err != nil {
		return nil, err
	}
	w := &Writer{lake: l, id: randomPart(catalog.NewID()), since: now, touched: now, pace: max(settings.GracePeriod/4, time.Second)}
	if err := l.Catalog.AddWriter(ctx, w.id, now); err != nil {
		return nil, err
	}
	maps.DeleteFunc(l.writers, isOld)
	l.writers[table.ID] = w
	return w, nil
}

func randomPart(id string) string { return id[strings.LastIndexByte(id, '-')+1:] }

// Rows returns how to write a table's rows.
func (w *Writer) Rows(ctx context.Context, table catalog.Table, share *budget.Share) datafile.Options {
	return w.options(ctx, table, table.ID+"/", share)
}

// Rejects returns how to write the rows that a table rejected.
func (w *Writer) Rejects(ctx context.Context, table catalog.Table, share *budget.Share) datafile.Options {
	return w.options(ctx, table, table.ID+"/rejects/", share)
}

func (w *Writer) options(ctx context.Context, table catalog.Table, folder string, share *budget.Share) datafile.Options {
	l := w.lake
	options := datafile.Options{
		Backend: l.Data, TargetSize: table.Definition.TargetFileSize, Workers: l.Workers, Share: share, Scratch: &l.Scratch,
		NextPath: func() string {
			w.Touch(ctx)
			return fmt.Sprintf("%s%s-%s-%s.parquet", folder, randomPart(l.Catalog.LakeID()), w.id, catalog.NewID())
		},
	}
	if table.Definition.Compression == catalog.Zstd {
		options.Codec = datafile.Zstd
	}
	return options
}

// Touch keeps long work from being revoked. If it fails, the commit finds out.
func (w *Writer) Touch(ctx context.Context) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if now := w.lake.Now(); now.Sub(w.touched).Abs() > w.pace {
		w.touched = now
		_ = w.lake.Catalog.TouchWriter(ctx, w.id, now)
	}
}

// Apply commits the writer's files.
func (w *Writer) Apply(ctx context.Context, commit *catalog.Commit) error {
	commit.Writer = w.id
	err := w.lake.Catalog.Apply(ctx, commit)
	if errors.Is(err, catalog.ErrRevoked) {
		w.lake.writerMu.Lock()
		defer w.lake.writerMu.Unlock()
		if w.lake.writers[commit.Table.ID] == w {
			delete(w.lake.writers, commit.Table.ID)
		}
	}
	return err
}

// WriterOf returns the writer in a data file's name, or "" if the file is not this lake's.
func (l *Lake) WriterOf(file string) string {
	parts := strings.SplitN(path.Base(file), "-", 3)
	if len(parts) < 3 || parts[0] != randomPart(l.Catalog.LakeID()) {
		return ""
	}
	return parts[1]
}
