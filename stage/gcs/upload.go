package gcs

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"sync"
	"sync/atomic"

	"cloud.google.com/go/storage"
	"github.com/google/uuid"
	"github.com/googleapis/gax-go/v2"

	"github.com/penstock/penstock/stage"
	"github.com/penstock/penstock/stage/internal/cloud"
)

// chunkSize is what one request of a resumable upload carries, and the SDK keeps for a retry.
const chunkSize = 8 << 20

// uploadMark is the metadata by which an IfAbsent upload knows its own object.
const uploadMark = "penstock-upload"

// upload is a cloud.Upload. The service takes an object as one stream, so the parts take turns.
type upload struct {
	bucket *bucket
	key    string
	mark   string // empty unless the object must be new

	writer  *storage.Writer
	cancel  context.CancelFunc
	turns   sync.Map               // by a part's number, a channel that is closed once that part is written
	session atomic.Pointer[string] // the URL of a resumable upload, which the SDK does not tell
}

func (b *bucket) Upload(key string, mode stage.CreateMode) cloud.Upload {
	u := &upload{bucket: b, key: key}
	if mode == stage.IfAbsent {
		u.mark = uuid.NewString()
	}
	return u
}

func (u *upload) Put(ctx context.Context, data []byte) (stage.File, error) {
	if err := u.start(ctx); err != nil {
		return stage.File{}, err
	}
	// What is less than a chunk goes in one request.
	u.writer.ChunkSize = len(data) + 1
	_, _ = u.writer.Write(data) // closing reports its error, and waits for the SDK's goroutine
	return u.finish(ctx)
}

// Begin has the SDK wait out throttling, since no call on a stream can be made again.
func (u *upload) Begin(ctx context.Context) error {
	// The SDK's pauses are random, so this many take about cloud.Patience, which also cuts a chunk's short.
	const attempts = 18
	err := u.start(ctx, storage.WithMaxAttempts(attempts), storage.WithBackoff(gax.Backoff{Initial: firstPause, Max: cloud.LongestPause}))
	if err != nil {
		return err
	}
	u.writer.ChunkRetryDeadline = cloud.Patience
	return nil
}

func (u *upload) start(ctx context.Context, retry ...storage.RetryOption) error {
	object, err := u.bucket.object(u.key)
	if err != nil {
		return err
	}
	if u.mark != "" {
		object = object.If(storage.Conditions{DoesNotExist: true})
	}
	ctx, u.cancel = context.WithCancel(context.WithValue(ctx, callKey{}, u))
	u.writer = object.Retryer(retry...).NewWriter(ctx)
	u.writer.ChunkSize, u.writer.KMSKeyName = chunkSize, u.bucket.kmsKey
	if u.mark != "" {
		u.writer.Metadata = map[string]string{uploadMark: u.mark}
	}
	return nil
}

func (u *upload) written(number int) chan struct{} {
	turn, _ := u.turns.LoadOrStore(number, make(chan struct{}))
	return turn.(chan struct{})
}

func (u *upload) Part(ctx context.Context, number int, data []byte) error {
	if number > 1 {
		select {
		case <-u.written(number - 1):
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	defer context.AfterFunc(ctx, u.cancel)()
	if _, err := u.writer.Write(data); err != nil {
		err = fault(ctx, err)
		if u.isTaken(err) { // by another writer, since this one has not sent its end
			return fmt.Errorf("%w: %q", stage.ErrExists, u.key)
		}
		return unrepeatable(err)
	}
	close(u.written(number))
	return nil
}

func (u *upload) Complete(ctx context.Context, _ int) (stage.File, error) {
	file, err := u.finish(ctx)
	return file, unrepeatable(err)
}

// unrepeatable keeps package cloud from making a call again on a stream that has failed.
func unrepeatable(err error) error {
	if errors.Is(err, cloud.ErrThrottled) {
		return streamError{err}
	}
	return err
}

// streamError has the text of a throttled call, and is only a stage.ErrTransient.
type streamError struct{ error }

func (streamError) Unwrap() error { return stage.ErrTransient }

func (u *upload) finish(ctx context.Context) (stage.File, error) {
	defer u.cancel()
	err := fault(ctx, u.writer.Close())
	if u.isTaken(err) {
		return u.settle(ctx)
	}
	if err != nil {
		return stage.File{}, err
	}
	return fileOf(u.writer.Attrs()), nil
}

func (u *upload) isTaken(err error) bool { return u.mark != "" && errors.Is(err, stage.ErrChanged) }

func (u *upload) settle(ctx context.Context) (stage.File, error) {
	found, err := u.bucket.handle.Object(u.key).Attrs(ctx)
	if err != nil {
		return cloud.SettleCreate(u.key, stage.File{}, false, fault(ctx, err))
	}
	return cloud.SettleCreate(u.key, fileOf(found), found.Metadata[uploadMark] == u.mark, nil)
}

func (u *upload) Abort(ctx context.Context) error {
	u.cancel()
	_ = u.writer.Close() // once cancelled it commits nothing, and only waits
	session := u.session.Load()
	if session == nil {
		return nil
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodDelete, *session, nil)
	if err != nil {
		return fault(ctx, err)
	}
	response, err := u.bucket.client.Do(request)
	if err != nil {
		return fault(ctx, err)
	}
	// Success is 499, and a session that is gone or was never known needs no more.
	failure := cloud.Fault(ctx, response.StatusCode, errors.New("the upload was not cancelled: "+response.Status))
	if errors.Is(failure, stage.ErrTransient) || errors.Is(failure, stage.ErrDenied) {
		return errors.Join(failure, response.Body.Close())
	}
	return response.Body.Close()
}
