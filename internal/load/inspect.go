package load

import (
	"context"
	"iter"
	"slices"
	"time"

	"github.com/penstock/penstock/format"
	"github.com/penstock/penstock/internal/catalog"
	"github.com/penstock/penstock/internal/column"
	"github.com/penstock/penstock/internal/lake"
	"github.com/penstock/penstock/internal/parse"
	"github.com/penstock/penstock/internal/sql/syntax"
	"github.com/penstock/penstock/internal/types"
	"github.com/penstock/penstock/stage"
)

// Inspection reads staged files for a query, and loads nothing.
type Inspection struct {
	Lake     *lake.Lake
	From     *stage.Stage
	Files    iter.Seq2[stage.File, error]
	Format   format.Format
	Location *time.Location
	// WholeRecords says that Read is given every field of CSV in order, besides any
	// metadata. A record with another number of fields is then bad, as in a plain COPY.
	WholeRecords bool
}

// Columns returns what * stands for: $1 if that is the whole of a record.
func (in Inspection) Columns() ([]types.Column, error) {
	traits, err := traitsForExpressions(in.Format)
	if err != nil || traits.Shape == parse.TextFields {
		return nil, err
	}
	return []types.Column{{Name: "$1", Type: types.Of(types.Variant)}}, nil
}

// Column returns the one for a field or for metadata, or nil for any other name.
func (in Inspection) Column(n *syntax.Node) (*types.Column, error) {
	if name := types.Fold(n.Name); metadataTypes[name] != 0 {
		return &types.Column{Name: name, Type: types.Of(metadataTypes[name])}, nil
	}
	if n.Op != syntax.Field {
		return nil, nil
	}
	traits, err := traitsForExpressions(in.Format)
	if err == nil && traits.Shape != parse.TextFields {
		err = oneValueError(n)
	}
	return &types.Column{Name: n.String(), Type: types.Of(types.Varchar)}, err
}

// Read returns those columns of every record. A bad one is an error. Its memory is
// charged to the context's job of the budget, which whatever takes the rows must join or pause.
func (in Inspection) Read(ctx context.Context, columns []types.Column) (iter.Seq2[*column.Batch, error], error) {
	var state catalog.TableState
	state.Definition.Columns = slices.Clone(columns)
	if len(columns) == 0 {
		state.Definition.Columns = []types.Column{{Name: RowNumber, Type: types.Of(types.Int)}}
	}
	spec := Spec{Format: in.Format, Location: in.Location, ReadsOpenFiles: true}
	if in.WholeRecords {
		spec.Match, spec.Metadata = format.ByPosition, map[string]string{}
	}
	for _, c := range state.Definition.Columns {
		if !in.WholeRecords {
			spec.Select = append(spec.Select, c.Name)
		} else if metadataTypes[c.Name] != 0 {
			spec.Metadata[c.Name] = c.Name
		}
	}
	plan, err := NewPlan(in.Lake, state, spec)
	if err != nil {
		return nil, err
	}
	return func(yield func(*column.Batch, error) bool) {
		err := in.visitAll(ctx, plan, func(block *parse.Block) bool { return yieldBlock(block, len(columns), yield) })
		if err != nil {
			yield(nil, err)
		}
	}, nil
}

// visitAll ends with no error once visit returns false.
func (in Inspection) visitAll(ctx context.Context, plan *Plan, visit func(*parse.Block) bool) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	share, err := in.Lake.Budget.Join(ctx, 0)
	if err != nil {
		return err
	}
	defer share.Close()
	for file, err := range in.Files {
		if err != nil {
			return err
		}
		more := true
		err = plan.visit(ctx, in.From, File{File: file}, share, func(block *parse.Block) bool {
			more = visit(block)
			if !more {
				cancel() // or closing the file would wait for a worker that waits for memory
			}
			return more && in.Lake.Err() == nil
		})
		if !more {
			return nil
		}
		if err != nil {
			return err
		}
		if err := in.Lake.Err(); err != nil {
			return err
		}
	}
	return nil
}

// yieldBlock yields the rows before the first bad one, and then that as an error.
func yieldBlock(block *parse.Block, width int, yield func(*column.Batch, error) bool) (more bool) {
	if batch := block.Batch; batch != nil {
		good := batch.Rows
		if len(block.Rejects) > 0 {
			good = min(good, max(int(block.Rejects[0].Row-block.FirstRow-firstIndex(block)), 0))
		}
		batch.Truncate(good)
		if !yield(&column.Batch{Rows: good, Vectors: batch.Vectors[:width]}, nil) {
			return false
		}
	}
	if len(block.Rejects) > 0 {
		yield(nil, (*format.RowError)(&block.Rejects[0]))
	}
	return len(block.Rejects) == 0
}

// firstIndex is above zero for a piece of a block, and if its first records are bad.
func firstIndex(block *parse.Block) int64 {
	if len(block.Records) == 0 {
		return 0
	}
	return int64(block.Records[0].Index)
}
