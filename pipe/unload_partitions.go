package pipe

import (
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
	program     *expr.Program
	frame       expr.Frame
	columns     []types.Column
	startSeries func(folder string) series

	waiting map[string]*column.Batch // by folder
	held    int                      // the bytes of the waiting rows
	rows    int64                    // in earlier batches

	open       series
	openFolder string
	files      []UnloadedFile
}

// newPartitions returns nil if the unload has none.
func (u *Unload) newPartitions(l *lake.Lake, columns []types.Column) (*partitions, error) {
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
	return &partitions{program: program, frame: expr.Frame{Now: l.Now()}, columns: columns, waiting: map[string]*column.Batch{}}, nil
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
	values := results[0]
	for from := 0; from < b.Rows; {
		to := endOfRun(values, from, b.Rows)
		p.hold(partitionFolder(values, from), b, from, to)
		if p.held > partitionBuffer {
			if err := p.flush(partitionBuffer / 2); err != nil {
				return err
			}
		}
		from = to
	}
	return nil
}

// endOfRun returns the first row after from that has another value, or else rows.
func endOfRun(values *column.Vector, from, rows int) int {
	for row := from + 1; row < rows; row++ {
		if values.IsNull(row) != values.IsNull(from) || !slices.Equal(values.Text(row), values.Text(from)) {
			return row
		}
	}
	return rows
}

// partitionFolder writes a row's value as folders that stay below their parent on
// any storage, and that no load skips. The result is empty, or ends in a slash.
func partitionFolder(values *column.Vector, row int) string {
	if values.IsNull(row) {
		return "__NULL__/"
	}
	var folder []byte
	for name := range strings.SplitSeq(string(values.Text(row)), "/") {
		if name != "" {
			folder = appendEscaped(folder, name)
			folder = append(folder, '/')
		}
	}
	return string(folder)
}

// appendEscaped appends one folder's name, with %XX for each byte that would do harm.
func appendEscaped(dst []byte, name string) []byte {
	mayLeadUp := strings.Trim(name, ". ") == ""
	isSkipped := hidden.Is("", name+"/") || hidden.IsLogFolder(name)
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

// flush writes partitions until no more than keep bytes wait.
func (p *partitions) flush(keep int) error {
	for _, folder := range slices.SortedFunc(maps.Keys(p.waiting), p.compareUrgency) {
		if p.held <= keep {
			break
		}
		if err := p.switchTo(folder); err != nil {
			return err
		}
		rows := p.waiting[folder]
		delete(p.waiting, folder)
		p.held -= len(folder) + rows.Footprint()
		if err := p.open.write(rows); err != nil {
			return fmt.Errorf("in the partition %s: %w", types.Quote(folder), err)
		}
	}
	return nil
}

// compareUrgency puts the open partition first, so that rows which come in order
// fill their files. The partitions with the most rows follow.
func (p *partitions) compareUrgency(a, b string) int {
	urgency := func(folder string) int {
		if folder == p.openFolder {
			return partitionBuffer
		}
		return p.waiting[folder].Rows
	}
	if difference := urgency(b) - urgency(a); difference != 0 {
		return difference
	}
	return strings.Compare(a, b)
}

// switchTo makes a folder's series the open one.
func (p *partitions) switchTo(folder string) error {
	if p.open != nil && folder == p.openFolder {
		return nil
	}
	if err := p.closeOpen(); err != nil {
		return err
	}
	p.open = p.startSeries(folder)
	p.openFolder = folder
	return nil
}

func (p *partitions) closeOpen() error {
	if p.open == nil {
		return nil
	}
	files, err := p.open.finish()
	p.open = nil
	p.files = append(p.files, files...)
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
