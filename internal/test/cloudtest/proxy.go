// Package cloudtest has what the tests of every cloud share: a proxy that makes
// a server fail, and the checks that each cloud must pass.
package cloudtest

import (
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"sync/atomic"
	"testing"
)

// Proxy stands on loopback before a server, whose requests it passes on unchanged.
type Proxy struct {
	// URL takes the place of the server's, with the same path.
	URL string
	// Status, unless it is zero, answers every request.
	Status atomic.Int64
	// CutAfter, unless it is zero, breaks the connection after that many bytes of each reply.
	CutAfter atomic.Int64
	// Throttle is how many of the coming requests are answered 503.
	Throttle atomic.Int64
	// Edit, unless it is nil, changes each reply.
	Edit     atomic.Pointer[func(*http.Response)]
	Requests atomic.Int64
}

// NewProxy starts one that lasts until the test ends.
func NewProxy(t testing.TB, endpoint string) *Proxy {
	t.Helper()
	target, err := url.Parse(endpoint)
	if err != nil {
		t.Fatal(err)
	}
	p, transport := &Proxy{}, &http.Transport{MaxIdleConnsPerHost: 256, DisableCompression: true}
	forward := &httputil.ReverseProxy{
		Rewrite:   func(r *httputil.ProxyRequest) { r.Out.URL.Scheme, r.Out.URL.Host = target.Scheme, target.Host },
		Transport: transport, ErrorLog: log.New(io.Discard, "", 0),
		ModifyResponse: func(r *http.Response) error {
			if edit := p.Edit.Load(); edit != nil {
				(*edit)(r)
			}
			if n := p.CutAfter.Load(); n > 0 {
				r.Body = &cutBody{r.Body, n}
			}
			return nil
		},
	}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		p.Requests.Add(1)
		status := p.Status.Load()
		if p.Throttle.Load() > 0 && p.Throttle.Add(-1) >= 0 {
			status = http.StatusServiceUnavailable
		}
		if status != 0 {
			_, _ = io.Copy(io.Discard, r.Body) // or the client may see a broken connection instead
			w.WriteHeader(int(status))
			return
		}
		forward.ServeHTTP(w, r)
	}))
	t.Cleanup(func() {
		server.Close()
		transport.CloseIdleConnections()
	})
	p.URL = server.URL + target.Path
	return p
}

type cutBody struct {
	io.ReadCloser
	left int64
}

func (b *cutBody) Read(p []byte) (int, error) {
	if b.left == 0 {
		return 0, io.ErrUnexpectedEOF
	}
	n, err := b.ReadCloser.Read(p[:min(int64(len(p)), b.left)])
	b.left -= int64(n)
	return n, err
}
