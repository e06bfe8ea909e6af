package loadmeta

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/penstock/penstock/internal/catalog"
)

// updateVersions stores the version of each file that had to be read to be recognized,
// so that the next check need not read the file. A failure costs only that read.
func (m *LoadMetadata) updateVersions(ctx context.Context, c *check) {
	var updated []catalog.Record
	for i := range c.decisions {
		d, h := &c.decisions[i], &c.histories[i]
		if !hasNewVersion(d, h) {
			continue
		}
		record := *d.basis.record
		record.Version = h.file.Version
		record.Modified = later(record.Modified, h.file.Modified)
		updated = append(updated, record)
	}
	if len(updated) == 0 {
		return
	}
	// A file and a link to it have the same record.
	slices.SortFunc(updated, func(a, b catalog.Record) int { return a.Key.Compare(b.Key) })
	updated = slices.CompactFunc(updated, func(a, b catalog.Record) bool { return a.Key == b.Key })
	err := m.lake.Catalog.UpdateVersions(ctx, m.ledger, updated)
	if err != nil && !errors.Is(err, catalog.ErrReadOnly) {
		m.lake.Logger.WarnContext(ctx, "versions of loaded files were not stored", "error", err)
	}
}

func hasNewVersion(d *decision, h *fileHistory) bool {
	switch {
	case !d.sameContent:
		return false
	case d.basis.fromPeer, d.basis.record.Origin != catalog.FromHistory:
		return false // the record is not in this ledger's history
	case h.file.Weak:
		return false // the version would prove nothing
	default:
		return d.basis.record.Version != h.file.Version
	}
}

// renewalsPerRetention spares most COPYs a write. Under the default retention, a
// file that stays in its stage is renewed once a day.
const renewalsPerRetention = 64

// renewalDue returns the time up to which records are due for renewal. It is zero if nothing expires.
func renewalDue(now, expiry time.Time) time.Time {
	if expiry.IsZero() {
		return time.Time{}
	}
	retention := now.Sub(expiry)
	return now.Add(-retention / renewalsPerRetention)
}

// renew has the table remember, from now on, the loads of the files that are still there.
func (m *LoadMetadata) renew(ctx context.Context, c *check) error {
	now := m.lake.Now()
	due := renewalDue(now, c.criteria.rules.Expiry)
	var renewals []catalog.Record
	for i := range c.decisions {
		d, h := &c.decisions[i], &c.histories[i]
		load := d.earlierLoad()
		if load == nil {
			continue
		}
		renewal := *load.record
		renewal.Location = c.root.URL
		renewal.Path = h.file.Path
		renewal.Modified = later(now, h.file.Modified)
		if d.sameContent && !h.file.Weak {
			renewal.Version = h.file.Version
		}
		isNeedless := slices.ContainsFunc(h.records, func(prior priorRecord) bool { return sparesRenewal(prior, &renewal, due) })
		if !isNeedless {
			renewals = append(renewals, renewal)
		}
	}
	if len(renewals) == 0 {
		return nil
	}
	if err := m.lake.Catalog.RememberListed(ctx, m.ledger, renewals); err != nil {
		return fmt.Errorf("renew the records of loaded files: %w", err)
	}
	return nil
}

// earlierLoad returns the load that keeps some or all of the file from loading again, or nil.
func (d *decision) earlierLoad() *priorRecord {
	if d.skip == AlreadyLoaded {
		return d.basis
	}
	return d.grownFrom
}

// sparesRenewal reports whether the table has a record that makes a renewal needless.
func sparesRenewal(prior priorRecord, renewal *catalog.Record, due time.Time) bool {
	record := prior.record
	switch {
	case prior.fromPeer, record.Digest != renewal.Digest:
		return false // the record is not the table's, or not of this content
	case !later(record.Time, record.Modified).After(due):
		return false // the record is due for renewal itself
	case record.Origin == catalog.FromHistory:
		return true // updateVersions keeps its version current
	default:
		return record.Version == renewal.Version
	}
}
