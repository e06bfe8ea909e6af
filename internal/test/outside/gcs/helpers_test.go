package gcs_test

import (
	"context"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/penstock/penstock/internal/test/cloudtest"
	"github.com/penstock/penstock/internal/test/laketest"
	"github.com/penstock/penstock/internal/test/leaktest"
	"github.com/penstock/penstock/internal/test/outside/google"
	"github.com/penstock/penstock/stage"
)

// The Pub/Sub fake links OpenCensus, which starts a goroutine in its init.
func TestMain(m *testing.M) { leaktest.Main(m, "go.opencensus.io/stats/view.") }

func open(t *testing.T, s cloudtest.Storage) *stage.Stage {
	t.Helper()
	backend, err := s.Opener.Open(t.Context(), s.URL, s.Access)
	laketest.Check(t, err)
	t.Cleanup(backend.(stage.Remote).CloseIdleConnections)
	return stage.New("s", s.URL, backend)
}

// openBehind opens the fakes' folder through a handler, which may pass a request on to the fake.
func openBehind(t *testing.T, f *google.Fakes, handle func(w http.ResponseWriter, r *http.Request, fake http.Handler)) *stage.Stage {
	t.Helper()
	s := f.Storage
	s.Access.Endpoint = serve(t, func(w http.ResponseWriter, r *http.Request) { handle(w, r, f.Objects.HTTPHandler()) })
	return open(t, s)
}

func serve(t *testing.T, handle http.HandlerFunc) (url string) {
	server := httptest.NewServer(handle)
	t.Cleanup(server.Close)
	return server.URL
}

func subscribe(t *testing.T, f *google.Fakes) stage.Subscription {
	t.Helper()
	queue, err := f.Opener.(stage.QueueOpener).OpenQueue(t.Context(), f.Address, f.QueueAccess)
	laketest.Check(t, err)
	t.Cleanup(func() { laketest.Check(t, queue.Close()) })
	return queue
}

func receive(t *testing.T, queue stage.Subscription) stage.Delivery {
	t.Helper()
	d, err := queue.Receive(t.Context(), false)
	laketest.Check(t, err)
	return d
}

func list(ctx context.Context, backend stage.Backend) error {
	_, _, err := backend.List(ctx, "", "")
	return err
}
