package pipe

import (
	"context"
	"fmt"
	"strings"

	"github.com/penstock/penstock/internal/catalog"
	"github.com/penstock/penstock/stage"
)

// InsertFiles queues files, durably by the time that it returns, even if the
// pipe is paused or stopped. It returns those that it left out because they do
// not match the Pattern. To name a file again is harmless.
func (p *Pipe) InsertFiles(ctx context.Context, paths ...string) (unmatched []string, err error) {
	s, err := p.fileSnapshot(ctx)
	if err != nil {
		return nil, err
	}
	var in catalog.Intake
	for _, path := range paths {
		if err := s.checkPath(path); err != nil {
			return nil, p.wrap(err)
		}
		if !s.matches(path) {
			unmatched = append(unmatched, path)
			continue
		}
		in.Arrivals = append(in.Arrivals, catalog.Arrival{Path: path, Requested: true, Complete: true})
	}
	return unmatched, p.wrap(s.enqueue(ctx, in))
}

// checkPath refuses a path that cannot be that of one of the pipe's files.
func (s *pipeSnapshot) checkPath(path string) error {
	if err := stage.CheckPath(path); err != nil {
		return err
	}
	if !strings.HasPrefix(path, s.copy.Prefix) {
		return fmt.Errorf("%w: %q lacks the pipe's Prefix %q; paths are relative to the stage", stage.ErrInvalidPath, path, s.copy.Prefix)
	}
	if isFolder(path) {
		return fmt.Errorf("%w: %q is a folder; Refresh takes a prefix", stage.ErrInvalidPath, path)
	}
	return nil
}

// Retry queues files that failed, to be read again as they are now. It refuses
// a file that has not failed, or that has loaded since, even in part.
func (p *Pipe) Retry(ctx context.Context, paths ...string) error {
	s, err := p.fileSnapshot(ctx)
	if err != nil {
		return err
	}
	latest, err := s.latestRecords(ctx, paths, func(r *catalog.Record) bool { return r.Status != catalog.Skipped })
	if err != nil {
		return p.wrap(err)
	}
	var in catalog.Intake
	for _, path := range paths {
		record := latest[path]
		if _, advice := s.respell(path); record == nil && advice != "" {
			return p.wrap(fmt.Errorf("%w: %s", stage.ErrInvalidPath, advice))
		}
		if record == nil {
			return p.wrap(fmt.Errorf("%q has not failed in this pipe's history; InsertFiles queues it", path))
		}
		if record.IsLoaded() {
			return p.wrap(fmt.Errorf("%q is %s, and to load it again would double rows; Reload, or the tool's retry -replace, replaces them", path, record.Status))
		}
		in.Arrivals = append(in.Arrivals, catalog.Arrival{Path: path, Requested: true, Retry: true, Complete: true})
	}
	return p.wrap(s.enqueue(ctx, in))
}
