// Package inflate decompresses DEFLATE (RFC 1951). One gzip stream cannot be
// shared among cores, so its speed bounds the load of such a file. Go's other
// inflaters take their input a byte at a time; this one takes a word.
package inflate

//go:generate go -C ../../../internal/simd/_generate run ./inflate -out ../../../format/internal/inflate/kernels_amd64.s -stubs ../../../format/internal/inflate/kernels_amd64.go -pkg inflate

import (
	"bufio"
	"encoding/binary"
	"errors"
	"io"

	"github.com/penstock/penstock/internal/simd"
)

const (
	historySize  = 32 << 10
	outputSize   = 128 << 10
	longestMatch = 258
	// overrun is how far one step may write: a match, in whole moves, after literals.
	overrun = longestMatch + 3*move
	move    = 16
	// margin is how far one step may read: the longest header, and a word.
	margin = 640
)

var (
	errCode     = errors.New("a block has a code that it does not define")
	errDistance = errors.New("a match starts before the data does")
)

// Reader decompresses one stream. Reset must come first.
type Reader struct {
	source *bufio.Reader
	input  []byte // peeked from source, or else padded
	bit    uint   // the position in input
	end    uint   // of the real bits in input
	padded [2 * margin]byte

	block, storedLeft   int
	last, hasFixedCodes bool
	lengths             [lengthTableSize]entry // and literals
	distances           [distanceTableSize]entry

	output         [historySize + outputSize + overrun]byte
	given, written uint
	err            error
}

// Reset starts on the stream that is next in source, whose buffer must be of at
// least 1 KiB. After io.EOF, source is at the byte that follows the stream.
func (r *Reader) Reset(source *bufio.Reader) {
	r.source, r.input, r.bit, r.end = source, nil, 0, 0
	r.block, r.last, r.given, r.written, r.err = betweenBlocks, false, 0, 0, nil
}

// Read implements io.Reader. It takes any error of the source for its end, and
// so gives io.ErrUnexpectedEOF.
func (r *Reader) Read(p []byte) (int, error) {
	if r.given == r.written && r.written >= historySize+outputSize {
		copy(r.output[:], r.output[r.written-historySize:r.written])
		r.given, r.written = historySize, historySize
	}
	for r.given == r.written && r.err == nil {
		r.err = r.step()
	}
	if r.given == r.written {
		return 0, r.err
	}
	n := copy(p, r.output[r.given:r.written])
	r.given += uint(n)
	return n, nil
}

func (r *Reader) step() (err error) {
	if r.block == betweenBlocks && r.last {
		_, _ = r.source.Discard(int(r.bit+7) / 8) // they are buffered
		return io.EOF
	}
	if !r.isPadded() && r.bit+8*margin > r.end {
		r.refill()
	}
	before := r.written
	switch {
	case r.block == betweenBlocks:
		err = r.readHeader()
	case r.block == stored:
		err = r.copyStored()
	case r.isPadded():
		err = r.decode(r.bit + 1) // a step at a time, to keep all that was whole
	case simd.Best().HasAVX2():
		err = r.decodeQuickly(r.end - 64)
	default:
		err = r.decode(r.end - 64)
	}
	if r.bit > r.end {
		r.written = before
		return io.ErrUnexpectedEOF
	}
	return err
}

func (r *Reader) isPadded() bool { return r.end < 8*uint(len(r.input)) }

// refill pads the end of the source with zeros, so that no step need look for it.
func (r *Reader) refill() {
	_, _ = r.source.Discard(int(r.bit / 8)) // they are buffered
	_, _ = r.source.Peek(margin + 1)
	r.input, _ = r.source.Peek(r.source.Buffered())
	if r.bit, r.end = r.bit%8, 8*uint(len(r.input)); len(r.input) <= margin {
		clear(r.padded[copy(r.padded[:], r.input):])
		r.input = r.padded[:]
	}
}

// peek returns at least 57 bits.
func (r *Reader) peek() uint64 { return binary.LittleEndian.Uint64(r.input[r.bit/8:]) >> (r.bit % 8) }

func (r *Reader) take(n uint) int {
	value := r.peek() & (1<<n - 1)
	r.bit += n
	return int(value)
}

func (r *Reader) copyStored() error {
	available := r.input[r.bit/8 : r.end/8]
	n := copy(r.output[r.written:historySize+outputSize], available[:min(len(available), r.storedLeft)])
	r.bit, r.written = r.bit+8*uint(n), r.written+uint(n)
	if r.storedLeft -= n; r.storedLeft == 0 {
		r.block = betweenBlocks
	} else if n == 0 {
		return io.ErrUnexpectedEOF
	}
	return nil
}

// decodeQuickly is decode by a kernel, which stops at each step that is rare or wrong, and leaves that to decode.
func (r *Reader) decodeQuickly(stop uint) error {
	const kernelMargin = 40 // bytes of input that the kernel may read, from the start on
	const outputLimit = historySize + outputSize
	inputLimit := uint(len(r.input)) - kernelMargin
	for r.block != betweenBlocks && r.bit < stop && r.written < outputLimit {
		if r.bit/8 < inputLimit {
			r.bit, r.written = decodeBMI(&r.input[0], r.bit, inputLimit, &r.output[0], r.written, outputLimit, (*uint32)(&r.lengths[0]), (*uint32)(&r.distances[0]))
		}
		if err := r.decode(min(r.bit+1, stop)); err != nil {
			return err
		}
	}
	return nil
}

// decode goes on until the input reaches stop, or the output or the block ends.
// A step loads one word, which is enough for three short literals or any match.
func (r *Reader) decode(stop uint) (err error) {
	input, bit, at := r.input, r.bit, r.written
	for bit < stop && at < historySize+outputSize {
		word := binary.LittleEndian.Uint64(input[bit/8:bit/8+8]) >> (bit % 8)
		e := r.lengths[word%(1<<lengthBits)]
		if e&isLiteral != 0 {
			r.output[at] = byte(e >> 16)
			word, bit, at = word>>e.width(), bit+e.width(), at+1
			if e = r.lengths[word%(1<<lengthBits)]; e&isLiteral != 0 {
				r.output[at] = byte(e >> 16)
				word, bit, at = word>>e.width(), bit+e.width(), at+1
				if e = r.lengths[word%(1<<lengthBits)]; e&isLiteral != 0 {
					r.output[at] = byte(e >> 16)
					bit, at = bit+e.width(), at+1
				}
			}
			continue
		}
		if e&(isLink|isEnd|isInvalid) != 0 {
			if e&isLink != 0 {
				e = follow(r.lengths[:], e, lengthBits, word)
			}
			if e&isLiteral != 0 {
				r.output[at] = byte(e >> 16)
				bit, at = bit+e.width(), at+1
				continue
			}
			if e&(isEnd|isInvalid) != 0 {
				if bit, r.block = bit+e.width(), betweenBlocks; e&isInvalid != 0 {
					err = errCode
				}
				break
			}
		}
		length := e.decode(word)
		word, bit = word>>e.width(), bit+e.width()
		if e = r.distances[word%(1<<distanceBits)]; e&isLink != 0 {
			e = follow(r.distances[:], e, distanceBits, word)
		}
		distance := e.decode(word)
		if bit += e.width(); distance-1 >= at { // an invalid code has no distance
			err = errDistance
			break
		}

		end := at + length
		if distance < move && distance < length {
			for ; at < end; at++ {
				r.output[at] = r.output[at-distance]
			}
			continue
		}
		// What a move writes past the end, the next step overwrites.
		for ; at < end; at += move {
			moved := [move]byte(r.output[at-distance : at-distance+move])
			*(*[move]byte)(r.output[at : at+move]) = moved
		}
		at = end
	}
	r.bit, r.written = bit, at
	return err
}
