package convert

//go:generate go -C ../simd/_generate run ./convert -out ../../convert/kernels_amd64.s -stubs ../../convert/kernels_amd64.go -pkg convert

import (
	"encoding/binary"
	"math"
	"slices"

	"github.com/penstock/penstock/internal/column"
	"github.com/penstock/penstock/internal/simd"
	"github.com/penstock/penstock/internal/types"
)

// To make a slice of each text costs a parser about as much as to convert the text. So the
// commonest values are converted from where they lie, by their positions alone: unsigned
// numbers of up to eight bytes, ISO dates, and text. Every other value is left to Append.

// Span is where a text lies in some data.
type Span struct{ Start, End uint32 }

const (
	// Slack is how far past the end of its data AppendSpans may read.
	Slack = 32
	// vectorLanes is how many spans a vector kernel takes at once.
	vectorLanes = 4
)

// TakesSpans reports whether AppendSpans can convert any value.
func (c *Converter) TakesSpans() bool {
	const mostScale = 7
	switch c.typ.Kind {
	case types.Varchar:
		return true
	case types.Date:
		return c.model == nil
	case types.Int, types.Number:
		hasPlainPoint := c.options.Numbers == "" || c.options.Numbers == DecimalPoint
		return hasPlainPoint && !c.refusesCodes() && c.typ.Scale <= mostScale && column.LayoutOf(c.typ) == column.Int64s
	default:
		return false
	}
}

// AppendSpans is Append for the leading spans whose texts are of the commonest kind, and returns
// their number. It stops at an empty span. The converter must take spans, and data must have Slack.
func (c *Converter) AppendSpans(v *column.Vector, data []byte, spans []Span, k simd.Kernels) (done int) {
	data = data[:len(data)+Slack]
	switch c.typ.Kind {
	case types.Varchar:
		return appendTextSpans(v, data, spans, c.typ.Length, k)
	case types.Date:
		out := room(&v.Int32s, len(spans))
		if whole := len(spans) &^ (vectorLanes - 1); whole > 0 && k.HasAVX2() {
			done = datesAVX2(&out[0], &data[0], &spans[0].Start, whole)
		}
		done += datesPortable(out[done:], data, spans[done:])
		v.Int32s = v.Int32s[:len(v.Int32s)+done]
	default:
		out, rule := room(&v.Int64s, len(spans)), c.numberRule()
		if whole := len(spans) &^ (vectorLanes - 1); whole > 0 && k.HasAVX2() {
			fields := [...]uint64{rule.pointMask, rule.point, rule.beforePoint, rule.afterPoint, rule.one, rule.most}
			done = numbersAVX2(&out[0], &data[0], &spans[0].Start, whole, &fields)
		}
		done += numbersPortable(out[done:], data, spans[done:], &rule)
		v.Int64s = v.Int64s[:len(v.Int64s)+done]
	}
	return done
}

// room returns n elements that follow those of s in its memory.
func room[T any](s *[]T, n int) []T {
	if cap(*s)-len(*s) < n {
		*s = slices.Grow(*s, n)
	}
	return (*s)[len(*s):][:n]
}

// numberRule reads a word of digit values that has no point, or as many digits after the point as the column.
type numberRule struct {
	pointMask, point        uint64 // the word has its point if its bits under the mask are these
	beforePoint, afterPoint uint64
	one                     uint64 // unscaled
	most                    uint64
}

func (c *Converter) numberRule() numberRule {
	rule := numberRule{point: 1, one: powersOfTen[c.typ.Scale], most: math.MaxInt64} // no word has that point
	if c.typ.Kind == types.Number {
		rule.most = powersOfTen[c.typ.Precision] - 1
	}
	if c.typ.Scale > 0 {
		unit := uint64(1) << (8 * (7 - c.typ.Scale))
		rule.pointMask, rule.point = 0xff*unit, ('.'^'0')*unit
		rule.beforePoint, rule.afterPoint = unit-1, -(unit << 8)
	}
	return rule
}

func numbersPortable(out []int64, data []byte, spans []Span, rule *numberRule) int {
	out = out[:len(spans)]
	for i, s := range spans {
		shift := 64 - 8*uint64(s.End-s.Start)
		if shift >= 64 {
			return i
		}
		word := (binary.LittleEndian.Uint64(data[s.Start:]) ^ zeroDigits) << shift
		factor := rule.one
		if word&rule.pointMask == rule.point {
			word, factor = word&rule.beforePoint<<8|word&rule.afterPoint, 1
		}
		value := eightDigits(word) * factor
		if nonDigits(word) != 0 || value > rule.most {
			return i
		}
		out[i] = int64(value)
	}
	return len(spans)
}

func datesPortable(out []int32, data []byte, spans []Span) int {
	out = out[:len(spans)]
	for i, s := range spans {
		if int(s.End-s.Start) != dateLength {
			return i
		}
		// This is isoDate, in the parts that the compiler inlines.
		text := data[s.Start:][:dateLength]
		year, month, spelled := isoMonth(text)
		day, exists := isoDay(text, month)
		if !spelled || !exists || year == 0 {
			return i
		}
		out[i] = int32(daysSince1970(year, month, day))
	}
	return len(spans)
}

// appendTextSpans takes texts of at most limit bytes.
func appendTextSpans(v *column.Vector, data []byte, spans []Span, limit int, k simd.Kernels) (done int) {
	// If the vector has room for all of the data, the texts need not be measured.
	if cap(v.Bytes)-len(v.Bytes) < len(data) {
		size := Slack
		for _, s := range spans {
			length := int(s.End - s.Start)
			if length == 0 || length > limit {
				break // as the kernel will
			}
			size += length
		}
		room(&v.Bytes, size)
	}
	all, ends := v.Bytes[:cap(v.Bytes)], room(&v.Offsets, len(spans))
	if len(spans) > 0 && k.HasAVX2() {
		done = textsAVX2(&all[0], &ends[0], &data[0], &spans[0].Start, len(spans), len(v.Bytes), limit)
	} else {
		done = textsPortable(all, ends, data, spans, len(v.Bytes), limit)
	}
	v.Offsets = v.Offsets[:len(v.Offsets)+done]
	v.Bytes = v.Bytes[:v.Offsets[len(v.Offsets)-1]]
	return done
}

func textsPortable(room []byte, ends []int32, data []byte, spans []Span, filled, limit int) int {
	ends = ends[:len(spans)]
	for i, s := range spans {
		length := int(s.End - s.Start)
		if length == 0 || length > limit {
			return i
		}
		if length <= Slack {
			// The next text overwrites the surplus.
			moved := [Slack]byte(data[s.Start:])
			*(*[Slack]byte)(room[filled:]) = moved
		} else {
			copy(room[filled:], data[s.Start:s.End])
		}
		filled += length
		ends[i] = int32(filled)
	}
	return len(spans)
}
