package catalog

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
)

// Publication is the record of a table that other engines read. It outlives the table.
type Publication struct {
	TableID string
	// Revision counts the changes of State. It is zero if there is no record.
	Revision int64
	// State is the publisher's own, as JSON.
	State []byte
	// Pinned says that the table's files are kept for it: those of its snapshots,
	// and all that it has yet to publish.
	Pinned bool
	// Fault may be set even if there is no record.
	Fault PublicationFault
	// Table is as it is now, under its present name, or nil if it was dropped.
	Table *TableState
}

var errRepublished = fmt.Errorf("%w: it changed the publication", ErrConflict)

// Publication returns a table's publication, even if the table or the record does not exist.
func (c *Catalog) Publication(ctx context.Context, tableID string) (Publication, error) {
	return readValue(ctx, c, func(t tx) (Publication, error) {
		p := Publication{TableID: tableID}
		row := t.row(`SELECT revision, state, pinned_to >= 0 FROM publications WHERE table_id = $1`, tableID)
		err := row.Scan(&p.Revision, &p.State, &p.Pinned)
		if err != nil && !errors.Is(err, sql.ErrNoRows) {
			return p, err
		}
		p.Fault, err = t.publicationFault(tableID)
		if err != nil {
			return p, err
		}
		p.Table, err = t.stateByID(tableID)
		return p, err
	})
}

// stateByID returns a table under its present name, or nil if it was dropped.
func (t tx) stateByID(tableID string) (*TableState, error) {
	all, _ := selectObjects("table")
	tables, err := collect(t, scanObject[TableDefinition], all+` AND o.id = $2`, "table", tableID)
	if err != nil || len(tables) == 0 {
		return nil, err
	}
	position, err := t.position(tables[0].Ledger())
	if err != nil {
		return nil, err
	}
	return &TableState{Table: tables[0], LedgerPosition: position}, nil
}

// OpenPublications returns the ids of the tables whose publications pin files, outlive them or have failed.
func (c *Catalog) OpenPublications(ctx context.Context) ([]string, error) {
	return readRows(ctx, c, scanText, `
		SELECT table_id FROM publications p WHERE pinned_to >= 0 OR NOT EXISTS (SELECT 1 FROM objects o WHERE o.id = p.table_id)
		UNION SELECT table_id FROM publication_faults`)
}

// Pin keeps the files that the table has now or will have, beside those pinned before,
// and brings p.Table up to date. Later files are kept because a load is published as it was
// made, even if a compaction or a delete has replaced its file by then.
//
// Pin refuses a p whose revision is out of date, but does not raise the revision
// itself. If it did, publishers that race could refuse each other for ever.
func (c *Catalog) Pin(ctx context.Context, p *Publication) error {
	revision := max(p.Revision, 1)
	var pinned TableState
	err := c.writeWithLedger(ctx, p.TableID, func(t tx) (err error) {
		pinned, err = t.state(p.Table.Table)
		if errors.Is(err, ErrNotFound) {
			return errRepublished
		}
		if err != nil {
			return err
		}
		return t.changePublication(`
			INSERT INTO publications AS p (table_id, revision, pinned_since, pinned_to, state) VALUES ($1, $2, $3, $3, '{}')
			ON CONFLICT (table_id) DO UPDATE SET pinned_to = $3,
				pinned_since = CASE WHEN p.pinned_to < 0 THEN $3 ELSE p.pinned_since END
			WHERE p.revision = $2 RETURNING table_id`, p.TableID, revision, pinned.Seq)
	})
	if err != nil {
		return err
	}
	p.Revision = revision
	p.Pinned = true
	p.Table = &pinned
	return nil
}

// SavePublication stores p.State, or returns ErrConflict if another publisher has stored
// a state since p was read. It unpins the files that had left the table by the commit keepFrom.
func (c *Catalog) SavePublication(ctx context.Context, p *Publication, keepFrom int64) error {
	return c.revise(ctx, p, `pinned_since = CASE WHEN pinned_since < $4 THEN $4 ELSE pinned_since END`, keepFrom)
}

// ClosePublication is SavePublication that unpins every file. The record stays as
// long as the table does, so that no revision comes twice.
func (c *Catalog) ClosePublication(ctx context.Context, p *Publication) error {
	if p.Table != nil {
		return c.revise(ctx, p, `pinned_to = $4`, -1)
	}
	return c.write(ctx, func(t tx) error {
		return t.changePublication(`DELETE FROM publications WHERE table_id = $1 AND revision = $2 RETURNING table_id`,
			p.TableID, p.Revision)
	})
}

func (c *Catalog) revise(ctx context.Context, p *Publication, setPin string, seq int64) error {
	err := c.write(ctx, func(t tx) error {
		return t.changePublication(`UPDATE publications SET revision = revision + 1, state = $3, `+setPin+`
			WHERE table_id = $1 AND revision = $2 RETURNING table_id`, p.TableID, p.Revision, string(p.State), seq)
	})
	if err != nil {
		return err
	}
	p.Revision++
	return nil
}

func (t tx) changePublication(query string, args ...any) error {
	err := t.row(query, args...).Scan(new(string))
	if errors.Is(err, sql.ErrNoRows) {
		return errRepublished
	}
	return err
}
