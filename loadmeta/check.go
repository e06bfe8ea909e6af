package loadmeta

import (
	"context"
	"errors"
	"fmt"

	"golang.org/x/sync/errgroup"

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
	// Previous is the outcome that the reason to skip rests on.
	Previous *Entry
	// Digest is the file's METADATA$FILE_CONTENT_KEY, if deciding brought it to light.
	Digest string
}

// Check gives a verdict on each of the files, as the stage's List or Stat
// described them. It reads a file only if its version does not settle the matter.
func (m *LoadMetadata) Check(ctx context.Context, from *stage.Stage, identity Identity, files ...stage.File) ([]Verdict, error) {
	if identity < ByPathAndContent || identity > ByPath {
		return nil, fmt.Errorf("unknown Identity %d", identity)
	}
	rules, err := m.rules(ctx)
	if err != nil {
		return nil, err
	}
	names := make([]string, len(files))
	for i, f := range files {
		names[i] = m.ledger.NameOf(from.URL(), f.Path)
	}
	marks, records, err := m.lake.Catalog.RecordsByName(ctx, m.ledger, names)
	if err != nil {
		return nil, err
	}
	byName := map[string][]*catalog.Record{}
	for i, r := range records {
		name := m.ledger.NameOf(r.Location, r.Path)
		byName[name] = append(byName[name], &records[i])
	}
	memory := memory{Rules: rules, identity: identity, horizon: marks.Horizon, firstLoad: marks.FirstLoad}

	verdicts, decisions := make([]Verdict, len(files)), make([]decision, len(files))
	var doubtful []stage.File
	for i, file := range files {
		if decisions[i] = memory.decide(file, "", byName[names[i]]); decisions[i].needsDigest {
			doubtful = append(doubtful, file)
		}
	}
	source, stop := ahead.Read(ctx, from.Backend(), m.lake.Budget, doubtful...)
	defer stop()
	var reads errgroup.Group
	reads.SetLimit(m.lake.Workers)
	for i, file := range files {
		v, d := &verdicts[i], &decisions[i]
		if !d.needsDigest {
			continue
		}
		reads.Go(func() (err error) {
			// An unread file is undecided. It may be back by the time a load opens it.
			switch v.Digest, err = digest.Of(ctx, source, file); {
			case err == nil:
				*d = memory.decide(file, v.Digest, byName[names[i]])
			case errors.Is(err, stage.ErrChanged):
				*d = decision{skip: Changed}
			case errors.Is(err, stage.ErrNotFound):
				*d = decision{skip: Vanished}
			default:
				*d, v.Err = decision{skip: Unreadable}, err
			}
			return context.Cause(ctx)
		})
	}
	if err := reads.Wait(); err != nil {
		return nil, err
	}
	m.restamp(ctx, files, decisions)
	for i, d := range decisions {
		if verdicts[i].Skip = d.skip; d.record != nil {
			verdicts[i].Previous = newEntry(d.record)
		}
		if d.same {
			verdicts[i].Digest = d.record.Digest
		}
	}
	if identity == ByContent {
		err = m.checkContent(ctx, memory, verdicts)
	}
	return verdicts, err
}

// restamp stores the version of each file that had to be read to be recognized,
// so that the next check need not read it. A failure costs only that.
func (m *LoadMetadata) restamp(ctx context.Context, files []stage.File, decisions []decision) {
	var stale []catalog.Record
	for i, d := range decisions {
		if f := files[i]; d.same && !f.Weak && d.record.Version != f.Version {
			r := *d.record
			r.Version, r.Modified = f.Version, later(r.Modified, f.Modified)
			stale = append(stale, r)
		}
	}
	if len(stale) == 0 {
		return
	}
	if err := m.lake.Catalog.Restamp(ctx, m.ledger, stale); err != nil {
		m.lake.Logger.WarnContext(ctx, "versions of loaded files were not stored", "error", err)
	}
}

func (m *LoadMetadata) checkContent(ctx context.Context, memory memory, verdicts []Verdict) error {
	var digests []string
	for _, v := range verdicts {
		if v.Previous == nil && v.Digest != "" {
			digests = append(digests, v.Digest)
		}
	}
	records, err := m.lake.Catalog.LoadedByDigest(ctx, m.ledger, digests)
	byDigest := map[string]*catalog.Record{}
	for i := range records {
		if r := &records[i]; memory.counts(r) {
			byDigest[r.Digest] = r
		}
	}
	for i := range verdicts {
		if v := &verdicts[i]; v.Previous == nil && byDigest[v.Digest] != nil {
			v.Skip, v.Previous = SameContent, newEntry(byDigest[v.Digest])
		}
	}
	return err
}
