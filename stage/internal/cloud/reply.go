package cloud

import (
	"errors"
	"fmt"
	"io"

	"github.com/penstock/penstock/stage"
)

// Reply is a service's answer to a ranged read.
type Reply struct {
	Body io.ReadCloser
	// ContentRange is empty if the service ignored the range.
	ContentRange string
	// ContentLength may be [UnknownSize].
	ContentLength int64
}

// Close ends a reply that was only read, so a failure to close loses nothing.
func (r Reply) Close() { _ = r.Body.Close() }

var errNotStored = errors.New("the service sent other bytes than the stored ones")

// Check returns the length that the reply promises, if its headers show that the
// body has the file's stored bytes from that offset on.
//
// The version alone does not show that. A service or a proxy may ignore the range,
// or compress or expand the file on its way, and still keep the ETag. Such a body,
// cut off at the stored size, would pass for the whole file.
func (r Reply) Check(file stage.File, offset int64) (length int64, err error) {
	if r.ContentRange == "" {
		switch {
		case r.ContentLength == UnknownSize:
			return 0, fmt.Errorf("%w: its reply has no range and no length", errNotStored)
		case r.ContentLength != file.Size:
			return 0, wrongSize(file, r.ContentLength)
		case offset > 0:
			return 0, fmt.Errorf("%w: it ignored the range of a read", errNotStored)
		}
		return file.Size, nil
	}
	var first, last, size int64
	_, err = fmt.Sscanf(r.ContentRange, "bytes %d-%d/%d", &first, &last, &size)
	length = last - first + 1
	switch {
	case err != nil || first != offset || last < first || last >= size:
		return 0, fmt.Errorf("%w: it sent the range %.80q for the bytes from %d", errNotStored, r.ContentRange, offset)
	case size != file.Size:
		return 0, wrongSize(file, size)
	case r.ContentLength != UnknownSize && r.ContentLength != length:
		return 0, fmt.Errorf("%w: it sent %d bytes for a range of %d", errNotStored, r.ContentLength, length)
	}
	return length, nil
}

func wrongSize(file stage.File, size int64) error {
	cause := errNotStored
	if file.Weak { // it can grow within its version
		cause = stage.ErrChanged
	}
	return fmt.Errorf("%w: its reply is for a file of %d bytes, not %d", cause, size, file.Size)
}
