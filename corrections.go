package penstock

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/penstock/penstock/internal/erase"
	"github.com/penstock/penstock/internal/lake"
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
// A keyed table judges each reject by its sequence, and refuses a replay if it has no sequence.
//
// A replay may take several commits. The result counts them even beside an error.
func (db *DB) Replay(ctx context.Context, t *table.Table) (*pipe.ReplayResult, error) {
	return db.pipes.Replay(ctx, tables.Stored(t))
}

// Erasure says what [DB.Erase] is to remove. It needs a Where, a Text, or both.
type Erasure struct {
	// Table names the table whose rows are deleted, and whose remaining rows are searched for the Text.
	Table string
	// Where and Args select the rows, as in [table.Table.Delete].
	Where string
	Args  []any
	// Text, such as an email address, is looked for in the rejects and messages of the whole
	// lake. It matches any part of a value, with regard to case, and also under the escapes of CSV,
	// JSON and XML. A reject that holds the text is deleted, so choose a text that is one person's.
	Text string
}

// ErasureReport is what an erasure removed, and what it could not.
type ErasureReport struct {
	Rows, Rejects, Messages int64
	// Files counts the replaced and uncommitted data files that were deleted.
	Files int64
	// Unreached describes each place that may still hold the data, such as staged files and backups.
	Unreached []string
}

// Erase deletes the matching rows from the disk, and not only from their table. It also removes
// the text from rejects, stored messages, replaced files, Iceberg's snapshots and the catalog's
// free pages and log. An Iceberg table needs [Options.Iceberg].
//
// After an error or a crash, the same call does what is left. The text is never stored.
//
// The table's replaced files go at once, so a scan that began before the erasure may fail, and
// Iceberg's earlier snapshots expire. A [table.Consumer] that needs such a file goes stale.
// Commits wait while the catalog is rewritten.
func (db *DB) Erase(ctx context.Context, e Erasure) (*ErasureReport, error) {
	request, err := e.request(ctx, db.lake)
	if err != nil {
		return nil, fmt.Errorf("erase: %w", err)
	}
	report, err := erase.Run(ctx, db.lake, request)
	if err != nil {
		return (*ErasureReport)(&report), fmt.Errorf("the erasure is not complete: %w", err)
	}
	return (*ErasureReport)(&report), nil
}

func (e Erasure) request(ctx context.Context, l *lake.Lake) (erase.Request, error) {
	r := erase.Request{Text: e.Text}
	switch {
	case e.Text != "" && strings.TrimSpace(e.Text) == "":
		return r, errors.New("the Text is only white space")
	case e.Where == "" && (e.Text == "" || len(e.Args) > 0):
		return r, errors.New("it needs a Where, with any Args, or a Text")
	case e.Table == "" && e.Where != "":
		return r, errors.New("a Where needs a Table")
	case e.Table == "":
		return r, nil
	}
	t, err := tables.Open(ctx, l, e.Table)
	if err != nil {
		return r, err
	}
	r.Table = new(tables.Stored(t))
	if e.Where == "" {
		return r, nil
	}
	r.Where, err = tables.NewCondition(t, e.Where, e.Args)
	if err != nil {
		return r, err
	}
	_, err = r.Where(*r.Table) // so that a mistake in it erases nothing
	return r, err
}
