package change

import (
	"context"
	"errors"
	"fmt"
	"math"

	"github.com/penstock/penstock/internal/budget"
	"github.com/penstock/penstock/internal/catalog"
	"github.com/penstock/penstock/internal/datafile"
	"github.com/penstock/penstock/internal/lake"
	"github.com/penstock/penstock/internal/scan"
)

// usualExpansion is how much larger rows are in memory than in a data file.
const usualExpansion = 8

// rewrite puts rows from the old data files into one, or none if there is no row. The
// rows of several files of a wide table may need several again, to bound each footer.
func rewrite(ctx context.Context, l *lake.Lake, writer *lake.Writer, table catalog.Table, old []datafile.File, rows *scan.Reader) ([]datafile.File, error) {
	share, err := reserveToRewrite(ctx, l, totalSize(old))
	if err != nil {
		return nil, err
	}
	defer share.Close()
	options := writer.Rows(ctx, table, share)
	options.TargetSize = math.MaxInt64 // the files that are read were cut to size
	options.Single = len(old) == 1     // only one can take its place in the order of the rows
	rows.KeepSparse()
	out := datafile.NewWriter(ctx, table.Definition.Columns, options)
	for batch, err := range rows.Batches(ctx) {
		if err != nil {
			return nil, errors.Join(err, out.Abort())
		}
		if err := out.Write(batch); err != nil {
			return nil, errors.Join(err, out.Abort())
		}
	}
	return out.Finish()
}

// reserveToRewrite waits for room to read one row group, while one fills and one is encoded.
func reserveToRewrite(ctx context.Context, l *lake.Lake, fileBytes int64) (*budget.Share, error) {
	return l.Budget.Reserve(ctx, int(min(fileBytes*usualExpansion, 3*datafile.RowGroupBytes)))
}

// rewriteAll is rewrite for every row, with the table's columns as they are given.
func rewriteAll(ctx context.Context, l *lake.Lake, writer *lake.Writer, table catalog.Table, old []datafile.File) ([]datafile.File, error) {
	files, err := rewrite(ctx, l, writer, table, old, scan.Files(l, old, table.Definition.Columns))
	if err != nil {
		return nil, err
	}
	if missing := countRows(old) - countRows(files); missing != 0 {
		return nil, errors.Join(fmt.Errorf("the rewritten files are %d rows short", missing), deleteFiles(ctx, l, files))
	}
	return files, nil
}

// deleteFiles is for those that no commit has.
func deleteFiles(ctx context.Context, l *lake.Lake, files []datafile.File) (err error) {
	for _, f := range files {
		err = errors.Join(err, l.Data.Delete(context.WithoutCancel(ctx), f.Path, ""))
	}
	return err
}

func countRows(files []datafile.File) (rows int64) {
	for _, f := range files {
		rows += f.Rows
	}
	return rows
}

func totalSize(files []datafile.File) (size int64) {
	for _, f := range files {
		size += f.Size
	}
	return size
}
