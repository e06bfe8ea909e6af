package channel

import (
	"context"
	"sync"

	"github.com/penstock/penstock/internal/catalog"
	"github.com/penstock/penstock/internal/load"
	"github.com/penstock/penstock/internal/rowjson"
	"github.com/penstock/penstock/internal/typed"
	"github.com/penstock/penstock/internal/wiring"
	"github.com/penstock/penstock/pipe"
)

// plan is how lines become rows, as of one version of the table and of the pipe.
type plan struct {
	*load.Plan
	pipe *catalog.Pipe // nil for the default one
	// target returns nil if the plan needs lines. It is made when first wanted, which
	// for thousands of tables with a few rows each is never.
	target        func() *typed.Target
	structColumns *rowjson.Columns // may be nil
}

func (p *plan) isFor(tableVersion int64, through *catalog.Pipe) bool {
	return p.Table().Version == tableVersion && (through == nil || through.Version == p.pipe.Version)
}

// currentPlan keeps the parser, with its buffers, for as long as the table and the pipe stay the same.
func (s *stream) currentPlan(ctx context.Context) (*plan, error) {
	l := s.engine.lake
	kept := s.plan.Load()
	state, err := s.currentState(ctx, kept)
	if err != nil {
		return nil, err
	}
	next := &plan{}
	spec := load.Spec{Match: s.match}
	if s.pipe != nil {
		next.pipe, spec, err = wiring.Of[pipe.Pipe]().NewStreamSpec(ctx, l, *s.pipe, s.table)
		if err != nil {
			return nil, err
		}
	}
	if kept != nil && kept.isFor(state.Version, next.pipe) {
		next.Plan, next.target = kept.At(state), kept.target
		next.structColumns = kept.structColumns
		return next, nil
	}
	next.Plan, err = load.NewStreamPlan(l, state, spec)
	if err != nil {
		return nil, err
	}
	next.target = sync.OnceValue(next.NewTarget)
	next.structColumns = next.StructColumns()
	s.structColumns.Store(next.structColumns)
	s.mu.Lock()
	s.noteLatestColumns(&columnsAt{state.Version, state.Definition.Columns})
	s.mu.Unlock()
	s.plan.Store(next)
	return next, nil
}

// currentState reads the table's definition only if it is not that of the kept plan, which may be nil.
func (s *stream) currentState(ctx context.Context, kept *plan) (catalog.TableState, error) {
	if kept == nil {
		return s.engine.lake.Catalog.State(ctx, s.table)
	}
	return s.engine.lake.Catalog.Refresh(ctx, kept.Table())
}
