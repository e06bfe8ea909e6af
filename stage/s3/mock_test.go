package s3_test

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/penstock/penstock/internal/test/laketest"
	"github.com/penstock/penstock/stage"
	"github.com/penstock/penstock/stage/s3"
)

var dummy = stage.Credentials{KeyID: "dummy-id", SecretKey: "dummy-secret", Token: "dummy-token"}

// request is one that a mock has had.
type request struct {
	*http.Request
	body string
}

// signer returns the key's id and the region that the request was signed with.
func (r request) signer() (id, region string) {
	_, scope, _ := strings.Cut(r.Header.Get("Authorization"), "Credential=")
	if parts := strings.Split(scope, "/"); len(parts) > 2 {
		return parts[0], parts[2]
	}
	return "", ""
}

// mock is a server on loopback that keeps its requests.
type mock struct {
	*httptest.Server
	mu  sync.Mutex
	had []request
}

func newMock(t testing.TB, answer func(http.ResponseWriter, request)) *mock {
	m := &mock{}
	m.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		r.Body = io.NopCloser(bytes.NewReader(body))
		m.mu.Lock()
		m.had = append(m.had, request{r, string(body)})
		m.mu.Unlock()
		answer(w, request{r, string(body)})
	}))
	t.Cleanup(m.Close)
	return m
}

// forwardTo is the answer of another server.
func forwardTo(t testing.TB, endpoint string) func(http.ResponseWriter, request) {
	target, err := url.Parse(endpoint)
	laketest.Check(t, err)
	proxy := httputil.NewSingleHostReverseProxy(target)
	proxy.Transport = &http.Transport{DisableKeepAlives: true}
	return func(w http.ResponseWriter, r request) { proxy.ServeHTTP(w, r.Request) }
}

// take returns the requests since it was last called.
func (m *mock) take() (had []request) {
	m.mu.Lock()
	defer m.mu.Unlock()
	had, m.had = slices.Clone(m.had), nil
	return had
}

func (m *mock) access() stage.Access { return stage.Access{Endpoint: m.URL, Credentials: dummy} }

func (m *mock) bucket(t testing.TB) stage.Backend {
	return open(t, s3.Opener{}, "s3compat://bucket/", m.access())
}

// Do makes the mock an HTTP client that answers for every host, and contacts none.
func (m *mock) Do(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	r.Host, r.URL.Scheme, r.URL.Host = r.URL.Host, "http", m.Listener.Addr().String()
	return m.Client().Transport.RoundTrip(r)
}

func refuse(w http.ResponseWriter, status int, code string) {
	w.WriteHeader(status)
	fmt.Fprintf(w, "<Error><Code>%s</Code><Message>no</Message></Error>", code)
}

// serveText answers for a file of version v1, whatever the request's conditions and range.
func serveText(w http.ResponseWriter, _ request) {
	w.Header().Set("ETag", `"v1"`)
	w.Header().Set("Content-Length", "4")
	fmt.Fprint(w, "text")
}

var textFile = stage.File{Path: "a", Size: 4, Version: "v1"}

func readFrom(t testing.TB, backend stage.Backend, file stage.File, offset int64) (string, error) {
	r, err := backend.Open(t.Context(), file)
	if err != nil {
		return "", err
	}
	data := make([]byte, file.Size-offset)
	n, err := r.ReadAt(data, offset)
	return string(data[:n]), err
}

func write(t testing.TB, backend stage.Backend, mode stage.CreateMode, size int) (stage.File, error) {
	t.Helper()
	w, err := backend.Create(t.Context(), "a", mode)
	laketest.Check(t, err)
	if _, err := w.Write(make([]byte, size)); err != nil {
		return stage.File{}, err
	}
	return w.Commit()
}

// twoParts is the size of a file that is uploaded in parts.
const twoParts = 8<<20 + 1
