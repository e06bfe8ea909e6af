package decode

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strings"
	"sync"

	"github.com/klauspost/compress/zstd"

	"github.com/penstock/penstock/internal/filetype"
	"github.com/penstock/penstock/internal/types"
)

// Making a decoder costs more than running it on a small file.
var idleDecoders = sync.Pool{New: func() any { return &decoders{input: bufio.NewReaderSize(nil, 64<<10)} }}

var (
	errEnd      = errors.New("no stream is left") // unlike io.EOF, no decoder can return it
	errTrailing = errors.New("other data follows its end")
)

// Decompress returns the plain bytes of r, under a compression that is not AUTO.
// It reads nothing until the first Read.
//
// Read ends in io.EOF only if all of r was sound. It reports bad data as a
// *types.Error, and an error of r unchanged. Close leaves r open, and must not
// run during a Read.
func Decompress(r io.Reader, compression string) (io.ReadCloser, error) {
	if err := CheckCompression(compression); err != nil {
		return nil, err
	}
	switch compression = strings.ToUpper(compression); compression {
	case "", autoName:
		return nil, errors.New("the compression AUTO must be settled before decompressing")
	case filetype.NoneName:
		return io.NopCloser(r), nil
	}
	d := &decompressor{compression: compression, source: source{r: r}, decoders: idleDecoders.Get().(*decoders)}
	d.input.Reset(&d.source)
	return d, nil
}

// source remembers what the decoders would hide: whether storage failed, and
// how the file starts.
type source struct {
	r        io.Reader
	failure  error
	head     [HeadSize]byte
	headSize int
}

func (s *source) Read(p []byte) (int, error) {
	if s.failure != nil {
		return 0, s.failure
	}
	for range 100 { // as bufio does, but a stall must count as the storage's fault
		n, err := s.r.Read(p)
		s.headSize += copy(s.head[s.headSize:], p[:n])
		if err != io.EOF {
			s.failure = err
		}
		if n > 0 || err != nil {
			return n, err
		}
	}
	s.failure = io.ErrNoProgress
	return 0, s.failure
}

type decompressor struct {
	compression string
	source      source
	*decoders
	stream io.Reader // nil before each stream
	opened bool      // a stream has been begun
	err    error
}

func (d *decompressor) Read(p []byte) (n int, err error) {
	for n == 0 && len(p) > 0 && d.err == nil {
		if n, err = d.step(p); err != nil {
			d.err = d.blame(err)
		}
	}
	return n, d.err
}

func (d *decompressor) step(p []byte) (int, error) {
	if d.stream == nil {
		return 0, d.nextStream()
	}
	n, err := d.stream.Read(p)
	if err == io.EOF {
		d.stream, err = nil, nil
	}
	return n, err
}

// nextStream returns errEnd when the input stops. Only gzip comes here for a
// second stream: the zstd and bzip2 decoders go on by themselves.
func (d *decompressor) nextStream() (err error) {
	next, _ := d.input.Peek(2) // the source keeps any failure
	if len(next) == 0 {
		return errEnd
	}
	if d.opened && (d.compression != filetype.GzipName || !strings.HasPrefix(filetype.GzipMagic, string(next))) {
		return errTrailing
	}
	d.opened = true
	d.stream, err = d.open(d.compression)
	return err
}

// blame decides whether an error is the fault of the storage or of the data.
func (d *decompressor) blame(err error) error {
	if !errors.Is(err, errEnd) && d.source.headSize < HeadSize {
		_, _ = d.input.Peek(HeadSize) // fills the head
	}
	switch {
	case d.source.failure != nil:
		return d.source.failure
	case errors.Is(err, errEnd):
		return io.EOF
	}
	head := d.source.head[:d.source.headSize]
	return types.Errorf(types.CodeCompression, "cannot decompress the file as %s: %s%s", d.compression, cause(err), misfit(head, d.compression))
}

func cause(err error) string {
	switch {
	case errors.Is(err, io.ErrUnexpectedEOF), errors.Is(err, io.EOF):
		return "the data is cut short"
	case errors.Is(err, errChecksum), errors.Is(err, zstd.ErrCRCMismatch):
		return errChecksum.Error()
	case errors.Is(err, zstd.ErrWindowSizeExceeded), errors.Is(err, zstd.ErrDecoderSizeExceeded):
		return fmt.Sprintf("it needs more than the zstd window limit of %d MiB, or is corrupt", maxZstdWindow>>20)
	case errors.Is(err, errTrailing):
		return err.Error()
	}
	return fmt.Sprintf("the data is not valid (%v)", err)
}

// misfit says what the file looks like, if that is not the given compression.
func misfit(head []byte, compression string) string {
	kind := filetype.Of(head)
	switch {
	case kind.Compression() == compression:
		return ""
	case kind.Compression() != "":
		return fmt.Sprintf("; it seems to be %s, so set Compression to %s or AUTO", kind, kind.Compression())
	case kind != filetype.Unknown:
		return "; it seems to be " + kind.String()
	case filetype.IsPlainText(head):
		return "; it seems to be plain text, so set Compression to NONE or AUTO"
	}
	return ""
}

func (d *decompressor) Close() error {
	if d.decoders != nil {
		const mostKept = 8 << 20
		if Window(d.source.head[:d.source.headSize], d.compression) > mostKept {
			d.zstd = nil
		}
		d.input.Reset(nil)
		idleDecoders.Put(d.decoders)
		d.decoders, d.stream, d.err = nil, nil, fs.ErrClosed
	}
	return nil
}
