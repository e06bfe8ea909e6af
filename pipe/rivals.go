package pipe

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/penstock/penstock/internal/access"
	"github.com/penstock/penstock/internal/catalog"
	"github.com/penstock/penstock/internal/types"
)

// rival is another source of a table's rows, whose files can have the names of a pipe's:
// another pipe, or bulk COPY from another place.
type rival struct {
	description string
	// latestLoads has, by path, the table's commit in which the rival last loaded rows.
	latestLoads map[string]int64
	// mayHaveForgotten reports whether the rival can have loaded a path and kept no record.
	mayHaveForgotten func(path string) bool
}

// findRivals returns the other sources of the batch's table, with their loads of those paths.
func (b *batch) findRivals(ctx context.Context, paths []string) ([]rival, error) {
	sources, err := b.lake.Catalog.Sources(ctx, b.table)
	if err != nil {
		return nil, err
	}
	pipes, err := b.rivalPipes(ctx, sources, paths)
	if err != nil {
		return nil, err
	}
	copies, err := b.rivalCopies(ctx, sources, paths)
	if err != nil {
		return nil, err
	}
	return append(pipes, copies...), nil
}

func (b *batch) rivalCopies(ctx context.Context, sources []catalog.Source, paths []string) ([]rival, error) {
	own := access.RootOf(b.stage.URL())
	var rivals []rival
	for _, source := range sources {
		if source.LedgerID != b.table.ID || access.RootOf(source.Location).Real == own.Real {
			continue
		}
		r, err := b.newRival(ctx, b.table.Ledger(), source.Location, paths, func(string) bool { return true })
		if err != nil {
			return nil, err
		}
		r.description = fmt.Sprintf("a COPY from %q", source.Location)
		rivals = append(rivals, r)
	}
	return rivals, nil
}

func (b *batch) rivalPipes(ctx context.Context, sources []catalog.Source, paths []string) ([]rival, error) {
	pipes, err := catalog.List[catalog.PipeDefinition](ctx, b.lake.Catalog)
	if err != nil {
		return nil, fmt.Errorf("list the pipes: %w", err)
	}
	var rivals []rival
	for _, p := range pipes {
		if p.ID == b.pipe.state.ID || p.Definition.Location == "" { // a streaming pipe has no files
			continue
		}
		stored, err := decodeSettings(p)
		if err != nil {
			return nil, err
		}
		hasLoaded := slices.ContainsFunc(sources, func(s catalog.Source) bool { return s.LedgerID == p.ID })
		if !hasLoaded && !isNameOf(stored.Copy.Into, b.table) {
			continue
		}
		other, err := b.pipe.engine.newDraft(stored)
		if err != nil {
			return nil, err
		}
		r, err := b.newRival(ctx, p.Ledger(), "", paths, other.matches)
		if errors.Is(err, catalog.ErrNotFound) {
			continue // the pipe has just been dropped
		}
		if err != nil {
			return nil, err
		}
		r.description = fmt.Sprintf("pipe %q", p.Name)
		rivals = append(rivals, r)
	}
	return rivals, nil
}

func isNameOf(text string, table catalog.Table) bool {
	name, err := catalog.ParseName(text)
	return err == nil && types.Fold(name.Full()) == types.Fold(table.Name.Full())
}

// newRival reads a ledger's loads of the paths. location is empty for a pipe's ledger, and
// selects says which paths the rival can load.
func (b *batch) newRival(ctx context.Context, ledger catalog.Ledger, location string, paths []string, selects func(string) bool) (rival, error) {
	names := make([]string, len(paths))
	for i, path := range paths {
		names[i] = ledger.NameOf(location, path)
	}
	position, records, err := b.lake.Catalog.LookUpFiles(ctx, ledger, catalog.FileQuery{Names: names})
	if err != nil {
		return rival{}, err
	}
	latest := map[string]int64{}
	for _, record := range records {
		hasRows := record.RowsLoaded > 0 || record.Origin == catalog.FromKnown
		if !hasRows || record.TableID != b.table.ID {
			continue
		}
		path := record.Path
		if record.Origin == catalog.FromListing { // such a summary has the whole URL
			path = strings.TrimPrefix(path, location)
		}
		latest[path] = max(latest[path], record.TableSeq)
	}
	hasForgotten := !position.Horizon.IsZero() || ledger.IsPipe && position.PrunedSeq > 0
	return rival{latestLoads: latest, mayHaveForgotten: func(path string) bool { return hasForgotten && selects(path) }}, nil
}
