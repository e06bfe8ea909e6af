package catalog

import (
	"context"
	"time"
)

// Latest returns the last record of a file that loaded, and the last record with an error,
// in a ledger's history since a time. Either is nil if there is none.
func (c *Catalog) Latest(ctx context.Context, l Ledger, since time.Time) (loaded, withError *Record, err error) {
	const ofLoad = `f.ledger_id = l.ledger_id AND f.seq = l.seq`
	allLoads, seq := l.loadsWithin()
	loadsWithFiles := allLoads + ` AND (SELECT f.ordinal FROM file_loads f WHERE ` + ofLoad + ` AND ` + hasLoaded + ` LIMIT 1) IS NOT NULL`
	loadsWithErrors := `l.table_id || '' = $1`
	if l.IsPipe {
		loadsWithErrors = `'' || l.ledger_id = $1`
	}
	loadsWithErrors += ` AND l.has_errors AND l.loaded_at >= $2 AND l.loaded_at < $3`

	last := func(t tx, loads, files string) (*Record, error) {
		records, err := collect(t, scanLoad, loadColumns+`
			FROM (SELECT * FROM loads l WHERE `+loads+` ORDER BY `+seq+` DESC LIMIT 1) l CROSS JOIN file_loads f
			WHERE `+ofLoad+` AND `+files+` ORDER BY f.ordinal DESC LIMIT 1`, l.ID, micros(since), Span{}.end())
		if err != nil || len(records) == 0 {
			return nil, err
		}
		return &records[0], nil
	}
	err = c.read(ctx, func(t tx) (err error) {
		if err := t.checkExists(l); err != nil {
			return err
		}
		loaded, err = last(t, loadsWithFiles, hasLoaded)
		if err != nil {
			return err
		}
		withError, err = last(t, loadsWithErrors, `f.errors_seen > 0`)
		return err
	})
	return loaded, withError, err
}
