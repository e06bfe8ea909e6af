package load

import (
	"context"
	"math"

	"github.com/penstock/penstock/internal/budget"
	"github.com/penstock/penstock/internal/catalog"
	"github.com/penstock/penstock/internal/column"
	"github.com/penstock/penstock/internal/parse"
	"github.com/penstock/penstock/internal/rejects"
	"github.com/penstock/penstock/internal/scan"
	"github.com/penstock/penstock/internal/types"
	"github.com/penstock/penstock/stage"
)

// A replay is a load whose source is a reject file. It reads the rejects again, writes the rows
// that now fit, and then writes the reject file anew without those. One commit adds the rows
// and replaces the reject file, which must still be live, so a reject loads at most once.
// A reject that still does not fit stays exactly as it was.

// Replay is those rejects of one reject file that one plan can read.
type Replay struct {
	From catalog.RejectFile
	// Pick returns where a reject came from, or nil if the reject is not for this plan.
	Pick func(*parse.Reject) *Origin

	// PrepareReplay sets the rest.
	Rows     int64
	Failures []parse.Reject // the first few that were rejected again, with their present causes
	Warnings []string
}

// Origin is the file that some rejects came from. It is zero for those of channels.
type Origin struct {
	File   File
	Header string
	Stage  *stage.Stage // set if the rejects are to be read from the file
}

// PrepareReplay is Prepare for rejects. The commit needs a catalog.Replay.
func (p *Plan) PrepareReplay(ctx context.Context, r *Replay) (*Prepared, error) {
	source := &replaySource{Replay: r}
	if err := source.checkFormerNames(ctx, p); err != nil {
		return nil, err
	}
	return p.prepareEvolving(ctx, source)
}

type replaySource struct {
	*Replay
	loaded    []bool // by a reject's place in the reject file
	partFiles []string
	partRows  []int64 // that each part loaded
}

func (s *replaySource) reserve(ctx context.Context, p *Plan) (*budget.Share, func(), error) {
	share, err := p.lake.Budget.Reserve(ctx, p.reserveFor(s.From.Size))
	if err != nil {
		return nil, nil, err
	}
	return share, share.Close, nil
}

func (s *replaySource) rejectColumns() []types.Column {
	return rejects.ColumnsOf(s.From.IsOfChannels())
}

func (s *replaySource) writeTo(ctx context.Context, load *Prepared) error {
	*s.Replay = Replay{From: s.From, Pick: s.Pick} // an evolution has the rejects read again
	*s = replaySource{Replay: s.Replay, loaded: make([]bool, s.From.Rows)}
	err := s.eachPart(ctx, load.plan, func(part *replayPart) error {
		before := s.Rows
		err := s.loadPart(ctx, load, part)
		s.partFiles = append(s.partFiles, part.origin.File.Path)
		s.partRows = append(s.partRows, s.Rows-before)
		return err
	})
	if err != nil || s.Rows == 0 {
		return err
	}
	return s.writeRest(ctx, load)
}

// writeRest writes the rejects that did not load, as one file.
func (s *replaySource) writeRest(ctx context.Context, load *Prepared) error {
	load.rejectFiles.options.TargetSize = math.MaxInt64
	load.rejectFiles.options.Single = true
	loaded := s.loaded
	for batch, err := range scan.Rejects(load.plan.lake, s.From).Batches(ctx) {
		if err != nil {
			return err
		}
		rows := batch.Rows
		batch.DeleteFunc(func(row int) bool { return loaded[row] })
		loaded = loaded[rows:]
		if err := load.rejectFiles.write(batch); err != nil {
			return err
		}
	}
	return nil
}

// eachPart gathers the rejects that are picked into parts, in order.
func (s *replaySource) eachPart(ctx context.Context, p *Plan, visit func(*replayPart) error) error {
	var part *replayPart
	var failure error
	place := -1
	err := scan.Rejects(p.lake, s.From).EachRow(ctx, func(b *column.Batch, row int) bool {
		place++
		if s.From.IsOfChannels() && rejects.OriginAt(b, row).Operation != WholeRows.String() {
			s.warn("rejected deletes and updates were not tried, since their keys may have changed since; append them again")
			return true
		}
		reject := rejects.At(b, row)
		origin := s.Pick(&reject)
		if origin == nil {
			return true
		}
		if part != nil && (part.origin != origin || part.isFull()) {
			failure = visit(part)
			part = nil
		}
		if part == nil {
			part = &replayPart{origin: origin}
		}
		part.add(reject, place)
		return failure == nil
	})
	switch {
	case err != nil:
		return err
	case failure != nil || part == nil:
		return failure
	default:
		return visit(part)
	}
}

func (s *replaySource) survey(ctx context.Context, e *evolution) error {
	share, err := e.plan.lake.Budget.Reserve(ctx, parseReserve)
	if err != nil {
		return err
	}
	defer share.Close()
	index := -1
	return s.eachPart(ctx, e.plan, func(part *replayPart) error {
		index++
		return part.withSource(ctx, e.plan, func(source parse.Source) error { return e.survey(ctx, index, source, share) })
	})
}

func (s *replaySource) cause(_ *Prepared, index int) (_ types.Evolution, isLoaded bool) {
	return types.Evolution{File: NameOf(s.partFiles[index])}, s.partRows[index] > 0
}
