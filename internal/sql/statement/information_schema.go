package statement

import (
	"cmp"
	"context"
	"errors"

	"github.com/penstock/penstock/internal/catalog"
	"github.com/penstock/penstock/internal/types"
)

// tablesView is INFORMATION_SCHEMA.TABLES.
func (s *Session) tablesView(ctx context.Context, database catalog.Name) (*Result, error) {
	const columns = "TABLE_CATALOG VARCHAR, TABLE_SCHEMA VARCHAR, TABLE_NAME VARCHAR, TABLE_TYPE VARCHAR, IS_TRANSIENT VARCHAR, " +
		"ROW_COUNT INT, BYTES INT, CREATED TIMESTAMP_LTZ, COMMENT VARCHAR"
	tables, views, err := s.relationsOf(ctx, database)
	if err != nil {
		return nil, err
	}
	var rows [][]any
	for _, t := range tables {
		count, bytes, err := s.sizeOf(ctx, t)
		if errors.Is(err, catalog.ErrNotFound) {
			continue
		} else if err != nil {
			return nil, err
		}
		said, sort := t.Definition.Properties, "BASE TABLE"
		if t.IsTemporary() {
			sort = "TEMPORARY TABLE"
		}
		rows = append(rows, []any{
			t.Name.Database, t.Name.Schema, t.Name.Object, sort, yesOrNo(said["KIND"] == "TRANSIENT"),
			count, bytes, t.Created, orNull(storedValue(said["COMMENT"]).text),
		})
	}
	for _, v := range views {
		comment := storedValue(v.Definition.Properties["COMMENT"]).text
		rows = append(rows, []any{v.Name.Database, v.Name.Schema, v.Name.Object, "VIEW", nil, nil, nil, v.Created, orNull(comment)})
	}
	return listed(columns, rows...), nil
}

// columnsView is INFORMATION_SCHEMA.COLUMNS, for tables alone.
func (s *Session) columnsView(ctx context.Context, database catalog.Name) (*Result, error) {
	const columns = "TABLE_CATALOG VARCHAR, TABLE_SCHEMA VARCHAR, TABLE_NAME VARCHAR, COLUMN_NAME VARCHAR, ORDINAL_POSITION INT, " +
		"COLUMN_DEFAULT VARCHAR, IS_NULLABLE VARCHAR, DATA_TYPE VARCHAR, CHARACTER_MAXIMUM_LENGTH INT, NUMERIC_PRECISION INT, " +
		"NUMERIC_SCALE INT, IS_IDENTITY VARCHAR, COMMENT VARCHAR, SCHEMA_EVOLUTION_RECORD VARCHAR"
	tables, _, err := s.relationsOf(ctx, database)
	var rows [][]any
	for _, t := range tables {
		for i, c := range t.Definition.Columns {
			name, length, precision, scale := standardType(c.Type)
			rows = append(rows, []any{
				t.Name.Database, t.Name.Schema, t.Name.Object, c.Name, i + 1, orNull(c.Default), yesOrNo(!c.NotNull),
				name, length, precision, scale, yesOrNo(c.Identity.Step != 0), orNull(c.Comment), orNull(evolutionRecord(c.Evolution)),
			})
		}
	}
	return listed(columns, rows...), err
}

// pipesView is INFORMATION_SCHEMA.PIPES.
func (s *Session) pipesView(ctx context.Context, database catalog.Name) (*Result, error) {
	const columns = "PIPE_CATALOG VARCHAR, PIPE_SCHEMA VARCHAR, PIPE_NAME VARCHAR, PIPE_OWNER VARCHAR, DEFINITION VARCHAR, " +
		"IS_AUTOINGEST_ENABLED VARCHAR, NOTIFICATION_CHANNEL_NAME VARCHAR, CREATED TIMESTAMP_LTZ, LAST_ALTERED TIMESTAMP_LTZ, " +
		"COMMENT VARCHAR, PATTERN VARCHAR"
	if err := s.requireSchema(ctx, database); err != nil {
		return nil, err
	}
	pipes, err := pipeStatements{s}.list(ctx, filter{in: database})
	var rows [][]any
	for _, p := range pipes {
		rows = append(rows, []any{
			p.Name.Database, p.Name.Schema, p.Name.Object, nil, p.copyText(), yesOrNo(p.options.AutoIngest), orNull(p.status.EventSource),
			p.Created, nil, orNull(p.Definition.Properties[pipeComment]), orNull(p.load.Pattern),
		})
	}
	return listed(columns, rows...), err
}

// stagesView is INFORMATION_SCHEMA.STAGES.
func (s *Session) stagesView(ctx context.Context, database catalog.Name) (*Result, error) {
	const columns = "STAGE_CATALOG VARCHAR, STAGE_SCHEMA VARCHAR, STAGE_NAME VARCHAR, STAGE_URL VARCHAR, STAGE_REGION VARCHAR, " +
		"STAGE_TYPE VARCHAR, STAGE_OWNER VARCHAR, COMMENT VARCHAR, CREATED TIMESTAMP_LTZ, LAST_ALTERED TIMESTAMP_LTZ"
	if err := s.requireSchema(ctx, database); err != nil {
		return nil, err
	}
	stages, err := objectsWithin[catalog.StageDefinition](ctx, s, database)
	var rows [][]any
	for _, o := range stages {
		stageType := "External Named"
		if o.Definition.URL == "" {
			stageType = "Internal Named"
		}
		comment := storedValue(o.Definition.Properties["COMMENT"]).text
		rows = append(rows, []any{o.Name.Database, o.Name.Schema, o.Name.Object, orNull(o.Definition.URL), nil, stageType, nil, orNull(comment), o.Created, nil})
	}
	return listed(columns, rows...), err
}

// standardType gives NULL for each parameter that the type lacks.
func standardType(t types.Type) (name string, length, precision, scale any) {
	switch t.Kind {
	case types.Int:
		return "NUMBER", nil, types.MaxPrecision, 0
	case types.Number:
		return "NUMBER", nil, t.Precision, t.Scale
	case types.Varchar:
		return "TEXT", t.Length, nil, nil
	default:
		return t.Kind.String(), nil, nil, nil
	}
}

func (s *Session) relationsOf(ctx context.Context, database catalog.Name) (tables []catalog.Table, views []storedView, err error) {
	tables, err = s.tablesWithin(ctx, database)
	all, listErr := catalog.List[catalog.ViewDefinition](ctx, s.lake.Catalog)
	for _, view := range all {
		if sameName(view.Name.Database, database.Database) {
			views = append(views, view)
		}
	}
	return tables, views, cmp.Or(s.requireSchema(ctx, database), err, listErr)
}

func yesOrNo(is bool) string {
	if is {
		return "YES"
	}
	return "NO"
}
