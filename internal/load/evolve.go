package load

import (
	"context"
	"errors"
	"slices"

	"github.com/penstock/penstock/internal/parse"
	"github.com/penstock/penstock/internal/types"
)

// A load into a table that evolves is first tried as any other, so that it costs
// nothing more while the schema holds. Once a reject shows that it may not, the
// sources are surveyed, and read again under a plan with the columns they need.

var errDrift = errors.New("the table may need to evolve")

func (p *Plan) isDrift(r parse.Reject) bool {
	return r.Code == types.CodeNewColumn || r.Code == types.CodeNull || slices.Contains(p.widenable[r.Column], r.Code)
}

// evolvingSource is a source whose rows can change the table's columns. Its parts,
// which are files or appends, are known by their indexes.
type evolvingSource interface {
	source
	// survey shows the evolution the parts that may need a change.
	survey(ctx context.Context, e *evolution) error
	// cause describes a part for the record of a change, and says whether any of its rows was loaded.
	cause(load *Prepared, index int) (_ types.Evolution, isLoaded bool)
}

// prepareEvolving is prepare, and again under an evolved plan if the source needs that. Files
// end their first try at errDrift. Appends finish theirs, which stands if no change can help.
func (p *Plan) prepareEvolving(ctx context.Context, from evolvingSource) (*Prepared, error) {
	first, err := p.prepare(ctx, from)
	if err == errDrift { //nolint:errorlint // joined with a failed clean-up, it ends the load
		e := p.newEvolution()
		if err := from.survey(ctx, e); err != nil {
			return nil, err
		}
		return e.prepare(ctx, from)
	}
	if err != nil || !p.evolves || !first.drifted {
		return first, err
	}
	return p.improveOn(ctx, first, from)
}

// improveOn returns a finished load, or an evolved one in its place.
func (p *Plan) improveOn(ctx context.Context, first *Prepared, from evolvingSource) (*Prepared, error) {
	e := p.newEvolution()
	if err := from.survey(ctx, e); err != nil {
		return nil, withCleanUp(err, first.Discard())
	}
	if e.isEmpty() {
		return first, nil
	}
	load, err := e.prepare(ctx, from)
	if err != nil {
		return nil, withCleanUp(err, first.Discard())
	}
	// The first files use up no column ids. With the others, a steady trickle of bad
	// rows would void every longer load's plan, and none of those would ever commit.
	// Nor do they need a wider column, where the rows that asked for it were bad anyway.
	onlyWidens := len(load.changes) == len(e.widenings)
	// The rows tell nothing where there are updates, several of which make one row.
	if onlyWidens && load.lookup == nil && countRows(load.rowFiles.files) == countRows(first.rowFiles.files) {
		load.rowFiles, first.rowFiles = first.rowFiles, load.rowFiles
		load.plan = first.plan // a keyed table indexes the files by the columns that they have
		load.definition, load.changes = nil, nil
	}
	if err := first.Discard(); err != nil {
		return nil, withCleanUp(err, load.Discard())
	}
	return load, nil
}

// prepare loads a source that has been surveyed.
func (e *evolution) prepare(ctx context.Context, from evolvingSource) (*Prepared, error) {
	plan, err := e.evolvedPlan()
	if err != nil {
		return nil, err
	}
	load, err := plan.prepare(ctx, from)
	if err != nil {
		return nil, err
	}
	if e.dropUnusedWidenings(load, from) {
		if err := load.Discard(); err != nil {
			return nil, err
		}
		return e.prepare(ctx, from)
	}
	e.recordChanges(load, from)
	return load, nil
}
