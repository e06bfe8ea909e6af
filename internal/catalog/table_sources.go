package catalog

import "context"

// Source is a way by which files came into a table: a pipe or bulk COPY, and a location.
type Source struct {
	LedgerID string
	Location string
}

// Sources returns the sources of the loads in a table's history.
func (c *Catalog) Sources(ctx context.Context, table Table) ([]Source, error) {
	scan := func(row scanner) (s Source, err error) {
		err = row.Scan(&s.LedgerID, &s.Location)
		return s, err
	}
	return readRows(ctx, c, scan, `SELECT DISTINCT ledger_id, location FROM loads WHERE table_id = $1`, table.ID)
}
