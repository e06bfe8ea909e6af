package loadmeta

import (
	"time"

	"github.com/penstock/penstock/internal/catalog"
	"github.com/penstock/penstock/internal/lake"
	"github.com/penstock/penstock/stage"
)

// memory is what a table or pipe remembers, and how it judges by that.
type memory struct {
	lake.Rules
	identity  Identity
	horizon   time.Time // records before this may be gone
	firstLoad time.Time // zero if there has been none
}

// counts goes by the file's own time too, so that a file from the future is
// not forgotten while it still looks fresh.
func (m memory) counts(r *catalog.Record) bool { return !later(r.Time, r.Modified).Before(m.Expiry) }

// decision is a Verdict in the making.
type decision struct {
	skip        Reason
	record      *catalog.Record
	same        bool // the record is of this very content
	needsDigest bool // decide again, with the digest
}

// decide judges a file by the records of its name. The digest is empty until
// one is asked for.
func (m memory) decide(file stage.File, digest string, records []*catalog.Record) decision {
	var holder, failed, skipped *catalog.Record
	var sameSize bool
	for _, r := range records {
		if !m.counts(r) || r.Status == catalog.Missing || m.Retry && !r.IsLoaded() {
			continue
		}
		switch same := r.Version == file.Version && !file.Weak || digest != "" && r.Digest == digest; {
		case same && r.IsLoaded():
			return decision{skip: AlreadyLoaded, record: r, same: true}
		case same && r.Status == catalog.Failed:
			failed = r
		case same:
			skipped = r
		}
		// A file that had no rows yet does not use up its name.
		if sameSize = sameSize || r.Size == file.Size; r.Status == catalog.Failed || r.RowsLoaded > 0 {
			holder = r
		}
	}
	nameTaken := m.identity == ByPath && holder != nil
	forgotten := later(m.Expiry, m.horizon)
	switch {
	case failed != nil:
		return decision{skip: FailedBefore, record: failed, same: true}
	case skipped != nil && nameTaken:
		return decision{skip: NameTaken, record: skipped, same: true}
	case skipped != nil && m.identity == ByContent && reasonOf(skipped.Reason) == SameContent:
		return decision{skip: SameContent, record: skipped, same: true}
	case digest == "" && (sameSize || nameTaken || m.identity == ByContent):
		return decision{needsDigest: true}
	case nameTaken:
		return decision{skip: NameTaken, record: holder}
	case holder == nil && !m.firstLoad.IsZero() && m.firstLoad.Before(forgotten) && file.Modified.Before(forgotten):
		return decision{skip: Uncertain}
	default:
		return decision{}
	}
}
