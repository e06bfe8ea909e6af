package lake

import (
	"context"
	"errors"
	"time"

	"github.com/penstock/penstock/internal/access"
	"github.com/penstock/penstock/internal/catalog"
)

// Rules say which load records count.
type Rules struct {
	Expiry time.Time // records from before it do not count; zero if all do
	Retry  bool      // only the records of files that loaded count
	// Replaces says that each version of a file takes the place of the last, whose records then do not count.
	Replaces bool
}

// Peer is another ledger whose loads into a table count too: a pipe's for bulk
// COPY, and the table's own for a pipe.
type Peer struct {
	Ledger  catalog.Ledger
	Root    access.Root // of a pipe's paths
	TableID string
	Expiry  time.Time
}

// Expiry returns the Rules.Expiry of a retention, which is for ever if negative.
func Expiry(now time.Time, retention time.Duration) time.Time {
	if retention < 0 {
		return time.Time{}
	}
	return now.Add(-retention).Truncate(time.Microsecond)
}

// BulkRules returns the rules of a table's own load metadata.
func (l *Lake) BulkRules(ctx context.Context) (Rules, error) {
	settings, err := l.Catalog.Settings(ctx)
	if err != nil {
		return Rules{}, err
	}
	return Rules{Expiry: Expiry(l.Now(), settings.LoadRetention)}, nil
}

// Prune drops a ledger's expired records. It only logs a failure, since the next call tries again.
func (l *Lake) Prune(ctx context.Context, ledger catalog.Ledger, rules func(context.Context) (Rules, error)) {
	err := l.prune(ctx, ledger, rules)
	if err == nil || ctx.Err() != nil || errors.Is(err, catalog.ErrNotFound) {
		return
	}
	l.Logger.WarnContext(ctx, "expired load records were not pruned", "of", ledger.Name.String(), "error", err)
}

func (l *Lake) prune(ctx context.Context, ledger catalog.Ledger, rules func(context.Context) (Rules, error)) error {
	r, err := rules(ctx)
	if err != nil {
		return err
	}
	if r.Expiry.IsZero() {
		return nil
	}
	return l.Catalog.Prune(ctx, ledger, r.Expiry, l.Now())
}
