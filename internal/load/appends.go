package load

import (
	"context"
	"sync"

	"github.com/penstock/penstock/internal/budget"
	"github.com/penstock/penstock/internal/parse"
	"github.com/penstock/penstock/internal/rejects"
	"github.com/penstock/penstock/internal/types"
)

// PrepareAppends is Prepare for the appends of a table's channels, which share data files.
// Typed ones must have been bound to the plan's target. Bad rows are always kept, and never stop the
// others. It works in the room that the appends were admitted with, and so waits for no memory.
func (p *Plan) PrepareAppends(ctx context.Context, log *Log, appends []*Append, room *budget.Share) (_ *Prepared, warnings []string, _ error) {
	load, err := p.prepareEvolving(ctx, &appendSource{log: log, appends: appends, room: room})
	if err != nil {
		return nil, nil, err
	}
	return load, load.warnings, nil
}

// appendSource is some appends, whose text is in one log.
type appendSource struct {
	log     *Log
	appends []*Append
	room    *budget.Share
}

func (s *appendSource) reserve(context.Context, *Plan) (*budget.Share, func(), error) {
	return s.room, func() {}, nil
}

func (*appendSource) rejectColumns() []types.Column { return rejects.StreamColumns() }

func (s *appendSource) writeTo(ctx context.Context, load *Prepared) error {
	if load.plan.isEvolved {
		s.bindTo(load.plan)
	}
	for _, a := range s.appends {
		a.reset()
	}
	if s.hasEdits() {
		return s.writeEdits(ctx, load)
	}
	stream, err := load.plan.openLines(ctx, &appendReader{log: s.log, appends: s.appends}, s.appends, s.room)
	if err != nil {
		return err
	}
	defer stream.Close()
	if err := stream.each(newTally(load, s.log, s.appends).take); err != nil {
		return err
	}
	var rows int64
	for _, a := range s.appends {
		a.first, a.written = rows, a.Rows
		rows += a.Rows
	}
	load.warnings = stream.Warnings()
	return nil
}

// bindTo converts the typed rows anew, since the plan may have widened their columns.
func (s *appendSource) bindTo(p *Plan) {
	target := sync.OnceValue(p.NewTarget)
	for _, a := range s.appends {
		if a.Typed != nil {
			a.Bind(target())
		}
	}
}

func (s *appendSource) survey(ctx context.Context, e *evolution) error {
	for i, a := range s.appends {
		if !a.drifted || a.Operation == Delete {
			continue
		}
		e.partial[i] = a.Operation == Update
		lines := parse.Source{Reader: &appendReader{log: s.log, appends: s.appends[i : i+1]}, Appended: true}
		if err := e.survey(ctx, i, lines, s.room); err != nil {
			return err
		}
	}
	return nil
}

func (s *appendSource) cause(_ *Prepared, index int) (_ types.Evolution, isLoaded bool) {
	return types.Evolution{Channel: s.appends[index].Channel}, s.appends[index].Rows > 0
}
