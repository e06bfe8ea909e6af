package pipe

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/penstock/penstock/internal/access"
	"github.com/penstock/penstock/internal/catalog"
	"github.com/penstock/penstock/internal/lake"
	"github.com/penstock/penstock/loadmeta"
	"github.com/penstock/penstock/stage"
)

// listingKind is why a pipe lists its stage.
type listingKind int

const (
	catchUp   listingKind = iota // the listing is how files are expected to arrive
	reconcile                    // each new file that the listing finds has lost its event
)

// openAndList is list for a caller that has not found the stage yet.
func (s *pipeSnapshot) openAndList(ctx context.Context, kind listingKind) error {
	from, err := s.openStage(ctx)
	if err != nil {
		return err
	}
	return s.list(ctx, from, kind)
}

// list queues the files that the pipe does not know, and notes which known files are absent.
func (s *pipeSnapshot) list(ctx context.Context, from *stage.Stage, kind listingKind) error {
	start, err := s.lake.Catalog.LedgerPosition(ctx, s.state.Ledger())
	if err != nil {
		return err
	}
	unknown, absent, err := s.compareListing(ctx, from)
	if err != nil {
		return err
	}
	in := catalog.Intake{Chosen: true, Reconcile: kind == reconcile}
	in.AbsenceUpdate = catalog.AbsenceUpdate{StartSeq: start.Seq, Absent: absent}
	unknown, err = s.reviewAbsent(ctx, from, unknown, &in.AbsenceUpdate)
	if err != nil {
		return err
	}
	in.Arrivals, err = s.dropQueued(ctx, listedArrivals(unknown))
	if err != nil {
		return err
	}
	// A reconcile stores its time even if it found nothing.
	if len(in.Arrivals) == 0 && in.IsEmpty() && kind != reconcile {
		return nil
	}
	return s.enqueue(ctx, in)
}

// compareListing returns how the stage differs from the known files that the last listing
// had: the files that are new or changed, and the paths that are gone.
func (s *pipeSnapshot) compareListing(ctx context.Context, from *stage.Stage) (unknown []stage.File, absent []string, err error) {
	merge := newKnownMerge(s.lake.Catalog, s.state.Pipe, s.copy.Prefix)
	for file, err := range from.List(ctx, s.copy.Prefix) {
		if err != nil {
			return nil, nil, err
		}
		known, err := merge.take(ctx, file.Path)
		if err != nil {
			return nil, nil, err
		}
		if !s.recognizes(from, known, file) && s.accepts(file.Path) {
			unknown = append(unknown, file)
		}
	}
	absent, err = merge.untaken(ctx)
	return unknown, absent, err
}

// reviewAbsent finds which absent files are back among the listed files, and
// whether any has been away for long enough to be forgotten. It returns the
// listed files that the pipe still does not know.
func (s *pipeSnapshot) reviewAbsent(ctx context.Context, from *stage.Stage, listed []stage.File, a *catalog.AbsenceUpdate) ([]stage.File, error) {
	oldest, err := s.lake.Catalog.OldestAbsence(ctx, s.state.Pipe)
	if err != nil {
		return nil, fmt.Errorf("read the absent files: %w", err)
	}
	if oldest.IsZero() {
		return listed, nil
	}
	if until := lake.Expiry(s.lake.Now(), s.longestAbsence()); !oldest.After(until) {
		a.ForgetUntil = until
	}
	knownFiles, err := s.knownFiles(ctx, filePaths(listed))
	if err != nil {
		return nil, err
	}
	for _, known := range knownFiles {
		if known.Absent {
			a.Back = append(a.Back, known.Path)
		}
	}
	isKnown := func(file stage.File) bool { return s.recognizes(from, knownFiles[file.Path], file) }
	return slices.DeleteFunc(listed, isKnown), nil
}

// longestAbsence is how long listings must lack a file before the pipe forgets it.
func (s *pipeSnapshot) longestAbsence() time.Duration {
	if s.options.LoadRetention < 0 {
		return loadmeta.Forever
	}
	return max(s.options.LoadRetention, day)
}

// dropQueued leaves out the files that an earlier listing has queued. Queueing a backlog
// again would change nothing, and would lock the pipe against every worker meanwhile.
func (s *pipeSnapshot) dropQueued(ctx context.Context, listed []catalog.Arrival) ([]catalog.Arrival, error) {
	if len(listed) == 0 {
		return nil, nil
	}
	queuedVersions := map[string]string{} // by path
	var after int64
	for {
		page, err := s.readQueue(ctx, after, batchFiles)
		if err != nil {
			return nil, err
		}
		for _, entry := range page {
			if !entry.Missing {
				queuedVersions[entry.Path] = entry.Listed
			}
		}
		if len(page) < batchFiles {
			break
		}
		after = page[len(page)-1].Place
	}
	isQueued := func(a catalog.Arrival) bool { return a.Listed != "" && a.Listed == queuedVersions[a.Path] }
	return slices.DeleteFunc(listed, isQueued), nil
}

// recognizes reports whether a file is the known one, without reading it. known is
// zero for a path that the pipe does not know.
func (s *pipeSnapshot) recognizes(from *stage.Stage, known catalog.KnownFile, file stage.File) bool {
	predatesPipe := known.Path != "" && known.Digest == ""
	isOnDisk := access.IsLocal(from.URL()) || (access.IsInternal(from.URL()) && s.lake.Dir() != "")
	switch {
	case predatesPipe && isOnDisk:
		// A chmod or a restore changes a local version, and this file has no digest to fall back on.
		return known.Size == file.Size && known.Modified.Equal(file.Modified.Truncate(time.Microsecond))
	case known.Version != file.Version:
		return false
	case !known.Weak, known.Digest == "":
		return true // the version is proof, or is all that there is
	default: // a weak version is doubted only where new bytes would be loaded
		return s.identity() == loadmeta.ByPath
	}
}

func listedArrival(file stage.File) catalog.Arrival {
	return catalog.Arrival{Path: file.Path, Listed: file.Version}
}

func listedArrivals(files []stage.File) []catalog.Arrival {
	arrivals := make([]catalog.Arrival, len(files))
	for i, file := range files {
		arrivals[i] = listedArrival(file)
	}
	return arrivals
}

func filePaths(files []stage.File) []string {
	var paths []string
	for _, file := range files {
		paths = append(paths, file.Path)
	}
	return paths
}
