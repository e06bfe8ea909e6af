package catalog

import (
	"context"
	"database/sql"
	"errors"
	"time"
)

// PublicationFault is why the latest attempt to publish a table failed. It is zero if there is none.
type PublicationFault struct {
	Message string
	Time    time.Time
}

// addPublicationFaults makes a table of their own, since publishing can fail before it has a record.
func addPublicationFaults(t tx) error {
	return t.exec(t.dialect.adaptDDL(`
		CREATE TABLE publication_faults (
			table_id  TEXT   PRIMARY KEY,
			message   TEXT   NOT NULL,
			raised_at BIGINT NOT NULL
		)`))
}

func (t tx) publicationFault(tableID string) (f PublicationFault, err error) {
	row := t.row(`SELECT message, raised_at FROM publication_faults WHERE table_id = $1`, tableID)
	err = row.Scan(&f.Message, (*instant)(&f.Time))
	if errors.Is(err, sql.ErrNoRows) {
		return PublicationFault{}, nil
	}
	return f, err
}

// RaisePublicationFault records a failure to publish a table. It keeps the time of an earlier one.
func (c *Catalog) RaisePublicationFault(ctx context.Context, tableID string, f PublicationFault) error {
	return c.writeStatement(ctx, `
		INSERT INTO publication_faults (table_id, message, raised_at) VALUES ($1, $2, $3)
		ON CONFLICT (table_id) DO UPDATE SET message = $2`, tableID, asText(f.Message), micros(f.Time))
}

// ClearPublicationFault records that publishing a table works again.
func (c *Catalog) ClearPublicationFault(ctx context.Context, tableID string) error {
	return c.writeStatement(ctx, `DELETE FROM publication_faults WHERE table_id = $1`, tableID)
}
