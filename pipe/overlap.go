package pipe

import (
	"context"
	"errors"
	"strings"

	"github.com/penstock/penstock/internal/access"
	"github.com/penstock/penstock/internal/catalog"
	"github.com/penstock/penstock/internal/lake"
	"github.com/penstock/penstock/loadmeta"
)

// Bulk COPY and each pipe keep their own metadata, as in Snowflake. So that a
// file loads into a table only once, each also asks the other, as its peer. The
// commit checks the same, for a COPY and a pipe that race.

// TableMetadata is penstock.DB.LoadMetadata.
func (inside) TableMetadata(l *lake.Lake, table catalog.Table) *loadmeta.LoadMetadata {
	return ledgers.WithPeers(ledgers.New(l, table.Ledger(), l.BulkRules), func(ctx context.Context, root access.Root) ([]lake.Peer, error) {
		return pipesOver(ctx, l, table, root)
	})
}

// pipesOver returns the pipes that may have loaded files from under a root.
func pipesOver(ctx context.Context, l *lake.Lake, table catalog.Table, root access.Root) ([]lake.Peer, error) {
	pipes, err := catalog.List[catalog.PipeDefinition](ctx, l.Catalog)
	if err != nil {
		return nil, err
	}
	var peers []lake.Peer
	for _, p := range pipes {
		location := p.Definition.Location
		if sameLocation(location, root.URL) {
			location = root.URL
		}
		its := access.RootOf(location)
		if location == "" || !nest(its.URL, root.URL) && !nest(its.Real, root.Real) {
			continue
		}
		s, err := decodeSettings(p)
		if err != nil {
			return nil, err
		}
		expiry := lake.Expiry(l.Now(), s.Options.LoadRetention)
		peers = append(peers, lake.Peer{Ledger: p.Ledger(), Root: its, TableID: table.ID, Expiry: expiry})
	}
	return peers, nil
}

// nest reports whether one of two folders holds the other.
func nest(a, b string) bool { return strings.HasPrefix(a, b) || strings.HasPrefix(b, a) }

// bulkPeer returns the ledger of the pipe's table, which must have been found.
func (v *view) bulkPeer(ctx context.Context, _ access.Root) ([]lake.Peer, error) {
	rules, err := v.lake.BulkRules(ctx)
	if err != nil {
		return nil, err
	}
	return []lake.Peer{{Ledger: v.table.Ledger(), TableID: v.table.ID, Expiry: rules.Expiry}}, nil
}

// bulkPeer returns the ledger of the pipe's table, if that exists.
func (p *Pipe) bulkPeer(ctx context.Context, root access.Root) ([]lake.Peer, error) {
	v, err := p.view(ctx)
	if err != nil {
		return nil, err
	}
	err = v.findTable(outsideSessions(ctx))
	if errors.Is(err, catalog.ErrNotFound) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	return v.bulkPeer(ctx, root)
}
