package loadmeta

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/penstock/penstock/internal/catalog"
)

// restamp stores the version of each file that had to be read to be recognized,
// so that the next check need not read it. A failure costs only that.
func (m *LoadMetadata) restamp(ctx context.Context, j *judgment) {
	var stale []catalog.Record
	for i, d := range j.decisions {
		s := &j.subjects[i]
		if !d.same || d.record.byPeer || d.record.Origin != catalog.FromHistory || s.Weak || d.record.Version == s.Version {
			continue
		}
		r := *d.record.Record
		r.Version, r.Modified = s.Version, later(r.Modified, s.Modified)
		stale = append(stale, r)
	}
	if len(stale) == 0 {
		return
	}
	// A file and a link to it have the same record.
	slices.SortFunc(stale, func(a, b catalog.Record) int { return a.Key.Compare(b.Key) })
	stale = slices.CompactFunc(stale, func(a, b catalog.Record) bool { return a.Key == b.Key })
	if err := m.lake.Catalog.UpdateVersions(ctx, m.ledger, stale); err != nil {
		m.lake.Logger.WarnContext(ctx, "versions of loaded files were not stored", "error", err)
	}
}

// renewalsPerRetention spares most COPYs a write. Under the default retention, a
// file that stays in its stage is renewed once a day.
const renewalsPerRetention = 64

// renew has the table remember, from now on, the loads of the files that are still there.
func (m *LoadMetadata) renew(ctx context.Context, j *judgment) error {
	now := m.lake.Now()
	var due time.Time // never, if nothing expires
	if !j.Expiry.IsZero() {
		due = now.Add(-now.Sub(j.Expiry) / renewalsPerRetention)
	}
	var renewed []catalog.Record
	for i, d := range j.decisions {
		s, load := &j.subjects[i], d.earlier
		if d.skip == AlreadyLoaded {
			load = d.record
		}
		if load.Record == nil {
			continue
		}
		r := *load.Record
		r.Location, r.Path, r.Modified = j.root.URL, s.Path, later(now, s.Modified)
		if d.same && !s.Weak {
			r.Version = s.Version
		}
		if !slices.ContainsFunc(s.traces, func(t trace) bool { return standsFor(t, &r, due) }) {
			renewed = append(renewed, r)
		}
	}
	if len(renewed) == 0 {
		return nil
	}
	if err := m.lake.Catalog.RememberListed(ctx, m.ledger, renewed); err != nil {
		return fmt.Errorf("renew the records of loaded files: %w", err)
	}
	return nil
}

// standsFor reports whether the table has a record that makes a renewal needless.
func standsFor(t trace, renewal *catalog.Record, due time.Time) bool {
	if t.byPeer || t.Digest != renewal.Digest || !later(t.Time, t.Modified).After(due) {
		return false
	}
	return t.Origin == catalog.FromHistory || t.Version == renewal.Version // restamp keeps the history's
}
