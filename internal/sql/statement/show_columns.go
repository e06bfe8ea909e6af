package statement

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/penstock/penstock/internal/catalog"
	"github.com/penstock/penstock/internal/sql/syntax"
	"github.com/penstock/penstock/internal/types"
)

// columnStatements are SHOW COLUMNS and SHOW PRIMARY KEYS.
type columnStatements struct{ session *Session }

func (cs columnStatements) kinds() []kind {
	return []kind{
		{plural: "COLUMNS", parents: []string{"TABLE", "VIEW"}, show: cs.showColumns},
		{plural: "PRIMARY KEYS", parents: []string{"TABLE"}, show: cs.showPrimaryKeys},
	}
}

func (cs columnStatements) showColumns(ctx context.Context, f filter) (*Result, error) {
	const columns = "table_name VARCHAR, schema_name VARCHAR, column_name VARCHAR, data_type VARCHAR, null? VARCHAR, default VARCHAR, " +
		"kind VARCHAR, expression VARCHAR, comment VARCHAR, database_name VARCHAR, autoincrement VARCHAR, schema_evolution_record VARCHAR"
	relations, err := cs.relationsToShow(ctx, f)
	if err != nil {
		return nil, err
	}
	var rows [][]any
	for _, t := range relations {
		for _, c := range t.Definition.Columns {
			if !f.named(c.Name) {
				continue
			}
			dataType, err := json.Marshal(shownTypeOf(c))
			if err != nil {
				return nil, err
			}
			rows = append(rows, []any{
				t.Name.Object, t.Name.Schema, c.Name, string(dataType), strconv.FormatBool(!c.NotNull), c.Default,
				"COLUMN", "", c.Comment, t.Name.Database, identityClause(c.Identity), orNull(evolutionRecord(c.Evolution)),
			})
		}
	}
	return listed(columns, rows...), nil
}

// relationsToShow returns the tables and views that a SHOW is IN, each view as findRelation gives it.
func (cs columnStatements) relationsToShow(ctx context.Context, f filter) ([]catalog.Table, error) {
	if f.in.Object != "" {
		t, err := cs.session.findRelation(ctx, "table or view", f.in)
		return []catalog.Table{t}, err
	}
	relations, err := cs.session.tablesWithin(ctx, f.in)
	if err != nil {
		return nil, err
	}
	views, err := objectsWithin[catalog.ViewDefinition](ctx, cs.session, f.in)
	if err != nil {
		return nil, err
	}
	for _, view := range views {
		columns, err := cs.session.viewColumns(ctx, view)
		if isBrokenView(err) { // which must not hide all other columns
			cs.session.notice("the view %s has no columns to show: %v", types.Quote(view.Name.Object), err)
			continue
		}
		if err != nil {
			return nil, err
		}
		relations = append(relations, catalog.Table{Name: view.Name, Definition: catalog.TableDefinition{Columns: columns}})
	}
	return relations, nil
}

// isBrokenView tells a query that no longer fits its tables from a lake that could not be read.
func isBrokenView(err error) bool {
	_, isOfQuery := errors.AsType[*syntax.Error](err)
	return (isOfQuery || errors.Is(err, catalog.ErrNotFound)) && !catalog.IsReadFailure(err)
}

// shownType is the column data_type, as Snowflake's clients read it.
type shownType struct {
	Type       string `json:"type"`
	Precision  *int   `json:"precision,omitempty"`
	Scale      *int   `json:"scale,omitempty"`
	Length     int    `json:"length,omitempty"`
	ByteLength int    `json:"byteLength,omitempty"`
	Nullable   bool   `json:"nullable"`
	Fixed      *bool  `json:"fixed,omitempty"`
}

func shownTypeOf(c types.Column) shownType {
	const maxBytesPerCharacter = 4
	t := c.Type
	shown := shownType{Type: t.Kind.String(), Nullable: !c.NotNull}
	switch k := t.Kind; {
	case k == types.Int:
		shown.Type, shown.Precision, shown.Scale = "FIXED", new(int(types.MaxPrecision)), new(0)
	case k == types.Number:
		shown.Type, shown.Precision, shown.Scale = "FIXED", &t.Precision, &t.Scale
	case k == types.Float:
		shown.Type = "REAL"
	case k == types.Varchar:
		shown.Type, shown.Fixed = "TEXT", new(false)
		shown.Length, shown.ByteLength = t.Length, min(t.Length*maxBytesPerCharacter, types.MaxVarchar)
	case k == types.Binary:
		shown.Length, shown.ByteLength, shown.Fixed = t.Length, t.Length, new(true)
	case k == types.Time || k.IsTimestamp():
		shown.Precision, shown.Scale = new(0), &t.Precision
	}
	return shown
}

// identityClause is empty for a column with no AUTOINCREMENT.
func identityClause(identity types.Identity) string {
	if identity.Step == 0 {
		return ""
	}
	return fmt.Sprintf("IDENTITY START %d INCREMENT %d NOORDER", identity.Start, identity.Step)
}

func (cs columnStatements) showPrimaryKeys(ctx context.Context, f filter) (*Result, error) {
	const columns = "created_on TIMESTAMP_LTZ, database_name VARCHAR, schema_name VARCHAR, table_name VARCHAR, column_name VARCHAR, " +
		"key_sequence INT, constraint_name VARCHAR, rely VARCHAR, comment VARCHAR"
	tables, err := cs.session.tablesToShow(ctx, f)
	if err != nil {
		return nil, err
	}
	var rows [][]any
	for _, t := range tables {
		at := slices.IndexFunc(t.Definition.Keys, func(k catalog.Key) bool { return k.Kind == catalog.PrimaryKey })
		if at < 0 || !f.named(t.Name.Object) {
			continue
		}
		key := t.Definition.Keys[at]
		for i, name := range keyColumnNames(t.Definition, key) {
			rows = append(rows, []any{t.Created, t.Name.Database, t.Name.Schema, t.Name.Object, name, i + 1, orNull(key.Name), "false", nil})
		}
	}
	return listed(columns, rows...), nil
}

// tablesToShow returns the one table that a SHOW is IN, or all those of its schema or database.
func (s *Session) tablesToShow(ctx context.Context, f filter) ([]catalog.Table, error) {
	if f.within != "TABLE" {
		return s.tablesWithin(ctx, f.in)
	}
	t, err := s.tableToReport(ctx, f.in)
	return []catalog.Table{t}, err
}

// keyColumnNames are in the order of the key.
func keyColumnNames(d catalog.TableDefinition, key catalog.Key) (names []string) {
	for _, id := range key.Columns {
		if at := slices.IndexFunc(d.Columns, func(c types.Column) bool { return c.ID == id }); at >= 0 {
			names = append(names, d.Columns[at].Name)
		}
	}
	return names
}
