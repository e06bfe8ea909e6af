package cloud

import (
	"context"
	"errors"
	"fmt"
	"io"

	"golang.org/x/sync/errgroup"

	"github.com/penstock/penstock/stage"
)

const (
	// A read is cut into ranges of this size, which are fetched at once.
	rangeSize  = 8 << 20
	mostRanges = 8
	// mostIdleTries is how often in a row a connection may break with nothing read.
	mostIdleTries = 3
)

type reader struct {
	ctx    context.Context
	bucket Bucket
	file   stage.File // whose Path is its whole key
}

func (r *reader) ReadAt(p []byte, offset int64) (int, error) {
	if err := r.ctx.Err(); err != nil {
		return 0, err
	}
	if offset < 0 {
		return 0, fmt.Errorf("negative offset %d", offset)
	}
	n := int(min(int64(len(p)), max(r.file.Size-offset, 0)))
	ranges, ctx := errgroup.WithContext(r.ctx)
	ranges.SetLimit(mostRanges)
	for start := 0; start < n; start += rangeSize {
		ranges.Go(func() error { return r.fill(ctx, p[start:min(start+rangeSize, n)], offset+int64(start)) })
	}
	if err := ranges.Wait(); err != nil {
		return 0, err
	}
	if n < len(p) {
		return n, io.EOF
	}
	return n, nil
}

// fill resumes where a connection broke.
func (r *reader) fill(ctx context.Context, p []byte, offset int64) error {
	for idle := 0; len(p) > 0; {
		reply, err := r.bucket.Get(ctx, r.file, offset, int64(len(p)))
		if err != nil {
			return err
		}
		length, err := reply.Check(r.file, offset)
		if err != nil {
			reply.Close()
			return err
		}
		n, err := readBody(reply.Body, p, length)
		reply.Close()
		if errors.Is(err, errLongBody) {
			return err
		}
		p = p[n:]
		offset += int64(n)
		idle++
		if n > 0 {
			idle = 0
		}
		if idle == mostIdleTries {
			return Fault(ctx, 0, err)
		}
		if err := ctx.Err(); err != nil {
			return err
		}
	}
	return nil
}

var errLongBody = errors.New("the service sent more bytes than its reply promised")

// readBody reads a body of that promised length, or as much as p holds. It returns
// how many bytes can be used, which is some even if the connection broke.
func readBody(body io.Reader, p []byte, length int64) (int, error) {
	if length > int64(len(p)) { // the service ignored the end of the range
		return io.ReadFull(body, p)
	}
	// io.ReadFull would drop an error that comes with the last bytes, as a bad checksum does.
	var n int
	var err error
	for n < int(length) && err == nil {
		var more int
		more, err = body.Read(p[n:length])
		n += more
	}
	if n < int(length) {
		return n, fmt.Errorf("the reply ended after %d of %d bytes: %w", n, length, err)
	}
	if err == nil {
		// Reaching the end also frees the connection for the next request.
		_, err = io.ReadFull(body, make([]byte, 1))
	}
	switch {
	case err == nil:
		return 0, errLongBody
	case errors.Is(err, io.EOF):
		return n, nil
	default:
		return 0, err
	}
}

func (*reader) Close() error { return nil }
