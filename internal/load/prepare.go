package load

import (
	"context"
	"errors"

	"github.com/RoaringBitmap/roaring/v2"

	"github.com/penstock/penstock/internal/budget"
	"github.com/penstock/penstock/internal/catalog"
	"github.com/penstock/penstock/internal/column"
	"github.com/penstock/penstock/internal/datafile"
	"github.com/penstock/penstock/internal/keyed"
	"github.com/penstock/penstock/internal/lake"
	"github.com/penstock/penstock/internal/types"
	"github.com/penstock/penstock/loadmeta"
)

// What a source needs to go on a step at a time: a chunk with its rows; and a row
// group that fills while another is encoded.
const (
	parseReserve = 6 << 20
	writeReserve = 2 * datafile.RowGroupBytes
	fullReserve  = parseReserve + writeReserve
)

// source is where the rows of a load come from: staged files, the appends of
// channels, or an INSERT. Each yields blocks that a completion has made whole.
type source interface {
	// reserve waits for the memory that the load works in, and returns how to give it back.
	reserve(ctx context.Context, p *Plan) (share *budget.Share, release func(), err error)
	// rejectColumns are those of the files that keep its bad rows.
	rejectColumns() []types.Column
	// writeTo hands every row to the load's outputs.
	writeTo(ctx context.Context, load *Prepared) error
}

// Prepared is a load whose data files are durable. Commit or Discard ends it.
type Prepared struct {
	// Files are those that were given. A file that was not skipped has its Digest.
	Files      []File
	outcomes   []shortOutcome     // of the Files
	fileCounts []loadmeta.Upserts // of the Files, once OnFileCounts has counted them

	plan          *Plan
	location      string // the URL of the files' stage
	writer        *lake.Writer
	reserve       *budget.Share      // covers the shared writers, and one file
	cancel        context.CancelFunc // stops the load's reads and writes
	rowFiles      output
	rejectFiles   output
	rejectBatches *column.Pool
	warnings      []string // about appends

	// These are for a keyed table.
	deletes  *roaring.Bitmap // the numbers of the rows that ask for a deletion whatever their values; may be nil
	upsert   *keyed.Upsert   // nil until the first try at the commit
	lookup   *keyed.Lookup   // of the rows that updates were made from; may be nil
	onCounts func(keyed.Counter)

	drifted    bool                     // a reject shows that the table may need to evolve
	definition *catalog.TableDefinition // of the table, if the load changes it
	changes    []*types.Evolution       // the records in that which Commit completes
}

// prepare is the one way from rows to data files. If it fails, it leaves nothing behind.
func (p *Plan) prepare(ctx context.Context, from source) (*Prepared, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	reserve, release, err := from.reserve(ctx, p)
	if err != nil {
		return nil, err
	}
	defer release()
	table := p.state.Table
	writer, err := p.lake.Writer(ctx, table)
	if err != nil {
		return nil, err
	}
	rejectColumns := from.rejectColumns()
	load := &Prepared{
		plan: p, writer: writer, reserve: reserve, cancel: cancel,
		rowFiles:      output{ctx: ctx, lake: p.lake, columns: p.columns, options: writer.Rows(ctx, table, reserve)},
		rejectFiles:   output{ctx: ctx, lake: p.lake, columns: rejectColumns, options: writer.Rejects(ctx, table, reserve)},
		rejectBatches: column.NewPool(rejectColumns),
	}
	if err := load.fillFrom(ctx, from); err != nil {
		return nil, withCleanUp(err, load.Discard())
	}
	return load, nil
}

func (l *Prepared) fillFrom(ctx context.Context, from source) error {
	if err := from.writeTo(ctx, l); err != nil {
		return err
	}
	if err := l.rowFiles.finish(); err != nil {
		return err
	}
	return l.rejectFiles.finish()
}

// Discard deletes the load's data files.
func (l *Prepared) Discard() error {
	return errors.Join(l.discardUpsert(), l.rowFiles.discard(), l.rejectFiles.discard())
}

// withCleanUp keeps err itself where it can, so that callers may compare it.
func withCleanUp(err, cleanUp error) error {
	if cleanUp == nil {
		return err
	}
	return errors.Join(err, cleanUp)
}
