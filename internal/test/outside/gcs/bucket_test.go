package gcs_test

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/fsouza/fake-gcs-server/fakestorage"

	"github.com/penstock/penstock/internal/test/cloudtest"
	"github.com/penstock/penstock/internal/test/laketest"
	"github.com/penstock/penstock/internal/test/outside/google"
	"github.com/penstock/penstock/stage"
)

func readAt(t *testing.T, in *stage.Stage, file stage.File, offset, length int64) (string, error) {
	t.Helper()
	r, err := in.Backend().Open(t.Context(), file)
	laketest.Check(t, err)
	data, err := io.ReadAll(io.NewSectionReader(r, offset, length))
	return string(data), err
}

func TestGzipEncodedObjectsReadAsStored(t *testing.T) {
	var stored bytes.Buffer
	w := gzip.NewWriter(&stored)
	fmt.Fprint(w, strings.Repeat("a,b\n", 1000))
	laketest.Check(t, w.Close())
	f := google.Start(t, "bucket")
	f.Objects.CreateObject(fakestorage.Object{
		ObjectAttrs: fakestorage.ObjectAttrs{BucketName: "bucket", Name: "in/a.csv", ContentEncoding: "gzip"}, Content: stored.Bytes(),
	})
	in := open(t, f.Storage)
	file, err := in.Stat(t.Context(), "a.csv")
	laketest.Check(t, err)
	for _, offset := range []int64{0, 7} {
		got, err := readAt(t, in, file, offset, file.Size-offset)
		laketest.Check(t, err)
		laketest.Equal(t, got, stored.String()[offset:])
	}

	expanding := openBehind(t, f, func(w http.ResponseWriter, r *http.Request, fake http.Handler) {
		r.Header.Del("Accept-Encoding")
		fake.ServeHTTP(w, r)
	})
	laketest.Says(t, laketest.Err(readAt(t, expanding, file, 0, 5)), "other bytes than the stored ones")
}

func TestAFileIsDatedByItsContent(t *testing.T) {
	const created, finalized, updated = "2026-01-01T00:00:00Z", "2026-01-02T00:00:00Z", "2026-04-01T00:00:00Z"
	for _, c := range []struct {
		class, finalized string
		modified         string
		growing          bool
	}{
		{"COLDLINE", "", created, false}, // moved there by a lifecycle rule
		{"COLDLINE", created, created, false},
		{"RAPID", finalized, finalized, false},
		{"RAPID", "", updated, true},
	} {
		object := map[string]string{
			"name": "in/a", "size": "1", "generation": "7", "storageClass": c.class, "timeCreated": created, "timeFinalized": c.finalized, "updated": updated,
		}
		in := openBehind(t, google.Start(t, "bucket"), func(w http.ResponseWriter, r *http.Request, _ http.Handler) {
			var reply any = object
			if strings.HasSuffix(r.URL.Path, "/o") { // the service lists only the fields that are asked for
				selected := maps.Clone(object)
				maps.DeleteFunc(selected, func(name, _ string) bool { return !strings.Contains(r.URL.Query().Get("fields"), name) })
				reply = map[string]any{"items": []any{selected}}
			}
			laketest.Check(t, json.NewEncoder(w).Encode(reply))
		})
		file, err := in.Stat(t.Context(), "a")
		laketest.Check(t, err)
		laketest.Equal(t, file.Modified.Format(time.RFC3339), c.modified)
		laketest.Equal(t, fmt.Sprint(file.InPlace, file.Weak), fmt.Sprint(c.growing, c.growing))
		laketest.Equal(t, laketest.Collect(t, in.List(t.Context(), ""))[0], file)
	}
}

func TestAnObjectWithNoGenerationIsRefused(t *testing.T) {
	in := openBehind(t, google.Start(t, "bucket"), func(w http.ResponseWriter, _ *http.Request, _ http.Handler) { fmt.Fprint(w, "{}") })
	laketest.Says(t, laketest.Err(in.Stat(t.Context(), "a")), "no ETag or generation")
}

func TestABadChecksumFailsTheRead(t *testing.T) {
	in := openBehind(t, google.Start(t, "bucket"), func(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
		w.Header().Set("X-Goog-Hash", "crc32c=AAAAAQ==")
		fmt.Fprint(w, "text")
	})
	laketest.Says(t, laketest.Err(readAt(t, in, stage.File{Path: "a", Size: 4, Version: "1"}, 0, 4)), "bad CRC")
}

func TestACallMakesThreeAttempts(t *testing.T) {
	ctx, s := t.Context(), google.New(t).Storage
	proxy := cloudtest.NewProxy(t, s.Access.Endpoint)
	s.Access.Endpoint = proxy.URL
	in, file := open(t, s), stage.File{Path: "a", Size: 1, Version: "1"}
	for name, call := range map[string]func() error{
		"List":   func() error { return list(ctx, in.Backend()) },
		"Stat":   func() error { return laketest.Err(in.Stat(ctx, "a")) },
		"Read":   func() error { return laketest.Err(readAt(t, in, file, 0, 1)) },
		"Put":    func() error { return laketest.Err(in.Put(ctx, "a", strings.NewReader("a"))) },
		"Delete": func() error { return in.Backend().Delete(ctx, "a", "") },
	} {
		for status, want := range map[int64]int64{http.StatusBadGateway: 3, http.StatusUnauthorized: 1} {
			proxy.Status.Store(status)
			laketest.Says(t, call(), strconv.FormatInt(status, 10))
			if got := proxy.Requests.Swap(0); got != want {
				t.Errorf("%s made %d requests at status %d, want %d", name, got, status, want)
			}
		}
	}
}

func TestABodyThatNeverComesEndsTheRead(t *testing.T) {
	var requests atomic.Int64
	in := openBehind(t, google.Start(t, "bucket"), func(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
		requests.Add(1)
		w.Header().Set("Content-Range", "bytes 0-4/5")
		w.Header().Set("Content-Length", "5")
		w.WriteHeader(http.StatusPartialContent)
	})
	laketest.Is(t, laketest.Err(readAt(t, in, stage.File{Path: "a", Size: 5, Version: "1"}, 0, 5)), stage.ErrTransient)
	laketest.Equal(t, requests.Load(), 3)
}

func TestAVersionThatIsNoGenerationMatchesNothing(t *testing.T) {
	in := open(t, google.New(t).Storage)
	file, err := in.Put(t.Context(), "a", strings.NewReader("a"))
	laketest.Check(t, err)
	for _, file.Version = range []string{"0", "-1", "etag"} {
		laketest.Is(t, laketest.Err(readAt(t, in, file, 0, 1)), stage.ErrChanged)
		laketest.Is(t, in.Backend().Delete(t.Context(), "a", file.Version), stage.ErrChanged)
	}
}

func TestNamesThatNoObjectCanHave(t *testing.T) {
	in := open(t, google.New(t).Storage)
	for _, path := range []string{"a\nb", "\xff", strings.Repeat("a", 1024)} {
		laketest.Is(t, laketest.Err(in.Stat(t.Context(), path)), stage.ErrInvalidPath)
		laketest.Is(t, laketest.Err(in.Put(t.Context(), path, strings.NewReader("a"))), stage.ErrInvalidPath)
	}
}

func TestAMissingBucketIsNoMissingFile(t *testing.T) {
	f := google.Start(t, "bucket")
	f.URL = "gcs://other/"
	laketest.Says(t, list(t.Context(), open(t, f.Storage).Backend()), "does not exist")

	in := openBehind(t, f, func(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
		http.Error(w, `{"error": {"code": 404, "message": "The specified bucket does not exist."}}`, http.StatusNotFound)
	})
	laketest.Says(t, laketest.Err(in.Stat(t.Context(), "a")), "the service refused the request")
}
