package decode

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"sync/atomic"

	"github.com/penstock/penstock/internal/budget"
	"github.com/penstock/penstock/internal/filetype"
	"github.com/penstock/penstock/internal/parse"
	"github.com/penstock/penstock/internal/types"
)

// MaxBuffered limits a file that must be read by ranges and can only be read in
// sequence, being compressed as a whole or coming from a plain io.Reader.
const MaxBuffered = 256 << 20

// Input is a file for a format that reads it in its own way, by one call of
// Ranges or of Sequence. It tells the storage's faults from the data's.
type Input struct {
	ctx     context.Context
	source  parse.Source
	share   *budget.Share
	charged int
	failure atomic.Pointer[error]

	head    []byte // as stored; nil until it is read
	plain   []byte // the head after decompression
	decoder io.Closer
	size    int64
}

// NewInput wraps a source. The share may be nil. Call Close when done.
func NewInput(ctx context.Context, source parse.Source, share *budget.Share) *Input {
	return &Input{ctx: ctx, source: source, share: share}
}

// Name returns the file's name.
func (in *Input) Name() string { return in.source.Name }

// Size returns the bytes of the file after decompression, as far as it was read.
func (in *Input) Size() int64 { return in.size }

// Failure returns the first error of the storage, or the context's.
func (in *Input) Failure() error {
	if err := in.failure.Load(); err != nil {
		return *err
	}
	return context.Cause(in.ctx)
}

func (in *Input) fail(err error) error {
	in.failure.CompareAndSwap(nil, &err)
	return err
}

// Head returns up to HeadSize of the file's first bytes, as they are stored.
func (in *Input) Head() ([]byte, error) {
	if in.head == nil {
		in.head = make([]byte, HeadSize)
		n, _ := io.ReadFull(in.from(0), in.head) // a failure is kept
		in.head = in.head[:n]
		in.plain = in.head
	}
	return in.head, in.Failure()
}

func (in *Input) from(offset int64) io.Reader {
	if in.source.ReaderAt == nil {
		return storedSequence{in}
	}
	return io.NewSectionReader(storedRanges{in}, offset, in.source.Size-offset)
}

// Sequence returns the file's bytes under a compression, which it detects if
// that is empty or AUTO.
func (in *Input) Sequence(compression string) (*bufio.Reader, error) {
	head, err := in.Head()
	if err != nil {
		return nil, err
	}
	compression = Settle(compression, head, in.source.Name)
	in.Hold(Window(head, compression))
	const mostBuffer = 1 << 20
	size := mostBuffer
	if in.source.ReaderAt != nil {
		size = int(min(in.source.Size, mostBuffer))
	}
	stored := io.MultiReader(bytes.NewReader(head), bufio.NewReaderSize(in.from(int64(len(head))), size))
	file := Stored{Sequence: stored}
	if in.source.ReaderAt != nil {
		file.Ranges, file.Size = storedRanges{in}, in.source.Size
	}
	decoder, err := Unpack(file, compression)
	if err != nil {
		return nil, err
	}
	in.decoder = decoder
	plain := bufio.NewReaderSize(Counter{decoder, &in.size}, 64<<10)
	if head, err = plain.Peek(HeadSize); err != nil && err != io.EOF { //nolint:errorlint // only a bare io.EOF is a clean end
		return nil, err
	}
	in.plain = bytes.Clone(head)
	return plain, nil
}

// Ranges returns the file for reads from any goroutine. A read that reaches past
// the end is an error, and one that does not is none.
func (in *Input) Ranges() (_ io.ReaderAt, size int64, err error) {
	head, err := in.Head()
	if err != nil {
		return nil, 0, err
	}
	if in.source.ReaderAt != nil && Settle(autoName, head, in.source.Name) == filetype.NoneName {
		in.size = in.source.Size
		return storedRanges{in}, in.size, nil
	}
	plain, err := in.Sequence("")
	if err != nil {
		return nil, 0, err
	}
	in.Hold(muchMemory)
	whole, err := io.ReadAll(io.LimitReader(plain, MaxBuffered+1))
	if in.Hold(cap(whole) - muchMemory); len(whole) > MaxBuffered {
		err = types.Errorf(types.CodeTooLarge, "the file is over the limit of %d MiB for one that must be held in memory, because it "+
			"is compressed as a whole or its reader cannot seek", MaxBuffered>>20)
	}
	return bytes.NewReader(whole), int64(len(whole)), err
}

const muchMemory = 8 << 20

// Hold charges memory until Close. If it is much, it waits for the file's turn,
// so that files read at once do not each overdraw the budget.
func (in *Input) Hold(n int) {
	if in.share == nil {
		return
	}
	in.AwaitTurnFor(in.charged + n)
	in.charged += n
	in.share.Take(n)
}

// AwaitTurnFor waits for the file's turn if that many bytes are much.
func (in *Input) AwaitTurnFor(n int) { AwaitTurn(in.ctx, in.source.Turn, n) }

// AwaitTurn waits for a parse.Source's Turn if that many bytes are much.
func AwaitTurn(ctx context.Context, turn <-chan struct{}, n int) {
	if n >= muchMemory && turn != nil {
		select {
		case <-turn:
		case <-ctx.Done():
		}
	}
}

// Misfit refuses a file that begins as another kind than the wanted one. It
// returns nil if there is no telling.
func (in *Input) Misfit(wanted filetype.Kind) *types.Error {
	kind := filetype.Of(in.plain)
	if kind == filetype.Unknown {
		kind = filetype.OfText(in.plain)
	}
	if kind == filetype.Unknown || kind == wanted {
		return nil
	}
	return types.Errorf(types.CodeUnreadable, "this is %s, not %s", kind, wanted)
}

// Close gives back the decompressor and the memory. No read may be under way.
func (in *Input) Close() {
	if in.decoder != nil {
		_ = in.decoder.Close() // its faults were reported by its reads
	}
	if in.share != nil {
		in.share.Give(in.charged)
	}
	in.decoder, in.charged = nil, 0
}

type storedSequence struct{ *Input }

func (s storedSequence) Read(p []byte) (int, error) {
	if err := s.Failure(); err != nil {
		return 0, err
	}
	n, err := Fill(s.source.Reader, p)
	if err != nil && err != io.EOF { //nolint:errorlint // only a bare io.EOF is a clean end
		err = s.fail(err)
	}
	return n, err
}

type storedRanges struct{ *Input }

func (s storedRanges) ReadAt(p []byte, offset int64) (int, error) {
	if offset < 0 || int64(len(p)) > s.source.Size-offset {
		return 0, fmt.Errorf("%d bytes at %d lie outside the file: %w", len(p), offset, io.ErrUnexpectedEOF)
	}
	if err := s.Failure(); err != nil {
		return 0, err
	}
	if err := ReadRange(s.source.ReaderAt, p, offset); err != nil {
		return 0, s.fail(err)
	}
	return len(p), nil
}

// Settle returns a compression in upper case, detected if it is empty or AUTO.
func Settle(compression string, head []byte, fileName string) string {
	compression = strings.ToUpper(compression)
	switch {
	case compression != "" && compression != autoName:
		return compression
	case bytes.HasPrefix(head, []byte("PK")) && filetype.Of(head) == filetype.Zip:
		return Zip
	default:
		return filetype.DetectCompression(head, fileName)
	}
}

// Counter adds to Total the bytes read from Source.
type Counter struct {
	Source io.Reader
	Total  *int64
}

func (c Counter) Read(p []byte) (int, error) {
	n, err := c.Source.Read(p)
	*c.Total += int64(n)
	return n, err
}

// Fill differs from io.ReadFull in passing on the reader's own error, so that
// a reader's io.ErrUnexpectedEOF is not taken for the end of the file.
func Fill(r io.Reader, target []byte) (n int, err error) {
	const mostIdleReads = 100
	for idle := 0; n < len(target) && err == nil; {
		var got int
		got, err = r.Read(target[n:])
		if n += got; got > 0 {
			idle = 0
		} else if idle++; idle == mostIdleReads && err == nil {
			err = io.ErrNoProgress
		}
	}
	return n, err
}

// ReadRange fills the target from a file that should have those bytes.
func ReadRange(r io.ReaderAt, target []byte, offset int64) error {
	n, err := r.ReadAt(target, offset)
	switch {
	case err != nil && !errors.Is(err, io.EOF):
		return err
	case n < len(target):
		return fmt.Errorf("the file ends at byte %d, short of its listed size: %w", offset+int64(n), io.ErrUnexpectedEOF)
	}
	return nil
}
