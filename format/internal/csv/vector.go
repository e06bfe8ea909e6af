package csv

import (
	"bytes"
	"slices"

	"github.com/penstock/penstock/internal/convert"
	"github.com/penstock/penstock/internal/simd"
)

// index finds the delimiters of a window of text that starts with a record, 64
// bytes at a time. It goes by the parity of quotes, and so stops at the first
// byte that the tokenizer might read in another way.
type index struct {
	*dialect
	kernels simd.Kernels

	delimiters []uint32 // of fields and records alike
	recordEnds []uint32
	quoted     bool // some field is
	doubled    bool // some quoted field has a doubled quote
	returns    bool // some record ends with CRLF
	irregular  bool // the index stops short of the window's end

	fieldMasks, endMasks, quoteMasks, returnMasks, escapeMasks, spareMasks, insideMasks []uint64
	doubledBefore                                                                       []uint32 // by block: how many before it have a doubled quote
}

// carry is the last bit of each block's mask, handed to the next block.
type carry uint64

// next moves a mask one byte on, so that it marks the bytes after those it did.
func (c *carry) next(mask uint64) uint64 {
	shifted := mask<<1 | uint64(*c)
	*c = carry(mask >> 63)
	return shifted
}

func (x *index) build(window []byte) {
	// A window is most likely as the one before was.
	if x.quoted && !x.irregular && x.buildInOnePass(window) {
		return
	}
	x.buildInSteps(window)
}

func (x *index) buildInSteps(window []byte) {
	field, lastOfRecord, carriageReturn := absent, int(x.record[len(x.record)-1]), absent
	if x.field != "" {
		field = int(x.field[0])
	}
	if lastOfRecord == '\n' {
		carriageReturn = '\r'
	}
	x.mark(&x.fieldMasks, window, field)
	x.mark(&x.endMasks, window, lastOfRecord)
	x.quoted = x.mark(&x.quoteMasks, window, x.quote)
	x.returns = x.mark(&x.returnMasks, window, carriageReturn)
	escapes := x.mark(&x.escapeMasks, window, x.escapeUnquoted)
	if x.escape != absent && x.escape != x.escapeUnquoted && x.mark(&x.spareMasks, window, x.escape) {
		escapes = true
		merge(x.escapeMasks, x.spareMasks)
	}
	if x.record == "\r\n" {
		var afterReturn carry
		for i, returns := range x.returnMasks {
			x.endMasks[i] &= afterReturn.next(returns)
		}
	}

	blocks := len(x.endMasks)
	if x.doubled, x.irregular = false, false; x.quoted || escapes {
		blocks = x.dropQuoted(escapes)
	}
	merge(x.fieldMasks, x.endMasks)
	x.delimiters = x.kernels.Positions(x.delimiters[:0], x.fieldMasks[:blocks])
	x.recordEnds = x.kernels.Positions(x.recordEnds[:0], x.endMasks[:blocks])
}

func (x *index) mark(masks *[]uint64, window []byte, c int) (found bool) {
	if c == absent {
		*masks = append((*masks)[:0], make([]uint64, (len(window)+simd.BlockSize-1)/simd.BlockSize)...)
		return false
	}
	*masks, found = x.kernels.Equal(*masks, window, byte(c))
	return found
}

func merge(into, masks []uint64) {
	for i, mask := range masks[:len(into)] {
		into[i] |= mask
	}
}

// dropQuoted clears the delimiters that are inside quotes, and those from the
// first irregular byte on. It returns the number of blocks up to that byte.
func (x *index) dropQuoted(escapes bool) (blocks int) {
	blocks = len(x.quoteMasks)
	x.insideMasks, x.doubledBefore = slices.Grow(x.insideMasks[:0], blocks)[:blocks], slices.Grow(x.doubledBefore[:0], blocks+1)[:blocks+1]
	markInside(x.insideMasks, x.quoteMasks)
	last, irregular := x.firstStrayQuote()
	if x.returns || escapes || x.SingleLine {
		if block, more := x.firstOtherIrregular(); block < last {
			last, irregular = block, more
		} else if block == last {
			irregular |= more
		}
	}
	if x.irregular = irregular != 0; x.irregular {
		blocks = last + 1
		x.insideMasks[last] |= -(irregular & -irregular)
	}
	fieldMasks, endMasks := x.fieldMasks[:blocks], x.endMasks[:blocks]
	for i, inside := range x.insideMasks[:blocks] {
		fieldMasks[i], endMasks[i] = fieldMasks[i]&^inside, endMasks[i]&^inside
	}
	x.doubled = x.doubledBefore[blocks] > 0
	return blocks
}

// markInside marks from each opening quote up to its closing one.
func markInside(insideMasks, quoteMasks []uint64) {
	var inside uint64
	for i, quotes := range quoteMasks[:len(insideMasks)] {
		inside = prefixXOR(quotes) ^ uint64(int64(inside)>>63)
		insideMasks[i] = inside
	}
}

// firstStrayQuote finds the first block with a quote that neither starts nor ends a
// field, and is not doubled. It counts the doubled ones up to there.
func (x *index) firstStrayQuote() (block int, irregular uint64) {
	afterDelimiter := carry(1)
	var afterClosing carry
	n := len(x.quoteMasks)
	fieldMasks, endMasks, returnMasks, insideMasks, doubled := x.fieldMasks[:n], x.endMasks[:n], x.returnMasks[:n], x.insideMasks[:n], x.doubledBefore[:n+1]
	for i, quotes := range x.quoteMasks {
		inside := insideMasks[i]
		delimiters := (fieldMasks[i] | endMasks[i]) &^ inside
		opening, closed := quotes&inside, afterClosing.next(quotes&^inside)
		doubled[i+1] = doubled[i] + uint32(min(closed&opening, 1))
		if irregular = opening&^(afterDelimiter.next(delimiters)|closed) | closed&^(delimiters|opening|returnMasks[i]); irregular != 0 {
			return i, irregular
		}
	}
	return n, 0
}

// firstOtherIrregular is firstStrayQuote for what few windows have: a carriage return
// after a quote and before no line feed, an escape that has an effect, or a forbidden line end.
func (x *index) firstOtherIrregular() (block int, irregular uint64) {
	var afterClosing, afterClosingReturn, afterEscape carry
	for i, quotes := range x.quoteMasks {
		ends, returns, escapes, inside := x.endMasks[i], x.returnMasks[i], x.escapeMasks[i], x.insideMasks[i]
		irregular = afterClosingReturn.next(afterClosing.next(quotes&^inside)&returns) &^ ends
		irregular |= afterEscape.next(escapes) & (x.fieldMasks[i] | ends | returns | quotes | escapes)
		if x.Backslashes {
			irregular |= escapes
		}
		if x.SingleLine {
			irregular |= ends & inside
		}
		if irregular != 0 {
			return i, irregular
		}
	}
	return len(x.quoteMasks), 0
}

// prefixXOR sets each bit that has an odd number of set bits at or below it.
func prefixXOR(mask uint64) uint64 {
	mask ^= mask << 1
	mask ^= mask << 2
	mask ^= mask << 4
	mask ^= mask << 8
	mask ^= mask << 16
	return mask ^ mask<<32
}

// mayHaveDoubled reports whether a doubled quote is in one of the blocks of a quoted field's text.
func (x *index) mayHaveDoubled(text convert.Span) bool {
	return x.doubled && x.doubledBefore[text.Start/simd.BlockSize] != x.doubledBefore[text.End/simd.BlockSize+1]
}

// unquote turns a field of the index that starts with a quote into its text.
func (x *index) unquote(window, field []byte, scratch *[]byte) []byte {
	field = field[1 : len(field)-1]
	start := uint32(cap(window) - cap(field))
	if !x.mayHaveDoubled(convert.Span{Start: start, End: start + uint32(len(field))}) {
		return field
	}
	value := pieces{scratch: scratch}
	for i := 0; ; i += 2 {
		n := bytes.IndexByte(field[i:], byte(x.quote))
		if n < 0 {
			return value.finish(field, len(field))
		}
		i += n
		value.skip(field, i)
	}
}
