package catalog

import "context"

// Upserts counts what rows did to a keyed table. loadmeta.Upserts documents the fields.
type Upserts struct {
	Inserted int64 `json:"inserted,omitempty"`
	Updated  int64 `json:"updated,omitempty"`
	Deleted  int64 `json:"deleted,omitempty"`
	Late     int64 `json:"late,omitempty"`
}

// numbered gives each count its number among the counters of a pipe's ledger. The numbers are stored.
func (u *Upserts) numbered() [4]*int64 {
	return [...]*int64{&u.Inserted, &u.Updated, &u.Deleted, &u.Late}
}

// addPipeUpserts keeps totals, since a sum over the history would make a status slow, and would fall as that expires.
func (a applier) addPipeUpserts(pipe Pipe) error {
	if a.commit.Table.Definition.Upsert == nil {
		return nil
	}
	var sums [4]int64
	for f := range a.commit.Loads.All() {
		for number, count := range f.Upserts.numbered() {
			sums[number] += *count
		}
	}
	return a.execEach(addToCounter, len(sums), func(number int) []any { return []any{pipe.ID, int64(number), sums[number]} })
}

// PipeUpserts returns what a pipe's files have done to keyed tables since the pipe was made or replaced.
func (c *Catalog) PipeUpserts(ctx context.Context, pipe Pipe) (totals Upserts, err error) {
	const query = `SELECT
		COALESCE(MAX(taken) FILTER (WHERE column_id = 0), 0), COALESCE(MAX(taken) FILTER (WHERE column_id = 1), 0),
		COALESCE(MAX(taken) FILTER (WHERE column_id = 2), 0), COALESCE(MAX(taken) FILTER (WHERE column_id = 3), 0)
		FROM counters WHERE ledger_id = $1`
	err = c.read(ctx, func(t tx) error {
		counts := totals.numbered()
		return t.row(query, pipe.ID).Scan(counts[0], counts[1], counts[2], counts[3])
	})
	return totals, err
}
