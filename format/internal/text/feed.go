package text

import (
	"bufio"
	"bytes"
	"io"

	"github.com/penstock/penstock/format/internal/decode"
	"github.com/penstock/penstock/internal/parse"
)

// feed reads a file as UTF-8 text, a piece at a time. Plain text with a
// ReaderAt is read by ranges, in parallel; all else is read in sequence.
type feed struct {
	parser   *Parser
	expected decode.Text // with this file's encoding, once the first piece is read
	window   int         // of its decompressor

	head   *[]byte // the file's first bytes, read to detect its compression
	ranges io.ReaderAt
	size   int64 // after decompression; counted as it goes, unless read by ranges
	offset int64

	sequence io.Reader
	decoder  io.ReadCloser
	// A caller's Reader may block for ever, so only the caller's goroutine reads it.
	foreground bool
	latest     *piece
}

// piece is one read, under way until done is closed. Its buffer has room in
// front for the unfinished record that the piece before it ended with.
type piece struct {
	buffer     *[]byte
	start, end int
	err        error // io.EOF on the last piece
	done       chan struct{}
}

func (f *feed) open(source parse.Source) error {
	rest, err := f.readHead(source)
	if err != nil {
		return err
	}
	sample := (*f.head)[:min(len(*f.head), decode.HeadSize)]
	compression := decode.Settle(f.parser.options.Compression, sample, source.Name)
	f.expected = f.parser.expected
	if compression == "NONE" {
		if !source.Appended { // appended lines are no file, so their first bytes mean nothing
			f.expected.Encoding = f.expected.Encoding.For(sample)
			if err := f.expected.CheckStored(sample, source.Name); err != nil {
				return err
			}
		}
		if source.ReaderAt != nil && f.expected.Encoding.IsUTF8() && f.parser.options.SkipTrailer == 0 {
			f.ranges, f.size = source.ReaderAt, source.Size
			return nil
		}
	}
	f.foreground, f.window = source.ReaderAt == nil, decode.Window(sample, compression)
	var whole io.Reader = bytes.NewReader(*f.head)
	if rest != nil {
		whole = io.MultiReader(whole, rest)
	}
	decoder, err := decode.Unpack(decode.Stored{Sequence: whole, Ranges: source.ReaderAt, Size: source.Size}, compression)
	if err != nil {
		return err
	}
	f.decoder = decoder
	if compression == "NONE" {
		f.sequence = f.decode(decoder)
	} else {
		f.sequence = &decompressedText{feed: f}
	}
	if o := &f.parser.options; o.SkipTrailer > 0 {
		f.sequence = &trailerCutter{source: f.sequence, lines: o.SkipTrailer, lineEnd: o.LineEnd}
	}
	return nil
}

// decode returns the file's decompressed bytes as UTF-8.
func (f *feed) decode(plain io.Reader) io.Reader {
	return f.expected.Encoding.NewReader(decode.Counter{Source: plain, Total: &f.size})
}

// decompressedText looks for a byte order mark, and refuses a file that is no text. It does
// so in its first Read, since the decompressor must not run before its memory has been charged.
type decompressedText struct {
	feed *feed
	text io.Reader // nil before the first Read
}

func (d *decompressedText) Read(p []byte) (int, error) {
	if d.text == nil {
		f := d.feed
		head := make([]byte, decode.HeadSize)
		n, _ := decode.Fill(f.decoder, head) // the decompressor repeats its error
		head = head[:n]
		f.expected.Encoding = f.expected.Encoding.For(head)
		if err := f.expected.CheckDecompressed(head); err != nil {
			return 0, err
		}
		d.text = f.decode(io.MultiReader(bytes.NewReader(head), f.decoder))
	}
	return d.text.Read(p)
}

// readHead returns the rest of the file, or nil if there is none. From a
// ReaderAt it takes a whole chunk, so that a small file costs one request.
func (f *feed) readHead(source parse.Source) (rest io.Reader, err error) {
	if source.ReaderAt == nil {
		f.head = f.parser.buffer(decode.HeadSize)
		n, err := decode.Fill(source.Reader, *f.head)
		if *f.head = (*f.head)[:n]; err == io.EOF { //nolint:errorlint // only a bare io.EOF is a clean end
			return nil, nil
		}
		return source.Reader, err
	}
	n := min(source.Size, int64(max(f.parser.chunkSize, decode.HeadSize)))
	f.head = f.parser.buffer(int(n))
	if err := decode.ReadRange(source.ReaderAt, *f.head, 0); err != nil || n == source.Size {
		return nil, err
	}
	return &lazyBuffer{source: io.NewSectionReader(source.ReaderAt, n, source.Size-n), size: f.parser.chunkSize}, nil
}

// lazyBuffer is a bufio.Reader that costs nothing if it is never read.
type lazyBuffer struct {
	source   io.Reader
	size     int
	buffered *bufio.Reader
}

func (l *lazyBuffer) Read(p []byte) (int, error) {
	if l.buffered == nil {
		l.buffered = bufio.NewReaderSize(l.source, l.size)
	}
	return l.buffered.Read(p)
}

// exhausted reports whether the last piece is known to have been started.
func (f *feed) exhausted() bool {
	switch {
	case f.latest == nil:
		return false
	case f.ranges != nil:
		return f.offset == f.size
	default:
		return isClosed(f.latest.done) && f.latest.err != nil
	}
}

// next starts reading the next piece. The first is read before next returns,
// so that a small file needs no goroutine.
func (f *feed) next() *piece {
	size := f.parser.chunkSize
	room, previous, offset := size, f.latest, f.offset
	if f.ranges != nil {
		size = int(min(int64(size), f.size-offset))
		f.offset += int64(size)
	}
	// The first piece has nothing in front of it, and is often the only one.
	if previous == nil && f.ranges == nil {
		const firstOfUnknown = 32 << 10
		room, size = 0, min(size, firstOfUnknown)
	} else if previous == nil && f.offset == f.size {
		room = 0
	}
	p := &piece{buffer: f.parser.buffer(room + size), start: room, done: alreadyDone}
	f.latest = p
	if previous == nil || f.foreground {
		f.read(p, previous, offset)
		return p
	}
	p.done = make(chan struct{})
	go func() {
		defer close(p.done)
		f.read(p, previous, offset)
	}()
	return p
}

func (f *feed) read(p, previous *piece, offset int64) {
	var n int
	if target := (*p.buffer)[p.start:]; f.ranges != nil {
		n, p.err = f.readAt(target, offset)
	} else {
		n, p.err = f.readAfter(target, previous)
	}
	p.end = p.start + n
}

func (f *feed) readAt(target []byte, offset int64) (int, error) {
	end := offset + int64(len(target))
	if end <= int64(len(*f.head)) {
		copy(target, (*f.head)[offset:])
	} else if err := decode.ReadRange(f.ranges, target, offset); err != nil {
		return 0, err
	}
	if end == f.size {
		return len(target), io.EOF
	}
	return len(target), nil
}

func (f *feed) readAfter(target []byte, previous *piece) (int, error) {
	if previous != nil {
		if <-previous.done; previous.err != nil {
			return 0, previous.err
		}
	}
	return decode.Fill(f.sequence, target)
}

// close is called once no piece is being read.
func (f *feed) close() {
	if f.decoder != nil {
		_ = f.decoder.Close() // its faults were reported by its reads
	}
	if f.head != nil {
		f.parser.buffers.Put(f.head)
	}
	f.decoder, f.head = nil, nil
}

// alreadyDone stands for work that needed no goroutine.
var alreadyDone = func() chan struct{} {
	done := make(chan struct{})
	close(done)
	return done
}()

func isClosed(c chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}
