package access

import (
	"context"

	"github.com/penstock/penstock/internal/localfile"
	"github.com/penstock/penstock/internal/panics"
	"github.com/penstock/penstock/stage"
)

// What an error calls the code that panicked.
const (
	theBackend     = "the backend"
	theEventSource = "the event source"
)

// openRecovering opens a backend whose panics, and those of all that it returns, are errors.
func openRecovering(ctx context.Context, opener stage.Opener, url string, access stage.Access) (_ stage.Backend, err error) {
	defer panics.Catch(theBackend, &err)
	backend, err := opener.Open(ctx, url, access)
	if err != nil {
		return nil, err
	}
	return withAbilitiesOf(backend, recoveringBackend{backend}), nil
}

type recoveringBackend struct{ backend stage.Backend }

func (b recoveringBackend) List(ctx context.Context, prefix, token string) (_ []stage.File, next string, err error) {
	defer panics.Catch(theBackend, &err)
	return b.backend.List(ctx, prefix, token)
}

func (b recoveringBackend) Stat(ctx context.Context, path string) (_ stage.File, err error) {
	defer panics.Catch(theBackend, &err)
	return b.backend.Stat(ctx, path)
}

func (b recoveringBackend) Open(ctx context.Context, file stage.File) (_ stage.Reader, err error) {
	defer panics.Catch(theBackend, &err)
	reader, err := b.backend.Open(ctx, file)
	if err != nil {
		return nil, err
	}
	return recoveringReader{reader}, nil
}

func (b recoveringBackend) Create(ctx context.Context, path string, mode stage.CreateMode) (_ stage.Writer, err error) {
	defer panics.Catch(theBackend, &err)
	writer, err := b.backend.Create(ctx, path, mode)
	if err != nil {
		return nil, err
	}
	return recoveringWriter{writer}, nil
}

func (b recoveringBackend) Delete(ctx context.Context, path, version string) (err error) {
	defer panics.Catch(theBackend, &err)
	return b.backend.Delete(ctx, path, version)
}

func (b recoveringBackend) Watch(ctx context.Context, prefix string) (_ stage.Subscription, err error) {
	defer panics.Catch(theBackend, &err)
	subscription, err := b.backend.(stage.Watcher).Watch(ctx, prefix)
	if err != nil {
		return nil, err
	}
	return recoveringSubscription{RecoveringEvents(subscription), subscription}, nil
}

type recoveringReader struct{ reader stage.Reader }

func (r recoveringReader) ReadAt(p []byte, offset int64) (_ int, err error) {
	defer panics.Catch(theBackend, &err)
	return r.reader.ReadAt(p, offset)
}

func (r recoveringReader) Close() (err error) {
	defer panics.Catch(theBackend, &err)
	return r.reader.Close()
}

// KnownOpen implements localfile.WriterProbe.
func (r recoveringReader) KnownOpen() bool { return localfile.KnownOpen(r.reader) }

// KnownClosed implements localfile.WriterProbe.
func (r recoveringReader) KnownClosed() bool { return localfile.KnownClosed(r.reader) }

type recoveringWriter struct{ writer stage.Writer }

func (w recoveringWriter) Write(p []byte) (_ int, err error) {
	defer panics.Catch(theBackend, &err)
	return w.writer.Write(p)
}

func (w recoveringWriter) Commit() (_ stage.File, err error) {
	defer panics.Catch(theBackend, &err)
	return w.writer.Commit()
}

func (w recoveringWriter) Abort() (err error) {
	defer panics.Catch(theBackend, &err)
	return w.writer.Abort()
}

// RecoveringEvents returns an event source whose panics are errors.
func RecoveringEvents(source stage.EventSource) stage.EventSource { return recoveringEvents{source} }

type recoveringEvents struct{ source stage.EventSource }

func (e recoveringEvents) Receive(ctx context.Context, wait bool) (_ stage.Delivery, err error) {
	defer panics.Catch(theEventSource, &err)
	delivery, err := e.source.Receive(ctx, wait)
	if ack := delivery.Ack; ack != nil {
		delivery.Ack = func(ctx context.Context) (err error) {
			defer panics.Catch(theEventSource, &err)
			return ack(ctx)
		}
	}
	return delivery, err
}

type recoveringSubscription struct {
	stage.EventSource
	subscription stage.Subscription
}

func (s recoveringSubscription) Close() (err error) {
	defer panics.Catch(theEventSource, &err)
	return s.subscription.Close()
}
