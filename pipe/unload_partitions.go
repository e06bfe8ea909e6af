package pipe

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/penstock/penstock/internal/column"
	"github.com/penstock/penstock/internal/convert"
	"github.com/penstock/penstock/internal/hidden"
	"github.com/penstock/penstock/internal/lake"
	"github.com/penstock/penstock/internal/sql/expr"
	"github.com/penstock/penstock/internal/sql/syntax"
	"github.com/penstock/penstock/internal/types"
)

// partitionBuffer bounds the rows that wait for their partition's turn.
const partitionBuffer = 16 << 20

// partitions is a series for each folder that rows go to. Only one is open at a
// time. The others' rows wait in memory, and when that is full the partitions
// that have the most are written.
type partitions struct {
	program *expr.Program
	frame   expr.Frame
	columns []types.Column
	start   func(folder string) series

	waiting map[string]*column.Batch // by folder
	held    int                      // bytes, of those
	rows    int64                    // in earlier batches

	open       series
	openFolder string
	files      []UnloadedFile
}

// partitions returns nil if the unload has none.
func (u *Unload) partitions(l *lake.Lake, columns []types.Column) (*partitions, error) {
	zone, err := time.LoadLocation(u.TimeZone)
	if err != nil {
		return nil, fmt.Errorf("the option TimeZone: %w", err)
	}
	if u.PartitionBy == "" {
		return nil, nil
	}
	p := &partitions{frame: expr.Frame{Now: l.Now()}, columns: columns, waiting: map[string]*column.Batch{}}
	n, err := syntax.Parse(u.PartitionBy)
	if err == nil {
		env := expr.Env{Spelling: convert.Options{Location: zone}, Functions: l.Functions}
		p.program, err = expr.Compile(env, expr.Columns(columns), []*syntax.Node{n}, []types.Type{types.Of(types.Varchar)})
	}
	if err != nil {
		return nil, fmt.Errorf("the option PartitionBy: %w", err)
	}
	return p, nil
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
	for values, from, to := results[0], 0, 0; from < b.Rows; from = to {
		for to++; to < b.Rows && values.IsNull(to) == values.IsNull(from) && slices.Equal(values.Text(to), values.Text(from)); {
			to++
		}
		folder := "__NULL__/"
		if !values.IsNull(from) {
			folder = partitionFolder(values.Text(from))
		}
		if p.hold(folder, b, from, to); p.held > partitionBuffer {
			if err := p.flush(partitionBuffer / 2); err != nil {
				return err
			}
		}
	}
	return nil
}

// partitionFolder spells a value as folders that stay below the one they are
// in, on any storage, and that no load skips. The result is empty, or ends in a slash.
func partitionFolder(value []byte) string {
	var folder []byte
	for part := range strings.SplitSeq(string(value), "/") {
		onlyDots := strings.Trim(part, ". ") == ""
		isSkipped := hidden.Is("", part+"/") || hidden.IsLogFolder(part)
		for _, c := range []byte(part) {
			hides := isSkipped && strings.IndexByte(hidden.Punctuation, c) >= 0
			if onlyDots || hides || c < ' ' || c == '\\' || c == 0x7f {
				folder = fmt.Appendf(folder, "%%%02X", c)
			} else {
				folder = append(folder, c)
			}
		}
		if part != "" {
			folder = append(folder, '/')
		}
	}
	return string(folder)
}

func (p *partitions) hold(folder string, b *column.Batch, from, to int) {
	rows := p.waiting[folder]
	if rows == nil {
		rows = column.NewBatch(p.columns)
		p.waiting[folder] = rows
		p.held += len(folder) + rows.Footprint()
	}
	p.held -= rows.Footprint()
	rows.Append(b, from, to)
	p.held += rows.Footprint()
}

// flush writes partitions until no more than that many bytes wait. The open one
// goes first, so that rows which come in order fill their files.
func (p *partitions) flush(keep int) error {
	rank := func(folder string) int {
		if folder == p.openFolder {
			return partitionBuffer
		}
		return p.waiting[folder].Rows
	}
	folders := slices.SortedFunc(maps.Keys(p.waiting), func(a, b string) int { return cmp.Or(rank(b)-rank(a), strings.Compare(a, b)) })
	for i := 0; i < len(folders) && p.held > keep; i++ {
		folder, rows := folders[i], p.waiting[folders[i]]
		if p.open == nil || folder != p.openFolder {
			if err := p.closeOpen(); err != nil {
				return err
			}
			p.open, p.openFolder = p.start(folder), folder
		}
		delete(p.waiting, folder)
		p.held -= len(folder) + rows.Footprint()
		if err := p.open.write(rows); err != nil {
			return fmt.Errorf("in the partition %s: %w", types.Quote(folder), err)
		}
	}
	return nil
}

func (p *partitions) closeOpen() error {
	if p.open == nil {
		return nil
	}
	files, err := p.open.finish()
	p.open, p.files = nil, append(p.files, files...)
	return err
}

func (p *partitions) finish() ([]UnloadedFile, error) {
	if err := p.flush(-1); err != nil {
		return nil, errors.Join(err, p.abort())
	}
	err := p.closeOpen()
	slices.SortStableFunc(p.files, func(a, b UnloadedFile) int { return strings.Compare(a.Path, b.Path) })
	return p.files, err
}

func (p *partitions) abort() error {
	if p.open == nil {
		return nil
	}
	return p.open.abort()
}
