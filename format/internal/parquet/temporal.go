package parquet

import (
	"encoding/binary"
	"math"

	"github.com/parquet-go/parquet-go/format"

	"github.com/penstock/penstock/format/internal/columnar"
	"github.com/penstock/penstock/internal/column"
	"github.com/penstock/penstock/internal/types"
)

const julianDayOf1970 = 2440588

var (
	errTimeRange      = types.Errorf(types.CodeTime, "a time of day is not within 00:00 and 24:00")
	errEndOfDay       = types.Errorf(types.CodeTime, "a time of day is 24:00:00, the end of the day, and a TIME must be before 24:00")
	errDateRange      = types.Errorf(types.CodeDate, "a date is infinite")
	errTimestampRange = types.Errorf(types.CodeTimestamp, "a timestamp is infinite, or out of the range of 292,000 years around 1970")
)

// infinity is how DuckDB stores an infinite timestamp. It also stands for any
// value that microseconds cannot hold, until its row is settled.
const infinity = math.MaxInt64

// fromUnit returns nil for a unit that is not known.
func fromUnit(unit format.TimeUnit) converter {
	switch unit.Value.(type) {
	case *format.MilliSeconds:
		return fromMillis
	case *format.MicroSeconds:
		return widen
	case *format.NanoSeconds:
		return fromNanos
	}
	return nil
}

func isNanos(unit format.TimeUnit) bool {
	_, ok := unit.Value.(*format.NanoSeconds)
	return ok
}

func fromSeconds(a *columnar.Array, stored *column.Vector) { toMicros(a, stored, 1_000_000) }

func fromMillis(a *columnar.Array, stored *column.Vector) { toMicros(a, stored, 1000) }

func toMicros(a *columnar.Array, stored *column.Vector, perUnit int64) {
	first, most := len(a.Int64s), infinity/perUnit
	widen(a, stored)
	for i, n := range a.Int64s[first:] {
		a.Int64s[first+i] = n * perUnit
		if n > most || n < -most {
			a.Int64s[first+i] = infinity
		}
	}
}

func fromNanos(a *columnar.Array, stored *column.Vector) {
	first := len(a.Int64s)
	widen(a, stored)
	for row := first; row < len(a.Int64s); row++ {
		micros, nanos := columnar.FloorDiv(a.Int64s[row], 1000)
		a.Int64s[row] = micros
		a.SetNanos(row, uint16(nanos))
	}
}

// fromInt96 reads nanoseconds within a Julian day. Spark lets its microseconds
// wrap around as it moves them to that epoch, so they wrap back here.
func fromInt96(a *columnar.Array, stored *column.Vector) {
	first := len(a.Int64s)
	values := extend(&a.Int64s, stored.Len())
	for i := range values {
		value := stored.Text(i)
		if values[i] = 0; len(value) == 0 {
			continue
		}
		micros, nanos := columnar.FloorDiv(int64(binary.LittleEndian.Uint64(value)), 1000)
		day := int64(int32(binary.LittleEndian.Uint32(value[8:])))
		values[i] = (day-julianDayOf1970)*columnar.MicrosPerDay + micros
		if max(day, -day) > infinity/columnar.MicrosPerDay || max(micros, -micros) > columnar.MicrosPerDay {
			values[i] = infinity
		}
		a.SetNanos(first+i, uint16(nanos))
	}
}

func settleTimes(a *columnar.Array, first int) {
	for i, micros := range a.Int64s[first:] {
		if micros == columnar.MicrosPerDay { // DuckDB and PostgreSQL allow it
			a.Fail(first+i, errEndOfDay)
		} else if micros < 0 || micros > columnar.MicrosPerDay {
			a.Fail(first+i, errTimeRange)
		}
	}
}
