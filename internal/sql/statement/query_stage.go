package statement

import (
	"context"
	"slices"
	"strconv"

	"github.com/penstock/penstock/format"
	"github.com/penstock/penstock/internal/column"
	"github.com/penstock/penstock/internal/load"
	"github.com/penstock/penstock/internal/sql/query"
	"github.com/penstock/penstock/internal/sql/syntax"
	"github.com/penstock/penstock/internal/types"
	"github.com/penstock/penstock/pipe"
)

// stageSource returns the records of staged files. allFields says that the query has a *.
func (s *Session) stageSource(ctx context.Context, written *syntax.StagedFiles, allFields bool) (query.Source, error) {
	at, err := s.resolveLocation(written.Path)
	if err != nil {
		return query.Source{}, err
	}
	o, err := stageArguments(written.Arguments)
	if err != nil {
		return query.Source{}, err
	}
	formatName := o.objectName("FILE_FORMAT")
	files, err := s.selectFiles(ctx, at, o)
	if err != nil {
		return query.Source{}, err
	}
	fileFormat, err := s.formatAt(ctx, files.at, formatName)
	if err != nil {
		return query.Source{}, err
	}
	source, err := s.recordsOf(ctx, files, fileFormat, allFields)
	if written.Alias != "" {
		source.Name = []string{written.Alias}
	}
	return source, err
}

func stageArguments(arguments []syntax.StageArgument) (*options, error) {
	o := &options{}
	for _, a := range arguments {
		if err := o.add(option{Place: a.Place, name: a.Name, value: storedValue(a.Value), source: a.Value}); err != nil {
			return nil, err
		}
	}
	return o, nil
}

func (s *Session) recordsOf(ctx context.Context, files stagedFiles, f format.Format, allFields bool) (query.Source, error) {
	in := load.Inspection{Lake: s.lake, From: files.Stage, Files: files.data(ctx), Format: f, Location: s.zone}
	if csv, isCSV := f.(format.CSV); isCSV && allFields {
		width, err := s.countFields(ctx, files, csv)
		return wholeRecords(ctx, in, width), err
	}
	columns, err := in.Columns()
	return query.Source{
		Columns: columns,
		Hidden:  func(n *syntax.Node) (*types.Column, error) { return in.Column(asField(n)) },
		Read:    func(used []types.Column) (query.Batches, error) { return in.Read(ctx, used) },
	}, err
}

// asField reads the column "$1" as the field $1, and returns any other node as it is.
func asField(n *syntax.Node) *syntax.Node {
	position := fieldPosition(n.Name)
	if n.Op != syntax.Column || position == 0 {
		return n
	}
	return &syntax.Node{Op: syntax.Field, Place: n.Place, Position: position}
}

// countFields returns how many fields * stands for: those of the first record or,
// if the format lets records differ, the most that the start of any file has.
func (s *Session) countFields(ctx context.Context, files stagedFiles, csv format.CSV) (width int, err error) {
	csv.UniqueNames = csv.Header // the names are not used, so none is wrong
	for file, err := range files.data(ctx) {
		if err != nil {
			return 0, err
		}
		c := pipe.Copy{From: files.at.stage, Files: []string{file.Path}, Format: csv}
		err = s.pipes.InferEach(ctx, c, 1, 1, func(_ string, schema *format.Schema) { width = max(width, len(schema.Columns())) })
		if err != nil {
			return 0, inSQL(err)
		}
		if width > 0 && !csv.Ragged {
			break
		}
	}
	return width, nil
}

// wholeRecords is the source of a SELECT * from CSV. It reads the records as a plain
// COPY does, so that a record with more fields is an error and is not cut short.
func wholeRecords(ctx context.Context, in load.Inspection, width int) (source query.Source) {
	in.WholeRecords = true
	var fields []types.Column
	for i := range width {
		fields = append(fields, types.Column{ID: i + 1, Name: "$" + strconv.Itoa(i+1), Type: types.Of(types.Varchar)})
	}
	source.Columns = fields
	source.Hidden = func(n *syntax.Node) (*types.Column, error) {
		if n.Op == syntax.Field {
			return nil, nil
		}
		return in.Column(n)
	}
	source.Read = func(used []types.Column) (query.Batches, error) {
		all, picked := slices.Clone(fields), slices.Clone(used)
		for i, c := range used {
			if isMetadata := c.ID == 0; isMetadata {
				c.ID = len(all) + 1
				all, picked[i] = append(all, c), c
			}
		}
		batches, err := in.Read(ctx, all)
		if err != nil {
			return nil, err
		}
		return query.Relation{Columns: all, Batches: batchesInSQL(batches)}.Source().Read(picked)
	}
	return source
}

// batchesInSQL makes the error of a bad record name options as statements do.
func batchesInSQL(batches query.Batches) query.Batches {
	return func(yield func(*column.Batch, error) bool) {
		for batch, err := range batches {
			if !yield(batch, inSQL(err)) {
				return
			}
		}
	}
}
