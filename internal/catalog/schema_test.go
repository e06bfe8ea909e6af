package catalog

import (
	"strings"
	"testing"
)

// describeSchema lists SQLite's view of every column and index.
func describeSchema(t *testing.T, c *Catalog) string {
	var lines []string
	check(t, c.read(t.Context(), func(t tx) (err error) {
		lines, err = collect(t, scanText, `
			SELECT concat_ws(' ', s.name, c.cid, c.name, c.type, c."notnull", c.dflt_value, c.pk)
			FROM sqlite_schema s, pragma_table_info(s.name) c WHERE s.type = 'table'
			UNION ALL SELECT sql FROM sqlite_schema WHERE type = 'index' AND sql IS NOT NULL
			UNION ALL SELECT concat_ws(' ', s.name, 'key', i.origin, c.seqno, c.name)
			FROM sqlite_schema s, pragma_index_list(s.name) i, pragma_index_info(i.name) c WHERE s.type = 'table' AND i.origin <> 'c'
			ORDER BY 1`)
		return err
	}))
	return strings.Join(lines, "\n")
}

func TestAMigratedCatalogHasTheSchemaOfANewOne(t *testing.T) {
	migrated, _ := atVersion1OnSQLite(t)
	check(t, migrated.migrate(t.Context(), migrations))
	fresh, err := OpenMemory(t.Context())
	check(t, err)
	defer func() { check(t, fresh.Close()) }()

	if got, want := describeSchema(t, migrated), describeSchema(t, fresh); got != want {
		t.Errorf("the migrated schema:\n%s\nthe new one:\n%s", got, want)
	}
}
