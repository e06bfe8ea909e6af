package load

import (
	"context"
	"slices"

	"github.com/penstock/penstock/internal/budget"
	"github.com/penstock/penstock/internal/column"
	"github.com/penstock/penstock/internal/datafile"
	"github.com/penstock/penstock/internal/parse"
	"github.com/penstock/penstock/internal/rejects"
	"github.com/penstock/penstock/internal/types"
	"github.com/penstock/penstock/stage"
)

// Prepare reads the files, several at once, and writes their rows in order. If
// it fails, it leaves nothing behind. It notes in each file its Digest. report may be nil.
func (p *Plan) Prepare(ctx context.Context, from *stage.Stage, files []File, report func(Progress)) (*Prepared, error) {
	return p.prepareEvolving(ctx, &fileSource{stage: from, files: files, report: report})
}

// EvolvedPlan returns the plan that a load of the files would end up with.
func (p *Plan) EvolvedPlan(ctx context.Context, from *stage.Stage, files []File) (*Plan, error) {
	if !p.evolves {
		return p, nil
	}
	e := p.newEvolution()
	if err := (&fileSource{stage: from, files: files}).survey(ctx, e); err != nil {
		return nil, err
	}
	return e.evolvedPlan()
}

// manyFiles is the number past which the files that share data files get smaller row groups.
// That makes up for the memory of the list of files, and the groups' memory is reused sooner.
const manyFiles = 5000

// fileSource is some files of a stage.
type fileSource struct {
	stage  *stage.Stage
	files  []File
	report func(Progress)
}

func (s *fileSource) size() (total int64) {
	for _, f := range s.files {
		total += f.Size
	}
	return total
}

// reserve gives several files all that they could need if that is free, since those
// read ahead will use up the rest.
func (s *fileSource) reserve(ctx context.Context, p *Plan) (*budget.Share, func(), error) {
	need, memory := p.reserveFor(s.size()), p.lake.Budget
	if len(s.files) > 1 {
		if share := memory.TryReserve(ctx, fullReserve+writeReserve); share != nil {
			return share, share.Close, nil
		}
		// Open results can keep their share of the budget for ever, so ask for no more than they leave.
		need = min(2*need-parseReserve, memory.Limit()/8*5)
	}
	share, err := memory.Reserve(ctx, need)
	return share, share.Close, err
}

// reserveFor allows for compression, and for rows that are wider than their text.
func (p *Plan) reserveFor(size int64) int {
	const usualExpansion = 16
	expansion := int64(max(usualExpansion, len(p.columns)/2))
	return parseReserve + int(min(min(size, writeReserve)*expansion, writeReserve))
}

func (*fileSource) rejectColumns() []types.Column { return rejects.Columns() }

func (s *fileSource) writeTo(ctx context.Context, load *Prepared) error {
	backend, stop := load.plan.readAhead(ctx, s.stage, s.files...)
	defer stop()
	load.location = s.stage.URL()
	load.outcomes = make([]shortOutcome, len(s.files))
	load.Files = s.files
	if len(s.files) > manyFiles {
		load.rowFiles.sharedGroupBytes = datafile.RowGroupBytes / 3
	}

	_, isRemote := s.stage.Backend().(stage.Remote)
	q := &jobQueue{
		load: load, backend: backend, isRemote: isRemote, habits: load.plan.habitsOf(ctx, s.stage.Backend(), s.files),
		joinedBatches: column.NewPool(load.plan.columns),
		progress:      progress{report: s.report, now: Progress{Files: len(s.files), Bytes: s.size()}},
	}
	if err := q.run(ctx); err != nil {
		load.cancel()
		return withCleanUp(err, q.discardRunning())
	}
	return nil
}

// survey also notes in each file any fault that its storage had, for the load to report.
func (s *fileSource) survey(ctx context.Context, e *evolution) error {
	share, err := e.plan.lake.Budget.Reserve(ctx, parseReserve)
	if err != nil {
		return err
	}
	defer share.Close()
	s.files = slices.Clone(s.files)
	backend, stop := e.plan.readAhead(ctx, s.stage, s.files...)
	defer stop()
	for i := 0; i < len(s.files) && ctx.Err() == nil; i++ {
		s.files[i].fault = e.surveyFile(ctx, i, backend, s.files[i].File, share)
	}
	return context.Cause(ctx)
}

func (e *evolution) surveyFile(ctx context.Context, index int, from stage.Backend, file stage.File, share *budget.Share) error {
	reader, err := e.plan.openStaged(ctx, from, file)
	if err != nil {
		return err
	}
	defer func() { _ = reader.Close() }() // nothing was written, so nothing can be lost
	return e.survey(ctx, index, parse.Source{Name: file.Path, ReaderAt: reader, Size: file.Size}, share)
}

func (s *fileSource) cause(load *Prepared, index int) (_ types.Evolution, isLoaded bool) {
	return types.Evolution{File: NameOf(s.files[index].Path)}, load.Outcome(index).RowsLoaded > 0
}
