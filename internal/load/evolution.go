package load

import (
	"context"
	"errors"
	"slices"

	"github.com/penstock/penstock/internal/budget"
	"github.com/penstock/penstock/internal/datafile"
	"github.com/penstock/penstock/internal/hive"
	"github.com/penstock/penstock/internal/infer"
	"github.com/penstock/penstock/internal/parse"
	"github.com/penstock/penstock/internal/types"
)

// evolution gathers what the parts of one load need of the table.
type evolution struct {
	plan      *Plan
	known     map[string]bool // the table's names, folded
	added     infer.Survey
	needers   map[string][]int  // the parts that need each change, by the column's folded name
	partial   map[int]bool      // the parts that are updates, and so may lack any column
	widenings map[int]*widening // by the column's position
}

func (p *Plan) newEvolution() *evolution {
	e := &evolution{plan: p, known: map[string]bool{}, needers: map[string][]int{}, partial: map[int]bool{}, widenings: map[int]*widening{}}
	for _, c := range p.columns {
		e.known[types.Fold(c.Name)] = true
	}
	return e
}

func (e *evolution) isEmpty() bool { return len(e.needers)+len(e.widenings) == 0 }

// add takes all that a part needs or, if that would pass the cap, nothing.
func (e *evolution) add(part int, s *infer.Survey, partition hive.Partition) {
	if s.Nameless {
		e.addColumns(part, folderFields(s, partition))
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
	if !e.addColumns(part, s.Fields) {
		return
	}
	for _, field := range e.plan.fields {
		c := e.plan.columns[field.Column]
		f := s.Find(c.Name)
		e.addWidth(part, field.Column, f)
		lacked := !e.partial[part] && s.Rows > 0 && (f == nil || f.Present < s.Rows)
		if lacked && c.NotNull && !c.HasDefault() && !e.plan.state.Definition.Upsert.Needs(c.Name) {
			e.need(part, c.Name)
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
func (e *evolution) addColumns(part int, fields []*infer.Field) bool {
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
		e.need(part, f.Name)
	}
	return true
}

func (e *evolution) need(part int, column string) {
	key := types.Fold(column)
	e.needers[key] = append(e.needers[key], part)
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

// evolvedPlan returns a plan for the changed table, which does not evolve further.
func (e *evolution) evolvedPlan() (*Plan, error) {
	p := *e.plan
	p.evolves = false
	p.isEvolved = true
	if e.isEmpty() {
		return &p, nil
	}
	widened := e.widenedDefinition()
	p.columns = widened.Columns
	for i := range p.columns {
		c := &p.columns[i]
		c.NotNull = c.NotNull && e.needers[types.Fold(c.Name)] == nil
	}
	for i, f := range e.added.Fields {
		p.columns = append(p.columns, types.Column{
			ID: widened.LastColumnID + i + 1, Name: f.Name, Type: f.Type(), Evolution: &types.Evolution{Added: true},
			Exact: true, // nobody chose the type, so it must not change a later value
		})
	}
	return &p, p.compile()
}

// recordChanges gives a load the changes that its loaded rows turned out to need.
func (e *evolution) recordChanges(load *Prepared, from evolvingSource) {
	// Without a row the load needs no change, and its plan may have widenings that were dropped since.
	if e.isEmpty() || len(load.rowFiles.files) == 0 {
		return
	}
	d := e.widenedDefinition()
	// The ids of columns that are left out are used up, since the data files have them.
	d.LastColumnID += len(e.added.Fields)
	for i, c := range load.plan.columns {
		needers := e.needers[types.Fold(c.Name)]
		if len(needers) == 0 {
			continue
		}
		record, isLoaded := firstCause(load, from, needers)
		record.Added = i >= len(e.plan.columns)
		c.Evolution = &record
		nulls := countNulls(load.rowFiles.files, c.ID)
		switch {
		// A part that was over the cap is no needer, but may have filled the column too.
		case record.Added && (isLoaded || nulls < countRows(load.rowFiles.files)):
			d.Columns = append(d.Columns, c)
		case !record.Added && nulls > 0:
			d.Columns[i] = c
		default:
			continue
		}
		load.changes = append(load.changes, &record)
	}
	e.recordWidenings(load, from, d.Columns)
	// A new definition voids every other plan, so it is written only if it differs.
	if len(load.changes) > 0 || len(e.added.Fields) > 0 {
		load.definition = &d
	}
}

// firstCause describes the first of the parts that loaded a row, or else the first.
func firstCause(load *Prepared, from evolvingSource, parts []int) (_ types.Evolution, isLoaded bool) {
	for _, index := range parts {
		if cause, isLoaded := from.cause(load, index); isLoaded {
			return cause, true
		}
	}
	return from.cause(load, parts[0])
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
		if stats := f.Extent().Stats(id); stats != nil {
			n += stats.Nulls
		} else {
			n += f.Rows // the file leaves out a column with no value
		}
	}
	return n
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
		e.add(index, s, e.plan.traits.PartitionOf(source.Name))
	}
	return nil
}
