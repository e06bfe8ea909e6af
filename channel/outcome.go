package channel

import (
	"fmt"
	"slices"

	"github.com/penstock/penstock/internal/load"
	"github.com/penstock/penstock/loadmeta"
)

// Commit is what became of some appends.
type Commit struct {
	OffsetToken  string // of a named channel, afterwards
	RowsLoaded   int64  // with those that delete, update or are late
	RowsRejected int64
	// Upserts says what the loaded rows did, if the table is keyed.
	Upserts loadmeta.Upserts
	// Rejects has the first of the rejected rows, up to 100. The table's load
	// metadata has them all.
	Rejects []loadmeta.StreamReject
	// Replayed counts the appends that were dropped, by their token or request id.
	Replayed int64
	// Warnings describe what was read but not kept, in any of the channels that
	// shared the commit.
	Warnings []string
}

// Err returns an error if a row was rejected. It wraps the first *format.RowError.
func (c Commit) Err() error {
	if len(c.Rejects) == 0 {
		return nil
	}
	first := c.Rejects[0]
	return fmt.Errorf("%d of %d rows were rejected; the first, in the append %q: %w",
		c.RowsRejected, c.RowsRejected+c.RowsLoaded, first.Through, &first.RowError)
}

func (c *Commit) add(later Commit) {
	const mostRejects, mostWarnings = 100, 10
	c.OffsetToken = later.OffsetToken
	c.RowsLoaded += later.RowsLoaded
	c.RowsRejected += later.RowsRejected
	load.AddUpserts(&c.Upserts, later.Upserts)
	c.Replayed += later.Replayed
	kept := min(len(later.Rejects), mostRejects-len(c.Rejects))
	c.Rejects = append(c.Rejects, later.Rejects[:kept]...)
	for _, warning := range later.Warnings {
		if len(c.Warnings) < mostWarnings && !slices.Contains(c.Warnings, warning) {
			c.Warnings = append(c.Warnings, warning)
		}
	}
}

// outcome returns what became of an append that has been parsed.
func (e *entry) outcome() Commit {
	if e.isRepeat {
		return Commit{Replayed: 1}
	}
	commit := Commit{RowsLoaded: e.Rows, RowsRejected: e.Rejected, Rejects: e.Rejects, Upserts: e.upserts}
	if e.handle.isNamed() {
		commit.OffsetToken = e.token
	}
	return commit
}
