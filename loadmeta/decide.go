package loadmeta

import (
	"cmp"
	"time"

	"github.com/penstock/penstock/internal/catalog"
	"github.com/penstock/penstock/internal/lake"
)

// memory is how a table or pipe judges by what it remembers.
type memory struct {
	lake.Rules
	identity  Identity
	horizon   time.Time // records before this may be gone
	firstLoad time.Time // zero if there has been none
}

// forgotten returns the time before which loads may have left no record.
func (m memory) forgotten() time.Time { return later(m.Expiry, m.horizon) }

// content is what reading a file has shown. It is zero until a decision asks for it.
type content struct {
	digest string
	start  string // the digest of as many bytes as the decision's earlier record had
}

// decision is a Verdict in the making.
type decision struct {
	skip   Reason
	record trace // that the reason rests on
	same   bool  // the record is of this very content
	// earlier is the load of a version that the file has grown from or, while
	// needsContent is set, may have.
	earlier      trace
	needsContent bool // decide again, with the content
}

// evidence is a file's traces, sorted by what they say. Any may be missing.
type evidence struct {
	// Of this very content.
	loaded, failed, skipped trace

	holder   trace // uses up the name
	latest   trace // the last load, of any content
	sameSize bool
}

// isOwn reports whether this ledger made a record, under the file's own path.
func (s *subject) isOwn(t trace) bool { return !t.byPeer && t.Path == s.Path }

func (m memory) weigh(s *subject, digest string) (e evidence) {
	for _, t := range s.traces {
		if m.ignores(s, t) {
			continue
		}
		if t.IsLoaded() && (e.latest.Record == nil || isLater(t, e.latest)) {
			e.latest = t
		}
		// Once its history has expired, a pipe loads a file again if asked to.
		if t.Origin == catalog.FromKnown && s.isOwn(t) {
			continue
		}
		e.sameSize = e.sameSize || t.Size == s.Size
		if usesName(s, t) {
			e.holder = t
		}
		if isSame := t.Version == s.Version && !s.Weak || digest != "" && t.Digest == digest; !isSame {
			continue
		}
		switch {
		case t.Status == catalog.Failed:
			e.failed = t
		case t.Status == catalog.Skipped:
			e.skipped = t
		case e.loaded.Record == nil || s.isOwn(t) && t.Origin == catalog.FromHistory:
			e.loaded = t
		}
	}
	return e
}

func (m memory) ignores(s *subject, t trace) bool {
	switch {
	case t.IsLoaded():
		return false
	case m.Retry, t.Status == catalog.Missing:
		return true
	default: // that another path to the file was skipped says nothing of this one
		return t.Status == catalog.Skipped && !s.isOwn(t)
	}
}

func usesName(s *subject, t trace) bool {
	switch {
	case t.byPeer:
		return false
	case t.RealURL != "" && t.RealURL != s.realURL:
		return false // the name is that of a link, which led to another file then
	default: // a file that had no rows yet does not use up its name
		return t.Status == catalog.Failed || t.RowsLoaded > 0
	}
}

func isLater(a, b trace) bool {
	if a.TableID == b.TableID { // whose commits are in order, as the clocks of two hosts are not
		return a.TableSeq > b.TableSeq
	}
	return cmp.Or(a.Time.Compare(b.Time), cmp.Compare(a.TableSeq, b.TableSeq)) > 0
}

// decide judges a file by its traces.
func (m memory) decide(s *subject, c content) decision {
	e := m.weigh(s, c.digest)
	nameTaken := m.identity == ByPath && e.holder.Record != nil
	if d, known := m.recognize(s, e, nameTaken); known {
		return d
	}
	var earlier trace
	if !nameTaken && mayHaveGrownFrom(s, e.latest) {
		earlier = e.latest
	}
	switch {
	case c.digest == "" && (e.sameSize || nameTaken || earlier.Record != nil || m.identity == ByContent):
		return decision{needsContent: true, earlier: earlier}
	case nameTaken:
		return decision{skip: NameTaken, record: e.holder}
	case earlier.Record != nil && earlier.Digest == c.start:
		return decision{earlier: earlier}
	case e.holder.Record == nil && m.mayHaveForgotten(s):
		return decision{skip: Uncertain}
	default:
		return decision{}
	}
}

// mayHaveGrownFrom reports whether a file can be a loaded one with more bytes at its end.
func mayHaveGrownFrom(s *subject, loaded trace) bool {
	if loaded.Record == nil {
		return false
	}
	// Purging a link leaves its target, which can still grow under its own name.
	isGone := loaded.WasPurged && (loaded.RealURL == "" || loaded.Path == s.Path)
	return !isGone && 0 < loaded.Size && loaded.Size < s.Size
}

// recognize decides on a file whose very content is on record.
func (m memory) recognize(s *subject, e evidence, nameTaken bool) (d decision, known bool) {
	switch {
	case e.loaded.Record != nil:
		d = decision{skip: AlreadyLoaded, record: e.loaded}
	case e.failed.Record != nil:
		d = decision{skip: FailedBefore, record: e.failed}
	case e.skipped.Record == nil:
		return d, false
	case nameTaken:
		d = decision{skip: NameTaken, record: e.skipped}
	case m.identity == ByContent && reasonOf(e.skipped.Reason) == SameContent:
		d = decision{skip: SameContent, record: e.skipped}
	default:
		return d, false
	}
	// A pipe records a skip only once.
	if !s.isOwn(d.record) && e.skipped.Record != nil {
		d.record = e.skipped
	}
	d.same = true
	return d, true
}

func (m memory) mayHaveForgotten(s *subject) bool {
	return !m.firstLoad.IsZero() && m.firstLoad.Before(m.forgotten()) && s.Modified.Before(m.forgotten())
}
