package load

import (
	"context"
	"errors"
	"slices"

	"github.com/penstock/penstock/format"
	"github.com/penstock/penstock/internal/column"
	"github.com/penstock/penstock/internal/digest"
	"github.com/penstock/penstock/internal/parse"
	"github.com/penstock/penstock/internal/rejects"
	"github.com/penstock/penstock/loadmeta"
)

// rejectsAlwaysKept is how many of a file's bad rows are kept even if it fails.
const rejectsAlwaysKept = 1000

// job prepares one file.
type job struct {
	series *series
	queue  *jobQueue
	plan   *Plan
	file   File

	outcome loadmeta.Outcome
	recipe  []byte // of a file that loads in part
	fault   error  // skips this file alone
	counted int64  // bytes that the progress has been told of
	spools
}

// run returns only an error that fails the whole load.
func (j *job) run(ctx context.Context) error {
	j.outcome = loadmeta.Outcome{Path: j.file.Path, Size: j.file.Size}
	err := j.prepare(ctx)
	if failure, ok := errors.AsType[sourceError](err); ok {
		err = j.skipOrFail(ctx, failure)
	}
	if err != nil {
		return err
	}
	return j.queue.progress.add(Progress{FilesDone: 1, BytesRead: j.file.Size - j.counted})
}

// skipOrFail skips a file that has changed or gone. One that cannot be read fails the load, unless faults are isolated.
func (j *job) skipOrFail(ctx context.Context, failure sourceError) error {
	reason := ReasonToSkip(failure)
	isIsolated := j.plan.spec.IsolateFaults && ctx.Err() == nil
	if reason == loadmeta.Unreadable && !isIsolated {
		return inFile(j.file.Path, failure)
	}
	j.outcome = loadmeta.Outcome{Path: j.file.Path, Size: j.file.Size, Status: loadmeta.Skipped, Reason: reason}
	j.fault = inFile(j.file.Path, failure)
	return j.discard()
}

func (j *job) prepare(ctx context.Context) (err error) {
	// A weak version does not show a change, so there a reading beforehand must agree.
	if f := &j.file; f.Weak && f.Size > digest.BlockSize && f.Digest == "" {
		f.Digest, err = digest.Of(ctx, j.queue.backend, f.File)
		if err != nil {
			return sourceError{err}
		}
	}
	r, err := j.plan.open(ctx, j.queue.backend, j.file, j.series.share, peers{turn: j.series.oldest, habits: j.queue.habits})
	if err != nil {
		return sourceError{err}
	}
	defer r.close()
	unread, err := j.readAll(ctx, r)
	if err != nil {
		return err
	}
	o, policy := &j.outcome, j.plan.spec.OnError
	o.Warnings = j.plan.redactWarnings(r.stream.Warnings())
	o.ErrorLimit = policy.Limit(o.RowsParsed)
	o.Detected = detected(r.stream.Stream)
	if !unread {
		o.BillableBytes = r.stream.Size()
	}
	j.file.Digest, err = r.sum()
	if err != nil {
		return sourceError{err}
	}
	if unread || policy.discards(o.ErrorsSeen, o.RowsParsed) {
		o.Status = loadmeta.Failed
		return errors.Join(j.rows.discard(), j.laterRejects.discard(), j.firstRejects.seal())
	}
	o.Status, o.RowsLoaded = loadmeta.Loaded, o.RowsParsed-o.ErrorsSeen
	if o.ErrorsSeen > 0 {
		o.Status = loadmeta.PartiallyLoaded
		j.recipe, err = j.encodeRecipe(r.header)
		if err != nil {
			return err
		}
	}
	j.file.Earlier.records = r.earlierRecords()
	for _, s := range j.all() {
		if err := s.seal(); err != nil {
			return err
		}
	}
	return nil
}

// readAll goes on to the end even of a doomed file, whose rows are still counted.
func (j *job) readAll(ctx context.Context, r *reading) (unread bool, err error) {
	policy := j.plan.spec.OnError
	for {
		block, fatal, err := r.next()
		switch {
		case errors.As(err, new(fillError)):
			return false, err
		case err != nil:
			return false, sourceError{err}
		case j.plan.evolves && j.plan.showsDrift(block, fatal):
			return false, errDrift
		case fatal != nil && policy.Aborts():
			return false, j.abort(ctx, r, *fatal)
		case fatal != nil:
			return true, j.endEarly(*fatal)
		case block == nil:
			return false, nil
		case len(block.Rejects) > 0 && policy.Aborts():
			return false, j.abort(ctx, r, block.Rejects[0])
		}

		read, parsed := r.bytes.BytesRead(), int64(block.Batch.Rows+len(block.Rejects))
		step := Progress{BytesRead: read - j.counted, RowsParsed: parsed, ErrorsSeen: int64(len(block.Rejects))}
		if err := j.queue.progress.add(step); err != nil {
			return false, err
		}
		j.counted = read
		j.outcome.RowsParsed += parsed
		if err := j.reject(block.Rejects); err != nil {
			return false, err
		}
		if err := j.keepRows(block.Batch); err != nil {
			return false, err
		}
		j.keepToReservation(ctx)
	}
}

// showsDrift takes what reading.next returns.
func (p *Plan) showsDrift(block *parse.Block, fatal *parse.Reject) bool {
	if fatal != nil {
		return p.isDrift(*fatal)
	}
	return block != nil && slices.ContainsFunc(block.Rejects, p.isDrift)
}

// keepRows drops every row of a file that is sure to fail.
func (j *job) keepRows(rows *column.Batch) error {
	if j.plan.spec.OnError.dooms(j.outcome.ErrorsSeen) {
		rows.Release()
		return j.rows.discard()
	}
	return j.rows.add(rows)
}

// keepToReservation holds back a file that has outgrown its reservation until
// it is the oldest, and then moves it to the load's own reserve.
func (j *job) keepToReservation(ctx context.Context) {
	if j.series.reserved == fullReserve || j.series.isWithinReservation() {
		return
	}
	select {
	case <-j.series.oldest:
		for _, s := range j.all() {
			s.chargeTo(j.queue.load.reserve)
		}
	case <-ctx.Done():
	}
}

func (j *job) abort(ctx context.Context, r *reading, cause parse.Reject) error {
	if err := r.stillThere(ctx); err != nil {
		return sourceError{err}
	}
	return (*format.RowError)(&cause)
}

func (j *job) reject(bad []parse.Reject) error {
	if len(bad) == 0 {
		return nil
	}
	o := &j.outcome
	if o.FirstError == nil {
		o.FirstError = brief(j.plan.redact(bad[0]))
	}
	first := min(max(rejectsAlwaysKept-o.ErrorsSeen, 0), int64(len(bad)))
	o.RowsRejected += int64(len(bad))
	o.ErrorsSeen += int64(len(bad))
	if err := j.keep(&j.firstRejects, bad[:first]); err != nil || j.plan.spec.OnError.dooms(o.ErrorsSeen) {
		return err
	}
	return j.keep(&j.laterRejects, bad[first:])
}

// endEarly marks the rest of the file as unread. As in Snowflake, the cause counts as an
// error and a parsed row. It is shown before any rejected row, since it is why the file fails.
func (j *job) endEarly(cause parse.Reject) error {
	j.outcome.Unread = true
	j.outcome.RowsParsed++
	j.outcome.ErrorsSeen++
	j.outcome.FirstError, j.outcome.BillableBytes = brief(j.plan.redact(cause)), cause.Offset
	if err := j.queue.progress.add(Progress{RowsParsed: 1, ErrorsSeen: 1}); err != nil {
		return err
	}
	return j.keep(&j.firstRejects, []parse.Reject{cause})
}

// brief bounds what a result holds for each of many files.
func brief(r parse.Reject) *format.RowError {
	const mostKept = 4 << 10
	if len(r.Record) > mostKept {
		r.Record = string([]byte(r.Record[:mostKept]))
	}
	return (*format.RowError)(&r)
}

func (j *job) keep(s *spool, bad []parse.Reject) error {
	if len(bad) == 0 {
		return nil
	}
	batch := j.queue.load.rejectBatches.Get()
	for _, r := range bad {
		r = j.plan.redact(r)
		rejects.Append(batch, &r)
	}
	return s.add(batch)
}
