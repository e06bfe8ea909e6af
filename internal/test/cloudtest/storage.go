package cloudtest

import (
	"bytes"
	"errors"
	"io"
	"math/rand/v2"
	"net/http"
	"strings"
	"testing"

	"github.com/penstock/penstock/internal/test/laketest"
	"github.com/penstock/penstock/stage"
)

// Storage is an empty folder on an emulator.
type Storage struct {
	Opener stage.Opener
	URL    string // ends in "/"
	// Access has the emulator's Endpoint and dummy Credentials.
	Access stage.Access
}

func (s Storage) open(t *testing.T, endpoint string) *stage.Stage {
	t.Helper()
	s.Access.Endpoint = endpoint
	backend, err := s.Opener.Open(t.Context(), s.URL, s.Access)
	laketest.Check(t, err)
	t.Cleanup(backend.(stage.Remote).CloseIdleConnections)
	return stage.New("s", s.URL, backend)
}

// RunStorage checks what package stagetest cannot, which has no network to break.
func RunStorage(t *testing.T, newStorage func(*testing.T) Storage) {
	t.Run("holds a lake", func(t *testing.T) { holdsALake(t, newStorage(t)) })
	for name, check := range map[string]func(*testing.T, Storage){
		"FaultsAreToldApart": faultsAreToldApart, "LargeFiles": largeFiles, "Placeholders": placeholders,
		"ThrottlingIsWaitedOut": throttlingIsWaitedOut, "OtherBytesAreRefused": otherBytesAreRefused,
	} {
		t.Run(name, func(t *testing.T) { check(t, newStorage(t)) })
	}
}

func faultsAreToldApart(t *testing.T, s Storage) {
	ctx, proxy := t.Context(), NewProxy(t, s.Access.Endpoint)
	in := s.open(t, proxy.URL)
	file, err := in.Put(ctx, "a", strings.NewReader("text"))
	laketest.Check(t, err)
	r, err := in.Backend().Open(ctx, file)
	laketest.Check(t, err)
	for status, want := range map[int]error{http.StatusForbidden: stage.ErrDenied, http.StatusBadGateway: stage.ErrTransient} {
		proxy.Status.Store(int64(status))
		_, _, listErr := in.Backend().List(ctx, "", "")
		for _, err := range []error{
			listErr, laketest.Err(in.Stat(ctx, "a")), laketest.Err(r.ReadAt(make([]byte, 1), 0)),
			laketest.Err(in.Put(ctx, "b", strings.NewReader("text"))), in.Backend().Delete(ctx, "a", file.Version),
		} {
			laketest.Is(t, err, want)
			s.wantNoSecret(t, err.Error())
		}
	}
}

func throttlingIsWaitedOut(t *testing.T, s Storage) {
	ctx, proxy := t.Context(), NewProxy(t, s.Access.Endpoint)
	in := s.open(t, proxy.URL)
	file, err := in.Put(ctx, "a", strings.NewReader("text"))
	laketest.Check(t, err)
	r, err := in.Backend().Open(ctx, file)
	laketest.Check(t, err)
	// An SDK makes three attempts at a call.
	throttle := func() { proxy.Throttle.Store(4) }
	inMidUpload := io.MultiReader(bytes.NewReader(make([]byte, 8<<20+1)), hook(throttle))
	for _, call := range []func() error{
		func() error { _, _, err := in.Backend().List(ctx, "", ""); return err },
		func() error { return laketest.Err(in.Stat(ctx, "a")) },
		func() error { return laketest.Err(r.ReadAt(make([]byte, 1), 0)) },
		func() error { return laketest.Err(in.PutIfAbsent(ctx, "small", strings.NewReader("text"))) },
		func() error { return laketest.Err(in.PutIfAbsent(ctx, "large", inMidUpload)) },
		func() error { return in.Backend().Delete(ctx, "a", file.Version) },
	} {
		throttle()
		laketest.Check(t, call())
		laketest.Equal(t, proxy.Throttle.Load() <= 0, true)
	}
}

// hook is an empty reader that says when it is reached.
type hook func()

func (h hook) Read([]byte) (int, error) {
	h()
	return 0, io.EOF
}

// otherBytesAreRefused has replies that keep a file's version and change its bytes.
func otherBytesAreRefused(t *testing.T, s Storage) {
	const stored, expanded = "text", "text, expanded"
	ctx, proxy := t.Context(), NewProxy(t, s.Access.Endpoint)
	in := s.open(t, proxy.URL)
	file, err := in.Put(ctx, "a", strings.NewReader(stored))
	laketest.Check(t, err)
	r, err := in.Backend().Open(ctx, file)
	laketest.Check(t, err)
	for _, c := range []struct {
		status                      int
		contentRange, contentLength string
		says                        string
	}{
		{http.StatusOK, "", "", "no range and no length"},
		{http.StatusOK, "", "14", "a file of 14 bytes, not 4"},
		{http.StatusPartialContent, "bytes 0-3/14", "", "a file of 14 bytes, not 4"},
		{http.StatusPartialContent, "bytes 0-3/4", "14", "14 bytes for a range of 4"},
		{http.StatusPartialContent, "bytes 0-3/4", "", "more bytes than its reply promised"},
	} {
		proxy.Edit.Store(new(func(reply *http.Response) {
			laketest.Check(t, reply.Body.Close())
			reply.StatusCode, reply.Body = c.status, io.NopCloser(strings.NewReader(expanded))
			reply.ContentLength = -1 // or the server would count a short body itself
			for name, value := range map[string]string{"Content-Range": c.contentRange, "Content-Length": c.contentLength} {
				reply.Header.Del(name)
				if value != "" {
					reply.Header.Set(name, value)
				}
			}
		}))
		laketest.Says(t, laketest.Err(r.ReadAt(make([]byte, len(stored)), 0)), c.says)
	}
}

func (s Storage) wantNoSecret(t *testing.T, text string) {
	t.Helper()
	c := s.Access.Credentials
	_, signature, _ := strings.Cut(c.Token, "sig=")
	signature, _, _ = strings.Cut(signature, "&")
	for _, secret := range []string{c.SecretKey, c.Token, signature} {
		if secret != "" && strings.Contains(text, secret) {
			t.Errorf("a secret shows in: %.2000s", text)
		}
	}
}

// largeFiles has parts and ranges, several of each, and connections that break.
func largeFiles(t *testing.T, s Storage) {
	ctx, proxy := t.Context(), NewProxy(t, s.Access.Endpoint)
	in, data := s.open(t, proxy.URL), make([]byte, 17<<20+3)
	_, _ = rand.NewChaCha8([32]byte{}).Read(data)

	w, err := in.Backend().Create(ctx, "abandoned", stage.Overwrite)
	laketest.Check(t, err)
	laketest.Check(t, errors.Join(laketest.Err(w.Write(data)), w.Abort()))
	file, err := in.PutIfAbsent(ctx, "large", bytes.NewReader(data))
	laketest.Check(t, err)
	laketest.Is(t, laketest.Err(in.PutIfAbsent(ctx, "large", bytes.NewReader(data[1:]))), stage.ErrExists)
	listed := laketest.Collect(t, in.List(ctx, ""))
	laketest.Equal(t, len(listed), 1)
	laketest.Equal(t, listed[0].Version, file.Version)

	r, err := in.Backend().Open(ctx, file)
	laketest.Check(t, err)
	proxy.CutAfter.Store(3 << 20)
	before, got := proxy.Requests.Load(), make([]byte, len(data)+1)
	n, err := r.ReadAt(got, 0)
	laketest.Is(t, err, io.EOF)
	laketest.Equal(t, bytes.Equal(got[:n], data), true)
	if requests := proxy.Requests.Load() - before; requests < 6 || requests > 9 {
		t.Errorf("%d requests read 17 MiB, at most 3 MiB each", requests)
	}
}

func placeholders(t *testing.T, s Storage) {
	ctx, in := t.Context(), s.open(t, s.Access.Endpoint)
	w, err := in.Backend().Create(ctx, "folder/", stage.Overwrite)
	laketest.Check(t, err)
	laketest.Check(t, laketest.Err(w.Commit()))
	laketest.Check(t, laketest.Err(in.Put(ctx, "folder/a", strings.NewReader("text"))))
	s.URL += "folder/"
	for want, from := range map[string]*stage.Stage{"folder/a": in, "a": s.open(t, s.Access.Endpoint)} {
		files := laketest.Collect(t, from.List(ctx, ""))
		laketest.Equal(t, len(files), 1)
		laketest.Equal(t, files[0].Path, want)
	}
}
