package datafile

import (
	"encoding/binary"
	"math"
	"slices"

	"github.com/apache/arrow/go/v17/arrow/decimal128"

	"github.com/penstock/penstock/internal/column"
	"github.com/penstock/penstock/internal/types"
)

// Extent is what is known of a file or a row group without reading its rows.
type Extent struct {
	Rows    int64
	Columns []Stats // of those that the file has
}

// Extent returns that of the whole file.
func (f File) Extent() Extent { return Extent{f.Rows, f.Columns} }

// Stats returns those of a column, or nil if the file lacks the column.
func (e Extent) Stats(fieldID int) *Stats {
	for i := range e.Columns {
		if e.Columns[i].FieldID == fieldID {
			return &e.Columns[i]
		}
	}
	return nil
}

// Has reports whether the file has a column.
func (e Extent) Has(fieldID int) bool { return e.Stats(fieldID) != nil }

// Range returns values that enclose all of a column's but NULL, in the order in
// which NaN is highest. It reports false if a bound is missing.
func (s *Stats) Range(t types.Type) (lower, upper column.Value, ok bool) {
	if s.Lower == nil || s.Upper == nil {
		return lower, upper, false
	}
	lower, hasLower := decodeBound(t, s.Lower)
	upper, hasUpper := decodeBound(t, s.Upper)
	if s.NaNs > 0 {
		upper.Float = math.NaN()
	}
	// Bounds leave out the digits beyond the microsecond.
	if (t.Kind == types.Time || t.Kind.IsTimestamp()) && t.Precision > types.DefaultTimePrecision {
		upper.Extra = types.NewExtra(0, 999)
	}
	return lower, upper, hasLower && hasUpper
}

func decodeBound(t types.Type, bound []byte) (v column.Value, ok bool) {
	switch k := t.Kind; {
	case k == types.Varchar || k == types.Binary:
		return column.Value{Text: bound}, true
	case k == types.Number && len(bound) > 0 && len(bound) <= 16:
		return column.Value{Decimal: decodeDecimal(bound)}, true
	case k == types.Boolean && len(bound) == 1:
		return column.Value{Bool: bound[0] != 0}, true
	case k == types.Date && len(bound) == 4:
		return column.Value{Int: int64(int32(binary.LittleEndian.Uint32(bound)))}, true
	case k == types.Float && len(bound) == 8:
		return column.Value{Float: math.Float64frombits(binary.LittleEndian.Uint64(bound))}, true
	case (k == types.Int || k == types.Time || k.IsTimestamp()) && len(bound) == 8:
		return column.Value{Int: int64(binary.LittleEndian.Uint64(bound))}, true
	default:
		return v, false
	}
}

// decodeDecimal takes big-endian two's complement.
func decodeDecimal(bound []byte) decimal128.Num {
	var full [16]byte
	for i := range full {
		full[i] = byte(int8(bound[0]) >> 7)
	}
	copy(full[len(full)-len(bound):], bound)
	return decimal128.New(int64(binary.BigEndian.Uint64(full[:8])), binary.BigEndian.Uint64(full[8:]))
}

// Groups returns the extent of each row group, for the columns that are read.
func (r *Reader) Groups() []Extent {
	groups := r.file.RowGroups
	extents := make([]Extent, len(groups))
	for i, group := range groups {
		extents[i].Rows = group.NumRows
		for c := range r.cursors {
			cursor := &r.cursors[c]
			stored := group.Columns[cursor.position].MetaData.Statistics
			stats := Stats{FieldID: cursor.ID, Nulls: stored.NullCount, Lower: stored.MinValue, Upper: stored.MaxValue}
			if cursor.Type.Kind == types.Number {
				stats.Lower = icebergDecimal(&cursor.field, slices.Clone(stats.Lower))
				stats.Upper = icebergDecimal(&cursor.field, slices.Clone(stats.Upper))
			}
			extents[i].Columns = append(extents[i].Columns, stats)
		}
	}
	return extents
}

// SkipGroups leaves out each row group whose flag is set. It is called before Next.
func (r *Reader) SkipGroups(skipped []bool) { r.skipped = skipped }
