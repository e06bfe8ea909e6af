package load

import (
	"cmp"
	"context"
	"errors"
	"sync"

	"github.com/penstock/penstock/internal/budget"
	"github.com/penstock/penstock/internal/catalog"
	"github.com/penstock/penstock/internal/column"
	"github.com/penstock/penstock/internal/datafile"
	"github.com/penstock/penstock/internal/lake"
	"github.com/penstock/penstock/internal/parse"
	"github.com/penstock/penstock/internal/rejects"
	"github.com/penstock/penstock/internal/types"
	"github.com/penstock/penstock/loadmeta"
	"github.com/penstock/penstock/stage"
)

// What a file needs to go on a step at a time: a chunk with its rows; and a row
// group that fills while another is encoded.
const (
	parseReserve = 6 << 20
	writeReserve = 2 * datafile.RowGroupBytes
	fullReserve  = parseReserve + writeReserve
)

// Prepared is a load whose data files are durable. Commit or Discard ends it.
type Prepared struct {
	// Outcomes and Files are in the order of the files given. A file that was
	// not skipped has its Digest.
	Outcomes []loadmeta.Outcome
	Files    []File
	Faults   []error // of the skipped ones

	plan             *Plan
	from             *stage.Stage  // nil for appends
	source           stage.Backend // from's, while the files are read
	habits           func() (parse.Habits, error)
	writer           *lake.Writer
	progress         progress
	rowFiles         output
	rejectFiles      output
	rejectBatches    *column.Pool
	reserve          *budget.Share // covers the shared writers, and one file
	reserveHasTenant bool

	definition *catalog.TableDefinition // of the table, if the load changes it
	changes    []*types.Evolution       // the records in that which Commit completes
}

// Prepare reads the files, several at once, and writes their rows in order. If
// it fails, it leaves nothing behind. report may be nil.
func (p *Plan) Prepare(ctx context.Context, from *stage.Stage, files []File, report func(Progress)) (*Prepared, error) {
	load, err := p.prepare(ctx, from, files, report)
	if err == errDrift { //nolint:errorlint // joined with a failed clean-up, it ends the load
		return p.prepareEvolved(ctx, from, files, report)
	}
	return load, err
}

func (p *Plan) prepare(ctx context.Context, from *stage.Stage, files []File, report func(Progress)) (*Prepared, error) {
	var total int64
	for _, f := range files {
		total += f.Size
	}
	reserve, err := p.reserve(ctx, len(files), total)
	if err != nil {
		return nil, err
	}
	defer reserve.Close()

	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	source, stop := p.readAhead(ctx, from, files...)
	defer stop()
	load := &Prepared{plan: p, from: from, source: source, habits: p.habitsOf(ctx, from.Backend(), files), reserve: reserve}
	load.progress.report, load.progress.now = report, Progress{Files: len(files), Bytes: total}
	if err := load.openOutputs(ctx, rejects.Columns()); err != nil {
		return nil, err
	}
	load.Outcomes, load.Files, load.Faults = make([]loadmeta.Outcome, 0, len(files)), make([]File, 0, len(files)), make([]error, 0, len(files))
	unfinished, err := load.runJobs(ctx, files)
	if err == nil {
		err = cmp.Or(load.rowFiles.finish(), load.rejectFiles.finish())
	}
	if err == nil {
		return load, nil
	}
	cancel()
	for _, j := range unfinished {
		<-j.done
		err = withCleanUp(err, j.discard())
		load.dismiss(j)
	}
	return nil, withCleanUp(err, load.Discard())
}

// withCleanUp keeps err itself where it can, so that callers may compare it.
func withCleanUp(err, cleanUp error) error {
	if cleanUp == nil {
		return err
	}
	return errors.Join(err, cleanUp)
}

// reserve waits for what a load is expected to need. Several files get all that
// they could need if that is free, since those read ahead will use up the rest.
func (p *Plan) reserve(ctx context.Context, files int, size int64) (*budget.Share, error) {
	need, memory := p.reserveFor(size), p.lake.Budget
	if files > 1 {
		if share := memory.TryReserve(min(fullReserve+writeReserve, memory.Limit())); share != nil {
			return share, nil
		}
		need += need - parseReserve
	}
	return memory.Reserve(ctx, need)
}

// reserveFor allows for compression, and for rows that are wider than their text.
func (p *Plan) reserveFor(size int64) int {
	const usualExpansion = 16
	expansion := int64(max(usualExpansion, len(p.columns)/2))
	return parseReserve + int(min(min(size, writeReserve)*expansion, writeReserve))
}

func (l *Prepared) openOutputs(ctx context.Context, rejectColumns []types.Column) (err error) {
	lake, table := l.plan.lake, l.plan.state.Table
	if l.writer, err = lake.Writer(ctx, table); err != nil {
		return err
	}
	l.rowFiles = output{ctx: ctx, columns: l.plan.columns, options: l.writer.Rows(ctx, table, l.reserve)}
	l.rejectFiles = output{ctx: ctx, columns: rejectColumns, options: l.writer.Rejects(ctx, table, l.reserve)}
	l.rejectBatches = column.NewPool(rejectColumns)
	return nil
}

// runJobs collects the files in order, so that neither the rows nor the error
// of an aborted load depend on which file was quicker.
func (l *Prepared) runJobs(ctx context.Context, files []File) (running []*job, err error) {
	// A goroutine takes one job after another: to grow a new stack costs as much as a small file.
	waiting := make(chan *job)
	defer close(waiting)
	work := func(j *job) {
		for ; j != nil; j = <-waiting {
			j.run(ctx)
		}
	}
	for len(files) > 0 || len(running) > 0 {
		for len(files) > 0 && len(running) < 4*l.plan.lake.Workers {
			j := l.admit(files[0], len(running) == 0)
			if j == nil {
				break
			}
			files, running = files[1:], append(running, j)
			select {
			case waiting <- j:
			default:
				go work(j)
			}
		}
		j := running[0]
		close(j.oldest)
		if <-j.done; j.err != nil {
			return running, j.err
		}
		if err := cmp.Or(l.rowFiles.add(&j.rows), l.rejectFiles.add(&j.firstRejects), l.rejectFiles.add(&j.laterRejects)); err != nil {
			return running, err
		}
		l.Outcomes, l.Files, l.Faults = append(l.Outcomes, j.outcome), append(l.Files, j.file), append(l.Faults, j.fault)
		l.dismiss(j)
		running = running[1:]
	}
	return nil, nil
}

// admit returns nil if the budget has no room for one more file at once.
func (l *Prepared) admit(file File, alone bool) *job {
	share, reserved := l.reserve, l.plan.reserveFor(file.Size)
	// Among small files, the load's reserve is left for the oldest to grow into.
	if alone || reserved == fullReserve && !l.reserveHasTenant {
		l.reserveHasTenant = true
	} else if share = l.plan.lake.Budget.TryReserve(reserved); share == nil {
		return nil
	}
	return &job{
		Prepared: l, file: file, share: share, reserved: reserved, oldest: make(chan struct{}), done: make(chan struct{}),
		rows:         spool{output: &l.rowFiles, share: share},
		firstRejects: spool{output: &l.rejectFiles, share: share},
		laterRejects: spool{output: &l.rejectFiles, share: share},
	}
}

func (l *Prepared) dismiss(j *job) {
	if j.share == l.reserve {
		l.reserveHasTenant = false
	} else {
		j.share.Close()
	}
}

// Discard deletes the load's data files.
func (l *Prepared) Discard() error { return errors.Join(l.rowFiles.discard(), l.rejectFiles.discard()) }

// Progress is how far Prepare has got. pipe.Progress documents the fields.
type Progress struct {
	Files, FilesDone       int
	Bytes, BytesRead       int64
	RowsParsed, ErrorsSeen int64
}

type progress struct {
	mu     sync.Mutex
	now    Progress
	report func(Progress)
}

func (p *progress) add(step Progress) {
	if p.report == nil {
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.now.FilesDone += step.FilesDone
	p.now.BytesRead += step.BytesRead
	p.now.RowsParsed += step.RowsParsed
	p.now.ErrorsSeen += step.ErrorsSeen
	p.report(p.now)
}
