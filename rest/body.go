package rest

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"strings"
	"sync"
	"time"
	"unicode/utf8"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"golang.org/x/sync/semaphore"

	"github.com/penstock/penstock/channel"
)

// limits are the most bytes of a body, as sent and after decompression.
type limits struct{ sent, plain int64 }

var (
	rowLimits = limits{4 << 20, channel.MaxAppendSize}
	// The longest list of files fits, even with JSON's escapes for all that is not ASCII.
	fileListLimits = limits{16 << 20, 16 << 20}
	controlLimits  = limits{1 << 20, 1 << 20}
)

const (
	sentRoom  = 64 << 20
	plainRoom = 4 * channel.MaxAppendSize
	// firstBufferSize is all that a body holds before any of it has arrived.
	firstBufferSize = 512
	// zstdWindow is what RFC 9659 lets HTTP use.
	zstdWindow = 8 << 20
	// patience is how long a request waits for room before it gets 429.
	patience = 10 * time.Second
)

// bodies bounds the bytes that requests hold. A request takes room for what was
// sent before it takes room to expand it, so none waits for one that waits for it.
type bodies struct {
	sent  *room
	plain *semaphore.Weighted
}

func newBodies() *bodies {
	return &bodies{newRoom(sentRoom), semaphore.NewWeighted(plainRoom)}
}

// patiently returns a context whose cause is errBusy once it has waited too long.
func patiently(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeoutCause(ctx, patience, errBusy)
}

func reserve(ctx context.Context, room *semaphore.Weighted, n int64) (release func(), err error) {
	ctx, cancel := patiently(ctx)
	defer cancel()
	if room.Acquire(ctx, n) != nil {
		return nil, context.Cause(ctx)
	}
	return sync.OnceFunc(func() { room.Release(n) }), nil
}

// read returns a whole body, decompressed. The caller calls release, once or
// more, when it has done with it.
func (b *bodies) read(r *http.Request, most limits) (body []byte, release func(), err error) {
	var expand func(io.Reader) (io.ReadCloser, error)
	switch strings.ToLower(strings.Join(r.Header.Values("Content-Encoding"), ",")) {
	case "", "identity":
	case "gzip", "x-gzip":
		expand = func(r io.Reader) (io.ReadCloser, error) { return gzip.NewReader(r) }
	case "zstd":
		expand = expandZstd
	default:
		return nil, nil, malformed("the Content-Encoding must be gzip, zstd or none")
	}
	body, release, err = b.receive(r, most.sent)
	if err != nil || expand == nil {
		return body, release, err
	}
	defer release()
	return b.expand(r.Context(), body, expand, most.plain)
}

func expandZstd(r io.Reader) (io.ReadCloser, error) {
	decoder, err := zstd.NewReader(r, zstd.WithDecoderConcurrency(1), zstd.WithDecoderLowmem(true),
		zstd.WithDecoderMaxWindow(zstdWindow), zstd.WithDecoderMaxMemory(channel.MaxAppendSize))
	if err != nil {
		return nil, err
	}
	return decoder.IOReadCloser(), nil
}

func tooLarge(limit int64, when string) error {
	return &refusal{http.StatusRequestEntityTooLarge, "REQUEST_TOO_LARGE", fmt.Sprintf("the body is over the limit of %d bytes %s", limit, when)}
}

func (b *bodies) receive(r *http.Request, limit int64) (body []byte, release func(), err error) {
	if r.ContentLength > limit {
		return nil, nil, tooLarge(limit, "as sent")
	}
	if r.Body == nil {
		return nil, func() {}, nil
	}
	if r.ContentLength >= 0 {
		limit = r.ContentLength
	}
	in := &upload{room: b.sent, limit: limit}
	if err := in.readAll(r.Context(), r.Body); err != nil {
		in.release()
		return nil, nil, err
	}
	return in.buffer, sync.OnceFunc(in.release), nil
}

// upload is a body as it arrives. It holds room for the capacity of its buffer.
type upload struct {
	room   *room
	limit  int64
	buffer []byte
}

func (u *upload) readAll(ctx context.Context, body io.Reader) error {
	for int64(len(u.buffer)) < u.limit {
		if err := u.growIfFull(ctx); err != nil {
			return err
		}
		n, err := body.Read(u.buffer[len(u.buffer):cap(u.buffer)])
		u.buffer = u.buffer[:len(u.buffer)+n]
		if err != nil {
			return refusalOfRead(err)
		}
	}
	_, err := io.ReadFull(body, make([]byte, 1))
	if err != nil {
		return refusalOfRead(err)
	}
	return tooLarge(u.limit, "as sent")
}

func (u *upload) growIfFull(ctx context.Context) error {
	if len(u.buffer) < cap(u.buffer) {
		return nil
	}
	held := int64(cap(u.buffer))
	size := min(max(2*held, firstBufferSize), u.limit)
	if err := u.room.take(ctx, size-held, u.limit-held); err != nil {
		return err
	}
	u.buffer = append(make([]byte, 0, size), u.buffer...)
	return nil
}

func (u *upload) release() { u.room.giveBack(int64(cap(u.buffer))) }

// refusalOfRead returns nil at the clean end of a body.
func refusalOfRead(err error) error {
	switch {
	case err == io.EOF: //nolint:errorlint // only a bare io.EOF is a clean end
		return nil
	case errors.Is(err, os.ErrDeadlineExceeded):
		return errTimeout
	default:
		return malformed("the body broke off")
	}
}

func (b *bodies) expand(ctx context.Context, sent []byte, open func(io.Reader) (io.ReadCloser, error), limit int64) (body []byte, release func(), err error) {
	if release, err = reserve(ctx, b.plain, max(limit, zstdWindow)); err != nil {
		return nil, nil, err
	}
	plain, err := open(bytes.NewReader(sent))
	if err == nil {
		body, err = io.ReadAll(io.LimitReader(plain, limit+1))
		err = errors.Join(err, plain.Close())
	}
	switch {
	case int64(len(body)) > limit:
		err = tooLarge(limit, "after decompression")
	case errors.Is(err, zstd.ErrWindowSizeExceeded), errors.Is(err, zstd.ErrDecoderSizeExceeded):
		err = tooLarge(zstdWindow, "for the window of zstd")
	case err != nil:
		err = malformed("the body is cut short or corrupt, or is not of its Content-Encoding")
	default:
		return body, release, nil
	}
	release()
	return nil, nil, err
}

// readJSON takes an empty body for an empty object. The shape is for the error.
func readJSON[T any](b *bodies, r *http.Request, shape string) (value T, err error) {
	body, release, err := b.read(r, controlLimits)
	if err != nil {
		return value, err
	}
	defer release()
	if len(bytes.TrimSpace(body)) > 0 && (!utf8.Valid(body) || json.Unmarshal(body, &value) != nil) {
		return value, malformed("the body must be JSON such as %s", shape)
	}
	return value, nil
}
