package cloud

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/penstock/penstock/stage"
)

const (
	// partSize is that of the first thousand parts. Each further thousand is
	// larger by as much, since a file may have only 10,000.
	partSize = 8 << 20
	// partsAtOnce are sent while one more fills.
	partsAtOnce = 2
)

// Upload is one new version of an object: either Put alone, or Begin, the Parts,
// and then Complete or Abort. It does not keep the data after a call. Put and
// Complete honour the CreateMode, and give the File's Version and Modified. A call
// that returns [ErrThrottled] may be made again.
type Upload interface {
	Put(ctx context.Context, data []byte) (stage.File, error)
	Begin(ctx context.Context) error
	// Part is called for several numbers at once. They start at 1.
	Part(ctx context.Context, number int, data []byte) error
	Complete(ctx context.Context, parts int) (stage.File, error)
	Abort(ctx context.Context) error
}

// SettleCreate decides an IfAbsent write that found its key taken. The object in
// the way is the write's own if the reply to an earlier attempt was lost, so every
// such write marks its object. found, hasMark and lookErr come from a look at the key.
func SettleCreate(key string, found stage.File, hasMark bool, lookErr error) (stage.File, error) {
	switch {
	case lookErr == nil && hasMark:
		return found, nil
	case lookErr == nil, errors.Is(lookErr, stage.ErrNotFound):
		return stage.File{}, fmt.Errorf("%w: %q", stage.ErrExists, key)
	case errors.Is(lookErr, stage.ErrDenied): // a writer needs no right to read
		return stage.File{}, fmt.Errorf("%w: %q (who wrote it could not be read: %v)", stage.ErrExists, key, lookErr) //nolint:errorlint // the class is ErrExists alone
	default:
		return stage.File{}, fmt.Errorf("checking whether this upload wrote %q: %w", key, lookErr)
	}
}

var errEnded = errors.New("the writer was already committed or aborted")

type writer struct {
	ctx    context.Context
	path   string
	upload Upload // nil once ended

	buffer []byte
	size   int64
	parts  int
	failed error

	sending  *errgroup.Group
	partsCtx context.Context
	cancel   context.CancelFunc
}

func newWriter(ctx context.Context, path string, upload Upload) *writer {
	w := &writer{ctx: ctx, path: path, upload: upload}
	ctx, w.cancel = context.WithCancel(ctx)
	w.sending, w.partsCtx = errgroup.WithContext(ctx)
	w.sending.SetLimit(partsAtOnce)
	return w
}

func (w *writer) check() error {
	if w.upload == nil {
		return errEnded
	}
	return cmp.Or(w.failed, w.ctx.Err(), context.Cause(w.partsCtx))
}

func (w *writer) Write(p []byte) (n int, err error) {
	for err = w.check(); err == nil && n < len(p); err = w.check() {
		room := partSize*(1+w.parts/1000) - len(w.buffer)
		if room == 0 {
			w.send()
			continue
		}
		piece := p[n:min(n+room, len(p))]
		w.buffer, w.size, n = append(w.buffer, piece...), w.size+int64(len(piece)), n+len(piece)
	}
	return n, err
}

func (w *writer) send() {
	if w.parts == 0 {
		if w.failed = w.upload.Begin(w.ctx); w.failed != nil {
			return
		}
	}
	w.parts++
	upload, number, data := w.upload, w.parts, w.buffer
	w.sending.Go(func() error { return upload.Part(w.partsCtx, number, data) })
	w.buffer = nil
}

func (w *writer) Commit() (stage.File, error) {
	file, err := w.finish()
	if err == nil {
		w.parts = 0 // so that there is nothing to abort
	}
	if abortErr := w.Abort(); abortErr != nil {
		err = fmt.Errorf("%w (and its parts were not discarded: %v)", err, abortErr) //nolint:errorlint // the class is the first failure's
	}
	if err != nil {
		return stage.File{}, err
	}
	file.Path, file.Size = w.path, w.size
	return file, checkDescribed(file)
}

func (w *writer) finish() (stage.File, error) {
	if err := w.check(); err != nil {
		return stage.File{}, err
	}
	if w.parts == 0 {
		return w.upload.Put(w.ctx, w.buffer)
	}
	w.send()
	if err := w.sending.Wait(); err != nil {
		return stage.File{}, err
	}
	return w.upload.Complete(w.ctx, w.parts)
}

func (w *writer) Abort() error {
	upload := w.upload
	w.upload, w.buffer = nil, nil
	if w.cancel(); upload == nil || w.parts == 0 {
		return nil
	}
	_ = w.sending.Wait() // their outcome no longer matters
	const patience = 30 * time.Second
	ctx, cancel := context.WithTimeout(context.WithoutCancel(w.ctx), patience)
	defer cancel()
	return upload.Abort(ctx)
}
