package gcs

import (
	"errors"
	"io"
	"net/http"
	"net/url"
)

// transport lies under the storage SDK. It authorizes requests, and does for
// uploads and downloads what the SDK has no option for.
type transport struct {
	base http.RoundTripper
	home *url.URL
	who  *identity
}

func (t *transport) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	// The server says where an upload goes on, which could be anywhere.
	if r.URL.Scheme == t.home.Scheme && r.URL.Host == t.home.Host {
		if err := t.who.authorize(r.Context(), r.Header.Set); err != nil {
			if r.Body != nil {
				_ = r.Body.Close() // it is in memory
			}
			return nil, err
		}
	}
	call := r.Context().Value(callKey{})
	if _, ok := call.(*download); ok {
		// Or the service expands an object with that Content-Encoding, and ignores the
		// range. The SDK's own ReadCompressed fails on the JSON API.
		r.Header.Set("Accept-Encoding", "gzip")
	}
	response, err := t.base.RoundTrip(r)
	if err != nil {
		return nil, err
	}
	switch call := call.(type) {
	case *upload:
		if session := response.Header.Get("Location"); session != "" && response.StatusCode == http.StatusOK {
			call.session.Store(&session)
		}
	case *download:
		call.contentRange = response.Header.Get("Content-Range")
		call.contentLength = response.ContentLength
		response.Body = endingBody{response.Body, call}
	}
	return response, nil
}

// callKey is that of the upload or download which a request's context belongs to.
type callKey struct{}

// endingBody hides a broken connection from the SDK, which would resume without
// limit or pause. The download reports it instead.
type endingBody struct {
	io.ReadCloser
	of *download
}

func (b endingBody) Read(p []byte) (int, error) {
	n, err := b.ReadCloser.Read(p)
	if b.of.ended = err; err != nil {
		return n, io.EOF
	}
	return n, nil
}

// download is the body of one ranged read.
type download struct {
	io.ReadCloser
	ended error

	// The SDK tells neither whether the reply had a range, nor where that ends.
	contentRange  string
	contentLength int64
}

func (d *download) Read(p []byte) (int, error) {
	n, err := d.ReadCloser.Read(p)
	if d.ended != nil && !errors.Is(d.ended, io.EOF) {
		return n, d.ended
	}
	return n, err
}
