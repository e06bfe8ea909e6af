package statement

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"strings"

	"github.com/penstock/penstock/format"
	"github.com/penstock/penstock/internal/types"
	"github.com/penstock/penstock/pipe"
)

const inferSchemaColumns = "COLUMN_NAME VARCHAR, TYPE VARCHAR, NULLABLE BOOLEAN, EXPRESSION VARCHAR, FILENAMES VARCHAR, ORDER_ID INT"

func (s *Session) inferSchema(ctx context.Context, a *callArguments) (*Result, error) {
	const mostNamed = 1000 // files in one FILENAMES
	upper, maxFiles, maxRows := a.boolean("IGNORE_CASE"), a.limit("MAX_FILE_COUNT"), a.limit("MAX_RECORDS_PER_FILE")
	c, err := s.filesToInfer(ctx, a)
	if err != nil {
		return nil, err
	}
	if s.describing {
		return listed(inferSchemaColumns), nil
	}
	schema, files := &format.Schema{}, map[string][]string{}
	positions := map[string]int{} // within the files, from 1; below zero if they disagree
	err = s.pipes.InferEach(ctx, c, maxFiles, maxRows, func(path string, one *format.Schema) {
		schema.Merge(one)
		for i, column := range one.Columns() {
			key := types.Fold(column.Name)
			if len(files[key]) < mostNamed {
				files[key] = append(files[key], path)
			}
			if positions[key] = cmp.Or(positions[key], i+1); positions[key] != i+1 {
				positions[key] = -1
			}
		}
	})
	if err != nil {
		return nil, inSQL(err)
	}
	for _, warning := range schema.Warnings() {
		s.notice("%s", sqlWords(warning))
	}
	var rows [][]any
	for i, column := range schema.Columns() {
		name, typeName := column.Name, inferredTypeName(column.Type)
		if upper {
			name = strings.ToUpper(name)
		}
		var expression any
		if field := inferredField(c.Format, schema, column, i, positions[types.Fold(column.Name)]); field != "" {
			expression = field + "::" + typeName
		}
		rows = append(rows, []any{name, typeName, !column.NotNull, expression, strings.Join(files[types.Fold(column.Name)], ", "), i})
	}
	return listed(inferSchemaColumns, rows...), nil
}

func (s *Session) filesToInfer(ctx context.Context, a *callArguments) (c pipe.Copy, err error) {
	place, formatName, kind, nested := a.text("LOCATION"), a.text("FILE_FORMAT"), a.text("KIND"), a.boolean("INFER_NESTED_TYPES")
	switch c.Files = a.texts("FILES"); {
	case a.err != nil:
		return c, a.err
	case kind != "" && !strings.EqualFold(kind, "STANDARD"):
		return c, a.given["KIND"].Unsupported("a KIND other than STANDARD")
	case nested:
		return c, a.given["INFER_NESTED_TYPES"].Unsupported("INFER_NESTED_TYPES")
	}
	at, err := s.locationOf(place)
	if err != nil {
		return c, err
	}
	if err := s.locate(ctx, &at); err != nil {
		return c, err
	}
	c.From, c.Prefix = at.stage, at.path
	if c.Format, err = s.formatAt(ctx, at, formatName); err != nil {
		return c, err
	}
	switch _, isXML := c.Format.(format.XML); {
	case formatName == "":
		err = s.noteExtension(a.call.Place, "INFER_SCHEMA with no FILE_FORMAT")
	case strings.HasPrefix(at.stage, "%"):
		err = s.noteExtension(a.call.Place, "INFER_SCHEMA on a table's stage")
	case isXML:
		err = s.noteExtension(a.call.Place, "INFER_SCHEMA on XML")
	}
	return c, err
}

// inferredTypeName spells a type as Snowflake's INFER_SCHEMA does.
func inferredTypeName(t format.Type) string {
	switch t {
	case format.Int:
		return "NUMBER(38, 0)"
	case format.Float:
		return "REAL"
	case format.Varchar:
		return "TEXT"
	default:
		return strings.ReplaceAll(string(t), ",", ", ")
	}
}

var plainKey = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_]*$`)

// inferredField is where a column is in a record. It is empty if that depends on the file.
func inferredField(f format.Format, schema *format.Schema, column format.Column, i, position int) string {
	switch f.(type) {
	case format.Auto:
		return ""
	case format.CSV:
		if position != i+1 {
			return ""
		}
		return fmt.Sprintf("$%d", position)
	}
	switch {
	case i == 0 && column.Type == format.Variant && schema.Match() == format.MatchAuto && len(schema.Columns()) == 1:
		return "$1"
	case plainKey.MatchString(column.Name):
		return "$1:" + column.Name
	default:
		return `$1:"` + strings.ReplaceAll(column.Name, `"`, `""`) + `"`
	}
}
