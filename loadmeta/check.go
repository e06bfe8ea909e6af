package loadmeta

import (
	"context"
	"errors"
	"fmt"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/penstock/penstock/internal/access"
	"github.com/penstock/penstock/internal/ahead"
	"github.com/penstock/penstock/internal/catalog"
	"github.com/penstock/penstock/internal/digest"
	"github.com/penstock/penstock/stage"
)

// Identity is what makes two files the same file.
type Identity int

const (
	// ByPathAndContent is COPY's default: the same URL and the same bytes.
	ByPathAndContent Identity = iota
	// ByContent takes the same bytes under any name for the same file.
	ByContent
	// ByPath is a pipe's default: a name is used once, whatever its bytes.
	ByPath
)

// Verdict says what a load would do with a file.
type Verdict struct {
	// Skip is empty if the file would be loaded. It is Changed, Vanished or
	// Unreadable if the file had to be read and could not be.
	Skip Reason
	// Err is why the file is Unreadable.
	Err error
	// Previous is the outcome that the reason to skip rests on. It may be that of
	// another path to the file, or of a pipe for a table and of bulk COPY for a
	// pipe. Once the history has expired, it is a summary with no LoadID.
	Previous *Entry
	// GrownFrom is set if the file starts with all the bytes of its last load,
	// so that only the records after those would be loaded.
	GrownFrom *Entry
	// Digest is the file's METADATA$FILE_CONTENT_KEY, if deciding brought it to light.
	Digest string
}

// Check gives a verdict on each of the files, as the stage's List or Stat
// described them. It reads a file only if its version does not settle the matter.
func (m *LoadMetadata) Check(ctx context.Context, from *stage.Stage, identity Identity, files ...stage.File) ([]Verdict, error) {
	j, err := m.judge(ctx, from, identity, files)
	if err != nil {
		return nil, err
	}
	return j.verdicts, nil
}

// CheckAndRenew serves bulk COPY. It is Check, after which a table remembers
// each loaded file among the files for the whole of its retention again.
func (inside) CheckAndRenew(ctx context.Context, m *LoadMetadata, from *stage.Stage, identity Identity, files []stage.File) ([]Verdict, error) {
	j, err := m.judge(ctx, from, identity, files)
	if err != nil {
		return nil, err
	}
	return j.verdicts, m.renew(ctx, j)
}

// judgment is one Check. Its slices are in the order of the files.
type judgment struct {
	memory
	root      access.Root
	subjects  []subject
	decisions []decision
	verdicts  []Verdict
}

func (m *LoadMetadata) judge(ctx context.Context, from *stage.Stage, identity Identity, files []stage.File) (*judgment, error) {
	if identity < ByPathAndContent || identity > ByPath {
		return nil, fmt.Errorf("unknown Identity %d", identity)
	}
	if identity != ByContent && !m.ledger.IsPipe {
		// A backfill into a new table often has the most files, and none needs a look.
		marks, err := m.lake.Catalog.LedgerPosition(ctx, m.ledger)
		if err != nil || marks.Seq == 0 {
			return &judgment{verdicts: make([]Verdict, len(files))}, err
		}
	}
	rules, err := m.rules(ctx)
	if err != nil {
		return nil, err
	}
	root := access.RootOf(from.URL())
	subjects, marks, err := m.recall(ctx, root, rules.Expiry, files)
	if err != nil {
		return nil, err
	}
	j := &judgment{
		memory: memory{Rules: rules, identity: identity, horizon: marks.Horizon, firstLoad: marks.FirstLoad},
		root:   root, subjects: subjects, decisions: make([]decision, len(files)), verdicts: make([]Verdict, len(files)),
	}
	for i := range subjects {
		j.decisions[i] = j.decide(&subjects[i], content{})
	}
	if err := m.readDoubtful(ctx, from, j); err != nil {
		return nil, err
	}
	m.restamp(ctx, j)
	for i := range subjects {
		j.conclude(i)
	}
	if identity == ByContent {
		return j, m.checkContent(ctx, j.Expiry, j.verdicts)
	}
	return j, nil
}

// readDoubtful decides again on each file whose version did not settle the matter.
func (m *LoadMetadata) readDoubtful(ctx context.Context, from *stage.Stage, j *judgment) error {
	var doubtful []stage.File
	for i, d := range j.decisions {
		if d.needsContent {
			doubtful = append(doubtful, j.subjects[i].File)
		}
	}
	source, stop := ahead.Read(ctx, from.Backend(), m.lake.Budget, doubtful...)
	defer stop()
	var reads errgroup.Group
	reads.SetLimit(m.lake.Workers)
	for i := range j.decisions {
		if j.decisions[i].needsContent {
			reads.Go(func() error {
				j.decisions[i] = j.read(ctx, source, i)
				return context.Cause(ctx)
			})
		}
	}
	return reads.Wait()
}

func (j *judgment) read(ctx context.Context, source stage.Backend, i int) decision {
	var startSize int64
	if earlier := j.decisions[i].earlier; earlier.Record != nil {
		startSize = earlier.Size
	}
	sum, start, err := digest.WithStart(ctx, source, j.subjects[i].File, startSize)
	// An unread file is undecided. It may be back by the time a load opens it.
	switch {
	case errors.Is(err, stage.ErrChanged):
		return decision{skip: Changed}
	case errors.Is(err, stage.ErrNotFound):
		return decision{skip: Vanished}
	case err != nil:
		j.verdicts[i].Err = err
		return decision{skip: Unreadable}
	}
	j.verdicts[i].Digest = sum
	return j.decide(&j.subjects[i], content{digest: sum, start: start})
}

// conclude makes a verdict of a decision.
func (j *judgment) conclude(i int) {
	d, v := j.decisions[i], &j.verdicts[i]
	v.Skip = d.skip
	if d.record.Record != nil {
		v.Previous = newEntry(d.record.Record)
	}
	if d.earlier.Record != nil {
		v.GrownFrom = newEntry(d.earlier.Record)
	}
	if d.same {
		v.Digest = d.record.Digest
	}
	if d.skip != Uncertain {
		return
	}
	switch isNew, err := j.root.ArrivedSince(j.subjects[i].File, j.forgotten()); {
	case err != nil:
		v.Skip, v.Err = Unreadable, fmt.Errorf("find the age of %q: %w", j.subjects[i].Path, err)
	case isNew:
		v.Skip = ""
	}
}

func (m *LoadMetadata) checkContent(ctx context.Context, expiry time.Time, verdicts []Verdict) error {
	var digests []string
	for _, v := range verdicts {
		if v.Previous == nil && v.Digest != "" {
			digests = append(digests, v.Digest)
		}
	}
	records, err := m.lake.Catalog.LoadedByDigest(ctx, m.ledger, digests)
	if err != nil {
		return err
	}
	byDigest := map[string]*catalog.Record{}
	for i := range records {
		if r := &records[i]; counts(r, expiry) {
			byDigest[r.Digest] = r
		}
	}
	for i := range verdicts {
		if v := &verdicts[i]; v.Previous == nil && byDigest[v.Digest] != nil {
			v.Skip, v.Previous, v.GrownFrom = SameContent, newEntry(byDigest[v.Digest]), nil
		}
	}
	return nil
}
