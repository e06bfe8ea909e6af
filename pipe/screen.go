package pipe

import (
	"context"

	"github.com/penstock/penstock/format"
	"github.com/penstock/penstock/internal/hidden"
	"github.com/penstock/penstock/internal/types"
	"github.com/penstock/penstock/loadmeta"
)

// What other tools leave in a stage, and a file's own name does not show: their
// manifests, and the files of their tables. A file that is named outright is exempt.

// screen skips the manifests among a COPY's listed files, and returns an error if
// a file belongs to a table. The tables have noted the whole listing.
func (b *bound) screen(ctx context.Context, listed []candidate, tables *hidden.Tables) error {
	names := hidden.Rules{Prefix: b.Prefix, Pattern: b.pattern}
	isScreened := func(c *candidate) bool { return c.skip == "" && c.Path != b.Prefix }
	for i := range listed {
		c := &listed[i]
		if !isScreened(c) {
			continue
		}
		isManifest, err := names.IsManifest(ctx, b.from.Backend(), c.File.File)
		if err != nil {
			return err
		}
		if isManifest {
			c.skip = loadmeta.JobFile
		}
		tables.Add(c.Path)
	}
	if err := tables.Search(ctx); err != nil {
		return err
	}
	for i := range listed {
		if !isScreened(&listed[i]) {
			continue
		}
		if err := tables.Check(listed[i].Path); err != nil {
			return err
		}
	}
	return nil
}

// unnamed returns the undecided items that an event or a listing brought.
func (b *batch) unnamed() (items []*item) {
	for _, it := range b.items {
		if it.fate == undecided && !it.Requested && it.Path != b.Prefix {
			items = append(items, it)
		}
	}
	return items
}

func (b *batch) skipManifests(ctx context.Context) error {
	if b.options.IncludeHidden {
		return nil
	}
	for _, it := range b.unnamed() {
		isManifest, err := hidden.Rules{}.IsManifest(ctx, b.from.Backend(), it.file.File)
		if err != nil {
			b.setAside(it, loadmeta.Unreadable, err)
		} else if isManifest {
			b.conclude(it, &loadmeta.Outcome{Path: it.Path, Size: it.file.Size, Status: loadmeta.Skipped, Reason: loadmeta.JobFile})
		}
	}
	return context.Cause(ctx)
}

// failTableFiles looks afresh in each batch, since a folder can become a table at any time.
func (b *batch) failTableFiles(ctx context.Context) error {
	items := b.unnamed()
	tables := hidden.NewTables(b.from)
	for _, it := range items {
		tables.Note(it.Path)
		tables.Add(it.Path)
	}
	if err := tables.Search(ctx); err != nil {
		for _, it := range items {
			b.setAside(it, loadmeta.Unreadable, err)
		}
		return context.Cause(ctx)
	}
	for _, it := range items {
		if refusal := tables.Check(it.Path); refusal != nil {
			b.conclude(it, &loadmeta.Outcome{
				Path: it.Path, Size: it.file.Size, Status: loadmeta.Failed, ErrorsSeen: 1, ErrorLimit: b.spec.OnError.Limit(0),
				FirstError: &format.RowError{Code: types.CodeUnreadable, File: it.Path, Message: refusal.Error()},
			})
		}
	}
	return nil
}
