package s3_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/penstock/penstock/internal/test/laketest"
	"github.com/penstock/penstock/stage"
	"github.com/penstock/penstock/stage/s3"
)

// BenchmarkTinyFile sets the cost of reading a file beside that of a bare request.
func BenchmarkTinyFile(b *testing.B) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { serveText(w, request{}) }))
	defer server.Close()
	b.Run("Bare", func(b *testing.B) {
		for b.Loop() {
			reply, err := server.Client().Get(server.URL)
			laketest.Check(b, err)
			laketest.Check(b, laketest.Err(io.Copy(io.Discard, reply.Body)))
			laketest.Check(b, reply.Body.Close())
		}
	})
	b.Run("Backend", func(b *testing.B) {
		backend := open(b, s3.Opener{}, "s3://bucket/", stage.Access{Endpoint: server.URL, Credentials: dummy})
		for b.Loop() {
			laketest.Check(b, laketest.Err(readFrom(b, backend, textFile, 0)))
		}
	})
}
