package pipe

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/penstock/penstock/internal/access"
	"github.com/penstock/penstock/internal/ahead"
	"github.com/penstock/penstock/internal/catalog"
	"github.com/penstock/penstock/internal/digest"
	"github.com/penstock/penstock/internal/durable"
	"github.com/penstock/penstock/internal/load"
	"github.com/penstock/penstock/internal/localfile"
	"github.com/penstock/penstock/loadmeta"
	"github.com/penstock/penstock/stage"
)

// quietBeforePurge is how long a file that was written in place must be left
// alone before it is purged, where nothing tells whether a writer has it open.
const quietBeforePurge = time.Hour

var errMayBeWritten = errors.New("it was written in place within the last hour, so its writer may not have finished")

// checkPurge refuses to delete files that would outlast their rows.
func (b *bound) checkPurge(chosen []candidate) error {
	if !b.Purge || !b.lake.IsInMemory() {
		return nil
	}
	isDurable := func(c candidate) bool { return !strings.HasPrefix(c.Version, durable.MemoryVersionPrefix) }
	if access.IsLocal(b.from.URL()) || slices.ContainsFunc(chosen, isDurable) {
		return fmt.Errorf("the lake is in memory, so Purge would delete the files of stage %q although their rows end with the process; "+
			"open the lake in a folder, or leave Purge out", b.from.Name())
	}
	return nil
}

func (b *bound) newPurge(file load.File) catalog.Purge {
	p := catalog.Purge{File: file.File, Digest: file.Digest}
	if file.InPlace && !access.IsInternal(b.from.URL()) {
		p.WrittenAt = file.Modified
	}
	return p
}

// purge deletes what this COPY and earlier ones have left to delete. The rows
// are committed, so a failure is only a warning.
func (b *bound) purge(ctx context.Context, result *Result) {
	purges, err := b.lake.Catalog.Purges(ctx, b.table.Ledger(), b.from.URL())
	if err != nil {
		result.Warnings = append(result.Warnings, fmt.Sprintf("the purge is left to the next COPY: %v", err))
		return
	}
	faults := make([]error, len(purges))
	ahead.Each(b.from.Backend(), ahead.Deleters, len(purges), func(i int) { faults[i] = b.deleteLoaded(ctx, purges[i]) })

	warnings := map[string]*[]string{}
	for i := range result.Files {
		warnings[result.Files[i].Path] = &result.Files[i].Warnings
	}
	var deleted, changed []catalog.Purge
	for i, p := range purges {
		fault := faults[i]
		if fault == nil || errors.Is(fault, stage.ErrNotFound) {
			deleted = append(deleted, p)
			continue
		}
		if errors.Is(fault, stage.ErrChanged) {
			changed = append(changed, p)
		}
		b.lake.Logger.WarnContext(ctx, "a loaded file was not purged", "stage", b.from.Name(), "path", p.Path, "error", fault)
		if own := warnings[p.Path]; own != nil {
			*own = append(*own, fmt.Sprintf("not purged: %v", fault))
		} else {
			result.Warnings = append(result.Warnings, fmt.Sprintf("%q is still not purged: %v", p.Path, fault))
		}
	}
	if err := b.lake.Catalog.FinishPurges(ctx, b.table.Ledger(), b.from.URL(), deleted, changed); err != nil {
		result.Warnings = append(result.Warnings, fmt.Sprintf("the purge is left to the next COPY: %v", err))
	}
}

// deleteLoaded deletes only the version that was loaded, which for a weak one
// only its content can show.
func (b *bound) deleteLoaded(ctx context.Context, p catalog.Purge) error {
	if err := b.checkFinished(ctx, p); err != nil {
		return err
	}
	if p.Weak {
		now, err := digest.Of(ctx, b.from.Backend(), p.File)
		if errors.Is(err, stage.ErrNotFound) {
			// An earlier try may have died before its deletion was durable. This matches no file.
			return b.from.Backend().Delete(ctx, p.Path, "gone")
		} else if err != nil {
			return err
		}
		if now != p.Digest {
			return stage.ErrChanged
		}
	}
	return b.from.Backend().Delete(ctx, p.Path, p.Version)
}

// checkFinished refuses to delete a file under its writer, whose later bytes would be lost.
func (b *bound) checkFinished(ctx context.Context, p catalog.Purge) (err error) {
	isFresh := !p.WrittenAt.IsZero() && b.lake.Now().Sub(p.WrittenAt) < quietBeforePurge
	if !isFresh && !access.IsLocal(b.from.URL()) {
		return nil
	}
	source, err := b.from.Backend().Open(ctx, p.File)
	if errors.Is(err, stage.ErrNotFound) {
		return nil // the deletion may still have to be made durable
	}
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, source.Close()) }()
	switch {
	case localfile.KnownClosed(source):
		return nil
	case localfile.KnownOpen(source):
		return load.ErrBeingWritten
	case isFresh:
		return errMayBeWritten
	default:
		return nil
	}
}

// recallUnpurged settles the uncertain files that are known from their purge to have been loaded.
func (b *bound) recallUnpurged(ctx context.Context, files []stage.File, verdicts []loadmeta.Verdict) error {
	purges, err := b.lake.Catalog.Purges(ctx, b.table.Ledger(), b.from.URL())
	if err != nil {
		return err
	}
	versions := make(map[string]string, len(purges))
	for _, p := range purges {
		versions[p.Path] = p.Version
	}
	for i, file := range files {
		if verdicts[i].Skip == loadmeta.Uncertain && versions[file.Path] == file.Version {
			verdicts[i].Skip = loadmeta.AlreadyLoaded
		}
	}
	return nil
}
