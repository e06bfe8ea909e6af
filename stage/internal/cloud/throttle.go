package cloud

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/penstock/penstock/internal/wake"
	"github.com/penstock/penstock/stage"
)

// Each SDK tries a call three times within half a second, which covers a broken
// connection and still reports a service that is down at once. Throttling lasts
// longer: S3 answers SlowDown for as long as it takes to scale a prefix. A COPY or
// a Drain has no retry above it, so a throttled call is repeated here, for all clouds alike.
const (
	// Patience is how long a throttled call is repeated.
	Patience = 30 * time.Second
	// LongestPause caps the pause between two tries, which doubles from the first.
	LongestPause = 5 * time.Second
	firstPause   = 200 * time.Millisecond
)

// ErrThrottled is the stage.ErrTransient of a service that asks for fewer requests.
var ErrThrottled = fmt.Errorf("%w", stage.ErrTransient)

// retryThrottled makes a call until it is not throttled, or Patience runs out.
func retryThrottled(ctx context.Context, call func() error) error {
	began := time.Now()
	for pause := firstPause; ; pause = min(2*pause, LongestPause) {
		err := call()
		if !errors.Is(err, ErrThrottled) {
			return err
		}
		if time.Since(began) >= Patience {
			return fmt.Errorf("%w (throttled for %v)", err, Patience)
		}
		// The jitter keeps a load's many requests from coming back all at once.
		if !wake.Sleep(ctx, nil, pause/2+rand.N(pause/2)) {
			return ctx.Err()
		}
	}
}

// patientBucket repeats the throttled calls of a bucket.
type patientBucket struct{ bucket Bucket }

func (b patientBucket) List(ctx context.Context, prefix, token string) (page []stage.File, next string, err error) {
	err = retryThrottled(ctx, func() error {
		page, next, err = b.bucket.List(ctx, prefix, token)
		return err
	})
	return page, next, err
}

func (b patientBucket) Stat(ctx context.Context, key string) (file stage.File, err error) {
	err = retryThrottled(ctx, func() error {
		file, err = b.bucket.Stat(ctx, key)
		return err
	})
	return file, err
}

func (b patientBucket) Get(ctx context.Context, file stage.File, offset, length int64) (reply Reply, err error) {
	err = retryThrottled(ctx, func() error {
		reply, err = b.bucket.Get(ctx, file, offset, length)
		return err
	})
	return reply, err
}

func (b patientBucket) Delete(ctx context.Context, key, version string) error {
	return retryThrottled(ctx, func() error { return b.bucket.Delete(ctx, key, version) })
}

func (b patientBucket) Upload(key string, mode stage.CreateMode) Upload {
	return patientUpload{b.bucket.Upload(key, mode)}
}

// patientUpload repeats the throttled calls of an upload.
type patientUpload struct{ upload Upload }

func (u patientUpload) Put(ctx context.Context, data []byte) (file stage.File, err error) {
	err = retryThrottled(ctx, func() error {
		file, err = u.upload.Put(ctx, data)
		return err
	})
	return file, err
}

func (u patientUpload) Begin(ctx context.Context) error {
	return retryThrottled(ctx, func() error { return u.upload.Begin(ctx) })
}

func (u patientUpload) Part(ctx context.Context, number int, data []byte) error {
	return retryThrottled(ctx, func() error { return u.upload.Part(ctx, number, data) })
}

func (u patientUpload) Complete(ctx context.Context, parts int) (file stage.File, err error) {
	err = retryThrottled(ctx, func() error {
		file, err = u.upload.Complete(ctx, parts)
		return err
	})
	return file, err
}

// Abort is not repeated: its caller has already failed or been cancelled, and is waiting to say so.
func (u patientUpload) Abort(ctx context.Context) error { return u.upload.Abort(ctx) }
