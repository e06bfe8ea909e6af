package penstock

import (
	"context"

	"github.com/penstock/penstock/pipe"
	"github.com/penstock/penstock/table"
)

// Replay loads the rejected rows of a table's files and channels, once the table has
// been fixed. Each row loads once, in the commit that removes it from the rejects, and is
// read with the options of its own load. A row that still does not fit stays a reject.
//
// Rejects of CSV and JSON need no staged file. Those of other formats, and those that
// were redacted, are read from the staged file if it is unchanged. The rejects of a file that
// failed as a whole, or that was loaded again later, are not tried, and the result says so.
//
// A replay may take several commits. The result counts them even beside an error.
func (db *DB) Replay(ctx context.Context, t *table.Table) (*pipe.ReplayResult, error) {
	return db.pipes.Replay(ctx, tables.Stored(t))
}
