package load

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/penstock/penstock/internal/column"
	"github.com/penstock/penstock/internal/parse"
	"github.com/penstock/penstock/internal/sql/expr"
	"github.com/penstock/penstock/internal/types"
)

// What a load knows about each row.
const (
	FileName      = "METADATA$FILENAME"
	RowNumber     = "METADATA$FILE_ROW_NUMBER"
	ContentKey    = "METADATA$FILE_CONTENT_KEY"
	LastModified  = "METADATA$FILE_LAST_MODIFIED"
	StartScanTime = "METADATA$START_SCAN_TIME"
)

// fill gives a column the values that do not come from the file's fields.
type fill struct {
	column   int            // of the parser's batch
	metadata string         // empty for a default
	value    *column.Vector // one row, if all have the same; nil for metadata until it has a file
	program  *expr.Program  // of a default that varies
	counter  *counter
	trial    bool // the rows are not to be loaded
	scope    scope
	// rowNumbers has the numbers that replayed records had in their file.
	rowNumbers []int64
	fault      *parse.Reject // of a folder whose value the column cannot hold; it counts once a row needs the value
}

func (p *Plan) planMetadata(assigned []bool) error {
	names := slices.Sorted(maps.Keys(p.spec.Metadata))
	picked, err := types.Pick(p.columns, names)
	if err != nil {
		return err
	}
	for n, i := range picked {
		metadata, kind := strings.ToUpper(p.spec.Metadata[names[n]]), p.columns[i].Type.Kind
		fits := kind == types.Varchar
		switch metadata {
		case FileName, ContentKey:
		case RowNumber:
			fits = fits || kind == types.Int || kind == types.Number || kind == types.Float
		case LastModified, StartScanTime:
			fits = fits || kind.IsTimestamp() || kind == types.Date
		default:
			return fmt.Errorf("%q is not a metadata column", metadata)
		}
		if !fits {
			return fmt.Errorf("column %q is %s, which cannot hold %s", names[n], kind, metadata)
		}
		if metadata == FileName {
			p.fileNameColumns = append(p.fileNameColumns, i)
		}
		p.fills = append(p.fills, fill{column: i, metadata: metadata})
		assigned[i] = true
	}
	return nil
}

// planDefaults fills the columns that have no other source.
func (p *Plan) planDefaults(assigned []bool) error {
	for i, c := range p.columns {
		if assigned[i] {
			continue
		}
		if c.NotNull && !c.HasDefault() {
			return fmt.Errorf("column %q is NOT NULL and has no default, so the column list must have it", c.Name)
		}
		f, err := p.defaultFill(i)
		if err != nil {
			return err
		}
		p.fills = append(p.fills, f)
	}
	return nil
}

func (p *Plan) defaultFill(i int) (f fill, err error) {
	c := p.columns[i]
	f.column = i
	if c.Identity.Step != 0 {
		f.counter = &counter{plan: p, column: c}
		return f, nil
	}
	f.program, err = expr.Default(cmp.Or(c.Default, "NULL"), c.Type, p.spec.Location)
	if err != nil {
		return f, fmt.Errorf("the default of column %q: %w", c.Name, err)
	}
	if !f.program.Volatile && !f.program.Timed {
		f.value, err = p.evaluate(f, 1)
	}
	return f, err
}

func (p *Plan) evaluate(f fill, rows int) (*column.Vector, error) {
	c := p.columns[f.column]
	results, faults := (&expr.Frame{Now: p.at}).Run(f.program, nil, rows)
	if len(faults) > 0 {
		return nil, fmt.Errorf("the default of column %q: %w", c.Name, faults[0].Err)
	}
	if c.NotNull && slices.Contains(results[0].Null, true) {
		return nil, fmt.Errorf("the default of column %q: %w", c.Name, types.NullError())
	}
	return results[0], nil
}

func (p *Plan) inZone(t time.Time) time.Time { return t.In(cmp.Or(p.spec.Location, time.UTC)) }

func (p *Plan) needsContentKey() bool {
	return slices.ContainsFunc(p.fills, func(f fill) bool { return f.metadata == ContentKey })
}

// fillsFor gives the fills the values of one file.
func (p *Plan) fillsFor(file File) (*fileFills, error) {
	fills := slices.Clone(p.fills)
	for i, f := range fills {
		var text string
		switch f.metadata {
		case FileName:
			text = NameOf(file.Path)
		case ContentKey:
			text = file.Digest
		case LastModified:
			text = file.Modified.UTC().Format(expr.TimestampLayout)
		case StartScanTime:
			text = p.inZone(p.lake.Now()).Format(expr.TimestampLayout)
		default:
			continue
		}
		value, err := p.cast(f, [][]byte{[]byte(text)})
		if err != nil {
			return nil, err
		}
		fills[i].value = value
	}
	own := &fileFills{fills: fills, fallbacks: p.fallbacks}
	p.addFolders(own, file.Path)
	return own, nil
}

func (p *Plan) cast(f fill, texts [][]byte) (*column.Vector, error) {
	c := p.parsed[f.column]
	values, err := expr.Cast(texts, c.Type, p.spec.Location)
	if err != nil {
		return nil, fmt.Errorf("column %q cannot hold %s: %w", c.Name, f.metadata, err)
	}
	return values, nil
}

// complete fills what the parser left empty.
func (p *Plan) complete(ctx context.Context, block *parse.Block, fills []fill) error {
	for _, f := range fills {
		vector := &block.Batch.Vectors[f.column]
		var err error
		if vector.Len() == 0 {
			err = p.appendValues(ctx, vector, f, block, block.Batch.Rows)
		} else {
			err = p.patch(ctx, vector, f, block)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// appendValues adds a fill's values for that many rows of a block.
func (p *Plan) appendValues(ctx context.Context, to *column.Vector, f fill, block *parse.Block, rows int) error {
	switch {
	case rows == 0:
		return nil
	case f.fault != nil:
		return f.fault
	case f.value != nil:
		to.AppendRepeated(f.value, rows)
		return nil
	}
	values, err := p.valuesOf(ctx, f, block, rows)
	if err != nil {
		return err
	}
	to.Append(values, 0, rows)
	return nil
}

func (p *Plan) valuesOf(ctx context.Context, f fill, block *parse.Block, rows int) (*column.Vector, error) {
	switch {
	case f.counter != nil:
		return f.counter.take(ctx, rows, f.trial)
	case f.program != nil:
		return p.evaluate(f, rows)
	default:
		return p.cast(f, spellNumbers(rows, func(i int) int64 { return f.numberInFile(rowNumber(block, i)) }))
	}
}

func (f fill) numberInFile(row int64) int64 {
	if f.rowNumbers == nil {
		return row
	}
	return f.rowNumbers[min(int(row), len(f.rowNumbers))-1]
}

// rowNumber returns the number in its source of row i of a block's batch.
func rowNumber(block *parse.Block, i int) int64 {
	return block.FirstRow + int64(block.Records[i].Index)
}
