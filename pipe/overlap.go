package pipe

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/penstock/penstock/internal/access"
	"github.com/penstock/penstock/internal/catalog"
	"github.com/penstock/penstock/internal/lake"
	"github.com/penstock/penstock/loadmeta"
)

// Bulk COPY and each pipe keep their own metadata, as in Snowflake. So that a
// file loads into a table only once, each also asks the other, as its peer. The
// commit checks the same, for a COPY and a pipe that race.

// peerFinder returns the other ledgers that may have loaded files from under a root.
type peerFinder = func(context.Context, access.Root) ([]lake.Peer, error)

// LoadMetadata is penstock.DB.LoadMetadata.
func (e *engine) LoadMetadata(table catalog.Table) *loadmeta.LoadMetadata {
	return ledgers.NewForTable(e.lake, table, pipePeers(e.lake, table))
}

// pipePeers finds the peers of bulk COPY into a table: the pipes whose stages overlap the COPY's.
func pipePeers(l *lake.Lake, table catalog.Table) peerFinder {
	return func(ctx context.Context, root access.Root) ([]lake.Peer, error) {
		pipes, err := catalog.List[catalog.PipeDefinition](ctx, l.Catalog)
		if err != nil {
			return nil, fmt.Errorf("list the pipes: %w", err)
		}
		var peers []lake.Peer
		for _, p := range pipes {
			pipeRoot, overlaps := overlappingRoot(p.Definition.Location, root)
			if !overlaps {
				continue
			}
			stored, err := decodeSettings(p)
			if err != nil {
				return nil, err
			}
			expiry := lake.Expiry(l.Now(), stored.Options.LoadRetention)
			peers = append(peers, lake.Peer{Ledger: p.Ledger(), Root: pipeRoot, TableID: table.ID, Expiry: expiry})
		}
		return peers, nil
	}
}

// overlappingRoot returns the root of a pipe's location, and whether a file can be under both roots.
func overlappingRoot(location string, other access.Root) (root access.Root, overlaps bool) {
	if location == "" {
		return access.Root{}, false // a streaming pipe has no files
	}
	if sameLocation(location, other.URL) {
		location = other.URL
	}
	root = access.RootOf(location)
	return root, areNested(root.URL, other.URL) || areNested(root.Real, other.Real)
}

// areNested reports whether one of two folders holds the other.
func areNested(a, b string) bool { return strings.HasPrefix(a, b) || strings.HasPrefix(b, a) }

// bulkPeer finds the peer of a pipe into a table: the table's own ledger.
func bulkPeer(l *lake.Lake, table catalog.Table) peerFinder {
	return func(ctx context.Context, _ access.Root) ([]lake.Peer, error) {
		rules, err := l.BulkRules(ctx)
		if err != nil {
			return nil, err
		}
		return []lake.Peer{{Ledger: table.Ledger(), TableID: table.ID, Expiry: rules.Expiry}}, nil
	}
}

// currentPeers is bulkPeer for the table that the pipe names now. A missing table is no peer.
func (p *Pipe) currentPeers(ctx context.Context, root access.Root) ([]lake.Peer, error) {
	s, err := p.snapshot(ctx)
	if err != nil {
		return nil, err
	}
	table, err := findTable(outsideSessions(ctx), s.lake, s.copy)
	if errors.Is(err, catalog.ErrNotFound) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	findPeers := bulkPeer(s.lake, table)
	return findPeers(ctx, root)
}
