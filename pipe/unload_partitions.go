package pipe

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/penstock/penstock/internal/column"
	"github.com/penstock/penstock/internal/convert"
	"github.com/penstock/penstock/internal/hidden"
	"github.com/penstock/penstock/internal/lake"
	"github.com/penstock/penstock/internal/spill"
	"github.com/penstock/penstock/internal/sql/expr"
	"github.com/penstock/penstock/internal/sql/syntax"
	"github.com/penstock/penstock/internal/types"
)

// bundleBytes is the size at which a bundle is cut. A bundle is rows of one batch and one
// folder, which are sorted as one record, since the cost of a sort is in its number of records.
const bundleBytes = 8 << 10

// partitions is a series for each folder that rows go to. It sorts all rows by their
// folder, on disk if need be, and writes no file before finish. One series is then open
// at a time and gets all of its rows, so memory does not depend on the number of partitions.
type partitions struct {
	ctx         context.Context
	program     *expr.Program
	frame       expr.Frame
	startSeries func(folder string) series

	sorter *spill.Sorter // of bundles, whose key is their folder
	rows   int64         // in earlier batches

	batches *column.Pool
	open    *partition // nil before the first and after the last
	files   []UnloadedFile
}

// partition is the folder that is being written.
type partition struct {
	folder  string
	series  series
	pending *column.Batch // rows that the series has not been given yet; nil if there are none
}

// newPartitions returns nil if the unload has none.
func (u *Unload) newPartitions(ctx context.Context, l *lake.Lake, columns []types.Column) (*partitions, error) {
	zone, err := time.LoadLocation(u.TimeZone)
	if err != nil {
		return nil, fmt.Errorf("the option TimeZone: %w", err)
	}
	if u.PartitionBy == "" {
		return nil, nil
	}
	env := expr.Env{Spelling: convert.Options{Location: zone}, Functions: l.Functions}
	program, err := compilePartitionBy(u.PartitionBy, env, columns)
	if err != nil {
		return nil, fmt.Errorf("the option PartitionBy: %w", err)
	}
	return &partitions{
		ctx:     ctx,
		program: program,
		frame:   expr.Frame{Now: l.Now()},
		sorter:  l.Spill.NewSorter(),
		batches: column.NewPool(columns),
	}, nil
}

func compilePartitionBy(text string, env expr.Env, columns []types.Column) (*expr.Program, error) {
	node, err := syntax.Parse(text)
	if err != nil {
		return nil, err
	}
	return expr.Compile(env, expr.Columns(columns), []*syntax.Node{node}, []types.Type{types.Of(types.Varchar)})
}

func (p *partitions) write(b *column.Batch) error {
	defer b.Release()
	inputs := make([]*column.Vector, len(b.Vectors))
	for i := range inputs {
		inputs[i] = &b.Vectors[i]
	}
	results, faults := p.frame.Run(p.program, inputs, b.Rows)
	if len(faults) > 0 {
		return fmt.Errorf("row %d: the option PartitionBy: %w", p.rows+int64(faults[0].Row)+1, faults[0].Err)
	}
	p.rows += int64(b.Rows)
	return p.addBundles(b, results[0])
}

// addBundles gives the sorter the rows of b, each under the folder that its value names.
func (p *partitions) addBundles(b *column.Batch, values *column.Vector) error {
	bundles := map[string]*spill.Record{} // by folder
	var bundle *spill.Record
	var folder []byte
	for row := range b.Rows {
		if !repeatsPreviousRow(values, row) {
			folder = appendFolder(folder[:0], values, row)
			bundle = bundleFor(bundles, folder)
		}
		if len(bundle.Row) >= bundleBytes {
			if err := p.sorter.Add(p.ctx, *bundle); err != nil {
				return err
			}
			bundle.Row = bundle.Row[:0]
		}
		bundle.Row = spill.AppendRow(bundle.Row, b.Vectors, row)
	}
	for _, last := range bundles {
		if err := p.sorter.Add(p.ctx, *last); err != nil {
			return err
		}
	}
	return nil
}

func bundleFor(bundles map[string]*spill.Record, folder []byte) *spill.Record {
	bundle := bundles[string(folder)]
	if bundle == nil {
		bundle = &spill.Record{Key: bytes.Clone(folder)}
		bundles[string(folder)] = bundle
	}
	return bundle
}

func repeatsPreviousRow(values *column.Vector, row int) bool {
	return row > 0 && values.IsNull(row) == values.IsNull(row-1) && bytes.Equal(values.Text(row), values.Text(row-1))
}

// appendFolder appends a row's value as folders that stay below their parent on any
// storage, and that no load skips. What it appends is empty, or ends in a slash.
func appendFolder(dst []byte, values *column.Vector, row int) []byte {
	if values.IsNull(row) {
		return append(dst, "__NULL__/"...)
	}
	for name := range strings.SplitSeq(string(values.Text(row)), "/") {
		if name != "" {
			dst = appendEscaped(dst, name)
			dst = append(dst, '/')
		}
	}
	return dst
}

// appendEscaped appends one folder's name, with %XX for each byte that would do harm.
func appendEscaped(dst []byte, name string) []byte {
	mayLeadUp := strings.Trim(name, ". ") == ""
	// The rules for skipping are slow, and most names can do without them.
	isSkipped := strings.ContainsAny(name, hidden.Punctuation) && (hidden.Is("", name+"/") || hidden.IsLogFolder(name))
	for _, c := range []byte(name) {
		hidesFolder := isSkipped && strings.IndexByte(hidden.Punctuation, c) >= 0
		isInvalid := c < ' ' || c == '\\' || c == 0x7f
		if mayLeadUp || hidesFolder || isInvalid {
			dst = fmt.Appendf(dst, "%%%02X", c)
		} else {
			dst = append(dst, c)
		}
	}
	return dst
}

func (p *partitions) finish() ([]UnloadedFile, error) {
	if err := p.writeSorted(); err != nil {
		return nil, errors.Join(err, p.abort())
	}
	p.sorter.Close()
	slices.SortFunc(p.files, func(a, b UnloadedFile) int { return strings.Compare(a.Path, b.Path) })
	return p.files, nil
}

func (p *partitions) writeSorted() error {
	for r, err := range p.sorter.Sorted(p.ctx) {
		if err != nil {
			return err
		}
		if err := p.switchTo(r.Key); err != nil {
			return err
		}
		if err := p.open.add(r.Row, p.batches); err != nil {
			return err
		}
	}
	return p.closeOpen()
}

// switchTo makes a folder's partition the open one.
func (p *partitions) switchTo(folder []byte) error {
	if p.open != nil && p.open.folder == string(folder) {
		return nil
	}
	if err := p.closeOpen(); err != nil {
		return err
	}
	p.open = &partition{folder: string(folder), series: p.startSeries(string(folder))}
	return nil
}

func (p *partitions) closeOpen() error {
	if p.open == nil {
		return nil
	}
	if err := p.open.flush(); err != nil {
		return err
	}
	files, err := p.open.series.finish()
	p.open = nil
	p.files = append(p.files, files...)
	return err
}

func (p *partitions) abort() error {
	p.sorter.Close()
	if p.open == nil {
		return nil
	}
	return p.open.series.abort()
}

// add takes the rows of a bundle.
func (p *partition) add(rows []byte, batches *column.Pool) error {
	if p.pending == nil {
		p.pending = batches.Get()
	}
	d := spill.Decoder{Rest: rows}
	for len(d.Rest) > 0 {
		d.Row(p.pending)
	}
	if p.pending.Size() < unloadBatchBytes {
		return nil
	}
	return p.flush()
}

func (p *partition) flush() error {
	rows := p.pending
	if rows == nil {
		return nil
	}
	p.pending = nil
	if err := p.series.write(rows); err != nil {
		return fmt.Errorf("in the partition %s: %w", types.Quote(p.folder), err)
	}
	return nil
}
