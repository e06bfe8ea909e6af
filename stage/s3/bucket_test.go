package s3_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"

	"github.com/penstock/penstock/internal/test/laketest"
	"github.com/penstock/penstock/stage"
	"github.com/penstock/penstock/stage/s3"
)

func TestFaults(t *testing.T) {
	classes := []error{stage.ErrNotFound, stage.ErrExists, stage.ErrChanged, stage.ErrDenied, stage.ErrTransient, stage.ErrInvalidPath}
	for _, c := range []struct {
		status   int
		code     string
		class    error
		says     string
		attempts int
	}{
		{500, "InternalError", stage.ErrTransient, "InternalError", 3},
		{400, "RequestTimeout", stage.ErrTransient, "RequestTimeout", 3},
		{409, "ConditionalRequestConflict", stage.ErrTransient, "Conflict", 3},
		{400, "ExpiredToken", stage.ErrDenied, "ExpiredToken", 3}, // the SDK asks for new credentials each time
		{403, "SignatureDoesNotMatch", stage.ErrDenied, "check the secret key", 1},
		{404, "NoSuchKey", stage.ErrNotFound, "NoSuchKey", 1},
		{404, "NoSuchBucket", nil, "the bucket does not exist", 1},
		{403, "InvalidObjectState", nil, "archived, and must be restored", 1},
		{400, "KeyTooLongError", stage.ErrInvalidPath, "too long", 1},
	} {
		t.Run(c.code, func(t *testing.T) {
			t.Parallel()
			m := newMock(t, func(w http.ResponseWriter, _ request) { refuse(w, c.status, c.code) })
			backend := m.bucket(t)
			errs := []error{laketest.Err(readFrom(t, backend, textFile, 0))}
			laketest.Equal(t, len(m.take()), c.attempts)
			if c.status == 400 || c.status == 404 { // what a HEAD does not explain
				errs = append(errs, laketest.Err(backend.Stat(t.Context(), "a")), backend.Delete(t.Context(), "a", ""))
			}
			laketest.Says(t, errs[0], c.says)
			for _, err := range errs {
				for _, class := range classes {
					if errors.Is(err, class) != errors.Is(c.class, class) {
						t.Errorf("got %v, want the class %v", err, c.class)
					}
				}
			}
		})
	}
}

// inMemory is an HTTP client that opens no socket, so that a test can run on fake time.
type inMemory http.HandlerFunc

func (answer inMemory) Do(r *http.Request) (*http.Response, error) {
	w := httptest.NewRecorder()
	answer(w, r)
	return w.Result(), nil
}

func TestThrottlingIsWaitedOutForHalfAMinute(t *testing.T) {
	for code, status := range map[string]int{"SlowDown": 503, "ThrottlingException": 400, "KMS.ThrottlingException": 400} {
		synctest.Test(t, func(t *testing.T) {
			var until time.Time
			client := inMemory(func(w http.ResponseWriter, _ *http.Request) {
				if time.Now().Before(until) {
					refuse(w, status, code)
				} else {
					serveText(w, request{})
				}
			})
			backend := open(t, s3.Opener{Config: &aws.Config{HTTPClient: client}}, "s3://bucket/", stage.Access{Endpoint: "storage.test", Credentials: dummy})
			until = time.Now().Add(29 * time.Second)
			laketest.Check(t, laketest.Err(readFrom(t, backend, textFile, 0)))

			until = time.Now().Add(40 * time.Second)
			_, err := readFrom(t, backend, textFile, 0)
			laketest.Is(t, err, stage.ErrTransient)
			laketest.Says(t, err, code)

			until = time.Now().Add(time.Hour)
			ctx, cancel := context.WithTimeout(t.Context(), 10*time.Second)
			defer cancel()
			_, _, err = backend.List(ctx, "", "")
			laketest.Is(t, err, context.DeadlineExceeded)
		})
	}
}

func TestAServerThatIsDown(t *testing.T) {
	m := newMock(t, func(http.ResponseWriter, request) { panic(http.ErrAbortHandler) })
	laketest.Is(t, laketest.Err(m.bucket(t).Stat(t.Context(), "a")), stage.ErrTransient)
}

func TestParallelRequestsAllGetTheirRetries(t *testing.T) {
	const readers = 128
	m := newMock(t, func(w http.ResponseWriter, r request) {
		if strings.Contains(r.Header.Get("Amz-Sdk-Request"), "attempt=3") {
			serveText(w, r)
		} else {
			refuse(w, http.StatusServiceUnavailable, "SlowDown")
		}
	})
	backend, errs := m.bucket(t), make([]error, readers)
	var reading sync.WaitGroup
	for i := range errs {
		reading.Go(func() { _, errs[i] = readFrom(t, backend, textFile, 0) })
	}
	reading.Wait()
	laketest.Check(t, errors.Join(errs...))
	laketest.Equal(t, len(m.take()), 3*readers)
}

func TestAServerThatIgnoresConditionsAndRanges(t *testing.T) {
	m := newMock(t, serveText)
	backend, older := m.bucket(t), textFile
	older.Version = "v0"
	text, err := readFrom(t, backend, textFile, 0)
	laketest.Check(t, err)
	laketest.Equal(t, text, "text")
	laketest.Equal(t, m.take()[0].Header.Get("If-Match"), `"v1"`)
	laketest.Is(t, laketest.Err(readFrom(t, backend, older, 0)), stage.ErrChanged)
	laketest.Says(t, laketest.Err(readFrom(t, backend, textFile, 1)), "ignored the range")

	laketest.Is(t, backend.Delete(t.Context(), "a", older.Version), stage.ErrChanged)
	for _, r := range m.take() {
		laketest.Equal(t, r.Method == http.MethodDelete, false)
	}
}

func TestDeleteIsConditionalWhereItCanBe(t *testing.T) {
	for status, want := range map[int]error{http.StatusPreconditionFailed: stage.ErrChanged, http.StatusNotImplemented: nil} {
		m := newMock(t, func(w http.ResponseWriter, r request) {
			if r.Header.Get("If-Match") == `"v1"` {
				w.WriteHeader(status)
			} else if r.Method == http.MethodDelete {
				w.WriteHeader(http.StatusNoContent)
			} else {
				serveText(w, r)
			}
		})
		laketest.Is(t, m.bucket(t).Delete(t.Context(), "a", "v1"), want)
	}
}

func TestListings(t *testing.T) {
	const object = `<Contents><Key>a+b%2B%01</Key><ETag>"v1"</ETag><Size>1</Size></Contents>`
	for body, want := range map[string]string{
		`<EncodingType>url</EncodingType>` + object: "a b+\x01 v1",
		object: "a+b%2B%01 v1",
		`<IsTruncated>true</IsTruncated>` + object:         "cut a listing short",
		`<Contents><Key>a</Key></Contents>`:                "no ETag",
		`<Contents><Key>a</Key><ETag>v1</ETag></Contents>`: "no size",
		`<p>Welcome</p>`: "not a listing",
	} {
		m := newMock(t, func(w http.ResponseWriter, _ request) {
			fmt.Fprintf(w, "<ListBucketResult>%s</ListBucketResult>", body)
		})
		if page, _, err := m.bucket(t).List(t.Context(), "", ""); err != nil {
			laketest.Says(t, err, want)
		} else {
			laketest.Equal(t, page[0].Path+" "+page[0].Version, want)
		}
		laketest.Equal(t, m.take()[0].URL.Query().Get("encoding-type"), "url")
	}
}

func TestAServerThatKeepsRealFolders(t *testing.T) {
	backend := newMock(t, func(w http.ResponseWriter, r request) {
		switch {
		case r.Header.Get("If-Match") != "":
			refuse(w, http.StatusPreconditionFailed, "PreconditionFailed")
		case !r.URL.Query().Has("list-type"):
			refuse(w, http.StatusNotFound, "NoSuchKey")
		default:
			fmt.Fprint(w, `<ListBucketResult><Contents><Key>a/</Key></Contents>`)
			for _, key := range []string{"a/b", "a.csv", "b"} {
				fmt.Fprintf(w, `<Contents><Key>%s</Key><ETag>v1</ETag><Size>1</Size></Contents>`, key)
			}
			fmt.Fprint(w, `</ListBucketResult>`)
		}
	}).bucket(t)
	page, _, err := backend.List(t.Context(), "a", "")
	laketest.Check(t, err)
	laketest.Equal(t, fmt.Sprintln(len(page), page[0].Path, page[1].Path), "2 a.csv a/b\n")
	laketest.Is(t, laketest.Err(readFrom(t, backend, textFile, 0)), stage.ErrNotFound)
}
