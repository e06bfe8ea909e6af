package catalog

import (
	"encoding/json"
	"fmt"
)

// addRedactRejects gives effect to ERROR_LOGGING = FALSE, which format version 1
// stored among a table's properties and ignored.
func addRedactRejects(t tx) error {
	type storedTable struct{ id, definition string }
	scan := func(row scanner) (s storedTable, err error) {
		err = row.Scan(&s.id, &s.definition)
		return s, err
	}
	tables, err := collect(t, scan, `SELECT id, body FROM objects WHERE kind = 'table' AND body LIKE '%ERROR_LOGGING%'`)
	if err != nil {
		return err
	}
	for _, table := range tables {
		definition, err := withRedactRejects([]byte(table.definition))
		if err != nil {
			return fmt.Errorf("the definition of table %s: %w", table.id, err)
		}
		if err := t.exec(`UPDATE objects SET body = $2 WHERE id = $1`, table.id, string(definition)); err != nil {
			return err
		}
	}
	return nil
}

// withRedactRejects leaves the other fields of a stored definition as they are.
func withRedactRejects(definition []byte) ([]byte, error) {
	var said struct {
		Properties map[string]string `json:"properties"`
	}
	if err := json.Unmarshal(definition, &said); err != nil {
		return nil, err
	}
	if said.Properties["ERROR_LOGGING"] != "FALSE" {
		return definition, nil
	}
	var fields map[string]json.RawMessage
	if err := json.Unmarshal(definition, &fields); err != nil {
		return nil, err
	}
	fields["redactRejects"] = json.RawMessage("true")
	return json.Marshal(fields)
}

// addRecipes leaves the loads of format version 1 without recipes, so the rejects of their files cannot be replayed.
func addRecipes(t tx) error {
	return t.exec(t.dialect.adaptDDL(`
		CREATE TABLE recipes (
			ledger_id  TEXT   NOT NULL,
			seq        BIGINT NOT NULL,
			path       BYTEA  NOT NULL,
			table_id   TEXT   NOT NULL,
			url        BYTEA  NOT NULL,
			before_row BIGINT NOT NULL,
			body       TEXT   NOT NULL,
			PRIMARY KEY (ledger_id, seq, path)
		);
		CREATE INDEX recipes_by_url ON recipes (table_id, url)`))
}
