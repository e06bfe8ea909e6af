package rowjson

import (
	"encoding/base64"
	"fmt"
	"reflect"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/penstock/penstock/internal/spell"
)

// Record appends a line for each row. A string field that Penstock marked as a
// VARIANT, OBJECT or ARRAY is taken for JSON.
func (e *Encoder) Record(dst []byte, record arrow.Record) (_ []byte, err error) {
	spellRow := e.Style().Object(record.Schema().Fields(), record.Columns())
	for row := 0; row < int(record.NumRows()) && e.hasRoom(dst); row++ {
		if dst, err = spellRow(dst, row); err != nil {
			return dst, fmt.Errorf("row %d: %w", row+1, err)
		}
		dst = append(dst, '\n')
	}
	return dst, nil
}

// Style returns how the arrays of a record are spelled.
func (e *Encoder) Style() spell.Style {
	return spell.Style{Binary: base64.StdEncoding.AppendEncode, Offsets: true, OmitNullVariants: true, Other: e.otherArrow}
}

func (e *Encoder) otherArrow(dst []byte, values arrow.Array, row int) ([]byte, error) {
	return e.dynamic(dst, reflect.ValueOf(values.GetOneForMarshal(row)))
}
