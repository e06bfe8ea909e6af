package load

import (
	"context"
	"errors"
	"io"
	"slices"
	"strings"

	"github.com/penstock/penstock/internal/budget"
	"github.com/penstock/penstock/internal/datafile"
	"github.com/penstock/penstock/internal/hive"
	"github.com/penstock/penstock/internal/infer"
	"github.com/penstock/penstock/internal/parse"
	"github.com/penstock/penstock/internal/types"
	"github.com/penstock/penstock/stage"
)

// A load into a table that evolves is first tried as any other, so that it costs
// nothing more while the schema holds. Once a reject shows that it may not, the
// sources are surveyed, and read again under a plan with the columns they need.

var errDrift = errors.New("the table may need to evolve")

func isDrift(r parse.Reject) bool {
	return r.Code == types.CodeNewColumn || r.Code == types.CodeNull
}

// evolution gathers what the sources of one load need of the table.
type evolution struct {
	plan    *Plan
	known   map[string]bool // the table's names, folded
	added   infer.Survey
	needers map[string][]int // the sources that need each change, by the column's folded name
}

func (p *Plan) newEvolution() *evolution {
	e := &evolution{plan: p, known: map[string]bool{}, needers: map[string][]int{}}
	for _, c := range p.columns {
		e.known[types.Fold(c.Name)] = true
	}
	return e
}

// add takes all that a source needs or, if that would pass the cap, nothing.
func (e *evolution) add(source int, s *infer.Survey, partition hive.Partition) {
	if s.Nameless {
		e.addColumns(source, folderFields(s, partition))
		return
	}
	if e.isForeignFile(s) {
		return
	}
	if partition.Derived {
		// Its folders still fill the columns that the table has.
		partition.Folders = slices.DeleteFunc(partition.Folders, func(f hive.Folder) bool { return !e.known[types.Fold(f.Key)] })
	}
	partition.AddTo(s)
	if !e.addColumns(source, s.Fields) {
		return
	}
	for _, field := range e.plan.fields {
		c := e.plan.columns[field.Column]
		f := s.Find(c.Name)
		lacked := s.Rows > 0 && (f == nil || f.Present < s.Rows)
		if lacked && c.NotNull && !hasDefault(c) {
			e.need(source, c.Name)
		}
	}
}

// folderFields returns those that its folders give to a file whose own fields have no names.
func folderFields(s *infer.Survey, partition hive.Partition) []*infer.Field {
	if partition.Derived {
		return nil
	}
	own := len(s.Fields)
	partition.AddTo(s)
	return s.Fields[own:]
}

// addColumns reports false if the fields would pass the cap.
func (e *evolution) addColumns(source int, fields []*infer.Field) bool {
	var fresh []*infer.Field
	count := len(e.added.Fields)
	for _, f := range fields {
		if e.known[types.Fold(f.Name)] || f.IsOnlyNullKey() {
			continue
		}
		fresh = append(fresh, f)
		if e.added.Find(f.Name) == nil {
			count++
		}
	}
	if count > e.plan.state.Definition.MaxAddedColumns || len(e.plan.columns)+count > types.MaxColumns {
		return false
	}
	for _, f := range fresh {
		e.added.Field(f.Name).Merge(f)
		e.need(source, f.Name)
	}
	return true
}

func (e *evolution) need(source int, column string) {
	key := types.Fold(column)
	e.needers[key] = append(e.needers[key], source)
}

// isForeignFile reports whether a file shares no name with the table. An error
// page that is read as CSV has a header too, which must not become a column.
// A channel's rows may be sparse, so the rule is not for them.
func (e *evolution) isForeignFile(s *infer.Survey) bool {
	if e.plan.streaming {
		return false
	}
	return !slices.ContainsFunc(s.Fields, func(f *infer.Field) bool { return e.known[types.Fold(f.Name)] })
}

// evolved returns a plan for the changed table, which does not evolve further.
func (e *evolution) evolved() (*Plan, error) {
	p := *e.plan
	if p.evolves = false; len(e.needers) == 0 {
		return &p, nil
	}
	p.columns = slices.Clone(p.columns)
	for i := range p.columns {
		c := &p.columns[i]
		c.NotNull = c.NotNull && e.needers[types.Fold(c.Name)] == nil
	}
	for i, f := range e.added.Fields {
		p.columns = append(p.columns, types.Column{
			ID: p.state.Definition.LastColumnID + i + 1, Name: f.Name, Type: f.Type(), Evolution: &types.Evolution{Added: true},
			Exact: true, // nobody chose the type, so it must not change a later value
		})
	}
	return &p, p.compile()
}

// settle gives a load the changes that its loaded rows turned out to need.
// cause describes a source, or is false if none of its rows was loaded.
func (e *evolution) settle(load *Prepared, cause func(source int) (types.Evolution, bool)) {
	if len(e.needers) == 0 {
		return
	}
	d := e.plan.state.Definition
	// The ids of columns that are left out are used up, since the data files have them.
	d.Columns, d.LastColumnID = slices.Clone(d.Columns), d.LastColumnID+len(e.added.Fields)
	for i, c := range load.plan.columns {
		needers, added := e.needers[types.Fold(c.Name)], i >= len(e.plan.columns)
		if len(needers) == 0 {
			continue
		}
		at := slices.IndexFunc(needers, func(source int) bool { _, loaded := cause(source); return loaded })
		record, _ := cause(needers[max(at, 0)])
		record.Added, c.Evolution = added, &record
		nulls := countNulls(load.rowFiles.files, c.ID)
		switch {
		// A source that was over the cap is no needer, but may have filled the column too.
		case added && (at >= 0 || nulls < countRows(load.rowFiles.files)):
			d.Columns = append(d.Columns, c)
		case !added && nulls > 0:
			d.Columns[i] = c
		default:
			continue
		}
		load.changes = append(load.changes, &record)
	}
	// A new definition voids every other plan, so it is written only if it differs.
	if len(load.changes) > 0 || len(load.rowFiles.files) > 0 && len(e.added.Fields) > 0 {
		load.definition = &d
	}
}

// ChangesTable reports whether the load's commit gives the table a new version.
func (l *Prepared) ChangesTable() bool { return l.definition != nil }

func countRows(files []datafile.File) (n int64) {
	for _, f := range files {
		n += f.Rows
	}
	return n
}

func countNulls(files []datafile.File, id int) (n int64) {
	for _, f := range files {
		if i := slices.IndexFunc(f.Columns, func(s datafile.Stats) bool { return s.FieldID == id }); i >= 0 {
			n += f.Columns[i].Nulls
		}
	}
	return n
}

// surveyFiles also returns the files, each with any fault that its storage had.
func (p *Plan) surveyFiles(ctx context.Context, from *stage.Stage, files []File) (*evolution, []File, error) {
	share, err := p.lake.Budget.Reserve(ctx, parseReserve)
	if err != nil {
		return nil, nil, err
	}
	defer share.Close()
	e, files := p.newEvolution(), slices.Clone(files)
	backend, stop := p.readAhead(ctx, from, files...)
	defer stop()
	for i := 0; i < len(files) && ctx.Err() == nil; i++ {
		f := &files[i]
		var source stage.Reader
		if source, f.fault = p.openStaged(ctx, backend, f.File); f.fault == nil {
			f.fault = e.survey(ctx, i, parse.Source{Name: f.Path, ReaderAt: source, Size: f.Size}, share)
			_ = source.Close() // nothing was written, so nothing can be lost
		}
	}
	return e, files, context.Cause(ctx)
}

// survey goes by what it saw of a bad file too, so that the load reports the
// file's own fault and not a missing column.
func (e *evolution) survey(ctx context.Context, index int, source parse.Source, share *budget.Share) error {
	s, err := e.plan.parser.Survey(ctx, source, share)
	if _, isData := errors.AsType[*parse.Reject](err); err != nil && !isData {
		return err
	}
	// A fault before the first row leaves names with no values to take types from.
	if err == nil || s.Rows > 0 {
		e.add(index, s, e.plan.partitionOf(source.Name))
	}
	return nil
}

// Foresee returns the plan that a load of the files would end up with.
func (p *Plan) Foresee(ctx context.Context, from *stage.Stage, files []File) (*Plan, error) {
	if !p.evolves {
		return p, nil
	}
	e, _, err := p.surveyFiles(ctx, from, files)
	if err != nil {
		return nil, err
	}
	return e.evolved()
}

func (p *Plan) prepareEvolved(ctx context.Context, from *stage.Stage, files []File, report func(Progress)) (*Prepared, error) {
	e, files, err := p.surveyFiles(ctx, from, files)
	if err != nil {
		return nil, err
	}
	evolved, err := e.evolved()
	if err != nil {
		return nil, err
	}
	load, err := evolved.Prepare(ctx, from, files, report)
	if err == nil {
		e.settle(load, func(i int) (types.Evolution, bool) {
			return types.Evolution{File: strings.ToValidUTF8(files[i].Path, "\ufffd")}, load.Outcomes[i].RowsLoaded > 0
		})
	}
	return load, err
}

// prepareAppends gives the load that takes the place of first, which the caller discards.
func (e *evolution) prepareAppends(ctx context.Context, first *Prepared, log *Log, appends []*Append) (*Prepared, []string, error) {
	evolved, err := e.evolved()
	if err != nil {
		return nil, nil, err
	}
	load, warnings, err := evolved.prepareAppends(ctx, log, appends, first.reserve)
	if err != nil {
		return nil, nil, err
	}
	e.settle(load, func(i int) (types.Evolution, bool) {
		return types.Evolution{Channel: appends[i].Channel}, appends[i].Rows > 0
	})
	// The first files use up no column ids. With the others, a steady trickle of bad
	// rows would void every longer load's plan, and none of those would ever commit.
	if len(load.changes) == 0 && countRows(load.rowFiles.files) == countRows(first.rowFiles.files) {
		load.rowFiles, first.rowFiles, load.definition = first.rowFiles, load.rowFiles, nil
	}
	return load, warnings, nil
}

// surveyLines adds the text of one append.
func (e *evolution) surveyLines(ctx context.Context, index int, text io.Reader, share *budget.Share) error {
	return e.survey(ctx, index, parse.Source{Reader: text, Appended: true}, share)
}
