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
	if identity < ByPathAndContent || identity > ByPath {
		return nil, fmt.Errorf("unknown Identity %d", identity)
	}
	if identity != ByContent {
		isNew, err := m.isOfNewTable(ctx)
		if err != nil {
			return nil, err
		}
		if isNew {
			return make([]Verdict, len(files)), nil
		}
	}

	c, err := m.newCheck(ctx, access.RootOf(from.URL()), identity, files)
	if err != nil {
		return nil, err
	}
	if err := m.readDoubtful(ctx, from, c); err != nil {
		return nil, err
	}
	m.updateVersions(ctx, c)
	verdicts := make([]Verdict, len(files))
	for i := range verdicts {
		verdicts[i] = c.verdict(i)
	}
	if identity == ByContent {
		if err := m.skipSameContent(ctx, c.criteria.rules.Expiry, verdicts); err != nil {
			return nil, err
		}
	}
	if m.renews {
		if err := m.renew(ctx, c); err != nil {
			return nil, err
		}
	}
	return verdicts, nil
}

// isOfNewTable reports whether this is the metadata of a table that has had no commit.
// A backfill into a new table often has the most files, and none needs a look.
func (m *LoadMetadata) isOfNewTable(ctx context.Context) (bool, error) {
	if m.ledger.IsPipe {
		return false, nil
	}
	position, err := m.lake.Catalog.LedgerPosition(ctx, m.ledger)
	return position.Seq == 0, err
}

// check is one call of Check. Its slices are in the order of the files.
type check struct {
	criteria  criteria
	root      access.Root
	histories []fileHistory
	decisions []decision
}

// newCheck decides on each file as far as its version allows.
func (m *LoadMetadata) newCheck(ctx context.Context, root access.Root, identity Identity, files []stage.File) (*check, error) {
	rules, err := m.rules(ctx)
	if err != nil {
		return nil, err
	}
	histories, position, err := m.recall(ctx, root, rules.Expiry, files)
	if err != nil {
		return nil, err
	}
	c := &check{
		criteria:  criteria{rules: rules, identity: identity, horizon: position.Horizon, firstLoad: position.FirstLoad},
		root:      root,
		histories: histories,
		decisions: make([]decision, len(files)),
	}
	for i := range histories {
		if rules.Replaces {
			histories[i].records = c.criteria.withoutReplaced(histories[i].records)
		}
		c.decisions[i] = c.criteria.decide(&histories[i], content{})
	}
	return c, nil
}

// readDoubtful decides again on each file whose version did not settle the matter.
func (m *LoadMetadata) readDoubtful(ctx context.Context, from *stage.Stage, c *check) error {
	var doubtful []stage.File
	for i := range c.decisions {
		if c.decisions[i].needsContent {
			doubtful = append(doubtful, c.histories[i].file)
		}
	}
	source, stop := ahead.Read(ctx, from.Backend(), m.lake.Budget, doubtful...)
	defer stop()
	var reads errgroup.Group
	reads.SetLimit(m.lake.Workers)
	for i := range c.decisions {
		if !c.decisions[i].needsContent {
			continue
		}
		reads.Go(func() error {
			c.decisions[i] = c.decideByContent(ctx, source, i)
			return context.Cause(ctx)
		})
	}
	return reads.Wait()
}

func (c *check) decideByContent(ctx context.Context, source stage.Backend, i int) decision {
	history := &c.histories[i]
	var startSize int64
	if earlier := c.decisions[i].grownFrom; earlier != nil {
		startSize = earlier.record.Size
	}
	sum, start, err := digest.WithStart(ctx, source, history.file, startSize)
	// A file that cannot be read must be skipped, since it may be back by the time a load opens it.
	switch {
	case errors.Is(err, stage.ErrChanged):
		return decision{skip: Changed}
	case errors.Is(err, stage.ErrNotFound):
		return decision{skip: Vanished}
	case err != nil:
		return decision{skip: Unreadable, err: err}
	}
	d := c.criteria.decide(history, content{digest: sum, startDigest: start})
	d.digest = sum
	return d
}

func (c *check) verdict(i int) Verdict {
	d := &c.decisions[i]
	v := Verdict{Skip: d.skip, Err: d.err, Digest: d.digest}
	if d.basis != nil {
		v.Previous = newEntry(d.basis.record)
	}
	if d.grownFrom != nil {
		v.GrownFrom = newEntry(d.grownFrom.record)
	}
	if d.sameContent {
		v.Digest = d.basis.record.Digest
	}
	if d.skip == Uncertain {
		v.Skip, v.Err = c.checkArrival(c.histories[i].file)
	}
	return v
}

// checkArrival returns why to skip a file that looks too old for the metadata. A
// new copy of an old file, which keeps the old time, is not skipped.
func (c *check) checkArrival(file stage.File) (Reason, error) {
	isNew, err := c.root.ArrivedSince(file, c.criteria.forgottenBefore())
	if err != nil {
		return Unreadable, fmt.Errorf("find the age of %q: %w", file.Path, err)
	}
	if isNew {
		return "", nil
	}
	return Uncertain, nil
}

// skipSameContent skips each file whose bytes were loaded under another name.
func (m *LoadMetadata) skipSameContent(ctx context.Context, expiry time.Time, verdicts []Verdict) error {
	var digests []string
	for _, v := range verdicts {
		if v.Previous == nil && v.Digest != "" {
			digests = append(digests, v.Digest)
		}
	}
	records, err := m.lake.Catalog.LoadedByDigest(ctx, m.ledger, digests)
	if err != nil {
		return fmt.Errorf("find loads of the same content: %w", err)
	}
	byDigest := map[string]*catalog.Record{}
	for i := range records {
		if record := &records[i]; isRemembered(record, expiry) {
			byDigest[record.Digest] = record
		}
	}
	for i := range verdicts {
		v := &verdicts[i]
		record := byDigest[v.Digest]
		if v.Previous != nil || record == nil {
			continue
		}
		v.Skip = SameContent
		v.Previous = newEntry(record)
		v.GrownFrom = nil
	}
	return nil
}
