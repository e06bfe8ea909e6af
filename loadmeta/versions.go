package loadmeta

import (
	"context"
	"slices"

	"github.com/penstock/penstock/internal/access"
	"github.com/penstock/penstock/internal/catalog"
	"github.com/penstock/penstock/stage"
)

// withoutReplaced returns the records that count where each version of a file replaces
// the rows of the last. The table has only the latest load's rows, so an earlier version
// that comes back must load again.
func (c criteria) withoutReplaced(records []priorRecord) []priorRecord {
	var latest *priorRecord
	for i, prior := range records {
		if prior.record.IsLoaded() && (latest == nil || isLater(prior.record, latest.record)) {
			latest = &records[i]
		}
	}
	if latest == nil {
		return records
	}
	isEarlier := func(prior priorRecord) bool { return isLater(latest.record, prior.record) }
	isEarlierLoad := func(prior priorRecord) bool { return isEarlier(prior) && prior.record.IsLoaded() }
	current := slices.DeleteFunc(slices.Clone(records), isEarlier)
	// What a COPY deleted is up to its condition, so only a pipe is known to have replaced the old rows.
	hasReplaced := slices.ContainsFunc(current, func(prior priorRecord) bool { return prior.record.Replaces && !prior.fromPeer })
	standsAlone := hasReplaced || !slices.ContainsFunc(records, isEarlierLoad)
	if standsAlone && !c.mayHaveReplacedUnrecorded(latest) {
		return current
	}
	// The table may have rows of another version, so even the latest load's content must load again.
	return slices.DeleteFunc(current, func(prior priorRecord) bool { return prior.record.IsLoaded() })
}

// mayHaveReplacedUnrecorded reports whether a peer's load is so old that this ledger can
// have replaced its rows and forgotten that since.
func (c criteria) mayHaveReplacedUnrecorded(load *priorRecord) bool {
	limit := c.forgottenBefore()
	hasForgotten := !c.firstLoad.IsZero() && c.firstLoad.Before(limit)
	return load.fromPeer && hasForgotten && load.record.Time.Before(limit)
}

// loadsOf returns, for each file, the records of its loads under any path.
func (m *LoadMetadata) loadsOf(ctx context.Context, from *stage.Stage, files []stage.File) ([][]*catalog.Record, error) {
	rules, err := m.rules(ctx)
	if err != nil {
		return nil, err
	}
	histories, _, err := m.recall(ctx, access.RootOf(from.URL()), rules.Expiry, files)
	if err != nil {
		return nil, err
	}
	loads := make([][]*catalog.Record, len(files))
	for i, history := range histories {
		for _, prior := range history.records {
			if prior.record.IsLoaded() {
				loads[i] = append(loads[i], prior.record)
			}
		}
	}
	return loads, nil
}
