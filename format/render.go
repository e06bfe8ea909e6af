package format

import (
	"encoding/base64"
	"io"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"

	"github.com/penstock/penstock/internal/spell"
	"github.com/penstock/penstock/internal/types"
)

var (
	shown = spell.Style{TrimDecimals: true}
	// asJSON has binary as channels and encoding/json read it.
	asJSON = spell.Style{TrimDecimals: true, Binary: base64.StdEncoding.AppendEncode}
	// asLines also keeps all that a channel needs to load the same values.
	asLines = spell.Style{TrimDecimals: true, Binary: base64.StdEncoding.AppendEncode, Offsets: true, OmitNullVariants: true}
)

// Text spells one value of a record from a [Reader] or a table: numbers exactly,
// binary in hex, dates and times in ISO 8601, and NULL as "NULL". A zoned timestamp
// is in UTC, and ends in Z. No fraction has trailing zeros.
func Text(values arrow.Array, row int) string {
	if values.IsNull(row) {
		return "NULL"
	}
	if text := shown.Scalar(values); text != nil {
		return string(text(nil, row))
	}
	return values.ValueStr(row)
}

// AppendJSON appends one value of a record's field as [WriteJSON] has it, except
// that a TIMESTAMP_TZ is in UTC.
func AppendJSON(dst []byte, field arrow.Field, values arrow.Array, row int) ([]byte, error) {
	return asJSON.JSON(values, types.KindOf(field).IsJSON())(dst, row)
}

// WriteJSON writes a line for each row, with a JSON object of its values as
// [Text] spells them, but binary is base64 and a TIMESTAMP_TZ has its own offset.
// NaN and the infinities are strings. A VARIANT is itself, and has no key if it is
// NULL, since JSON's null is one of its values. A channel loads the lines as the same values.
func WriteJSON(w io.Writer, rows array.RecordReader) (err error) {
	var lines []byte
	for rows.Next() {
		record := rows.Record()
		object := asLines.Object(record.Schema().Fields(), record.Columns())
		lines = lines[:0]
		for row := range int(record.NumRows()) {
			if lines, err = object(lines, row); err != nil {
				return err
			}
			lines = append(lines, '\n')
		}
		if _, err := w.Write(lines); err != nil {
			return err
		}
	}
	return rows.Err()
}
