package spell

import (
	"time"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"
	"github.com/apache/arrow/go/v17/arrow/memory"

	"github.com/penstock/penstock/internal/raw"
	"github.com/penstock/penstock/internal/types"
)

// Arrow's times have no place for a types.Extra. A record that Penstock made must still
// give whole values when it comes back, to be printed, unloaded or appended to a channel.
// So the array's data has the Extras as a child, which Arrow's own code never looks for in
// an array of times. A slice of the array keeps the child, and a copy drops it.

// ExtrasChild returns the children of an array of times that has those Extras.
func ExtrasChild(extras []types.Extra) []arrow.ArrayData {
	if len(extras) == 0 {
		return nil
	}
	buffers := []*memory.Buffer{nil, memory.NewBufferBytes(raw.Bytes(extras))}
	return []arrow.ArrayData{array.NewData(arrow.PrimitiveTypes.Int32, len(extras), buffers, nil, 0, 0)}
}

// withExtras completes the times that when reads from an array.
func withExtras(values arrow.Array, when func(row int) time.Time) func(row int) time.Time {
	children := values.Data().Children()
	if len(children) != 1 || children[0].DataType().ID() != arrow.INT32 {
		return when
	}
	extras := arrow.Int32Traits.CastFromBytes(children[0].Buffers()[1].Bytes())
	extras = extras[min(values.Data().Offset(), len(extras)):]
	return func(row int) time.Time {
		if row >= len(extras) {
			return when(row)
		}
		return types.Extra(extras[row]).Time(when(row).UnixMicro())
	}
}
