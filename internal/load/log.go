package load

import (
	"bytes"
	"io"
	"iter"
	"sync"
)

const logBlock = 64 << 10

// Log holds the text of appends, in blocks that are recycled. The first block grows
// with its text instead, so that thousands of tables with one row each cost little.
type Log struct {
	Blocks *sync.Pool
	first  []byte
	blocks []*[logBlock]byte // after the first
	size   int
}

// Size returns the bytes written.
func (l *Log) Size() int { return l.size }

// Write copies text to the end.
func (l *Log) Write(text []byte) {
	if l.size < logBlock {
		n := min(len(text), logBlock-l.size)
		l.first = append(l.first, text[:n]...)
		l.size += n
		text = text[n:]
	}
	for len(text) > 0 {
		if l.size%logBlock == 0 {
			block, ok := l.Blocks.Get().(*[logBlock]byte)
			if !ok {
				block = new([logBlock]byte)
			}
			l.blocks = append(l.blocks, block)
		}
		n := copy(l.blocks[len(l.blocks)-1][l.size%logBlock:], text)
		l.size += n
		text = text[n:]
	}
}

// Release empties the log.
func (l *Log) Release() {
	for _, block := range l.blocks {
		l.Blocks.Put(block)
	}
	*l = Log{Blocks: l.Blocks}
}

// piece returns the start of the text from one offset to another.
func (l *Log) piece(from, to int) []byte {
	block := l.first
	if from >= logBlock {
		block = l.blocks[from/logBlock-1][:]
	}
	rest := block[from%logBlock:]
	return rest[:min(len(rest), to-from)]
}

func (l *Log) pieces(from, to int) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		for from < to && yield(l.piece(from, to)) {
			from += len(l.piece(from, to))
		}
	}
}

func (l *Log) countLines(from, to int) (n int64) {
	for piece := range l.pieces(from, to) {
		n += int64(bytes.Count(piece, []byte{'\n'}))
	}
	return n
}

// appendReader reads the text of some of a log's appends, one after another.
type appendReader struct {
	log     *Log
	appends []*Append
	read    int // of the first

	// If the rows of the first are typed, they become lines one at a time.
	nextRow int
	line    []byte
	lineEnd int // of that line, within the append
}

func (r *appendReader) Read(p []byte) (n int, err error) {
	for n < len(p) {
		if len(r.appends) == 0 {
			return n, io.EOF
		}
		if a := r.appends[0]; a.Start+r.read < a.End {
			copied := copy(p[n:], r.unread(a))
			n += copied
			r.read += copied
		} else {
			*r = appendReader{log: r.log, appends: r.appends[1:], line: r.line}
		}
	}
	return n, nil
}

// unread returns the start of what is left of the first append.
func (r *appendReader) unread(a *Append) []byte {
	if a.Typed == nil {
		return r.log.piece(a.Start+r.read, a.End)
	}
	if r.read == r.lineEnd {
		r.line = a.Typed.AppendLine(r.line[:0], r.nextRow)
		r.nextRow++
		r.lineEnd += len(r.line)
	}
	return r.line[len(r.line)-(r.lineEnd-r.read):]
}
