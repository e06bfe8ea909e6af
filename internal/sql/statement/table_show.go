package statement

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/penstock/penstock/internal/catalog"
	"github.com/penstock/penstock/internal/change"
	"github.com/penstock/penstock/internal/sql/expr"
	"github.com/penstock/penstock/internal/types"
	"github.com/penstock/penstock/table"
)

func (ts tableStatements) show(ctx context.Context, f filter) (*Result, error) {
	columns := "created_on TIMESTAMP_LTZ, name VARCHAR, database_name VARCHAR, schema_name VARCHAR, kind VARCHAR, " +
		"comment VARCHAR, cluster_by VARCHAR, rows INT, bytes INT, owner VARCHAR, retention_time VARCHAR, " +
		"enable_schema_evolution VARCHAR, error_logging VARCHAR, is_iceberg VARCHAR"
	all, err := catalog.List[catalog.TableDefinition](ctx, ts.session.lake.Catalog)
	all = slices.DeleteFunc(all, func(o catalog.Table) bool { return !f.takes(o.Name) })
	hasKeyed := slices.ContainsFunc(all, isKeyed)
	if hasKeyed {
		columns += upsertOptionColumns
	}
	var shown [][]any
	for _, o := range all {
		rows, bytes, err := ts.session.sizeOf(ctx, o)
		if errors.Is(err, catalog.ErrNotFound) {
			continue
		} else if err != nil {
			return nil, err
		}
		properties := o.Definition.Properties
		clusterBy := change.ClusterKey(o.Definition)
		if clusterBy != "" {
			clusterBy = "LINEAR" + clusterBy
		}
		kind := cmp.Or(properties["KIND"], "TABLE")
		if o.IsTemporary() {
			kind = "TEMPORARY"
		}
		row := []any{
			o.Created, o.Name.Object, o.Name.Database, o.Name.Schema, kind,
			storedValue(properties["COMMENT"]).text, clusterBy, rows, bytes, "", "0",
			yOrN(o.Definition.Evolve), yOrN(properties["ERROR_LOGGING"] == "TRUE" && !o.Definition.RedactRejects), yOrN(o.Definition.Iceberg != nil),
		}
		if hasKeyed {
			row = append(row, upsertOptionCells(o.Definition.Upsert)...)
		}
		shown = append(shown, row)
	}
	return listed(columns, shown...), err
}

func (s *Session) sizeOf(ctx context.Context, t catalog.Table) (rows, bytes int64, err error) {
	_, files, err := s.lake.Catalog.Snapshot(ctx, t)
	for _, file := range files {
		rows, bytes = rows+file.LiveRows(), bytes+file.Size
	}
	return rows, bytes, err
}

// describeRelation serves DESCRIBE TABLE and DESCRIBE VIEW, which each take either.
func (s *Session) describeRelation(noun string) func(context.Context, catalog.Name) (*Result, error) {
	return func(ctx context.Context, name catalog.Name) (*Result, error) {
		t, err := s.findRelation(ctx, noun, name)
		return describeColumns(t.Definition), err
	}
}

// findRelation finds a table, or else a view, which it gives as a table with only a name and columns.
func (s *Session) findRelation(ctx context.Context, noun string, name catalog.Name) (catalog.Table, error) {
	t, err := catalog.Find[catalog.TableDefinition](ctx, s.lake.Catalog, name)
	if !errors.Is(err, catalog.ErrNotFound) {
		return t, err
	}
	view, err := catalog.Find[catalog.ViewDefinition](ctx, s.lake.Catalog, name)
	if errors.Is(err, catalog.ErrNotFound) {
		return t, fmt.Errorf("%s %q %w", noun, name, catalog.ErrNotFound)
	}
	if err != nil {
		return t, err
	}
	t.Name = view.Name
	t.Definition.Columns, err = s.viewColumns(ctx, view)
	return t, err
}

// describeColumns has Snowflake's columns, and more if there is a foreign key to show or the table is keyed.
func describeColumns(d catalog.TableDefinition) *Result {
	columns := "name VARCHAR, type VARCHAR, kind VARCHAR, null? VARCHAR, default VARCHAR, primary key VARCHAR, unique key VARCHAR, " +
		"check VARCHAR, expression VARCHAR, comment VARCHAR, policy name VARCHAR, privacy domain VARCHAR, schema evolution record VARCHAR"
	hasForeign := slices.ContainsFunc(d.Keys, func(k catalog.Key) bool { return k.Kind == catalog.ForeignKey })
	if hasForeign {
		columns += ", foreign key VARCHAR"
	}
	if d.Upsert != nil {
		columns += ", upsert key VARCHAR, sequence by VARCHAR"
	}
	var rows [][]any
	for _, c := range d.Columns {
		keys := map[string][]string{}
		for _, k := range d.Keys {
			if slices.Contains(k.Columns, c.ID) {
				keys[k.Kind] = append(keys[k.Kind], k.References)
			}
		}
		fill := cmp.Or(identityClause(c.Identity), c.Default)
		row := []any{
			c.Name, describedType(c.Type), "COLUMN", yOrN(!c.NotNull), orNull(fill),
			yOrN(keys[catalog.PrimaryKey] != nil), yOrN(keys[catalog.UniqueKey] != nil),
			nil, nil, orNull(c.Comment), nil, nil, orNull(evolutionRecord(c.Evolution)),
		}
		if hasForeign {
			row = append(row, orNull(strings.Join(keys[catalog.ForeignKey], ", ")))
		}
		if u := d.Upsert; u != nil {
			row = append(row, yOrN(slices.Contains(u.Key, c.Name)), yOrN(u.SequenceBy == c.Name))
		}
		rows = append(rows, row)
	}
	return listed(columns, rows...)
}

// describedType spells a type as Snowflake does, with all of its parameters.
func describedType(t types.Type) string {
	switch k := t.Kind; {
	case k == types.Int:
		return types.Of(types.Number).String()
	case k == types.Varchar || k == types.Binary || k == types.Time || k.IsTimestamp():
		return fmt.Sprintf("%s(%d)", k, t.Length+t.Precision)
	default:
		return t.String()
	}
}

func evolutionRecord(e *types.Evolution) string {
	if e == nil {
		return ""
	}
	record := struct {
		Type  table.Change `json:"evolutionType"`
		Mode  string       `json:"evolutionMode"`
		File  string       `json:"fileName,omitempty"`
		Time  string       `json:"triggeringTime"`
		Query string       `json:"queryId"`
		Pipe  string       `json:"pipeId,omitempty"`
	}{table.NotNullDropped, "COPY", e.File, e.Time.UTC().Format(expr.TimestampLayout), e.LoadID, e.Pipe}
	if e.Added {
		record.Type = table.ColumnAdded
	}
	if e.File == "" {
		record.Mode = "SNOWPIPE_STREAMING"
	} else if e.Pipe != "" {
		record.Mode = "SNOWPIPE"
	}
	text, _ := json.Marshal(record) // strings cannot fail
	return string(text)
}
