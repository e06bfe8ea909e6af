package gcs_test

import (
	"bytes"
	"io"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/penstock/penstock/internal/test/laketest"
	"github.com/penstock/penstock/internal/test/outside/google"
	"github.com/penstock/penstock/stage"
)

const chunk = 8 << 20

func isChunk(r *http.Request) bool { return r.Header.Get("Content-Range") != "" }

func TestWritesNameTheKMSKey(t *testing.T) {
	f, keys := google.Start(t, "bucket"), make(chan string, 2)
	f.Access.Encryption, f.Access.KMSKey = "GCS_SSE_KMS", "projects/p/locations/eu/keyRings/r/cryptoKeys/k"
	in := openBehind(t, f, func(w http.ResponseWriter, r *http.Request, fake http.Handler) {
		if !isChunk(r) {
			keys <- r.URL.Query().Get("uploadType") + " " + r.URL.Query().Get("kmsKeyName")
		}
		fake.ServeHTTP(w, r)
	})
	for size, kind := range map[int]string{0: "multipart", chunk: "multipart", chunk + 1: "resumable"} {
		laketest.Check(t, laketest.Err(in.Put(t.Context(), "a", bytes.NewReader(make([]byte, size)))))
		laketest.Equal(t, <-keys, kind+" "+f.Access.KMSKey)
	}
}

func TestAFailedChunkIsSentAgain(t *testing.T) {
	var chunks atomic.Int64
	f, data := google.Start(t, "bucket"), make([]byte, 3*chunk)
	_, _ = rand.NewChaCha8([32]byte{}).Read(data)
	in := openBehind(t, f, func(w http.ResponseWriter, r *http.Request, fake http.Handler) {
		if isChunk(r) && chunks.Add(1)%2 == 1 {
			_, _ = io.Copy(io.Discard, r.Body)
			w.WriteHeader(http.StatusServiceUnavailable)
			return
		}
		fake.ServeHTTP(w, r)
	})
	laketest.Check(t, laketest.Err(in.Put(t.Context(), "a", bytes.NewReader(data))))
	object, err := f.Objects.GetObject("bucket", "in/a")
	laketest.Check(t, err)
	laketest.Equal(t, bytes.Equal(object.Content, data), true)
}

func TestAWriterDoesNotLoseToItself(t *testing.T) {
	for _, size := range []int{1, chunk + 1} {
		var stored, lookFails atomic.Bool
		in := openBehind(t, google.Start(t, "bucket"), func(w http.ResponseWriter, r *http.Request, fake http.Handler) {
			isLast := r.URL.Query().Get("uploadType") == "multipart" || isChunk(r) && !strings.HasSuffix(r.Header.Get("Content-Range"), "/*")
			switch {
			case r.Method == http.MethodGet && lookFails.Load():
				w.WriteHeader(http.StatusBadGateway)
			case !isLast:
				fake.ServeHTTP(w, r)
			case !stored.Swap(true): // it takes effect, and its answer is lost
				fake.ServeHTTP(httptest.NewRecorder(), r)
				w.WriteHeader(http.StatusBadGateway)
			default:
				_, _ = io.Copy(io.Discard, r.Body)
				w.WriteHeader(http.StatusPreconditionFailed)
			}
		})
		written, err := in.PutIfAbsent(t.Context(), "a", bytes.NewReader(make([]byte, size)))
		laketest.Check(t, err)
		current, err := in.Stat(t.Context(), "a")
		laketest.Check(t, err)
		laketest.Equal(t, written, current)

		laketest.Is(t, laketest.Err(in.PutIfAbsent(t.Context(), "a", strings.NewReader("other"))), stage.ErrExists)
		lookFails.Store(true)
		laketest.Is(t, laketest.Err(in.PutIfAbsent(t.Context(), "a", strings.NewReader("other"))), stage.ErrTransient)
	}
}

func TestAFailedUploadEndsItsSession(t *testing.T) {
	var ended atomic.Int64
	in := openBehind(t, google.Start(t, "bucket"), func(w http.ResponseWriter, r *http.Request, fake http.Handler) {
		if isChunk(r) && !strings.HasPrefix(r.Header.Get("Content-Range"), "bytes 0-") {
			_, _ = io.Copy(io.Discard, r.Body)
			w.WriteHeader(http.StatusForbidden)
			return
		}
		if r.Method == http.MethodDelete && r.URL.Query().Has("upload_id") {
			ended.Add(1)
		}
		fake.ServeHTTP(w, r)
	})
	for _, size := range []int{chunk + 1, 5 * chunk} { // so it fails in Commit, and in Write
		laketest.Is(t, laketest.Err(in.Put(t.Context(), "a", bytes.NewReader(make([]byte, size)))), stage.ErrDenied)
		laketest.Equal(t, ended.Swap(0), 1)
		laketest.Equal(t, len(laketest.Collect(t, in.List(t.Context(), ""))), 0)
	}
}

func TestTheTokenDoesNotFollowASessionToAnotherHost(t *testing.T) {
	headers := make(chan string, 2)
	other := serve(t, func(w http.ResponseWriter, r *http.Request) {
		headers <- r.Header.Get("Authorization")
		_, _ = io.Copy(io.Discard, r.Body)
		w.WriteHeader(http.StatusForbidden)
	})
	in := openBehind(t, google.Start(t, "bucket"), func(w http.ResponseWriter, _ *http.Request, _ http.Handler) { w.Header().Set("Location", other) })
	laketest.Is(t, laketest.Err(in.Put(t.Context(), "a", bytes.NewReader(make([]byte, chunk+1)))), stage.ErrDenied)
	laketest.Equal(t, <-headers+<-headers, "")
}
