package loadmeta

import (
	"time"

	"github.com/penstock/penstock/internal/catalog"
	"github.com/penstock/penstock/internal/lake"
)

// Deciding on a file is a pure function of its records. It first goes by the file's
// version alone, which settles most files at no cost. Only where the answer depends
// on the bytes does it ask for the content, and it is then called once more.

// criteria are how a table or a pipe judges a file by its records.
type criteria struct {
	rules     lake.Rules
	identity  Identity
	horizon   time.Time // records before this may have been pruned
	firstLoad time.Time // zero if there has been none
}

// forgottenBefore returns the time before which loads may have left no record.
func (c criteria) forgottenBefore() time.Time { return later(c.rules.Expiry, c.horizon) }

// content is what reading a file has shown. It is zero until a decision asks for it.
type content struct {
	digest      string
	startDigest string // of as many bytes as the decision's grownFrom had
}

// decision is a Verdict in the making.
type decision struct {
	skip        Reason
	basis       *priorRecord // what the reason rests on
	sameContent bool         // the basis is a record of this very content
	// grownFrom is the load of a version that the file has grown from or, while
	// needsContent is set, may have grown from.
	grownFrom    *priorRecord
	needsContent bool // decide again, with the content

	// What reading the file gave, if it was read.
	digest string
	err    error
}

// evidence is a file's records, grouped by what they say. Any of them may be nil.
type evidence struct {
	loaded, failed, skipped *priorRecord // of this very content

	nameHolder  *priorRecord // uses up the name
	latestLoad  *priorRecord // of any content
	hasSameSize bool         // some record has the file's size
}

// decide judges a file by its records.
func (c criteria) decide(h *fileHistory, read content) decision {
	e := c.gatherEvidence(h, read.digest)
	nameTaken := c.identity == ByPath && e.nameHolder != nil
	if reason, basis := c.recognizeContent(e, nameTaken); basis != nil {
		// A pipe records a skip only once, so its own skip comes before another's record.
		if !h.isOwn(basis) && e.skipped != nil {
			basis = e.skipped
		}
		return decision{skip: reason, basis: basis, sameContent: true}
	}

	var grownFrom *priorRecord
	if !nameTaken && !c.rules.Replaces && mayHaveGrownFrom(h, e.latestLoad) {
		grownFrom = e.latestLoad
	}
	// A taken name needs the digest too, to tell a touched file from new bytes.
	dependsOnContent := e.hasSameSize || nameTaken || grownFrom != nil || c.identity == ByContent
	switch {
	case read.digest == "" && dependsOnContent:
		return decision{needsContent: true, grownFrom: grownFrom}
	case nameTaken:
		return decision{skip: NameTaken, basis: e.nameHolder}
	case grownFrom != nil && grownFrom.record.Digest == read.startDigest:
		return decision{grownFrom: grownFrom} // only the new records load
	case e.nameHolder == nil && c.mayHaveForgotten(h):
		return decision{skip: Uncertain}
	default:
		return decision{} // the whole file loads
	}
}

// gatherEvidence takes the file's digest, which is empty until the file has been read.
func (c criteria) gatherEvidence(h *fileHistory, digest string) evidence {
	var e evidence
	for i := range h.records {
		prior := &h.records[i]
		if c.ignores(h, prior) {
			continue
		}
		if prior.record.IsLoaded() && (e.latestLoad == nil || isLater(prior.record, e.latestLoad.record)) {
			e.latestLoad = prior
		}
		// Once its history has expired, a pipe loads a file again if asked to.
		if prior.record.Origin == catalog.FromKnown && h.isOwn(prior) {
			continue
		}
		if prior.record.Size == h.file.Size {
			e.hasSameSize = true
		}
		if usesName(h, prior) {
			e.nameHolder = prior
		}
		if hasSameContent(h, prior.record, digest) {
			e.addSameContent(h, prior)
		}
	}
	return e
}

func (e *evidence) addSameContent(h *fileHistory, prior *priorRecord) {
	switch {
	case prior.record.Status == catalog.Failed:
		e.failed = prior
	case prior.record.Status == catalog.Skipped:
		e.skipped = prior
	case e.loaded == nil:
		e.loaded = prior
	case h.isOwn(prior) && prior.record.Origin == catalog.FromHistory:
		e.loaded = prior // the ledger's own history says more than a summary or a peer
	}
}

// ignores reports whether a record has no bearing on a file.
func (c criteria) ignores(h *fileHistory, prior *priorRecord) bool {
	switch {
	case prior.record.IsLoaded():
		return false
	case c.rules.Retry:
		return true // only a load stops a retry
	case prior.record.Status == catalog.Missing:
		return true // there was no file then
	default: // that another path to the file was skipped says nothing of this path
		return prior.record.Status == catalog.Skipped && !h.isOwn(prior)
	}
}

// hasSameContent reports whether a record is known to be of the bytes that the file has now.
func hasSameContent(h *fileHistory, record *catalog.Record, digest string) bool {
	if record.Version == h.file.Version && !h.file.Weak {
		return true
	}
	return digest != "" && record.Digest == digest
}

// usesName reports whether a record keeps other bytes from loading under the file's name.
func usesName(h *fileHistory, prior *priorRecord) bool {
	record := prior.record
	switch {
	case prior.fromPeer:
		return false // each ledger has its own names
	case record.RealURL != "" && record.RealURL != h.realURL:
		return false // the name is that of a link, which led to another file then
	default: // a file that had no rows yet does not use up its name
		return record.Status == catalog.Failed || record.RowsLoaded > 0
	}
}

func isLater(a, b *catalog.Record) bool {
	// The commits of one table are in order, as the clocks of two hosts are not.
	if a.TableID == b.TableID || a.Time.Equal(b.Time) {
		return a.TableSeq > b.TableSeq
	}
	return a.Time.After(b.Time)
}

// mayHaveGrownFrom reports whether a file can be a loaded one with more bytes at its end.
func mayHaveGrownFrom(h *fileHistory, load *priorRecord) bool {
	if load == nil {
		return false
	}
	record := load.record
	// Purging a link leaves its target, which can still grow under its own name.
	wasDeleted := record.WasPurged && (record.RealURL == "" || record.Path == h.file.Path)
	return !wasDeleted && 0 < record.Size && record.Size < h.file.Size
}

// recognizeContent returns why to skip a file whose very content is on record, and
// the record. The record is nil if there is no such reason.
func (c criteria) recognizeContent(e evidence, nameTaken bool) (Reason, *priorRecord) {
	switch {
	case e.loaded != nil:
		return AlreadyLoaded, e.loaded
	case e.failed != nil:
		return FailedBefore, e.failed
	case e.skipped == nil:
		return "", nil
	case nameTaken:
		return NameTaken, e.skipped
	case c.identity == ByContent && reasonOf(e.skipped.record.Reason) == SameContent:
		return SameContent, e.skipped
	default: // the reason for the earlier skip no longer holds
		return "", nil
	}
}

// mayHaveForgotten reports whether the file could have been loaded at a time that no record is left from.
func (c criteria) mayHaveForgotten(h *fileHistory) bool {
	if c.firstLoad.IsZero() {
		return false
	}
	limit := c.forgottenBefore()
	return c.firstLoad.Before(limit) && h.file.Modified.Before(limit)
}
