package pipe

import (
	"context"
	"errors"
	"fmt"

	"github.com/penstock/penstock/internal/ahead"
	"github.com/penstock/penstock/internal/catalog"
	"github.com/penstock/penstock/internal/digest"
	"github.com/penstock/penstock/loadmeta"
	"github.com/penstock/penstock/stage"
)

// purge deletes what this COPY and earlier ones have left to delete. The rows
// are committed, so a failure is only a warning.
func (b *bound) purge(ctx context.Context, result *Result) {
	purges, err := b.lake.Catalog.Purges(ctx, b.table.Ledger(), b.from.URL())
	faults := make([]error, len(purges))
	ahead.Each(b.from.Backend(), ahead.Deleters, len(purges), func(i int) { faults[i] = b.deleteLoaded(ctx, purges[i]) })

	warnings := map[string]*[]string{}
	for i := range result.Files {
		warnings[result.Files[i].Path] = &result.Files[i].Warnings
	}
	var gone []catalog.Purge
	for i, p := range purges {
		fault := faults[i]
		if errors.Is(fault, stage.ErrNotFound) {
			fault = nil
		}
		if fault == nil || errors.Is(fault, stage.ErrChanged) {
			gone = append(gone, p)
		}
		if fault == nil {
			continue
		}
		b.lake.Logger.WarnContext(ctx, "a loaded file was not purged", "stage", b.from.Name(), "path", p.Path, "error", fault)
		if own := warnings[p.Path]; own != nil {
			*own = append(*own, fmt.Sprintf("not purged: %v", fault))
		} else {
			result.Warnings = append(result.Warnings, fmt.Sprintf("%q is still not purged: %v", p.Path, fault))
		}
	}
	if err = errors.Join(err, b.lake.Catalog.Purged(ctx, b.table.Ledger(), b.from.URL(), gone)); err != nil {
		result.Warnings = append(result.Warnings, fmt.Sprintf("the purge is left to the next COPY: %v", err))
	}
}

// deleteLoaded deletes only the version that was loaded, which for a weak one
// only its content can show.
func (b *bound) deleteLoaded(ctx context.Context, p catalog.Purge) error {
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

// recallUnpurged settles the uncertain files that are known from their purge to have been loaded.
func (b *bound) recallUnpurged(ctx context.Context, files []stage.File, verdicts []loadmeta.Verdict) error {
	purges, err := b.lake.Catalog.Purges(ctx, b.table.Ledger(), b.from.URL())
	versions := make(map[string]string, len(purges))
	for _, p := range purges {
		versions[p.Path] = p.Version
	}
	for i, file := range files {
		if verdicts[i].Skip == loadmeta.Uncertain && versions[file.Path] == file.Version {
			verdicts[i].Skip = loadmeta.AlreadyLoaded
		}
	}
	return err
}
