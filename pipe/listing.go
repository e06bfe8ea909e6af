package pipe

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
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

// list queues the files that the pipe does not know, and notes which known files
// are absent. The known files are read first, so that a file which arrives and
// loads during the listing is not taken for absent.
func (s *pipeSnapshot) list(ctx context.Context, from *stage.Stage, kind listingKind) error {
	unseen, err := s.presentFiles(ctx)
	if err != nil {
		return fmt.Errorf("read the known files: %w", err)
	}
	var unknown []stage.File
	for file, err := range from.List(ctx, s.copy.Prefix) {
		if err != nil {
			return err
		}
		if s.accepts(file.Path) && !s.recognizes(from, unseen[file.Path], file) {
			unknown = append(unknown, file)
		}
		delete(unseen, file.Path)
	}

	in := catalog.Intake{Chosen: true, Reconcile: kind == reconcile}
	in.Absent = slices.Collect(maps.Values(unseen))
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

// presentFiles returns, by path, the known files that the last listing had.
func (s *pipeSnapshot) presentFiles(ctx context.Context) (map[string]catalog.KnownFile, error) {
	present := map[string]catalog.KnownFile{}
	from := s.copy.Prefix
	for {
		page, err := s.lake.Catalog.KnownFrom(ctx, s.state.Pipe, from)
		if err != nil {
			return nil, err
		}
		if len(page) == 0 {
			return present, nil
		}
		for _, known := range page {
			if !strings.HasPrefix(known.Path, s.copy.Prefix) {
				return present, nil
			}
			present[known.Path] = known
		}
		from = page[len(page)-1].Path + "\x00" // the least path after the page
	}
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
			a.Back = append(a.Back, known)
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
	switch {
	case predatesPipe && access.IsLocal(from.URL()):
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
