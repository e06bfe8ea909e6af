package loadmeta

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/penstock/penstock/internal/access"
	"github.com/penstock/penstock/internal/catalog"
	"github.com/penstock/penstock/stage"
)

// findUnchanged reports which of the files a table's Check would skip as AlreadyLoaded by their
// versions alone, and renews their records as Check would. That is most files of a rerun. It may
// miss some, and costs a small part of what Check does if the files are neighbours in a listing.
func (m *LoadMetadata) findUnchanged(ctx context.Context, from *stage.Stage, files []stage.File) ([]bool, error) {
	isNew, err := m.isOfNewTable(ctx)
	if err != nil {
		return nil, err
	}
	if isNew {
		return make([]bool, len(files)), nil
	}
	query, err := m.newVersionQuery(ctx, access.RootOf(from.URL()))
	if err != nil {
		return nil, err
	}
	strong := make([]int, 0, len(files))
	for i := range files {
		if !files[i].Weak {
			strong = append(strong, i)
		}
	}
	slices.SortFunc(strong, func(a, b int) int { return strings.Compare(files[a].Path, files[b].Path) })
	query.Files = make([]catalog.FileVersion, len(strong))
	for n, i := range strong {
		query.Files[n] = catalog.FileVersion{URL: from.URL() + files[i].Path, Version: files[i].Version}
	}
	recognized, err := m.lake.Catalog.RecognizeVersions(ctx, query)
	if err != nil {
		return nil, fmt.Errorf("compare the files with those that were loaded: %w", err)
	}
	unchanged := make([]bool, len(files))
	for n, i := range strong {
		unchanged[i] = recognized[n]
	}
	return unchanged, nil
}

// newVersionQuery returns a query that has no files yet.
func (m *LoadMetadata) newVersionQuery(ctx context.Context, root access.Root) (catalog.VersionQuery, error) {
	rules, err := m.rules(ctx)
	if err != nil {
		return catalog.VersionQuery{}, err
	}
	peers, err := m.findPeers(ctx, root)
	if err != nil {
		return catalog.VersionQuery{}, err
	}
	now := m.lake.Now()
	query := catalog.VersionQuery{Table: m.ledger, Expiry: rules.Expiry, Due: renewalDue(now, rules.Expiry)}
	if m.renews {
		query.RenewAt = now
	}
	for _, peer := range peers {
		query.Pipes = append(query.Pipes, catalog.PipeHistory{Ledger: peer.Ledger, Location: peer.Root.URL, Expiry: peer.Expiry})
	}
	return query, nil
}
