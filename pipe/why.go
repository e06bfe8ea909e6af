package pipe

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/penstock/penstock/internal/catalog"
	"github.com/penstock/penstock/internal/hidden"
	"github.com/penstock/penstock/loadmeta"
	"github.com/penstock/penstock/stage"
)

// Verdict is the short answer of [Pipe.Why].
type Verdict string

// The verdicts.
const (
	VerdictLoaded          Verdict = "loaded" // by the pipe, or into its table by a bulk COPY
	VerdictPartiallyLoaded Verdict = "partially loaded"
	VerdictFailed          Verdict = "failed"
	VerdictSkipped         Verdict = "skipped"
	VerdictQueued          Verdict = "queued"
	VerdictHidden          Verdict = "hidden" // it is unfinished, or another tool's marker or manifest
	VerdictOutsidePrefix   Verdict = "outside the prefix"
	VerdictNotMatching     Verdict = "not matching the pattern"
	VerdictNeverAnnounced  Verdict = "never announced" // no event, listing or request has queued it
	VerdictNotInStage      Verdict = "not in the stage"
	VerdictInvalidPath     Verdict = "invalid path" // it is not the path of a file, relative to the stage
)

// Explanation says what has become of a path in a pipe.
type Explanation struct {
	Verdict Verdict
	// Message gives the cause, and what to do, in plain sentences whose words may change.
	Message string
	// Entry is the file's outcome in the history of the pipe or of bulk COPY, or nil.
	// Once the history has expired, it is a summary with no LoadID.
	Entry *loadmeta.Entry
	// Spelling is the path to ask about instead, if the path seems to be a URL,
	// an absolute path, or relative to the Prefix.
	Spelling string
}

// String returns the verdict and the message.
func (e Explanation) String() string { return fmt.Sprintf("%s: %s", e.Verdict, e.Message) }

// Why explains what has become of a file, or why nothing has. The path is relative to the
// stage, as in the history and in [Pipe.Retry]. Why changes nothing. It may read the file, to
// compare it with what was loaded. If the stage is out of reach, it says what the catalog shows.
func (p *Pipe) Why(ctx context.Context, path string) (_ Explanation, err error) {
	ctx, end, err := p.engine.lake.BeginRead(catalog.WithoutWrites(ctx))
	if err != nil {
		return Explanation{}, p.wrap(err)
	}
	defer end(&err)
	s, err := p.fileSnapshot(ctx)
	if err != nil {
		return Explanation{}, err
	}
	q := &inquiry{handle: p, pipe: s, path: path}
	explanation, err := q.explain(ctx)
	return explanation, p.wrap(err)
}

// inquiry is one call of Why.
type inquiry struct {
	handle *Pipe
	pipe   *pipeSnapshot
	path   string

	entry    *loadmeta.Entry // the latest outcome of the file, in the pipe or in a bulk COPY
	previous *loadmeta.Entry // the latest of the pipe's outcomes that is no skip
	absence  *loadmeta.Entry // the pipe's report that the file was missing
}

func (q *inquiry) answer(verdict Verdict, format string, args ...any) Explanation {
	return Explanation{Verdict: verdict, Message: fmt.Sprintf(format, args...), Entry: cmp.Or(q.entry, q.absence)}
}

func (q *inquiry) explain(ctx context.Context) (Explanation, error) {
	s := q.pipe
	// A commit moves a file from the queue to the history, so the queue is read first.
	queued, err := s.lake.Catalog.Queued(ctx, s.state.Pipe, []string{q.path})
	if err != nil {
		return Explanation{}, fmt.Errorf("read the queue: %w", err)
	}
	if err := q.readHistory(ctx); err != nil {
		return Explanation{}, err
	}
	if len(queued) > 0 && !queued[0].Missing {
		return q.explainQueued(ctx, &queued[0])
	}
	if q.entry == nil && q.absence == nil {
		if explanation, isExcluded := q.explainExcluded(); isExcluded {
			return explanation, nil
		}
	}
	outlook, err := q.forecast(ctx)
	if err != nil {
		return Explanation{}, err
	}
	if q.entry != nil {
		return q.explainRecorded(outlook), nil
	}
	return q.explainUnrecorded(outlook, len(queued) > 0), nil
}

// readHistory finds the outcome that says most about the file now.
func (q *inquiry) readHistory(ctx context.Context) error {
	s := q.pipe
	_, own, err := s.lake.Catalog.LookUpFiles(ctx, s.state.Ledger(), catalog.FileQuery{Names: []string{q.path}, Expiry: s.rules().Expiry})
	if err != nil {
		return fmt.Errorf("read the history: %w", err)
	}
	for i := range own { // a summary has neither
		own[i].Pipe = s.name()
		own[i].Location = cmp.Or(own[i].Location, s.state.Definition.Location)
	}
	bulk, err := q.bulkLoads(ctx)
	if err != nil {
		return err
	}
	q.absence = lastEntry(own, func(r *catalog.Record) bool { return r.Status == catalog.Missing })
	q.previous = lastEntry(own, func(r *catalog.Record) bool { return r.IsLoaded() || r.Status == catalog.Failed })
	q.entry = lastEntry(slices.Concat(own, bulk), func(r *catalog.Record) bool {
		// A skip of what a bulk COPY loaded says less than that load does.
		repeatsBulk := len(bulk) > 0 && ledgers.NewEntry(r).Reason == loadmeta.AlreadyLoaded
		return r.Status != catalog.Missing && !repeatsBulk
	})
	return nil
}

// bulkLoads returns the loads of the file by bulk COPY into the pipe's table.
func (q *inquiry) bulkLoads(ctx context.Context) ([]catalog.Record, error) {
	s := q.pipe
	table, err := s.openTable(ctx)
	if errors.Is(err, ErrNotRunning) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	location := s.state.Definition.Location
	_, records, err := s.lake.Catalog.LookUpFiles(ctx, table.Ledger(), catalog.FileQuery{Names: []string{location + q.path}})
	if err != nil {
		return nil, fmt.Errorf("read the table's history: %w", err)
	}
	for i := range records { // the COPY may have had a stage with another root
		records[i].Location = location
		records[i].Path = q.path
	}
	return slices.DeleteFunc(records, func(r catalog.Record) bool { return r.Pipe != "" || !r.IsLoaded() }), nil
}

// lastEntry returns the latest of the records that count, or nil.
func lastEntry(records []catalog.Record, counts func(*catalog.Record) bool) *loadmeta.Entry {
	var last *catalog.Record
	for i := range records {
		if r := &records[i]; counts(r) && (last == nil || supersedes(r, last)) {
			last = r
		}
	}
	if last == nil {
		return nil
	}
	return ledgers.NewEntry(last)
}

func supersedes(a, b *catalog.Record) bool {
	switch {
	case a.TableID != b.TableID:
		return a.Time.After(b.Time)
	case a.TableSeq != b.TableSeq:
		return a.TableSeq > b.TableSeq
	default: // the two are of one load, whose history says more than its summary
		return a.Origin == catalog.FromHistory
	}
}

// explainExcluded explains a path that the pipe does not take, whatever the stage holds.
func (q *inquiry) explainExcluded() (_ Explanation, isExcluded bool) {
	s := q.pipe
	spelling, advice := s.respell(q.path)
	invalid := stage.CheckPath(q.path)
	var e Explanation
	switch {
	case isRooted(q.path), strings.HasPrefix(q.path, "@") && spelling != "":
		e = q.answer(VerdictInvalidPath, "%s.", advice)
	case invalid != nil:
		e = q.answer(VerdictInvalidPath, "no stage can hold the file: %v.", invalid)
	case isFolder(q.path):
		e = q.answer(VerdictInvalidPath, "the path is a folder's. Ask about one of its files.")
		spelling = ""
	case !strings.HasPrefix(q.path, s.copy.Prefix):
		e = q.answer(VerdictOutsidePrefix, "%s.", advice)
	case !s.matches(q.path):
		e = q.answer(VerdictNotMatching, "the pipe's pattern %q must match the whole of the path after the prefix %q. "+
			"Rename the file, or alter the pipe.", s.copy.Pattern, s.copy.Prefix)
	case !s.accepts(q.path):
		e = q.explainHidden(hidden.Rules{Prefix: s.copy.Prefix, Unfinished: true}.Reason(q.path))
	default:
		return Explanation{}, false
	}
	e.Spelling = spelling
	return e, true
}

func (q *inquiry) explainHidden(reason loadmeta.Reason) Explanation {
	return q.answer(VerdictHidden, "the pipe skips the file, since %s. To load it, rename it or give its path to InsertFiles.", reason)
}

// outlook is what the pipe would do with the file as it is now, if an event announced the file.
type outlook struct {
	unseen  error // why the file could not be looked at; stage.ErrNotFound if it is not there
	file    stage.File
	loads   bool
	outcome *loadmeta.Entry // that the history would get, if the file would not load
	notice  string          // that OnPipeError would get
	known   catalog.KnownFile
}

// forecast has a batch of one file make its decision, and commits nothing.
func (q *inquiry) forecast(ctx context.Context) (outlook, error) {
	s := q.pipe
	r := &resolvedPipe{snapshot: s}
	for _, step := range []func(context.Context) error{r.setTable, r.setStage, s.inheritOptionsIfRunning} {
		err := step(ctx)
		if halted, isHalted := errors.AsType[*haltError](err); isHalted {
			return outlook{unseen: halted.cause}, nil
		}
		if err != nil {
			return outlook{}, err
		}
	}
	it := &item{entry: catalog.QueueEntry{Arrival: catalog.Arrival{Path: q.path, Complete: true}, QueuedAt: s.lake.Now()}}
	b := &batch{lake: s.lake, pipe: s, table: r.table, stage: r.stage, items: []*item{it}}
	b.stat(ctx, b.items)
	if err := b.decide(ctx); err != nil {
		return outlook{}, err
	}
	switch {
	case len(b.faults) > 0:
		return outlook{unseen: errors.New(b.faults[0].Error())}, nil // a missing folder is no missing file
	case it.statErr != nil:
		return outlook{unseen: it.statErr}, nil //nolint:nilerr // that the file is missing is an answer
	case it.fate == settling:
		return outlook{unseen: errors.New("the file is changing")}, nil
	}
	known, err := s.knownFiles(ctx, []string{q.path})
	if err != nil {
		return outlook{}, err
	}
	o := outlook{file: it.file.File, loads: it.fate == undecided, known: known[q.path]}
	if len(b.records) > 0 {
		o.outcome = ledgers.NewEntry(&catalog.Record{FileLoad: b.records[0]})
	}
	if len(b.fileErrors) > 0 {
		o.notice = b.fileErrors[0].FirstError
	}
	return o, nil
}
