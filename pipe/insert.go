package pipe

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/penstock/penstock/internal/catalog"
	"github.com/penstock/penstock/stage"
)

// InsertFiles queues files, durably by the time that it returns, even if the
// pipe is paused or stopped. It returns those that it left out because they do
// not match the Pattern. To name a file again is harmless.
func (p *Pipe) InsertFiles(ctx context.Context, paths ...string) (unmatched []string, err error) {
	v, err := p.fileView(ctx)
	if err != nil {
		return nil, err
	}
	var in catalog.Intake
	for _, path := range paths {
		if err := v.checkPath(path); err != nil {
			return nil, p.wrap(err)
		}
		if v.matches(path) {
			in.Arrivals = append(in.Arrivals, catalog.Arrival{Path: path, Requested: true, Complete: true})
		} else {
			unmatched = append(unmatched, path)
		}
	}
	return unmatched, p.wrap(v.enqueue(ctx, in))
}

// Received serves package rest. It returns those of the paths that to queue
// would add nothing: they wait already, or their names are used.
func (inside) Received(ctx context.Context, p *Pipe, paths []string) (map[string]bool, error) {
	v, err := p.fileView(ctx)
	if err != nil {
		return nil, err
	}
	// The queue is read first, since a commit moves a file from it to the history.
	queued, queueErr := v.lake.Catalog.Queued(ctx, v.state.Pipe, paths)
	received, err := v.usedNames(ctx, paths)
	for _, e := range queued {
		received[e.Path] = received[e.Path] || !e.Missing
	}
	return received, p.wrap(cmp.Or(queueErr, err))
}

// usedNames returns those of the paths that will not load, whatever their bytes.
func (v *view) usedNames(ctx context.Context, paths []string) (map[string]bool, error) {
	used, expiry := map[string]bool{}, v.rules().Expiry
	if v.options.EveryVersion || v.DedupByContent {
		return used, nil
	}
	latest, err := v.latest(ctx, paths, func(r *catalog.Record) bool {
		return (r.RowsLoaded > 0 || r.Status == catalog.Failed) && !hasExpired(r, expiry)
	})
	for path := range latest {
		used[path] = true
	}
	return used, err
}

func hasExpired(r *catalog.Record, expiry time.Time) bool {
	return r.Time.Before(expiry) && r.Modified.Before(expiry)
}

func (v *view) checkPath(path string) error {
	if err := stage.CheckPath(path); err != nil {
		return err
	}
	if !strings.HasPrefix(path, v.Prefix) {
		return fmt.Errorf("%w: %q lacks the pipe's Prefix %q; paths are relative to the stage", stage.ErrInvalidPath, path, v.Prefix)
	}
	if strings.HasSuffix(path, "/") {
		return fmt.Errorf("%w: %q is a folder; Refresh takes a prefix", stage.ErrInvalidPath, path)
	}
	return nil
}

// Retry queues files that failed, to be read again as they are now. It refuses
// a file that has not failed, or that has loaded since, even in part.
func (p *Pipe) Retry(ctx context.Context, paths ...string) error {
	v, err := p.fileView(ctx)
	if err != nil {
		return err
	}
	latest, err := v.latest(ctx, paths, func(r *catalog.Record) bool { return r.Status != catalog.Skipped })
	if err != nil {
		return p.wrap(err)
	}
	var in catalog.Intake
	for _, path := range paths {
		switch r := latest[path]; {
		case r == nil:
			return p.wrap(fmt.Errorf("%q has not failed in this pipe's history; InsertFiles queues it", path))
		case r.IsLoaded():
			return p.wrap(fmt.Errorf("%q is %s, and to load it again would double rows", path, r.Status))
		}
		in.Arrivals = append(in.Arrivals, catalog.Arrival{Path: path, Requested: true, Retry: true, Complete: true})
	}
	return p.wrap(v.enqueue(ctx, in))
}

// latest returns, by path, the last of each file's records that counts.
func (v *view) latest(ctx context.Context, paths []string, counts func(*catalog.Record) bool) (map[string]*catalog.Record, error) {
	_, records, err := v.lake.Catalog.RecordsByName(ctx, v.state.Ledger(), paths)
	latest := make(map[string]*catalog.Record, len(paths))
	for i := range records {
		if r := &records[i]; counts(r) && (latest[r.Path] == nil || latest[r.Path].Key.Seq < r.Key.Seq) {
			latest[r.Path] = r
		}
	}
	return latest, err
}
