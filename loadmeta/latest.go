package loadmeta

import (
	"context"
	"time"
)

// Latest is the end of a history. An entry is nil if the history has none of that kind.
type Latest struct {
	Load  *Entry // the last file that loaded, in full or in part
	Error *Entry // the last file that failed or had rows rejected
}

// Latest returns the last load and the last error, without reading the rest of the
// history. What channels load and reject is in their own status.
func (m *LoadMetadata) Latest(ctx context.Context) (Latest, error) {
	span, err := m.span(ctx, time.Time{}, time.Time{})
	if err != nil {
		return Latest{}, err
	}
	loaded, withError, err := m.lake.Catalog.Latest(ctx, m.ledger, span.From)
	if err != nil {
		return Latest{}, err
	}
	var latest Latest
	if loaded != nil {
		latest.Load = newEntry(loaded)
	}
	if withError != nil {
		latest.Error = newEntry(withError)
	}
	return latest, nil
}
