package pipe

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/penstock/penstock/internal/access"
	"github.com/penstock/penstock/internal/catalog"
	"github.com/penstock/penstock/loadmeta"
	"github.com/penstock/penstock/stage"
)

// Refresh narrows [Pipe.Refresh]. The zero value is the default.
type Refresh struct {
	_ struct{} // literals must name their fields, so that there can be more

	// Prefix is appended to the Copy's.
	Prefix string
	// ModifiedAfter leaves out older files. The default leaves out those that
	// arrived over 7 days ago. A file too old for a history to tell whether it
	// was loaded is left out even so, unless the Copy has LoadUncertainFiles.
	ModifiedAfter time.Time
}

// Refresh lists the stage and queues the files that neither this pipe nor bulk
// COPY has loaded, those that were there before the pipe too. It returns their paths.
func (p *Pipe) Refresh(ctx context.Context, r Refresh) (queued []string, err error) {
	s, err := p.fileSnapshot(ctx)
	if err != nil {
		return nil, err
	}
	files, err := s.refresh(ctx, r)
	if err != nil {
		return nil, p.wrap(err)
	}
	return filePaths(files), nil
}

func (s *pipeSnapshot) refresh(ctx context.Context, r Refresh) ([]stage.File, error) {
	table, err := s.openTable(ctx)
	if err != nil {
		return nil, err
	}
	from, err := s.openStage(ctx)
	if err != nil {
		return nil, err
	}
	if err := s.inheritOptionsIfRunning(ctx); err != nil {
		return nil, err
	}
	recent, err := s.listRecent(ctx, from, r)
	if err != nil {
		return nil, err
	}
	unloaded, err := s.dropLoaded(ctx, table, from, recent)
	if err != nil {
		return nil, err
	}
	if err := s.enqueue(ctx, catalog.Intake{Arrivals: listedArrivals(unloaded), Chosen: true, Refresh: true}); err != nil {
		return nil, err
	}
	// In a pipe that never lists by itself, only a whole refresh makes up for lost events.
	if r.Prefix == "" && !s.listsStage() {
		if err := s.clearFault(ctx, catalog.Collecting); err != nil {
			return nil, err
		}
	}
	return unloaded, nil
}

// listRecent lists the files that a refresh covers.
func (s *pipeSnapshot) listRecent(ctx context.Context, from *stage.Stage, r Refresh) ([]stage.File, error) {
	root := access.RootOf(from.URL())
	now := s.lake.Now()
	var files []stage.File
	for file, err := range from.List(ctx, s.copy.Prefix+r.Prefix) {
		if err != nil {
			return nil, err
		}
		if !s.accepts(file.Path) {
			continue
		}
		isRecent, err := r.covers(root, file, now)
		if err != nil {
			return nil, fmt.Errorf("find the age of %q: %w", file.Path, err)
		}
		if isRecent {
			files = append(files, file)
		}
	}
	return files, nil
}

// covers reports whether a file is recent enough for the refresh.
func (r Refresh) covers(root access.Root, file stage.File, now time.Time) (bool, error) {
	if r.ModifiedAfter.IsZero() {
		return root.ArrivedSince(file, now.Add(-refreshSpan))
	}
	return !file.Modified.Before(r.ModifiedAfter), nil
}

// dropLoaded returns the files that neither the pipe nor bulk COPY has dealt with.
func (s *pipeSnapshot) dropLoaded(ctx context.Context, table catalog.Table, from *stage.Stage, files []stage.File) ([]stage.File, error) {
	var peers peerFinder
	if s.options.ReplaceRows { // only the latest load counts, whether the pipe's or COPY's
		peers = bulkPeer(s.lake, table)
	}
	own, err := s.metadata(s.rules(), peers).Check(ctx, from, s.identity(), files...)
	if err != nil {
		return nil, err
	}
	bulk, err := ledgers.NewForTable(s.lake, table, nil).Check(ctx, from, s.copy.bulkIdentity(), files...)
	if err != nil {
		return nil, err
	}
	known, err := s.knownFiles(ctx, filePaths(files))
	if err != nil {
		return nil, err
	}
	var unloaded []stage.File
	for i, file := range files {
		if err := errors.Join(own[i].Err, bulk[i].Err); err != nil {
			return nil, err
		}
		if s.shouldRefresh(file, known[file.Path], own[i], bulk[i]) {
			unloaded = append(unloaded, file)
		}
	}
	return unloaded, nil
}

// shouldRefresh reports whether a refresh queues a file, given the verdicts of the pipe and of bulk COPY.
func (s *pipeSnapshot) shouldRefresh(file stage.File, known catalog.KnownFile, own, bulk loadmeta.Verdict) bool {
	switch {
	case !s.allowsLoad(own):
		return false
	case known.Digest != "" && known.Version == file.Version:
		return false // the pipe has read this version, even if its history has expired
	case s.options.ReplaceRows && bulk.Skip == loadmeta.AlreadyLoaded:
		return true // the pipe's verdict shows that another version has loaded since
	case bulk.Previous != nil && bulk.Previous.Pipe != "":
		return true // the table only remembers a pipe's load, which does not bind a pipe that was replaced
	default:
		return s.allowsLoad(bulk)
	}
}

func (s *pipeSnapshot) allowsLoad(verdict loadmeta.Verdict) bool {
	if verdict.Skip == loadmeta.Uncertain {
		return s.copy.LoadUncertainFiles
	}
	return verdict.Skip == ""
}
