package stage

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/penstock/penstock/internal/localfile"
)

// source is an open file of one of this package's backends.
type source interface {
	// ReadAt is asked only for ranges within the size of the version opened.
	io.ReaderAt
	io.Closer
	// version says what the content is at now.
	version() (string, error)
}

// pinnedReader holds a source to one version.
type pinnedReader struct {
	ctx  context.Context
	file File
	src  source
}

// pin takes over src, and closes it if it is not at the file's version.
func pin(ctx context.Context, file File, src source) (Reader, error) {
	r := &pinnedReader{ctx: ctx, file: file, src: src}
	if err := r.verify(); err != nil {
		release(src)
		return nil, err
	}
	return r, nil
}

func (r *pinnedReader) ReadAt(p []byte, off int64) (int, error) {
	if err := r.ctx.Err(); err != nil {
		return 0, err
	}
	if off < 0 {
		return 0, classify(r.file.Path, fmt.Errorf("negative offset %d", off))
	}
	want := int(min(int64(len(p)), max(r.file.Size-off, 0)))
	var n int
	var err error
	if want > 0 {
		n, err = r.src.ReadAt(p[:want], off)
	}
	if err != nil && !errors.Is(err, io.EOF) {
		return 0, classify(r.file.Path, err)
	}
	// Checking after the read also catches a change during it.
	if err := r.verify(); err != nil {
		return 0, err
	}
	switch {
	case n < want:
		return 0, &pathError{r.file.Path, ErrChanged, io.ErrUnexpectedEOF}
	case n < len(p):
		return n, io.EOF
	}
	return n, nil
}

func (r *pinnedReader) verify() error {
	version, err := r.src.version()
	if err == nil && version != r.file.Version {
		return &pathError{r.file.Path, ErrChanged, nil}
	}
	return classify(r.file.Path, err)
}

// KnownOpen implements localfile.WriterProbe.
func (r *pinnedReader) KnownOpen() bool { return localfile.KnownOpen(r.src) }

// KnownClosed implements localfile.WriterProbe.
func (r *pinnedReader) KnownClosed() bool { return localfile.KnownClosed(r.src) }

func (r *pinnedReader) Close() error { return classify(r.file.Path, r.src.Close()) }

// release closes what was only read, where a failure loses nothing.
func release(c io.Closer) { _ = c.Close() }
