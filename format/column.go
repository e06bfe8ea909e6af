package format

import (
	"fmt"

	"github.com/penstock/penstock/internal/types"
)

// Type is a column's type as SQL declares it, in any case. Snowflake's synonyms
// and parameters are understood: "BIGINT", "NUMBER(15,2)", "VARCHAR(40)".
type Type string

// The types that need no parameters, and their Arrow types.
const (
	Int          Type = "INT"           // int64
	Float        Type = "FLOAT"         // float64
	Boolean      Type = "BOOLEAN"       // bool
	Varchar      Type = "VARCHAR"       // utf8
	Binary       Type = "BINARY"        // binary
	Date         Type = "DATE"          // date32
	Time         Type = "TIME"          // time64 in microseconds
	Timestamp    Type = "TIMESTAMP_NTZ" // timestamp in microseconds: a wall clock, with no zone
	TimestampLTZ Type = "TIMESTAMP_LTZ" // timestamp in microseconds, UTC
	TimestampTZ  Type = "TIMESTAMP_TZ"  // timestamp in microseconds, UTC
	Variant      Type = "VARIANT"       // utf8: any JSON value
	Object       Type = "OBJECT"        // utf8: a JSON object
	Array        Type = "ARRAY"         // utf8: a JSON array
)

// Number is an exact decimal of up to 38 digits, scale of them after the
// point. Its Arrow type is decimal128.
func Number(precision, scale int) Type { return Type(fmt.Sprintf("NUMBER(%d,%d)", precision, scale)) }

// Column is what a [Reader] makes of one field.
type Column struct {
	_       struct{} // literals must name their fields, so that there can be more
	Name    string
	Type    Type
	NotNull bool // reject a row that has no value for it
}

func resolve(columns []Column) ([]types.Column, error) {
	resolved := make([]types.Column, len(columns))
	for i, c := range columns {
		t, err := types.Parse(string(c.Type))
		if err != nil {
			return nil, fmt.Errorf("column %q: %w", c.Name, err)
		}
		resolved[i] = types.Column{Name: c.Name, Type: t, NotNull: c.NotNull}
	}
	return resolved, types.CheckColumns(resolved)
}
